/* Filters texels of any format, as floats. A slice's raw texels are gathered first, and then each channel is unpacked
 * and blended in a loop that is compiled for its type. */
#include "kernels/channel.h"
#include "kernels/simd/sampling/sample.h"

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

static void gather_texels(Texels texels, const Lookup *lookup, const BilinearFootprint *footprint, uint32_t vectors) {
    const TextureUnit *unit = lookup->unit;
    if (unit->texel_bytes == 4) {
        PER_ISA(gather_footprints)(texels[0], lookup, footprint, vectors);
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

ALWAYS_INLINE VFloat weight_of(VInt fraction) {
    return v_to_float(fraction & (FRACTION_ONE - 1)) * (1.0f / FRACTION_ONE);
}

/* A weight of 0 leaves even an infinite neighbour out. */
ALWAYS_INLINE VFloat blend_floats(VFloat a, VFloat b, VFloat weight) {
    return v_select(weight != 0, v_lerp(a, b, weight), a);
}

typedef struct {
    const Lookup *lookup;
    const BilinearFootprint *footprint;
    VUint (*words)[4];
    VFloat (*weights)[VECTORS];
    uint32_t index;
    FormatChannel stored;
    const Results *results;
} Channel;

/* What is fixed when a variant is compiled. A type or a width of 0 is read from the channel. */
typedef struct {
    ChannelType type;
    uint32_t bits, axes;
    uint32_t passing; /* If not 0, it compares so. */
    bool is_general;  /* It looks for all that is rare: borders, sRGB and other comparisons. */
} Variant;

ALWAYS_INLINE VFloat compare_texel(uint32_t passing, VFloat reference, VFloat texel) {
    VInt passes = ((reference < texel) & -(int32_t)(passing & PASS_LESS)) |
                  ((reference == texel) & -(int32_t)(passing / PASS_EQUAL & 1)) |
                  ((reference > texel) & -(int32_t)(passing / PASS_GREATER & 1));
    return v_keep(passes, v_float(1));
}

#define EACH_TEXEL(i) UNROLL for (uint32_t i = 0; i < 1u << variant.axes; i++)

ALWAYS_INLINE void apply_rarities(VFloat values[4], const Channel *channel, Variant variant, uint32_t vector) {
    const TextureUnit *unit = channel->lookup->unit;
    const BilinearFootprint *footprint = channel->footprint;
    EACH_TEXEL(i) {
        if (unit->srgb && channel->index < 3) values[i] = channel_from_srgb(values[i]);
        if (!format_stores(&channel->stored))
            values[i] = v_float(unit->absent[channel->index]);
        else if (footprint->border_vectors >> vector & 1)
            values[i] = v_select((footprint->in_border[vector] & 1 << i) != 0, v_float(unit->border[channel->index]),
                                 values[i]);
    }
}

ALWAYS_INLINE void filter_variant(const Channel *channel, Variant variant) {
    const Lookup *lookup = channel->lookup;
    FormatChannel stored = channel->stored;
    ChannelType type = variant.type ? variant.type : stored.type;
    uint32_t bits = variant.bits ? variant.bits : stored.bits, shift = bits == 32 ? 0 : stored.offset % 32;
    uint32_t passing = variant.passing ? variant.passing : lookup->unit->passing;
    const VFloat *references = lookup->reference;
    const Results results = *channel->results;
    VFloat *result = results.components[channel->index], (*weights)[VECTORS] = channel->weights;
    VUint(*words)[4] = channel->words;
    const bool gathers = variant.axes == 2 && lookup->gathered_channel >= 0;
    FOR_EACH_BIT (vector, lookup->vectors) {
        VFloat values[4];
        EACH_TEXEL(i) values[i] = channel_unpack(words[vector][i], type, shift, bits);
        if (variant.is_general) apply_rarities(values, channel, variant, vector);
        if (variant.passing || (variant.is_general && references)) {
            VFloat reference = type == CHANNEL_UNORM ? v_clamp(references[vector], 0, 1) : references[vector];
            EACH_TEXEL(i) values[i] = compare_texel(passing, reference, values[i]);
        }
        if (gathers) {
            SET_RESULTS(results, vector, i, values[i == 0 ? 2 : i == 1 ? 3 : i == 2 ? 1 : 0]);
            continue;
        }
        UNROLL for (uint32_t i = 0; i + 1 < 1u << variant.axes; i++) values[i % 2] =
            (variant.passing ? v_lerp : blend_floats)(values[i % 2 * 2], values[i % 2 * 2 + 1], weights[i / 2][vector]);
        result[vector] = values[0];
    }
}

ALWAYS_INLINE void compare_as(const Channel *channel, uint32_t axes, uint32_t passing) {
    if (channel->stored.type == CHANNEL_UNORM)
        filter_variant(channel, (Variant){CHANNEL_UNORM, 0, axes, passing, false});
    else
        filter_variant(channel, (Variant){CHANNEL_FLOAT, 32, axes, passing, false});
}

/* Returns false if there is no variant for the channel. */
ALWAYS_INLINE bool compare_plainly(const Channel *channel, uint32_t axes) {
    if (channel->stored.type != CHANNEL_UNORM && (channel->stored.type != CHANNEL_FLOAT || channel->stored.bits != 32))
        return false;
    switch (channel->lookup->unit->passing) {
    case PASS_LESS: return compare_as(channel, axes, PASS_LESS), true;
    case PASS_LESS | PASS_EQUAL: return compare_as(channel, axes, PASS_LESS | PASS_EQUAL), true;
    case PASS_GREATER: return compare_as(channel, axes, PASS_GREATER), true;
    case PASS_GREATER | PASS_EQUAL: return compare_as(channel, axes, PASS_GREATER | PASS_EQUAL), true;
    default: return false;
    }
}

ALWAYS_INLINE bool filter_plainly(const Channel *channel, uint32_t axes) {
    if (channel->stored.type == CHANNEL_UNORM)
        return filter_variant(channel, (Variant){CHANNEL_UNORM, .axes = axes}), true;
    switch (channel->stored.type == CHANNEL_FLOAT ? channel->stored.bits : 0) {
    case 32: return filter_variant(channel, (Variant){CHANNEL_FLOAT, 32, .axes = axes}), true;
    case 16: return filter_variant(channel, (Variant){CHANNEL_FLOAT, 16, .axes = axes}), true;
    case 11: return filter_variant(channel, (Variant){CHANNEL_FLOAT, 11, .axes = axes}), true;
    case 10: return filter_variant(channel, (Variant){CHANNEL_FLOAT, 10, .axes = axes}), true;
    default: return false;
    }
}

ALWAYS_INLINE void filter_channels(const Results *results, uint32_t channels, const Lookup *lookup,
                                   const BilinearFootprint *footprint, Texels texels, uint32_t axes) {
    const TextureUnit *unit = lookup->unit;
    VFloat weights[2][VECTORS];
    FOR_EACH_BIT (vector, axes ? lookup->vectors : 0)
        UNROLL for (uint32_t i = 0; i < axes; i++) weights[i][vector] = weight_of(footprint->fractions[i][vector]);
    FOR_EACH_BIT (index, channels) {
        FormatChannel stored = unit->channels[index];
        Channel channel = {lookup, footprint, texels[stored.offset / 32], weights, index, stored, results};
        if (!format_stores(&stored) && !lookup->reference && lookup->gathered_channel < 0) {
            FOR_EACH_BIT (vector, lookup->vectors) results->components[index][vector] = v_float(unit->absent[index]);
        } else if (footprint->border_vectors || unit->srgb ||
                   !(lookup->reference ? compare_plainly(&channel, axes) : filter_plainly(&channel, axes))) {
            filter_variant(&channel, (Variant){.axes = axes, .is_general = true});
        }
    }
}

static KERNEL_ABI void filter_slice(const Results *results, uint32_t channels, const Lookup *lookup,
                                    const BilinearFootprint *footprint, Texels texels) {
    if (footprint->blended_axes == 2)
        filter_channels(results, channels, lookup, footprint, texels, 2);
    else if (footprint->blended_axes == 1)
        filter_channels(results, channels, lookup, footprint, texels, 1);
    else
        filter_channels(results, channels, lookup, footprint, texels, 0);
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
            result[vector] = blend_floats(result[vector], other->values[i][vector], weight_of(fractions[vector]));
    }
}

static KERNEL_ABI void filter_level(const Results *results, uint32_t channels, Lookup *lookup, bool is_second_level) {
    BilinearFootprint footprint;
    Texels texels;
    uint32_t vectors = lookup->vectors;
    footprint.border_vectors = 0;
    footprint.blended_axes = lookup->has_linear ? 2 : 0;
    if (LANES == 16 && lookup->has_one_level) lookup->vectors ^= PER_ISA(read_windows)(texels, &footprint, lookup);
    if (lookup->vectors) {
        PER_ISA(find_footprint)(&footprint, lookup, is_second_level);
        gather_texels(texels, lookup, &footprint, lookup->vectors);
    }
    lookup->vectors = vectors;
    filter_slice(results, channels, lookup, &footprint, texels);
    if (!lookup->is_volume || !lookup->has_linear) return;
    Spare next;
    move_to_next_slice(&footprint, vectors);
    gather_texels(texels, lookup, &footprint, vectors);
    filter_slice(spare_results(&next), channels, lookup, &footprint, texels);
    blend_in(results, &next, channels, footprint.fractions[2], vectors);
}

void PER_ISA(filter_floats)(Lookup *lookup, const Results *wanted) {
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
