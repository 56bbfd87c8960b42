/* Point, bilinear and trilinear filtering of any format, in floats, and with it comparison sampling (percentage-closer
 * filtering) and Gather. The raw texels of a slice are read first. Each channel is then unpacked and blended in a loop
 * that is compiled for its type. */
#include "kernels/simd/sampling/sample.h"

/* Blends a and b as the sampler's reduction says. A b without weight is ignored, even if it is infinite or NaN. Where a
 * plain lerp gives a finite result this gives the same, apart from the sign of a zero. */
ALWAYS_INLINE VFloat blend_carefully(Reduction reduction, VFloat a, VFloat b, VFloat weight) {
    VFloat blended = reduction ? reduce(reduction, a, b) : v_lerp(a, b, weight);
    if (!reduction) blended = v_select(v_abs(blended) < V_INFINITY, blended, a * (1 - weight) + b * weight);
    return v_select(weight != 0, blended, a);
}

/* All that it takes to filter one channel of a batch. */
typedef struct {
    const Lookup *lookup;
    const BilinearFootprint *footprint;
    VUint (*words)[4];          /* By vector and by texel of the footprint, the word that holds the channel. */
    VFloat (*weights)[VECTORS]; /* The bilinear weights, by axis. */
    uint32_t index;             /* 0 for red, up to 3 for alpha. */
    FormatChannel stored;
    const TupleResults *results;
} ChannelFilter;

/* What is constant in one compiled copy of filter_variant. A `type` or `bits` of 0 stands for whatever the channel
 * has. */
typedef struct {
    ChannelType type;
    uint32_t bits, axes; /* The filter blends along 0, 1 or 2 axes, and so takes 1, 2 or 4 texels. */
    uint32_t passing;    /* If not 0, this variant compares, and these PASS_ bits are the function. */
    bool is_general;     /* This variant handles all that is rare, such as borders and infinities. */
} FilterVariant;

#define EACH_TEXEL(i) UNROLL for (uint32_t i = 0; i < 1u << variant.axes; i++)

/* Decodes sRGB, and puts in missing channels and the border colour. */
ALWAYS_INLINE void apply_srgb_and_border(VFloat values[4], const ChannelFilter *channel, FilterVariant variant,
                                         uint32_t vector, VFloat border) {
    const TextureUnit *unit = channel->lookup->unit;
    const BilinearFootprint *footprint = channel->footprint;
    EACH_TEXEL(i) {
        if (unit->srgb && channel->index < 3) values[i] = channel_from_srgb(values[i]);
        if (!format_stores(&channel->stored))
            values[i] = v_float(unit->absent[channel->index]);
        else if (footprint->border_vectors >> vector & 1)
            values[i] = v_select((footprint->in_border[vector] & 1 << i) != 0, border, values[i]);
    }
}

/* Makes the texel that is missing at a cube's corner the mean of the other three. */
ALWAYS_INLINE void fill_corner(VFloat values[4], VInt at_corner) {
    UNROLL for (uint32_t i = 0; i < 4; i++) {
        VFloat a = values[i ^ 1], b = values[i ^ 2], c = values[i ^ 3];
        values[i] =
            v_select((at_corner & 1 << i) != 0, v_select((a == b) & (a == c), a, (a + b + c) * (1.0f / 3)), values[i]);
    }
}

ALWAYS_INLINE VFloat blend_texels(FilterVariant variant, Reduction reduction, VFloat a, VFloat b, VFloat weight) {
    return variant.is_general ? blend_carefully(reduction, a, b, weight) : v_lerp(a, b, weight);
}

/* Unpacks one channel of the footprints' texels, compares it if asked to, and applies the bilinear filter. Returns
 * false if it met an infinity or a NaN that only the general variant blends rightly. */
