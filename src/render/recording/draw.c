/* Records a draw into the current pass, and cuts it into pieces for the workers. Only the parts of the state that have
 * changed since the last draw are worked out again: the rest comes from the renderer's RecordingCache. */
#include "render/recording/record.h"

enum {
    DIRTY_PROGRAMS = RENDER_DIRTY_PIPELINE | RENDER_DIRTY_TARGETS,
    /* Vertices past the end of their streams are all equal, so any beyond this many only repeat a primitive,
     * which unless it is a point covers nothing. */
    DISTINCT_PAST_END = 6,
};

/* Returns the kind of primitive that is rasterized. The fill mode may turn triangles into lines or points. */
static PrimitiveKind rasterized_kind(const RenderState *state, RenderTopology topology) {
    _Static_assert((int)RENDER_FILL_POINTS == (int)PRIMITIVE_POINT && (int)RENDER_FILL_LINES == (int)PRIMITIVE_LINE,
                   "a fill mode has the value of the kind that it draws");
    PrimitiveKind kind = topology_kind((Topology)topology), fill = state->raster.fill;
    return kind == PRIMITIVE_TRIANGLE && fill && fill < PRIMITIVE_TRIANGLE ? fill : kind;
}

static const Pipeline *find_pipeline(Renderer *renderer, const RenderState *state) {
    const RecordingCache *cache = &renderer->cache;
    PipelineKey key;
    memset(&key, 0, offsetof(PipelineKey, captured));
    memcpy(&key.state, &state->pipeline, sizeof key.state);
    key.samples = (uint8_t)cache->framebuffer.samples;
    key.kind = (uint8_t)cache->kind;
    key.unorm_textures = cache->unorm_textures;

    /* A render target with another number of samples than the first is not drawn to. */
    for (uint32_t i = 0; i < MAX_TARGETS; i++) {
        const Attachment *attachment = &cache->framebuffer.attachments[i];
        if (attachment->samples != key.samples) continue;
        key.targets[i].format = (uint8_t)attachment->format;
        key.targets[i].first_plane = (uint8_t)attachment->first_plane;
    }
    return pipeline_find(renderer, &key);
}

/* Puts the draw's pipeline in the cache. Returns false if it cannot be compiled. */
static bool update_pipeline(Renderer *renderer, const RenderState *state, PrimitiveKind kind) {
    RecordingCache *cache = &renderer->cache;
    uint32_t unorm_textures = cache->unorm_textures;
    if (renderer->stale & (RENDER_DIRTY_PIPELINE | RENDER_DIRTY_TEXTURES << IR_PIXEL))
        unorm_textures = record_find_unorm_textures(state);
    if (!(renderer->stale & DIRTY_PROGRAMS) && kind == cache->kind && unorm_textures == cache->unorm_textures)
        return true;

    cache->kind = kind;
    cache->unorm_textures = unorm_textures;
    const Pipeline *pipeline = find_pipeline(renderer, state);
    if (!pipeline) return false;

    if (pipeline != cache->pipeline) renderer->stale |= RENDER_DIRTY_RASTER | DIRTY_ALL_CONSTANTS | DIRTY_ALL_TEXTURES;
    cache->pipeline = pipeline;
    return true;
}

/* Finds the draw's framebuffer and pipeline, and refreshes its shadow copies. These steps may end the current pass, so
 * they must come before the draw allocates from the pass's arena. */
static bool prepare_pass(Renderer *renderer, const RenderState *state, PrimitiveKind kind) {
    RecordingCache *cache = &renderer->cache;
    if (renderer->stale & RENDER_DIRTY_TARGETS) {
        framebuffer_describe(&cache->framebuffer, &state->targets);
        renderer->stale |= RENDER_DIRTY_RASTER | DIRTY_ALL_TEXTURES;
    }
    if (!update_pipeline(renderer, state, kind)) return false;

    for (IrStage stage = IR_VERTEX; stage <= IR_PIXEL; stage++)
        if ((renderer->stale & (uint32_t)RENDER_DIRTY_TEXTURES << stage) &&
            !record_prepare_textures(state, stage, &cache->pipeline->programs[stage]))
            return false;

    if (pass_is_full(renderer->pass)) pass_end(renderer);
    if (renderer->stale & RENDER_DIRTY_TARGETS) pass_attach(renderer, &state->targets, &cache->framebuffer);
    return true;
}

