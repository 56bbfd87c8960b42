/* Texture sampling. One SAMPLE instruction of a batch is a Lookup, which goes through three phases:
 *
 * - lod.c computes the level of detail (LOD), and from it selects the mip levels and the minification or magnification
 *   filter. It also finds the cube face and the array layer.
 * - footprint.c applies the address modes, and finds the 2 by 2 texels and the weights of the bilinear filter.
 * - fetch.c reads those texels, through block_cache.c if they are compressed.
 * - filter_bytes.c, filter_floats.c or filter_texels.c blends them: bilinear within a mip level, and trilinear between
 *   two.
 *
 * sample.c drives the phases. The last three are repeated for each tap of an anisotropic filter. Each phase runs over
 * the whole batch before the next starts, which keeps many independent loads in flight. */
#pragma once
#include "kernels/channel.h"
#include "kernels/simd/sampling/block_cache.h"

/* Marks code that reads a narrow texel as part of a wider load, and ignores the rest, which may be changing. */
#define MAY_OVERREAD __attribute__((no_sanitize("thread")))

/* One SAMPLE instruction for a whole batch. The arrays have an element for each vector of the batch. */
typedef struct {
    VInt levels[VECTORS];    /* The mip level in fixed point. Its fraction is the trilinear weight of the next level. */
    VInt is_linear[VECTORS]; /* A mask of the lanes that filter linearly. It is set only if both filters are in use. */
    VInt layer_offsets[VECTORS];         /* The byte offset of the array layer or cube face, if `has_layers`. */
    VFloat face_coordinates[2][VECTORS]; /* For a cube, u and v within the face. */
    VFloat taps[VECTORS];                /* How many taps the anisotropic filter averages. */
    VFloat tap_steps[2][VECTORS];        /* How far u and v move from one tap to the next. */

    const TextureUnit *unit;
    BlockCache *cache;     /* Null unless the format has blocks. */
    const uint8_t *texels; /* What the footprints' offsets count from: the unit's texels, or the cache's. */
    const VFloat *coordinates[3];
    const VFloat *reference;      /* What a comparison sampler compares the texels with, or null. */
    const VInt *texel_offsets[3]; /* By axis, the instruction's offset in whole texels, or null if it has none. */
    uint32_t vectors;             /* A bit for each vector that is still to be filtered. */
    uint32_t anisotropic_vectors; /* A bit for each vector in which some lane takes more than one tap. */
    bool is_volume, is_cube, has_layers;

    /* The members below say what all lanes of the batch have in common. They allow shortcuts, which must give the same
     * bits as the general code. */
    bool has_one_level;  /* All lanes read `only_level`. A trilinear filter steps that on for its second level. */
    bool has_two_levels; /* Some lane lies between two mip levels, so the filter is trilinear. If not, `levels` may not
                            be set. */
    uint32_t only_level;
    bool has_linear, has_point; /* Whether any lane uses the linear filter, and whether any uses the point filter. */
    bool is_plain;              /* All lanes use one filter, and find_inner may be used. */
    bool blends_texels;         /* For filter_floats: filter_texels will take what it can. */
    bool decodes_srgb;    /* For filter_bytes: the texels are sRGB, and the shader uses their red, green or blue. */
    int gathered_channel; /* The channel that a Gather instruction reads, or -1 for other instructions. */
} Lookup;

ALWAYS_INLINE AddressMode mode_of(const Lookup *lookup, uint32_t axis) {
    return lookup->is_cube ? ADDRESS_CLAMP : lookup->unit->address[axis];
}

ALWAYS_INLINE bool mirrors(AddressMode mode) { return mode == ADDRESS_MIRROR || mode == ADDRESS_MIRROR_ONCE; }

/* Applies a minimum or maximum filter to two values. As in the shader's own min and max, a NaN loses. */
ALWAYS_INLINE VFloat reduce(Reduction reduction, VFloat a, VFloat b) {
    return v_select(reduction == REDUCE_TO_MINIMUM ? (b < a) | v_is_nan(a) : (b > a) | v_is_nan(a), b, a);
}

ALWAYS_INLINE VFloat offset_coordinate(VFloat u, VInt offset, VInt size) {
    return (VFloat)texel_move((Word)u, (Word)offset, (Word)size);
}

/* Returns the mip level that each lane reads. Without a trilinear weight, the second level is the same as the first. */
ALWAYS_INLINE VInt level_of(const Lookup *lookup, uint32_t vector, bool is_second_level, bool has_one_level) {
    if (has_one_level) return v_int((int32_t)lookup->only_level);
    return (lookup->levels[vector] + (is_second_level ? FRACTION_ONE - 1 : 0)) >> FRACTION_BITS;
}

