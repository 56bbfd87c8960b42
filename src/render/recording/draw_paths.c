/* The entry point of every draw, which sends it along the shortest path that can serve it:
 *
 * - Tessellation, a geometry shader, stream output, or a vertex shader that uses a UAV or chooses the layer or the
 *   viewport, takes the geometry pipeline (geometry/geometry_pipeline.h).
 * - Adjacency that no shader reads, a strip with primitive restart, or indices past their buffer's end, are first
 *   rewritten as a list.
 * - Per-sample shading is drawn once for each sample.
 * - Any other draw goes straight to draw.c. */
#include "render/geometry/geometry_pipeline.h"
#include "render/recording/record.h"

/* How many primitives are rewritten as a list at a time. */
enum { LISTED_PRIMITIVES = 2048 };

/* Draws once for each sample, since samples don't depend on each other. */
static bool draw_by_samples(Renderer *renderer, RenderState *state, const RenderDraw *call, DrawOrigin origin) {
    Framebuffer framebuffer;
    framebuffer_describe(&framebuffer, &state->targets);
    if (framebuffer.samples == 1) return draw_once(renderer, state, call, origin);

    bool succeeded = true;
    for (uint32_t sample = 0; sample < framebuffer.samples; sample++) {
        state->pipeline.shaded_sample = (uint8_t)(1 + sample);
        state->dirty |= RENDER_DIRTY_PIPELINE | RENDER_DIRTY_RASTER;
        succeeded &= draw_once(renderer, state, call, origin);
    }

    state->pipeline.shaded_sample = 0;
    state->dirty |= RENDER_DIRTY_PIPELINE | RENDER_DIRTY_RASTER;
    return succeeded;
}

bool draw_primitives(Renderer *renderer, RenderState *state, const RenderDraw *call, DrawOrigin origin) {
    const RenderShader *shader = state->pipeline.shaders[IR_PIXEL];
    if (UNLIKELY(shader && shader->layout.per_sample)) return draw_by_samples(renderer, state, call, origin);
    return draw_once(renderer, state, call, origin);
}

/* Rewrites the draw's indices as lists of plain points, lines or triangles, and draws those. */
static bool draw_as_lists(Renderer *renderer, RenderState *state, const RenderDraw *call, PrimitiveAssembler whole) {
    /* If the primitives take several lists, each instance is drawn by itself, to keep the primitives in order. */
    uint32_t indices[3 * LISTED_PRIMITIVES], instances = MAX(call->instances, 1);
    RenderDraw list = {.topology = list_topology(whole.corners),
                       .instances = assembler_count_primitives(whole) <= LISTED_PRIMITIVES ? instances : 1,
                       .index_size = sizeof *indices,
                       .index_memory = indices,
                       .base_vertex = (int32_t)draw_base_vertex(call),
                       .first_instance = call->first_instance};
    assert(whole.corners <= 3);

    for (uint32_t instance = 0; instance < instances && !render_is_lost(renderer); instance += list.instances) {
        PrimitiveAssembler assembler = whole;
        DrawOrigin origin = {.instance = instance};
        for (uint32_t count; (count = assembler_read(&assembler, indices, LISTED_PRIMITIVES));) {
            list.count = count * whole.corners;
            if (!draw_primitives(renderer, state, &list, origin)) return false;
            origin.primitive += count;
        }
    }
    return true;
}

static bool has_later_stages(const RenderStages *stages) {
    return stages->geometry || stages->hull || stages->domain || stages->stream_output;
}

static bool needs_geometry_pipeline(const RenderState *state) {
    return has_later_stages(&state->stages) || state->pipeline.shaders[IR_VERTEX]->needs_geometry_pipeline;
}

/* Whether the bound stages can take the topology. A hull shader and a domain shader need each other and patches.
 * Without them, only a geometry shader or stream output can take patches. */
static bool stages_fit_topology(const RenderStages *stages, RenderTopology topology) {
    bool has_patches = topology >= RENDER_PATCHES;
    if (stages->hull || stages->domain) return stages->hull && stages->domain && has_patches;
    return !has_patches || has_later_stages(stages);
}

/* Adds the input assembler's share to the pipeline statistics. */
static void count_inputs(Renderer *renderer, const RenderState *state, const RenderDraw *call,
                         const PrimitiveAssembler *assembler) {
    RenderStatistics *statistics = &renderer->statistics;
    uint64_t instances = MAX(call->instances, 1), primitives = instances * assembler_count_primitives(*assembler);
    uint64_t vertices = instances * assembler_count_vertices(*assembler);
    statistics->vertices += vertices;
    statistics->vertex_invocations += vertices;
    statistics->primitives += primitives;
    if (!needs_geometry_pipeline(state) && !rasterizer_is_off(state)) statistics->clipper_inputs += primitives;
}

