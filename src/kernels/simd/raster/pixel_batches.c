/* Gathers one draw's fragments into batches. Blocks that are well filled stay whole, which makes interpolation and
 * stores cheap. The rest give up their empty quads, so that small primitives fill the lanes too. */
#include "kernels/simd/raster/pixel.h"

enum { BATCH_BLOCKS = BATCH / BLOCK_PIXELS, SORTED_AT_ONCE = 256, SLACK = 2 * BATCH_QUADS };

/* Fragments, as the tile keeps them. */
typedef struct {
    _Alignas(CACHE_LINE) uint32_t keys[SORTED_AT_ONCE + SLACK];
    uint32_t coverage[2][SORTED_AT_ONCE + SLACK];
    uint32_t count;
} Blocks;

/* A quad's coverage has four bits for each sample: at bits 0 and 16 for the first two, and at 4 and 20 for the others.
 */
typedef struct {
    Blocks whole, loose;
    uint32_t quad_keys[4 * SORTED_AT_ONCE + 2 * SLACK], quad_coverage[4 * SORTED_AT_ONCE + 2 * SLACK];
    Executor *executor;
    uint32_t samples, quad_count;
} Queues;

#define QUAD_STARTS (((VUint)V_LANE_NUMBERS & 3) * 4)

ALWAYS_INLINE void set_quads(PixelBatch *batch, uint32_t first, VUint keys) {
    v_store(batch->places + first, keys % TILE_PIXELS);
    v_store(batch->x + first, (VUint)v_to_float(pixel_index_x((VInt)keys & ~3)));
    v_store(batch->y + first, (VUint)v_to_float(pixel_index_y((VInt)keys & ~3)));
    v_store(batch->primitives + first, (keys >> PIXEL_INDEX_BITS) * (uint32_t)sizeof(TilePrimitive));
}

static KERNEL_ABI void shade_blocks(const Queues *queues, uint32_t first) {
    const Blocks *blocks = &queues->whole;
    PixelBatch *batch = &queues->executor->pixels;
    UNROLL for (uint32_t i = 0; i < BATCH_BLOCKS; i += QUADS)
        set_quads(batch, 4 * i, v_expand(blocks->keys + first + i) + QUAD_STARTS);
    for (uint32_t sample = 0; sample < queues->samples; sample++) {
        const uint32_t *coverage = blocks->coverage[sample / 2] + first;
        UNROLL for (uint32_t i = 0; i < BATCH_BLOCKS; i++) batch->coverage[sample].blocks[i] =
            (uint16_t)(coverage[i] >> sample % 2 * BLOCK_PIXELS);
    }
    /* Fragments stand in the order of their primitives. */
    bool have_one = (blocks->keys[first] ^ blocks->keys[first + BATCH_BLOCKS - 1]) >> PIXEL_INDEX_BITS == 0;
    batch->shape = have_one ? BATCH_OF_ONE_PRIMITIVE : BATCH_OF_BLOCKS;
    PER_ISA(run_program)(queues->executor, BATCH);
}

/* A whole batch can be read from `first` on. */
static KERNEL_ABI void shade_quads(const Queues *queues, uint32_t first, uint32_t count) {
    PixelBatch *batch = &queues->executor->pixels;
    UNROLL for (uint32_t i = 0; i < BATCH_QUADS; i += LANES) set_quads(batch, i, v_load(queues->quad_keys + first + i));
    for (uint32_t sample = 0; sample < queues->samples; sample++) {
        VUint bits = (v_uint(1) << ((VUint)V_LANE_NUMBERS & 3)) << (sample % 2 * 16 + sample / 2 * 4);
        UNROLL for (uint32_t vector = 0; vector < VECTORS; vector++)
            lanes_set(&batch->coverage[sample], vector,
                      v_bits((v_expand(queues->quad_coverage + first + vector * QUADS) & bits) != 0));
    }
    batch->shape = BATCH_OF_QUADS;
    PER_ISA(run_program)(queues->executor, 4 * count);
}

ALWAYS_INLINE void add_blocks(Blocks *blocks, VUint keys, const VUint coverage[2], uint32_t lanes,
                              bool is_multisampled) {
    uint32_t count = blocks->count;
    v_compress(blocks->keys + count, keys, lanes);
    UNROLL for (uint32_t i = 0; i <= is_multisampled; i++) v_compress(blocks->coverage[i] + count, coverage[i], lanes);
    blocks->count = count + (uint32_t)__builtin_popcount(lanes);
}

ALWAYS_INLINE void split_into_quads(Queues *queues, const Blocks *blocks, uint32_t first, bool is_multisampled) {
    uint32_t count = queues->quad_count;
    for (uint32_t i = first, end = blocks->count; i < end; i += QUADS) {
        VUint coverage = v_expand(blocks->coverage[0] + i) >> QUAD_STARTS & 0x000f000f;
        if (is_multisampled) coverage |= (v_expand(blocks->coverage[1] + i) >> QUAD_STARTS & 0x000f000f) << 4;
        uint32_t filled = v_bits(coverage != 0) & low_bits(4 * MIN(end - i, QUADS));
        v_compress(queues->quad_keys + count, v_expand(blocks->keys + i) + QUAD_STARTS, filled);
        v_compress(queues->quad_coverage + count, coverage, filled);
        count += (uint32_t)__builtin_popcount(filled);
    }
    queues->quad_count = count;
}

