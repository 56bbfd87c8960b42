/* Codes the parts of a RenderState, and loads a captured one. */
#include "capture/codec.h"

void code_targets(Codec *codec, RenderTargets *targets) {
    for (uint32_t i = 0; i <= RENDER_MAX_TARGETS; i++) {
        RenderSurface *surface = i < RENDER_MAX_TARGETS ? &targets->colors[i] : &targets->depth;
        code_surface(codec, surface);
        CODE(codec, targets->formats[i], FORMAT_COUNT - 1);
        if (i < RENDER_MAX_TARGETS || !surface->image) continue;

        const FormatInfo *own = format_info(render_image_desc(surface->image)->format);
        const FormatInfo *viewed = targets->formats[i] ? format_info(targets->formats[i]) : own;
        codec_check(codec, viewed->is_depth && viewed->bytes == own->bytes, "a depth buffer has no depth format");
    }
    CODE(codec, targets->width, RENDER_MAX_SIZE);
    CODE(codec, targets->height, RENDER_MAX_SIZE);
    CODE(codec, targets->layers, RENDER_MAX_SIZE);
    CODE_FLAG(codec, targets->depth_is_fixed);
}

static void code_equation(Codec *codec, RenderEquation *equation) {
    CODE(codec, equation->op, RENDER_MAX);
    CODE(codec, equation->source, RENDER_INVERSE_SECOND_ALPHA);
    CODE(codec, equation->target, RENDER_INVERSE_SECOND_ALPHA);
}

static void code_pipeline(Codec *codec, RenderPipelineState *pipeline) {
    code_shader(codec, &pipeline->shaders[IR_VERTEX], IR_VERTEX);
    code_shader(codec, &pipeline->shaders[IR_PIXEL], IR_PIXEL);
    CODE(codec, pipeline->element_count, IR_MAX_SLOTS);
    for (RenderElement *element = pipeline->elements; element < pipeline->elements + pipeline->element_count;
         element++) {
        CODE(codec, element->semantic, UINT16_MAX);
        CODE(codec, element->format, FORMAT_COUNT - 1);
        CODE(codec, element->stream, RENDER_MAX_STREAMS - 1);
        CODE(codec, element->offset, UINT16_MAX);
        codec_check(codec, !format_has_blocks(element->format), "a vertex element is compressed");
    }
    CODE_WORD(codec, pipeline->unbound_streams);

    for (RenderBlend *blend = pipeline->blend; blend < pipeline->blend + RENDER_MAX_TARGETS; blend++) {
        code_equation(codec, &blend->color);
        code_equation(codec, &blend->alpha);
        CODE(codec, blend->write_mask, 15);
        CODE(codec, blend->logic_op, RENDER_LOGIC_OR_INVERTED);
        CODE_FLAG(codec, blend->srgb);
    }

    CODE_WORD(codec, pipeline->flat_inputs);
    CODE_WORD(codec, pipeline->sprite_inputs);
    for (uint32_t slot = 0; slot < IR_MAX_SLOTS; slot++) CODE(codec, pipeline->wrapped_components[slot], 15);
    CODE(codec, pipeline->clip_distances, UINT8_MAX);
    CODE_FLAG(codec, pipeline->pretransformed);
    CODE_FLAG(codec, pipeline->whole_centers);
    CODE_FLAG(codec, pipeline->alpha_to_coverage);
    CODE_FLAG(codec, pipeline->antialiases_lines);
    CODE_FLAG(codec, pipeline->centers_samples);
    CODE(codec, pipeline->forced_samples, 16);
    codec_check(codec, __builtin_popcount(pipeline->forced_samples) <= 1, "a sample count is no power of two");
    CODE_FLAG(codec, pipeline->extrapolates);
    CODE_FLAG(codec, pipeline->blends_specials);
}

static void code_viewport(Codec *codec, RenderViewport *viewport) {
    float *members[] = {&viewport->x,      &viewport->y,         &viewport->width,
                        &viewport->height, &viewport->min_depth, &viewport->max_depth};
    for (size_t i = 0; i < COUNT_OF(members); i++) code_floats(codec, members[i], 1);
}

static void code_depth_and_stencil(Codec *codec, RenderRasterState *raster) {
    CODE(codec, raster->depth_compare, RENDER_ALWAYS);
    CODE_FLAG(codec, raster->writes_depth);
    for (RenderStencilFace *face = raster->stencil; face < raster->stencil + COUNT_OF(raster->stencil); face++) {
        CODE(codec, face->compare, RENDER_ALWAYS);
        CODE(codec, face->fail, RENDER_DECREMENT);
        CODE(codec, face->depth_fail, RENDER_DECREMENT);
        CODE(codec, face->pass, RENDER_DECREMENT);
    }
    CODE(codec, raster->stencil_reference, UINT8_MAX);
    CODE(codec, raster->stencil_read_mask, UINT8_MAX);
    CODE(codec, raster->stencil_write_mask, UINT8_MAX);
    CODE(codec, raster->absent_stencil_bits, UINT8_MAX);
}

