/* The rasterizer's search for covered samples. For a vector of primitives, it first lists the blocks of 4 by 4 pixels
 * that each may touch. It then evaluates the edge functions over those blocks, one block in each lane, and appends
 * those with a covered sample to the tile's fragment list.
 *
 * A vector can thus serve one large primitive or several small ones, and nothing branches on their sizes. */
#include "kernels/simd/raster/pixel.h"
#include "kernels/simd/raster/triangle_setup.h"

/* A candidate is a block that a primitive may touch: the block's number in the tile, with the primitive's lane in the
 * bits above. A span is a run of candidates in one row of blocks: its first candidate, with its length in the bits
 * above. */
enum { CANDIDATE_LANE_SHIFT = 8, SPAN_LENGTH_SHIFT = 16 };

/* One vector of a group's primitives, starting at the index `first`. */
typedef struct {
    Tile *tile;
    const DrawSetup *setup;
    const PrimitiveGroup *group;
    uint32_t first;
    bool has_large; /* Some primitive is so large that many of its blocks lie wholly inside. */
} BlockWalk;

ALWAYS_INLINE VInt field_of(const BlockWalk *walk, const int32_t *field) { return (VInt)v_load(field + walk->first); }

/* Returns, for each lane, the element of a PrimitiveGroup array that belongs to the primitive that `lanes` names. */
ALWAYS_INLINE VUint field_by_lane(const BlockWalk *walk, const int32_t *field, VInt lanes) {
    return (VUint)v_pick(field_of(walk, field), lanes);
}

/* Returns in each lane the sum of that lane and all lanes before it. */
ALWAYS_INLINE VInt running_sums(VInt v) {
    UNROLL for (int32_t step = 1; step < LANES; step *= 2) {
        v += v_pick(v, (V_LANE_NUMBERS - step) & (LANES - 1)) & (V_LANE_NUMBERS >= step);
    }
    return v;
}

/* A binary search in `ends`, whose lanes must rise. For each number it gives the first lane that is greater, or else
 * the last lane. */
ALWAYS_INLINE VInt search(VInt ends, VInt numbers) {
    VUint lanes = (VUint)((numbers - ends[LANES / 2 - 1]) >> 31) & LANES / 2;
    lanes ^= LANES / 2;
    UNROLL for (uint32_t step = LANES / 4; step; step /= 2) {
        lanes |= ~(VUint)v_opaque((VUint)((numbers - v_pick(ends, (VInt)(lanes | (step - 1)))) >> 31)) & step;
    }
    return (VInt)lanes;
}

/* How one edge limits the blocks that a primitive may touch in a row. The edge function is taken at the sample of each
 * block that is furthest inside, so a block where that is negative is wholly outside. */
typedef struct {
    VInt at_origin, per_y;
    VFloat to_crossing; /* Times the value at a row's first block, it gives the block where the function is 0. */
} EdgeLimit;

ALWAYS_INLINE EdgeLimit find_limit(const BlockWalk *walk, const EdgeFunctions *edges, uint32_t samples) {
    VInt per_x = field_of(walk, edges->per_x), per_y = field_of(walk, edges->per_y);
    VInt best = field_of(walk, edges->at_origin[0]);
    for (uint32_t sample = 1; sample < samples; sample++) best = v_imax(best, field_of(walk, edges->at_origin[sample]));
    best = (VInt)((VUint)best + 3 * (VUint)(v_imax(per_x, v_int(0)) + v_imax(per_y, v_int(0))));
    return (EdgeLimit){best, per_y, -0.25f / v_select(per_x == 0, v_float(0x1p-10f), v_to_float(per_x))};
}

/* Lists a span for each row of blocks in each primitive's rectangle, without the blocks that are wholly outside an
 * edge. Returns the number of spans. */
