/* Packs one draw's fragments into batches and runs the pixel program on each. A block with coverage in all four quads
 * stays whole, which makes interpolation and stores cheap. Any other is split into quads and its empty ones are
 * dropped, so that small primitives fill the lanes too. */
#include "kernels/simd/raster/pixel.h"

/* SLACK is a queue's room for the fragments that did not fill the last batch, and for vector stores past the end. */
enum { BATCH_BLOCKS = BATCH / BLOCK_PIXELS, SORTED_AT_ONCE = 256, SLACK = 2 * BATCH_QUADS };

/* Fragments that wait for a batch, in the same form as on the tile's list. */
typedef struct {
    _Alignas(CACHE_LINE) uint32_t keys[SORTED_AT_ONCE + SLACK];
    uint32_t coverage[COVERAGE_WORDS][SORTED_AT_ONCE + SLACK];
    uint32_t count;
} BlockQueue;

/* The fragments that wait to be shaded. Those with coverage in all four quads go to `whole`. The others go to `loose`,
 * and from there to the queue of quads. A quad's key is a fragment key with the index of the quad's own first pixel.
 * Its coverage has four bits for each sample, which start at bits 0, 16, 4, 20 and so on. */
typedef struct {
    BlockQueue whole, loose;
    uint32_t quad_keys[4 * SORTED_AT_ONCE + 2 * SLACK], quad_coverage[4 * SORTED_AT_ONCE + 2 * SLACK];
    Executor *executor;
    uint32_t samples, quad_count;
} ShadingQueues;

/* In each four lanes, the first pixel of each of a block's four quads. */
#define QUAD_STARTS (((VUint)V_LANE_NUMBERS & 3) * 4)

/* Sets the positions and the primitives of LANES quads of the batch, from their fragment keys. */
ALWAYS_INLINE void set_quads(PixelBatch *batch, uint32_t first, VUint keys) {
    v_store(batch->pixel_indices + first, keys % TILE_PIXELS);
    v_store(batch->x + first, (VUint)v_to_float(pixel_index_x((VInt)keys & ~3)));
    v_store(batch->y + first, (VUint)v_to_float(pixel_index_y((VInt)keys & ~3)));
    v_store(batch->primitives + first, (keys >> PIXEL_INDEX_BITS) * (uint32_t)sizeof(TilePrimitive));
}

/* Shades one full batch of whole blocks. */
static KERNEL_ABI void shade_blocks(const ShadingQueues *queues, uint32_t first) {
    const BlockQueue *blocks = &queues->whole;
    PixelBatch *batch = &queues->executor->pixels;
    UNROLL for (uint32_t i = 0; i < BATCH_BLOCKS; i += QUADS) {
        set_quads(batch, 4 * i, v_expand(blocks->keys + first + i) + QUAD_STARTS);
    }
    for (uint32_t sample = 0; sample < queues->samples; sample++) {
        const uint32_t *coverage = blocks->coverage[sample / 2] + first;
        UNROLL for (uint32_t i = 0; i < BATCH_BLOCKS; i++) {
            batch->coverage[sample].blocks[i] = (uint16_t)(coverage[i] >> sample % 2 * BLOCK_PIXELS);
        }
    }

    /* Fragments are in the order of their primitives, so if the first and the last share theirs, all do. */
    bool have_one = (blocks->keys[first] ^ blocks->keys[first + BATCH_BLOCKS - 1]) >> PIXEL_INDEX_BITS == 0;
    batch->shape = have_one ? BATCH_OF_ONE_PRIMITIVE : BATCH_OF_BLOCKS;
    PER_ISA(run_program)(queues->executor, BATCH);
}

/* Shades `count` quads. The queue must be readable for a full batch from `first` on. */
static KERNEL_ABI void shade_quads(const ShadingQueues *queues, uint32_t first, uint32_t count) {
    PixelBatch *batch = &queues->executor->pixels;
    UNROLL for (uint32_t i = 0; i < BATCH_QUADS; i += LANES) set_quads(batch, i, v_load(queues->quad_keys + first + i));
    for (uint32_t sample = 0; sample < queues->samples; sample++) {
        VUint bits = (v_uint(1) << ((VUint)V_LANE_NUMBERS & 3)) << (sample % 2 * 16 + sample / 2 * 4);
        UNROLL for (uint32_t vector = 0; vector < VECTORS; vector++) {
            lanes_set(&batch->coverage[sample], vector,
                      v_bits((v_expand(queues->quad_coverage + first + vector * QUADS) & bits) != 0));
        }
    }

    batch->shape = BATCH_OF_QUADS;
    PER_ISA(run_program)(queues->executor, 4 * count);
}

ALWAYS_INLINE void add_blocks(BlockQueue *blocks, VUint keys, const VUint *coverage, uint32_t lanes, uint32_t words) {
    uint32_t count = blocks->count;
    v_compress(blocks->keys + count, keys, lanes);
    FOR_EACH_WORD (i, words) v_compress(blocks->coverage[i] + count, coverage[i], lanes);
    blocks->count = count + (uint32_t)__builtin_popcount(lanes);
}

