/* Sets primitives up for one tile, a vector of them at a time. That is cheaper than storing set-ups in the bins. */
#include "kernels/simd/raster/triangle_setup.h"
#include "kernels/simd/geometry/bounds.h"
#include "kernels/simd/raster/pixel.h"

typedef struct {
    VFloat per_x, per_y, at_origin;
} Equation;

typedef struct {
    const DrawSetup *setup;
    Group *group;
    uint32_t first;  /* The primitive in lane 0. */
    Corners corners; /* From the tile's corner. */
    VFloat z[3], inverse_w[3];
    Bounds bounds;
    VInt misses;         /* The sign says that the whole tile is outside an edge. */
    Equation weights[2]; /* Of the second and third corner, on the screen. */
} Primitives;

typedef uint64_t VWide __attribute__((vector_size(8 * LANES)));

/* The edge through (x, y) with the normal (a, b). `excludes` is -1 where samples on the edge itself are outside.
 * Returns the edge function at the tile's corner, in square subpixels. */
ALWAYS_INLINE VFloat add_edge(Primitives *primitives, uint32_t which, VInt a, VInt b, VInt x, VInt y, VInt excludes,
                              bool by_sample) {
    const DrawSetup *setup = primitives->setup;
    Edges *edges = &primitives->group->edges[which];
    v_store(edges->per_x + primitives->first, (VUint)a);
    v_store(edges->per_y + primitives->first, (VUint)b);
    VDouble exact = -(V_WIDEN(a) * V_WIDEN(x) + V_WIDEN(b) * V_WIDEN(y));
    VFloat rough = __builtin_convertvector(exact, VFloat);
    /* So far from the tile that no step within it changes the sign. */
    primitives->misses |=
        (VInt)(rough + v_to_float(v_imax(a, v_int(0)) + v_imax(b, v_int(0))) * (TILE_SIZE * SUBPIXELS) +
               v_to_float(v_iabs(a) + v_iabs(b)) * SUBPIXELS);
    VInt is_far = v_abs(rough) > 0x1p38f, far = ((VInt)rough >> 31 ^ (1 << 30)) - ((VInt)rough >> 31);
    for (uint32_t sample = 0; sample < (by_sample ? setup->samples : 1); sample++) {
        const int8_t *position = setup->sample_positions[sample];
        VInt shift = by_sample ? excludes + (a * position[0] + b * position[1]) * (SUBPIXELS / 16) : excludes;
        /* Steps are whole pixels, so the subpixels can be rounded down. The sum leaves that in the double's low bits.
         */
        VDouble whole = ((exact + V_WIDEN(shift)) * (1.0 / SUBPIXELS) - (0.5 - 0.5 / SUBPIXELS)) + 0x1.8p52;
        VInt near = __builtin_convertvector((VWide)whole, VInt);
        v_store(edges->at_origin[sample] + primitives->first, (VUint)v_choose(is_far, far, near));
    }
    return rough;
}

ALWAYS_INLINE void set_up_triangles(Primitives *primitives, bool by_sample) {
    const VInt *x = primitives->corners.x, *y = primitives->corners.y;
    VFloat scale = 1 / find_area(&primitives->corners);
    UNROLL for (uint32_t opposite = 0; opposite < 3; opposite++) {
        uint32_t from = (opposite + 1) % 3, to = (opposite + 2) % 3;
        VInt a = y[from] - y[to], b = x[to] - x[from];
        VInt is_top_or_left = (a > 0) | ((a == 0) & (b > 0));
        VFloat at_origin = add_edge(primitives, opposite, a, b, x[from], y[from], ~is_top_or_left, by_sample);
        if (opposite)
            primitives->weights[opposite - 1] =
                (Equation){v_to_float(a) * SUBPIXELS * scale, v_to_float(b) * SUBPIXELS * scale, at_origin * scale};
    }
}

ALWAYS_INLINE VInt nearest_pixel(VInt subpixels) { return (subpixels + (HALF_PIXEL - 1)) >> SUBPIXEL_BITS; }

/* A diamond has its lower edges and its bottom corner; for a steep line, its right corner too. */
ALWAYS_INLINE VInt is_in_diamond(VInt x, VInt y, VInt is_steep) {
    x -= nearest_pixel(x) << SUBPIXEL_BITS;
    y -= nearest_pixel(y) << SUBPIXEL_BITS;
    VInt distance = v_iabs(x) + v_iabs(y);
    return (distance < HALF_PIXEL) | ((distance == HALF_PIXEL) & ((y > 0) | (is_steep & (x == HALF_PIXEL))));
}

/* The first pixel along the major axis whose diamond the line leaves at or after a point. */
ALWAYS_INLINE VInt next_exit(VInt major, VInt is_inside, VInt goes_back) {
    return v_choose(is_inside, nearest_pixel(major),
                    v_choose(goes_back, major >> SUBPIXEL_BITS, pixel_at_or_after(major)));
}

