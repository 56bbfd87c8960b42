/* Rasterizes the meshes that the geometry pipeline's last stage has made. Each is recorded as an ordinary indexed draw,
 * with a pass-through vertex shader that only copies its inputs to its outputs.
 *
 * An ordinary draw has one layer and one viewport. If the last stage chooses those for each primitive, the primitives
 * are sorted by them, and drawn in several runs. */
#include "ir/builder.h"
#include "render/geometry/geometry_pipeline.h"
#include "render/recording/record.h"

typedef struct {
    Renderer *renderer;
    RenderState *state;
    RenderBuffer *buffer;    /* The last stage's memory, which serves as vertex buffer and index buffer. */
    uint32_t stream, layers; /* The stream to rasterize, and how many layers the targets have. */
    /* Which word of a vertex holds SV_RenderTargetArrayIndex, and which SV_ViewportArrayIndex. -1 means none. */
    int layer_word, viewport_word;
    bool viewports_overlap;
    bool keeps_order; /* The pixel shader reads an SV_PrimitiveID that only a primitive's position in its mesh gives. */
} PassThrough;

/* Returns a vertex shader that copies one stream of `source`'s outputs unchanged, or null on failure. The shader is
 * built at its first use. */
static RenderShader *find_vertex_shader(RenderShader *source, uint32_t stream) {
    RenderShader **shader = &source->pass_through_shaders[stream];
    if (*shader) return *shader;

    IrBuilder builder;
    ir_begin(&builder, IR_VERTEX);
    for (uint32_t slot = 0; slot < source->slot_count; slot++) {
        builder.program.inputs[slot].semantic = IR_SEMANTIC(IR_FIRST_USAGE, slot);
        builder.program.outputs[slot] = source->program.outputs[slot];
        FOR_EACH_BIT (i, source->written_components[slot]) ir_output(&builder, slot, i, ir_input(&builder, slot, i));
    }

    IrShader built = {0};
    memcpy(built.layout.roles[0], source->layout.roles[stream], sizeof built.layout.roles[0]);
    if (status_is_ok(ir_finish(&builder, &built.program)))
        *shader = render_shader_create_with_layout(source->renderer, &built);
    return *shader;
}

static bool viewports_overlap(const RenderState *state) {
    Rect areas[RENDER_MAX_VIEWPORTS];
    bool overlap = false;
    for (uint32_t i = 0; i < RENDER_MAX_VIEWPORTS; i++) {
        areas[i] = viewport_pixels(&state->stages.viewports[i]);
        if (state->raster.has_scissor) areas[i] = rect_intersection(areas[i], state->stages.scissors[i]);
        for (uint32_t j = 0; j < i; j++) overlap |= !rect_is_empty(rect_intersection(areas[i], areas[j]));
    }
    return overlap;
}

/* Reads a layer or a viewport index from a vertex. One that is absent or out of range counts as 0. */
static uint32_t read_array_index(const StageMesh *mesh, uint32_t vertex, int word, uint32_t limit) {
    uint32_t index = 0;
    if ((uint32_t)word < mesh->stride / 4)
        memcpy(&index, mesh->vertices + (size_t)vertex * mesh->stride + 4 * (size_t)word, sizeof index);
    return index < limit ? index : 0;
}

/* Returns the layer and the viewport that a provoking vertex chooses, as one number called a destination. */
static uint32_t find_destination(const PassThrough *through, const StageMesh *mesh, uint32_t vertex) {
    return read_array_index(mesh, vertex, through->layer_word, through->layers) * RENDER_MAX_VIEWPORTS +
           read_array_index(mesh, vertex, through->viewport_word, RENDER_MAX_VIEWPORTS);
}

static bool draw_to_destination(const PassThrough *through, const RenderDraw *call, uint32_t destination,
                                uint32_t first_id) {
    RenderState *state = through->state;
    if (through->viewport_word >= 0) {
        state->raster.viewport = state->stages.viewports[destination % RENDER_MAX_VIEWPORTS];
        state->raster.scissor = state->stages.scissors[destination % RENDER_MAX_VIEWPORTS];
        state->dirty |= RENDER_DIRTY_RASTER;
    }
    return draw_primitives(through->renderer, state, call,
                           (DrawOrigin){.layer = destination / RENDER_MAX_VIEWPORTS, .primitive = first_id});
}

