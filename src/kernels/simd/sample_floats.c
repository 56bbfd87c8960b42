/* Filters texels of any format, as floats. A slice's raw texels are gathered first, and then each channel is unpacked
 * and blended in a loop that is compiled for its type. */
#include "kernels/channel.h"
#include "kernels/simd/sample.h"

typedef Squares Texels[4]; /* By word of the texel. */

/* Rows are padded to four bytes, so a smaller texel can be read as part of an aligned word. */
static KERNEL_ABI void gather_one(Texels texels, const TextureUnit *unit, const VUint *offsets, uint32_t vector,
                                  uint32_t which) {
    const uint8_t *base = unit->texels;
    VUint words[4];
    if (unit->texel_bytes < 4) {
        texels[0][vector][which] = v_gather(base, *offsets & ~3u) >> (*offsets & 3) * 8;
    } else if (unit->texel_bytes == 8) {
        v_gather_pairs_at(base, offsets, &texels[0][vector][which], &texels[1][vector][which]);
    } else if (unit->texel_bytes == 16) {
        V_LOAD_RECORDS(words, lane, base + ((const uint32_t *)offsets)[lane]);
        UNROLL for (uint32_t i = 0; i < 4; i++) texels[i][vector][which] = words[i];
    } else {
        for (uint32_t i = 0; i < unit->texel_bytes / 4u; i++)
            texels[i][vector][which] = v_gather_at(base + 4 * i, offsets);
    }
}

static KERNEL_ABI void gather_row(Texels texels, const TextureUnit *unit, const VUint *offsets, uint32_t vector,
                                  uint32_t left) {
    VUint words[4];
    if (unit->texel_bytes == 2) {
        words[0] = v_gather_at(unit->texels, offsets);
        texels[0][vector][left] = words[0];
        texels[0][vector][left + 1] = words[0] >> 16;
    } else if (unit->texel_bytes == 8) {
        V_LOAD_RECORDS(words, lane, unit->texels + ((const uint32_t *)offsets)[lane]);
        UNROLL for (uint32_t i = 0; i < 4; i++) texels[i % 2][vector][left + i / 2] = words[i];
    } else {
        V_SPILL(right, *offsets + unit->texel_bytes);
        gather_one(texels, unit, offsets, vector, left);
        gather_one(texels, unit, &right.vector, vector, left + 1);
    }
}

static void gather_texels(Texels texels, const Lookup *lookup, const Footprint *footprint, uint32_t vectors) {
    const TextureUnit *unit = lookup->unit;
    if (unit->texel_bytes == 4) {
        PER_ISA(gather_squares)(texels[0], lookup, footprint, vectors);
        return;
    }
    FOR_EACH_BIT (vector, vectors) {
        bool is_paired = footprint->paired_vectors >> vector & 1;
        if (!lookup->has_linear)
            gather_one(texels, unit, &footprint->offsets[0][vector], vector, 0);
        else
            for (uint32_t i = 0; i < 4; i += 1 + is_paired)
                (is_paired ? gather_row : gather_one)(texels, unit, &footprint->offsets[i][vector], vector, i);
    }
}

/* A weight of 0 leaves even an infinite neighbour out. */
ALWAYS_INLINE VFloat blend_floats(VFloat a, VFloat b, VInt fraction) {
    fraction &= FRACTION_ONE - 1;
    return v_select(fraction != 0, v_lerp(a, b, v_to_float(fraction) * (1.0f / FRACTION_ONE)), a);
}

typedef struct {
    const Lookup *lookup;
    const Footprint *footprint;
    VUint (*words)[4];
    uint32_t vectors, index;
    FormatChannel stored;
    const Results *results;
} Channel;

/* What is fixed when a variant is compiled. A type or a width of 0 is read from the channel. */
typedef struct {
    ChannelType type;
    uint32_t bits;
    bool is_linear, may_decode, may_compare, may_do_rest;
} Variant;

ALWAYS_INLINE VFloat compare_texel(uint32_t passing, VFloat reference, VFloat texel) {
    VInt passes = ((reference < texel) & -(int32_t)(passing & PASS_LESS)) |
                  ((reference == texel) & -(int32_t)(passing / PASS_EQUAL & 1)) |
                  ((reference > texel) & -(int32_t)(passing / PASS_GREATER & 1));
    return v_keep(passes, v_float(1));
}

#define EACH_TEXEL(i) UNROLL for (uint32_t i = 0; i <= 3u * variant.is_linear; i++)

