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
    bool has_one_level; /* If this is clear, the lookup may still have one. */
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

/* With AVX2, shifting is quicker than looking the size up. */
ALWAYS_INLINE VInt size_at_level(const int32_t *sizes, VInt level) {
    return LANES == 8 ? v_imax(v_int(sizes[0]) >> level, (VInt)v_opaque(v_uint(1))) : v_lookup(sizes, level);
}

ALWAYS_INLINE AxisTexels find_axis(const Lookup *lookup, FootprintVariant variant, uint32_t axis, uint32_t vector,
                                   VInt level) {
    AddressMode mode = variant.mode ? variant.mode : mode_of(lookup, axis);
    VInt size = size_at_level(lookup->unit->layout->size[axis], level), last = size - 1;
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
    uint32_t paired_vectors = 0, row_vectors = 0, border_vectors = 0;
    FOR_EACH_BIT (vector, vectors) {
        VInt level = level_of(lookup, vector, is_second_level, variant.has_one_level || lookup->has_one_level);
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
        const bool has_rows = !v_any(x.second != x.first + 1);
        row_vectors |= (uint32_t)has_rows << vector;
        paired_vectors |= (uint32_t)(has_rows & !(shares_pitch & v_any(y.second != y.first + 1))) << vector;
    }

    footprint->paired_vectors |= paired_vectors;
    footprint->row_vectors = lookup->cache ? 0 : row_vectors & ~paired_vectors;
    footprint->border_vectors = border_vectors;
}

ALWAYS_INLINE void find_for_mode(BilinearFootprint *footprint, const Lookup *lookup, uint32_t vectors,
                                 bool is_second_level, AddressMode mode, bool is_general) {
    if (!lookup->has_point && !is_general && lookup->has_one_level)
        find_variant(footprint, lookup, vectors, false, (FootprintVariant){mode, true, false, false, true});
    else if (!lookup->has_point)
        find_variant(footprint, lookup, vectors, is_second_level,
                     (FootprintVariant){mode, true, false, is_general, false});
    else if (!lookup->has_linear)
        find_variant(footprint, lookup, vectors, is_second_level,
                     (FootprintVariant){mode, false, true, is_general, false});
    else
        find_variant(footprint, lookup, vectors, is_second_level,
                     (FootprintVariant){mode, true, true, is_general, false});
}

/* Finds each lane's texels and weights as if none needed wrapping or clamping, which holds for most vectors. Returns a
 * bit for each vector that is too near an edge of the mip level for that. The lookup must have `is_plain` set. */
