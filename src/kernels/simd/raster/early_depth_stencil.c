/* The early depth and stencil tests (early Z), which run on new fragments before they are shaded. They take a block at
 * a time, with no branch on the data. Samples that fail leave the fragment's coverage, and fragments with none left
 * leave the tile's list. */
#include "kernels/simd/raster/pixel.h"

/* What is constant in one compiled copy of test_sample. `is_usual` means that depth is stored as an integer, with any
 * stencil in the same word. */
typedef struct {
    bool tests_stencil, is_usual, only_counts;
} TestVariant;

/* How one face of a shadow volume counts in the stencil buffer. The bits lie where they do in a sample's word. */
typedef struct {
    VUint step, limit, written_bits; /* A count that has reached the limit stays. */
    VInt counts_failures;            /* A mask: the samples that fail the depth test count, not those that pass. */
} StencilCounter;

/* Returns whether a test does no more than compare depths and count. */
static bool find_counters(StencilCounter counters[2], const DepthStencil *test) {
    if (!test->tests_depth || test->written_depth_bits) return false;
    for (uint32_t side = 0; side < 2; side++) {
        const StencilFace *face = &test->faces[side];
        const bool counts_failures = face->ops[STENCIL_DEPTH_FAIL].changes;
        const StencilOp *op = &face->ops[counts_failures ? STENCIL_DEPTH_FAIL : STENCIL_PASS];
        if (face->comparison.span != UINT32_MAX || (counts_failures && face->ops[STENCIL_PASS].changes) ||
            (op->changes && (!op->step || op->high < UINT8_MAX)))
            return false;

        const int32_t limit = op->step > 0 ? op->high : op->low;
        counters[side] =
            (StencilCounter){v_uint((uint32_t)op->step << test->stencil_shift),
                             v_uint(limit == (uint8_t)limit ? (uint32_t)limit << test->stencil_shift : UINT32_MAX),
                             v_uint(test->write_mask << test->stencil_shift), v_int(-counts_failures)};
    }
    return true;
}

/* The x or y of each block's first pixel. Adding one from memory is cheaper than converting an integer. */
static const float block_edges[BLOCKS_ACROSS] = {0, 4, 8, 12, 16, 20, 24, 28, 32, 36, 40, 44, 48, 52, 56, 60};

/* Finds the positions in the tile of the vector of pixels that starts `first` pixels into a fragment's block. `right`
 * and `down` move them from the centre to a sample. The sums are exact, so their order cannot change a depth. */
ALWAYS_INLINE void find_block_pixels(uint32_t key, uint32_t first, float right, float down, VFloat *x, VFloat *y) {
    VInt pixels = V_LANE_NUMBERS + (int32_t)first;
    *x = (v_to_float(pixel_index_x(pixels)) + right) + block_edges[key_block(key) % BLOCKS_ACROSS];
    *y = (v_to_float(pixel_index_y(pixels)) + down) + block_edges[key_block(key) / BLOCKS_ACROSS];
}

/* Returns the depth of one vector of a fragment's pixels, as the buffer stores it. */
ALWAYS_INLINE VUint find_depth(const DepthTester *tester, const TilePrimitive *primitive, VFloat x, VFloat y,
                               bool is_usual) {
    return stored_depth(tester,
                        evaluate_plane(v_float(primitive->per_x[EQUATION_DEPTH]),
                                       v_float(primitive->per_y[EQUATION_DEPTH]),
                                       v_float(primitive->at_origin[EQUATION_DEPTH]), x, y),
                        is_usual);
}

/* Runs the depth and stencil tests on one vector of pixels, and updates the buffer at `stored`. Returns the covered
 * lanes that pass. */
ALWAYS_INLINE VInt test_vector(const DepthTester *tester, const TilePrimitive *primitive, VUint *stored, VUint depth,
                               VInt covered, const StencilCounter *counters, TestVariant variant) {
    const DepthStencil *test = &tester->test;
    if (variant.only_counts) {
        const StencilCounter *counter = &counters[primitive->tag & TAG_BACK];
        const VUint word = *stored;
        const VInt passed = test_depth(test, depth, word);
        const VInt counts =
            covered & (passed ^ counter->counts_failures) & ((word & 0xffu << test->stencil_shift) != counter->limit);
        *stored = word ^ (((word + counter->step) ^ word) & counter->written_bits & (VUint)counts);
        return covered & passed;
    }
    if (!variant.tests_stencil) {
        covered &= test_depth(test, depth, *stored);
        *stored = write_depth(test, depth, *stored, covered);
        return covered;
    }

    VUint *second = stored + test->stencil_word * (TILE_PIXELS / LANES), words[2] = {*stored, *second};
    covered = test_depth_and_stencil(test, primitive->tag & TAG_BACK, covered, depth, NULL, words);
    if (test->stencil_word) *second = words[1];
    *stored = words[0];
    return covered;
}

