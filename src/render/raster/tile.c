/* Draws one tile, with deferred shading. The tile's primitives are rasterized and tested against depth and stencil in
 * draw order, and the fragments that pass go on the tile's list. Shading them is put off for as long as possible,
 * usually until the tile's end. Whatever a later opaque fragment has covered by then is never shaded.
 *
 * An attachment is loaded from its image only if its old pixels can show, and is stored only if it has changed. */
#include "render/raster/tile.h"
#include "render/raster/ordered_shading.h"

enum {
    LATE_FRAGMENTS = 64, /* Fragments that await a late depth test are shaded once there are this many. */
    ENTRIES_AT_ONCE = 16 * RASTER_GROUP,
    ALL_COLORS = (1 << MAX_TARGETS) - 1, /* The render targets' bits in a mask of attachments. */
};

typedef struct {
    const RenderPass *pass;
    const KernelTable *kernels;
    Worker *worker;
    Tile *tile;
    uint32_t layer;

    /* Masks with a bit for each attachment. An attachment that is wholly overwritten before its first use is neither
     * `unloaded` nor `loaded`. */
    uint32_t unloaded, loaded, changed;

    uint32_t run_count;  /* How many of the worker's fragment runs are waiting to be shaded. */
    uint32_t late_group; /* How many primitives to rasterize at once in a draw that has late tests. */
    bool has_occluder;   /* Some waiting fragment is opaque. */
} TileRenderer;

/* Whether the targets are so large that they will have left the processor's caches before anything reads them again.
 * Their stores may then bypass the caches, which saves fetching each line before it is overwritten. */
static bool exceeds_caches(const Framebuffer *framebuffer) {
    enum { CACHE_BYTES = 40 << 20 };
    return (uint64_t)framebuffer->width * framebuffer->height * framebuffer->plane_count * sizeof(uint32_t) >
           CACHE_BYTES;
}

/* Copies one attachment from its image to the tile's planes, or back. */
static void load_or_store(const TileRenderer *tiler, uint32_t index, bool loads) {
    const Attachment *attachment = &tiler->pass->framebuffer.attachments[index];
    uint32_t x = (uint32_t)tiler->tile->x, y = (uint32_t)tiler->tile->y;
    if (x >= attachment->width || y >= attachment->height) return;

    uint32_t bytes = format_info(attachment->format)->bytes;
    uint8_t *layer = attachment->bytes + (size_t)tiler->layer * attachment->layer_pitch;
    TileRegion region = {.origin = layer + (size_t)y * attachment->row_pitch + x * bytes,
                         .pitch = attachment->row_pitch,
                         .pixel_bytes = bytes,
                         .width = MIN(attachment->width - x, TILE_SIZE),
                         .height = MIN(attachment->height - y, TILE_SIZE),
                         .skips_caches = exceeds_caches(&tiler->pass->framebuffer) && !(tiler->loaded >> index & 1)};

    for (uint32_t sample = 0; sample < attachment->samples; sample++) {
        uint32_t *planes = tile_plane(tiler->tile, attachment->first_plane + sample * attachment->words);
        if (loads)
            tiler->kernels->load_planes(planes, &region);
        else
            tiler->kernels->store_planes(planes, &region);
        region.origin += attachment->sample_pitch;
    }
}

/* Loads those of the given attachments that the tile does not hold yet. */
static void load(TileRenderer *tiler, uint32_t attachments) {
    FOR_EACH_BIT (index, attachments & tiler->unloaded) load_or_store(tiler, index, true);
    tiler->loaded |= attachments & tiler->unloaded;
    tiler->unloaded &= ~attachments;
}

/* Removes the hidden samples from a FragmentRun, going from its last fragment to its first. `covered` has, for each
 * block, the samples that later opaque fragments cover. The fragments with samples left move up to end at the index
 * `kept`, and the index of the first is returned. `is_opaque` promises that the run's draw is opaque and has one
 * sample. */
ALWAYS_INLINE size_t remove_hidden_in_run(Tile *tile, uint64_t (*covered)[TILE_BLOCKS], const FragmentRun *run,
                                          size_t kept, bool is_opaque, uint32_t words) {
    uint64_t occludes = is_opaque || run->draw->setup->occludes ? UINT64_MAX : 0;
    for (size_t next = run->end, first = run->first; next-- > first;) {
        /* To avoid a branch, a hidden fragment is written too, and the next one overwrites it. */
        uint32_t key = tile->fragment_keys[next];
        uint64_t any_visible = 0;
        for (uint32_t pair = 0; pair < (words + 1) / 2; pair++) {
            uint64_t coverage = tile_coverage(tile, next, pair, words), *hidden = &covered[pair][key_block(key)];
            uint64_t visible = coverage & ~*hidden;
            *hidden |= coverage & occludes;
            tile_set_coverage(tile, kept - 1, pair, words, visible);
            any_visible |= visible;
        }
        tile->fragment_keys[kept - 1] = key;
        kept -= any_visible != 0;
    }
    return kept;
}

