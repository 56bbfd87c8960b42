/* Reads texels of four bytes. This stands apart from blending them because two short loops run faster than a long one.
 */
#include "kernels/simd/sample.h"

void PER_ISA(gather_squares)(Squares squares, const Lookup *lookup, const Footprint *footprint, uint32_t vectors) {
    const uint8_t *texels = lookup->unit->texels, *lower = texels + footprint->shared_pitch;
    uint32_t paired = lookup->has_linear ? vectors & footprint->paired_vectors : 0;
    if (footprint->shared_pitch) {
        FOR_EACH_BIT (vector, paired)
            v_gather_squares_at(texels, lower, &footprint->offsets[0][vector], squares[vector]);
    } else {
        FOR_EACH_BIT (vector, paired) {
            v_gather_pairs_at(texels, &footprint->offsets[0][vector], &squares[vector][0], &squares[vector][1]);
            v_gather_pairs_at(texels, &footprint->offsets[2][vector], &squares[vector][2], &squares[vector][3]);
        }
    }
    uint32_t count = lookup->has_linear ? 4 : 1;
    FOR_EACH_BIT (vector, vectors & ~paired) {
        NO_UNROLL for (uint32_t i = 0; i < count; i++) squares[vector][i] =
            v_gather_at(texels, &footprint->offsets[i][vector]);
    }
}
