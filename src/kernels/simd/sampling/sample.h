/* One SAMPLE of a batch, on its way through the sampler's steps: levels, footprints, filtering. Each step runs over
 * the whole batch, which keeps dependency chains short and many loads in flight. */
#pragma once
#include "kernels/simd/kernel.h"

enum { FRACTION_BITS = 8, FRACTION_ONE = 1 << FRACTION_BITS };

typedef struct {
    VInt levels[VECTORS]; /* With a fraction, which is 0 unless there are two levels. */
    VInt is_linear[VECTORS];
    VInt layer_offsets[VECTORS];
    VFloat face_coordinates[2][VECTORS];
    VFloat taps[VECTORS], tap_steps[2][VECTORS]; /* Along the longer axis of an anisotropic footprint. */

    const TextureUnit *unit;
    const VFloat *coordinates[3], *reference;
    const VInt *texel_offsets[3]; /* Null where there are none. */
    uint32_t vectors, anisotropic_vectors;
    bool is_volume, is_cube, has_layers;
    /* A batch whose lanes agree takes shorter ways to the same bits. With one level, `levels` is not set. */
    bool has_one_level, has_two_levels;
    uint32_t only_level;
    bool has_linear, has_point; /* Which filters the lanes use. With both, `is_linear` tells them apart. */
    bool is_plain;              /* It has two dimensions, one filter and no offsets. */
    bool decodes;               /* For bytes: they are sRGB, and a colour is wanted. */
    int gathered_channel;       /* Or -1. */
} Lookup;

ALWAYS_INLINE AddressMode mode_of(const Lookup *lookup, uint32_t axis) {
    return lookup->is_cube ? ADDRESS_CLAMP : lookup->unit->address[axis];
}

ALWAYS_INLINE VFloat offset_coordinate(VFloat u, VInt offset, VInt size) {
    return u + v_to_float(offset) * (1 / v_to_float(size));
}

ALWAYS_INLINE VInt level_of(const Lookup *lookup, uint32_t vector, bool is_second_level, bool has_one_level) {
    if (has_one_level) return v_int((int32_t)lookup->only_level);
    return (lookup->levels[vector] + (is_second_level ? FRACTION_ONE - 1 : 0)) >> FRACTION_BITS;
}

/* Finds each lane's face or layer, level and filter. For IR_SAMPLE_QUERY_LOD it writes the results instead. */
KERNEL_ABI void PER_ISA(choose_levels)(Lookup *lookup, const KernelStep *step, const Executor *executor);

/* The texels that each lane reads in one level: upper left, upper right, lower left, lower right. */
typedef struct {
    VUint offsets[4][VECTORS];
    VInt fractions[3][VECTORS]; /* In the low byte. */

    VUint next_slice[VECTORS]; /* What to add for the second slice of a volume. */
    VInt in_border[VECTORS];   /* A bit for each of the eight texels. */
    uint32_t paired_vectors;   /* Those in which each right texel lies just after its left one, and has no offset. */

    uint32_t border_vectors; /* Those that have `in_border`. */
    uint32_t shared_pitch;   /* If not 0, paired vectors' lower texels lie so far after their upper ones. */
    uint32_t blended_axes;   /* For floats. With one, the first two texels and the first fraction are along it. */
} BilinearFootprint;

/* For the lookup's level, or for the one after it where there is a fraction. */
KERNEL_ABI void PER_ISA(find_footprint)(BilinearFootprint *footprint, const Lookup *lookup, bool is_second_level);
/* Puts right those of its texels that lie beyond a face. */
KERNEL_ABI void PER_ISA(cross_cube_edges)(BilinearFootprint *footprint, const Lookup *lookup, uint32_t vectors,
                                          bool is_second_level);

/* These use up the lookup's `vectors`. */
KERNEL_ABI void PER_ISA(filter_bytes)(Lookup *lookup, const Results *results);
KERNEL_ABI void PER_ISA(filter_floats)(Lookup *lookup, const Results *results);

/* By vector, the four texels' words; without a linear filter, only the first. */
typedef VUint BilinearTexels[VECTORS][4];
typedef BilinearTexels Texels[4]; /* By word of the texel. */
/* Reads those vectors of a lookup with one level whose texels lie close together, and returns them. */
KERNEL_ABI uint32_t PER_ISA(read_windows)(Texels texels, BilinearFootprint *footprint, const Lookup *lookup);
/* For texels of four bytes. */
KERNEL_ABI void PER_ISA(gather_footprints)(BilinearTexels squares, const Lookup *lookup,
                                           const BilinearFootprint *footprint, uint32_t vectors);

ALWAYS_INLINE void gather_paired(VUint words[4], const uint8_t *texels, const BilinearFootprint *footprint,
                                 size_t shared_pitch, size_t vector) {
    if (shared_pitch) {
        v_gather_squares_at(texels, texels + shared_pitch, &footprint->offsets[0][vector], words);
        return;
    }
    v_gather_pairs_at(texels, &footprint->offsets[0][vector], &words[0], &words[1]);
    v_gather_pairs_at(texels, &footprint->offsets[2][vector], &words[2], &words[3]);
}

static inline void move_to_next_slice(BilinearFootprint *footprint, uint32_t vectors) {
    FOR_EACH_BIT (vector, vectors) {
        UNROLL for (uint32_t i = 0; i < 4; i++) footprint->offsets[i][vector] += footprint->next_slice[vector];
        footprint->in_border[vector] >>= 4;
    }
}