static void code_raster(Codec *codec, RenderRasterState *raster) {
    code_viewport(codec, &raster->viewport);
    code_rect(codec, &raster->scissor);
    CODE(codec, raster->cull, RENDER_CULL_BACK);
    CODE(codec, raster->fill, RENDER_FILL_SOLID);
    CODE(codec, raster->masked_samples, UINT8_MAX);
    CODE_WORD(codec, raster->depth_bias_steps);

    bool *flags[] = {&raster->has_scissor,         &raster->front_is_counterclockwise,
                     &raster->clips_depth,         &raster->last_pixel,
                     &raster->multisample,         &raster->biases_only_triangles,
                     &raster->masks_single_sample, &raster->wide_lines,
                     &raster->points_by_sample,    &raster->unclamped_input_depth,
                     &raster->needs_pixel_shader};
    for (size_t i = 0; i < COUNT_OF(flags); i++) CODE_FLAG(codec, *flags[i]);

    float *numbers[] = {&raster->point_size, &raster->min_point_size, &raster->max_point_size,
                        &raster->depth_bias, &raster->slope_bias,     &raster->depth_bias_clamp};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) code_floats(codec, numbers[i], 1);

    code_depth_and_stencil(codec, raster);
    code_floats(codec, raster->blend_color, 4);
}

/* Steps through an array of which only the items that are not all zeros are stored, each after its index plus 1.
 * Returns the index of the next such item from `index` on, or `count` after the last. */
static uint32_t code_next_index(Codec *codec, const void *items, size_t item_size, uint32_t index, uint32_t count) {
    static const RenderView zeros[2];
    assert(item_size <= sizeof zeros);
    while (codec->writer && index < count && !memcmp((const char *)items + index * item_size, zeros, item_size))
        index++;

    uint32_t number = code_number(codec, index < count ? index + 1 : 0, count);
    codec_check(codec, !number || number > index, "slots are out of order");
    return number && !codec->fault ? number - 1 : count;
}

#define FOR_EACH_STORED(codec, index, array) \
    for (uint32_t index = 0; \
         ((index) = code_next_index(codec, array, sizeof *(array), index, COUNT_OF(array))) < COUNT_OF(array); \
         (index)++)

static void code_streams(Codec *codec, RenderState *state) {
    FOR_EACH_STORED(codec, index, state->streams) {
        RenderStream *stream = &state->streams[index];
        code_buffer(codec, &stream->buffer);
        CODE_WORD(codec, stream->offset);
        CODE_WORD(codec, stream->stride);
        CODE_WORD(codec, stream->instance_step);

        Blob memory = code_blob(codec, (Blob){stream->memory, (uint32_t)stream->memory_size});
        stream->memory = memory.bytes;
        stream->memory_size = memory.size;
    }
}

static void code_stages(Codec *codec, RenderStages *stages) {
    code_shader(codec, &stages->hull, IR_HULL);
    code_shader(codec, &stages->domain, IR_DOMAIN);
    code_shader(codec, &stages->geometry, IR_GEOMETRY);
    code_shader(codec, &stages->compute, IR_COMPUTE);
    for (uint32_t i = 0; i < RENDER_MAX_OUTPUT_BUFFERS; i++) code_buffer(codec, &stages->output_buffers[i]);
    FOR_EACH_STORED(codec, i, stages->viewports) code_viewport(codec, &stages->viewports[i]);
    FOR_EACH_STORED(codec, i, stages->scissors) code_rect(codec, &stages->scissors[i]);
}

static void code_sampler(Codec *codec, RenderSampler *sampler) {
    CODE_FLAG(codec, sampler->linear_minify);
    CODE_FLAG(codec, sampler->linear_magnify);
    CODE(codec, sampler->mip_filter, RENDER_MIP_LINEAR);
    CODE(codec, sampler->anisotropy, UINT8_MAX);
    for (uint32_t axis = 0; axis < 3; axis++) CODE(codec, sampler->address[axis], RENDER_MIRROR_ONCE);
    CODE(codec, sampler->compare, RENDER_ALWAYS);
    CODE(codec, sampler->reduction, RENDER_MAXIMUM);
    CODE_FLAG(codec, sampler->has_max_lod);
    CODE_FLAG(codec, sampler->seamless);
    CODE_FLAG(codec, sampler->is_exact);
    code_floats(codec, &sampler->lod_bias, 1);
    code_floats(codec, &sampler->min_lod, 1);
    code_floats(codec, &sampler->max_lod, 1);
    code_floats(codec, sampler->border, 4);
}

