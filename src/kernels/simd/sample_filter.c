/* Reads the footprints' texels and blends them. Four channels of 8 bits are blended in 16-bit lanes, two channels to a
 * vector; everything else is unpacked to floats first. */
#include "kernels/channel.h"
#include "kernels/simd/sample.h"

/* Of a vector's four texels, or only the first. */
ALWAYS_INLINE void gather_words(VUint words[4], const uint8_t *texels, const Footprint *footprint, uint32_t vector,
                                bool is_linear) {
    if (is_linear && LIKELY(footprint->paired_vectors >> vector & 1)) {
        v_gather_pairs_at(texels, &footprint->offsets[0][vector], &words[0], &words[1]);
        v_gather_pairs_at(texels, &footprint->offsets[2][vector], &words[2], &words[3]);
        return;
    }
    NO_UNROLL for (uint32_t i = 0; i < (is_linear ? 4 : 1); i++) {
        VUint word = v_gather_at(texels, &footprint->offsets[i][vector]);
        UNROLL for (uint32_t j = 0; j < 4; j++) words[j] = i == j ? word : words[j];
    }
}

/* Bytes 0 and 2, and bytes 1 and 3, each with eight bits of fraction. */
typedef struct {
    VShort even, odd;
} Bytes;

ALWAYS_INLINE VShort twice(VInt fraction) { return (VShort)(fraction | fraction << 16); }

/* Exact where the two are equal. */
ALWAYS_INLINE Bytes blend_bytes(Bytes a, Bytes b, VInt fraction) {
    VShort weight = twice(fraction) << FRACTION_BITS;
    return (Bytes){a.even - v_multiply_high(a.even, weight) + v_multiply_high(b.even, weight),
                   a.odd - v_multiply_high(a.odd, weight) + v_multiply_high(b.odd, weight)};
}

ALWAYS_INLINE Bytes blend_words(VUint a, VUint b, VInt fraction) {
    VShort right = twice(fraction), left = FRACTION_ONE - right;
    return (Bytes){((VShort)a & 0xff) * left + ((VShort)b & 0xff) * right,
                   ((VShort)a >> 8) * left + ((VShort)b >> 8) * right};
}

ALWAYS_INLINE Bytes filter_slice_of_bytes(const uint8_t *texels, const Footprint *footprint, uint32_t vector,
                                          bool is_linear) {
    VUint words[4] = {0};
    gather_words(words, texels, footprint, vector, is_linear);
    if (!is_linear) return (Bytes){(VShort)words[0] << 8, (VShort)words[0] & 0xff00};
    VInt across = footprint->fractions[0][vector];
    return blend_bytes(blend_words(words[0], words[1], across), blend_words(words[2], words[3], across),
                       footprint->fractions[1][vector]);
}

ALWAYS_INLINE void move_to_next_slice(Footprint *footprint, uint32_t vector) {
    UNROLL for (uint32_t i = 0; i < 4; i++) footprint->offsets[i][vector] += footprint->next_slice[vector];
    footprint->in_border[vector] >>= 4;
}

ALWAYS_INLINE void filter_level_of_bytes(Bytes *restrict result, const Lookup *lookup, Footprint *restrict footprint,
                                         uint32_t vectors, bool is_linear) {
    const uint8_t *texels = lookup->unit->texels;
    FOR_EACH_BIT (vector, vectors) result[vector] = filter_slice_of_bytes(texels, footprint, vector, is_linear);
    FOR_EACH_BIT (vector, is_linear && lookup->is_volume ? vectors : 0) {
        move_to_next_slice(footprint, vector);
        result[vector] = blend_bytes(result[vector], filter_slice_of_bytes(texels, footprint, vector, true),
                                     footprint->fractions[2][vector]);
    }
}