/* Returns the mask for the vector that starts `first` pixels into a block. Without mask registers, all the block's
 * vectors share one copy of its bits. */
ALWAYS_INLINE VInt block_mask(uint32_t covered, uint32_t first) {
    const VUint lane_bits = v_uint(1u << first) << (VUint)V_LANE_NUMBERS;
    return LANES == BLOCK_PIXELS ? v_mask(covered) : (v_uint(covered) & lane_bits) == lane_bits;
}

/* Runs the early depth and stencil tests on one sample of every fragment from `first` on. */
ALWAYS_INLINE void test_sample(Tile *tile, const DrawSetup *setup, uint32_t first, uint32_t sample,
                               const StencilCounter *counters, TestVariant variant) {
    DepthTester tester = tester_of(setup, &setup->early);
    if (variant.is_usual) tester.test.stencil_word = 0;
    uint32_t *plane = tile_plane(tile, setup->depth_plane + sample * setup->depth_words);

    /* This sample's 16 bits within each word of coverage. */
    uint8_t *halves = (uint8_t *)tile->coverage[sample / 2] + sample % 2 * sizeof(uint16_t);
    const float right = sample_offset(setup, sample, 0), down = sample_offset(setup, sample, 1);

    /* The depths of several fragments come first, since the processor overlaps short loops better than a long one. */
    enum { AT_ONCE = 32 };
    VUint depths[AT_ONCE][BLOCK_VECTORS];
    for (size_t start = first, last = tile->fragment_count; start < last; start += AT_ONCE) {
        const size_t count = MIN(last - start, AT_ONCE);
        NO_UNROLL for (size_t i = 0; i < count; i++) {
            const uint32_t key = tile->fragment_keys[start + i];
            VUint block[BLOCK_VECTORS];
            UNROLL for (uint32_t vector = 0; vector < BLOCK_VECTORS; vector++) {
                VFloat x, y;
                find_block_pixels(key, vector * LANES, right, down, &x, &y);
                block[vector] = find_depth(&tester, key_primitive(tile, key), x, y, variant.is_usual);
            }
            UNROLL for (uint32_t vector = 0; vector < BLOCK_VECTORS; vector++) depths[i][vector] = block[vector];
        }
        NO_UNROLL for (size_t i = 0; i < count; i++) {
            const uint32_t key = tile->fragment_keys[start + i];
            uint16_t covered, passed = 0;
            memcpy(&covered, halves + 4 * (start + i), sizeof covered);
            UNROLL for (uint32_t pixel = 0; pixel < BLOCK_PIXELS; pixel += LANES) {
                VInt passing =
                    test_vector(&tester, key_primitive(tile, key), (VUint *)(plane + key_pixel_index(key) + pixel),
                                depths[i][pixel / LANES], block_mask(covered, pixel), counters, variant);
                passed |= (uint16_t)(v_bits(passing) << pixel);
            }
            memcpy(halves + 4 * (start + i), &passed, sizeof passed);
        }
    }
}

/* Removes the fragments that have no coverage left, keeping the order of the rest. */
ALWAYS_INLINE void drop_empty(Tile *tile, uint32_t first, uint32_t words) {
    uint32_t end = tile->fragment_count, kept = first;
    for (uint32_t next = first; next < end; next += LANES) {
        VUint keys = v_load(tile->fragment_keys + next), coverage[COVERAGE_WORDS];
        FOR_EACH_WORD (i, words) coverage[i] = v_load(tile->coverage[i] + next);
        uint32_t filled = v_bits(any_coverage(coverage, words) != 0) & low_bits(MIN(end - next, LANES));
        v_compress(tile->fragment_keys + kept, keys, filled);
        FOR_EACH_WORD (i, words) {
            v_compress(tile->coverage[i] + kept, coverage[i], filled);
        }
        kept += (uint32_t)__builtin_popcount(filled);
    }
    tile->fragment_count = kept;
}

void PER_ISA(test_early)(Tile *tile, const DrawSetup *setup, uint32_t first) {
    bool tests_stencil = setup->early.tests_stencil, is_usual = setup->depth_scale != 0 && !setup->early.stencil_word;
    StencilCounter counters[2];
    const bool only_counts = tests_stencil && is_usual && find_counters(counters, &setup->early);
    for (uint32_t sample = 0; sample < setup->samples; sample++) {
        if (only_counts)
            test_sample(tile, setup, first, sample, counters, (TestVariant){true, true, true});
        else if (tests_stencil && is_usual)
            test_sample(tile, setup, first, sample, NULL, (TestVariant){true, true, false});
        else if (tests_stencil)
            test_sample(tile, setup, first, sample, NULL, (TestVariant){true, false, false});
        else if (is_usual)
            test_sample(tile, setup, first, sample, NULL, (TestVariant){false, true, false});
        else
            test_sample(tile, setup, first, sample, NULL, (TestVariant){false, false, false});
    }
    WITH_COVERAGE_WORDS(setup->samples, drop_empty, tile, first);
}
