/* What triangle setup hands to the search for covered pixels in coverage.c. Points, lines and triangles all become a
 * rectangle of pixels and up to three edge functions. */
#pragma once
#include "kernels/simd/kernel.h"

/* One edge function of each primitive of a group. A sample is inside the edge if per_x * x + per_y * y + at_origin is
 * not negative, with x and y in pixels from the tile's origin. */
typedef struct {
    int32_t per_x[RASTER_GROUP], per_y[RASTER_GROUP], at_origin[MAX_SAMPLES][RASTER_GROUP];
} EdgeFunctions;

/* Up to RASTER_GROUP primitives that are set up for one tile. */
typedef struct {
    _Alignas(CACHE_LINE) EdgeFunctions edges[3];
    /* Each primitive's bounds, in pixels from the tile's origin. They include their right column and bottom row. */
    int32_t left[RASTER_GROUP], top[RASTER_GROUP], right[RASTER_GROUP], bottom[RASTER_GROUP];
    uint32_t visible; /* A bit for each primitive that may cover a pixel of the tile. */
    bool is_cut;      /* Whether the viewport or the scissor leaves out part of the tile. */
} PrimitiveGroup;

/* Does triangle setup for `count` bin entries, and fills in `group`. It also writes the plane equations to the tile's
 * next free primitives, but leaves the tile's primitive_count as it is. */
KERNEL_ABI void PER_ISA(set_up_primitives)(PrimitiveGroup *group, Tile *tile, const DrawSetup *setup,
                                           const BinEntry *entries, uint32_t count);