static void filter_bytes(const Lookup *lookup, Footprint footprints[2], const Results *results) {
    Bytes levels[2][VECTORS];
    for (uint32_t level = 0; level < (lookup->two_level_vectors ? 2 : 1); level++) {
        uint32_t vectors = level ? lookup->two_level_vectors & lookup->vectors : lookup->vectors;
        if (lookup->has_linear)
            filter_level_of_bytes(levels[level], lookup, &footprints[level], vectors, true);
        else
            filter_level_of_bytes(levels[level], lookup, &footprints[level], vectors, false);
    }
    FOR_EACH_BIT (vector, lookup->two_level_vectors & lookup->vectors)
        levels[0][vector] = blend_bytes(levels[0][vector], levels[1][vector], lookup->level_fraction[vector]);

    Results by_byte = {0};
    for (uint32_t i = 0; i < 4; i++)
        if (format_stores(&lookup->unit->channels[i]))
            by_byte.components[lookup->unit->channels[i].offset / 8] = results->components[i];
    FOR_EACH_BIT (vector, lookup->vectors) {
        VUint even = (VUint)levels[0][vector].even, odd = (VUint)levels[0][vector].odd;
        SET_RESULTS(by_byte, vector, i,
                    v_to_float((VInt)(i < 2 ? (i ? odd : even) & 0xffff : (i == 3 ? odd : even) >> 16)) *
                        (1.0f / 255 / FRACTION_ONE));
    }
}

/* Rows are padded to four bytes, so a smaller texel can be read as part of an aligned word. */
ALWAYS_INLINE void gather_texels(VUint words[4], const uint8_t *texels, const VUint *offsets, uint32_t bytes) {
    if (bytes < 4) {
        words[0] = v_gather(texels, *offsets & ~3u) >> (*offsets & 3) * 8;
    } else if (bytes == 8) {
        v_gather_pairs_at(texels, offsets, &words[0], &words[1]);
    } else if (bytes == 16) {
        V_LOAD_RECORDS(words, lane, texels + ((const uint32_t *)offsets)[lane]);
    } else {
        for (uint32_t i = 0; i < bytes / 4; i++) words[i] = v_gather_at(texels + 4 * i, offsets);
    }
}

ALWAYS_INLINE VFloat compare_texel(const TextureUnit *unit, VFloat reference, VFloat texel) {
    if (unit->channels[0].type == CHANNEL_UNORM) reference = v_clamp(reference, 0, 1);
    VInt outcome =
        ((reference < texel) & PASS_LESS) | ((reference == texel) & PASS_EQUAL) | ((reference > texel) & PASS_GREATER);
    return v_keep((outcome & unit->passing) != 0, v_float(1));
}

/* A weight of 0 leaves even an infinite neighbour out. */
ALWAYS_INLINE VFloat blend_floats(VFloat a, VFloat b, VInt fraction) {
    return v_select(fraction != 0, v_lerp(a, b, v_to_float(fraction) * (1.0f / FRACTION_ONE)), a);
}

#define EACH_TEXEL(i) UNROLL for (uint32_t i = 0; i < (is_linear ? 4 : 1); i++)

ALWAYS_INLINE void unpack_texels(VFloat values[4], const Lookup *lookup, const Footprint *footprint, uint32_t vector,
                                 VUint words[4][4], uint32_t channel, bool is_linear) {
    const TextureUnit *unit = lookup->unit;
    FormatChannel stored = unit->channels[channel];
    uint32_t word = stored.offset / 32, shift = stored.offset % 32;
    if (stored.type == CHANNEL_UNORM)
        EACH_TEXEL(i) values[i] = channel_unpack(words[i][word], CHANNEL_UNORM, shift, stored.bits);
    else if (!format_stores(&stored))
        EACH_TEXEL(i) values[i] = v_float(unit->absent[channel]);
    else
        EACH_TEXEL(i) values[i] = channel_unpack(words[i][word], stored.type, shift, stored.bits);
    if (unit->srgb && channel < 3) EACH_TEXEL(i) values[i] = channel_from_srgb(values[i]);
    if (footprint->has_border)
        EACH_TEXEL(i)
        values[i] = v_select((footprint->in_border[vector] & 1 << i) != 0, v_float(unit->border[channel]), values[i]);
    if (lookup->reference) EACH_TEXEL(i) values[i] = compare_texel(unit, lookup->reference[vector], values[i]);
}

