/* The rasterizer. It first lists the blocks that each primitive of a group may touch, and then tests them all in one
 * loop with no branch on the data, which is what makes small primitives cheap. */
#include "kernels/simd/pixel.h"
#include "kernels/simd/setup.h"

/* A candidate is a block's pixels inside the primitive's rectangle, the primitive in the group, and the block. */
enum { CANDIDATE_PRIMITIVE = 8, CANDIDATE_PIXELS = 16 };

/* The pixels of a block from a column or a row on, for -1 to 4 and more. */
static const int32_t from_column[16] = {0xffff, 0xfafa, 0xf0f0, 0xa0a0},
                     from_row[16] = {0xffff, 0xffcc, 0xff00, 0xcc00};

/* Those from `first` to `last`, counted from the block's edge. */
ALWAYS_INLINE VUint pixels_between(const int32_t *from, VInt first, VInt last) {
    VInt zero = v_int(0), beyond = v_int(4);
    return (VUint)(v_lookup(from, v_iclamp(first, zero, beyond)) & ~v_lookup(from, v_iclamp(last + 1, zero, beyond)));
}

/* Lists the 2 by 2 blocks from each primitive's top left. Returns the primitives that these don't hold. */
static uint32_t list_near_blocks(const Group *group, uint32_t near[RASTER_GROUP][4]) {
    uint32_t large = 0;
    for (uint32_t first = 0; first < RASTER_GROUP && group->visible >> first; first += LANES) {
        VInt left = (VInt)v_load(group->left + first), top = (VInt)v_load(group->top + first);
        VInt x = left & ~3, y = top & ~3;
        VInt right = (VInt)v_load(group->right + first) - x, bottom = (VInt)v_load(group->bottom + first) - y;
        VUint visible = (VUint)v_mask(group->visible >> first);
        large |= v_bits((right > 7) | (bottom > 7)) << first;
        VUint block =
            (VUint)(y * (BLOCKS_ACROSS / 4) + (x >> 2)) + ((first + (VUint)V_LANE_NUMBERS) << CANDIDATE_PRIMITIVE);
        VUint columns[2], rows[2], candidates[4];
        UNROLL for (int32_t i = 0; i < 2; i++) {
            columns[i] = pixels_between(from_column, left - x - 4 * i, right - 4 * i);
            rows[i] = pixels_between(from_row, top - y - 4 * i, bottom - 4 * i);
        }
        UNROLL for (uint32_t i = 0; i < 4; i++) candidates[i] =
            ((columns[i % 2] & rows[i / 2]) << CANDIDATE_PIXELS | ((block + i % 2 + i / 2 * BLOCKS_ACROSS) & 0xffff)) &
            visible;
        v_store_records(near[first], sizeof *near, candidates[0], candidates[1], candidates[2], candidates[3]);
    }
    return large & group->visible;
}

ALWAYS_INLINE uint32_t *add_candidates(uint32_t *end, VUint candidates, uint32_t lanes) {
    lanes &= v_bits(candidates >= 1u << CANDIDATE_PIXELS);
    v_compress(end, candidates, lanes);
    return end + __builtin_popcount(lanes);
}

static uint32_t *add_near_blocks(uint32_t *end, const uint32_t *near, uint32_t count) {
    for (uint32_t i = 0; i < count; i += LANES) end = add_candidates(end, v_load(near + i), low_bits(count - i));
    return end;
}

typedef struct {
    uint32_t *end;        /* Of the candidates that need their edges tested. */
    uint32_t *inside_end; /* Of those that don't, if they are kept apart. */
} Lists;

/* Walks the rectangle in patches of blocks, four across, and leaves out those that lie wholly outside an edge. */
ALWAYS_INLINE Lists add_all_blocks(Lists lists, const Group *group, uint32_t index, uint32_t edge_count,
                                   uint32_t samples, bool finds_inside) {
    int32_t left = group->left[index], top = group->top[index], right = group->right[index],
            bottom = group->bottom[index];
    int32_t per_x[3], per_y[3], best[3], worst[3];
    UNROLL for (uint32_t i = 0; i < 3; i++) {
        if (i >= edge_count) continue;
        const Edges *edges = &group->edges[i];
        per_x[i] = edges->per_x[index];
        per_y[i] = edges->per_y[index];
        best[i] = worst[i] = edges->at_corner[0][index];
        for (uint32_t sample = 1; sample < samples; sample++) {
            best[i] = MAX(best[i], edges->at_corner[sample][index]);
            worst[i] = MIN(worst[i], edges->at_corner[sample][index]);
        }
        best[i] += 3 * MAX(per_x[i], 0) + 3 * MAX(per_y[i], 0);
        worst[i] += 3 * MIN(per_x[i], 0) + 3 * MIN(per_y[i], 0);
    }
    for (int32_t first_x = left & ~3, first_y = top & ~3; first_y <= bottom;) {
        VInt x = first_x + 4 * (V_LANE_NUMBERS & 3), y = first_y + (V_LANE_NUMBERS & ~3);
        VUint pixels = pixels_between(from_column, left - x, right - x) & pixels_between(from_row, top - y, bottom - y);
        VUint candidates =
            pixels << CANDIDATE_PIXELS | ((index << CANDIDATE_PRIMITIVE) + (VUint)(y * (BLOCKS_ACROSS / 4) + (x >> 2)));
        VUint outside = v_uint(0), crossed = v_uint(0);
        UNROLL for (uint32_t i = 0; i < 3; i++) {
            if (i >= edge_count) continue;
            VUint step = (VUint)x * (uint32_t)per_x[i] + (VUint)y * (uint32_t)per_y[i];
            outside |= step + (uint32_t)best[i];
            crossed |= step + (uint32_t)worst[i];
        }
        uint32_t touched = ~v_bits((VInt)outside), inside = finds_inside ? ~v_bits((VInt)crossed) : 0;
        lists.end = add_candidates(lists.end, candidates, touched & ~inside);
        if (finds_inside) lists.inside_end = add_candidates(lists.inside_end, candidates, inside);
        bool ends_row = first_x + 16 > right;
        first_x = ends_row ? left & ~3 : first_x + 16;
        first_y += ends_row ? LANES : 0;
    }
    return lists;
}

