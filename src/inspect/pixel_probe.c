/* Probes primitives on one pixel: draws them again with tests switched off, or with shaders that write out a value. */
#include "inspect/pixel_probe.h"
#include "ir/builder.h"

enum { PROBED = IR_SEMANTIC(IR_FIRST_USAGE, 0) };

static Renderer *renderer_of(const PixelProbe *probe) { return probe->subject->inspector->renderer; }

PrimitiveRange probe_whole_draw(const InspectedDraw *subject) {
    return (PrimitiveRange){0, 0, subject->primitive_count, subject->is_plain ? subject->call.instances : 0};
}

bool probe_open_target(PixelProbe *probe, const InspectedDraw *subject, uint32_t attachment, int32_t x, int32_t y) {
    RenderSurface surface = inspect_target(&subject->state->targets, attachment);
    if (!surface.image) return false;

    Rect whole = inspect_surface_rect(surface);
    *probe = (PixelProbe){subject,
                          x,
                          y,
                          surface,
                          attachment % RENDER_MAX_TARGETS,
                          .width = (uint32_t)whole.right,
                          .height = (uint32_t)whole.bottom};
    return (uint32_t)x < probe->width && (uint32_t)y < probe->height;
}

bool probe_open(PixelProbe *probe, const InspectedDraw *subject, int32_t x, int32_t y) {
    return probe_open_target(probe, subject, subject->state->targets.colors[0].image ? 0 : RENDER_MAX_TARGETS, x, y);
}

/* Creates a scratch image of a target's size, and copies only the probed pixel into it. The rest of its memory is
 * never touched, and so costs nothing. */
static bool copy_target(const PixelProbe *probe, RenderImage **copy, RenderSurface surface, Format format) {
    if (!surface.image) return true;
    RenderImageDesc desc = {format, probe->width, probe->height, .samples = render_image_desc(surface.image)->samples};
    uint32_t x = (uint32_t)probe->x, y = (uint32_t)probe->y;
    *copy = render_image_create(renderer_of(probe), &desc);
    if (*copy)
        render_copy(renderer_of(probe), (RenderSurface){.image = *copy}, x, y, 0, surface,
                    (RenderBox){x, y, 0, 1, 1, 1});
    return *copy;
}

bool probe_copy_targets(PixelProbe *probe) {
    const RenderTargets *targets = &probe->subject->state->targets;
    RenderImageDesc floats = {FORMAT_R32G32B32A32_FLOAT, probe->width, probe->height, .samples = 1};
    return copy_target(probe, &probe->color, targets->colors[probe->color_index],
                       inspect_target_format(targets, probe->color_index)) &&
           copy_target(probe, &probe->depth, targets->depth, inspect_target_format(targets, RENDER_MAX_TARGETS)) &&
           (probe->floats = render_image_create(renderer_of(probe), &floats));
}

void probe_close(PixelProbe *probe) {
    render_image_release(probe->color);
    render_image_release(probe->depth);
    render_image_release(probe->floats);
}

static void read_pixel(RenderSurface surface, Format format, int32_t x, int32_t y, float value[4]) {
    if (!surface.image) return;
    RenderPixels pixels = render_image_map(surface, RENDER_MAP_READ);
    if ((uint32_t)x < pixels.width && (uint32_t)y < pixels.height)
        picture_read_texel(pixels, format, (uint32_t)x, (uint32_t)y, value);
    render_image_unmap(surface);
}

PixelValues probe_read_targets(const RenderTargets *targets, uint32_t color, int32_t x, int32_t y) {
    const FormatChannel *channels = format_info(inspect_target_format(targets, RENDER_MAX_TARGETS))->channels;
    PixelValues values = {.has_color = targets->colors[color].image,
                          .has_depth = targets->depth.image,
                          .has_stencil = format_stores(&channels[FORMAT_STENCIL_CHANNEL])};
    float depth[4] = {0};
    read_pixel(targets->colors[color], inspect_target_format(targets, color), x, y, values.color);
    read_pixel(targets->depth, inspect_target_format(targets, RENDER_MAX_TARGETS), x, y, depth);
    values.depth = depth[FORMAT_DEPTH_CHANNEL];
    values.stencil = (uint32_t)depth[FORMAT_STENCIL_CHANNEL];
    return values;
}

