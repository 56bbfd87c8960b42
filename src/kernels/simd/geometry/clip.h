/* What binning asks of the clipper, for the few primitives that cannot be rasterized as they are. */
#pragma once
#include "kernels/simd/kernel.h"

/* Each plane can add one vertex to a convex polygon. */
enum { CLIPPED_VERTICES = 3 + CLIP_PLANE_COUNT };

/* What is left of one primitive: a line, a fan of triangles, or nothing. */
typedef struct {
    const uint8_t *vertices; /* New shaded vertices, none of which needs clipping. */
    /* Three byte offsets into `vertices` for each primitive, and then zeros as far as a vector load may reach. */
    uint32_t corners[3 * (CLIPPED_VERTICES + LANES)];
    uint32_t primitive_count;
} ClippedPrimitives;

/* Clips one primitive, and applies Direct3D 9's cylindrical wrapping (D3DRS_WRAP0) to its varyings. The new vertices
 * are allocated from the binner's arena. */
KERNEL_ABI void PER_ISA(clip)(ClippedPrimitives *clipped, const PieceGeometry *geometry, const DrawSetup *setup,
                              Binner *binner, const uint32_t corners[3]);
/* Replaces the clipped line or point with two clockwise triangles. */
KERNEL_ABI void PER_ISA(widen)(ClippedPrimitives *clipped, const DrawSetup *setup, Binner *binner);
/* Returns a number above 0 if the triangle is clockwise on the screen. It works in clip space, so corners may lie
 * behind the eye. */
KERNEL_ABI double PER_ISA(orientation)(const PieceGeometry *geometry, const DrawSetup *setup,
                                       const uint32_t corners[3]);
