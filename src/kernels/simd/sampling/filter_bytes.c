/* Point, bilinear and trilinear filtering of textures whose texels have four channels of 8 bits. Most compressed
 * textures come here too, as decoded copies. */
#include "kernels/simd/sampling/filter_bytes.h"
#include "kernels/channel.h"

/* Returns the sampler's border colour, as a texel of the texture's format. */
static uint32_t pack_border(const TextureUnit *unit) {
    VUint word = v_uint(0);
    for (uint32_t i = 0; i < 4; i++) {
        VFloat value = v_float(unit->border[i]);
        if (format_stores(&unit->channels[i]))
            word |= channel_pack(unit->srgb && i < 3 ? channel_to_srgb(value) : value, CHANNEL_UNORM,
                                 unit->channels[i].offset, 8);
    }
    return word[0];
}

/* Reads the footprints' texels, and puts the border colour in where it applies. */
static void gather(BilinearTexels texels, const Lookup *lookup, const BilinearFootprint *footprint, uint32_t vectors) {
    PER_ISA(gather_footprints)(texels, lookup, footprint, vectors);
    if (LIKELY(!footprint->border_vectors)) return;
    VUint border = v_uint(pack_border(lookup->unit));
    FOR_EACH_BIT (vector, footprint->border_vectors)
        for (uint32_t i = 0; i < (lookup->has_linear ? 4 : 1); i++)
            texels[vector][i] = v_choose_bits((footprint->in_border[vector] & 1 << i) != 0, border, texels[vector][i]);
}

ALWAYS_INLINE void filter_footprints(FixedTexels *result, BilinearTexels texels, const BilinearFootprint *footprint,
                                     uint32_t vectors, bool is_linear, bool srgb) {
    FOR_EACH_BIT (vector, vectors)
        result[vector] = filter_bilinear(texels[vector], footprint->fractions[0][vector],
                                         footprint->fractions[1][vector], is_linear, is_linear, srgb);
}

/* Filters the vectors that filter_paired cannot: those whose right texels don't follow the left ones in memory, that
 * touch the border or that use the point filter. It reads all texels before it blends. */
static KERNEL_ABI __attribute__((noinline)) void filter_gathered(FixedTexels *result, const Lookup *lookup,
                                                                 const BilinearFootprint *footprint, uint32_t vectors) {
    BilinearTexels texels;
    gather(texels, lookup, footprint, vectors);
    if (lookup->has_linear && !lookup->decodes_srgb)
        filter_footprints(result, texels, footprint, vectors, true, false);
    else if (lookup->has_linear)
        filter_footprints(result, texels, footprint, vectors, true, true);
    else
        filter_footprints(result, texels, footprint, vectors, false, lookup->decodes_srgb);
}

/* Filters the usual vectors, in which each right texel follows its left one in memory. They are blended as they are
 * read, which costs little more than the reading. */
ALWAYS_INLINE void filter_paired(FixedTexels *result, const uint8_t *texels, const BilinearFootprint *footprint,
                                 uint32_t vectors, size_t shared_pitch, bool srgb) {
    FOR_EACH_BIT (vector, vectors) {
        VUint words[4];
        gather_paired(words, texels, footprint, shared_pitch, vector);
        result[vector] =
            filter_bilinear(words, footprint->fractions[0][vector], footprint->fractions[1][vector], true, true, srgb);
    }
}

/* Filters within one 2D image: a mip level, or one slice of a volume's mip level. */
static KERNEL_ABI void filter_slice(FixedTexels *result, const Lookup *lookup, const BilinearFootprint *footprint) {
    uint32_t paired = lookup->has_linear ? footprint->paired_vectors & ~footprint->border_vectors : 0;
    if (lookup->decodes_srgb)
        filter_paired(result, lookup->unit->texels, footprint, paired, footprint->shared_pitch, true);
    else if (footprint->shared_pitch)
        filter_paired(result, lookup->unit->texels, footprint, paired, footprint->shared_pitch, false);
    else
        filter_paired(result, lookup->unit->texels, footprint, paired, 0, false);
    if (paired != lookup->vectors) filter_gathered(result, lookup, footprint, lookup->vectors ^ paired);
}

/* Filters within one mip level. In a volume, that takes a blend of two slices. */
static KERNEL_ABI void filter_level(FixedTexels *result, const Lookup *lookup, bool is_second_level) {
    BilinearFootprint footprint;
    PER_ISA(find_footprint)(&footprint, lookup, is_second_level);
    filter_slice(result, lookup, &footprint);
    if (!lookup->is_volume || !lookup->has_linear) return;

    FixedTexels next[VECTORS];
    move_to_next_slice(&footprint, lookup->vectors);
    filter_slice(next, lookup, &footprint);
    FOR_EACH_BIT (vector, lookup->vectors)
        result[vector] = blend_bytes(result[vector], next[vector], footprint.fractions[2][vector]);
}

void PER_ISA(filter_bytes)(Lookup *lookup, const TupleResults *results) {
    const TextureUnit *unit = lookup->unit;

    /* Put the results in the order of the texel's bytes, and fill in the channels that the format lacks. */
    TupleResults by_byte = {0};
    UNROLL for (uint32_t i = 0; i < 4; i++) {
        if (format_stores(&unit->channels[i])) {
            by_byte.components[unit->channels[i].offset / 8] = results->components[i];
        } else if (results->components[i]) {
            FOR_EACH_BIT (vector, lookup->vectors) results->components[i][vector] = v_float(unit->absent[i]);
        }
    }
    lookup->decodes_srgb = unit->srgb && (by_byte.components[0] || by_byte.components[1] || by_byte.components[2]);

    if (LANES == 16 && lookup->has_one_level) lookup->vectors ^= PER_ISA(filter_windows)(lookup, &by_byte);
    if (!lookup->vectors) return;

    const TupleResults to = by_byte;
    FixedTexels first[VECTORS], second[VECTORS];
    filter_level(first, lookup, false);
    if (lookup->has_two_levels) {
        /* The trilinear filter blends in the next mip level, by the fraction of the LOD. */
        filter_level(second, lookup, true);
        FOR_EACH_BIT (vector, lookup->vectors)
            write_floats(&to, vector, blend_bytes(first[vector], second[vector], lookup->levels[vector]));
    } else {
        write_vectors(&by_byte, lookup->vectors, first);
    }
}
