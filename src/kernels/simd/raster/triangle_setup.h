/* The way between a group of primitives' set-up and the walk over their blocks. Points, lines and triangles all become
 * a rectangle of pixels and up to three edges. */
#pragma once
#include "kernels/simd/kernel.h"

/* A sample is inside if per_x * x + per_y * y + at_origin is not below 0, with x and y in pixels from the tile's
 * corner. */
typedef struct {
    int32_t per_x[RASTER_GROUP], per_y[RASTER_GROUP], at_origin[MAX_SAMPLES][RASTER_GROUP];
} Edges;

typedef struct {
    _Alignas(CACHE_LINE) Edges edges[3];
    int32_t left[RASTER_GROUP], top[RASTER_GROUP], right[RASTER_GROUP], bottom[RASTER_GROUP]; /* All inside. */
    uint32_t visible; /* A bit for each primitive whose rectangle is not empty. */
    bool is_cut;      /* Whether the drawn area leaves out part of the tile. */
} Group;

/* Also writes the tile's next primitives, without counting them. */
KERNEL_ABI void PER_ISA(set_up)(Group *group, Tile *tile, const DrawSetup *setup, const BinEntry *entries,
                                uint32_t count);