ALWAYS_INLINE uint32_t list_spans(uint32_t *spans, const BlockWalk *walk, uint32_t edge_count, uint32_t samples) {
    const float margin = 0x1p-10f; /* The margin covers rounding errors. A block too many does no harm. */
    const PrimitiveGroup *group = walk->group;

    /* Number the rows of all the rectangles in one sequence, so that each lane below can take one row of any
     * primitive. */
    VInt bottom = (field_of(walk, group->bottom) >> 2) + 1;
    VInt ends = running_sums((bottom - (field_of(walk, group->top) >> 2)) & v_mask(group->visible >> walk->first));
    VFloat lefts = v_to_float(field_of(walk, group->left) >> 2), rights = v_to_float(field_of(walk, group->right) >> 2);

    EdgeLimit limits[3];
    UNROLL for (uint32_t i = 0; i < 3; i++) if (i < edge_count) limits[i] = find_limit(walk, &group->edges[i], samples);

    for (int32_t next = 0; next < ends[LANES - 1]; next += LANES) {
        VInt numbers = V_LANE_NUMBERS + next, lanes = search(ends, numbers);
        VUint y = (VUint)(numbers + v_pick(bottom - ends, lanes)) * 4;
        VFloat left = (VFloat)v_pick((VInt)lefts, lanes), right = (VFloat)v_pick((VInt)rights, lanes);
        UNROLL for (uint32_t i = 0; i < 3; i++) {
            if (i >= edge_count) continue;
            VFloat factor = (VFloat)v_pick((VInt)limits[i].to_crossing, lanes);
            VUint value = y * (VUint)v_pick(limits[i].per_y, lanes) + (VUint)v_pick(limits[i].at_origin, lanes);
            VFloat crossing = v_to_float((VInt)value) * factor;
            left = v_select(factor < 0, v_max(left, crossing), left);
            right = v_select(factor < 0, right, v_min(right, crossing));
        }

        VInt first = v_truncate(v_min(left, v_float(BLOCKS_ACROSS)) + (1 - margin));
        VInt length = v_imax(v_truncate(v_max(right, v_float(-1)) + (1 + margin)) - first, v_int(0));
        v_store(spans + next, ((VUint)length << SPAN_LENGTH_SHIFT) + ((VUint)lanes << CANDIDATE_LANE_SHIFT) +
                                  y * (BLOCKS_ACROSS / 4) + (VUint)first);
    }
    return (uint32_t)ends[LANES - 1];
}

/* Expands spans (runs of blocks in a row) into one candidate for each block, and returns how many. It stores a whole
 * row for each span, and the next span overwrites the excess. */
ALWAYS_INLINE uint32_t list_span_blocks(uint32_t *candidates, const uint32_t *spans, uint32_t span_count) {
    uint32_t *end = candidates;
    for (const uint32_t *span = spans; span < spans + span_count; span++) {
        UNROLL for (uint32_t i = 0; i < BLOCKS_ACROSS; i += LANES) v_store(end + i, (VUint)V_LANE_NUMBERS + i + *span);
        end += *span >> SPAN_LENGTH_SHIFT;
    }
    return (uint32_t)(end - candidates);
}

/* Lists every block of each primitive's rectangle as a candidate, and returns how many. This is the shortcut for
 * rectangles that all lie within 2 by 2 blocks. */
ALWAYS_INLINE uint32_t list_near_blocks(uint32_t *candidates, VInt first_blocks, VInt visible, VInt is_wide,
                                        VInt is_tall) {
    VUint firsts = (VUint)(first_blocks + (V_LANE_NUMBERS << CANDIDATE_LANE_SHIFT));
    if (!v_any((is_wide | is_tall) & visible)) {
        v_compress(candidates, firsts, v_bits(visible));
        return (uint32_t)__builtin_popcount(v_bits(visible));
    }

    /* A block that a rectangle lacks becomes -1. Interleaving keeps the candidates in the order of their primitives. */
    const VUint blocks[4] = {firsts | (VUint)~visible, (firsts + 1) | (VUint) ~(visible & is_wide),
                             (firsts + BLOCKS_ACROSS) | (VUint) ~(visible & is_tall),
                             (firsts + BLOCKS_ACROSS + 1) | (VUint) ~(visible & is_wide & is_tall)};
    VUint records[4];
    v_interleave(blocks, records);
    uint32_t count = 0;
    UNROLL for (uint32_t i = 0; i < 4; i++) {
        uint32_t present = v_bits((VInt)records[i] >= 0);
        v_compress(candidates + count, records[i], present);
        count += (uint32_t)__builtin_popcount(present);
    }
    return count;
}

/* Coverage masks of the pixels of a block from column or row n onwards, for n from 0 to 4. */
static const int32_t from_column[16] = {0xffff, 0xfafa, 0xf0f0, 0xa0a0},
                     from_row[16] = {0xffff, 0xffcc, 0xff00, 0xcc00};

/* Returns the coverage mask of a block's columns or rows from `first` to `last`, either of which may lie outside the
 * block. */
