/* Allocates a worker's memory. Its registers and its tile's planes grow on demand, and never shrink. */
#include "render/renderer.h"

Worker *worker_create(void) {
    Worker *worker = memory_zeroed_aligned(sizeof *worker);
    if (!worker) return NULL;

    worker->executor.geometry = &worker->geometry;
    worker->executor.tile = &worker->tile;
    worker->executor.block_cache = &worker->block_cache;
    return worker;
}

void worker_destroy(Worker *worker) {
    if (!worker) return;

    memory_free_aligned(worker->executor.registers);
    memory_free_aligned(worker->tile.planes);
    arena_free(&worker->arena);
    memory_free_aligned(worker);
}

bool worker_reserve_registers(Worker *worker, uint32_t count) {
    if (LIKELY(count <= worker->register_capacity)) return true;

    uint32_t capacity = ALIGN_UP(count, 64);
    uint8_t *registers = memory_zeroed_aligned((size_t)capacity * REGISTER_STRIDE);
    if (!registers) return false;

    memory_free_aligned(worker->executor.registers);
    worker->executor.registers = registers;
    worker->register_capacity = capacity;
    return true;
}

/* Makes room for `count` planes and a spare, so that kernels have memory to point at even without attachments. */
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
