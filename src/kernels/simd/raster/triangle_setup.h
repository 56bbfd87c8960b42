/* What triangle setup hands to the search for covered pixels in coverage.c. Points, lines and triangles all become a
 * rectangle of pixels and up to three edge functions. */
#pragma once
#include "kernels/simd/kernel.h"

/* One edge function of each primitive of a group. A sample is inside the edge if per_x * x + per_y * y + at_origin is
 * not negative, with x and y in pixels from the tile's origin. */
typedef struct {
    int32_t per_x[RASTER_GROUP], per_y[RASTER_GROUP], at_origin[MAX_PATTERN_SAMPLES][RASTER_GROUP];
} EdgeFunctions;

/* Up to RASTER_GROUP primitives that are set up for one tile. */
typedef struct {
    _Alignas(CACHE_LINE) EdgeFunctions edges[3];
    /* Each primitive's bounds, in pixels from the tile's origin. They include their right column and bottom row. */
    int32_t left[RASTER_GROUP], top[RASTER_GROUP], right[RASTER_GROUP], bottom[RASTER_GROUP];
    uint32_t visible; /* A bit for each primitive that may cover a pixel of the tile. */
    bool is_cut;      /* Whether the viewport or the scissor leaves out part of the tile. */
} PrimitiveGroup;

/* The top-left rule: a sample exactly on an edge belongs to a clockwise triangle only if that is a left edge, or a
 * horizontal edge at the top. (a, b) is the edge's inward normal. */
ALWAYS_INLINE VInt is_top_or_left(VInt a, VInt b) { return (a > 0) | ((a == 0) & (b > 0)); }

/* Divides an edge function by a power of two and rounds it down, which changes no sign. Adding 1.5 * 2^52 rounds, and
 * leaves the integer in the double's low bits. An edge may be so far away that the result would overflow. No step that
 * the caller takes can then change the sign, so 2^30 with that sign serves instead. `rough` is about `*exact`. */
ALWAYS_INLINE VInt narrow_edge_function(const VDouble *exact, VFloat rough, float divisor) {
    typedef uint64_t VWide __attribute__((vector_size(8 * LANES)));
    VDouble whole = (*exact * (1.0 / divisor) - (0.5 - 0.5 / divisor)) + 0x1.8p52;
    VInt far = ((VInt)rough >> 31 ^ (1 << 30)) - ((VInt)rough >> 31);
    return v_choose(v_abs(rough) > 0x1p30f * divisor, far, __builtin_convertvector((VWide)whole, VInt));
}

/* Does triangle setup for `count` bin entries, and fills in `group`. It also writes the plane equations to the tile's
 * next free primitives, but leaves the tile's primitive_count as it is. */
KERNEL_ABI void PER_ISA(set_up_primitives)(PrimitiveGroup *group, Tile *tile, const DrawSetup *setup,
                                           const BinEntry *entries, uint32_t count);
