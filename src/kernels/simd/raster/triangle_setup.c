/* Triangle setup, and the same for lines and points: from the corners of primitives to edge functions, and to the plane
 * equations of their barycentrics, 1/w and depth. The top-left rule and the diamond rule are applied here.
 *
 * A primitive is set up again in each tile that it touches, a vector of primitives at a time. That is cheaper than
 * storing the results in the bins. */
#include "kernels/simd/raster/triangle_setup.h"
#include "kernels/simd/geometry/bounds.h"
#include "kernels/simd/raster/pixel.h"

/* A quantity that is linear on the screen. Its value at a pixel is per_x * x + per_y * y + at_origin, with x and y
 * counted from the tile's origin. */
typedef struct {
    VFloat per_x, per_y, at_origin;
} PlaneEquation;

/* One vector of primitives during setup. */
typedef struct {
    const DrawSetup *setup;
    PrimitiveGroup *group;
    uint32_t first;          /* The index within the group of the primitive in lane 0. */
    CornerPositions corners; /* Relative to the tile's origin. */
    VFloat z[3], inverse_w[3];
    PixelBounds bounds;
    VInt misses;                   /* Negative where the whole tile is outside one of the edges. */
    PlaneEquation barycentrics[2]; /* The second and third corner's barycentrics, linear on the screen. */
} SetupLanes;

/* Stores the edge function of the edge through (x, y) whose inward normal is (a, b). `excludes` is -1 where a sample
 * exactly on the edge counts as outside, and 0 where it counts as inside. Returns the function's value at the tile's
 * origin, in square subpixels. */
ALWAYS_INLINE VFloat add_edge(SetupLanes *primitives, uint32_t which, VInt a, VInt b, VInt x, VInt y, VInt excludes,
                              bool by_sample) {
    const DrawSetup *setup = primitives->setup;
    EdgeFunctions *edges = &primitives->group->edges[which];
    v_store(edges->per_x + primitives->first, (VUint)a);
    v_store(edges->per_y + primitives->first, (VUint)b);

    VDouble exact = -(V_WIDEN(a) * V_WIDEN(x) + V_WIDEN(b) * V_WIDEN(y));
    VFloat rough = __builtin_convertvector(exact, VFloat);

    /* Take the sign of the edge function's greatest value anywhere in the tile, with a pixel to spare. */
    primitives->misses |=
        (VInt)(rough + v_to_float(v_imax(a, v_int(0)) + v_imax(b, v_int(0))) * (TILE_SIZE * SUBPIXELS) +
               v_to_float(v_iabs(a) + v_iabs(b)) * SUBPIXELS);

    for (uint32_t sample = 0; sample < (by_sample ? setup->pattern_samples : 1); sample++) {
        const int8_t *position = setup->sample_positions[sample];
        VInt shift = by_sample ? excludes + (a * position[0] + b * position[1]) * (SUBPIXELS / 16) : excludes;

        /* The edge function is stepped in whole pixels, so it can be divided by SUBPIXELS. */
        VDouble at_sample = exact + V_WIDEN(shift);
        v_store(edges->at_origin[sample] + primitives->first,
                (VUint)narrow_edge_function(&at_sample, rough, SUBPIXELS));
    }
    return rough;
}

/* Triangle setup: the three edge functions, and the barycentrics that follow from them. */
ALWAYS_INLINE void set_up_triangles(SetupLanes *primitives, bool by_sample) {
    const VInt *x = primitives->corners.x, *y = primitives->corners.y;
    VFloat scale = 1 / find_area(&primitives->corners);
    UNROLL for (uint32_t opposite = 0; opposite < 3; opposite++) {
        uint32_t from = (opposite + 1) % 3, to = (opposite + 2) % 3;
        VInt a = y[from] - y[to], b = x[to] - x[from];
        VFloat at_origin = add_edge(primitives, opposite, a, b, x[from], y[from], ~is_top_or_left(a, b), by_sample);

        /* A corner's barycentric coordinate is the function of the opposite edge, divided by twice the area. The first
         * corner's is never needed. */
        if (opposite)
            primitives->barycentrics[opposite - 1] = (PlaneEquation){
                v_to_float(a) * SUBPIXELS * scale, v_to_float(b) * SUBPIXELS * scale, at_origin * scale};
    }
}

