/* The filter for texels that have four channels of 8 bits. */
#include "kernels/simd/sampling/filter_bytes.h"
#include "kernels/channel.h"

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

static void gather(BilinearTexels squares, const Lookup *lookup, const BilinearFootprint *footprint, uint32_t vectors) {
    PER_ISA(gather_footprints)(squares, lookup, footprint, vectors);
    if (LIKELY(!footprint->border_vectors)) return;
    VUint border = v_uint(pack_border(lookup->unit));
    FOR_EACH_BIT (vector, footprint->border_vectors)
        for (uint32_t i = 0; i < (lookup->has_linear ? 4 : 1); i++)
            squares[vector][i] =
                v_choose_bits((footprint->in_border[vector] & 1 << i) != 0, border, squares[vector][i]);
}

ALWAYS_INLINE void blend_squares(Bytes *result, BilinearTexels squares, const BilinearFootprint *footprint,
                                 uint32_t vectors, bool is_linear, bool srgb) {
    FOR_EACH_BIT (vector, vectors)
        result[vector] = blend_square(squares[vector], footprint->fractions[0][vector], footprint->fractions[1][vector],
                                      is_linear, is_linear, srgb);
}

static KERNEL_ABI __attribute__((noinline)) void filter_gathered(Bytes *result, const Lookup *lookup,
                                                                 const BilinearFootprint *footprint, uint32_t vectors) {
    BilinearTexels squares;
    gather(squares, lookup, footprint, vectors);
    if (lookup->has_linear && !lookup->decodes)
        blend_squares(result, squares, footprint, vectors, true, false);
    else if (lookup->has_linear)
        blend_squares(result, squares, footprint, vectors, true, true);
    else
        blend_squares(result, squares, footprint, vectors, false, lookup->decodes);
}

/* The usual vectors are blended as they are read, which costs little more than reading. */
ALWAYS_INLINE void filter_paired(Bytes *result, const uint8_t *texels, const BilinearFootprint *footprint,
                                 uint32_t vectors, size_t shared_pitch, bool srgb) {
    FOR_EACH_BIT (vector, vectors) {
        VUint words[4];
        gather_paired(words, texels, footprint, shared_pitch, vector);
        result[vector] =
            blend_square(words, footprint->fractions[0][vector], footprint->fractions[1][vector], true, true, srgb);
    }
}

static KERNEL_ABI void filter_slice(Bytes *result, const Lookup *lookup, const BilinearFootprint *footprint) {
    uint32_t paired = lookup->has_linear ? footprint->paired_vectors & ~footprint->border_vectors : 0;
    if (lookup->decodes)
        filter_paired(result, lookup->unit->texels, footprint, paired, footprint->shared_pitch, true);
    else if (footprint->shared_pitch)
        filter_paired(result, lookup->unit->texels, footprint, paired, footprint->shared_pitch, false);
    else
        filter_paired(result, lookup->unit->texels, footprint, paired, 0, false);
    if (paired != lookup->vectors) filter_gathered(result, lookup, footprint, lookup->vectors ^ paired);
}

static KERNEL_ABI void filter_level(Bytes *result, const Lookup *lookup, bool is_second_level) {
    BilinearFootprint footprint;
    PER_ISA(find_footprint)(&footprint, lookup, is_second_level);
    filter_slice(result, lookup, &footprint);
    if (!lookup->is_volume || !lookup->has_linear) return;
    Bytes next[VECTORS];
    move_to_next_slice(&footprint, lookup->vectors);
    filter_slice(next, lookup, &footprint);
    FOR_EACH_BIT (vector, lookup->vectors)
        result[vector] = blend_bytes(result[vector], next[vector], footprint.fractions[2][vector]);
}

void PER_ISA(filter_bytes)(Lookup *lookup, const Results *results) {
    const TextureUnit *unit = lookup->unit;
    Results by_byte = {0};
    UNROLL for (uint32_t i = 0; i < 4; i++) {
        if (format_stores(&unit->channels[i])) {
            by_byte.components[unit->channels[i].offset / 8] = results->components[i];
        } else if (results->components[i]) {
            FOR_EACH_BIT (vector, lookup->vectors) results->components[i][vector] = v_float(unit->absent[i]);
        }
    }
    lookup->decodes = unit->srgb && (by_byte.components[0] || by_byte.components[1] || by_byte.components[2]);
    if (LANES == 16 && lookup->has_one_level) lookup->vectors ^= PER_ISA(filter_windows)(lookup, &by_byte);
    if (!lookup->vectors) return;
    const Results to = by_byte;
    Bytes first[VECTORS], second[VECTORS];
    filter_level(first, lookup, false);
    if (lookup->has_two_levels) {
        filter_level(second, lookup, true);
        FOR_EACH_BIT (vector, lookup->vectors)
            write_floats(&to, vector, blend_bytes(first[vector], second[vector], lookup->levels[vector]));
    } else {
        write_vectors(&by_byte, lookup->vectors, first);
    }
}
