/* Runs a vertex shader for its outputs alone, on the calling thread. */
#include "render/probe.h"
#include "render/recording/record.h"

static void copy_outputs(float (*outputs)[4], const PieceGeometry *geometry, const RenderShader *shader,
                         const uint32_t *semantics, uint32_t count) {
    const float(*shaded)[4] = (const float(*)[4])geometry->vertices;
    for (uint32_t i = 0; i < count; i++) {
        int slot = shader_find_output(shader, semantics[i]);
        FOR_EACH_BIT (component, slot < 0 ? 0 : shader->written_components[slot])
            for (size_t at = i; at < (size_t)geometry->vertex_count * count; at += count)
                outputs[at][component] = shaded[at][component];
    }
}

bool render_process_draw(Renderer *renderer, RenderState *state, const RenderDraw *call, uint32_t instance,
                         uint32_t first, uint32_t count, const uint32_t *semantics, uint32_t semantic_count,
                         float (*outputs)[4]) {
    const RenderShader *shader = state->pipeline.shaders[IR_VERTEX];
    if (!semantic_count || semantic_count > IR_MAX_SLOTS || !shader) return !semantic_count;
    /* What vertex textures and their stand-ins hold must be final. */
    if (shader->textures) render_finish(renderer);
    DrawSetup setup = {0};
    RecordedDraw draw = {.setup = &setup,
                         .base_vertex = call->index_size ? (uint32_t)call->base_vertex : call->first,
                         .topology = TOPOLOGY_POINTS};
    const Pipeline *pipeline = record_listing(renderer, state, semantics, semantic_count, call->first_instance, &draw);
    if (!pipeline) return false;
    if (shader->textures) pool_wait(&renderer->pool, renderer->pool.submitted);
    setup.layout = pipeline->layout;

    Worker *worker = renderer->workers[0];
    bool succeeded = true;
    Arena arena = {0};
    uint32_t mode = cpu_enter_float_mode();
    for (Piece piece = {&draw, first, .first_instance = instance, .instance_count = 1};
         succeeded && piece.first_primitive - first < count; piece.first_primitive += piece.primitive_count) {
        piece.primitive_count = MIN(count - (piece.first_primitive - first), PIECE_PRIMITIVES);
        arena_reset(&arena);
        succeeded = worker_shade_piece(renderer, worker, &piece, &arena);
        if (render_is_lost(renderer)) break;
        if (succeeded)
            copy_outputs(outputs + (size_t)(piece.first_primitive - first) * semantic_count, &worker->geometry, shader,
                         semantics, semantic_count);
    }
    cpu_restore_float_mode(mode);
    arena_free(&arena);
    return succeeded || renderer_out_of_memory("processing vertices");
}

bool render_process_vertices(Renderer *renderer, RenderState *state, uint32_t first, uint32_t count,
                             const uint32_t *semantics, uint32_t semantic_count, float (*outputs)[4]) {
    return render_process_draw(renderer, state, &(RenderDraw){.first = first}, 0, 0, count, semantics, semantic_count,
                               outputs);
}