ALWAYS_INLINE VUint pixels_between(const int32_t *from, VUint first, VUint last) {
    VInt zero = v_int(0), beyond = v_int(4);
    VInt start = v_iclamp((VInt)first, zero, beyond), end = v_iclamp((VInt)(last + 1), zero, beyond);
    if (LANES == 8) return (VUint)(v_pick((VInt)v_load(from), start) & ~v_pick((VInt)v_load(from), end));
    return (VUint)(v_lookup(from, start) & ~v_lookup(from, end));
}

typedef struct {
    VUint per_x[3], per_y[3], at_block[3]; /* at_block still lacks the edge's at_origin. */
} BlockEdges;

/* Returns a bit for each pixel of the block that is outside some edge, which the sign of the edge function says. The
 * bits are collected in two halves so that the processor can work on both at once. */
ALWAYS_INLINE VUint find_outside(const BlockEdges *edges, const VUint at_origin[3], uint32_t edge_count) {
    VUint rows[3] = {0}, pixels[2] = {0};
    UNROLL for (uint32_t i = 0; i < 3; i++) if (i < edge_count) rows[i] = edges->at_block[i] + at_origin[i];
    UNROLL for (uint32_t y = 0; y < 4; y++) {
        VUint values[3] = {rows[0], rows[1], rows[2]};
        UNROLL for (uint32_t x = 0; x < 4; x++) {
            uint32_t bit = (y & 2) << 2 | (x & 2) << 1 | (y & 1) << 1 | (x & 1);
            pixels[x % 2] =
                v_opaque(pixels[x % 2] | (v_opaque((values[0] | values[1] | values[2]) >> (31 - bit)) & 1u << bit));
            UNROLL for (uint32_t i = 0; i < 3; i++) if (i < edge_count) values[i] += edges->per_x[i];
        }
        UNROLL for (uint32_t i = 0; i < 3; i++) if (i < edge_count) rows[i] += edges->per_y[i];
    }
    return pixels[0] | pixels[1];
}

/* Whether all pixels of all the blocks are inside a triangle. Each edge function is least at some corner of a block. */
ALWAYS_INLINE bool are_inside(const BlockEdges *edges, const VUint at_origin[3]) {
    VUint signs = v_uint(0);
    UNROLL for (uint32_t i = 0; i < 3; i++) {
        VUint falls = (VUint)v_imin((VInt)edges->per_x[i], v_int(0)) + (VUint)v_imin((VInt)edges->per_y[i], v_int(0));
        signs |= edges->at_block[i] + at_origin[i] + 3 * falls;
    }
    return !v_any((VInt)signs);
}

/* Adds the covered samples of the first `count` lanes to the tile's count. */
static void count_merged_samples(Tile *tile, const uint32_t *pixels, uint32_t count) {
    for (uint32_t lane = 0; lane < count; lane++) tile->merged_samples += (uint32_t)__builtin_popcount(pixels[lane]);
}

/* Finds the coverage of one vector of candidate blocks, of which the first `count` are real. The blocks with a covered
 * sample go on the tile's fragment list. */
