/* Finds the bilinear footprint: applies the address modes to the texture coordinates, and turns them into the byte
 * offsets of texels and 8-bit weights. Whatever a coordinate holds, even NaN, the offsets stay inside the mip level. */
#include "kernels/simd/sampling/sample.h"

/* The two texels that the filter blends along one axis, and the weight of the second. */
typedef struct {
    VInt first, second, fraction;
    VInt first_outside, second_outside; /* Masks of the lanes that take the border colour instead. */
} AxisTexels;

/* What is constant in one compiled copy of find_variant. A mode of 0 stands for whichever the sampler has. Volumes,
 * texel offsets and the border colour need `is_general`. */
typedef struct {
    AddressMode mode;
    bool has_linear, has_point, is_general;
} FootprintVariant;

/* Applies an address mode to a normalized coordinate. Wrapping and mirroring it as a float works for any size, not only
 * for powers of two. Clamping comes later, so here it is only kept from overflowing. */
ALWAYS_INLINE VFloat fold_coordinate(AddressMode mode, VFloat u) {
    switch (mode) {
    case ADDRESS_WRAP: return v_max(u - v_floor(u), v_float(0));
    case ADDRESS_MIRROR: return v_max(v_abs(u - 2 * v_round(u * 0.5f)), v_float(0));
    case ADDRESS_MIRROR_ONCE: return v_clamp(v_abs(u), 0, 2);
    default: return v_clamp(u, -1, 2);
    }
}

ALWAYS_INLINE AxisTexels find_axis(const Lookup *lookup, FootprintVariant variant, uint32_t axis, uint32_t vector,
                                   VInt level) {
    AddressMode mode = variant.mode ? variant.mode : mode_of(lookup, axis);
    VInt size = v_lookup(lookup->unit->layout->size[axis], level), last = size - 1;
    VFloat u = lookup->coordinates[axis][vector];
    if (variant.is_general && lookup->texel_offsets[axis])
        u = offset_coordinate(u, lookup->texel_offsets[axis][vector], size);
    VInt fixed = v_round_to_int(fold_coordinate(mode, u) * v_to_float(size << FRACTION_BITS));

    /* Where the texture is mirrored, a coordinate on the line between two texels belongs to the lower one, and a gather
     * meets the texels in the opposite order. Neither matters to the linear filter. */
    VInt is_swapped = v_int(0);
    if (mirrors(mode)) {
        VInt is_mirrored = (mode == ADDRESS_MIRROR ? u - 2 * v_round(u * 0.5f) : u) < 0;
        if (lookup->gathered_channel >= 0) is_swapped = is_mirrored;
        fixed += is_swapped;
        if (variant.has_point) fixed += variant.has_linear ? is_mirrored & ~lookup->is_linear[vector] : is_mirrored;
    }

    /* The point filter takes the texel that the coordinate lies in. The linear filter measures from the texels'
     * centres, which is half a texel less. */
    if (variant.has_point) {
        VInt nearest = fixed & -FRACTION_ONE;
        if (mode == ADDRESS_WRAP) nearest &= nearest != size << FRACTION_BITS;
        fixed = variant.has_linear ? v_choose(lookup->is_linear[vector], fixed - FRACTION_ONE / 2, nearest) : nearest;
    } else {
        fixed -= FRACTION_ONE / 2;
    }

    VInt first = (fixed >> FRACTION_BITS) - is_swapped, second = (fixed >> FRACTION_BITS) + 1 + is_swapped;
    AxisTexels result = {.fraction = fixed & (FRACTION_ONE - 1)};

    /* Read as unsigned, a first texel of -1 is huge, so the minimum wraps it to the last. */
    if (mode == ADDRESS_WRAP) {
        result.first = (VInt)v_umin((VUint)first, (VUint)last);
        result.second = second & (second != size);
        return result;
    }
    result.first = v_iclamp(first, v_int(0), last);
    result.second = v_iclamp(second, v_int(0), last);
    if (mode == ADDRESS_BORDER) {
        result.first_outside = result.first != first;
        result.second_outside = result.second != second;
    }
    return result;
}