/* A mesh's primitives after sorting. Both arrays lie in the renderer's `sorting`. */
typedef struct {
    const uint32_t *indices, *destinations;
} SortedPrimitives;

/* Sorts a mesh's primitives by layer and viewport, with a stable counting sort. If viewports overlap, the order between
 * them can show too, so then it sorts only by layer. Returns false when memory runs out. */
static bool sort_by_destination(SortedPrimitives *sorted, const PassThrough *through, const StageMesh *mesh,
                                const uint32_t *indices, size_t count) {
    Renderer *renderer = through->renderer;
    bool by_layer_only = through->viewport_word < 0 || through->viewports_overlap;
    uint32_t key_shift = by_layer_only ? (uint32_t)__builtin_ctz(RENDER_MAX_VIEWPORTS) : 0;
    size_t keys = through->layers * RENDER_MAX_VIEWPORTS >> key_shift, corners = mesh->corners;

    if (!TRY_WITH_MORE_ROOM(renderer, ARRAY_RESERVE(renderer->sorting, keys + 1 + (2 + corners) * count))) return false;
    uint32_t *starts = renderer->sorting.items, *destinations = starts + keys + 1;
    uint32_t *sorted_destinations = destinations + count, *sorted_indices = sorted_destinations + count;

    /* Count the primitives with each key, and add the counts up to find where each key starts. */
    memset(starts, 0, (keys + 1) * sizeof *starts);
    for (size_t i = 0; i < count; i++) {
        destinations[i] = find_destination(through, mesh, indices[i * corners]);
        starts[(destinations[i] >> key_shift) + 1]++;
    }
    for (size_t key = 1; key < keys; key++) starts[key] += starts[key - 1];

    for (size_t i = 0; i < count; i++) {
        size_t position = through->keeps_order ? i : starts[destinations[i] >> key_shift]++;
        sorted_destinations[position] = destinations[i];
        for (size_t corner = 0; corner < corners; corner++)
            sorted_indices[position * corners + corner] = indices[i * corners + corner];
    }
    *sorted = (SortedPrimitives){sorted_indices, sorted_destinations};
    return true;
}

/* Sorts a mesh's primitives, and makes one draw for each run of them with the same layer and viewport. */
static bool draw_sorted(const PassThrough *through, const StageMesh *mesh, const uint32_t *indices, RenderDraw call) {
    size_t corners = mesh->corners, count = call.count / corners;
    SortedPrimitives sorted;
    if (!sort_by_destination(&sorted, through, mesh, indices, count)) return false;

    call.index_memory = sorted.indices;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && sorted.destinations[end] == sorted.destinations[first]) end++;
        call.first = (uint32_t)(first * corners);
        call.count = (uint32_t)((end - first) * corners);
        if (!draw_to_destination(through, &call, sorted.destinations[first], mesh->ids ? mesh->ids[first] : 0))
            return false;
    }
    return true;
}

static bool sorts(const PassThrough *through) { return through->layer_word >= 0 || through->viewport_word >= 0; }

static bool draw_mesh(const PassThrough *through, const StageTask *task) {
    /* Patches can go to stream output, but cannot be rasterized. */
    const StageMesh *mesh = &task->mesh;
    uint32_t count = task->final_count ? task->most_primitives : mesh->counts[through->stream];
    if (!count || mesh->corners > PRIMITIVE_TRIANGLE) return true;
    through->renderer->statistics.clipper_inputs += count;

    const uint32_t *indices = mesh->indices;
    for (uint32_t stream = 0; stream < through->stream; stream++)
        indices += (size_t)mesh->counts[stream] * mesh->corners;

    const uint8_t *base = through->buffer->storage->bytes;
    through->state->streams[0] =
        (RenderStream){.buffer = through->buffer, .offset = (uint32_t)(mesh->vertices - base), .stride = mesh->stride};
    RenderDraw call = {
        .topology = list_topology(mesh->corners), .count = count * mesh->corners, .index_size = sizeof *indices};
    if (sorts(through)) return draw_sorted(through, mesh, indices, call);

    call.indices = through->buffer;
    call.final_primitives = task->final_count;
    call.index_offset = (uint32_t)((const uint8_t *)indices - base);
    return draw_primitives(through->renderer, through->state, &call,
                           (DrawOrigin){.primitive = mesh->ids && !task->final_count ? mesh->ids[0] : 0});
}