/* Whether windows (see window.h) are worth looking for. Too few of a minified texture's footprints fit them. */
ALWAYS_INLINE bool tries_windows(const Lookup *lookup) {
    return lookup->has_one_level && !lookup->has_two_levels && !lookup->anisotropic_vectors;
}

/* Finds each lane's cube face or array layer, its mip level and its filter. For IR_SAMPLE_QUERY_LOD it writes the LOD
 * to the step's results instead. */
KERNEL_ABI void PER_ISA(select_mip_levels)(Lookup *lookup, const KernelStep *step, const Executor *executor);

/* The texels that each lane reads in one mip level, in this order: upper left, upper right, lower left, lower right.
 * The point filter reads only the first. A vector is "paired" if in all its lanes each right texel follows the left one
 * in memory, so that one load gets both. */
typedef struct {
    VUint offsets[4][VECTORS];  /* In bytes. A paired vector may lack those of its right texels. */
    VInt fractions[3][VECTORS]; /* By axis. The low byte is the weight of the second texel, in 256ths. */
    VUint next_slice[VECTORS];  /* What to add to the offsets to reach the second slice of a volume. */
    VInt in_border[VECTORS];    /* A bit for each texel that takes the border colour: four for each of two slices. */
    VInt at_corner[VECTORS];    /* The bit of the texel, if any, that would lie beyond a corner of a seamless cube. */
    TexelRequest requests[4][VECTORS]; /* For a format with blocks, the texels from which the offsets are found. */
    uint32_t corner_vectors;           /* A bit for each vector that has such a texel. */
    uint32_t paired_vectors;           /* A bit for each paired vector. */
    uint32_t row_vectors;    /* A bit for each that is not, but only because it does not keep to `shared_pitch`. */
    uint32_t border_vectors; /* A bit for each vector that has a texel in the border. */
    uint32_t shared_pitch;   /* If not 0, the bytes from the upper texels to the lower ones in every paired vector. */

    /* Along how many axes the texels are blended. An axis on which no lane has a weight is left out. If one is left,
     * the first two texels that are fetched and the first fraction lie along it, and `is_vertical` says which it is. */
    uint32_t blended_axes;
    bool is_vertical;
} BilinearFootprint;

/* Sets texel `which` of a vector's footprint. `slice` is the offset of its mip level, layer and slice. */
ALWAYS_INLINE void place_texel(BilinearFootprint *footprint, const Lookup *lookup, uint32_t which, uint32_t vector,
                               VInt slice, VInt x, VInt y, VInt pitch) {
    if (lookup->cache)
        footprint->requests[which][vector] = (TexelRequest){(VUint)(x | y << 16), (VUint)slice, (VUint)pitch};
    else
        footprint->offsets[which][vector] = (VUint)(slice + y * pitch + x * lookup->unit->texel_bytes);
}

/* Finds each lane's 2 by 2 texels and weights in the lookup's first mip level, or in a trilinear filter's second. It
 * leaves out an axis without weights only if `may_skip_axes`. */
KERNEL_ABI void PER_ISA(find_footprint)(BilinearFootprint *footprint, const Lookup *lookup, bool is_second_level,
                                        bool may_skip_axes);
/* Turns a lookup of a volume into one of an array, which has more shortcuts. It must use only the point filter and one
 * mip level, and have no border along z. */
KERNEL_ABI void PER_ISA(take_slices_as_layers)(Lookup *lookup);
/* For a seamless cube, moves the footprint's texels that lie beyond an edge of their face to the neighbouring face. */
KERNEL_ABI void PER_ISA(cross_cube_edges)(BilinearFootprint *footprint, const Lookup *lookup, uint32_t vectors,
                                          bool is_second_level);

/* Filters texels whose channels are UNORM and have up to 8 bits. This includes the anisotropic filter. */
KERNEL_ABI void PER_ISA(filter_bytes)(Lookup *lookup, const TupleResults *results);
/* Filters texels of any format, and does all comparisons and gathers. It leaves the lookup as it found it. */
KERNEL_ABI void PER_ISA(filter_floats)(Lookup *lookup, const TupleResults *results);

/* One 32-bit word of each of the four texels of each vector's footprint. The point filter fills only the first. */
typedef VUint BilinearTexels[VECTORS][4];
typedef BilinearTexels FootprintWords[4]; /* The BilinearTexels of each word of a texel of up to 16 bytes. */
/* For a lookup with one mip level, reads the texels of the vectors that need only one window (see window.h).
 * Returns a bit for each vector that it read. */
