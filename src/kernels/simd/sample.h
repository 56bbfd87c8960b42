/* One SAMPLE of a batch, on its way through the sampler's steps: levels, footprints, filtering. Each step runs over
 * the whole batch, which keeps dependency chains short and many loads in flight. */
#pragma once
#include "kernels/simd/stage.h"

enum { FRACTION_BITS = 8, FRACTION_ONE = 1 << FRACTION_BITS };

typedef struct {
    VInt level[VECTORS], level_fraction[VECTORS], is_linear[VECTORS];
    VInt layer_offsets[VECTORS];
    VFloat face_coordinates[2][VECTORS];
    VFloat taps[VECTORS], tap_steps[2][VECTORS]; /* Along the longer axis of an anisotropic footprint. */

    const TextureUnit *unit;
    const VFloat *coordinates[3], *reference;
    const VInt *texel_offsets[3]; /* Null where there are none. */
    uint32_t vectors;
    uint32_t two_level_vectors, anisotropic_vectors;
    bool is_volume, is_cube, has_layers;
    bool has_linear, has_point; /* Which filters the lanes use. With both, `is_linear` tells them apart. */
    int gathered_channel;       /* Or -1. */
} Lookup;

/* Finds each lane's face or layer, level and filter. For IR_SAMPLE_QUERY_LEVEL it writes the results instead. */
void PER_ISA(choose_levels)(Lookup *lookup, const Stage *stage, const Machine *machine);

/* The texels that each lane reads in one level: upper left, upper right, lower left, lower right. */
typedef struct {
    VUint offsets[4][VECTORS];
    VInt fractions[3][VECTORS];
    VUint next_slice[VECTORS]; /* What to add for the second slice of a volume. */
    VInt in_border[VECTORS];   /* A bit for each of the eight texels. */
    uint32_t paired_vectors;   /* Those in which each right texel lies just after its left one. */
    bool has_border;
} Footprint;

/* For the lookup's level, or for the one after it where there is a fraction. */
void PER_ISA(find_footprint)(Footprint *footprint, const Lookup *lookup, uint32_t vectors, bool is_second_level);
void PER_ISA(filter)(const Lookup *lookup, const Results *results);
