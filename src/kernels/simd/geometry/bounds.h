/* The pixels that a vector of primitives may cover, for binning and rasterizing alike. */
#pragma once
#include "kernels/simd/kernel.h"

enum { SUBPIXELS = 1 << SUBPIXEL_BITS, HALF_PIXEL = SUBPIXELS / 2 };

typedef struct {
    VInt x[3], y[3]; /* As a BinEntry's corners, in subpixels. */
} Corners;

/* Right and bottom are inside. */
typedef struct {
    VInt left, top, right, bottom;
} Bounds;

ALWAYS_INLINE VInt pixel_at_or_after(VInt subpixels) { return (subpixels + (SUBPIXELS - 1)) >> SUBPIXEL_BITS; }

/* `sizes` is what the shader gave, if it gives any. */
ALWAYS_INLINE VFloat point_sizes(const DrawSetup *setup, VFloat sizes) {
    if (!setup->layout.point_size_offset) sizes = v_float(setup->point_size);
    return v_clamp(sizes, setup->min_point_size, setup->max_point_size);
}

/* Exact for points, whose left and top edges are filled. */
ALWAYS_INLINE Bounds find_bounds(const DrawSetup *setup, PrimitiveKind kind, const Corners *corners, VFloat sizes) {
    const VInt *x = corners->x, *y = corners->y;
    if (kind == PRIMITIVE_POINT) {
        VInt half = v_round_to_int(sizes * HALF_PIXEL);
        return (Bounds){pixel_at_or_after(x[1] - half), pixel_at_or_after(y[1] - half),
                        pixel_at_or_after(x[1] + half) - 1, pixel_at_or_after(y[1] + half) - 1};
    }
    Bounds extent = {v_imin(x[1], x[2]), v_imin(y[1], y[2]), v_imax(x[1], x[2]), v_imax(y[1], y[2])};
    if (kind == PRIMITIVE_TRIANGLE)
        extent = (Bounds){v_imin(extent.left, x[0]), v_imin(extent.top, y[0]), v_imax(extent.right, x[0]),
                          v_imax(extent.bottom, y[0])};
    int32_t reach = kind == PRIMITIVE_LINE || setup->covers_by_sample ? HALF_PIXEL : 0;
    return (Bounds){pixel_at_or_after(extent.left - reach), pixel_at_or_after(extent.top - reach),
                    (extent.right + reach) >> SUBPIXEL_BITS, (extent.bottom + reach) >> SUBPIXEL_BITS};
}

/* Returns the lanes in which something is left. */
ALWAYS_INLINE VInt cut_bounds(Bounds *bounds, Rect rect) {
    *bounds = (Bounds){v_imax(bounds->left, v_int(rect.left)), v_imax(bounds->top, v_int(rect.top)),
                       v_imin(bounds->right, v_int(rect.right - 1)), v_imin(bounds->bottom, v_int(rect.bottom - 1))};
    return (bounds->left <= bounds->right) & (bounds->top <= bounds->bottom);
}

#define V_WIDEN(v) __builtin_convertvector(v, VDouble)

/* Twice the area in square subpixels, above 0 for clockwise. Doubles hold the products exactly, so the sign is right.
 */
ALWAYS_INLINE VFloat find_area(const Corners *corners) {
    const VInt *x = corners->x, *y = corners->y;
    return __builtin_convertvector(
        V_WIDEN(x[1] - x[0]) * V_WIDEN(y[2] - y[0]) - V_WIDEN(x[2] - x[0]) * V_WIDEN(y[1] - y[0]), VFloat);
}
