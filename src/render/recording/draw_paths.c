/* Sends each draw the shortest way that serves it. Most go straight to the rasterizer. */
#include "render/geometry/geometry_pipeline.h"
#include "render/recording/record.h"

enum { UNFOLDED_PRIMITIVES = 2048 };

static bool uses_view_in_pass(const Renderer *renderer, const RenderState *state) {
    bool uses = false;
    for (const RenderView *view = state->bindings[IR_PIXEL].uavs;
         view < state->bindings[IR_PIXEL].uavs + RENDER_MAX_UAVS; view++) {
        const ResourceStorage *storage = view->image    ? view->image->storage
                                         : view->buffer ? view->buffer->storage
                                                        : NULL;
        uses |= storage && storage->last_draw == renderer->pass->number;
    }
    return uses;
}

/* Samples are independent. So eight are drawn as two fours, and a shader that runs for each is drawn once for each. */
static bool draw_by_samples(Renderer *renderer, RenderState *state, const RenderDraw *call, DrawOrigin origin,
                            bool is_each) {
    Framebuffer framebuffer;
    framebuffer_describe(&framebuffer, &state->targets);
    uint32_t count = framebuffer.samples * framebuffer.halves, step = is_each ? 1 : framebuffer.samples,
             layer = origin.layer;
    if (step == count) return draw_directly(renderer, state, call, origin);
    uint8_t masked = state->raster.masked_samples;
    bool succeeded = true;
    for (uint32_t sample = 0; sample < count; sample += step) {
        uint32_t half = sample / MAX_SAMPLES, first = half * MAX_SAMPLES;
        origin.layer = layer * framebuffer.halves + half;
        state->pipeline.first_sample = (uint8_t)first;
        state->pipeline.shaded_sample = is_each ? (uint8_t)(1 + sample - first) : 0;
        state->raster.masked_samples = (uint8_t)((masked | ~(low_bits(step) << sample)) >> first);
        state->dirty |= RENDER_DIRTY_PIPELINE | RENDER_DIRTY_RASTER;
        succeeded &= draw_directly(renderer, state, call, origin);
    }
    state->pipeline.shaded_sample = state->pipeline.first_sample = 0;
    state->raster.masked_samples = masked;
    state->dirty |= RENDER_DIRTY_PIPELINE | RENDER_DIRTY_RASTER;
    return succeeded;
}

bool draw_with_pixel_stage(Renderer *renderer, RenderState *state, const RenderDraw *call, DrawOrigin origin) {
    const RenderShader *shader = state->pipeline.shaders[IR_PIXEL];
    bool is_each = shader && shader->layout.per_sample;
    return UNLIKELY(is_each || renderer->has_halves) ? draw_by_samples(renderer, state, call, origin, is_each)
                                                     : draw_directly(renderer, state, call, origin);
}

/* For adjacency that nothing reads, and for strips with cuts. */
static bool draw_unfolded(Renderer *renderer, RenderState *state, const RenderDraw *call, PrimitiveAssembler whole) {
    uint32_t indices[3 * UNFOLDED_PRIMITIVES], instances = MAX(call->instances, 1);
    RenderDraw list = {.topology = topology_of_corners(whole.corners),
                       .instances = unfolder_count_primitives(whole) <= UNFOLDED_PRIMITIVES ? instances : 1,
                       .index_size = sizeof *indices,
                       .index_memory = indices,
                       .base_vertex = call->index_size ? call->base_vertex : (int32_t)call->first,
                       .first_instance = call->first_instance};
    for (uint32_t instance = 0; instance < instances && !render_is_lost(renderer); instance += list.instances) {
        PrimitiveAssembler unfolder = whole;
        DrawOrigin origin = {.instance = instance};
        for (uint32_t count; (count = unfold(&unfolder, indices, UNFOLDED_PRIMITIVES)); origin.primitive += count) {
            list.count = count * whole.corners;
            if (!draw_with_pixel_stage(renderer, state, &list, origin)) return false;
        }
    }
    return true;
}

static bool has_later_stages(const RenderStages *stages) {
    return stages->geometry || stages->hull || stages->domain || stages->stream_output;
}

static void count_inputs(Renderer *renderer, const RenderState *state, const RenderDraw *call,
                         const PrimitiveAssembler *unfolder) {
    RenderStatistics *statistics = &renderer->statistics;
    uint64_t instances = MAX(call->instances, 1), primitives = instances * unfolder_count_primitives(*unfolder);
    statistics->vertices += instances * unfolder->count;
    statistics->vertex_invocations += instances * unfolder->count;
    statistics->primitives += primitives;
    if (!has_later_stages(&state->stages)) statistics->clipper_inputs += primitives;
}

/* Out of line, so that plain draws don't pay for its large frame. */
__attribute__((noinline)) static bool route(Renderer *renderer, RenderState *state, const RenderDraw *call) {
    const RenderStages *stages = &state->stages;
    bool has_patches = call->topology >= RENDER_PATCHES;
    if (!stages->hull != !stages->domain || (stages->hull ? !has_patches : has_patches && !has_later_stages(stages))) {
        log_warning("a draw is left out: patches, a hull shader and a domain shader go together");
        return true;
    }
    PrimitiveAssembler unfolder = unfolder_open(call, stages->geometry);
    if (!unfolder_count_primitives(unfolder)) return true;
    if (renderer->open_queries) count_inputs(renderer, state, call, &unfolder);
    if (has_later_stages(stages)) return chain_draw(renderer, state, call, unfolder);
    if (call->topology > RENDER_TRIANGLE_FAN || unfolder_is_cut(&unfolder))
        return draw_unfolded(renderer, state, call, unfolder);
    return draw_with_pixel_stage(renderer, state, call, (DrawOrigin){0});
}

bool render_draw(Renderer *renderer, RenderState *state, const RenderDraw *call) {
    const RenderShader *pixel = state->pipeline.shaders[IR_PIXEL];
    bool has_side_effects = pixel && pixel->has_side_effects;
    if (!state->pipeline.shaders[IR_VERTEX]) return true;
    if (UNLIKELY(renderer->shadow_copy_bytes > renderer->shadow_copy_budget)) image_trim_stand_ins(renderer);
    if (LIKELY(!has_side_effects && !has_later_stages(&state->stages) && !renderer->open_queries &&
               call->topology <= RENDER_TRIANGLE_FAN && !(call->restarts && unfolder_has_strips(call->topology))))
        return draw_with_pixel_stage(renderer, state, call, (DrawOrigin){0});
    /* Any pixel may write any word of a view, so no draw that uses the view can share the pass. That also keeps later
     * draws from hiding this one's fragments. */
    if (has_side_effects && uses_view_in_pass(renderer, state)) pass_end(renderer);
    bool succeeded = route(renderer, state, call);
    if (has_side_effects) pass_end(renderer);
    return succeeded;
}

bool render_draw_indirect(Renderer *renderer, RenderState *state, const RenderDraw *draw, RenderBuffer *arguments,
                          uint32_t offset) {
    uint32_t words[5], count = draw->index_size ? 5 : 4;
    if (!buffer_read(arguments, offset, words, count * sizeof *words) || !words[1]) return true;
    RenderDraw call = *draw;
    call.count = words[0];
    call.instances = words[1];
    call.first = words[2];
    call.base_vertex = draw->index_size ? (int32_t)words[3] : 0;
    call.first_instance = words[count - 1];
    return render_draw(renderer, state, &call);
}
