/* Culling and binning. A vector of primitives at a time is tested for facing and against the drawn area, and those that
 * may cover a sample are added to the bins of their tiles. The few that need clipping go to the clipper, and its output
 * comes back through here. */
#include "kernels/simd/geometry/bounds.h"
#include "kernels/simd/geometry/clip.h"

/* Primitives to bin: those of a piece, or those that one of them was clipped into. */
typedef struct {
    const PieceGeometry *geometry;
    const DrawSetup *setup;
    Binner *binner;
    const uint8_t *vertices;
    const uint32_t *corners; /* Three byte offsets into `vertices` for each primitive. */
    uint32_t count;
    uint32_t tag, tag_step; /* The first primitive's tag, and what to add for each later one. */
    bool is_clipped;        /* The primitives come from the clipper, and must not go to it again. */
    bool is_outline;        /* The primitives are the lines or points of one triangle. */
    float depth_bias;       /* An outline's bias, which is added to copies of its vertices. */
} PrimitiveList;

static KERNEL_ABI void bin_primitives(const PrimitiveList *primitives);

/* Clips one primitive, widens it if it is a line or a point that is drawn as triangles, and bins the parts under its
 * tag. */
static void clip_and_bin(const PrimitiveList *whole, const uint32_t corners[3], uint32_t tag) {
    ClippedPrimitives clipped;
    PER_ISA(clip)(&clipped, whole->geometry, whole->setup, whole->setup->kind, whole->binner, corners);
    if (!whole->is_outline) whole->binner->clipper_surplus += (int32_t)clipped.primitive_count - 1;
    for (size_t i = 0; whole->depth_bias != 0 && i < clipped.vertex_count; i++)
        ((ScreenPosition *)(clipped.vertices + i * whole->setup->layout.stride))->z += whole->depth_bias;

    const DrawSetup *wide = whole->setup->wide;
    if (clipped.primitive_count && wide) PER_ISA(widen)(&clipped, whole->setup, whole->binner);
    if (clipped.primitive_count)
        bin_primitives(&(PrimitiveList){whole->geometry, wide ? wide : whole->setup, whole->binner, clipped.vertices,
                                        clipped.corners, clipped.primitive_count, tag, .is_clipped = true});
}

/* Loads three words for each lane, and parts them into a vector of first words, one of second and one of third. */
ALWAYS_INLINE void load_triples(const uint32_t *words, VUint triples[3]) {
    VUint records[4];
    V_LOAD_RECORDS(records, lane, words + 3 * lane);
    memcpy(triples, records, 3 * sizeof *records);
}

ALWAYS_INLINE void load_positions(const uint8_t *vertices, const uint32_t *corners, VInt *x, VInt *y) {
    v_gather_pairs_by(vertices, corners, 3, (VUint *)x, (VUint *)y);
}

typedef struct {
    uint32_t visible, clipped, counterclockwise; /* A bit for each lane. `clipped` ones must go to the clipper. */
    uint32_t rejected;                           /* Those that lie wholly outside a plane. */
    PixelBounds tiles;                           /* Each primitive's bounds, in tiles rather than pixels. */
} CullResult;

/* Culls one vector of primitives: back faces, triangles without area, and whatever covers no pixel of the drawn
 * area. */