/* The diamond rule: a line takes the pixels whose diamonds it leaves. Those are one run along its major axis, and in
 * each the pixel that is within half a pixel of it along the other, which two parallel edges pick out. */
ALWAYS_INLINE void set_up_lines(Primitives *primitives) {
    const VInt *x = primitives->corners.x, *y = primitives->corners.y;
    VInt dx = x[2] - x[1], dy = y[2] - y[1], is_steep = v_iabs(dy) > v_iabs(dx);
    VInt start = v_choose(is_steep, y[1], x[1]), end = v_choose(is_steep, y[2], x[2]), goes_back = end < start;
    VInt ends_inside = is_in_diamond(x[2], y[2], is_steep), step = goes_back | 1;
    VInt first = next_exit(start, is_in_diamond(x[1], y[1], is_steep), goes_back);
    VInt last = next_exit(end, ends_inside, goes_back) - (primitives->setup->last_pixel ? step & ~ends_inside : step);
    VInt low = v_choose(goes_back, last, first), high = v_choose(goes_back, first, last);
    Bounds *bounds = &primitives->bounds;
    *bounds = (Bounds){v_choose(is_steep, bounds->left, low), v_choose(is_steep, low, bounds->top),
                       v_choose(is_steep, bounds->right, high), v_choose(is_steep, high, bounds->bottom)};

    VInt length = v_imax((end - start) * step, v_int(1)), rise = v_choose(is_steep, dx, dy) * step;
    VInt a = v_choose(is_steep, -length, rise), b = v_choose(is_steep, rise, -length);
    VInt across_x = is_steep & HALF_PIXEL, across_y = ~is_steep & HALF_PIXEL;
    add_edge(primitives, 0, a, b, x[1] + across_x, y[1] + across_y, v_int(-1), false);
    add_edge(primitives, 1, -a, -b, x[1] - across_x, y[1] - across_y, v_int(0), false);

    VFloat scale = v_keep(end != start, 1 / v_to_float(end - start)), slope = scale * SUBPIXELS;
    Equation along = {v_keep(~is_steep, slope), v_keep(is_steep, slope), -v_to_float(start) * scale};
    primitives->weights[0] = (Equation){-along.per_x, -along.per_y, 1 - along.at_origin};
    primitives->weights[1] = along;
}

/* A point's weights are its sprite coordinates; its varyings are all taken from a corner. */
ALWAYS_INLINE void set_up_points(Primitives *primitives, VFloat sizes) {
    VFloat scale = 1 / sizes, zero = v_float(0), subpixel = scale * (1.0f / SUBPIXELS);
    primitives->weights[0] = (Equation){scale, zero, 0.5f - v_to_float(primitives->corners.x[1]) * subpixel};
    primitives->weights[1] = (Equation){zero, scale, 0.5f - v_to_float(primitives->corners.y[1]) * subpixel};
}

ALWAYS_INLINE Equation scaled(Equation equation, VFloat factor) {
    return (Equation){equation.per_x * factor, equation.per_y * factor, equation.at_origin * factor};
}

/* From the first corner, so that a value which is the same at all three comes out exactly. */
ALWAYS_INLINE Equation through_corners(const Equation weights[2], const VFloat values[3]) {
    Equation a = scaled(weights[0], values[1] - values[0]), b = scaled(weights[1], values[2] - values[0]);
    return (Equation){a.per_x + b.per_x, a.per_y + b.per_y, a.at_origin + b.at_origin + values[0]};
}

ALWAYS_INLINE void write_equations(const Primitives *primitives, PrimitiveKind kind, TilePrimitive *records) {
    const DrawSetup *setup = primitives->setup;
    Equation first = scaled(primitives->weights[0], primitives->inverse_w[1]);
    Equation second = scaled(primitives->weights[1], primitives->inverse_w[2]);
    Equation inverse_w = {.at_origin = primitives->inverse_w[1]}, depth = {.at_origin = primitives->z[1]};
    if (kind != PRIMITIVE_POINT) {
        inverse_w = through_corners(primitives->weights, primitives->inverse_w);
        depth = through_corners(primitives->weights, primitives->z);
    }
    VFloat bias = v_float(setup->depth_bias);
    if (setup->slope_bias != 0) bias += setup->slope_bias * v_max(v_abs(depth.per_x), v_abs(depth.per_y));
    if (UNLIKELY(setup->relative_bias != 0)) {
        VFloat greatest = v_max(v_max(primitives->z[0], primitives->z[1]), primitives->z[2]);
        bias += setup->relative_bias * v_keep((VInt)V_INFINITY, greatest);
    }
    if (UNLIKELY(setup->bias_clamp != 0))
        bias =
            setup->bias_clamp > 0 ? v_min(bias, v_float(setup->bias_clamp)) : v_max(bias, v_float(setup->bias_clamp));
    depth.at_origin += bias;
    v_store_records(records->per_x, sizeof *records, (VUint)first.per_x, (VUint)second.per_x, (VUint)inverse_w.per_x,
                    (VUint)depth.per_x);
    v_store_records(records->per_y, sizeof *records, (VUint)first.per_y, (VUint)second.per_y, (VUint)inverse_w.per_y,
                    (VUint)depth.per_y);
    v_store_records(records->at_origin, sizeof *records, (VUint)first.at_origin, (VUint)second.at_origin,
                    (VUint)inverse_w.at_origin, (VUint)depth.at_origin);
}