static void code_views(Codec *codec, RenderBindings *bindings) {
    FOR_EACH_STORED(codec, slot, bindings->textures) code_view(codec, &bindings->textures[slot]);
    FOR_EACH_STORED(codec, slot, bindings->samplers) code_sampler(codec, &bindings->samplers[slot]);
    FOR_EACH_STORED(codec, slot, bindings->uavs) code_view(codec, &bindings->uavs[slot]);
}

static void code_constants(Codec *codec, RenderBindings *bindings) {
    FOR_EACH_STORED(codec, slot, bindings->constants) {
        RenderConstants *constants = &bindings->constants[slot];
        Blob words = code_blob(codec, (Blob){constants->words, 4 * constants->word_count});
        *constants = (RenderConstants){words.bytes, words.size / 4};
        codec_check(codec, slot < RENDER_MAX_CONSTANT_BUFFERS - 1, "constants are in the renderer's own slot");
    }
}

void code_part(Codec *codec, uint32_t part, RenderState *state) {
    if (part >= PART_CONSTANTS)
        code_constants(codec, &state->bindings[part - PART_CONSTANTS]);
    else if (part >= PART_VIEWS)
        code_views(codec, &state->bindings[part - PART_VIEWS]);
    else if (part == PART_TARGETS)
        code_targets(codec, &state->targets);
    else if (part == PART_PIPELINE)
        code_pipeline(codec, &state->pipeline);
    else if (part == PART_RASTER)
        code_raster(codec, &state->raster);
    else if (part == PART_STREAMS)
        code_streams(codec, state);
    else
        code_stages(codec, &state->stages);
}

/* Empties a part of the state, and returns its dirty bits. */
static uint32_t empty_part(RenderState *state, uint32_t part) {
    if (part >= PART_CONSTANTS) {
        /* The last slot is the renderer's own. */
        RenderConstants *constants = state->bindings[part - PART_CONSTANTS].constants;
        memset(constants, 0, (RENDER_MAX_CONSTANT_BUFFERS - 1) * sizeof *constants);
        return (uint32_t)RENDER_DIRTY_CONSTANTS << (part - PART_CONSTANTS);
    }
    if (part >= PART_VIEWS) {
        RenderBindings *bindings = &state->bindings[part - PART_VIEWS];
        memset(bindings->textures, 0, sizeof bindings->textures);
        memset(bindings->samplers, 0, sizeof bindings->samplers);
        memset(bindings->uavs, 0, sizeof bindings->uavs);
        return (uint32_t)RENDER_DIRTY_TEXTURES << (part - PART_VIEWS);
    }

    switch (part) {
    case PART_TARGETS: memset(&state->targets, 0, sizeof state->targets); return RENDER_DIRTY_TARGETS;
    case PART_PIPELINE: memset(&state->pipeline, 0, sizeof state->pipeline); return RENDER_DIRTY_PIPELINE;
    case PART_STREAMS: memset(state->streams, 0, sizeof state->streams); return 0;
    case PART_STAGES: memset(&state->stages, 0, sizeof state->stages); return RENDER_DIRTY_PIPELINE;
    default: memset(&state->raster, 0, sizeof state->raster); return RENDER_DIRTY_RASTER;
    }
}

const char *state_load(RenderState *state, const CapturedState *loaded, const CapturedState *wanted) {
    for (uint32_t part = 0; part < PART_COUNT; part++) {
        Blob blob = wanted->parts[part];
        if (loaded && loaded->parts[part].bytes == blob.bytes) continue;
        if (!blob.size) return "a part of a draw's state is missing";

        Codec codec = {.next = blob.bytes, .end = blob.bytes + blob.size, wanted->capture, wanted->blobs};
        state->dirty |= empty_part(state, part);
        code_part(&codec, part, state);
        if (codec.fault) return codec.fault;
    }

    RenderStages *stages = &state->stages;
    stages->stream_output = wanted->stream_output;
    for (uint32_t i = 0; i < RENDER_MAX_OUTPUT_BUFFERS; i++)
        if (stages->output_buffers[i]) render_buffer_set_filled(stages->output_buffers[i], wanted->filled[i]);
    return NULL;
}

/* capture_read has loaded every state once, so this cannot fail. */
void capture_load_state(RenderState *state, const CapturedState *loaded, const CapturedState *wanted) {
    state_load(state, loaded, wanted);
}
