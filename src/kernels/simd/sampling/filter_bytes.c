/* Point, bilinear and trilinear filtering of textures whose channels are UNORM and have up to 8 bits. Most compressed
 * formats decode to such texels. */
#include "kernels/simd/sampling/filter_bytes.h"

/* Returns the byte of a texel, as the filter sees it, that holds a channel. */
ALWAYS_INLINE uint32_t byte_of(const TextureUnit *unit, uint32_t channel) {
    return unit->widens_to_bytes ? channel : unit->channels[channel].offset / 8u;
}

/* Returns the sampler's border colour as a texel. */
static uint32_t pack_border(const TextureUnit *unit) {
    uint32_t word = 0;
    for (uint32_t i = 4; i--;) {
        if (!format_stores(&unit->channels[i])) continue;
        VFloat value = v_float(unit->border[i]);
        uint32_t shift = 8 * byte_of(unit, i);
        word = (word & ~(0xffu << shift)) |
               channel_pack(unit->srgb && i < 3 ? channel_to_srgb(value) : value, CHANNEL_UNORM, shift, 8)[0];
    }
    return word;
}

/* Widens the first `count` texels of each footprint from one or two bytes to four, two texels at a time. */
static void widen_texels(BilinearTexels texels, const TextureUnit *unit, uint32_t vectors, uint32_t count) {
    FormatChannel stored[4];
    memcpy(stored, unit->channels, sizeof stored);
    FOR_EACH_BIT (vector, vectors) {
        for (uint32_t left = 0; left < count; left += 2) {
            VUint *pair = texels[vector] + left;
            VShort packed = (VShort)((pair[0] & 0xffff) | pair[count > 1] << 16), channels[4];
            UNROLL for (uint32_t i = 0; i < 4; i++) {
                channels[i] = widen_to_byte(packed >> stored[i].offset & v_short((uint16_t)low_bits(stored[i].bits)),
                                            stored[i].bits);
            }
            join_channels(pair, channels);
        }
    }
}

/* Puts in the border colour, and the texels that are missing at a cube's corners. Direct3D allows such a texel to be
 * the mean of the two beside it. */
static void replace_texels(BilinearTexels texels, const Lookup *lookup, const BilinearFootprint *footprint,
                           uint32_t count) {
    VUint border = v_uint(footprint->border_vectors ? pack_border(lookup->unit) : 0);
    FOR_EACH_BIT (vector, footprint->border_vectors)
        for (uint32_t i = 0; i < count; i++)
            texels[vector][i] = v_choose_bits((footprint->in_border[vector] & 1 << i) != 0, border, texels[vector][i]);
    FOR_EACH_BIT (vector, footprint->corner_vectors)
        for (uint32_t i = 0; i < count; i++) {
            VUint a = texels[vector][i ^ 1], b = texels[vector][i ^ 2], mean = (a | b) - ((a ^ b) >> 1 & 0x7f7f7f7f);
            texels[vector][i] = v_choose_bits((footprint->at_corner[vector] & 1 << i) != 0, mean, texels[vector][i]);
        }
}

ALWAYS_INLINE void filter_footprints(FixedTexels *result, BilinearTexels texels, const BilinearFootprint *footprint,
                                     uint32_t vectors, uint32_t axes, bool srgb) {
    FOR_EACH_BIT (vector, vectors)
        result[vector] = filter_bilinear(texels[vector], footprint->fractions[0][vector],
                                         footprint->fractions[1][vector], axes > 0, axes > 1, srgb);
}

/* Filters texels that have been fetched, along the footprint's `blended_axes`. */
static KERNEL_ABI void filter_fetched(FixedTexels *result, BilinearTexels texels, const Lookup *lookup,
                                      const BilinearFootprint *footprint, uint32_t vectors) {
    uint32_t axes = footprint->blended_axes;
    if (lookup->unit->widens_to_bytes) widen_texels(texels, lookup->unit, vectors, 1u << axes);
    if (UNLIKELY(footprint->border_vectors | footprint->corner_vectors))
        replace_texels(texels, lookup, footprint, 1u << axes);

    if (axes == 2 && !lookup->decodes_srgb)
        filter_footprints(result, texels, footprint, vectors, 2, false);
    else if (axes == 2)
        filter_footprints(result, texels, footprint, vectors, 2, true);
    else if (axes == 1)
        filter_footprints(result, texels, footprint, vectors, 1, lookup->decodes_srgb);
    else
        filter_footprints(result, texels, footprint, vectors, 0, lookup->decodes_srgb);
}

/* Filters the vectors that filter_paired cannot: those whose texels are narrow, whose right texels don't follow the
 * left ones in memory, that touch the border or that use the point filter. It reads all texels before it blends. */
static KERNEL_ABI __attribute__((noinline)) void filter_gathered(FixedTexels *result, const Lookup *lookup,
                                                                 const BilinearFootprint *footprint, uint32_t vectors) {
    BilinearTexels texels;
    PER_ISA(fetch_footprints)(&texels, lookup, footprint, vectors);
    filter_fetched(result, texels, lookup, footprint, vectors);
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
    bool has_squares = lookup->unit->texel_bytes == 4 && footprint->blended_axes == 2;
    uint32_t paired = has_squares ? footprint->paired_vectors & ~footprint->border_vectors : 0;
    if (lookup->decodes_srgb)
        filter_paired(result, lookup->texels, footprint, paired, footprint->shared_pitch, true);
    else if (footprint->shared_pitch)
        filter_paired(result, lookup->texels, footprint, paired, footprint->shared_pitch, false);
    else
        filter_paired(result, lookup->texels, footprint, paired, 0, false);
    if (paired == lookup->vectors) return;

    uint32_t rows = has_squares && !lookup->decodes_srgb ? footprint->row_vectors & ~footprint->border_vectors : 0;
    filter_paired(result, lookup->texels, footprint, rows, 0, false);
    if ((paired | rows) != lookup->vectors) filter_gathered(result, lookup, footprint, lookup->vectors ^ paired ^ rows);
}