static RenderTargets scratch_targets(const PixelProbe *probe) {
    RenderTargets targets = {.depth = {.image = probe->depth}, .width = probe->width, .height = probe->height};
    targets.colors[probe->color_index].image = probe->color;
    return targets;
}

PixelValues probe_read(const PixelProbe *probe) {
    RenderTargets targets = scratch_targets(probe);
    return probe_read_targets(&targets, probe->color_index, probe->x, probe->y);
}

/* Returns a copy of the draw's state that draws only the probed pixel, on the scratch targets, with the tests from
 * `first_off` on switched off. It writes no colour, depth or stencil unless `first_off` is TOPIC_COUNT. */
static RenderState *limit_state(const PixelProbe *probe, StateTopic first_off) {
    RenderState *state = subject_copy_state(probe->subject);
    RenderRasterState *raster = &state->raster;
    Rect pixel = {probe->x, probe->y, probe->x + 1, probe->y + 1};
    state->targets = scratch_targets(probe);

    raster->scissor =
        raster->has_scissor && first_off > TOPIC_SCISSOR ? rect_intersection(raster->scissor, pixel) : pixel;
    for (size_t i = 0; i < COUNT_OF(state->stages.scissors); i++) state->stages.scissors[i] = raster->scissor;
    raster->has_scissor = true;
    raster->needs_pixel_shader = false;

    if (first_off <= TOPIC_DEPTH_CLIP) raster->clips_depth = false;
    if (first_off <= TOPIC_CLIP_PLANES) state->pipeline.clip_distances = 0;
    if (first_off <= TOPIC_CULL) raster->cull = RENDER_CULL_NONE;
    if (first_off <= TOPIC_DISCARD) state->pipeline.shaders[IR_PIXEL] = NULL;
    if (first_off <= TOPIC_STENCIL) memset(raster->stencil, 0, sizeof raster->stencil);
    if (first_off <= TOPIC_DEPTH) raster->depth_compare = 0;

    if (first_off == TOPIC_COUNT) return state;
    raster->writes_depth = false;
    raster->stencil_write_mask = state->pipeline.blend[probe->color_index].write_mask = 0;
    return state;
}

static bool draw_range(const InspectedDraw *subject, RenderState *state, PrimitiveRange range) {
    static const RenderTopology lists[] = {0, RENDER_POINTS, RENDER_LINES, RENDER_TRIANGLES};
    Renderer *renderer = subject->inspector->renderer;
    bool is_whole =
        range.count == subject->primitive_count && MAX(range.instances, 1) == MAX(subject->call.instances, 1);
    if (!subject->is_plain || is_whole) return render_draw(renderer, state, &subject->call);

    uint32_t *indices = memory_zeroed(range.count, subject->vertices_per_primitive * sizeof *indices);
    for (uint32_t i = 0; indices && i < range.count; i++)
        subject_primitive_indices(subject, range.first + i, indices + (size_t)i * subject->vertices_per_primitive);

    RenderDraw call = {.topology = lists[subject->vertices_per_primitive],
                       .count = range.count * subject->vertices_per_primitive,
                       .instances = range.instances,
                       .index_size = sizeof *indices,
                       .index_memory = indices,
                       .first_instance = subject->call.first_instance,
                       .base_vertex = subject->indices ? subject->call.base_vertex : (int32_t)subject->call.first};

    bool is_drawn = indices && render_draw_from_instance(renderer, state, &call, range.instance);
    memory_free(indices);
    return is_drawn;
}

static bool count_samples(const PixelProbe *probe, RenderState *state, PrimitiveRange range, RenderQuery *query) {
    bool is_drawn = render_query_begin(query) && draw_range(probe->subject, state, range);
    return render_query_end(query) && is_drawn;
}

/* Whether any sample passes when the primitives are drawn with this state. An occlusion query tells. */
static bool passes(const PixelProbe *probe, RenderState *state, PrimitiveRange range) {
    RenderQuery *query = probe->subject->inspector->query;
    return count_samples(probe, state, range, query) && render_query_result(query);
}

