/* A worker's scratch memory, and its share of a pass's geometry. */
#include "render/renderer.h"

bool worker_reserve_registers(Worker *worker, const KernelProgram *program) {
    if (LIKELY(program->register_count <= worker->register_capacity)) return true;
    uint32_t capacity = ALIGN_UP(program->register_count, 64);
    uint8_t *registers = memory_zeroed_aligned((size_t)capacity * REGISTER_STRIDE);
    if (!registers) return false;
    memory_free_aligned(worker->executor.registers);
    worker->executor.registers = registers;
    worker->register_capacity = capacity;
    return true;
}

bool worker_reserve_planes(Worker *worker, uint32_t count) {
    if (LIKELY(count < worker->plane_capacity)) return true;
    uint32_t *planes = memory_zeroed_aligned((size_t)(count + 1) * TILE_PIXELS * sizeof *planes);
    if (!planes) return false;
    memory_free_aligned(worker->tile.planes);
    worker->tile.planes = planes;
    worker->plane_capacity = count + 1;
    return true;
}

void worker_check_for_endless_shader(Renderer *renderer, Worker *worker) {
    if (LIKELY(!worker->executor.loops_forever)) return;
    worker->executor.loops_forever = false;
    if (!atomic_exchange(&renderer->is_lost, true)) log_error("a shader ran without end, so the device is lost");
}

bool worker_shade_piece(Renderer *renderer, Worker *worker, const Piece *piece, Arena *arena) {
    PieceGeometry *geometry = &worker->geometry;
    renderer->kernels->assemble(geometry, piece);
    size_t size = (size_t)ALIGN_UP(geometry->vertex_count, 16) * piece->draw->setup->layout.stride;
    geometry->vertices = arena_allocate_raw(arena, size, CACHE_LINE);
    if (!geometry->vertices || !worker_reserve_registers(worker, piece->draw->vertex.program)) return false;
    worker->executor.draw = piece->draw;
    renderer->kernels->shade_vertices(&worker->executor);
    worker_check_for_endless_shader(renderer, worker);
    return true;
}

void pass_run_piece(void *context, uint32_t index, uint32_t worker_index) {
    const RenderPass *pass = context;
    const Piece *piece = &pass->pieces[index];
    Renderer *renderer = pass->renderer;
    Worker *worker = renderer->workers[worker_index];
    if (!piece->draw || render_is_lost(renderer)) return;
    /* The tiles of earlier passes are done, so their geometry can go. */
    if (worker->binned_pass != pass->number) {
        arena_reset(&worker->arena);
        worker->binners = ARENA_NEW(&worker->arena, Binner, pass->framebuffer.layers);
        worker->binned_pass = worker->binners ? pass->number : 0;
    }
    Binner *binner = worker->binners ? &worker->binners[piece->draw->origin.layer] : NULL;
    bool has_bins = binner && (binner->bins ||
                               bins_start(binner, &worker->arena, pass->framebuffer.width, pass->framebuffer.height));
    bool is_shaded = has_bins && worker_shade_piece(renderer, worker, piece, &worker->arena);
    if (is_shaded && !render_is_lost(renderer))
        renderer->kernels->bin(&worker->geometry, piece->draw, binner, index << TAG_PIECE_SHIFT);
    if (!is_shaded || binner->failed) renderer_note_lost_work(renderer);
}