static bool bind_program(Renderer *renderer, const RenderState *state, IrStage stage, uint32_t dirty) {
    BoundProgram *bound = &renderer->cache.programs[stage];
    if (dirty & (uint32_t)RENDER_DIRTY_TEXTURES << stage) bound->program = &renderer->cache.pipeline->programs[stage];
    if ((dirty & (uint32_t)RENDER_DIRTY_CONSTANTS << stage) && !record_constants(renderer, state, stage, bound))
        return false;
    return !(dirty & (uint32_t)RENDER_DIRTY_TEXTURES << stage) || record_textures(renderer, state, stage, bound);
}

static void note_used_attachments(Renderer *renderer, const RenderState *state) {
    RecordingCache *cache = &renderer->cache;
    const DrawSetup *setup = cache->setup;
    if (setup->uses_depth_buffer) record_use(renderer, state->targets.depth.image->storage, USE_IN_TILES);

    FOR_EACH_BIT (i, setup->written_targets | (uint32_t)setup->writes_depth_buffer << DEPTH_ATTACHMENT) {
        RenderSurface surface = attachment_surface(&state->targets, i);
        record_use(renderer, surface.image->storage, USE_WRITTEN);
        image_note_change(surface.image, surface.level, &image_whole_level);
        cache->must_finish |= surface.image->storage->is_borrowed;
    }
}

/* Brings the whole recording cache up to date. */
static bool record_state(Renderer *renderer, RenderState *state, PrimitiveKind kind) {
    RecordingCache *cache = &renderer->cache;
    renderer->stale |= cache->state == state ? state->dirty : RENDER_DIRTY_ALL;
    cache->state = state;
    state->dirty = 0;
    if (!prepare_pass(renderer, state, kind)) return false;

    uint32_t dirty = renderer->stale;
    if (dirty & RENDER_DIRTY_RASTER) {
        cache->setup = record_setup(renderer, state, &cache->has_effect);
        if (!cache->setup) return false;
        note_used_attachments(renderer, state);
        state->bindings[IR_PIXEL].constants[BLEND_COLOR_BUFFER] = (IrBuffer){state->raster.blend_color, 4};
        if (cache->pipeline->reads_blend_color) dirty |= RENDER_DIRTY_CONSTANTS << IR_PIXEL;
    }

    /* note_used_attachments has marked all textures as stale, which would slow every draw down. Only a draw that
     * samples its own target needs that, and record_textures marks them again for such a draw. */
    renderer->stale = 0;
    return bind_program(renderer, state, IR_VERTEX, dirty) && bind_program(renderer, state, IR_PIXEL, dirty);
}

/* Sets the draw's indices. Returns how many indices there are to draw, or how many vertices if it has none. */
static uint32_t record_indices(Renderer *renderer, RecordedDraw *draw, const RenderDraw *call, uint32_t most_vertices) {
    size_t size = call->index_size;
    if (!size) {
        /* A count that runs far past the streams must not cost time, unless SV_VertexID tells the vertices apart. */
        if (renderer->cache.pipeline->reads_vertex_id) return call->count;
        uint32_t past_end =
            call->reads_zeros && call->topology == RENDER_POINTS ? RENDER_MAX_REPEATS : DISTINCT_PAST_END;
        return (uint32_t)MIN(call->count, (uint64_t)most_vertices - MIN(call->first, most_vertices) + past_end);
    }

    if (!call->indices) {
        if (call->count > INT32_MAX / size || !call->index_memory) return 0;
        draw->indices = arena_duplicate(&renderer->pass->arena,
                                        (const uint8_t *)call->index_memory + call->first * size, call->count * size);
        return call->count;
    }

    uint32_t count = call->count;
    record_use(renderer, call->indices->storage, USE_IN_GEOMETRY);
    renderer->cache.notes_ranges |= call->indices->storage->range_uses != NULL;
    draw->indices = buffer_find_indices(call, &count);
    return count;
}

static uint32_t count_primitives(Topology topology, uint32_t vertices) {
    uint32_t corners = topology_kind(topology);
    return topology_is_list(topology) ? vertices / corners : vertices - MIN(vertices, corners - 1);
}

/* Records a draw's state, streams and indices in the current pass. Sets `primitives` to the number in one instance, or
 * to 0 if the draw has no effect. Returns null on failure. */