ALWAYS_INLINE bool filter_variant(const ChannelFilter *channel, FilterVariant variant) {
    const Lookup *lookup = channel->lookup;
    const FormatChannel stored = channel->stored;
    const ChannelType type = variant.type ? variant.type : stored.type;
    const uint32_t bits = variant.bits ? variant.bits : stored.bits, shift = bits == 32 ? 0 : stored.offset % 32;
    const uint32_t passing = variant.passing ? variant.passing : lookup->unit->passing;
    const VFloat *references = lookup->reference;
    const TupleResults results = *channel->results;
    VFloat *result = results.components[channel->index], (*weights)[VECTORS] = channel->weights;
    VUint(*words)[4] = channel->words;
    const bool gathers = variant.axes == 2 && lookup->gathered_channel >= 0;
    const Reduction reduction = lookup->unit->reduction;

    /* UNORMs stay whole numbers while they are compared or blended. What they are compared with is rounded to
     * such a number, as a depth would be. */
    const bool compares = variant.passing || (variant.is_general && references);
    const bool stays_whole =
        type == CHANNEL_UNORM && (compares || !(gathers || (variant.is_general && lookup->unit->srgb)));
    const float largest = (float)low_bits(bits);
    VFloat border = v_float(variant.is_general ? lookup->unit->border[channel->index] : 0);
    if (stays_whole) border = compares ? v_round(border * largest) : border * largest;

    /* Adding 0 settles the sign of a zero, which otherwise depends on whether an axis without weights was left out. A
     * sampler that only ever takes points must leave it alone. */
    const bool is_float = type == CHANNEL_FLOAT && !variant.passing;
    const bool adds_zero = is_float && (variant.axes || lookup->unit->linear_minify || lookup->unit->linear_magnify);
    VUint any_nan = v_uint(0);
    FOR_EACH_BIT (vector, lookup->vectors) {
        VFloat values[4];
        EACH_TEXEL(i)
        values[i] = channel_unpack(words[vector][i], type == CHANNEL_UNORM ? CHANNEL_USCALED : type, shift, bits);
        if (type == CHANNEL_UNORM && !stays_whole) EACH_TEXEL(i) values[i] = channel_normalize(values[i], bits);
        if (variant.is_general) apply_srgb_and_border(values, channel, variant, vector, border);
        if (compares) {
            VFloat reference = references[vector];
            if (type == CHANNEL_UNORM) reference = (VFloat)texel_round_reference((Word)reference, bits);
            EACH_TEXEL(i) values[i] = (VFloat)texel_compare(passing, (Word)reference, (Word)values[i]);
        }
        if (variant.is_general && variant.axes == 2 && channel->footprint->corner_vectors >> vector & 1)
            fill_corner(values, channel->footprint->at_corner[vector]);

        /* Gather returns the texels counterclockwise from the lower left. */
        if (gathers) {
            static const uint8_t order[4] = {2, 3, 1, 0};
            SET_RESULTS(results, vector, i, values[order[i]]);
            continue;
        }

        /* Blend down the left column and down the right column, and then between the two. */
        UNROLL for (uint32_t i = 0; i < 2; i++) {
            if (variant.axes == 2)
                values[i] = blend_texels(variant, reduction, values[i], values[2 + i], weights[1][vector]);
        }
        if (variant.axes) values[0] = blend_texels(variant, reduction, values[0], values[1], weights[0][vector]);
        if (is_float && variant.axes && !variant.is_general) any_nan |= (VUint)(values[0] * 0);
        if (stays_whole && !compares) values[0] = channel_normalize(values[0], bits);
        result[vector] = adds_zero ? values[0] + 0 : values[0];
    }
    return !v_any(v_is_nan((VFloat)any_nan));
}

ALWAYS_INLINE void compare_as(const ChannelFilter *channel, uint32_t axes, uint32_t passing) {
    if (channel->stored.type == CHANNEL_UNORM)
        filter_variant(channel, (FilterVariant){CHANNEL_UNORM, 0, axes, passing, false});
    else
        filter_variant(channel, (FilterVariant){CHANNEL_FLOAT, 32, axes, passing, false});
}

/* Filters a channel with a FilterVariant that is specialized for its type and its comparison. Returns false if there is
 * none. */
