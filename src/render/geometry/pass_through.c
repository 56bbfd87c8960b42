/* Draws the meshes that the last stage made. For that time the state's vertex shader is a relay, which passes each
 * slot on as it is. A draw has one layer and one viewport, so primitives are first sorted by those. */
#include "render/geometry/geometry_pipeline.h"
#include "render/recording/record.h"

typedef struct {
    Renderer *renderer;
    RenderState *state;
    RenderBuffer *ring;
    uint32_t stream, layers;
    int layer_word, viewport_word; /* In a vertex, or -1. */
    bool viewports_overlap;
} Relay;

static RenderShader *find_relay_shader(RenderShader *source, uint32_t stream) {
    if (source->relays[stream]) return source->relays[stream];
    IrBuilder builder;
    IrShader relay = {0};
    ir_begin(&builder, IR_VERTEX);
    for (uint32_t slot = 0; slot < source->slot_count; slot++) {
        builder.program.inputs[slot].semantic = IR_SEMANTIC(IR_FIRST_USAGE, slot);
        builder.program.outputs[slot] = source->program.outputs[slot];
        FOR_EACH_BIT (i, source->written_components[slot]) ir_output(&builder, slot, i, ir_input(&builder, slot, i));
    }
    memcpy(relay.layout.roles[0], source->layout.roles[stream], sizeof relay.layout.roles[0]);
    return source->relays[stream] = status_failed(ir_finish(&builder, &relay.program))
                                        ? NULL
                                        : render_shader_create_with_layout(source->renderer, &relay);
}

static Rect viewport_area(const RenderState *state, uint32_t index) {
    Rect area = record_viewport_area(&state->stages.viewports[index]);
    return state->raster.has_scissor ? rect_intersection(area, state->stages.scissors[index]) : area;
}

static bool viewports_overlap(const RenderState *state) {
    Rect areas[RENDER_MAX_VIEWPORTS];
    bool overlap = false;
    for (uint32_t i = 0; i < RENDER_MAX_VIEWPORTS; i++) {
        areas[i] = viewport_area(state, i);
        for (uint32_t j = 0; j < i; j++) overlap |= !rect_is_empty(rect_intersection(areas[i], areas[j]));
    }
    return overlap;
}

static uint32_t read_choice(const StageMesh *mesh, uint32_t vertex, int word, uint32_t limit) {
    uint32_t choice = 0;
    if ((uint32_t)word < mesh->stride / 4)
        memcpy(&choice, mesh->vertices + (size_t)vertex * mesh->stride + 4 * (size_t)word, sizeof choice);
    return choice < limit ? choice : 0;
}

/* The layer and the viewport, which a primitive's first vertex chooses. */
static uint32_t find_destination(const Relay *relay, const StageMesh *mesh, uint32_t vertex) {
    return read_choice(mesh, vertex, relay->layer_word, relay->layers) * RENDER_MAX_VIEWPORTS +
           read_choice(mesh, vertex, relay->viewport_word, RENDER_MAX_VIEWPORTS);
}

static bool draw_run(const Relay *relay, const RenderDraw *call, uint32_t destination) {
    RenderState *state = relay->state;
    if (relay->viewport_word >= 0) {
        state->raster.viewport = state->stages.viewports[destination % RENDER_MAX_VIEWPORTS];
        state->raster.scissor = state->stages.scissors[destination % RENDER_MAX_VIEWPORTS];
        state->dirty |= RENDER_DIRTY_RASTER;
    }
    return draw_with_pixel_stage(relay->renderer, state, call,
                                 (DrawOrigin){.layer = destination / RENDER_MAX_VIEWPORTS});
}

/* A counting sort keeps the order within each destination. Where viewports overlap, their order shows too. */
static bool draw_sorted(const Relay *relay, const StageMesh *mesh, const uint32_t *indices, RenderDraw call) {
    Renderer *renderer = relay->renderer;
    size_t corners = mesh->corners, count = call.count / corners;
    uint32_t shift =
        relay->viewport_word < 0 || relay->viewports_overlap ? (uint32_t)__builtin_ctz(RENDER_MAX_VIEWPORTS) : 0;
    size_t keys = relay->layers * RENDER_MAX_VIEWPORTS >> shift;
    if (!ARRAY_RESERVE(renderer->sorting, keys + 1 + (2 + corners) * count)) return false;
    uint32_t *starts = renderer->sorting.items, *destinations = starts + keys + 1,
             *sorted_destinations = destinations + count;
    uint32_t *sorted = sorted_destinations + count;
    memset(starts, 0, (keys + 1) * sizeof *starts);
    for (size_t i = 0; i < count; i++)
        starts[((destinations[i] = find_destination(relay, mesh, indices[i * corners])) >> shift) + 1]++;
    for (size_t key = 1; key < keys; key++) starts[key] += starts[key - 1];
    for (size_t i = 0; i < count; i++) {
        size_t place = starts[destinations[i] >> shift]++;
        sorted_destinations[place] = destinations[i];
        for (size_t corner = 0; corner < corners; corner++)
            sorted[place * corners + corner] = indices[i * corners + corner];
    }
    call.index_memory = sorted;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && sorted_destinations[end] == sorted_destinations[first]) end++;
        call.first = (uint32_t)(first * corners);
        call.count = (uint32_t)((end - first) * corners);
        if (!draw_run(relay, &call, sorted_destinations[first])) return false;
    }
    return true;
}

