/* Runs only the vertex shader, on the recording thread, and returns its outputs. ProcessVertices and the debugger need
 * that. */
#include "render/geometry/piece.h"
#include "render/probe.h"
#include "render/recording/record.h"

/* Copies the components that the shader writes from `geometry` to `outputs`. Both have `count` outputs a vertex. */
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
    if (!semantic_count) return true;
    if (semantic_count > IR_MAX_SLOTS || !shader) return false;

    /* The shader runs at once, so it must wait for whatever writes its inputs. */
    if (shader->textures) pass_end(renderer);
    DrawSetup setup = {0};
    RecordedDraw draw = {.setup = &setup, .base_vertex = draw_base_vertex(call), .topology = TOPOLOGY_POINTS};
    const Pipeline *pipeline =
        record_vertex_capture(renderer, state, semantics, semantic_count, call->first_instance, &draw);
    if (!pipeline) return false;
    pool_wait(&renderer->pool, renderer->pass->before_geometry);
    setup.layout = pipeline->layout;

    /* Each vertex is shaded as a point. */
    Worker *worker = renderer->workers[0];
    bool succeeded = true;
    Arena arena = {0};
    uint32_t mode = cpu_enter_float_mode();
    for (uint32_t done = 0, size; done < count; done += size) {
        size = MIN(count - done, PIECE_PRIMITIVES);
        Piece piece = {&draw, first + done, size, .first_instance = instance, .instance_count = 1};
        arena_reset(&arena);
        succeeded = piece_shade(renderer, worker, &piece, &arena);
        if (!succeeded || render_is_lost(renderer)) break;
        copy_outputs(outputs + (size_t)done * semantic_count, &worker->geometry, shader, semantics, semantic_count);
    }
    cpu_restore_float_mode(mode);
    arena_free(&arena);
    return succeeded || renderer_leave_out(renderer, "processing vertices");
}

bool render_process_vertices(Renderer *renderer, RenderState *state, uint32_t first, uint32_t count,
                             const uint32_t *semantics, uint32_t semantic_count, float (*outputs)[4]) {
    return render_process_draw(renderer, state, &(RenderDraw){.first = first}, 0, 0, count, semantics, semantic_count,
                               outputs);
}