ALWAYS_INLINE uint32_t find_inner(BilinearFootprint *footprint, const Lookup *lookup, bool is_second_level,
                                  AddressMode mode, bool has_one_level, VUint any_fixed[2]) {
    const TextureLayout *layout = lookup->unit->layout;
    const VFloat *coordinates[2] = {lookup->coordinates[0], lookup->coordinates[1]};
    const uint32_t bytes = lookup->unit->texel_bytes, half = lookup->has_linear ? FRACTION_ONE / 2 : 0;
    const bool has_layers = lookup->has_layers, is_cached = lookup->cache;
    const uint32_t vectors = lookup->vectors, only_level = has_one_level ? lookup->only_level : 0;

    /* Local copies can stay in registers while the loop below stores. With AVX2, a vector holds only the first eight
     * entries of a table, so it leaves later mip levels, which are mostly tiny, to find_outer. */
    int32_t pitches[TEXTURE_LEVELS], starts[TEXTURE_LEVELS], sizes[2][TEXTURE_LEVELS];
    UNROLL for (uint32_t first = 0; first < TEXTURE_LEVELS; first += LANES) {
        if (has_one_level) continue;
        UNROLL for (uint32_t i = 0; i < 2; i++) v_store(sizes[i] + first, v_load(layout->size[i] + first));
        v_store(pitches + first, v_load(layout->row_pitch + first));
        v_store(starts + first, v_load(layout->offset + first));
    }
    VInt size[2] = {v_int(layout->size[0][only_level]), v_int(layout->size[1][only_level])};
    VUint pitch = (VUint)v_int(layout->row_pitch[only_level]), start = (VUint)v_int(layout->offset[only_level]);

    /* Past an edge, clamping gives the last texel all the weight. So it does not matter what its neighbour holds, as
     * long as that can be read, which below the last row it cannot. */
    const bool clamps = mode == ADDRESS_CLAMP;

    /* A margin is negative where a texel is outside. Tests cost more than arithmetic, so the loop only collects the
     * margins' signs. */
    VInt margins[VECTORS], any_margin = v_int(0);
    FOR_EACH_BIT (vector, vectors) {
        VInt margin = v_int(0);
        if (!has_one_level) {
            VInt level = level_of(lookup, vector, is_second_level, false);
            UNROLL for (uint32_t i = 0; i < 2; i++) size[i] = size_at_level(sizes[i], level);
            pitch = (VUint)(LANES == 8 ? v_pick((VInt)v_load(pitches), level) : v_lookup(pitches, level));
            start = (VUint)(LANES == 8 ? v_pick((VInt)v_load(starts), level) : v_lookup(starts, level));
            if (LANES == 8) margin = LANES - 1 - level;
        }

        VUint texel[2], fixed[2];
        UNROLL for (uint32_t axis = 0; axis < 2; axis++) {
            VFloat u = coordinates[axis][vector], scale = v_to_float(size[axis] << FRACTION_BITS);
            /* A coordinate that is not finite gives a negative margin, and so needs no clamping here. */
            if (mode == ADDRESS_WRAP)
                u -= v_floor(u);
            else if (!mode)
                u = fold_coordinate(mode_of(lookup, axis), u);
            u *= scale;
            if (clamps) u = v_min(v_max(u, v_float(FRACTION_ONE / 2.0f)), scale - FRACTION_ONE / 2.0f);
            fixed[axis] = (VUint)v_round_to_int(u) - half;
        }
        UNROLL for (uint32_t axis = 0; axis < 2; axis++) {
            footprint->fractions[axis][vector] = (VInt)fixed[axis];
            if (has_one_level) any_fixed[axis] |= fixed[axis];
            texel[axis] = fixed[axis] >> FRACTION_BITS;
            if (axis || !clamps) margin |= size[axis] - (half ? 2 : 1) - (VInt)texel[axis];
        }
        margins[vector] = margin;
        any_margin |= margin;

        VUint slice = has_layers ? start + (VUint)lookup->layer_offsets[vector] : start;
        if (is_cached) {
            footprint->requests[0][vector] = (TexelRequest){texel[0] | texel[1] << 16, slice, pitch};
            continue;
        }
        VUint offset = slice + texel[0] * bytes + texel[1] * pitch;
        footprint->offsets[0][vector] = offset;
        if (!has_one_level) footprint->offsets[2][vector] = offset + pitch;
    }

    uint32_t outer = 0;
    FOR_EACH_BIT (vector, v_any(any_margin) ? vectors : 0) outer |= (uint32_t)v_any(margins[vector]) << vector;
    footprint->paired_vectors = vectors & ~outer;
    if (has_one_level) footprint->shared_pitch = (uint32_t)lookup->unit->layout->row_pitch[lookup->only_level];
    return outer;
}

/* Leaves out of the filter an axis on which no lane has a weight. */
ALWAYS_INLINE void skip_axes(BilinearFootprint *footprint, uint32_t vectors, const VUint any_fixed[2]) {
    bool across = v_any((any_fixed[0] & 0xff) != 0), down = v_any((any_fixed[1] & 0xff) != 0);
    footprint->blended_axes = across + down;
    footprint->is_vertical = down && !across;
    FOR_EACH_BIT (vector, footprint->is_vertical ? vectors : 0)
        footprint->fractions[0][vector] = footprint->fractions[1][vector];
}

