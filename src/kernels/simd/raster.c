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

/* Walks the rectangle, a row of blocks at a time, and leaves out those that lie wholly outside an edge. */
ALWAYS_INLINE uint32_t *add_all_blocks(uint32_t *end, const Group *group, uint32_t index, uint32_t edge_count,
                                       uint32_t samples) {
    int32_t left = group->left[index], top = group->top[index], right = group->right[index];
    int32_t bottom = group->bottom[index];
    for (int32_t first = left & ~3; first <= right; first += 4 * LANES) {
        VInt x = first + 4 * V_LANE_NUMBERS;
        VUint columns = pixels_between(from_column, left - x, right - x) << CANDIDATE_PIXELS, best[3];
        VUint blocks = (index << CANDIDATE_PRIMITIVE) + (VUint)(x >> 2);
        UNROLL for (uint32_t i = 0; i < 3; i++) {
            if (i >= edge_count) continue;
            const Edges *edges = &group->edges[i];
            int32_t at_corner = edges->at_corner[0][index];
            for (uint32_t sample = 1; sample < samples; sample++)
                at_corner = MAX(at_corner, edges->at_corner[sample][index]);
            int32_t per_x = edges->per_x[index], per_y = edges->per_y[index];
            best[i] = (VUint)x * (uint32_t)per_x + (uint32_t)(at_corner + 3 * MAX(per_x, 0) + 3 * MAX(per_y, 0));
        }
        for (int32_t y = top & ~3; y <= bottom; y += 4) {
            uint32_t rows = (uint32_t)(from_row[MAX(top - y, 0)] & ~from_row[MIN(bottom - y + 1, 4)]);
            VUint outside = v_uint(0);
            UNROLL for (uint32_t i = 0; i < 3; i++) if (i < edge_count) outside |=
                best[i] + (uint32_t)(y * group->edges[i].per_y[index]);
            end =
                add_candidates(end, (columns & rows << CANDIDATE_PIXELS) | (blocks + (uint32_t)y * (BLOCKS_ACROSS / 4)),
                               ~v_bits((VInt)outside));
        }
    }
    return end;
}

