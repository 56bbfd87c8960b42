/* Draws one tile. Primitives are tested against depth and stencil in order, but what passes is only noted. Shading
 * waits as long as it can, and then leaves out whatever a later opaque fragment has covered. */
#include "render/renderer.h"

enum { LATE_FRAGMENTS = 64, ENTRIES_AT_ONCE = 16 * RASTER_GROUP, ALL_COLORS = (1 << MAX_TARGETS) - 1 };

typedef struct {
    const RenderPass *pass;
    const KernelTable *kernels;
    Worker *worker;
    Tile *tile;
    uint32_t layer;
    uint32_t unloaded, loaded, changed; /* A bit for each attachment. */
    uint32_t run_count;
    uint32_t late_group; /* How many primitives to rasterize at once if they are tested late. */
    bool has_occluder;
} Painter;

/* Such targets will have left the caches before anything reads them, so storing need not fetch their lines first. */
static bool exceeds_caches(const Framebuffer *framebuffer) {
    enum { CACHE_BYTES = 40 << 20 };
    return (uint64_t)framebuffer->width * framebuffer->height * framebuffer->plane_count * sizeof(uint32_t) >
           CACHE_BYTES;
}

static void move_attachment(const Painter *painter, uint32_t index, bool loads) {
    const Attachment *attachment = &painter->pass->framebuffer.attachments[index];
    uint32_t x = (uint32_t)painter->tile->x, y = (uint32_t)painter->tile->y,
             bytes = format_info(attachment->format)->bytes;
    if (x >= attachment->width || y >= attachment->height) return;
    TileRegion window = {attachment->bytes + (size_t)y * attachment->row_pitch + x * bytes,
                         attachment->row_pitch,
                         bytes,
                         MIN(attachment->width - x, TILE_SIZE),
                         MIN(attachment->height - y, TILE_SIZE),
                         exceeds_caches(&painter->pass->framebuffer) && !(painter->loaded >> index & 1)};
    window.origin += (size_t)painter->layer * attachment->layer_pitch;
    for (uint32_t sample = 0; sample < attachment->samples; sample++, window.origin += attachment->sample_pitch) {
        uint32_t *planes = tile_plane(painter->tile, attachment->first_plane + sample * attachment->words);
        if (loads)
            painter->kernels->load_planes(planes, &window);
        else
            painter->kernels->store_planes(planes, &window);
    }
}

static void load(Painter *painter, uint32_t attachments) {
    FOR_EACH_BIT (index, attachments & painter->unloaded) move_attachment(painter, index, true);
    painter->loaded |= attachments & painter->unloaded;
    painter->unloaded &= ~attachments;
}

/* Walks backwards, taking from each fragment what later ones cover, and packs those that are left before `kept`. */
ALWAYS_INLINE size_t remove_hidden(Tile *tile, uint64_t *covered, const FragmentRun *run, size_t kept,
                                   bool is_multisampled, bool is_plain) {
    uint64_t occludes = is_plain || run->draw->setup->occludes ? UINT64_MAX : 0;
    bool stays_whole = !is_plain && run->draw->setup->reads_coverage;
    for (size_t next = run->end, first = run->first; next-- > first;) {
        uint32_t key = tile->fragment_keys[next];
        uint64_t coverage = tile_coverage(tile, next, is_multisampled), visible = coverage & ~covered[key_block(key)];
        covered[key_block(key)] |= coverage & occludes;
        tile->fragment_keys[kept - 1] = key;
        tile_set_coverage(tile, kept - 1, stays_whole ? coverage : visible, is_multisampled);
        kept -= visible != 0;
    }
    return kept;
}

static void remove_hidden_fragments(Painter *painter) {
    Tile *tile = painter->tile;
    uint64_t covered[TILE_BLOCKS] = {0};
    size_t kept = tile->fragment_count;
    for (FragmentRun *run = painter->worker->runs + painter->run_count; run-- > painter->worker->runs;) {
        const DrawSetup *setup = run->draw->setup;
        size_t end = kept;
        kept = setup->samples == 1 && setup->occludes
                   ? remove_hidden(tile, covered, run, kept, false, true)
                   : remove_hidden(tile, covered, run, kept, setup->samples > 1, false);
        run->first = (uint32_t)kept;
        run->end = (uint32_t)end;
    }
    if (!(painter->unloaded & ALL_COLORS)) return;
    uint64_t everywhere = UINT64_MAX;
    for (uint32_t block = 0; block < TILE_BLOCKS; block++) everywhere &= covered[block];
    if (everywhere == UINT64_MAX >> (64 - BLOCK_PIXELS * painter->pass->framebuffer.samples))
        painter->unloaded &= ~ALL_COLORS;
}