bool probe_ask_reach(const PixelProbe *probe, RenderQuery *query) {
    return count_samples(probe, limit_state(probe, TOPIC_DEPTH_CLIP), probe_whole_draw(probe->subject), query);
}

bool probe_reaches(const PixelProbe *probe, PrimitiveRange range) {
    return passes(probe, limit_state(probe, TOPIC_DEPTH_CLIP), range);
}

/* Whether turning a test back on can change what passes. */
static bool is_on(const RenderState *state, StateTopic test) {
    switch (test) {
    case TOPIC_DEPTH_CLIP: return state->raster.clips_depth;
    case TOPIC_CLIP_PLANES: return state->pipeline.clip_distances;
    case TOPIC_CULL: return state->raster.cull != RENDER_CULL_NONE;
    case TOPIC_SCISSOR: return state->raster.has_scissor;
    case TOPIC_DISCARD: return state->pipeline.shaders[IR_PIXEL];
    case TOPIC_STENCIL: return state->raster.stencil[0].compare;
    default: return state->raster.depth_compare;
    }
}

StateTopic probe_find_verdict(const PixelProbe *probe, PrimitiveRange range) {
    StateTopic test = TOPIC_DEPTH_CLIP;
    while (test < TOPIC_BLEND &&
           (!is_on(probe->subject->state, test) || passes(probe, limit_state(probe, test + 1), range)))
        test++;
    return test;
}

void probe_apply(const PixelProbe *probe, PrimitiveRange range) {
    draw_range(probe->subject, limit_state(probe, TOPIC_COUNT), range);
}

static RenderShader *finish_shader(const PixelProbe *probe, IrBuilder *builder) {
    IrProgram program;
    return status_failed(ir_finish(builder, &program)) ? NULL : render_shader_create(renderer_of(probe), &program);
}

/* Builds a shader that copies one input to its first colour output. The input keeps the slot that it has in the real
 * shader. */
static RenderShader *make_copying_shader(const PixelProbe *probe, IrStage stage, uint32_t slot, IrSlot input) {
    IrBuilder builder;
    ir_begin(&builder, stage);
    builder.program.inputs[slot] = input;
    builder.program.outputs[0].semantic = IR_SEMANTIC(IR_TARGET, 0);
    for (uint32_t i = 0; i < 4; i++) ir_output(&builder, 0, i, ir_input(&builder, slot, i));
    return finish_shader(probe, &builder);
}

static RenderState *value_state(const PixelProbe *probe, RenderShader *shader, StateTopic first_off) {
    RenderState *state = limit_state(probe, first_off);
    state->targets = (RenderTargets){.colors = {{.image = probe->floats}}};
    state->pipeline.shaders[IR_PIXEL] = shader;
    state->pipeline.blend[0] = (RenderBlend){.write_mask = 15};
    state->pipeline.alpha_to_coverage = false;
    return state;
}

static bool read_value(const PixelProbe *probe, RenderShader *shader, bool is_drawn, float value[4]) {
    read_pixel((RenderSurface){.image = probe->floats}, FORMAT_R32G32B32A32_FLOAT, probe->x, probe->y, value);
    render_shader_release(shader);
    return is_drawn;
}

/* Clipping changes the last bits of interpolated values, so it is turned off only for a primitive that it removes. */
static bool draw_value(const PixelProbe *probe, PrimitiveRange range, RenderShader *shader, float value[4]) {
    if (!shader) return false;
    bool is_drawn = passes(probe, value_state(probe, shader, TOPIC_SCISSOR), range) ||
                    passes(probe, value_state(probe, shader, TOPIC_DEPTH_CLIP), range);
    return read_value(probe, shader, is_drawn, value);
}

bool probe_input(const PixelProbe *probe, PrimitiveRange range, uint32_t slot, float value[4]) {
    const IrProgram *real = render_shader_program(probe->subject->state->pipeline.shaders[IR_PIXEL]);
    return draw_value(probe, range, make_copying_shader(probe, IR_PIXEL, slot, real->inputs[slot]), value);
}

typedef struct {
    IrBuilder builder;
    const IrProgram *real;
    uint32_t semantic;
    bool has_output;
} OutputFilter;