ALWAYS_INLINE VInt nearest_pixel(VInt subpixels) { return (subpixels + (HALF_PIXEL - 1)) >> SUBPIXEL_BITS; }

/* Whether a point lies in the diamond around the nearest pixel's centre. The diamond includes its two lower edges and
 * its bottom corner, and for a steep line its right corner too. */
ALWAYS_INLINE VInt is_in_diamond(VInt x, VInt y, VInt is_steep) {
    x -= nearest_pixel(x) << SUBPIXEL_BITS;
    y -= nearest_pixel(y) << SUBPIXEL_BITS;
    VInt distance = v_iabs(x) + v_iabs(y);
    return (distance < HALF_PIXEL) | ((distance == HALF_PIXEL) & ((y > 0) | (is_steep & (x == HALF_PIXEL))));
}

/* Follows a line from a point on it, and returns the position along the major axis of the first pixel whose diamond it
 * leaves. */
ALWAYS_INLINE VInt next_exit(VInt major, VInt is_inside, VInt goes_back) {
    return v_choose(is_inside, nearest_pixel(major),
                    v_choose(goes_back, major >> SUBPIXEL_BITS, pixel_at_or_after(major)));
}

/* Sets up lines by the diamond exit rule: a line covers the pixels whose diamonds it leaves. Along its major axis those
 * form one unbroken run, which becomes the rectangle. Along the minor axis they lie within half a pixel of the line,
 * which becomes two parallel edges. */
ALWAYS_INLINE void set_up_lines(SetupLanes *primitives) {
    const VInt *x = primitives->corners.x, *y = primitives->corners.y;
    VInt dx = x[2] - x[1], dy = y[2] - y[1], is_steep = v_iabs(dy) > v_iabs(dx);
    VInt start = v_choose(is_steep, y[1], x[1]), end = v_choose(is_steep, y[2], x[2]), goes_back = end < start;
    VInt ends_inside = is_in_diamond(x[2], y[2], is_steep), step = goes_back | 1;

    VInt first = next_exit(start, is_in_diamond(x[1], y[1], is_steep), goes_back);
    VInt last = next_exit(end, ends_inside, goes_back) - (primitives->setup->last_pixel ? step & ~ends_inside : step);
    VInt low = v_choose(goes_back, last, first), high = v_choose(goes_back, first, last);
    PixelBounds *bounds = &primitives->bounds;
    *bounds = (PixelBounds){v_choose(is_steep, bounds->left, low), v_choose(is_steep, low, bounds->top),
                            v_choose(is_steep, bounds->right, high), v_choose(is_steep, high, bounds->bottom)};

    VInt length = v_imax((end - start) * step, v_int(1)), rise = v_choose(is_steep, dx, dy) * step;
    VInt a = v_choose(is_steep, -length, rise), b = v_choose(is_steep, rise, -length);
    VInt across_x = is_steep & HALF_PIXEL, across_y = ~is_steep & HALF_PIXEL;
    add_edge(primitives, 0, a, b, x[1] + across_x, y[1] + across_y, v_int(-1), false);
    add_edge(primitives, 1, -a, -b, x[1] - across_x, y[1] - across_y, v_int(0), false);

    VFloat scale = v_keep(end != start, 1 / v_to_float(end - start)), slope = scale * SUBPIXELS;
    PlaneEquation along = {v_keep(~is_steep, slope), v_keep(is_steep, slope), -v_to_float(start) * scale};
    primitives->barycentrics[0] = (PlaneEquation){-along.per_x, -along.per_y, 1 - along.at_origin};
    primitives->barycentrics[1] = along;
}

/* Sets up points. They need no barycentrics, since all their varyings come from one vertex, so those two equations give
 * the point sprite's texture coordinates instead. */
ALWAYS_INLINE void set_up_points(SetupLanes *primitives, VFloat sizes) {
    VFloat scale = 1 / sizes, zero = v_float(0), subpixel = scale * (1.0f / SUBPIXELS);
    primitives->barycentrics[0] = (PlaneEquation){scale, zero, 0.5f - v_to_float(primitives->corners.x[1]) * subpixel};
    primitives->barycentrics[1] = (PlaneEquation){zero, scale, 0.5f - v_to_float(primitives->corners.y[1]) * subpixel};
}