/* Adds the quads that have any coverage, of the blocks from `first` on, to the queue of quads. */
ALWAYS_INLINE void split_into_quads(ShadingQueues *queues, const BlockQueue *blocks, uint32_t first, uint32_t words) {
    uint32_t count = queues->quad_count;
    for (uint32_t i = first, end = blocks->count; i < end; i += QUADS) {
        VUint coverage = v_uint(0);
        FOR_EACH_WORD (word, words)
            coverage |= (v_expand(blocks->coverage[word] + i) >> QUAD_STARTS & 0x000f000f) << 4 * word;
        uint32_t filled = v_bits(coverage != 0) & low_bits(4 * MIN(end - i, QUADS));
        v_compress(queues->quad_keys + count, v_expand(blocks->keys + i) + QUAD_STARTS, filled);
        v_compress(queues->quad_coverage + count, coverage, filled);
        count += (uint32_t)__builtin_popcount(filled);
    }
    queues->quad_count = count;
}

/* Shades as many full batches as the queues hold, and moves the rest to their fronts. With `everything`, it shades the
 * rest too. */
ALWAYS_INLINE void drain(ShadingQueues *queues, bool everything, uint32_t words) {
    BlockQueue *whole = &queues->whole;
    uint32_t done = whole->count / BATCH_BLOCKS * BATCH_BLOCKS;
    split_into_quads(queues, &queues->loose, 0, words);
    if (everything) split_into_quads(queues, whole, done, words);
    uint32_t count = queues->quad_count;

    for (uint32_t first = 0; first < done; first += BATCH_BLOCKS) shade_blocks(queues, first);
    memmove(whole->keys, whole->keys + done, BATCH_BLOCKS * sizeof *whole->keys);
    FOR_EACH_WORD (i, words) {
        memmove(whole->coverage[i], whole->coverage[i] + done, BATCH_BLOCKS * sizeof *whole->keys);
    }
    whole->count = everything ? 0 : whole->count - done;
    queues->loose.count = 0;
    if (!count) return;

    /* Pad the last batch with copies of the last quad that cover nothing, so that every lane has a real primitive. */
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

/* Queues the tile's fragments from `next` to `end`: in `whole` if all four quads have coverage, and else in `loose`. */
ALWAYS_INLINE void sort_fragments(ShadingQueues *queues, const Tile *tile, uint32_t next, uint32_t end,
                                  uint32_t words) {
    for (; next < end; next += LANES) {
        VUint keys = v_load(tile->fragment_keys + next), coverage[COVERAGE_WORDS];
        FOR_EACH_WORD (i, words) coverage[i] = v_load(tile->coverage[i] + next);
        VUint pixels = any_coverage(coverage, words);
        if (words > 1) pixels |= pixels >> BLOCK_PIXELS;
        uint32_t lanes = low_bits(MIN(end - next, LANES));
        /* Each quad has four bits. Subtracting 1 from each quad sets the top bit of any that was 0. */
        uint32_t with_empty_quads = v_bits(((pixels - 0x1111) & ~pixels & 0x8888) != 0);
        add_blocks(&queues->whole, keys, coverage, lanes & ~with_empty_quads, words);
        add_blocks(&queues->loose, keys, coverage, lanes & with_empty_quads, words);
    }
}

/* Marks fragments as queued, and returns the first that overlaps an earlier one, or else `end`. A batch reads all its
 * target pixels before it writes any, so blending would go wrong if two fragments in it shared a sample. For
 * rasterizer-ordered views they must not even share a pixel. */
ALWAYS_INLINE uint32_t find_overlap(Tile *tile, const DrawSetup *setup, uint32_t next, uint32_t end, uint32_t words) {
    for (; next < end; next++) {
        uint32_t block = key_block(tile->fragment_keys[next]);
        FOR_EACH_WORD (pair, (words + 1) / 2) {
            uint64_t coverage = tile_coverage(tile, next, pair, words);
            if (words > 1 && setup->has_side_effects) coverage = tile_covered_pixels(tile, next, words);
            if (UNLIKELY(tile->queued[pair][block] & coverage)) return next;
            tile->queued[pair][block] |= coverage;
        }
    }
    return next;
}

ALWAYS_INLINE void shade_run(ShadingQueues *queues, uint32_t next, uint32_t end, bool may_overlap, uint32_t words) {
    Tile *tile = queues->executor->tile;
    while (next < end) {
        uint32_t limit = MIN(next + SORTED_AT_ONCE, end);
        uint32_t stop = may_overlap ? find_overlap(tile, queues->executor->draw->setup, next, limit, words) : limit;
        sort_fragments(queues, tile, next, stop, words);
        next = stop;
        /* An overlap, or the end, empties the queues. */
        bool everything = next < limit || next == end;
        drain(queues, everything, words);
        if (!may_overlap || !everything) continue;
        FOR_EACH_WORD (pair, (words + 1) / 2) {
            UNROLL for (uint32_t i = 0; i < 2 * TILE_BLOCKS; i += LANES) {
                v_store((uint8_t *)tile->queued[pair] + 4 * i, v_uint(0));
            }
        }
    }
}

void PER_ISA(shade_fragments)(Executor *executor, uint32_t first, uint32_t end) {
    assert(first <= end && end <= executor->tile->fragment_count);

    const DrawSetup *setup = executor->draw->setup;
    ShadingQueues queues;
    queues.executor = executor;
    queues.samples = setup->samples;
    queues.whole.count = queues.loose.count = queues.quad_count = 0;
    executor_bind(executor, &executor->draw->pixel);

    /* Of opaque fragments that overlapped, the earlier has already lost the shared samples. A strand brings one batch
     * at a time, without overlaps. */
    WITH_COVERAGE_WORDS(setup->samples, shade_run, &queues, first, end, !setup->occludes && !setup->strands);
}