ALWAYS_INLINE VInt find_inside(const Group *group, uint32_t index, uint32_t edge_count, uint32_t sample, VInt x,
                               VInt y) {
    VInt outside = v_int(0);
    UNROLL for (uint32_t i = 0; i < 3; i++) {
        const Edges *edges = &group->edges[i];
        if (i < edge_count)
            outside |= x * edges->per_x[index] + y * edges->per_y[index] + edges->at_corner[sample][index];
    }
    return outside >= 0;
}

ALWAYS_INLINE VUint find_depth(const Setup *setup, const Primitive *primitive, VFloat x, VFloat y) {
    return stored_depth(setup,
                        evaluate(v_float(primitive->per_x[EQUATION_DEPTH]), v_float(primitive->per_y[EQUATION_DEPTH]),
                                 v_float(primitive->at_corner[EQUATION_DEPTH]), x, y));
}

typedef enum { TEST_NOTHING, TEST_DEPTH, TEST_STENCIL } Tests;

typedef struct {
    Tile *tile;
    const Setup *setup;
    const Group *group;
    const Primitive *primitives; /* The group's. */
    uint32_t *depth_plane;
} Walk;

ALWAYS_INLINE VInt test_sample(const Setup *setup, const Primitive *primitive, VUint *stored, VFloat x, VFloat y,
                               VInt covered, Tests tests) {
    const DepthStencil *test = &setup->early;
    VUint depth = find_depth(setup, primitive, x, y);

    if (tests == TEST_DEPTH) {
        covered &= test_depth(test, depth, *stored);
        *stored = write_depth(test, depth, *stored, covered);
        return covered;
    }
    VUint *second = stored + test->stencil_word * (TILE_PIXELS / LANES), words[2] = {*stored, *second};
    covered = test_depth_and_stencil(test, primitive->entry.tag & TAG_BACK, covered, depth, words);
    if (test->stencil_word) *second = words[1];
    *stored = words[0];
    return covered;
}

ALWAYS_INLINE uint64_t test_block(const Walk *walk, const Setup *setup, uint32_t candidate, uint32_t index,
                                  uint32_t edge_count, Tests tests, bool is_multisampled) {
    uint32_t block = candidate % TILE_BLOCKS;
    uint64_t coverage = 0;
    UNROLL for (uint32_t first = 0; first < BLOCK_PIXELS; first += LANES) {
        VInt x = x_of_places(V_LANE_NUMBERS + (int32_t)first) + block_edges[block % BLOCKS_ACROSS];
        VInt y = y_of_places(V_LANE_NUMBERS + (int32_t)first) + block_edges[block / BLOCKS_ACROSS];
        VFloat center_x, center_y;
        find_block_pixels(block, first, &center_x, &center_y);
        for (uint32_t sample = 0; sample < (is_multisampled ? setup->samples : 1); sample++) {
            VInt passed = v_mask(candidate >> (CANDIDATE_PIXELS + first) &
                                 (is_multisampled ? (uint32_t)(setup->sample_mask >> BLOCK_PIXELS * sample) : ~0u));
            passed &= find_inside(walk->group, index, edge_count, setup->covers_by_sample ? sample : 0, x, y);
            VUint *stored =
                (VUint *)(walk->depth_plane + sample * setup->depth_words * TILE_PIXELS + block * BLOCK_PIXELS + first);
            if (tests != TEST_NOTHING)
                passed =
                    test_sample(setup, &walk->primitives[index], stored,
                                is_multisampled ? center_x + sample_offset(setup, sample, 0) : center_x,
                                is_multisampled ? center_y + sample_offset(setup, sample, 1) : center_y, passed, tests);
            coverage |= (uint64_t)v_bits(passed) << (BLOCK_PIXELS * sample + first);
        }
    }
    return coverage;
}