/* Finds the footprints of the given vectors, wherever in the mip level they lie. */
ALWAYS_INLINE void find_variant(BilinearFootprint *restrict footprint, const Lookup *restrict lookup, uint32_t vectors,
                                bool is_second_level, FootprintVariant variant) {
    const TextureLayout *layout = lookup->unit->layout;
    const bool shares_pitch = footprint->shared_pitch || lookup->cache;
    uint32_t paired_vectors = 0, border_vectors = 0;
    FOR_EACH_BIT (vector, vectors) {
        VInt level = level_of(lookup, vector, is_second_level, lookup->has_one_level);
        AxisTexels x = find_axis(lookup, variant, 0, vector, level), y = find_axis(lookup, variant, 1, vector, level);
        VInt pitch = v_lookup(layout->row_pitch, level), base = v_lookup(layout->offset, level);
        if (lookup->has_layers) base += lookup->layer_offsets[vector];

        /* In a texel's number, bit 0 says right, bit 1 lower and bit 2 second slice. Each mask has the texels of one
         * side. */
        VInt in_border =
            (x.first_outside & 0x55) | (x.second_outside & 0xaa) | (y.first_outside & 0x33) | (y.second_outside & 0xcc);
        if (variant.is_general && lookup->is_volume) {
            AxisTexels z = find_axis(lookup, variant, 2, vector, level);
            VInt slice_pitch = v_lookup(layout->slice_pitch, level);
            base += z.first * slice_pitch;
            footprint->next_slice[vector] = (VUint)((z.second - z.first) * slice_pitch);
            footprint->fractions[2][vector] = z.fraction;
            in_border |= (z.first_outside & 0x0f) | (z.second_outside & 0xf0);
        }
        if (variant.is_general) {
            footprint->in_border[vector] = in_border;
            border_vectors |= (uint32_t)v_any(in_border != 0) << vector;
        }

        place_texel(footprint, lookup, 0, vector, base, x.first, y.first, pitch);
        if (!variant.has_linear) continue;

        place_texel(footprint, lookup, 1, vector, base, x.second, y.first, pitch);
        place_texel(footprint, lookup, 2, vector, base, x.first, y.second, pitch);
        place_texel(footprint, lookup, 3, vector, base, x.second, y.second, pitch);
        footprint->fractions[0][vector] = x.fraction;
        footprint->fractions[1][vector] = y.fraction;
        VInt is_apart = (x.second != x.first + 1) | ((y.second != y.first + 1) & -(int32_t)shares_pitch);
        paired_vectors |= (uint32_t)!v_any(is_apart) << vector;
    }

    footprint->paired_vectors |= paired_vectors;
    footprint->border_vectors = border_vectors;
}

ALWAYS_INLINE void find_for_mode(BilinearFootprint *footprint, const Lookup *lookup, uint32_t vectors,
                                 bool is_second_level, AddressMode mode, bool is_general) {
    if (!lookup->has_point)
        find_variant(footprint, lookup, vectors, is_second_level, (FootprintVariant){mode, true, false, is_general});
    else if (!lookup->has_linear)
        find_variant(footprint, lookup, vectors, is_second_level, (FootprintVariant){mode, false, true, is_general});
    else
        find_variant(footprint, lookup, vectors, is_second_level, (FootprintVariant){mode, true, true, is_general});
}

/* Finds each lane's texels and weights as if none needed wrapping or clamping, which holds for most vectors. Returns a
 * bit for each vector that is too near an edge of the mip level for that. The lookup must have `is_plain` set. */