ALWAYS_INLINE PlaneEquation scaled(PlaneEquation equation, VFloat factor) {
    return (PlaneEquation){equation.per_x * factor, equation.per_y * factor, equation.at_origin * factor};
}

/* Returns the plane equation through a value at each of the three corners. It is built from differences to the first
 * corner, so that a value which is the same at all three comes out exactly. */
ALWAYS_INLINE PlaneEquation through_corners(const PlaneEquation barycentrics[2], const VFloat values[3]) {
    PlaneEquation a = scaled(barycentrics[0], values[1] - values[0]),
                  b = scaled(barycentrics[1], values[2] - values[0]);
    return (PlaneEquation){a.per_x + b.per_x, a.per_y + b.per_y, a.at_origin + b.at_origin + values[0]};
}

/* Writes the four plane equations of each TilePrimitive. For perspective correction, the barycentrics are divided by
 * w. */
ALWAYS_INLINE void write_equations(const SetupLanes *primitives, PrimitiveKind kind, TilePrimitive *records) {
    const DrawSetup *setup = primitives->setup;
    PlaneEquation first = scaled(primitives->barycentrics[0], primitives->inverse_w[1]);
    PlaneEquation second = scaled(primitives->barycentrics[1], primitives->inverse_w[2]);
    PlaneEquation inverse_w = {.at_origin = primitives->inverse_w[1]}, depth = {.at_origin = primitives->z[1]};
    if (kind != PRIMITIVE_POINT) {
        inverse_w = through_corners(primitives->barycentrics, primitives->inverse_w);
        depth = through_corners(primitives->barycentrics, primitives->z);
    }

    const VFloat *z = primitives->z;
    depth.at_origin += find_depth_bias(&setup->bias, depth.per_x, depth.per_y, z);

    v_store_records(records->per_x, sizeof *records, (VUint)first.per_x, (VUint)second.per_x, (VUint)inverse_w.per_x,
                    (VUint)depth.per_x);
    v_store_records(records->per_y, sizeof *records, (VUint)first.per_y, (VUint)second.per_y, (VUint)inverse_w.per_y,
                    (VUint)depth.per_y);
    v_store_records(records->at_origin, sizeof *records, (VUint)first.at_origin, (VUint)second.at_origin,
                    (VUint)inverse_w.at_origin, (VUint)depth.at_origin);
}

ALWAYS_INLINE void load_corners(SetupLanes *primitives, PrimitiveKind kind, const Tile *tile,
                                const TilePrimitive *records) {
    UNROLL for (uint32_t corner = 0; corner < 3; corner++) {
        /* A line or a point uses its second corner for those that it lacks. */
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
    uint32_t offset = setup->layout.point_size_offset; /* The size is the first of four aligned words. */
    if (offset) V_LOAD_RECORDS(words, lane, records[lane].corners[1] + offset);
    return point_sizes(setup, (VFloat)words[0]);
}

ALWAYS_INLINE void set_up_kind(PrimitiveGroup *group, Tile *tile, const DrawSetup *setup, uint32_t count,
                               PrimitiveKind kind, bool by_sample) {
    Rect inside = {MAX(setup->bounds.left - tile->x, 0), MAX(setup->bounds.top - tile->y, 0),
                   MIN(setup->bounds.right - tile->x, TILE_SIZE), MIN(setup->bounds.bottom - tile->y, TILE_SIZE)};
    group->is_cut = inside.left || inside.top || inside.right < TILE_SIZE || inside.bottom < TILE_SIZE;
    for (uint32_t first = 0; first < count; first += LANES) {
        TilePrimitive *records = tile->primitives + tile->primitive_count + first;
        SetupLanes primitives = {.setup = setup, .group = group, .first = first};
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

void PER_ISA(set_up_primitives)(PrimitiveGroup *group, Tile *tile, const DrawSetup *setup, const BinEntry *entries,
                                uint32_t count) {
    assert(count && count <= RASTER_GROUP);
    assert(tile->primitive_count + ALIGN_UP(count, LANES) <= TILE_PRIMITIVES);

    /* The last vector is filled up with copies of the last primitive. */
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