ALWAYS_INLINE void add_fragments(const BlockWalk *walk, VUint candidates, uint32_t count, uint32_t edge_count,
                                 uint32_t words) {
    const PrimitiveGroup *group = walk->group;
    const DrawSetup *setup = walk->setup;
    VInt lanes = (VInt)(candidates >> CANDIDATE_LANE_SHIFT) & (LANES - 1);
    VUint x = candidates % BLOCKS_ACROSS * 4, y = candidates % TILE_BLOCKS / BLOCKS_ACROSS * 4,
          inside = v_uint(UINT16_MAX);

    /* A triangle's edges already keep it inside its rectangle, unless the scissor or the viewport has cut that. */
    if (edge_count < 3 || group->is_cut)
        inside = pixels_between(from_column, field_by_lane(walk, group->left, lanes) - x,
                                field_by_lane(walk, group->right, lanes) - x) &
                 pixels_between(from_row, field_by_lane(walk, group->top, lanes) - y,
                                field_by_lane(walk, group->bottom, lanes) - y);

    BlockEdges edges;
    UNROLL for (uint32_t i = 0; i < 3; i++) {
        if (i >= edge_count) continue;
        edges.per_x[i] = field_by_lane(walk, group->edges[i].per_x, lanes);
        edges.per_y[i] = field_by_lane(walk, group->edges[i].per_y, lanes);
        edges.at_block[i] = x * edges.per_x[i] + y * edges.per_y[i];
    }

    /* Unless each sample is tested, all of a pixel's samples take the coverage of its centre. */
    VUint coverage[COVERAGE_WORDS] = {0}, pixels = inside;
    uint32_t samples = words > 1 ? MAX(setup->samples, setup->merges_samples ? setup->pattern_samples : 0) : 1;
    NO_UNROLL for (uint32_t sample = 0; sample < samples; sample++) {
        VUint at_origin[3];
        if (edge_count && (!sample || setup->covers_by_sample)) {
            UNROLL for (uint32_t i = 0; i < 3; i++) {
                if (i < edge_count) at_origin[i] = field_by_lane(walk, group->edges[i].at_origin[sample], lanes);
            }
            pixels = inside;
            if (edge_count < 3 || !walk->has_large || !are_inside(&edges, at_origin))
                pixels &= ~find_outside(&edges, at_origin, edge_count);
        }
        if (words > 1 && UNLIKELY(setup->merges_samples)) {
            coverage[0] |= pixels;
            V_SPILL(spilled, pixels);
            if (setup->counts_samples) count_merged_samples(walk->tile, spilled.lanes, MIN(count, LANES));
        } else if (words == 1 || (setup->sample_mask >> sample & 1)) {
            coverage[sample / 2] |= pixels << sample % 2 * BLOCK_PIXELS;
        }
    }

    Tile *tile = walk->tile;
    uint32_t filled = v_bits(any_coverage(coverage, words) != 0) & low_bits(MIN(count, LANES)),
             at = tile->fragment_count;
    assert(at <= TILE_FRAGMENTS);
    v_compress(tile->fragment_keys + at,
               ((tile->primitive_count + walk->first) << PIXEL_INDEX_BITS) +
                   (candidates & low_bits(SPAN_LENGTH_SHIFT)) * BLOCK_PIXELS,
               filled);
    FOR_EACH_WORD (i, words) v_compress(tile->coverage[i] + at, coverage[i], filled);
    tile->fragment_count = at + (uint32_t)__builtin_popcount(filled);
}

/* Lists the blocks that one vector of primitives may touch, and turns the covered ones into fragments. */
ALWAYS_INLINE void walk_rectangles(BlockWalk *walk, uint32_t edge_count, uint32_t words) {
    _Alignas(CACHE_LINE) uint32_t spans[LANES * BLOCKS_ACROSS];
    _Alignas(CACHE_LINE) uint32_t candidates[LANES * TILE_BLOCKS + BLOCKS_ACROSS];
    const PrimitiveGroup *group = walk->group;
    VInt left = field_of(walk, group->left) >> 2, top = field_of(walk, group->top) >> 2;
    VInt across = (field_of(walk, group->right) >> 2) - left, down = (field_of(walk, group->bottom) >> 2) - top;
    VInt visible = v_mask(group->visible >> walk->first);

    uint32_t samples = words > 1 && walk->setup->covers_by_sample ? walk->setup->pattern_samples : 1;
    uint32_t count = v_any(((across | down) > 1) & visible)
                         ? list_span_blocks(candidates, spans, list_spans(spans, walk, edge_count, samples))
                         : list_near_blocks(candidates, top * BLOCKS_ACROSS + left, visible, across > 0, down > 0);
    walk->has_large = count >= TILE_BLOCKS / 2 && v_any((across + down == 2 * (BLOCKS_ACROSS - 1)) & visible);
    for (uint32_t next = 0; next < count; next += LANES)
        add_fragments(walk, v_load(candidates + next), count - next, edge_count, words);
}

ALWAYS_INLINE void walk_kind(BlockWalk *walk, uint32_t words) {
    if (walk->setup->kind == PRIMITIVE_POINT)
        walk_rectangles(walk, 0, words);
    else if (walk->setup->kind == PRIMITIVE_LINE)
        walk_rectangles(walk, 2, words);
    else
        walk_rectangles(walk, 3, words);
}

void PER_ISA(rasterize)(Tile *tile, const DrawSetup *setup, const BinEntry *entries, uint32_t count) {
    _Static_assert(BLOCK_PIXELS << CANDIDATE_LANE_SHIFT == 1 << PIXEL_INDEX_BITS,
                   "a candidate becomes a key by one shift");
    PrimitiveGroup group;
    PER_ISA(set_up_primitives)(&group, tile, setup, entries, count);

    uint32_t first_fragment = tile->fragment_count;
    for (uint32_t first = 0; group.visible >> first; first += LANES) {
        BlockWalk walk = {tile, setup, &group, first, false};
        WITH_COVERAGE_WORDS(setup->merges_samples ? 2 : setup->samples, walk_kind, &walk);
    }
    if (setup->early.tests_depth || setup->early.tests_stencil) PER_ISA(test_early)(tile, setup, first_fragment);
}
