/* From coordinates to texels' addresses and 8-bit weights. Whatever a coordinate holds, the addresses are in the level.
 */
#include "kernels/simd/sample.h"

typedef struct {
    VInt first, second, fraction;
    VInt first_outside, second_outside;
} Axis;

/* What is fixed when a variant is compiled. A mode of 0 is read from the unit. */
typedef struct {
    AddressMode mode;
    bool has_linear, has_point, is_general;
} Variant;

/* Wrapping and mirroring come first, while the coordinate is a float, so that sizes need not be powers of two. */
ALWAYS_INLINE VFloat fold_coordinate(AddressMode mode, VFloat u) {
    switch (mode) {
    case ADDRESS_WRAP: return v_max(u - v_floor(u), v_float(0));
    case ADDRESS_MIRROR: return v_max(v_abs(u - 2 * v_round(u * 0.5f)), v_float(0));
    case ADDRESS_MIRROR_ONCE: return v_clamp(v_abs(u), 0, 2);
    default: return v_clamp(u, -1, 2);
    }
}

ALWAYS_INLINE Axis find_axis(const Lookup *lookup, Variant variant, uint32_t axis, uint32_t vector, VInt level) {
    AddressMode mode = variant.mode ? variant.mode : lookup->is_cube ? ADDRESS_CLAMP : lookup->unit->address[axis];
    VInt size = v_lookup(lookup->unit->layout->size[axis], level), last = size - 1;
    VFloat u = lookup->coordinates[axis][vector];
    if (variant.is_general && lookup->texel_offsets[axis])
        u += v_to_float(lookup->texel_offsets[axis][vector]) / v_to_float(size);
    VInt fixed = v_round_to_int(fold_coordinate(mode, u) * v_to_float(size << FRACTION_BITS));
    if (variant.has_point) {
        VInt nearest = fixed & -FRACTION_ONE;
        if (mode == ADDRESS_WRAP) nearest &= nearest != size << FRACTION_BITS;
        fixed = variant.has_linear ? v_choose(lookup->is_linear[vector], fixed - FRACTION_ONE / 2, nearest) : nearest;
    } else {
        fixed -= FRACTION_ONE / 2;
    }
    VInt first = fixed >> FRACTION_BITS, second = first + 1;
    Axis result = {.fraction = fixed & (FRACTION_ONE - 1)};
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

ALWAYS_INLINE void find_variant(Footprint *restrict footprint, const Lookup *restrict lookup, uint32_t vectors,
                                bool is_second_level, Variant variant) {
    const TextureLayout *layout = lookup->unit->layout;
    int32_t bytes = variant.is_general ? lookup->unit->texel_bytes : 4;
    uint32_t paired_vectors = 0;
    FOR_EACH_BIT (vector, vectors) {
        VInt level = lookup->level[vector];
        if (is_second_level) level -= lookup->level_fraction[vector] != 0;
        Axis x = find_axis(lookup, variant, 0, vector, level), y = find_axis(lookup, variant, 1, vector, level);
        VInt pitch = v_lookup(layout->row_pitch, level), base = v_lookup(layout->offset, level);
        if (lookup->has_layers) base += lookup->layer_offsets[vector];
        VInt in_border =
            (x.first_outside & 0x55) | (x.second_outside & 0xaa) | (y.first_outside & 0x33) | (y.second_outside & 0xcc);
        if (variant.is_general && lookup->is_volume) {
            Axis z = find_axis(lookup, variant, 2, vector, level);
            VInt slice_pitch = v_lookup(layout->slice_pitch, level);
            base += z.first * slice_pitch;
            footprint->next_slice[vector] = (VUint)((z.second - z.first) * slice_pitch);
            footprint->fractions[2][vector] = z.fraction;
            in_border |= (z.first_outside & 0x0f) | (z.second_outside & 0xf0);
        }
        if (variant.is_general) footprint->in_border[vector] = in_border;
        VInt upper = base + y.first * pitch, lower = base + y.second * pitch;
        footprint->offsets[0][vector] = (VUint)(upper + x.first * bytes);
        if (!variant.has_linear) continue;
        footprint->offsets[1][vector] = (VUint)(upper + x.second * bytes);
        footprint->offsets[2][vector] = (VUint)(lower + x.first * bytes);
        footprint->offsets[3][vector] = (VUint)(lower + x.second * bytes);
        footprint->fractions[0][vector] = x.fraction;
        footprint->fractions[1][vector] = y.fraction;
        paired_vectors |= (uint32_t)!v_any(x.second != x.first + 1) << vector;
    }
    footprint->paired_vectors = paired_vectors;
}

ALWAYS_INLINE void find_for_mode(Footprint *footprint, const Lookup *lookup, uint32_t vectors, bool is_second_level,
                                 AddressMode mode, bool is_general) {
    if (!lookup->has_point)
        find_variant(footprint, lookup, vectors, is_second_level, (Variant){mode, true, false, is_general});
    else if (!lookup->has_linear)
        find_variant(footprint, lookup, vectors, is_second_level, (Variant){mode, false, true, is_general});
    else
        find_variant(footprint, lookup, vectors, is_second_level, (Variant){mode, true, true, is_general});
}

void PER_ISA(find_footprint)(Footprint *footprint, const Lookup *lookup, uint32_t vectors, bool is_second_level) {
    const TextureUnit *unit = lookup->unit;
    const uint8_t *modes = unit->address;
    footprint->has_border = !lookup->is_cube && (modes[0] == ADDRESS_BORDER || modes[1] == ADDRESS_BORDER ||
                                                 (lookup->is_volume && modes[2] == ADDRESS_BORDER));
    bool is_plain =
        unit->texel_bytes == 4 && !lookup->is_volume && !lookup->texel_offsets[0] && !lookup->texel_offsets[1];
    AddressMode mode = lookup->is_cube ? ADDRESS_CLAMP : modes[0] == modes[1] ? modes[0] : 0;
    if (is_plain && mode == ADDRESS_WRAP)
        find_for_mode(footprint, lookup, vectors, is_second_level, ADDRESS_WRAP, false);
    else if (is_plain && mode == ADDRESS_CLAMP)
        find_for_mode(footprint, lookup, vectors, is_second_level, ADDRESS_CLAMP, false);
    else
        find_for_mode(footprint, lookup, vectors, is_second_level, 0, true);
}