ALWAYS_INLINE void filter_slice_of_floats(VFloat result[4], const Lookup *lookup, const Footprint *footprint,
                                          uint32_t vector, uint32_t channels, bool is_linear) {
    const TextureUnit *unit = lookup->unit;
    VUint words[4][4];
    if (unit->texel_bytes == 4) {
        VUint only_words[4] = {0};
        gather_words(only_words, unit->texels, footprint, vector, is_linear);
        EACH_TEXEL(i) words[i][0] = only_words[i];
    } else {
        NO_UNROLL for (uint32_t i = 0; i < (is_linear ? 4 : 1); i++)
            gather_texels(words[i], unit->texels, &footprint->offsets[i][vector], unit->texel_bytes);
    }
    FOR_EACH_BIT (channel, channels) {
        VFloat values[4];
        unpack_texels(values, lookup, footprint, vector, words, channel, is_linear);
        if (!is_linear) {
            result[channel] = values[0];
        } else if (lookup->gathered_channel >= 0) {
            result[0] = values[2], result[1] = values[3], result[2] = values[1], result[3] = values[0];
        } else {
            VInt across = footprint->fractions[0][vector];
            result[channel] = blend_floats(blend_floats(values[0], values[1], across),
                                           blend_floats(values[2], values[3], across), footprint->fractions[1][vector]);
        }
    }
}

static void filter_slice(VFloat result[4], const Lookup *lookup, const Footprint *footprint, uint32_t vector,
                         uint32_t channels) {
    if (lookup->has_linear)
        filter_slice_of_floats(result, lookup, footprint, vector, channels, true);
    else
        filter_slice_of_floats(result, lookup, footprint, vector, channels, false);
}

static void filter_level_of_floats(VFloat result[4], const Lookup *lookup, Footprint *footprint, uint32_t vector,
                                   uint32_t channels) {
    filter_slice(result, lookup, footprint, vector, channels);
    if (!lookup->is_volume || !lookup->has_linear) return;
    VFloat next[4];
    move_to_next_slice(footprint, vector);
    filter_slice(next, lookup, footprint, vector, channels);
    FOR_EACH_BIT (i, channels) result[i] = blend_floats(result[i], next[i], footprint->fractions[2][vector]);
}

static void filter_floats(const Lookup *lookup, Footprint footprints[2], const Results *results, uint32_t channels) {
    bool gathers = lookup->gathered_channel >= 0, is_one_verdict = lookup->reference && !gathers;
    if (gathers || lookup->reference) channels = 1u << MAX(lookup->gathered_channel, 0);
    FOR_EACH_BIT (vector, lookup->vectors) {
        VFloat first[4], second[4];
        filter_level_of_floats(first, lookup, &footprints[0], vector, channels);
        if (lookup->two_level_vectors >> vector & 1) {
            filter_level_of_floats(second, lookup, &footprints[1], vector, channels);
            FOR_EACH_BIT (i, channels) first[i] = blend_floats(first[i], second[i], lookup->level_fraction[vector]);
        }
        SET_RESULTS(*results, vector, i, first[is_one_verdict ? 0 : i]);
    }
}

void PER_ISA(filter)(const Lookup *lookup, const Results *results) {
    const TextureUnit *unit = lookup->unit;
    Footprint footprints[2];
    PER_ISA(find_footprint)(&footprints[0], lookup, lookup->vectors, false);
    if (lookup->two_level_vectors)
        PER_ISA(find_footprint)(&footprints[1], lookup, lookup->two_level_vectors & lookup->vectors, true);
    uint32_t wanted = 0, absent = 0;
    UNROLL for (uint32_t i = 0; i < 4; i++) {
        wanted |= (uint32_t)(results->components[i] != NULL) << i;
        absent |= (uint32_t)!format_stores(&unit->channels[i]) << i;
    }
    bool is_plain = !footprints[0].has_border && !lookup->reference && lookup->gathered_channel < 0;
    if (!is_plain || !unit->has_byte_channels) {
        filter_floats(lookup, footprints, results, wanted);
        return;
    }
    filter_bytes(lookup, footprints, results);
    FOR_EACH_BIT (i, wanted & absent) {
        UNROLL for (uint32_t vector = 0; vector < VECTORS; vector++) results->components[i][vector] =
            v_float(unit->absent[i]);
    }
}
