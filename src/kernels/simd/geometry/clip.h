/* What binning asks of the clipper, for the few primitives that cannot be rasterized as they are. */
#pragma once
#include "kernels/simd/kernel.h"

/* Each plane can add one vertex to a convex polygon. */
enum { CLIPPED_VERTICES = 3 + CLIP_PLANE_COUNT };

/* What is left of one primitive: a line, a fan of triangles, or nothing. */
typedef struct {
    uint8_t *vertices; /* New shaded vertices, none of which needs clipping. */
    /* Three byte offsets into `vertices` for each primitive, and then zeros as far as a vector load may reach. */
    uint32_t corners[3 * (CLIPPED_VERTICES + LANES)];
    uint32_t primitive_count, vertex_count;
} ClippedPrimitives;

/* Clips one primitive, and applies Direct3D 9's cylindrical wrapping (D3DRS_WRAP0) to its varyings. The new vertices
 * are allocated from the binner's arena. */
KERNEL_ABI void PER_ISA(clip)(ClippedPrimitives *clipped, const PieceGeometry *geometry, const DrawSetup *setup,
                              PrimitiveKind kind, Binner *binner, const uint32_t corners[3]);
/* Replaces the clipped line or point with clockwise triangles. */
KERNEL_ABI void PER_ISA(widen)(ClippedPrimitives *clipped, const DrawSetup *setup, Binner *binner);

/* What the lines or points of a triangle's outline take from the triangle. */
typedef struct {
    bool is_rejected; /* It lies wholly outside a plane, or has a corner that is not finite. */
    bool is_back;
    float depth_bias;
} OutlinedTriangle;

KERNEL_ABI OutlinedTriangle PER_ISA(examine_triangle)(const PieceGeometry *geometry, const DrawSetup *setup,
                                                      const uint32_t corners[3]);