ALWAYS_INLINE CullResult cull(const PrimitiveList *primitives, PrimitiveKind kind, const uint32_t *corners) {
    const DrawSetup *setup = primitives->setup;
    CornerPositions at;
    load_positions(primitives->vertices, corners + 1, &at.x[1], &at.y[1]);
    at.x[0] = at.x[2] = at.x[1];
    at.y[0] = at.y[2] = at.y[1];
    if (kind != PRIMITIVE_POINT) load_positions(primitives->vertices, corners + 2, &at.x[2], &at.y[2]);
    if (kind == PRIMITIVE_TRIANGLE) load_positions(primitives->vertices, corners, &at.x[0], &at.y[0]);

    VFloat sizes = v_float(0);
    if (kind == PRIMITIVE_POINT && setup->layout.point_size_offset) {
        VUint offsets[3];
        load_triples(corners, offsets);
        sizes = (VFloat)v_gather(primitives->vertices + setup->layout.point_size_offset, offsets[1]);
    }
    PixelBounds bounds = find_bounds(setup, kind, &at, point_sizes(setup, sizes));
    if (kind != PRIMITIVE_TRIANGLE && setup->wide) /* Widening reaches up to a pixel further. */
        bounds = (PixelBounds){bounds.left - 1, bounds.top - 1, bounds.right + 1, bounds.bottom + 1};
    CullResult result = {.visible = v_bits(cut_bounds(&bounds, setup->bounds))};
    result.tiles = (PixelBounds){bounds.left >> TILE_SHIFT, bounds.top >> TILE_SHIFT, bounds.right >> TILE_SHIFT,
                                 bounds.bottom >> TILE_SHIFT};

    if (kind == PRIMITIVE_TRIANGLE) {
        VFloat area = find_area(&at);
        result.counterclockwise = v_bits(area < 0);
        result.visible &= (setup->culls_clockwise ? 0 : v_bits(area > 0)) |
                          (setup->culls_counterclockwise ? 0 : result.counterclockwise);
    }

    /* A vertex that could not be projected holds its clip codes. A primitive whose corners are all outside the same
     * plane is rejected without clipping, and so is a point. */
    uint32_t outside = v_bits(v_imin(v_imin(at.x[0], at.x[1]), at.x[2]) == NEEDS_CLIPPING);
    if (UNLIKELY(outside)) {
        /* Cull distances apply to a whole triangle, not to each of its edges. */
        VInt shared_codes = v_int(primitives->is_outline ? (1 << CLIP_FIRST_CULL_DISTANCE) - 1 : -1);
        UNROLL for (uint32_t i = 0; i < 3; i++) shared_codes &= at.y[i] & (at.x[i] == NEEDS_CLIPPING);
        result.visible &= ~outside;
        result.clipped = kind == PRIMITIVE_POINT ? 0 : outside & v_bits(shared_codes == 0);
        result.rejected = primitives->is_outline ? 0 : outside & ~result.clipped;
    }

    /* Cylindrical wrapping, widening and an outline's bias need vertices of their own, which the clipper makes. */
    if (UNLIKELY(setup->layout.is_wrapped && kind != PRIMITIVE_POINT && !primitives->is_clipped) ||
        (kind != PRIMITIVE_TRIANGLE && (setup->wide || primitives->depth_bias != 0)))
        result.clipped |= result.visible;
    return result;
}

ALWAYS_INLINE void bin_kind(const PrimitiveList *shared, PrimitiveKind kind) {
    /* With a local copy, the C compiler can see that the stores below don't change it. */
    const PrimitiveList primitives = *shared;
    Binner *binner = primitives.binner;
    Bin *bins = binner->bins;
    uint32_t front = kind == PRIMITIVE_TRIANGLE && primitives.setup->front_is_counterclockwise;
    for (uint32_t first = 0; first < primitives.count; first += LANES) {
        const uint32_t *corners = primitives.corners + 3 * first;
        CullResult result = cull(&primitives, kind, corners);
        uint32_t present = low_bits(MIN(primitives.count - first, LANES)),
                 lanes = (result.visible | result.clipped) & present;
        if (UNLIKELY(result.rejected)) binner->clipper_surplus -= __builtin_popcount(result.rejected & present);
        if (!lanes) continue;

        /* The usual primitive lies within one tile and needs no clipping. */
        const PixelBounds *tiles = &result.tiles;
        uint32_t unusual = v_bits((tiles->left != tiles->right) | (tiles->top != tiles->bottom)) | result.clipped;
        V_SPILL(tile, (VUint)tiles->top * binner->columns + (VUint)tiles->left);

        /* Make the bin entries. The rasterizer takes only clockwise triangles, so the others have two corners
         * swapped. */
        VInt swaps = v_mask(result.counterclockwise);
        VUint offsets[3], steps[2];
        load_triples(corners, offsets);
        UNROLL for (uint32_t i = 0; i < 2; i++) {
            steps[i] = (v_choose_bits(swaps, offsets[2 - i], offsets[1 + i]) - offsets[0]) / VERTEX_STEP;
        }
        V_SPILL(both_steps, (steps[0] & 0xffff) | steps[1] << 16);
        V_SPILL(tags, (primitives.tag + (first + (VUint)V_LANE_NUMBERS) * primitives.tag_step) |
                          (((VUint)swaps & 1) ^ front));

        FOR_EACH_BIT (lane, lanes) {
            BinEntry entry = {primitives.vertices + corners[3 * lane], .tag = tags.lanes[lane]};
            memcpy(entry.steps, &both_steps.lanes[lane], sizeof entry.steps);
            if (LIKELY(!(unusual >> lane & 1)))
                bins_add(binner, &bins[tile.lanes[lane]], entry);
            else if (result.clipped >> lane & 1)
                clip_and_bin(shared, corners + 3 * lane, primitives.tag + (first + lane) * primitives.tag_step);
            else
                bins_add_to_tiles(
                    binner, entry,
                    (Rect){tiles->left[lane], tiles->top[lane], tiles->right[lane] + 1, tiles->bottom[lane] + 1});
        }
    }
}