ALWAYS_INLINE void load_corners(Primitives *primitives, PrimitiveKind kind, const Tile *tile,
                                const TilePrimitive *records) {
    UNROLL for (uint32_t corner = 0; corner < 3; corner++) {
        /* Corners that the kind lacks repeat the second. */
        bool exists = kind == PRIMITIVE_TRIANGLE || (kind == PRIMITIVE_LINE && corner);
        VUint words[4];
        V_LOAD_RECORDS(words, lane, records[lane].corners[exists ? corner : 1]);
        primitives->corners.x[corner] = (VInt)words[0] - tile->x * SUBPIXELS;
        primitives->corners.y[corner] = (VInt)words[1] - tile->y * SUBPIXELS;
        primitives->z[corner] = (VFloat)words[2];
        primitives->inverse_w[corner] = (VFloat)words[3];
    }
}

ALWAYS_INLINE VFloat load_point_sizes(const DrawSetup *setup, const TilePrimitive *records) {
    VUint words[4] = {0};
    uint32_t offset = setup->layout.point_size_offset; /* It starts a group of four. */
    if (offset) V_LOAD_RECORDS(words, lane, records[lane].corners[1] + offset);
    return point_sizes(setup, (VFloat)words[0]);
}

ALWAYS_INLINE void set_up_kind(Group *group, Tile *tile, const DrawSetup *setup, uint32_t count, PrimitiveKind kind,
                               bool by_sample) {
    Rect inside = {MAX(setup->bounds.left - tile->x, 0), MAX(setup->bounds.top - tile->y, 0),
                   MIN(setup->bounds.right - tile->x, TILE_SIZE), MIN(setup->bounds.bottom - tile->y, TILE_SIZE)};
    group->is_cut = inside.left || inside.top || inside.right < TILE_SIZE || inside.bottom < TILE_SIZE;
    for (uint32_t first = 0; first < count; first += LANES) {
        TilePrimitive *records = tile->primitives + tile->primitive_count + first;
        Primitives primitives = {.setup = setup, .group = group, .first = first};
        load_corners(&primitives, kind, tile, records);
        VFloat sizes = kind == PRIMITIVE_POINT ? load_point_sizes(setup, records) : v_float(0);
        primitives.bounds = find_bounds(setup, kind, &primitives.corners, sizes);
        if (kind == PRIMITIVE_POINT)
            set_up_points(&primitives, sizes);
        else if (kind == PRIMITIVE_LINE)
            set_up_lines(&primitives);
        else
            set_up_triangles(&primitives, by_sample);
        write_equations(&primitives, kind, records);
        tile->has_perspective |=
            v_any((primitives.inverse_w[0] != 1) | (primitives.inverse_w[1] != 1) | (primitives.inverse_w[2] != 1));
        group->visible |= v_bits(cut_bounds(&primitives.bounds, inside) & ~primitives.misses) << first;
        v_store(group->left + first, (VUint)primitives.bounds.left);
        v_store(group->top + first, (VUint)primitives.bounds.top);
        v_store(group->right + first, (VUint)primitives.bounds.right);
        v_store(group->bottom + first, (VUint)primitives.bounds.bottom);
    }
}

void PER_ISA(set_up)(Group *group, Tile *tile, const DrawSetup *setup, const BinEntry *entries, uint32_t count) {
    TilePrimitive *records = tile->primitives + tile->primitive_count;
    for (uint32_t i = 0; i < ALIGN_UP(count, LANES); i++) {
        const BinEntry entry = entries[MIN(i, count - 1)];
        UNROLL for (uint32_t corner = 0; corner < 3; corner++) records[i].corners[corner] = bin_corner(&entry, corner);
        records[i].tag = entry.tag;
    }
    group->visible = 0;
    if (setup->kind == PRIMITIVE_POINT)
        set_up_kind(group, tile, setup, count, PRIMITIVE_POINT, false);
    else if (setup->kind == PRIMITIVE_LINE)
        set_up_kind(group, tile, setup, count, PRIMITIVE_LINE, false);
    else if (setup->covers_by_sample)
        set_up_kind(group, tile, setup, count, PRIMITIVE_TRIANGLE, true);
    else
        set_up_kind(group, tile, setup, count, PRIMITIVE_TRIANGLE, false);
    group->visible &= low_bits(count);
}