ALWAYS_INLINE uint32_t find_inner(BilinearFootprint *footprint, const Lookup *lookup, bool is_second_level,
                                  AddressMode mode, bool has_one_level) {
    const TextureLayout *layout = lookup->unit->layout;
    const VFloat *coordinates[2] = {lookup->coordinates[0], lookup->coordinates[1]};
    const VInt only_level = v_int((int32_t)lookup->only_level);
    const uint32_t bytes = lookup->unit->texel_bytes, half = lookup->has_linear ? FRACTION_ONE / 2 : 0;
    const bool has_layers = lookup->has_layers, is_cached = lookup->cache;
    const uint32_t vectors = lookup->vectors;

    /* These tables are indexed by mip level. Being local copies, they can stay in registers while the loop below
     * stores. `scales` holds floats. */
    int32_t scales[2][TEXTURE_LEVELS], lasts[2][TEXTURE_LEVELS], pitches[TEXTURE_LEVELS], starts[TEXTURE_LEVELS];
    UNROLL for (uint32_t first = 0; first < TEXTURE_LEVELS; first += LANES) {
        UNROLL for (uint32_t axis = 0; axis < 2; axis++) {
            VUint sizes = v_load(layout->size[axis] + first);
            v_store(scales[axis] + first, (VUint)v_to_float((VInt)(sizes << FRACTION_BITS)));
            v_store(lasts[axis] + first, sizes - (half ? 2 : 1));
        }
        v_store(pitches + first, v_load(layout->row_pitch + first));
        v_store(starts + first, v_load(layout->offset + first));
    }

    /* A margin is negative where a texel is outside. Tests cost more than arithmetic, so the loop only collects the
     * margins' signs. */
    VInt margins[VECTORS], any_margin = v_int(0);
    FOR_EACH_BIT (vector, vectors) {
        VInt level = has_one_level ? only_level : level_of(lookup, vector, is_second_level, false), margin = v_int(0);
        VUint texel[2], fixed[2];
        UNROLL for (uint32_t axis = 0; axis < 2; axis++) {
            VFloat u = coordinates[axis][vector];
            /* A coordinate that is not finite gives a negative margin, and so needs no clamping here. */
            if (mode == ADDRESS_WRAP)
                u -= v_floor(u);
            else if (!mode)
                u = fold_coordinate(mode_of(lookup, axis), u);
            fixed[axis] = (VUint)v_round_to_int(u * (VFloat)v_lookup(scales[axis], level)) - half;
        }
        UNROLL for (uint32_t axis = 0; axis < 2; axis++) {
            footprint->fractions[axis][vector] = (VInt)fixed[axis];
            texel[axis] = fixed[axis] >> FRACTION_BITS;
            margin |= v_lookup(lasts[axis], level) - (VInt)texel[axis];
        }
        margins[vector] = margin;
        any_margin |= margin;

        VUint pitch = (VUint)v_lookup(pitches, level), slice = (VUint)v_lookup(starts, level);
        if (has_layers) slice += (VUint)lookup->layer_offsets[vector];
        if (is_cached) {
            footprint->requests[0][vector] = (TexelRequest){texel[0] | texel[1] << 16, slice, pitch};
            continue;
        }
        VUint offset = slice + texel[0] * bytes + texel[1] * pitch;
        footprint->offsets[0][vector] = offset;
        footprint->offsets[2][vector] = offset + pitch;
    }

    uint32_t outer = 0;
    FOR_EACH_BIT (vector, v_any(any_margin) ? vectors : 0) outer |= (uint32_t)v_any(margins[vector]) << vector;
    footprint->paired_vectors = vectors & ~outer;
    if (has_one_level) footprint->shared_pitch = (uint32_t)lookup->unit->layout->row_pitch[lookup->only_level];
    return outer;
}

ALWAYS_INLINE uint32_t find_inner_for_mode(BilinearFootprint *footprint, const Lookup *lookup, bool is_second_level,
                                           AddressMode mode) {
    return lookup->has_one_level ? find_inner(footprint, lookup, false, mode, true)
                                 : find_inner(footprint, lookup, is_second_level, mode, false);
}

/* Finds the texels and weights of the vectors that find_inner could not handle, applying the address modes in full. */
static KERNEL_ABI __attribute__((noinline)) void find_outer(BilinearFootprint *footprint, const Lookup *lookup,
                                                            uint32_t vectors, bool is_second_level, AddressMode mode) {
    if (mode == ADDRESS_WRAP)
        find_for_mode(footprint, lookup, vectors, is_second_level, ADDRESS_WRAP, false);
    else if (mode == ADDRESS_CLAMP)
        find_for_mode(footprint, lookup, vectors, is_second_level, ADDRESS_CLAMP, false);
    else
        find_for_mode(footprint, lookup, vectors, is_second_level, 0, true);
    if (lookup->is_cube && lookup->unit->is_seamless && lookup->has_linear)
        PER_ISA(cross_cube_edges)(footprint, lookup, vectors, is_second_level);
}

void PER_ISA(find_footprint)(BilinearFootprint *footprint, const Lookup *lookup, bool is_second_level) {
    bool is_simple = !lookup->is_volume && !lookup->texel_offsets[0] && !lookup->texel_offsets[1];
    AddressMode mode = is_simple && mode_of(lookup, 0) == mode_of(lookup, 1) ? mode_of(lookup, 0) : 0;
    uint32_t outer = lookup->vectors;
    footprint->paired_vectors = footprint->border_vectors = footprint->corner_vectors = footprint->shared_pitch = 0;

    if (lookup->is_plain) {
        if (mode == ADDRESS_WRAP)
            outer = find_inner_for_mode(footprint, lookup, is_second_level, ADDRESS_WRAP);
        else if (mode == ADDRESS_CLAMP)
            outer = find_inner_for_mode(footprint, lookup, is_second_level, ADDRESS_CLAMP);
        else
            outer = find_inner_for_mode(footprint, lookup, is_second_level, 0);
    }
    if (outer) find_outer(footprint, lookup, outer, is_second_level, mode);
    if (lookup->cache) PER_ISA(locate_footprints)(footprint, lookup);
}
