/* Deals a tile's fragments out to strands. Each strand gets a range of the tile's blocks, and shades their fragments in
 * draw order. So no two strands touch the same pixel, and blending and rasterizer-ordered views keep their order. */
#include "render/raster/ordered_shading.h"
#include "render/raster/tile.h"

/* A strand gets about two batches of fragments or more, so that few batches are left part empty. */
enum { STRAND_FRAGMENTS = 2 * BATCH / BLOCK_PIXELS };

typedef struct {
    const KernelTable *kernels;
    const Executor *model; /* The executor of the worker that has the tile. */
} TileShading;

typedef struct {
    uint32_t key, coverage[COVERAGE_WORDS];
} Fragment;

void tile_draw_in_order(void *context, uint32_t item, uint32_t worker) {
    (void)item;
    RenderPass *pass = context;
    atomic_uint *held_tile = &pass->renderer->workers[worker]->held_tile;

    /* Until the worker knows its tile, it must hold all others back. */
    atomic_store(held_tile, 1);
    uint32_t tile = atomic_fetch_add(&pass->next_tile, 1);
    atomic_store(held_tile, 1 + tile);
    tile_draw(pass, tile, worker);
    atomic_store(held_tile, 0);
}

typedef struct {
    const Renderer *renderer;
    const Worker *worker;
} TileHolder;

static bool earlier_tiles_are_done(const void *context) {
    const TileHolder *holder = context;
    uint32_t own = atomic_load(&holder->worker->held_tile);
    for (uint32_t i = 0; i < holder->renderer->worker_count; i++) {
        uint32_t other = atomic_load(&holder->renderer->workers[i]->held_tile);
        if (other && other < own) return false;
    }
    return true;
}

/* Returns the end of the fragments, from `next` on, that make one batch: as many as fit and share no pixel. */
static uint32_t find_batch_end(const Tile *tile, uint32_t next, uint32_t end, uint32_t words) {
    uint16_t taken[TILE_BLOCKS] = {0};
    for (uint32_t quads = 0; next < end; next++) {
        uint32_t pixels = tile_covered_pixels(tile, next, words);
        uint16_t *block = &taken[key_block(tile->fragment_keys[next])];
        for (uint32_t quad = 0; quad < 4; quad++) quads += (pixels >> 4 * quad & 15) != 0;
        if (quads > BATCH_QUADS || *block & pixels) break;
        *block |= (uint16_t)pixels;
    }
    return next;
}

/* This is a StrandFunction whose context is the TileShading. */
static bool shade_strand(const void *context, Strand *strand, Worker *worker) {
    const TileShading *shading = context;
    Executor *batch = strand->memory; /* Its registers follow it. */
    if (!strand->has_started) {
        memcpy(batch, shading->model, offsetof(Executor, brackets));
        batch->registers = memset(batch + 1, 0, REGISTER_STRIDE);
    }

    do {
        if (batch->after_barrier) {
            batch_resume(batch, worker);
        } else {
            if (strand->next == strand->end || worker->executor.loops_forever) return false;
            uint32_t first = (uint32_t)strand->next;
            strand->next =
                find_batch_end(batch->tile, first, (uint32_t)strand->end, coverage_words(batch->draw->setup->samples));
            shading->kernels->shade_fragments(batch, first, (uint32_t)strand->next);
            worker->executor.deadline = 0;
            worker->executor.loops_forever = batch->loops_forever;
        }
    } while (!batch->after_barrier);

    strand->waiting = batch;
    return true;
}

/* Sorts fragments by their strands, keeping their order within each, and gives the strands their ranges. `copies` is
 * room for all the fragments. */
static void deal_fragments(StrandSet *set, Tile *tile, uint32_t first, uint32_t end, uint32_t words, Fragment *copies) {
    for (uint32_t i = first; i < end; i++) {
        copies[i - first].key = tile->fragment_keys[i];
        for (uint32_t word = 0; word < words; word++) copies[i - first].coverage[word] = tile->coverage[word][i];
        set->strands[key_block(tile->fragment_keys[i]) * set->count / TILE_BLOCKS].end++;
    }

    for (uint32_t i = 0, start = first; i < set->count; i++) {
        Strand *strand = &set->strands[i];
        uint32_t count = (uint32_t)strand->end;
        strand->next = strand->end = start;
        start += count;
    }

    for (const Fragment *fragment = copies; fragment < copies + (end - first); fragment++) {
        size_t place = (size_t)set->strands[key_block(fragment->key) * set->count / TILE_BLOCKS].end++;
        tile->fragment_keys[place] = fragment->key;
        for (uint32_t word = 0; word < words; word++) tile->coverage[word][place] = fragment->coverage[word];
    }
}

void shade_fragments_in_order(Renderer *renderer, Worker *worker, uint32_t first, uint32_t end) {
    strands_help_until(renderer, worker, earlier_tiles_are_done, &(TileHolder){renderer, worker});

    /* Before the strands start, their memory serves to sort the fragments. */
    StrandSet *set = &renderer->strands;
    const RecordedDraw *draw = worker->executor.draw;
    uint32_t count = CLAMP((end - first) / STRAND_FRAGMENTS, 1, draw->setup->strands);
    size_t bytes = sizeof(Executor) + (size_t)draw->pixel.program->register_count * REGISTER_STRIDE;
    if (!strands_prepare(set, count, MAX(bytes, DIVIDE_UP(end - first, count) * sizeof(Fragment)))) {
        renderer_note_lost_work(renderer);
        return;
    }
    deal_fragments(set, worker->executor.tile, first, end, coverage_words(draw->setup->samples),
                   (Fragment *)set->memory);

    /* The strands copy a copy of the executor, because the worker's own changes while they start. */
    Executor model;
    memcpy(&model, &worker->executor, offsetof(Executor, brackets));
    strands_run(renderer, worker, shade_strand, &(TileShading){renderer->kernels, &model});
    for (uint32_t i = 0; i < count && !render_is_lost(renderer); i++)
        worker->executor.passed_samples += ((Executor *)set->strands[i].memory)->passed_samples;
}