ALWAYS_INLINE bool compare_plainly(const ChannelFilter *channel, uint32_t axes) {
    if (channel->stored.type != CHANNEL_UNORM && (channel->stored.type != CHANNEL_FLOAT || channel->stored.bits != 32))
        return false;
    switch (channel->lookup->unit->passing) {
    case PASS_LESS: compare_as(channel, axes, PASS_LESS); return true;
    case PASS_LESS | PASS_EQUAL: compare_as(channel, axes, PASS_LESS | PASS_EQUAL); return true;
    case PASS_GREATER: compare_as(channel, axes, PASS_GREATER); return true;
    case PASS_GREATER | PASS_EQUAL: compare_as(channel, axes, PASS_GREATER | PASS_EQUAL); return true;
    default: return false;
    }
}

/* Filters a channel, without a comparison, with a FilterVariant that is specialized for its type. Returns false if
 * there is none, or if it failed. */
ALWAYS_INLINE bool filter_plainly(const ChannelFilter *channel, uint32_t axes) {
    if (channel->stored.type == CHANNEL_UNORM)
        return filter_variant(channel, (FilterVariant){CHANNEL_UNORM, .axes = axes});
    if (channel->stored.type == CHANNEL_SNORM)
        return filter_variant(channel, (FilterVariant){CHANNEL_SNORM, .axes = axes});

    switch (channel->stored.type == CHANNEL_FLOAT ? channel->stored.bits : 0) {
    case 32: return filter_variant(channel, (FilterVariant){CHANNEL_FLOAT, 32, .axes = axes});
    case 16: return filter_variant(channel, (FilterVariant){CHANNEL_FLOAT, 16, .axes = axes});
    case 11: return filter_variant(channel, (FilterVariant){CHANNEL_FLOAT, 11, .axes = axes});
    case 10: return filter_variant(channel, (FilterVariant){CHANNEL_FLOAT, 10, .axes = axes});
    default: return false;
    }
}

/* Filters each channel in the mask `channels`, with a specialized FilterVariant if there is one. */
ALWAYS_INLINE void filter_channels(const TupleResults *results, uint32_t channels, const Lookup *lookup,
                                   const BilinearFootprint *footprint, FootprintWords texels, uint32_t axes) {
    const TextureUnit *unit = lookup->unit;
    VFloat weights[2][VECTORS];
    FOR_EACH_BIT (vector, axes ? lookup->vectors : 0)
        UNROLL for (uint32_t i = 0; i < axes; i++) weights[i][vector] = weight_of(footprint->fractions[i][vector]);
    FOR_EACH_BIT (index, channels) {
        FormatChannel stored = unit->channels[index];
        ChannelFilter channel = {lookup, footprint, texels[stored.offset / 32], weights, index, stored, results};
        if (!format_stores(&stored) && !lookup->reference && lookup->gathered_channel < 0) {
            FOR_EACH_BIT (vector, lookup->vectors) results->components[index][vector] = v_float(unit->absent[index]);
        } else if (footprint->border_vectors || footprint->corner_vectors || unit->srgb || unit->reduction ||
                   !(lookup->reference ? compare_plainly(&channel, axes) : filter_plainly(&channel, axes))) {
            filter_variant(&channel, (FilterVariant){.axes = axes, .is_general = true});
        }
    }
}

static KERNEL_ABI void filter_fetched(const TupleResults *results, uint32_t channels, const Lookup *lookup,
                                      const BilinearFootprint *footprint, FootprintWords texels) {
    if (footprint->blended_axes == 2)
        filter_channels(results, channels, lookup, footprint, texels, 2);
    else if (footprint->blended_axes == 1)
        filter_channels(results, channels, lookup, footprint, texels, 1);
    else
        filter_channels(results, channels, lookup, footprint, texels, 0);
}

/* Filters within one 2D image: a mip level, or one slice of a volume's mip level. `texels` is room to work in. */
static void filter_slice(const TupleResults *results, uint32_t channels, Lookup *lookup,
                         const BilinearFootprint *footprint, FootprintWords texels) {
    const uint32_t vectors = lookup->vectors;
    if (lookup->blends_texels && footprint->blended_axes)
        lookup->vectors ^= PER_ISA(filter_texels)(results, lookup, footprint);
    if (lookup->vectors) {
        PER_ISA(fetch_footprints)(texels, lookup, footprint, lookup->vectors);
        filter_fetched(results, channels, lookup, footprint, texels);
    }
    lookup->vectors = vectors;
}