static PassThrough describe_pass_through(const GeometryStage *stage, RenderState *state, uint32_t stream) {
    Framebuffer framebuffer;
    framebuffer_describe(&framebuffer, &state->targets);
    uint32_t layers = framebuffer.layers;
    int viewport_word = shader_find_role(stage->shader, stream, IR_ROLE_VIEWPORT);
    const RenderShader *pixel = state->pipeline.shaders[IR_PIXEL];
    return (PassThrough){.keeps_order = stage->kind == &vertex_stage_kind && pixel && pixel->reads_primitive_id,
                         .renderer = stage->renderer,
                         .state = state,
                         .buffer = stage->memory->buffer,
                         .stream = stream,
                         .layers = layers,
                         .layer_word = layers > 1 ? shader_find_role(stage->shader, stream, IR_ROLE_LAYER) : -1,
                         .viewport_word = viewport_word,
                         .viewports_overlap = viewport_word >= 0 && viewports_overlap(state)};
}

bool pass_through_sorts(const GeometryStage *stage, RenderState *state) {
    PassThrough through = describe_pass_through(stage, state, 0);
    return sorts(&through);
}

/* Sets the pass-through shader, and a vertex element of four floats for each of its slots. */
static void bind_vertex_shader(RenderState *state, RenderShader *shader, uint32_t slot_count) {
    RenderPipelineState *pipeline = &state->pipeline;
    pipeline->shaders[IR_VERTEX] = shader;
    pipeline->element_count = slot_count;
    pipeline->unbound_streams = 0;
    memset(pipeline->elements, 0, sizeof pipeline->elements);
    for (uint32_t slot = 0; slot < slot_count; slot++)
        pipeline->elements[slot] = (RenderElement){.semantic = IR_SEMANTIC(IR_FIRST_USAGE, slot),
                                                   .format = FORMAT_R32G32B32A32_FLOAT,
                                                   .offset = (uint16_t)(slot * VERTEX_STEP)};
    state->dirty |= RENDER_DIRTY_PIPELINE;
}

bool pass_through_draw(const GeometryStage *stage, RenderState *state) {
    uint32_t stream = state->stages.stream_output ? state->stages.stream_output->rasterized_stream : 0;
    if (stream >= IR_MAX_STREAMS || rasterizer_is_off(state)) return true;
    RenderShader *shader;
    if (!TRY_WITH_MORE_ROOM(stage->renderer, shader = find_vertex_shader(stage->shader, stream))) return false;

    /* The front end's state is borrowed, and restored afterwards. memcpy keeps the pipeline state's padding zero. */
    RenderPipelineState saved_pipeline;
    memcpy(&saved_pipeline, &state->pipeline, sizeof saved_pipeline);
    RenderRasterState saved_raster = state->raster;
    RenderStream saved_stream = state->streams[0];

    PassThrough through = describe_pass_through(stage, state, stream);
    bind_vertex_shader(state, shader, stage->shader->slot_count);
    bool succeeded = true;
    for (uint32_t i = 0; succeeded && i < stage->task_count; i++) succeeded = draw_mesh(&through, &stage->tasks[i]);

    memcpy(&state->pipeline, &saved_pipeline, sizeof saved_pipeline);
    state->raster = saved_raster;
    state->streams[0] = saved_stream;
    state->dirty |= RENDER_DIRTY_PIPELINE | RENDER_DIRTY_RASTER;
    return succeeded;
}