static void add_passed_samples(const RecordedDraw *draw, uint64_t count) {
    if (count) atomic_fetch_add_explicit(draw->passed_samples, count, memory_order_relaxed);
}

static void shade_run(Painter *painter, const FragmentRun *run) {
    Renderer *renderer = painter->pass->renderer;
    Executor *executor = &painter->worker->executor;
    if (!worker_reserve_registers(painter->worker, run->draw->pixel.program)) {
        renderer_note_lost_work(renderer);
        return;
    }
    load(painter, run->draw->setup->written_targets);
    painter->changed |= run->draw->setup->written_targets;
    executor->draw = run->draw;
    executor->passed_samples = 0;
    executor->pixels.has_perspective = run->has_perspective;
    painter->kernels->shade_fragments(executor, run->first, run->end);
    add_passed_samples(run->draw, executor->passed_samples);
    worker_check_for_endless_shader(renderer, painter->worker);
}

static void shade(Painter *painter) {
    if (painter->has_occluder) remove_hidden_fragments(painter);
    for (const FragmentRun *run = painter->worker->runs; run < painter->worker->runs + painter->run_count; run++)
        if (run->first < run->end && !render_is_lost(painter->pass->renderer)) shade_run(painter, run);
    painter->run_count = painter->tile->primitive_count = painter->tile->fragment_count = 0;
    painter->has_occluder = false;
}

/* Fragments that await their late test have yet to write depth and stencil. A draw can go ahead of that only if it will
 * be tested late too, in the same way. */
static bool must_shade_before(const Painter *painter, const DrawSetup *setup) {
    const Tile *tile = painter->tile;
    if (tile->primitive_count > TILE_PRIMITIVES - RASTER_GROUP ||
        tile->fragment_count >= TILE_FRAGMENTS - (RASTER_GROUP + 1) * TILE_BLOCKS)
        return true;
    const DrawSetup *last = painter->run_count ? painter->worker->runs[painter->run_count - 1].draw->setup : NULL;
    return last && last->tests_late && last != setup &&
           (!setup->tests_late || last->late.comparison.low != setup->late.comparison.low ||
            last->late.comparison.span != setup->late.comparison.span);
}

static void rasterize(Painter *painter, const RecordedDraw *draw, const BinEntry *entries, uint32_t count) {
    const DrawSetup *setup = draw->setup;
    Tile *tile = painter->tile;
    if (must_shade_before(painter, setup)) shade(painter);
    if (setup->uses_depth_buffer) load(painter, 1u << DEPTH_ATTACHMENT);
    painter->changed |= (uint32_t)setup->writes_depth_buffer << DEPTH_ATTACHMENT;
    uint32_t first = tile->fragment_count, primitives = tile->primitive_count;
    tile->has_perspective = false;
    painter->kernels->rasterize(tile, setup, entries, count);
    if (draw->passed_samples && !setup->tests_late) {
        uint64_t passed = 0;
        for (uint32_t i = first; i < tile->fragment_count; i++)
            passed += (uint32_t)__builtin_popcountll(tile_coverage(tile, i, setup->samples > 1));
        add_passed_samples(draw, passed);
    }
    if (!setup->needs_shading || first == tile->fragment_count) {
        tile->fragment_count = first;
        return;
    }
    FragmentRun *runs = painter->worker->runs;
    if (!painter->run_count || runs[painter->run_count - 1].draw != draw)
        runs[painter->run_count++] = (FragmentRun){draw, .first = first};
    runs[painter->run_count - 1].end = tile->fragment_count;
    runs[painter->run_count - 1].has_perspective |= tile->has_perspective;
    tile->primitive_count = primitives + count;
    painter->has_occluder |= setup->occludes;
    if (!setup->tests_late || !setup->early.tests_depth || !setup->late.written_depth_bits) return;
    /* Until these are shaded their depth cannot turn later ones away, so they go ahead once they are worth a few
     * batches, and large primitives are taken a few at a time. */
    painter->late_group = CLAMP(LATE_FRAGMENTS * count / (tile->fragment_count - first), 2, RASTER_GROUP);
    if (tile->fragment_count - runs[painter->run_count - 1].first >= LATE_FRAGMENTS) shade(painter);
}