/* Handles a draw that may need the geometry pipeline, rewritten indices or statistics. This is not inlined, so that
 * plain draws don't pay for its large stack frame. */
__attribute__((noinline)) static bool draw_in_general(Renderer *renderer, RenderState *state, const RenderDraw *call) {
    const RenderStages *stages = &state->stages;
    if (!stages_fit_topology(stages, call->topology)) {
        log_warning("a draw is left out: patches, a hull shader and a domain shader go together");
        return true;
    }

    PrimitiveAssembler assembler = assembler_open(call, stages->geometry ? stages->geometry->layout.input_points : 0);
    if (!assembler_count_primitives(assembler)) return true;
    if (renderer->open_statistics) count_inputs(renderer, state, call, &assembler);

    if (needs_geometry_pipeline(state)) return geometry_pipeline_draw(renderer, state, call, assembler);
    if (call->topology > RENDER_TRIANGLE_FAN || assembler_has_restart(&assembler) ||
        assembler.present < assembler.count)
        return draw_as_lists(renderer, state, call, assembler);
    return draw_primitives(renderer, state, call, (DrawOrigin){0});
}

/* Whether an earlier draw of the current pass uses a resource that the pixel shader has as a UAV. */
static bool pass_uses_uavs(const RenderState *state) {
    for (uint64_t slots = state->pipeline.shaders[IR_PIXEL]->uavs; slots; slots &= slots - 1) {
        const RenderView *uav = &state->bindings[IR_PIXEL].uavs[__builtin_ctzll(slots)];
        if (!uav->image && !uav->buffer) continue;
        const ResourceStorage *storage = uav->image ? uav->image->storage : uav->buffer->storage;
        if (storage->uses) return true;
    }
    return false;
}

/* Whether the workers can assemble the draw's primitives straight from its indices. They can restart a list, but not
 * number its primitives afterwards. */
static bool workers_can_assemble(const RenderDraw *call, const RenderShader *pixel) {
    if (call->topology > RENDER_TRIANGLE_FAN) return false;
    if (call->restarts && (topology_has_strips(call->topology) || (pixel && pixel->reads_primitive_id))) return false;
    if (!call->reads_zeros || !call->index_size || call->index_memory) return true;
    return call->indices && call->index_offset + ((uint64_t)call->first + call->count) * call->index_size <=
                                call->indices->storage->size;
}

bool render_draw(Renderer *renderer, RenderState *state, const RenderDraw *call) {
    if (!state->pipeline.shaders[IR_VERTEX]) return true;

    const RenderShader *pixel = state->pipeline.shaders[IR_PIXEL];
    bool has_side_effects = pixel && pixel->has_side_effects;
    if (LIKELY(!has_side_effects && !needs_geometry_pipeline(state) && !renderer->open_statistics &&
               workers_can_assemble(call, pixel)))
        return draw_primitives(renderer, state, call, (DrawOrigin){0});

    /* Any pixel may write any word of a UAV, and tiles are drawn in no fixed order. So this draw cannot share a pass
     * with another that uses the same resource. Ending the pass afterwards also keeps later opaque draws from removing
     * this draw's fragments before they are shaded. A draw with ordered accesses always starts a pass, so that its
     * batches do not depend on where the last pass happened to end. */
    if (has_side_effects && (pixel->order.strands || pass_uses_uavs(state))) pass_end(renderer);
    bool succeeded = draw_in_general(renderer, state, call);
    if (has_side_effects) pass_end(renderer);
    return succeeded;
}

bool render_read_indirect(RenderDraw *draw, RenderBuffer *arguments, uint32_t offset) {
    /* Only an indexed draw has a base vertex. Either kind ends with the first instance. */
    enum { COUNT, INSTANCES, FIRST, BASE_VERTEX, MOST_WORDS = 5 };
    uint32_t words[MOST_WORDS], word_count = draw->index_size ? MOST_WORDS : MOST_WORDS - 1;
    if (!buffer_read(arguments, offset, words, word_count * sizeof *words) || !words[INSTANCES]) return false;

    draw->count = words[COUNT];
    draw->instances = words[INSTANCES];
    draw->first = words[FIRST];
    draw->base_vertex = draw->index_size ? (int32_t)words[BASE_VERTEX] : 0;
    draw->first_instance = words[word_count - 1];
    return true;
}

bool render_draw_indirect(Renderer *renderer, RenderState *state, const RenderDraw *draw, RenderBuffer *arguments,
                          uint32_t offset) {
    RenderDraw call = *draw;
    return !render_read_indirect(&call, arguments, offset) || render_draw(renderer, state, &call);
}