static bool draw_mesh(const Relay *relay, const StageMesh *mesh) {
    const uint8_t *base = relay->ring->storage->bytes;
    const uint32_t *indices = mesh->indices, count = mesh->counts[relay->stream];
    if (!count || mesh->corners > PRIMITIVE_TRIANGLE) return true;
    for (uint32_t stream = 0; stream < relay->stream; stream++) indices += (size_t)mesh->counts[stream] * mesh->corners;
    relay->renderer->statistics.clipper_inputs += count;
    relay->state->streams[0] =
        (RenderStream){.buffer = relay->ring, .offset = (uint32_t)(mesh->vertices - base), .stride = mesh->stride};
    RenderDraw call = {
        .topology = topology_of_corners(mesh->corners), .count = count * mesh->corners, .index_size = sizeof *indices};
    if (relay->layer_word >= 0 || relay->viewport_word >= 0) return draw_sorted(relay, mesh, indices, call);
    call.indices = relay->ring;
    call.index_offset = (uint32_t)((const uint8_t *)indices - base);
    return draw_with_pixel_stage(relay->renderer, relay->state, &call,
                                 (DrawOrigin){.primitive = mesh->ids ? mesh->ids[0] : 0});
}

static Relay describe_relay(const GeometryStage *step, RenderState *state, uint32_t stream) {
    Framebuffer framebuffer;
    framebuffer_describe(&framebuffer, &state->targets);
    Relay relay = {.renderer = step->renderer,
                   .state = state,
                   .ring = step->ring->buffer,
                   .stream = stream,
                   .layers = framebuffer.layers / framebuffer.halves,
                   .layer_word = framebuffer.layers > framebuffer.halves
                                     ? shader_find_role(step->shader, stream, IR_ROLE_LAYER)
                                     : -1,
                   .viewport_word = shader_find_role(step->shader, stream, IR_ROLE_VIEWPORT)};
    relay.viewports_overlap = relay.viewport_word >= 0 && viewports_overlap(state);
    return relay;
}

bool relay_draw(const GeometryStage *step, RenderState *state) {
    uint32_t stream = state->stages.stream_output ? state->stages.stream_output->rasterized_stream : 0;
    if (stream >= IR_MAX_STREAMS) return true;
    RenderShader *shader = find_relay_shader(step->shader, stream);
    if (!shader) return false;
    Relay relay = describe_relay(step, state, stream);
    RenderPipelineState own_pipeline, *pipeline = &state->pipeline;
    RenderRasterState own_raster = state->raster;
    RenderStream own_stream = state->streams[0];
    memcpy(&own_pipeline, pipeline, sizeof own_pipeline);
    pipeline->shaders[IR_VERTEX] = shader;
    pipeline->element_count = step->shader->slot_count;
    memset(pipeline->elements, 0, sizeof pipeline->elements);
    for (uint32_t slot = 0; slot < pipeline->element_count; slot++)
        pipeline->elements[slot] = (RenderElement){IR_SEMANTIC(IR_FIRST_USAGE, slot), FORMAT_R32G32B32A32_FLOAT, 0,
                                                   (uint16_t)(slot * VERTEX_STEP)};
    state->dirty |= RENDER_DIRTY_PIPELINE;
    bool succeeded = true;
    for (uint32_t i = 0; succeeded && i < step->task_count; i++) succeeded = draw_mesh(&relay, &step->tasks[i].mesh);
    memcpy(pipeline, &own_pipeline, sizeof own_pipeline);
    state->raster = own_raster;
    state->streams[0] = own_stream;
    state->dirty |= RENDER_DIRTY_PIPELINE | RENDER_DIRTY_RASTER;
    return succeeded;
}