static void clear(Painter *painter, const RecordedClear *command) {
    const Tile *tile = painter->tile;
    shade(painter);
    FOR_EACH_BIT (index, command->attachments) {
        const Attachment *attachment = &painter->pass->framebuffer.attachments[index];
        Rect rect = {command->rect.left - tile->x, command->rect.top - tile->y, command->rect.right - tile->x,
                     command->rect.bottom - tile->y};
        /* What lies beyond the image is never stored, so it may as well be filled. */
        if (command->rect.right >= (int32_t)attachment->width) rect.right = TILE_SIZE;
        if (command->rect.bottom >= (int32_t)attachment->height) rect.bottom = TILE_SIZE;
        bool is_total = rect.left <= 0 && rect.top <= 0 && rect.right >= TILE_SIZE && rect.bottom >= TILE_SIZE;
        for (uint32_t word = 0; word < attachment->words; word++) is_total &= command->bits[index][word] == UINT32_MAX;
        painter->unloaded &= ~((uint32_t)is_total << index);
        load(painter, 1u << index);
        for (uint32_t plane = 0; plane < attachment->samples * attachment->words; plane++)
            painter->kernels->fill_plane(tile_plane(tile, attachment->first_plane + plane), rect,
                                         command->values[index][plane % attachment->words],
                                         command->bits[index][plane % attachment->words]);
    }
    painter->changed |= command->attachments;
}

static void paint_entries(Painter *painter, const BinEntry *entries, uint32_t count) {
    const Piece *pieces = painter->pass->pieces;
    for (uint32_t first = 0, end; first < count; first = end) {
        const RecordedDraw *draw = pieces[entries[first].tag >> TAG_PIECE_SHIFT].draw;
        end = first + 1;
        if (!draw) {
            clear(painter, (const RecordedClear *)entries[first].first);
            continue;
        }
        /* A draw's pieces stand together, so if the last of a group is the draw's, they all are. */
        uint32_t limit = MIN(first + (draw->setup->tests_late ? painter->late_group : RASTER_GROUP), count);
        if (pieces[entries[limit - 1].tag >> TAG_PIECE_SHIFT].draw == draw) end = limit;
        while (end < limit && pieces[entries[end].tag >> TAG_PIECE_SHIFT].draw == draw) end++;
        rasterize(painter, draw, entries + first, end - first);
    }
}

void pass_run_tile(void *context, uint32_t index, uint32_t worker_index) {
    const RenderPass *pass = context;
    Renderer *renderer = pass->renderer;
    Worker *worker = renderer->workers[worker_index];
    uint32_t columns = DIVIDE_UP(pass->framebuffer.width, TILE_SIZE);
    uint32_t layer = index / framebuffer_tiles(&pass->framebuffer);
    index %= framebuffer_tiles(&pass->framebuffer);
    BinCursor cursors[2 * (MAX_THREADS + 1)];
    BinReader reader = {cursors, 0, (int32_t)(index % columns), (int32_t)(index / columns)};
    if (pass->clears.bins) bins_open(&reader, &pass->clears);
    for (uint32_t i = 0; i < renderer->worker_count; i++) {
        const Worker *other = renderer->workers[i];
        if (other->binned_pass == pass->number && other->binners[layer].bins)
            bins_open(&reader, &other->binners[layer]);
    }
    if (!reader.count || render_is_lost(renderer)) return;
    if (!worker_reserve_planes(worker, pass->framebuffer.plane_count)) {
        renderer_note_lost_work(renderer);
        return;
    }

    Painter painter = {pass,
                       renderer->kernels,
                       worker,
                       &worker->tile,
                       layer,
                       .unloaded = low_bits(ATTACHMENTS),
                       .late_group = RASTER_GROUP / 2};
    worker->executor.pieces = pass->pieces;
    worker->tile.x = reader.column * TILE_SIZE;
    worker->tile.y = reader.row * TILE_SIZE;
    BinEntry entries[ENTRIES_AT_ONCE];
    while (reader.count) paint_entries(&painter, entries, bins_read(&reader, entries, ENTRIES_AT_ONCE));
    shade(&painter);
    FOR_EACH_BIT (attachment, painter.changed) move_attachment(&painter, attachment, false);
}