/* Adds the fragments of candidates, which may lie where those go.  */
ALWAYS_INLINE void test_candidates(const Walk *shared_walk, const uint32_t *next, const uint32_t *end,
                                   uint32_t edge_count, Tests tests, bool is_multisampled) {
    /* Copies, which the compiler can see that the stores below leave alone. */
    const Walk walk = *shared_walk;
    const Setup setup = *walk.setup;
    Tile *tile = walk.tile;
    uint32_t count = tile->fragment_count, first_site = tile->primitive_count << PLACE_BITS;
    for (; next < end; next++) {
        uint32_t candidate = *next, index = (uint8_t)(candidate >> CANDIDATE_PRIMITIVE);
        uint64_t coverage = test_block(&walk, &setup, candidate, index, edge_count, tests, is_multisampled);
        tile->sites[count] = first_site + (candidate & low_bits(CANDIDATE_PIXELS)) * BLOCK_PIXELS;
        tile->coverage[count] = coverage;
        count += coverage != 0;
    }
    tile->fragment_count = count;
}

ALWAYS_INLINE void test_with_edges(const Walk *walk, const uint32_t *next, const uint32_t *end, uint32_t edge_count) {
    const Setup *setup = walk->setup;
    if (setup->samples > 1) {
        if (setup->early.tests_stencil)
            test_candidates(walk, next, end, edge_count, TEST_STENCIL, true);
        else if (setup->early.tests_depth)
            test_candidates(walk, next, end, edge_count, TEST_DEPTH, true);
        else
            test_candidates(walk, next, end, edge_count, TEST_NOTHING, true);
    } else if (setup->early.tests_stencil) {
        test_candidates(walk, next, end, edge_count, TEST_STENCIL, false);
    } else if (setup->early.tests_depth) {
        test_candidates(walk, next, end, edge_count, TEST_DEPTH, false);
    } else {
        test_candidates(walk, next, end, edge_count, TEST_NOTHING, false);
    }
}

static __attribute__((noinline)) void test_list(const Walk *walk, const uint32_t *next, const uint32_t *end,
                                                uint32_t edge_count) {
    if (next == end) return;
    if (edge_count == 3)
        test_with_edges(walk, next, end, 3);
    else if (edge_count == 2)
        test_with_edges(walk, next, end, 2);
    else
        test_with_edges(walk, next, end, 0);
}

/* In a triangle so large, enough blocks lie wholly inside to be worth a loop of their own. */
ALWAYS_INLINE bool is_roomy(const Group *group, uint32_t index) {
    enum { LEAST_SIDE = 24 };
    return MIN(group->right[index] - group->left[index], group->bottom[index] - group->top[index]) >= LEAST_SIDE;
}

ALWAYS_INLINE void walk_group(const Walk *walk, uint32_t edge_count) {
    const Group *group = walk->group;
    Tile *tile = walk->tile;
    _Alignas(CACHE_LINE) uint32_t near[RASTER_GROUP + QUADS][4];
    uint32_t inside[TILE_BLOCKS + LANES], samples = walk->setup->covers_by_sample ? walk->setup->samples : 1;
    uint32_t done = 0, count = 32 - (uint32_t)__builtin_clz(group->visible);
    /* Fragments overwrite the candidates that they come from. */
    uint32_t *end = tile->sites + tile->fragment_count;
    FOR_EACH_BIT (index, list_near_blocks(group, near)) {
        end = add_near_blocks(end, near[done], 4 * (index - done));
        done = index + 1;
        if (edge_count < 3 || !is_roomy(group, index)) {
            end = add_all_blocks((Lists){end, NULL}, group, index, edge_count, samples, false).end;
            continue;
        }
        Lists lists = add_all_blocks((Lists){end, inside}, group, index, edge_count, samples, true);
        test_list(walk, tile->sites + tile->fragment_count, lists.end, edge_count);
        test_list(walk, inside, lists.inside_end, 0);
        end = tile->sites + tile->fragment_count;
    }
    end = add_near_blocks(end, near[done], 4 * (count - done));
    test_list(walk, tile->sites + tile->fragment_count, end, edge_count);
}

void PER_ISA(rasterize)(Tile *tile, const Setup *setup, const BinEntry *entries, uint32_t count) {
    _Static_assert(BLOCK_PIXELS << CANDIDATE_PRIMITIVE == 1 << PLACE_BITS, "a candidate becomes a site by one shift");
    Group group;
    PER_ISA(set_up)(&group, tile, setup, entries, count);
    if (!group.visible) return;
    Walk walk = {tile, setup, &group, tile->primitives + tile->primitive_count, tile_plane(tile, setup->depth_plane)};
    if (setup->kind == PRIMITIVE_POINT)
        walk_group(&walk, 0);
    else if (setup->kind == PRIMITIVE_LINE)
        walk_group(&walk, 2);
    else
        walk_group(&walk, 3);
}