/* Removes from the tile's fragment list whatever later opaque fragments cover. */
static void remove_hidden_fragments(TileRenderer *tiler) {
    Tile *tile = tiler->tile;
    uint32_t samples = tiler->pass->framebuffer.samples, pairs = (coverage_words(samples) + 1) / 2;
    uint64_t covered[COVERAGE_WORDS / 2][TILE_BLOCKS];
    memset(covered, 0, pairs * sizeof *covered);

    size_t kept = tile->fragment_count;
    for (FragmentRun *run = tiler->worker->runs + tiler->run_count; run-- > tiler->worker->runs;) {
        size_t end = kept;
        kept = samples == 1 && run->draw->setup->occludes
                   ? remove_hidden_in_run(tile, covered, run, kept, true, 1)
                   : WITH_COVERAGE_WORDS(samples, remove_hidden_in_run, tile, covered, run, kept, false);
        run->first = (uint32_t)kept;
        run->end = (uint32_t)end;
    }

    /* If opaque fragments cover every sample of the tile, the render targets need not be loaded. */
    if (!(tiler->unloaded & ALL_COLORS)) return;
    uint64_t everywhere = UINT64_MAX;
    for (uint32_t pair = 0; pair < pairs; pair++)
        for (uint32_t block = 0; block < TILE_BLOCKS; block++) everywhere &= covered[pair][block];
    if (everywhere == UINT64_MAX >> (64 - BLOCK_PIXELS * samples / pairs)) tiler->unloaded &= ~ALL_COLORS;
}

static void add_to_counter(atomic_uint_least64_t *counter, uint64_t count) {
    if (count) atomic_fetch_add_explicit(counter, count, memory_order_relaxed);
}

static void shade_run(TileRenderer *tiler, const FragmentRun *run) {
    Renderer *renderer = tiler->pass->renderer;
    if (!worker_reserve_registers(tiler->worker, run->draw->pixel.program->register_count)) {
        renderer_note_lost_work(renderer);
        return;
    }
    load(tiler, run->draw->setup->written_targets);
    tiler->changed |= run->draw->setup->written_targets;

    Executor *executor = &tiler->worker->executor;
    executor->draw = run->draw;
    executor->passed_samples = 0;
    executor->pixels.has_perspective = run->has_perspective;
    if (UNLIKELY(run->draw->setup->strands))
        shade_fragments_in_order(renderer, tiler->worker, run->first, run->end);
    else
        tiler->kernels->shade_fragments(executor, run->first, run->end);

    if (run->draw->counters) add_to_counter(&run->draw->counters->passed_samples, executor->passed_samples);
    worker_check_for_endless_shader(renderer, tiler->worker);
}

/* Shades the visible fragments on the tile's list, and empties the list. */
static void shade_waiting_fragments(TileRenderer *tiler) {
    if (tiler->has_occluder) remove_hidden_fragments(tiler);
    for (const FragmentRun *run = tiler->worker->runs; run < tiler->worker->runs + tiler->run_count; run++)
        if (run->first < run->end && !render_is_lost(tiler->pass->renderer)) shade_run(tiler, run);

    tiler->run_count = tiler->tile->primitive_count = tiler->tile->fragment_count = 0;
    tiler->has_occluder = false;
}

/* Whether the waiting fragments must be shaded before more primitives are rasterized with `setup`. */
static bool must_shade_before(const TileRenderer *tiler, const DrawSetup *setup) {
    /* Another group of primitives might not fit in the tile's lists. */
    const Tile *tile = tiler->tile;
    if (tile->primitive_count > TILE_PRIMITIVES - RASTER_GROUP ||
        tile->fragment_count >= TILE_FRAGMENTS - (RASTER_GROUP + 1) * TILE_BLOCKS)
        return true;

    /* Fragments that await their late tests have not written depth and stencil yet. The next draw can be rasterized
     * before they do only if it has late tests too, with the same depth function. */
    const DrawSetup *last = tiler->run_count ? tiler->worker->runs[tiler->run_count - 1].draw->setup : NULL;
    return last && last->tests_late && last != setup &&
           (!setup->tests_late || last->late.comparison.low != setup->late.comparison.low ||
            last->late.comparison.span != setup->late.comparison.span);
}

/* Adds the fragments from `first` on to the draw's counters. Each pixel counts as an invocation of the pixel shader,
 * even if a later fragment hides it, since Direct3D allows no fewer than pass the depth and stencil tests. */
