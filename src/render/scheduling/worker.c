/* Allocates a worker's memory. Its registers and its tile's planes grow on demand, and never shrink. */
#include "render/renderer.h"

/* A worker starts with enough for most draws, because it cannot free anything if it finds no memory for more. */
enum { USUAL_REGISTERS = 256, USUAL_PLANES = 16 };

Worker *worker_create(void) {
    Worker *worker = memory_zeroed_aligned(sizeof *worker);
    if (!worker) return NULL;

    worker->executor.geometry = &worker->geometry;
    worker->executor.tile = &worker->tile;
    worker->executor.lookup_tallies = worker->lookup_tallies;
    worker->executor.kept_lookup = &worker->kept_lookup;
    worker->executor.block_cache = &worker->block_cache;
    if (worker_reserve_registers(worker, USUAL_REGISTERS) && worker_reserve_planes(worker, USUAL_PLANES)) return worker;

    worker_destroy(worker);
    return NULL;
}

void worker_destroy(Worker *worker) {
    if (!worker) return;

    memory_free_aligned(worker->executor.registers);
    memory_free_aligned(worker->tile.planes);
    ARRAY_FREE(worker->emitted);
    worker_free_bins(worker);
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

WorkerBins *worker_switch_bins(const Renderer *renderer, Worker *worker, uint64_t pass_number) {
    uint32_t own = pass_number % MOST_PASSES;
    WorkerBins *bins = &worker->bins[own];
    if (LIKELY(worker->last_binned_pass == pass_number)) return bins;

    uint32_t in_flight = atomic_load(&renderer->undrawn_passes);
    if (bins->pass_number != pass_number) in_flight &= ~(1u << own);
    FOR_EACH_BIT (i, worker->used_bins) {
        if (!(in_flight >> i & 1)) arena_reset(&worker->bins[i].arena);
        arena_take_spare_blocks(&bins->arena, &worker->bins[i].arena);
    }

    worker->used_bins = (worker->used_bins & in_flight) | 1u << own;
    worker->last_binned_pass = pass_number;
    return bins;
}

void worker_free_bins(Worker *worker) {
    FOR_EACH_BIT (i, worker->used_bins) arena_free(&worker->bins[i].arena);
}

void worker_check_for_endless_shader(Renderer *renderer, Worker *worker) {
    if (LIKELY(!worker->executor.loops_forever)) return;

    worker->executor.loops_forever = false;
    if (!atomic_exchange(&renderer->is_lost, true)) log_error("a shader ran without end, so the device is lost");
}
