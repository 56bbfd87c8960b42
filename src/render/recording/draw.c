/* Records draws. Only what has changed since the last one is worked out again. */
#include "render/recording/record.h"

enum {
    DIRTY_PROGRAMS = RENDER_DIRTY_PIPELINE | RENDER_DIRTY_TARGETS,
    /* Past the end of their streams vertices are all alike, and after so many no primitive is new. */
    DISTINCT_PAST_END = 6,
};

static PrimitiveKind find_kind(const RenderState *state, RenderTopology topology) {
    _Static_assert((int)RENDER_FILL_POINTS == (int)PRIMITIVE_POINT && (int)RENDER_FILL_LINES == (int)PRIMITIVE_LINE,
                   "");
    PrimitiveKind kind = topology_kind((Topology)topology), fill = state->raster.fill;
    return kind == PRIMITIVE_TRIANGLE && fill && fill < PRIMITIVE_TRIANGLE ? fill : kind;
}

static const Pipeline *find_pipeline(Renderer *renderer, const RenderState *state) {
    const RecordingCache *recorded = &renderer->recorded;
    PipelineKey key;
    memset(&key, 0, offsetof(PipelineKey, listed));
    memcpy(&key.state, &state->pipeline, sizeof key.state);
    key.samples = (uint8_t)recorded->framebuffer.samples;
    key.pixel_samples = (uint8_t)(key.samples * recorded->framebuffer.halves);
    key.kind = (uint8_t)recorded->kind;
    key.unit_textures = recorded->unit_textures;
    for (uint32_t i = 0; i < MAX_TARGETS; i++) {
        const Attachment *attachment = &recorded->framebuffer.attachments[i];
        if (attachment->samples != key.samples) continue;
        key.targets[i].format = (uint8_t)attachment->format;
        key.targets[i].first_plane = (uint8_t)attachment->first_plane;
    }
    return pipeline_find(renderer, &key);
}

/* The steps that may end the pass. */
static bool prepare(Renderer *renderer, const RenderState *state, PrimitiveKind kind) {
    RecordingCache *recorded = &renderer->recorded;
    if (renderer->stale & RENDER_DIRTY_TARGETS) {
        framebuffer_describe(&recorded->framebuffer, &state->targets);
        renderer->stale |= RENDER_DIRTY_RASTER | DIRTY_ALL_TEXTURES;
    }
    uint32_t units = recorded->unit_textures;
    if (renderer->stale & (RENDER_DIRTY_PIPELINE | RENDER_DIRTY_TEXTURES << IR_PIXEL))
        units = record_find_unit_textures(state);
    if ((renderer->stale & DIRTY_PROGRAMS) || kind != recorded->kind || units != recorded->unit_textures) {
        recorded->kind = kind;
        recorded->unit_textures = units;
        const Pipeline *pipeline = find_pipeline(renderer, state);
        if (!pipeline) return false;
        if (pipeline != recorded->pipeline)
            renderer->stale |= RENDER_DIRTY_RASTER | DIRTY_ALL_CONSTANTS | DIRTY_ALL_TEXTURES;
        recorded->pipeline = pipeline;
    }
    for (IrStage stage = IR_VERTEX; stage <= IR_PIXEL; stage++)
        if ((renderer->stale & (uint32_t)RENDER_DIRTY_TEXTURES << stage) &&
            !record_prepare_textures(renderer, state, stage, &recorded->pipeline->programs[stage]))
            return false;
    if (pass_is_full(renderer->pass)) pass_end(renderer);
    if (renderer->stale & RENDER_DIRTY_TARGETS) pass_attach(renderer, &state->targets, &recorded->framebuffer);
    return true;
}

static bool record_program(Renderer *renderer, const RenderState *state, IrStage stage, uint32_t dirty) {
    BoundProgram *bound = &renderer->recorded.programs[stage];
    bound->program = &renderer->recorded.pipeline->programs[stage];
    return (!(dirty & (uint32_t)RENDER_DIRTY_CONSTANTS << stage) || record_constants(renderer, state, stage, bound)) &&
           (!(dirty & (uint32_t)RENDER_DIRTY_TEXTURES << stage) || record_textures(renderer, state, stage, bound));
}

static void note_written_targets(RecordingCache *recorded, const RenderState *state) {
    const DrawSetup *setup = recorded->setup;
    FOR_EACH_BIT (i, setup->written_targets | (uint32_t)setup->writes_depth_buffer << DEPTH_ATTACHMENT) {
        RenderSurface surface = target_surface(&state->targets, i);
        surface.image->stale_levels |= 1u << surface.level;
        recorded->must_finish |= surface.image->storage->is_borrowed;
    }
}

static bool record_state(Renderer *renderer, RenderState *state, PrimitiveKind kind) {
    RecordingCache *recorded = &renderer->recorded;
    renderer->stale |= recorded->state == state ? state->dirty : RENDER_DIRTY_ALL;
    recorded->state = state;
    state->dirty = 0;
    if (!prepare(renderer, state, kind)) return false;
    uint32_t dirty = renderer->stale;
    renderer->stale = 0;
    if (dirty & RENDER_DIRTY_RASTER) {
        if (!(recorded->setup = record_setup(renderer, state, &recorded->has_effect))) return false;
        note_written_targets(recorded, state);
        state->bindings[IR_PIXEL].constants[RENDERER_CONSTANTS] = (IrBuffer){state->raster.blend_color, 4};
        if (recorded->pipeline->reads_blend_color) dirty |= RENDER_DIRTY_CONSTANTS << IR_PIXEL;
    }
    return record_program(renderer, state, IR_VERTEX, dirty) && record_program(renderer, state, IR_PIXEL, dirty);
}

