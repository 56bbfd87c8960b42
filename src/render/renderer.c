/* Creates and destroys a renderer, and keeps track of whether it is lost. */
#include "base/system/run_state.h"
#include "render/recording/record.h"

/* A 32-bit process has little address space to spare. */
enum { PIPELINE_MEGABYTES = sizeof(void *) == 4 ? 96 : 512 };

static void free_renderer(Renderer *renderer) {
    /* Threads that the process has ended may have left their memory in any state. */
    for (uint32_t i = 0; i < renderer->worker_count && !thread_is_last_survivor(); i++)
        worker_destroy(renderer->workers[i]);
    pass_free_spares(renderer);
    memory_free(renderer->pass);
    memory_free_aligned(renderer->strands.memory);
    if (!thread_is_last_survivor()) arena_free(&renderer->reserve.arena);
    memory_free(renderer->blit_state);
    ARRAY_FREE(renderer->sorting);
    memory_free_aligned(renderer);
}

/* Allocates a renderer with its workers and its first pass. Returns null when memory runs out. */
static Renderer *allocate_renderer(uint32_t worker_count) {
    Renderer *renderer = memory_zeroed_aligned(sizeof *renderer);
    if (!renderer) return NULL;

    renderer->worker_count = worker_count;
    renderer->pass = memory_zeroed(1, sizeof(RenderPass));
    bool is_complete = renderer->pass && reserve_create(&renderer->reserve);
    for (uint32_t i = 0; is_complete && i < worker_count; i++) {
        renderer->workers[i] = worker_create();
        is_complete = renderer->workers[i];
    }
    if (is_complete) return renderer;

    free_renderer(renderer);
    return NULL;
}

Renderer *render_create(void) {
    Renderer *renderer = allocate_renderer(settings()->threads);
    if (!renderer) {
        log_error("there is no memory for a renderer");
        return NULL;
    }

    renderer->pipeline_budget = (size_t)PIPELINE_MEGABYTES << 20;
    renderer->kernels = kernels_choose();
    renderer->stale = RENDER_DIRTY_ALL;
    renderer->seen_memory_failures = memory_failures();
    renderer->pass_count = 1;
    renderer->pass->renderer = renderer;
    renderer->pass->number = 1;

    record_classify_formats();
    pool_start(&renderer->pool, renderer->worker_count, &renderer->is_lost);
    run_state()->has_device = true;
    return renderer;
}

void render_destroy(Renderer *renderer) {
    if (!renderer) return;

    /* Deferred rounds may be reading the stages' memory. */
    pool_wait(&renderer->pool, renderer->deferred_rounds);
    render_shader_release(renderer->blit_vertex_shader);
    for (uint32_t i = 0; i < BLIT_PIXEL_SHADERS; i++) render_shader_release(renderer->blit_pixel_shaders[i]);
    for (uint32_t i = 0; i < GEOMETRY_STAGES; i++) {
        render_buffer_release(renderer->stage_memories[i].buffer);
        memory_free(renderer->stage_memories[i].tasks);
    }
    pipeline_drop_all(renderer);

    render_finish(renderer);
    assert(!renderer->first_running);
    pool_stop(&renderer->pool);
    storage_collect(renderer, true);
    free_renderer(renderer);
}

void render_flush(Renderer *renderer) { pass_end(renderer); }

void render_end_frame(Renderer *renderer) {
    uint64_t *ends = renderer->frame_ends;
    pass_end(renderer);
    pass_wait(renderer, ends[0]);
    memmove(ends, ends + 1, (FRAMES_IN_FLIGHT - 1) * sizeof *ends);
    ends[FRAMES_IN_FLIGHT - 1] = renderer->pass->number - 1;
}

void render_finish(Renderer *renderer) { pass_wait(renderer, renderer->pass->number); }
bool render_is_lost(const Renderer *renderer) { return atomic_load_explicit(&renderer->is_lost, memory_order_relaxed); }

void render_recover(Renderer *renderer) {
    render_finish(renderer);
    renderer_make_room(renderer);
    atomic_store(&renderer->is_lost, false);
    atomic_store(&renderer->has_left_work_out, false);
}
