/* Reads the bilinear footprints of a texture whose texels have four bytes, for filter_bytes.c and filter_floats.c. */
#include "kernels/simd/sampling/sample.h"

void PER_ISA(gather_footprints)(BilinearTexels words, const Lookup *lookup, const BilinearFootprint *footprint,
                                uint32_t vectors) {
    const uint8_t *texels = lookup->unit->texels;
    uint32_t paired = lookup->has_linear ? vectors & footprint->paired_vectors : 0, pitch = footprint->shared_pitch;
    FOR_EACH_BIT (vector, paired) gather_paired(words[vector], texels, footprint, pitch, vector);

    uint32_t count = lookup->has_linear ? 4 : 1;
    FOR_EACH_BIT (vector, vectors & ~paired) {
        NO_UNROLL for (uint32_t i = 0; i < count; i++) {
            words[vector][i] = v_gather_at(texels, &footprint->offsets[i][vector]);
        }
    }
}