/* Returns how many of the call's indices or vertices there are to draw. */
static uint32_t record_indices(Renderer *renderer, RecordedDraw *draw, const RenderDraw *call, uint32_t most_vertices) {
    size_t size = call->index_size;
    if (!size) {
        uint64_t distinct = (uint64_t)most_vertices - MIN(call->first, most_vertices) + DISTINCT_PAST_END;
        bool all_differ = renderer->recorded.pipeline->reads_vertex_id;
        return all_differ ? call->count : (uint32_t)MIN(call->count, distinct);
    }
    if (!call->indices) {
        if (call->count > INT32_MAX / size || !call->index_memory) return 0;
        draw->indices = arena_duplicate(&renderer->pass->arena,
                                        (const uint8_t *)call->index_memory + call->first * size, call->count * size);
        return call->count;
    }
    uint32_t count = call->count;
    record_use(renderer, call->indices->storage);
    draw->indices = buffer_find_indices(call, &count);
    return count;
}

/* Null when memory runs out. */
static const RecordedDraw *record_draw(Renderer *renderer, RenderState *state, const RenderDraw *call,
                                       DrawOrigin origin, uint32_t *primitives) {
    RecordingCache *recorded = &renderer->recorded;
    bool has_triangles = call->topology >= RENDER_TRIANGLES;
    if (has_triangles != recorded->has_triangles) renderer->stale |= RENDER_DIRTY_RASTER;
    recorded->has_triangles = has_triangles;
    if (!record_state(renderer, state, find_kind(state, call->topology))) return NULL;
    RecordedDraw *draw = arena_allocate_raw(&renderer->pass->arena, sizeof *draw, _Alignof(RecordedDraw));
    uint32_t most_vertices;
    if (!draw) return NULL;
    *draw = (RecordedDraw){
        .vertex = recorded->programs[IR_VERTEX],
        .pixel = recorded->programs[IR_PIXEL],
        .setup = recorded->setup,
        .streams = record_streams(renderer, state, recorded->pipeline, call->first_instance, &most_vertices),
        .index_size = call->index_size,
        .base_vertex = call->index_size ? (uint32_t)call->base_vertex : call->first,
        .topology = (Topology)call->topology,
        .origin = origin,
        .passed_samples = renderer->open_queries ? query_counter(renderer, state->pipeline.shaders[IR_PIXEL]) : NULL};
    uint32_t count = record_indices(renderer, draw, call, most_vertices), sides = topology_kind(draw->topology);
    *primitives = !recorded->has_effect              ? 0
                  : topology_is_list(draw->topology) ? count / sides
                                                     : count - MIN(count, sides - 1);
    bool lacks_indices = count && call->index_size && !draw->indices;
    return !draw->streams || lacks_indices || (renderer->open_queries && !draw->passed_samples) ? NULL : draw;
}

/* Adds pieces from `next` on, until the draw ends or the pass is full. */
static void add_pieces(Renderer *renderer, Piece *next, uint32_t primitives, uint32_t instances) {
    const RecordedDraw *draw = next->draw;
    uint32_t stride = draw->setup->layout.stride, size = record_piece_size(stride);
    uint32_t vertices_each = draw->indices || !topology_is_list(draw->topology) ? 1 : topology_kind(draw->topology);
    do {
        next->primitive_count = MIN(primitives - next->first_primitive, size);
        next->instance_count = instances == 1 ? 1 : CLAMP(size / primitives, 1, instances - next->first_instance);
        uint32_t total = next->primitive_count * next->instance_count;
        renderer->pass->geometry_bytes += total * (vertices_each * stride + sizeof(BinEntry)) / (draw->indices ? 2 : 1);
        pass_add_piece(renderer, *next, total * vertices_each);
        next->first_primitive += next->primitive_count;
        if (next->first_primitive < primitives) continue;
        next->first_primitive = 0;
        next->first_instance += next->instance_count;
    } while (next->first_instance < instances && !pass_is_full(renderer->pass));
}

bool draw_directly(Renderer *renderer, RenderState *state, const RenderDraw *call, DrawOrigin origin) {
    uint32_t instances = origin.instance + MAX(call->instances, 1), primitives = 1;
    for (Piece next = {.first_instance = origin.instance};
         primitives && next.first_instance < instances && !render_is_lost(renderer);) {
        if (!(next.draw = record_draw(renderer, state, call, origin, &primitives))) {
            renderer->stale = RENDER_DIRTY_ALL;
            log_error("a draw is left out, for want of memory or of its shaders");
            return false;
        }
        if (primitives) add_pieces(renderer, &next, primitives, instances);
    }
    if (UNLIKELY(renderer->recorded.must_finish)) render_finish(renderer);
    renderer->recorded.must_finish = false;
    return true;
}