ALWAYS_INLINE uint32_t find_inner_for_mode(BilinearFootprint *footprint, const Lookup *lookup, bool is_second_level,
                                           AddressMode mode, bool may_skip_axes) {
    if (!lookup->has_one_level) return find_inner(footprint, lookup, is_second_level, mode, false, NULL);
    VUint any_fixed[2] = {0};
    uint32_t outer = find_inner(footprint, lookup, false, mode, true, any_fixed);
    if (may_skip_axes && !outer) skip_axes(footprint, lookup->vectors, any_fixed);
    return outer;
}

/* Moves the vectors that find_inner has handled to their first slices in a volume. */
static void find_slices(BilinearFootprint *footprint, const Lookup *lookup, bool is_second_level) {
    const FootprintVariant variant = {0, lookup->has_linear, lookup->has_point, true, false};
    FOR_EACH_BIT (vector, footprint->paired_vectors) {
        VInt level = level_of(lookup, vector, is_second_level, lookup->has_one_level);
        VInt slice_pitch = v_lookup(lookup->unit->layout->slice_pitch, level);
        AxisTexels z = find_axis(lookup, variant, 2, vector, level);
        move_footprint(footprint, lookup, vector, (VUint)(z.first * slice_pitch));
        footprint->next_slice[vector] = (VUint)((z.second - z.first) * slice_pitch);
        footprint->fractions[2][vector] = z.fraction;
    }
}

void PER_ISA(take_slices_as_layers)(Lookup *lookup) {
    const VInt level = v_int((int32_t)lookup->only_level);
    const int32_t slice_pitch = lookup->unit->layout->slice_pitch[lookup->only_level];
    FOR_EACH_BIT (vector, lookup->vectors)
        lookup->layer_offsets[vector] =
            find_axis(lookup, (FootprintVariant){0, false, true, true, true}, 2, vector, level).first * slice_pitch;
    lookup->is_volume = false;
    lookup->has_layers = true;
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

/* Whether find_inner may deal with clamping. Otherwise it leaves the edges out, as it does for a border. */
ALWAYS_INLINE bool may_clamp_weights(const Lookup *lookup) {
    return !lookup->has_linear ||
           (lookup->unit->has_slack && lookup->gathered_channel < 0 && !(lookup->is_cube && lookup->unit->is_seamless));
}

void PER_ISA(find_footprint)(BilinearFootprint *footprint, const Lookup *lookup, bool is_second_level,
                             bool may_skip_axes) {
    const AddressMode mode = mode_of(lookup, 0) == mode_of(lookup, 1) ? mode_of(lookup, 0) : 0;
    uint32_t outer = lookup->vectors;
    footprint->paired_vectors = footprint->border_vectors = footprint->corner_vectors = footprint->shared_pitch = 0;
    footprint->row_vectors = 0;
    footprint->blended_axes = lookup->has_linear ? 2 : 0;
    footprint->is_vertical = false;

    if (lookup->is_plain) {
        may_skip_axes &= lookup->has_linear && !lookup->has_two_levels && lookup->gathered_channel < 0;
        if (mode == ADDRESS_WRAP)
            outer = find_inner_for_mode(footprint, lookup, is_second_level, ADDRESS_WRAP, may_skip_axes);
        else if (mode == ADDRESS_CLAMP && may_clamp_weights(lookup))
            outer = find_inner_for_mode(footprint, lookup, is_second_level, ADDRESS_CLAMP, may_skip_axes);
        else if (mode == ADDRESS_CLAMP || mode == ADDRESS_BORDER)
            outer = find_inner_for_mode(footprint, lookup, is_second_level, ADDRESS_BORDER, may_skip_axes);
        else
            outer = find_inner_for_mode(footprint, lookup, is_second_level, 0, may_skip_axes);
        if (lookup->is_volume) find_slices(footprint, lookup, is_second_level);
    }

    bool is_simple = !lookup->is_volume && !lookup->texel_offsets[0] && !lookup->texel_offsets[1];
    if (outer) find_outer(footprint, lookup, outer, is_second_level, is_simple ? mode : 0);
    if (lookup->cache) PER_ISA(locate_footprints)(footprint, lookup);
}