ALWAYS_INLINE void filter_variant(const Channel *channel, Variant variant) {
    const Lookup *lookup = channel->lookup;
    const Footprint *footprint = channel->footprint;
    const TextureUnit *unit = lookup->unit;
    FormatChannel stored = channel->stored;
    ChannelType type = variant.type ? variant.type : stored.type;
    uint32_t bits = variant.bits ? variant.bits : stored.bits, shift = bits == 32 ? 0 : stored.offset % 32,
             passing = unit->passing;
    bool decodes = variant.may_decode && unit->srgb && channel->index < 3;
    const VFloat *references = variant.may_compare ? lookup->reference : NULL;
    VFloat *result = channel->results->components[channel->index];
    VUint(*words)[4] = channel->words;
    FOR_EACH_BIT (vector, channel->vectors) {
        VFloat values[4];
        EACH_TEXEL(i)
        values[i] = type <= CHANNEL_ZERO ? v_float(unit->absent[channel->index])
                                         : channel_unpack(words[vector][i], type, shift, bits);
        if (decodes) EACH_TEXEL(i) values[i] = channel_from_srgb(values[i]);
        if (variant.may_do_rest && type > CHANNEL_ZERO && (footprint->border_vectors >> vector & 1)) EACH_TEXEL(i)
        values[i] =
            v_select((footprint->in_border[vector] & 1 << i) != 0, v_float(unit->border[channel->index]), values[i]);
        if (references) {
            VFloat reference = type == CHANNEL_UNORM ? v_clamp(references[vector], 0, 1) : references[vector];
            EACH_TEXEL(i) values[i] = compare_texel(passing, reference, values[i]);
        }
        if (!variant.is_linear) {
            result[vector] = values[0];
        } else if (variant.may_do_rest && lookup->gathered_channel >= 0) {
            SET_RESULTS(*channel->results, vector, i, values[i == 0 ? 2 : i == 1 ? 3 : i == 2 ? 1 : 0]);
        } else {
            VInt across = footprint->fractions[0][vector];
            result[vector] = blend_floats(blend_floats(values[0], values[1], across),
                                          blend_floats(values[2], values[3], across), footprint->fractions[1][vector]);
        }
    }
}

ALWAYS_INLINE void filter_type(const Channel *channel, bool is_linear) {
    const Lookup *lookup = channel->lookup;
    FormatChannel stored = channel->stored;
    bool is_plain = !channel->footprint->border_vectors && lookup->gathered_channel < 0;
    if (is_plain && stored.type == CHANNEL_UNORM)
        filter_variant(channel, (Variant){CHANNEL_UNORM, 0, is_linear, true, true, false});
    else if (is_plain && stored.type == CHANNEL_FLOAT && stored.bits == 32)
        filter_variant(channel, (Variant){CHANNEL_FLOAT, 32, is_linear, false, true, false});
    else if (is_plain && stored.type == CHANNEL_FLOAT && stored.bits == 16)
        filter_variant(channel, (Variant){CHANNEL_FLOAT, 16, is_linear, false, true, false});
    else
        filter_variant(channel, (Variant){0, 0, is_linear, true, true, true});
}

static KERNEL_ABI void filter_slice(const Results *results, uint32_t channels, const Lookup *lookup,
                                    const Footprint *footprint, uint32_t vectors) {
    Texels texels;
    gather_texels(texels, lookup, footprint, vectors);
    FOR_EACH_BIT (index, channels) {
        FormatChannel stored = lookup->unit->channels[index];
        Channel channel = {lookup, footprint, texels[stored.offset / 32], vectors, index, stored, results};
        if (lookup->has_linear)
            filter_type(&channel, true);
        else
            filter_type(&channel, false);
    }
}

typedef struct {
    VFloat values[4][VECTORS];
    Results results;
} Spare;

static const Results *spare_results(Spare *spare) {
    for (uint32_t i = 0; i < 4; i++) spare->results.components[i] = spare->values[i];
    return &spare->results;
}

static void blend_in(const Results *results, const Spare *other, uint32_t channels, const VInt *fractions,
                     uint32_t vectors) {
    FOR_EACH_BIT (i, channels) {
        VFloat *result = results->components[i];
        FOR_EACH_BIT (vector, vectors)
            result[vector] = blend_floats(result[vector], other->values[i][vector], fractions[vector]);
    }
}

static KERNEL_ABI void filter_level(const Results *results, uint32_t channels, const Lookup *lookup,
                                    bool is_second_level) {
    Footprint footprint;
    uint32_t vectors = lookup->vectors;
    PER_ISA(find_footprint)(&footprint, lookup, is_second_level);
    filter_slice(results, channels, lookup, &footprint, vectors);
    if (!lookup->is_volume || !lookup->has_linear) return;
    Spare next;
    move_to_next_slice(&footprint, vectors);
    filter_slice(spare_results(&next), channels, lookup, &footprint, vectors);
    blend_in(results, &next, channels, footprint.fractions[2], vectors);
}

void PER_ISA(filter_floats)(const Lookup *lookup, const Results *wanted) {
    Results results = *wanted;
    uint32_t channels = 0;
    UNROLL for (uint32_t i = 0; i < 4; i++) channels |= (uint32_t)(results.components[i] != NULL) << i;
    /* A comparison has one verdict, which the first wanted result takes and the others copy. */
    uint32_t copies = lookup->reference && lookup->gathered_channel < 0 ? channels & (channels - 1) : 0;
    if (lookup->gathered_channel >= 0) {
        channels = 1u << lookup->gathered_channel;
    } else if (lookup->reference) {
        results.components[0] = results.components[__builtin_ctz(channels)];
        channels = 1;
    }
    filter_level(&results, channels, lookup, false);
    if (lookup->has_two_levels) {
        Spare second;
        filter_level(spare_results(&second), channels, lookup, true);
        blend_in(&results, &second, channels, lookup->levels, lookup->vectors);
    }
    FOR_EACH_BIT (i, copies)
        FOR_EACH_BIT (vector, lookup->vectors) results.components[i][vector] = results.components[0][vector];
}