static void count_fragments(const Tile *tile, const RecordedDraw *draw, uint32_t first) {
    const DrawSetup *setup = draw->setup;
    uint32_t words = coverage_words(setup->samples);
    uint64_t samples = 0, pixels = 0;
    for (uint32_t i = first; i < tile->fragment_count; i++) {
        for (uint32_t word = 0; word < words; word++) samples += (uint32_t)__builtin_popcount(tile->coverage[word][i]);
        if (setup->counts_pixels) pixels += (uint32_t)__builtin_popcount(tile_covered_pixels(tile, i, words));
    }

    add_to_counter(&draw->counters->pixel_invocations, pixels);
    if (!setup->tests_late)
        add_to_counter(&draw->counters->passed_samples, setup->merges_samples ? tile->merged_samples : samples);
}

/* Adds the fragments from `first` on to their draw's FragmentRun, starting one if need be, and returns that run. */
static const FragmentRun *extend_run(TileRenderer *tiler, const RecordedDraw *draw, uint32_t first) {
    FragmentRun *runs = tiler->worker->runs;
    if (!tiler->run_count || runs[tiler->run_count - 1].draw != draw) {
        assert(tiler->run_count < COUNT_OF(tiler->worker->runs));
        runs[tiler->run_count++] = (FragmentRun){draw, .first = first};
    }

    FragmentRun *run = &runs[tiler->run_count - 1];
    run->end = tiler->tile->fragment_count;
    run->has_perspective |= tiler->tile->has_perspective;
    return run;
}

/* Rasterizes up to RASTER_GROUP primitives of one draw, and runs their early depth and stencil tests. */
static void rasterize_group(TileRenderer *tiler, const RecordedDraw *draw, const BinEntry *entries, uint32_t count) {
    const DrawSetup *setup = draw->setup;
    Tile *tile = tiler->tile;
    if (must_shade_before(tiler, setup)) shade_waiting_fragments(tiler);
    if (setup->uses_depth_buffer) load(tiler, 1u << DEPTH_ATTACHMENT);
    tiler->changed |= (uint32_t)setup->writes_depth_buffer << DEPTH_ATTACHMENT;

    uint32_t first = tile->fragment_count;
    tile->has_perspective = false;
    tile->merged_samples = 0;
    tiler->kernels->rasterize(tile, setup, entries, count);
    if (draw->counters) count_fragments(tile, draw, first);
    if (!setup->needs_shading || first == tile->fragment_count) {
        tile->fragment_count = first;
        return;
    }

    const FragmentRun *run = extend_run(tiler, draw, first);
    tile->primitive_count += count;
    tiler->has_occluder |= setup->occludes;

    /* Fragments that write their depth late cannot make later fragments fail the early test until they are shaded. So
     * they are shaded as soon as they fill a few batches, and large primitives are rasterized only a few at a time. */
    if (!setup->tests_late || !setup->early.tests_depth || !setup->late.written_depth_bits) return;
    tiler->late_group = CLAMP(LATE_FRAGMENTS * count / (tile->fragment_count - first), 2, RASTER_GROUP);
    if (tile->fragment_count - run->first >= LATE_FRAGMENTS) shade_waiting_fragments(tiler);
}

static void clear_attachment(TileRenderer *tiler, const RecordedClear *clear, uint32_t index) {
    const Tile *tile = tiler->tile;
    const Attachment *attachment = &tiler->pass->framebuffer.attachments[index];
    const uint32_t *values = clear->values[index], *bits = clear->bits[index];

    /* The part of a tile beyond the image's edge is never stored, so a clear that reaches the edge may fill it too. */
    Rect rect = {clear->rect.left - tile->x, clear->rect.top - tile->y, clear->rect.right - tile->x,
                 clear->rect.bottom - tile->y};
    if (clear->rect.right >= (int32_t)attachment->width) rect.right = TILE_SIZE;
    if (clear->rect.bottom >= (int32_t)attachment->height) rect.bottom = TILE_SIZE;

    /* The old pixels are needed unless the clear replaces every bit of the tile. */
    bool is_total = rect.left <= 0 && rect.top <= 0 && rect.right >= TILE_SIZE && rect.bottom >= TILE_SIZE;
    for (uint32_t word = 0; word < attachment->words; word++) is_total &= bits[word] == UINT32_MAX;
    if (is_total)
        tiler->unloaded &= ~(1u << index);
    else
        load(tiler, 1u << index);

    for (uint32_t plane = 0; plane < attachment->samples * attachment->words; plane++) {
        uint32_t word = plane % attachment->words;
        tiler->kernels->fill_plane(tile_plane(tile, attachment->first_plane + plane), rect, values[word], bits[word]);
    }
}

static void clear_tile(TileRenderer *tiler, const RecordedClear *clear) {
    shade_waiting_fragments(tiler);
    FOR_EACH_BIT (index, clear->attachments) clear_attachment(tiler, clear, index);
    tiler->changed |= clear->attachments;
}

