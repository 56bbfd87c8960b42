/* The filter for texels that have four channels of 8 bits. */
#include "kernels/simd/sample_bytes.h"
#include "kernels/channel.h"

static uint32_t pack_border(const TextureUnit *unit) {
    VUint word = v_uint(0);
    for (uint32_t i = 0; i < 4; i++)
        if (format_stores(&unit->channels[i]))
            word |= channel_pack(v_float(unit->border[i]), CHANNEL_UNORM, unit->channels[i].offset, 8);
    return word[0];
}

static void gather(Squares squares, const Lookup *lookup, const Footprint *footprint, uint32_t vectors) {
    PER_ISA(gather_squares)(squares, lookup, footprint, vectors);
    if (LIKELY(!footprint->border_vectors)) return;
    VUint border = v_uint(pack_border(lookup->unit));
    FOR_EACH_BIT (vector, footprint->border_vectors)
        for (uint32_t i = 0; i < (lookup->has_linear ? 4 : 1); i++)
            squares[vector][i] =
                v_choose_bits((footprint->in_border[vector] & 1 << i) != 0, border, squares[vector][i]);
}

ALWAYS_INLINE Bytes filter_square(Squares squares, const Footprint *footprint, uint32_t vector, bool is_linear) {
    return blend_square(squares[vector], footprint->fractions[0][vector], footprint->fractions[1][vector], is_linear,
                        is_linear);
}

static void filter_level(Bytes *result, const Lookup *lookup, bool is_second_level) {
    Footprint footprint;
    Squares squares;
    uint32_t vectors = lookup->vectors;
    PER_ISA(find_footprint)(&footprint, lookup, is_second_level);
    gather(squares, lookup, &footprint, vectors);
    if (!lookup->has_linear) {
        FOR_EACH_BIT (vector, vectors) result[vector] = filter_square(squares, &footprint, vector, false);
        return;
    }
    FOR_EACH_BIT (vector, vectors) result[vector] = filter_square(squares, &footprint, vector, true);
    if (!lookup->is_volume) return;
    move_to_next_slice(&footprint, vectors);
    gather(squares, lookup, &footprint, vectors);
    FOR_EACH_BIT (vector, vectors)
        result[vector] = blend_bytes(result[vector], filter_square(squares, &footprint, vector, true),
                                     footprint.fractions[2][vector]);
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
        FOR_EACH_BIT (vector, lookup->vectors) write_floats(&to, vector, first[vector]);
    }
}
