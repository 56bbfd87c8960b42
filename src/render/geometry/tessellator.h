/* The fixed-function tessellator, which cuts a patch's domain into points and primitives. The points' positions and the
 * primitives' order are those of Direct3D 11's functional specification. It works in fixed point, so that neighbouring
 * patches meet exactly. */
#pragma once
#include "ir/stage.h"

enum { TESSELLATION_EDGES = 4, TESSELLATION_FACTORS = 6 };

/* How one edge, or one axis of the inside, is divided. */
typedef struct {
    uint32_t factor;   /* The tessellation factor after clamping and rounding, with 16 bits of fraction. */
    uint16_t segments; /* The factor, rounded up to an odd or an even number. */
    uint16_t is_odd;
} EdgeDivision;

/* One patch's tessellation factors, ready for use. Patches whose structs are equal as bytes are cut up alike. */
typedef struct {
    EdgeDivision divisions[TESSELLATION_FACTORS]; /* The four edges, and then the inside's two axes. */
    uint32_t point_count;                         /* 0 if the patch is culled. */
    uint32_t is_undivided;                        /* All factors are 1, so the patch has only its corners. */
} PatchTessellation;

/* Where the tessellator writes. There must be room for the patch's points, and for twice as many primitives. */
typedef struct {
    float *u, *v;
    uint32_t *indices;
    uint32_t first_vertex; /* Added to each index. */
} TessellationPattern;

/* Clamps and rounds a patch's factors, and counts its points. `layout` has the hull shader's declarations. */
void tessellation_prepare(PatchTessellation *tessellation, const IrLayout *layout,
                          const float factors[TESSELLATION_FACTORS]);
/* Writes a patch's domain points and the indices of its primitives to `pattern`. Returns the number of indices. */
uint32_t tessellate(const PatchTessellation *tessellation, const IrLayout *layout, TessellationPattern pattern);
