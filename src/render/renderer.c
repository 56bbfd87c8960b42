#include "render/recording/record.h"
#include "base/system/run_state.h"

bool renderer_out_of_memory(const char *what) {
    log_error("there is no memory for %s", what);
    return false;
}

void renderer_note_lost_work(Renderer *renderer) { atomic_store(&renderer->ran_out_of_memory, true); }

static void free_worker(Worker *worker) {
    if (!worker) return;
    memory_free_aligned(worker->executor.registers);
    memory_free_aligned(worker->tile.planes);
    arena_free(&worker->arena);
    memory_free_aligned(worker);
}

static void free_passes(RenderPass *pass) {
    while (pass) {
        RenderPass *next = pass->next;
        arena_free(&pass->arena);
        memory_free(pass);
        pass = next;
    }
}

static void free_renderer(Renderer *renderer) {
    for (uint32_t i = 0; i < renderer->worker_count; i++) free_worker(renderer->workers[i]);
    free_passes(renderer->pass);
    free_passes(renderer->spare_passes);
    memory_free(renderer->blit_state);
    ARRAY_FREE(renderer->sorting);
    memory_free_aligned(renderer);
}

Renderer *render_create(void) {
    Renderer *renderer = memory_zeroed_aligned(sizeof *renderer);
    if (!renderer) return renderer_out_of_memory("a renderer"), NULL;
    record_start();
    /* Decoded textures take up to eight times the room, which a 32-bit process does not have. */
    renderer->shadow_copy_budget = (size_t)(sizeof(void *) == 4 ? 384 : 2048) << 20;
    renderer->kernels = kernels_choose();
    renderer->worker_count = settings()->threads;
    renderer->stale = RENDER_DIRTY_ALL;
    renderer->pass = memory_zeroed(1, sizeof(RenderPass));
    renderer->pass_count = 1;
    bool is_whole = renderer->pass;
    for (uint32_t i = 0; is_whole && i < renderer->worker_count; i++) {
        Worker *worker = renderer->workers[i] = memory_zeroed_aligned(sizeof(Worker));
        if (!(is_whole = worker)) break;
        worker->executor.geometry = &worker->geometry;
        worker->executor.tile = &worker->tile;
    }
    if (!is_whole) {
        free_renderer(renderer);
        return renderer_out_of_memory("a renderer"), NULL;
    }
    renderer->pass->renderer = renderer;
    renderer->pass->number = 1;
    pool_start(&renderer->pool, renderer->worker_count);
    run_state()->has_device = true;
    return renderer;
}

void render_destroy(Renderer *renderer) {
    if (!renderer) return;
    for (size_t i = 0; i < COUNT_OF(renderer->blit_shaders); i++) render_shader_release(renderer->blit_shaders[i]);
    for (const StageMemory *ring = renderer->rings; ring < renderer->rings + CHAIN_STEPS; ring++) {
        render_buffer_release(ring->buffer);
        memory_free(ring->tasks);
    }
    pipeline_drop_all(renderer);
    render_finish(renderer);
    pool_stop(&renderer->pool);
    storage_collect(renderer, true);
    free_renderer(renderer);
}

void render_flush(Renderer *renderer) { pass_end(renderer); }
void render_finish(Renderer *renderer) { pass_wait(renderer, renderer->pass->number); }
bool render_is_lost(const Renderer *renderer) { return atomic_load_explicit(&renderer->is_lost, memory_order_relaxed); }

void render_recover(Renderer *renderer) {
    render_finish(renderer);
    atomic_store(&renderer->is_lost, false);
}
