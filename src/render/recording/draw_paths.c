/* The entry point of every draw, which sends it along the shortest path that can serve it:
 *
 * - Tessellation, a geometry shader or stream output takes the geometry pipeline (geometry/geometry_pipeline.h).
 * - Adjacency that no shader reads, or a strip with primitive restart, is first rewritten as a list.
 * - Per-sample shading, or a target with eight samples, is drawn several times, to different samples.
 * - Any other draw goes straight to draw.c. */
#include "render/geometry/geometry_pipeline.h"
#include "render/recording/record.h"

/* How many primitives are rewritten as a list at a time. */
enum { LISTED_PRIMITIVES = 2048 };

/* Repeats a draw for different samples, which don't depend on each other. Eight samples are drawn as two sets of four
 * (see framebuffer.h), and a pixel shader that runs per sample is drawn once for each sample. */
static bool draw_by_samples(Renderer *renderer, RenderState *state, const RenderDraw *call, DrawOrigin origin,
                            bool is_per_sample) {
    Framebuffer framebuffer;
    framebuffer_describe(&framebuffer, &state->targets);
    uint32_t count = framebuffer.samples * framebuffer.halves, at_once = is_per_sample ? 1 : framebuffer.samples;
    if (at_once == count) return draw_once(renderer, state, call, origin);

    uint32_t layer = origin.layer;
    uint8_t masked = state->raster.masked_samples;
    bool succeeded = true;
    for (uint32_t sample = 0; sample < count; sample += at_once) {
        uint32_t half = sample / MAX_SAMPLES, first = half * MAX_SAMPLES;
        origin.layer = layer * framebuffer.halves + half;
        state->pipeline.first_sample = (uint8_t)first;
        state->pipeline.shaded_sample = is_per_sample ? (uint8_t)(1 + sample - first) : 0;
        state->raster.masked_samples = (uint8_t)((masked | ~(low_bits(at_once) << sample)) >> first);
        state->dirty |= RENDER_DIRTY_PIPELINE | RENDER_DIRTY_RASTER;
        succeeded &= draw_once(renderer, state, call, origin);
    }

    state->pipeline.shaded_sample = state->pipeline.first_sample = 0;
    state->raster.masked_samples = masked;
    state->dirty |= RENDER_DIRTY_PIPELINE | RENDER_DIRTY_RASTER;
    return succeeded;
}

bool draw_primitives(Renderer *renderer, RenderState *state, const RenderDraw *call, DrawOrigin origin) {
    const RenderShader *shader = state->pipeline.shaders[IR_PIXEL];
    bool is_per_sample = shader && shader->layout.per_sample;
    if (UNLIKELY(is_per_sample || renderer->has_eight_samples))
        return draw_by_samples(renderer, state, call, origin, is_per_sample);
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

static bool needs_geometry_pipeline(const RenderStages *stages) {
    return stages->geometry || stages->hull || stages->domain || stages->stream_output;
}

/* Whether the bound stages can take the topology. A hull shader and a domain shader need each other and patches.
 * Without them, only a geometry shader or stream output can take patches. */
static bool stages_fit_topology(const RenderStages *stages, RenderTopology topology) {
    bool has_patches = topology >= RENDER_PATCHES;
    if (stages->hull || stages->domain) return stages->hull && stages->domain && has_patches;
    return !has_patches || needs_geometry_pipeline(stages);
}

/* Adds the input assembler's share to the pipeline statistics. */
static void count_inputs(Renderer *renderer, const RenderState *state, const RenderDraw *call,
                         const PrimitiveAssembler *assembler) {
    RenderStatistics *statistics = &renderer->statistics;
    uint64_t instances = MAX(call->instances, 1), primitives = instances * assembler_count_primitives(*assembler);
    statistics->vertices += instances * assembler->count;
    statistics->vertex_invocations += instances * assembler->count;
    statistics->primitives += primitives;
    if (!needs_geometry_pipeline(&state->stages)) statistics->clipper_inputs += primitives;
}

/* Handles a draw that may need the geometry pipeline, rewritten indices or statistics. This is not inlined, so that
 * plain draws don't pay for its large stack frame. */
__attribute__((noinline)) static bool draw_in_general(Renderer *renderer, RenderState *state, const RenderDraw *call) {
    const RenderStages *stages = &state->stages;
    if (!stages_fit_topology(stages, call->topology)) {
        log_warning("a draw is left out: patches, a hull shader and a domain shader go together");
        return true;
    }

    PrimitiveAssembler assembler = assembler_open(call, stages->geometry);
    if (!assembler_count_primitives(assembler)) return true;
    if (renderer->open_queries) count_inputs(renderer, state, call, &assembler);

    if (needs_geometry_pipeline(stages)) return geometry_pipeline_draw(renderer, state, call, assembler);
    if (call->topology > RENDER_TRIANGLE_FAN || assembler_has_restart(&assembler))
        return draw_as_lists(renderer, state, call, assembler);
    return draw_primitives(renderer, state, call, (DrawOrigin){0});
}

/* Whether an earlier draw of the current pass uses a resource that is now bound as one of the pixel stage's UAVs. */
static bool pass_uses_uavs(const RenderState *state) {
    for (uint32_t slot = 0; slot < RENDER_MAX_UAVS; slot++) {
        const RenderView *uav = &state->bindings[IR_PIXEL].uavs[slot];
        if (!uav->image && !uav->buffer) continue;
        const ResourceStorage *storage = uav->image ? uav->image->storage : uav->buffer->storage;
        if (storage->uses) return true;
    }
    return false;
}

bool render_draw(Renderer *renderer, RenderState *state, const RenderDraw *call) {
    if (!state->pipeline.shaders[IR_VERTEX]) return true;

    const RenderShader *pixel = state->pipeline.shaders[IR_PIXEL];
    bool has_side_effects = pixel && pixel->has_side_effects;
    if (LIKELY(!has_side_effects && !needs_geometry_pipeline(&state->stages) && !renderer->open_queries &&
               call->topology <= RENDER_TRIANGLE_FAN && !(call->restarts && topology_has_strips(call->topology))))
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

bool render_draw_indirect(Renderer *renderer, RenderState *state, const RenderDraw *draw, RenderBuffer *arguments,
                          uint32_t offset) {
    /* Only an indexed draw has a base vertex. Either kind ends with the first instance. */
    enum { COUNT, INSTANCES, FIRST, BASE_VERTEX, MOST_WORDS = 5 };
    uint32_t words[MOST_WORDS], word_count = draw->index_size ? MOST_WORDS : MOST_WORDS - 1;
    if (!buffer_read(arguments, offset, words, word_count * sizeof *words) || !words[INSTANCES]) return true;

    RenderDraw call = *draw;
    call.count = words[COUNT];
    call.instances = words[INSTANCES];
    call.first = words[FIRST];
    call.base_vertex = draw->index_size ? (int32_t)words[BASE_VERTEX] : 0;
    call.first_instance = words[word_count - 1];
    return render_draw(renderer, state, &call);
}
