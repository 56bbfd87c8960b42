/* The bounding rectangles, areas and depth biases of a vector of primitives, which binning and triangle setup both
 * need. */
#pragma once
#include "kernels/simd/kernel.h"

enum { SUBPIXELS = 1 << SUBPIXEL_BITS, HALF_PIXEL = SUBPIXELS / 2 };

typedef struct {
    VInt x[3], y[3]; /* In subpixels. The corners are in the order of a BinEntry's. */
} CornerPositions;

/* Rectangles of pixels. Unlike a Rect, they include their right column and bottom row. */
typedef struct {
    VInt left, top, right, bottom;
} PixelBounds;

ALWAYS_INLINE VInt pixel_at_or_after(VInt subpixels) { return (subpixels + (SUBPIXELS - 1)) >> SUBPIXEL_BITS; }

/* Returns the clamped sizes of points. `sizes` counts only if the vertex shader writes a size. */
ALWAYS_INLINE VFloat point_sizes(const DrawSetup *setup, VFloat sizes) {
    if (!setup->layout.point_size_offset) sizes = v_float(setup->point_size);
    return v_clamp(sizes, setup->min_point_size, setup->max_point_size);
}

/* Returns the pixels that each primitive may cover. For a point they are exactly the covered ones, by the top-left
 * rule. */
ALWAYS_INLINE PixelBounds find_bounds(const DrawSetup *setup, PrimitiveKind kind, const CornerPositions *corners,
                                      VFloat sizes) {
    const VInt *x = corners->x, *y = corners->y;
    if (kind == PRIMITIVE_POINT) {
        VInt half = v_round_to_int(sizes * HALF_PIXEL);
        return (PixelBounds){pixel_at_or_after(x[1] - half), pixel_at_or_after(y[1] - half),
                             pixel_at_or_after(x[1] + half) - 1, pixel_at_or_after(y[1] + half) - 1};
    }
    PixelBounds extent = {v_imin(x[1], x[2]), v_imin(y[1], y[2]), v_imax(x[1], x[2]), v_imax(y[1], y[2])};
    if (kind == PRIMITIVE_TRIANGLE)
        extent = (PixelBounds){v_imin(extent.left, x[0]), v_imin(extent.top, y[0]), v_imax(extent.right, x[0]),
                               v_imax(extent.bottom, y[0])};

    /* A line's diamonds, and a multisampled pixel's samples, reach up to half a pixel from the pixel's centre. */
    int32_t reach = kind == PRIMITIVE_LINE || setup->covers_by_sample ? HALF_PIXEL : 0;
    return (PixelBounds){pixel_at_or_after(extent.left - reach), pixel_at_or_after(extent.top - reach),
                         (extent.right + reach) >> SUBPIXEL_BITS, (extent.bottom + reach) >> SUBPIXEL_BITS};
}

/* Intersects the bounds with a rectangle. Returns a mask of the lanes in which some pixel is left. */
ALWAYS_INLINE VInt cut_bounds(PixelBounds *bounds, Rect rect) {
    *bounds =
        (PixelBounds){v_imax(bounds->left, v_int(rect.left)), v_imax(bounds->top, v_int(rect.top)),
                      v_imin(bounds->right, v_int(rect.right - 1)), v_imin(bounds->bottom, v_int(rect.bottom - 1))};
    return (bounds->left <= bounds->right) & (bounds->top <= bounds->bottom);
}

/* Returns the depth bias of primitives with the given slopes of depth, and the depths `z` at their corners. */
ALWAYS_INLINE VFloat find_depth_bias(const DepthBias *state, VFloat per_x, VFloat per_y, const VFloat z[3]) {
    VFloat bias = v_float(state->constant);
    if (state->slope != 0) bias += state->slope * v_max(v_abs(per_x), v_abs(per_y));
    if (UNLIKELY(state->relative != 0)) {
        /* Masking a float with infinity's bits keeps only its exponent. */
        VFloat greatest = v_max(v_max(v_abs(z[0]), v_abs(z[1])), v_abs(z[2]));
        bias += state->relative * v_keep((VInt)V_INFINITY, greatest);
    }
    if (UNLIKELY(state->clamp != 0))
        bias = state->clamp > 0 ? v_min(bias, v_float(state->clamp)) : v_max(bias, v_float(state->clamp));
    return bias;
}

#define V_WIDEN(v) __builtin_convertvector(v, VDouble)

/* Returns twice each triangle's area in square subpixels, which is above 0 if it is clockwise. Doubles hold the
 * products exactly, so the sign is always right. */
ALWAYS_INLINE VFloat find_area(const CornerPositions *corners) {
    const VInt *x = corners->x, *y = corners->y;
    return __builtin_convertvector(
        V_WIDEN(x[1] - x[0]) * V_WIDEN(y[2] - y[0]) - V_WIDEN(x[2] - x[0]) * V_WIDEN(y[1] - y[0]), VFloat);
}