/* Room for the results of a second mip level or slice. */
typedef struct {
    VFloat values[4][VECTORS];
    TupleResults results;
} SpareResults;

static const TupleResults *spare_results(SpareResults *spare, uint32_t channels) {
    for (uint32_t i = 0; i < 4; i++) spare->results.components[i] = channels >> i & 1 ? spare->values[i] : NULL;
    return &spare->results;
}

static void blend_in(const TupleResults *results, const SpareResults *other, uint32_t channels, const VInt *fractions,
                     const Lookup *lookup) {
    const Reduction reduction = lookup->unit->reduction;
    const TupleResults to = *results;
    FOR_EACH_BIT (vector, lookup->vectors) {
        VFloat weight = weight_of(fractions[vector]), blended[4] = {0};
        UNROLL for (uint32_t i = 0; i < 4; i++) {
            if (channels >> i & 1) blended[i] = v_lerp(to.components[i][vector], other->values[i][vector], weight);
        }

        /* Mostly every lane has a weight and a finite result, and then no care is needed. */
        bool is_plain =
            !reduction &&
            !v_any(~(v_abs((blended[0] + blended[1]) + (blended[2] + blended[3])) < V_INFINITY) | (weight == 0));
        UNROLL for (uint32_t i = 0; i < 4; i++) {
            if (!(channels >> i & 1)) continue;
            VFloat *result = &to.components[i][vector];
            *result = is_plain ? blended[i] : blend_carefully(reduction, *result, other->values[i][vector], weight);
        }
    }
}

/* Filters within one mip level. In a volume, that takes a blend of two slices. */
static KERNEL_ABI void filter_level(const TupleResults *results, uint32_t channels, Lookup *lookup,
                                    bool is_second_level) {
    BilinearFootprint footprint;
    FootprintWords texels;
    if (lookup->blends_texels) {
        PER_ISA(find_footprint)(&footprint, lookup, is_second_level, true);
        filter_slice(results, channels, lookup, &footprint, texels);
    } else {
        PER_ISA(fetch_level)(texels, &footprint, lookup, is_second_level);
        filter_fetched(results, channels, lookup, &footprint, texels);
    }
    if (!lookup->is_volume || !lookup->has_linear) return;

    SpareResults next;
    move_to_next_slice(&footprint, lookup);
    filter_slice(spare_results(&next, channels), channels, lookup, &footprint, texels);
    blend_in(results, &next, channels, footprint.fractions[2], lookup);
}

void PER_ISA(filter_floats)(Lookup *lookup, const TupleResults *wanted) {
    TupleResults results = *wanted;
    uint32_t channels = 0;
    UNROLL for (uint32_t i = 0; i < 4; i++) channels |= (uint32_t)(results.components[i] != NULL) << i;

    /* A comparison has only one result. The first component that the shader uses receives it, and the others are copied
     * from that. */
    uint32_t copies = lookup->reference && lookup->gathered_channel < 0 ? channels & (channels - 1) : 0;
    if (lookup->gathered_channel >= 0) {
        channels = 1u << lookup->gathered_channel;
    } else if (lookup->reference) {
        results.components[0] = results.components[__builtin_ctz(channels)];
        channels = 1;
    }

    /* Blending whole texels pays if most of their channels are wanted. */
    const TextureUnit *unit = lookup->unit;
    lookup->blends_texels = LANES > 4 && lookup->has_linear && unit->channels[2].type == CHANNEL_FLOAT &&
                            unit->channels[2].bits * 4 == unit->texel_bytes * 8 &&
                            (format_stores(&unit->channels[3]) || channels < 8) && channels & (channels - 1) &&
                            !unit->reduction;

    filter_level(&results, channels, lookup, false);
    if (lookup->has_two_levels) {
        /* The trilinear filter blends in the next mip level, by the fraction of the LOD. */
        SpareResults second;
        lookup->only_level++;
        filter_level(spare_results(&second, channels), channels, lookup, true);
        lookup->only_level--;
        blend_in(&results, &second, channels, lookup->levels, lookup);
    }
    FOR_EACH_BIT (i, copies)
        FOR_EACH_BIT (vector, lookup->vectors) results.components[i][vector] = results.components[0][vector];
}