KERNEL_ABI uint32_t PER_ISA(read_windows)(BilinearTexels *texels, BilinearFootprint *footprint, const Lookup *lookup);
KERNEL_ABI void PER_ISA(locate_footprints)(BilinearFootprint *footprint, const Lookup *lookup);
/* Reads the footprints of the given vectors. `words` has an element for each word of a texel. The bytes of a word that
 * lie beyond a narrow texel may hold anything. */
KERNEL_ABI void PER_ISA(fetch_footprints)(BilinearTexels *words, const Lookup *lookup,
                                          const BilinearFootprint *footprint, uint32_t vectors);
/* Finds and reads all the lookup's footprints in one mip level, from windows where it can. */
KERNEL_ABI void PER_ISA(fetch_level)(BilinearTexels *words, BilinearFootprint *footprint, Lookup *lookup,
                                     bool is_second_level);

/* Reads and filters the paired vectors of a texture with four half or single floats, if `blends_texels` is set. Returns
 * a bit for each vector that it filtered. */
KERNEL_ABI uint32_t PER_ISA(filter_texels)(const TupleResults *results, const Lookup *lookup,
                                           const BilinearFootprint *footprint);

ALWAYS_INLINE VFloat weight_of(VInt fraction) { return (VFloat)texel_weight((Word)fraction); }

/* The state of an anisotropic filter, which averages evenly spaced taps that are each bilinear or trilinear. A lane
 * with one tap gets the same bits as it would without anisotropy, so its neighbours cannot change its result. */
typedef struct {
    VFloat coordinates[2][VECTORS];
    const VFloat *centers[2];
} TapWalk;

/* Points the lookup at tap `tap`. Returns a bit for each vector that has a further tap. */
ALWAYS_INLINE uint32_t walk_to_tap(TapWalk *walk, Lookup *lookup, uint32_t tap) {
    for (uint32_t i = 0; !tap && i < 2; i++) {
        walk->centers[i] = lookup->coordinates[i];
        lookup->coordinates[i] = walk->coordinates[i];
    }
    uint32_t unfinished = 0;
    FOR_EACH_BIT (vector, lookup->vectors) {
        VFloat distance = (float)tap + 0.5f - 0.5f * lookup->taps[vector];
        UNROLL for (uint32_t i = 0; i < 2; i++) {
            walk->coordinates[i][vector] = walk->centers[i][vector] + lookup->tap_steps[i][vector] * distance;
        }
        unfinished |= (uint32_t)v_any(lookup->taps[vector] > (float)tap + 1) << vector;
    }
    return unfinished;
}

/* Reads 2 by 2 four-byte texels for each lane of one vector, with one 64-bit load for each row. Each right texel must
 * follow its left one in memory (see BilinearFootprint's `paired_vectors`). */
ALWAYS_INLINE void gather_paired(VUint words[4], const uint8_t *texels, const BilinearFootprint *footprint,
                                 size_t shared_pitch, size_t vector) {
    if (shared_pitch) {
        v_gather_squares_at(texels, texels + shared_pitch, &footprint->offsets[0][vector], words);
        return;
    }
    v_gather_pairs_at(texels, &footprint->offsets[0][vector], &words[0], &words[1]);
    v_gather_pairs_at(texels, &footprint->offsets[2][vector], &words[2], &words[3]);
}

/* Moves a vector's texels by a number of bytes, to another slice. */
ALWAYS_INLINE void move_footprint(BilinearFootprint *footprint, const Lookup *lookup, uint32_t vector, VUint bytes) {
    uint32_t step = !(footprint->paired_vectors >> vector & 1) ? 1 : footprint->shared_pitch || lookup->cache ? 4 : 2;
    for (uint32_t i = 0; i < 4; i += step)
        *(lookup->cache ? &footprint->requests[i][vector].slice : &footprint->offsets[i][vector]) += bytes;
}

/* Makes the footprint describe the second of the two slices that a volume's filter blends. */
static inline void move_to_next_slice(BilinearFootprint *footprint, const Lookup *lookup) {
    FOR_EACH_BIT (vector, lookup->vectors) move_footprint(footprint, lookup, vector, footprint->next_slice[vector]);
    FOR_EACH_BIT (vector, footprint->border_vectors) footprint->in_border[vector] >>= 4;
    if (lookup->cache) PER_ISA(locate_footprints)(footprint, lookup);
}