static bool keep_one_output(void *context, const IrInstruction *instruction, IrValue *value) {
    OutputFilter *filter = context;
    *value = 0;
    if (instruction->op == IR_OUTPUT && filter->real->outputs[instruction->imm.io.slot].semantic == filter->semantic) {
        ir_output(&filter->builder, 0, instruction->imm.io.component, ir_stored_value(instruction));
        filter->has_output = true;
    }
    return instruction->op == IR_OUTPUT || instruction->op == IR_DISCARD;
}

bool probe_output(const PixelProbe *probe, PrimitiveRange range, IrUsage usage, float value[4]) {
    const RenderShader *shader = probe->subject->state->pipeline.shaders[IR_PIXEL];
    OutputFilter filter = {.real = shader ? render_shader_program(shader) : NULL,
                           .semantic = IR_SEMANTIC(usage, usage == IR_TARGET ? probe->color_index : 0)};
    IrBuilder *builder = &filter.builder;
    ir_begin(builder, IR_PIXEL);
    builder->program.outputs[0].semantic = IR_SEMANTIC(IR_TARGET, 0);

    if (shader) {
        memcpy(builder->program.inputs, filter.real->inputs, sizeof builder->program.inputs);
        ir_append(builder, filter.real, keep_one_output, &filter);
    }

    if (!filter.has_output && usage != IR_DEPTH) {
        ir_abandon(builder);
        return false;
    }
    if (!filter.has_output) ir_output(builder, 0, 0, ir_system(builder, IR_PIXEL_POSITION, 2));
    return draw_value(probe, range, finish_shader(probe, builder), value);
}

/* Finds the pixel's barycentric weights by drawing the primitive again from its positions, with a varying whose
 * component i is 1 at vertex i and 0 at the others. */
bool probe_barycentrics(const PixelProbe *probe, const float positions[3][4], float weights[4]) {
    float vertices[3][2][4] = {0};
    IrBuilder builder;
    ir_begin(&builder, IR_VERTEX);
    RenderShader *pixel = make_copying_shader(probe, IR_PIXEL, 0, (IrSlot){.semantic = PROBED});
    RenderState *state = value_state(probe, pixel, TOPIC_DEPTH_CLIP);

    for (uint32_t slot = 0; slot < 2; slot++) {
        uint32_t semantic = builder.program.inputs[slot].semantic = builder.program.outputs[slot].semantic =
            slot ? PROBED : IR_SEMANTIC(IR_POSITION, 0);
        state->pipeline.elements[slot] = (RenderElement){semantic, FORMAT_R32G32B32A32_FLOAT, 0, (uint16_t)(16 * slot)};
        for (uint32_t i = 0; i < 4; i++) ir_output(&builder, slot, i, ir_input(&builder, slot, i));
    }

    for (uint32_t i = 0; i < 3; i++) {
        memcpy(vertices[i][0], positions[i], sizeof positions[i]);
        vertices[i][1][i] = 1;
    }

    RenderShader *vertex = state->pipeline.shaders[IR_VERTEX] = finish_shader(probe, &builder);
    state->pipeline.element_count = 2;
    state->pipeline.flat_inputs = state->pipeline.sprite_inputs = state->pipeline.wrapped_components[0] = 0;
    state->streams[0] = (RenderStream){.memory = vertices, .memory_size = sizeof vertices, .stride = sizeof *vertices};

    uint32_t vertices_per_primitive = probe->subject->vertices_per_primitive;
    RenderDraw call = {.topology = vertices_per_primitive == 3 ? RENDER_TRIANGLES : RENDER_LINES,
                       .count = vertices_per_primitive};

    bool is_drawn = pixel && vertex && render_draw(renderer_of(probe), state, &call);
    render_shader_release(vertex);
    return read_value(probe, pixel, is_drawn, weights);
}

bool probe_element(const PixelProbe *probe, uint32_t instance, uint32_t index, uint32_t semantic, float value[4]) {
    RenderShader *shader = make_copying_shader(probe, IR_VERTEX, 0, (IrSlot){.semantic = semantic});
    subject_copy_state(probe->subject)->pipeline.shaders[IR_VERTEX] = shader;
    bool is_shaded = shader && subject_shade(probe->subject, instance, index, IR_SEMANTIC(IR_TARGET, 0), value);
    render_shader_release(shader);
    return is_shaded;
}
