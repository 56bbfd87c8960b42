/* Runs a vertex shader for its outputs alone, on the calling thread. */
#include "render/record.h"

static bool record(Renderer *renderer, const RenderState *state, const Pipeline *pipeline, Draw *draw) {
    uint32_t most_vertices;
    draw->vertex.program = &pipeline->programs[IR_VERTEX];
    if (!record_prepare_textures(renderer, state, IR_VERTEX, draw->vertex.program)) return false;
    /* What vertex textures hold must be final. */
    if (draw->vertex.program->unit_count || pass_is_full(renderer->pass)) render_finish(renderer);
    return record_constants(renderer, state, IR_VERTEX, &draw->vertex) &&
           record_textures(renderer, state, IR_VERTEX, &draw->vertex) &&
           (draw->streams = record_streams(renderer, state, pipeline, &most_vertices));
}

static void copy_outputs(float (*outputs)[4], const Geometry *geometry, const PipelineKey *key) {
    const RenderShader *shader = key->state.shaders[IR_VERTEX];
    const float(*shaded)[4] = (const float(*)[4])geometry->vertices;
    for (uint32_t i = 0; i < key->listed_count; i++) {
        int slot = shader_find_output(shader, key->listed[i]);
        FOR_EACH_BIT (component, slot < 0 ? 0 : shader->written_components[slot])
            for (size_t at = i; at < (size_t)geometry->vertex_count * key->listed_count; at += key->listed_count)
                outputs[at][component] = shaded[at][component];
    }
}

bool render_process_vertices(Renderer *renderer, RenderState *state, uint32_t first, uint32_t count,
                             const uint32_t *semantics, uint32_t semantic_count, float (*outputs)[4]) {
    if (!semantic_count || semantic_count > IR_MAX_SLOTS || !state->pipeline.shaders[IR_VERTEX]) return !semantic_count;
    PipelineKey key;
    memset(&key, 0, sizeof key);
    key.state.shaders[IR_VERTEX] = state->pipeline.shaders[IR_VERTEX];
    key.state.element_count = state->pipeline.element_count;
    memcpy(key.state.elements, state->pipeline.elements, sizeof key.state.elements);
    key.listed_count = semantic_count;
    memcpy(key.listed, semantics, semantic_count * sizeof *semantics);
    const Pipeline *pipeline = pipeline_find(renderer, &key);
    if (!pipeline) return false;
    Setup setup = {.layout = pipeline->layout};
    Draw draw = {.setup = &setup, .base_vertex = first, .topology = TOPOLOGY_POINTS};
    bool succeeded = record(renderer, state, pipeline, &draw);

    Worker *worker = renderer->workers[0];
    Arena arena = {0};
    uint32_t mode = cpu_enter_float_mode();
    for (Piece piece = {&draw, .instance_count = 1}; succeeded && piece.first_primitive < count;
         piece.first_primitive += piece.primitive_count) {
        piece.primitive_count = MIN(count - piece.first_primitive, PIECE_PRIMITIVES);
        arena_reset(&arena);
        succeeded = worker_shade_piece(renderer, worker, &piece, &arena);
        if (render_is_lost(renderer)) break;
        if (succeeded) copy_outputs(outputs + (size_t)piece.first_primitive * semantic_count, &worker->geometry, &key);
    }
    cpu_restore_float_mode(mode);
    arena_free(&arena);
    return succeeded || renderer_out_of_memory("processing vertices");
}