static const RecordedDraw *record_draw(Renderer *renderer, RenderState *state, const RenderDraw *call,
                                       DrawOrigin origin, uint32_t *primitives) {
    RecordingCache *cache = &renderer->cache;
    bool has_triangles = call->topology >= RENDER_TRIANGLES;
    if (has_triangles != cache->has_triangles) renderer->stale |= RENDER_DIRTY_RASTER;
    cache->has_triangles = has_triangles;
    cache->notes_ranges = false;
    if (!record_state(renderer, state, rasterized_kind(state, call->topology))) return NULL;

    PassDraw *recorded = arena_allocate_raw(&renderer->pass->arena, sizeof *recorded, _Alignof(PassDraw));
    if (!recorded) return NULL;
    recorded->final_primitives = call->final_primitives;

    RecordedDraw *draw = &recorded->draw;
    uint32_t most_vertices;
    *draw = (RecordedDraw){.vertex = cache->programs[IR_VERTEX],
                           .pixel = cache->programs[IR_PIXEL],
                           .setup = cache->setup,
                           .streams =
                               record_streams(renderer, state, cache->pipeline, call->first_instance, &most_vertices),
                           .index_size = call->index_size,
                           .base_vertex = draw_base_vertex(call),
                           .topology = (Topology)call->topology,
                           .origin = origin,
                           .counters = renderer->open_queries ? record_counters(renderer) : NULL};
    if (!draw->streams || (renderer->open_queries && !draw->counters)) return NULL;

    uint32_t count = record_indices(renderer, draw, call, most_vertices);
    if (count && call->index_size && !draw->indices) return NULL;
    draw->index_count = count;

    /* The workers find a list's restart indices, so that the usual list, which has none, is never read here. */
    if (call->restarts && call->index_size && topology_is_list(draw->topology)) {
        draw->unbroken_run =
            arena_allocate_raw(&renderer->pass->arena, sizeof *draw->unbroken_run, sizeof *draw->unbroken_run);
        if (!draw->unbroken_run) return NULL;
        atomic_init(draw->unbroken_run, 0);
    }
    *primitives = cache->has_effect ? count_primitives(draw->topology, count) : 0;
    return draw;
}

/* Adds a draw's pieces to the pass, from `next` on, until the draw ends or the pass is full. Advances `next`. */
static void add_pieces(Renderer *renderer, Piece *next, uint32_t primitives, uint32_t end_instance) {
    const RecordedDraw *draw = next->draw;
    uint32_t stride = draw->setup->layout.stride, most = MIN(PIECE_PRIMITIVES, PIECE_BYTES / 3 / stride);

    /* For the estimates of work and memory: indexed primitives and strips share most of their vertices. */
    uint32_t vertices_each = draw->indices || !topology_is_list(draw->topology) ? 1 : topology_kind(draw->topology);
    do {
        /* Several small instances share a piece. */
        next->primitive_count = MIN(primitives - next->first_primitive, most);
        next->instance_count = end_instance == 1 ? 1 : CLAMP(most / primitives, 1, end_instance - next->first_instance);

        uint32_t total = next->primitive_count * next->instance_count;
        renderer->pass->geometry_bytes += total * (vertices_each * stride + sizeof(BinEntry)) / (draw->indices ? 2 : 1);
        pass_add_piece(renderer, *next, total * vertices_each);

        next->first_primitive += next->primitive_count;
        if (next->first_primitive < primitives) continue;
        next->first_primitive = 0;
        next->first_instance += next->instance_count;
    } while (next->first_instance < end_instance && !pass_is_full(renderer->pass));
}

bool draw_once(Renderer *renderer, RenderState *state, const RenderDraw *call, DrawOrigin origin) {
    assert(call->topology <= RENDER_TRIANGLE_FAN);

    /* A draw that fills the pass is recorded again in the next one, and goes on from where it stopped. */
    uint32_t end_instance = origin.instance + MAX(call->instances, 1), primitives;
    Piece next = {.first_instance = origin.instance};
    while (next.first_instance < end_instance && !render_is_lost(renderer)) {
        if (!TRY_WITH_MORE_ROOM(renderer, next.draw = record_draw(renderer, state, call, origin, &primitives)))
            return renderer_leave_out(renderer, "a draw");
        if (!primitives) break;
        add_pieces(renderer, &next, primitives, end_instance);
        if (UNLIKELY(renderer->cache.notes_ranges)) record_ranges(renderer, state, call, next.draw);
    }

    if (UNLIKELY(renderer->cache.must_finish)) render_finish(renderer);
    renderer->cache.must_finish = false;
    return true;
}
