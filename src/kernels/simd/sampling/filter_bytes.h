/* Blends texels that have four channels of 8 bits, in 16-bit lanes: two channels to a vector. */
#pragma once
#include "kernels/simd/sampling/sample.h"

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

ALWAYS_INLINE Bytes bytes_of(VUint word) { return (Bytes){(VShort)word << 8, (VShort)word & 0xff00}; }

ALWAYS_INLINE VShort v_short(uint16_t x) { return (VShort)v_uint(x * 0x10001u); }

/* The curve of channel_from_srgb, fitted again for products that round down. */
ALWAYS_INLINE VShort shorts_from_srgb(VShort x) {
    VShort curve = 34300 - v_multiply_high(x, v_short(7408));
    curve = v_multiply_high(v_multiply_high(v_multiply_high(curve, x) + 37066, x) + 1835, x) + 70;
    return (VShort)v_choose((VInt)(x <= 10 << 8), (VInt)v_multiply_high(x, v_short(5080)), (VInt)curve);
}

ALWAYS_INLINE Bytes bytes_from_srgb(VUint word) {
    Bytes bytes = bytes_of(word);
    return (Bytes){shorts_from_srgb(bytes.even),
                   (VShort)v_choose(v_int(UINT16_MAX), (VInt)shorts_from_srgb(bytes.odd), (VInt)bytes.odd)};
}

ALWAYS_INLINE Bytes blend_pair(VUint first, VUint second, VInt fraction, bool srgb) {
    return srgb ? blend_bytes(bytes_from_srgb(first), bytes_from_srgb(second), fraction)
                : blend_words(first, second, fraction);
}

/* Leaving out an axis that has no fraction changes no bit. */
ALWAYS_INLINE Bytes blend_square(const VUint words[4], VInt x, VInt y, bool across, bool down, bool srgb) {
    if (!across && !down) return srgb ? bytes_from_srgb(words[0]) : bytes_of(words[0]);
    if (!across || !down) return blend_pair(words[0], words[down ? 2 : 1], down ? y : x, srgb);
    return blend_bytes(blend_pair(words[0], words[1], x, srgb), blend_pair(words[2], words[3], x, srgb), y);
}

ALWAYS_INLINE void write_floats(const Results *by_byte, uint32_t vector, Bytes bytes) {
    VUint even = (VUint)bytes.even, odd = (VUint)bytes.odd;
    SET_RESULTS(*by_byte, vector, i,
                v_to_float((VInt)(i < 2 ? (i ? odd : even) & 0xffff : (i == 3 ? odd : even) >> 16)) *
                    (1.0f / 255 / FRACTION_ONE));
}

ALWAYS_INLINE void write_vectors(const Results *by_byte, uint32_t vectors, const Bytes *bytes) {
    const Results to = *by_byte;
    if (vectors == ALL_VECTORS && to.components[0] && to.components[1] && to.components[2]) {
        NO_UNROLL for (uint32_t vector = 0; vector < VECTORS; vector++) write_floats(&to, vector, bytes[vector]);
    } else {
        FOR_EACH_BIT (vector, vectors) write_floats(&to, vector, bytes[vector]);
    }
}

/* Filters those vectors of a lookup with one level whose texels lie close together, and returns them. */
KERNEL_ABI uint32_t PER_ISA(filter_windows)(const Lookup *lookup, const Results *by_byte);