/* Returns the draw that a bin entry belongs to, or null if the entry is a clear. */
static const RecordedDraw *draw_of(const Piece *pieces, const BinEntry *entry) {
    return pieces[entry->tag >> TAG_PIECE_SHIFT].draw;
}

/* Goes through bin entries in order, and rasterizes them in groups that each belong to one draw. */
static void draw_entries(TileRenderer *tiler, const BinEntry *entries, uint32_t count) {
    const Piece *pieces = tiler->pass->pieces;
    for (uint32_t first = 0, end; first < count; first = end) {
        const RecordedDraw *draw = draw_of(pieces, &entries[first]);
        end = first + 1;
        if (!draw) {
            clear_tile(tiler, (const RecordedClear *)entries[first].first);
            continue;
        }

        /* A draw's entries follow each other, so if the last entry of a full group is this draw's, they all are. */
        uint32_t limit = MIN(first + (draw->setup->tests_late ? tiler->late_group : RASTER_GROUP), count);
        if (draw_of(pieces, &entries[limit - 1]) == draw) end = limit;
        while (end < limit && draw_of(pieces, &entries[end]) == draw) end++;
        rasterize_group(tiler, draw, entries + first, end - first);
    }
}

/* Starts a reader on a tile's bin of clears. */
static void open_clears(BinReader *reader, const RenderPass *pass, uint32_t index) {
    uint32_t columns = DIVIDE_UP(pass->framebuffer.width, TILE_SIZE),
             in_layer = index % framebuffer_tiles(&pass->framebuffer);
    reader->column = (int32_t)(in_layer % columns);
    reader->row = (int32_t)(in_layer / columns);
    if (pass->clears.bins) bins_open(reader, &pass->clears);
}

static void open_geometry(BinReader *reader, const RenderPass *pass, const WorkerBins *bins, uint32_t layer) {
    if (bins->pass_number == pass->number && bins->binners[layer].bins) bins_open(reader, &bins->binners[layer]);
}

/* Draws the reader's entries, as far as they belong to the pieces from `first` up to `end`. */
static void draw_bins(const RenderPass *pass, Worker *worker, BinReader *reader, uint32_t layer, uint32_t first,
                      uint32_t end) {
    Renderer *renderer = pass->renderer;
    if (!reader->count || render_is_lost(renderer)) return;
    if (!worker_reserve_planes(worker, pass->framebuffer.plane_count)) {
        renderer_note_lost_work(renderer);
        return;
    }

    TileRenderer tiler = {.pass = pass,
                          .kernels = renderer->kernels,
                          .worker = worker,
                          .tile = &worker->tile,
                          .layer = layer,
                          .unloaded = low_bits(ATTACHMENTS),
                          .late_group = RASTER_GROUP / 2};
    worker->executor.pieces = pass->pieces;
    worker->tile.x = reader->column * TILE_SIZE;
    worker->tile.y = reader->row * TILE_SIZE;
    assert(!worker->tile.fragment_count && !worker->tile.primitive_count);

    BinEntry entries[ENTRIES_AT_ONCE];
    while (reader->count) {
        uint32_t count = bins_read(reader, entries, ENTRIES_AT_ONCE), skipped = 0;
        while (skipped < count && entries[skipped].tag >> TAG_PIECE_SHIFT < first) skipped++;
        while (count > skipped && entries[count - 1].tag >> TAG_PIECE_SHIFT >= end) count--;
        draw_entries(&tiler, entries + skipped, count - skipped);
    }
    shade_waiting_fragments(&tiler);
    FOR_EACH_BIT (attachment, tiler.changed) load_or_store(&tiler, attachment, false);
}

void tile_draw(void *context, uint32_t index, uint32_t worker) {
    const RenderPass *pass = context;
    const Renderer *renderer = pass->renderer;
    if (atomic_load_explicit(&pass->is_short_of_memory, memory_order_relaxed)) return;

    BinCursor cursors[2 * (MAX_THREADS + 1)];
    BinReader reader = {.cursors = cursors};
    uint32_t layer = index / framebuffer_tiles(&pass->framebuffer);
    open_clears(&reader, pass, index);
    for (uint32_t i = 0; i < renderer->worker_count; i++)
        open_geometry(&reader, pass, &renderer->workers[i]->bins[pass->number % MOST_PASSES], layer);
    draw_bins(pass, renderer->workers[worker], &reader, layer, 0, pass->piece_count);
}

void tile_draw_part(const RenderPass *pass, uint32_t index, Worker *worker, const WorkerBins *bins, uint32_t first,
                    uint32_t end) {
    BinCursor cursors[2 * 2];
    BinReader reader = {.cursors = cursors};
    uint32_t layer = index / framebuffer_tiles(&pass->framebuffer);
    open_clears(&reader, pass, index);
    open_geometry(&reader, pass, bins, layer);
    draw_bins(pass, worker, &reader, layer, first, end);
}
