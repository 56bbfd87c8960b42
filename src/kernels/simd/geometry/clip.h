/* The way between the binner and the clipper. */
#pragma once
#include "kernels/simd/kernel.h"

enum { CLIPPED_VERTICES = 3 + CLIP_PLANE_COUNT };

typedef struct {
    const uint8_t *vertices; /* New ones, of which none needs clipping. */
    /* Three for each primitive, and then zeros as far as a vector may read. */
    uint32_t corners[3 * (CLIPPED_VERTICES + LANES)];
    uint32_t primitive_count;
} Clipped;

/* Cuts one primitive to the clip planes, and applies cylindrical wrapping. New vertices come from the binner's arena.
 */
KERNEL_ABI void PER_ISA(clip)(Clipped *clipped, const PieceGeometry *geometry, const DrawSetup *setup, Binner *binner,
                              const uint32_t corners[3]);
/* Turns the clipper's line or point into clockwise triangles. */
KERNEL_ABI void PER_ISA(widen)(Clipped *clipped, const DrawSetup *setup, Binner *binner);
/* Above 0 if the triangle is clockwise on the screen, wherever its corners are. */
KERNEL_ABI double PER_ISA(orientation)(const PieceGeometry *geometry, const DrawSetup *setup,
                                       const uint32_t corners[3]);