/* Filters within one mip level, without fused windows. In a volume, that takes a blend of two slices. */
static KERNEL_ABI __attribute__((noinline)) void filter_footprint(FixedTexels *result, Lookup *lookup,
                                                                  bool is_second_level) {
    BilinearFootprint footprint;
    if (lookup->unit->texel_bytes == 4) {
        PER_ISA(find_footprint)(&footprint, lookup, is_second_level, true);
        filter_slice(result, lookup, &footprint);
    } else {
        BilinearTexels texels;
        PER_ISA(fetch_level)(&texels, &footprint, lookup, is_second_level);
        filter_fetched(result, texels, lookup, &footprint, lookup->vectors);
    }
    if (!lookup->is_volume || !lookup->has_linear) return;

    FixedTexels next[VECTORS];
    move_to_next_slice(&footprint, lookup);
    filter_slice(next, lookup, &footprint);
    FOR_EACH_BIT (vector, lookup->vectors)
        result[vector] = blend_bytes(result[vector], next[vector], footprint.fractions[2][vector]);
}

ALWAYS_INLINE void filter_level(FixedTexels *result, Lookup *lookup, bool is_second_level) {
    const uint32_t vectors = lookup->vectors;
    lookup->only_level += is_second_level;
    if (LANES > 4 && tries_windows(lookup) && lookup->unit->texel_bytes == 4)
        lookup->vectors ^= PER_ISA(filter_windows)(result, lookup);
    if (lookup->vectors) filter_footprint(result, lookup, is_second_level);
    lookup->only_level -= is_second_level;
    lookup->vectors = vectors;
}

/* Sums the taps of the anisotropic filter exactly, in integers. A vector drops out once all its lanes have had theirs.
 */
static KERNEL_ABI __attribute__((noinline)) void filter_anisotropically(const TupleResults *by_byte, Lookup *lookup) {
    const uint32_t vectors = lookup->vectors;
    VUint sums[VECTORS][4] = {0};
    FixedTexels texels[VECTORS], second[VECTORS];
    TapWalk walk;
    for (uint32_t tap = 0; lookup->vectors; tap++) {
        uint32_t unfinished = walk_to_tap(&walk, lookup, tap);
        filter_level(texels, lookup, false);
        if (lookup->has_two_levels) filter_level(second, lookup, true);
        FOR_EACH_BIT (vector, lookup->vectors) {
            if (lookup->has_two_levels)
                texels[vector] = blend_bytes(texels[vector], second[vector], lookup->levels[vector]);
            Word counts = (Word)(lookup->taps[vector] > (float)tap);
            FixedTexels counted = {texels[vector].even & counts, texels[vector].odd & counts};
            UNROLL for (uint32_t i = 0; i < 4; i++) sums[vector][i] += fixed_channel(counted, i);
        }
        lookup->vectors = unfinished;
    }
    lookup->vectors = vectors;
    FOR_EACH_BIT (vector, vectors)
        SET_RESULTS(*by_byte, vector, i,
                    fraction_of_fixed(w_div(w_to_float(sums[vector][i]), (Word)lookup->taps[vector])));
}

void PER_ISA(filter_bytes)(Lookup *lookup, const TupleResults *results) {
    const TextureUnit *unit = lookup->unit;

    /* Put the results in the order of the texel's bytes, and fill in the channels that the format lacks. In a luminance
     * format several results come from one byte, and all but the first are copies. */
    TupleResults by_byte = {0};
    uint32_t copies = 0;
    UNROLL for (uint32_t i = 0; i < 4; i++) {
        if (!results->components[i]) continue;
        if (!format_stores(&unit->channels[i]))
            FOR_EACH_BIT (vector, lookup->vectors) results->components[i][vector] = v_float(unit->absent[i]);
        else if (by_byte.components[byte_of(unit, i)])
            copies |= 1u << i;
        else
            by_byte.components[byte_of(unit, i)] = results->components[i];
    }
    lookup->decodes_srgb = unit->srgb && (by_byte.components[0] || by_byte.components[1] || by_byte.components[2]);

    FixedTexels first[VECTORS], second[VECTORS];
    if (lookup->anisotropic_vectors) {
        filter_anisotropically(&by_byte, lookup);
    } else if (lookup->has_two_levels) {
        /* The trilinear filter blends in the next mip level, by the fraction of the LOD. */
        const TupleResults to = by_byte;
        filter_level(first, lookup, false);
        filter_level(second, lookup, true);
        FOR_EACH_BIT (vector, lookup->vectors)
            write_floats(&to, vector, blend_bytes(first[vector], second[vector], lookup->levels[vector]));
    } else {
        filter_level(first, lookup, false);
        write_vectors(&by_byte, lookup->vectors, first);
    }
    FOR_EACH_BIT (i, copies)
        FOR_EACH_BIT (vector, lookup->vectors) results->components[i][vector] = by_byte.components[0][vector];
}