ALWAYS_INLINE uint32_t *list_candidates(uint32_t *end, const Group *group, uint32_t edge_count, uint32_t samples) {
    _Alignas(CACHE_LINE) uint32_t near[RASTER_GROUP + QUADS][4];
    uint32_t done = 0, count = 32 - (uint32_t)__builtin_clz(group->visible);
    FOR_EACH_BIT (index, list_near_blocks(group, near)) {
        end = add_near_blocks(end, near[done], 4 * (index - done));
        end = add_all_blocks(end, group, index, edge_count, samples);
        done = index + 1;
    }
    return add_near_blocks(end, near[done], 4 * (count - done));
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

typedef enum { TEST_NOTHING, TEST_DEPTH, TEST_ANYTHING } Tests;

typedef struct {
    const Group *group;
    const Primitive *primitives; /* The group's. */
    uint32_t *depth_plane;
    uint32_t edge_count;
    Tests tests;
} Walk;

/* The samples of a vector of pixels that pass, as in a block's coverage. */
ALWAYS_INLINE uint64_t test_samples(const Walk *walk, const Setup *setup, uint32_t index, uint32_t place, VInt x,
                                    VInt y, VInt in_rectangle) {
    const DepthStencil *test = &setup->early;
    const Primitive *primitive = &walk->primitives[index];
    uint64_t coverage = 0;
    for (uint32_t sample = 0; sample < setup->samples; sample++) {
        if (!(setup->sample_mask >> BLOCK_PIXELS * sample & 1)) continue;
        VInt passed = in_rectangle &
                      find_inside(walk->group, index, walk->edge_count, setup->covers_by_sample ? sample : 0, x, y);
        if (test->tests_depth || test->tests_stencil) {
            VUint *stored = (VUint *)(walk->depth_plane + sample * setup->depth_words * TILE_PIXELS + place);
            VUint *second = stored + test->stencil_word * (TILE_PIXELS / LANES), words[2] = {*stored, *second};
            VUint depth = find_depth(setup, primitive, v_to_float(x) + sample_offset(setup, sample, 0),
                                     v_to_float(y) + sample_offset(setup, sample, 1));
            passed = test_depth_and_stencil(test, primitive->entry.tag & TAG_BACK, passed, depth, words);
            *second = words[1];
            *stored = words[0];
        }
        coverage |= (uint64_t)v_bits(passed) << BLOCK_PIXELS * sample;
    }
    return coverage;
}

ALWAYS_INLINE uint64_t test_block(const Walk *walk, const Setup *setup, uint32_t candidate) {
    uint32_t index = candidate >> CANDIDATE_PRIMITIVE & (RASTER_GROUP - 1), block = candidate % TILE_BLOCKS;
    uint64_t coverage = 0;
    UNROLL for (uint32_t first = 0; first < BLOCK_PIXELS; first += LANES) {
        VInt x = x_of_places(V_LANE_NUMBERS + (int32_t)first) + x_of_block(block);
        VInt y = y_of_places(V_LANE_NUMBERS + (int32_t)first) + y_of_block(block);
        VInt passed = v_mask(candidate >> (CANDIDATE_PIXELS + first));
        uint32_t place = block * BLOCK_PIXELS + first;
        if (walk->tests == TEST_ANYTHING) {
            coverage |= test_samples(walk, setup, index, place, x, y, passed) << first;
            continue;
        }
        passed &= find_inside(walk->group, index, walk->edge_count, 0, x, y);
        if (walk->tests == TEST_DEPTH) {
            VUint *stored = (VUint *)(walk->depth_plane + place);
            VUint depth = find_depth(setup, &walk->primitives[index], v_to_float(x), v_to_float(y));
            passed &= test_depth(&setup->early, depth, *stored);
            *stored = write_depth(&setup->early, depth, *stored, passed);
        }
        coverage |= (uint64_t)v_bits(passed) << first;
    }
    return coverage;
}

ALWAYS_INLINE void walk_group(Tile *tile, const Setup *shared_setup, const Group *group, uint32_t edge_count,
                              Tests tests) {
    /* A copy, which the compiler can see that the stores below leave alone. */
    const Setup setup = *shared_setup;
    /* Fragments overwrite the candidates that they come from. */
    uint32_t count = tile->fragment_count, *next = tile->sites + count;
    const uint32_t *end =
        list_candidates(next, group, edge_count, tests == TEST_ANYTHING && setup.covers_by_sample ? setup.samples : 1);
    Walk walk = {group, tile->primitives + tile->primitive_count, tile_plane(tile, setup.depth_plane), edge_count,
                 tests};
    uint32_t first_site = tile->primitive_count << PLACE_BITS;
    for (; next < end; next++) {
        uint32_t candidate = *next;
        uint64_t coverage = test_block(&walk, &setup, candidate);
        tile->sites[count] = first_site + (candidate & low_bits(CANDIDATE_PIXELS)) * BLOCK_PIXELS;
        tile->coverage[count] = coverage;
        count += coverage != 0;
    }
    tile->fragment_count = count;
}

ALWAYS_INLINE void walk_with_tests(Tile *tile, const Setup *setup, const Group *group, uint32_t edge_count) {
    if (setup->samples > 1 || setup->early.tests_stencil)
        walk_group(tile, setup, group, edge_count, TEST_ANYTHING);
    else if (setup->early.tests_depth)
        walk_group(tile, setup, group, edge_count, TEST_DEPTH);
    else
        walk_group(tile, setup, group, edge_count, TEST_NOTHING);
}

void PER_ISA(rasterize)(Tile *tile, const Setup *setup, const BinEntry *entries, uint32_t count) {
    _Static_assert(BLOCK_PIXELS << CANDIDATE_PRIMITIVE == 1 << PLACE_BITS, "a candidate becomes a site by one shift");
    Group group;
    PER_ISA(set_up)(&group, tile, setup, entries, count);
    if (!group.visible) return;
    if (setup->kind == PRIMITIVE_POINT)
        walk_with_tests(tile, setup, &group, 0);
    else if (setup->kind == PRIMITIVE_LINE)
        walk_with_tests(tile, setup, &group, 2);
    else
        walk_with_tests(tile, setup, &group, 3);
}
