/* Frees caches, draws passes in little memory, and reports what still fails. shortage.h says when. */
#include "render/geometry/piece.h"
#include "render/link/pipeline.h"
#include "render/raster/tile.h"

/* This holds the largest piece's vertices and bins. It costs only address space until it is used. */
enum { RESERVE_BYTES = 2 << 20 };

bool reserve_create(BinReserve *reserve) {
    bool is_allocated = arena_allocate_raw(&reserve->arena, RESERVE_BYTES, 1);
    arena_reset(&reserve->arena);
    return is_allocated;
}

/* Bins a pass's pieces from `first` on, until the arena is full. Returns the end of those that are whole. */
static uint32_t bin_some_pieces(const RenderPass *pass, Worker *worker, WorkerBins *bins, uint32_t first) {
    uint32_t end = first;
    while (end < pass->piece_count && bins->arena.size <= RESERVE_BYTES && piece_bin(pass, end, worker, bins)) end++;
    return end;
}

void draw_pass_in_parts(const RenderPass *pass, uint32_t worker_index) {
    Renderer *renderer = pass->renderer;
    Worker *worker = renderer->workers[worker_index];
    uint32_t tiles = framebuffer_tiles(&pass->framebuffer) * pass->framebuffer.layers;
    mutex_lock(&renderer->reserve.mutex);

    for (uint32_t first = 0, end; first < pass->piece_count && !render_is_lost(renderer); first = end) {
        WorkerBins bins = {.arena = renderer->reserve.arena};
        end = pass->has_stale_inputs ? first : bin_some_pieces(pass, worker, &bins, first);
        if (end == first) renderer_note_lost_work(renderer);
        for (uint32_t tile = 0; tile < tiles; tile++) tile_draw_part(pass, tile, worker, &bins, first, end);

        arena_reset(&bins.arena);
        renderer->reserve.arena = bins.arena;
    }
    mutex_unlock(&renderer->reserve.mutex);
}

bool renderer_make_room(Renderer *renderer) {
    if (renderer->seen_memory_failures == memory_failures()) return false;

    pipeline_drop_all(renderer);
    render_finish(renderer);
    storage_collect(renderer, true);
    pass_free_spares(renderer);
    for (uint32_t i = 0; i < renderer->worker_count; i++) worker_free_bins(renderer->workers[i]);
    renderer->seen_memory_failures = memory_failures();
    return true;
}

static void lose_for_want_of_memory(Renderer *renderer) {
    if (!render_is_lost(renderer)) atomic_store(&renderer->has_left_work_out, true);
    atomic_store(&renderer->is_lost, true);
}

bool renderer_leave_out(Renderer *renderer, const char *what) {
    renderer->stale = RENDER_DIRTY_ALL;
    log_error("%s is left out, for want of memory or of a shader%s", what,
              renderer->is_lost_by_failures ? ", so the device is lost" : "");
    if (renderer->is_lost_by_failures) lose_for_want_of_memory(renderer);
    return false;
}

void renderer_note_lost_work(Renderer *renderer) {
    if (!render_is_lost(renderer)) log_error("there is no memory for drawing, so the device is lost");
    lose_for_want_of_memory(renderer);
}

void render_lose_on_failure(Renderer *renderer) { renderer->is_lost_by_failures = true; }
bool render_has_left_work_out(const Renderer *renderer) { return atomic_load(&renderer->has_left_work_out); }