static KERNEL_ABI void bin_primitives(const PrimitiveList *primitives) {
    switch (primitives->setup->kind) {
    case PRIMITIVE_POINT: bin_kind(primitives, PRIMITIVE_POINT); break;
    case PRIMITIVE_LINE: bin_kind(primitives, PRIMITIVE_LINE); break;
    default: bin_kind(primitives, PRIMITIVE_TRIANGLE);
    }
}

/* Handles the wireframe and point fill modes. Each triangle is culled as a triangle, and then becomes three lines or
 * three points. */
static void bin_outlines(const PrimitiveList *triangles) {
    const DrawSetup *setup = triangles->setup;
    uint32_t corners[3 * (3 + LANES)] = {0};
    PrimitiveList outline = *triangles;
    outline.corners = corners;
    outline.count = 3;
    outline.is_outline = true;

    for (uint32_t i = 0; i < triangles->count; i++) {
        const uint32_t *triangle = triangles->corners + 3 * i;
        OutlinedTriangle whole = PER_ISA(examine_triangle)(triangles->geometry, setup, triangle);
        if (setup->counts_clipping) {
            ClippedPrimitives clipped = {0};
            if (!whole.is_rejected)
                PER_ISA(clip)(&clipped, triangles->geometry, setup, PRIMITIVE_TRIANGLE, triangles->binner, triangle);
            triangles->binner->clipper_surplus += (int32_t)clipped.primitive_count - 1;
        }
        bool is_clockwise = whole.is_back == setup->front_is_counterclockwise;
        if (whole.is_rejected || (is_clockwise ? setup->culls_clockwise : setup->culls_counterclockwise)) continue;

        for (uint32_t side = 0; side < 3; side++) {
            corners[3 * side] = triangle[0];
            corners[3 * side + 1] = triangle[side];
            corners[3 * side + 2] = triangle[(side + (setup->kind == PRIMITIVE_LINE)) % 3];
        }
        outline.tag = triangles->tag + 3 * i * outline.tag_step + (whole.is_back ? TAG_BACK : 0);
        outline.depth_bias = whole.depth_bias;
        bin_primitives(&outline);
    }
}

void PER_ISA(bin)(const PieceGeometry *geometry, const RecordedDraw *draw, Binner *binner, uint32_t tag) {
    _Static_assert(3 * PIECE_PRIMITIVES << TAG_PRIMITIVE_SHIFT <= 1 << TAG_PIECE_SHIFT, "outlines need three tags");
    assert(geometry->primitive_count <= PIECE_PRIMITIVES);

    PrimitiveList primitives = {.geometry = geometry,
                                .setup = draw->setup->thin ? draw->setup->thin : draw->setup,
                                .binner = binner,
                                .vertices = geometry->vertices,
                                .corners = geometry->corners,
                                .count = geometry->primitive_count,
                                .tag = tag,
                                .tag_step = 1 << TAG_PRIMITIVE_SHIFT};
    if (primitives.setup->kind == topology_kind(draw->topology))
        bin_primitives(&primitives);
    else
        bin_outlines(&primitives);
}
