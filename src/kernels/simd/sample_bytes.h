/* Blends texels that have four channels of 8 bits, in 16-bit lanes: two channels to a vector. */
#pragma once
#include "kernels/simd/sample.h"

/* Bytes 0 and 2, and bytes 1 and 3, each with eight bits of fraction. */
typedef struct {
    VShort even, odd;
} Bytes;

/* Exact where the two are equal. */
ALWAYS_INLINE Bytes blend_bytes(Bytes a, Bytes b, VInt fraction) {
    VShort weight = v_twice_high(fraction);
    return (Bytes){a.even - v_multiply_high(a.even, weight) + v_multiply_high(b.even, weight),
                   a.odd - v_multiply_high(a.odd, weight) + v_multiply_high(b.odd, weight)};
}

ALWAYS_INLINE Bytes blend_words(VUint first, VUint second, VInt fraction) {
    VShort a = (VShort)first, b = (VShort)second, weight = v_twice(fraction), rest = FRACTION_ONE - weight;
    return (Bytes){(a & 0xff) * rest + (b & 0xff) * weight, (a >> 8) * rest + (b >> 8) * weight};
}

/* Leaving out an axis that has no fraction changes no bit. */
ALWAYS_INLINE Bytes blend_square(const VUint words[4], VInt x, VInt y, bool across, bool down) {
    if (!across && !down) return (Bytes){(VShort)words[0] << 8, (VShort)words[0] & 0xff00};
    if (!across || !down) return blend_words(words[0], words[down ? 2 : 1], down ? y : x);
    return blend_bytes(blend_words(words[0], words[1], x), blend_words(words[2], words[3], x), y);
}

ALWAYS_INLINE void write_floats(const Results *by_byte, uint32_t vector, Bytes bytes) {
    VUint even = (VUint)bytes.even, odd = (VUint)bytes.odd;
    SET_RESULTS(*by_byte, vector, i,
                v_to_float((VInt)(i < 2 ? (i ? odd : even) & 0xffff : (i == 3 ? odd : even) >> 16)) *
                    (1.0f / 255 / FRACTION_ONE));
}

/* Filters those vectors of a lookup with one level whose texels lie close together, and returns them. */
uint32_t PER_ISA(filter_windows)(const Lookup *lookup, const Results *by_byte);