/* Shades the full batches and keeps the rest, or else shades everything. */
ALWAYS_INLINE void drain(Queues *queues, bool everything, bool is_multisampled) {
    Blocks *whole = &queues->whole;
    uint32_t done = whole->count / BATCH_BLOCKS * BATCH_BLOCKS;
    split_into_quads(queues, &queues->loose, 0, is_multisampled);
    if (everything) split_into_quads(queues, whole, done, is_multisampled);
    uint32_t count = queues->quad_count;
    for (uint32_t first = 0; first < done; first += BATCH_BLOCKS) shade_blocks(queues, first);
    memmove(whole->keys, whole->keys + done, BATCH_BLOCKS * sizeof *whole->keys);
    UNROLL for (uint32_t i = 0; i <= is_multisampled; i++)
        memmove(whole->coverage[i], whole->coverage[i] + done, BATCH_BLOCKS * sizeof *whole->keys);
    whole->count = everything ? 0 : whole->count - done;
    queues->loose.count = 0;
    if (!count) return;

    /* A batch that is not full repeats its last quad, with nothing covered. */
    VUint last_key = v_uint(queues->quad_keys[count - 1]);
    UNROLL for (uint32_t i = 0; i < BATCH_QUADS; i += LANES) {
        v_store(queues->quad_keys + count + i, last_key);
        v_store(queues->quad_coverage + count + i, v_uint(0));
    }
    for (done = 0; done + (everything ? 1 : BATCH_QUADS) <= count; done += BATCH_QUADS)
        shade_quads(queues, done, MIN(count - done, BATCH_QUADS));
    queues->quad_count = everything ? 0 : count - done;
    if (everything) return;
    memmove(queues->quad_keys, queues->quad_keys + done, BATCH_QUADS * sizeof *queues->quad_keys);
    memmove(queues->quad_coverage, queues->quad_coverage + done, BATCH_QUADS * sizeof *queues->quad_coverage);
}

ALWAYS_INLINE void sort(Queues *queues, const Tile *tile, uint32_t next, uint32_t end, bool is_multisampled) {
    for (; next < end; next += LANES) {
        VUint keys = v_load(tile->fragment_keys + next), coverage[2] = {0};
        UNROLL for (uint32_t i = 0; i <= is_multisampled; i++) coverage[i] = v_load(tile->coverage[i] + next);
        VUint pixels = coverage[0] | coverage[1];
        if (is_multisampled) pixels |= pixels >> BLOCK_PIXELS;
        uint32_t lanes = low_bits(MIN(end - next, LANES));
        uint32_t with_empty_quads = v_bits(((pixels - 0x1111) & ~pixels & 0x8888) != 0);
        add_blocks(&queues->whole, keys, coverage, lanes & ~with_empty_quads, is_multisampled);
        add_blocks(&queues->loose, keys, coverage, lanes & with_empty_quads, is_multisampled);
    }
}

/* A batch reads its targets before it writes them, so the queues cannot take a fragment that overlaps one in them. */
ALWAYS_INLINE uint32_t find_overlap(Tile *tile, uint32_t next, uint32_t end, bool is_multisampled) {
    for (; next < end; next++) {
        uint64_t coverage = tile_coverage(tile, next, is_multisampled);
        uint64_t *queued = &tile->queued[key_block(tile->fragment_keys[next])];
        if (UNLIKELY(*queued & coverage)) break;
        *queued |= coverage;
    }
    return next;
}

ALWAYS_INLINE void shade_run(Queues *queues, uint32_t next, uint32_t end, bool may_overlap, bool is_multisampled) {
    Tile *tile = queues->executor->tile;
    while (next < end) {
        uint32_t limit = MIN(next + SORTED_AT_ONCE, end);
        uint32_t stop = may_overlap ? find_overlap(tile, next, limit, is_multisampled) : limit;
        sort(queues, tile, next, stop, is_multisampled);
        next = stop;
        bool everything = next < limit || next == end;
        drain(queues, everything, is_multisampled);
        if (!may_overlap || !everything) continue;
        UNROLL for (uint32_t i = 0; i < 2 * TILE_BLOCKS; i += LANES)
            v_store((uint8_t *)tile->queued + 4 * i, v_uint(0));
    }
}

void PER_ISA(shade_fragments)(Executor *executor, uint32_t first, uint32_t end) {
    const DrawSetup *setup = executor->draw->setup;
    Queues queues;
    queues.executor = executor;
    queues.samples = setup->samples;
    queues.whole.count = queues.loose.count = queues.quad_count = 0;
    executor_bind(executor, &executor->draw->pixel);
    /* Fragments that occlude have already been taken off each other, unless they stay whole. */
    bool may_overlap = !setup->occludes || setup->reads_coverage;
    if (setup->samples > 1)
        shade_run(&queues, first, end, may_overlap, true);
    else
        shade_run(&queues, first, end, may_overlap, false);
}
