/* The fixed stage that cuts a patch's domain into points and primitives. Their places and their order are those of the
 * functional specification, which works in fixed point so that neighbouring patches meet exactly. */
#pragma once
#include "ir/stage.h"

enum { TESSELLATION_EDGES = 4, TESSELLATION_FACTORS = 6 };

/* One edge's or one inner axis's factor, after rounding. */
typedef struct {
    uint32_t factor; /* With 16 bits of fraction. */
    uint16_t segments, is_odd;
} Division;

/* Equal bytes give equal patterns. */
typedef struct {
    Division divisions[TESSELLATION_FACTORS]; /* The edges, and then the inside. */
    uint32_t point_count;                     /* 0 if the patch is culled. */
    uint32_t is_undivided;
} PatchTessellation;

/* Where a pattern goes. There is room for the points, and for twice as many primitives. */
typedef struct {
    float *u, *v;
    uint32_t *indices;
    uint32_t first_vertex; /* Added to each index. */
} TessellationPattern;

void tessellation_prepare(PatchTessellation *tessellation, const IrLayout *layout,
                          const float factors[TESSELLATION_FACTORS]);
/* Returns the number of indices. */
uint32_t tessellate(const PatchTessellation *tessellation, const IrLayout *layout, TessellationPattern pattern);
