/* The arithmetic of the bilinear filter for texels that have four channels of 8 bits. It builds on
 * kernels/texel_formulas.h. */
#pragma once
#include "format/byte_lanes.h"
#include "kernels/simd/sampling/sample.h"

ALWAYS_INLINE FixedTexels blend_bytes(FixedTexels a, FixedTexels b, VInt fraction) {
    return blend_fixed(a, b, (Word)fraction);
}

ALWAYS_INLINE FixedTexels bytes_of(VUint word) { return (FixedTexels){(Word)((VShort)word << 8), word & 0xff00ff00}; }

/* Decodes sRGB in fixed point. The polynomial is that of texel_from_srgb, fitted again for products that round
 * down. */
ALWAYS_INLINE VShort shorts_from_srgb(VShort x) {
    VShort curve = 34300 - v_multiply_high(x, v_short(7408));
    curve = v_multiply_high(v_multiply_high(v_multiply_high(curve, x) + 37066, x) + 1835, x) + 70;
    return (VShort)v_choose((VInt)(x <= 10 << 8), (VInt)v_multiply_high(x, v_short(5080)), (VInt)curve);
}

/* Decodes four-byte sRGB texels to fixed point. Byte 3 is alpha, which is not decoded. */
ALWAYS_INLINE FixedTexels bytes_from_srgb(VUint word) {
    FixedTexels bytes = bytes_of(word);
    return (FixedTexels){(Word)shorts_from_srgb((VShort)bytes.even),
                         (Word)v_choose(v_int(UINT16_MAX), (VInt)shorts_from_srgb((VShort)bytes.odd), (VInt)bytes.odd)};
}

ALWAYS_INLINE FixedTexels blend_pair(VUint first, VUint second, VInt fraction, bool srgb) {
    return srgb ? blend_bytes(bytes_from_srgb(first), bytes_from_srgb(second), fraction)
                : blend_words(first, second, (Word)fraction);
}

/* Blends 2 by 2 texels bilinearly, with the weights x and y. `across` or `down` may be false if no lane has a weight on
 * that axis: leaving the axis out then changes no bit. */
ALWAYS_INLINE FixedTexels filter_bilinear(const VUint words[4], VInt x, VInt y, bool across, bool down, bool srgb) {
    if (!across && !down) return srgb ? bytes_from_srgb(words[0]) : bytes_of(words[0]);
    if (!across || !down) return blend_pair(words[0], words[down ? 2 : 1], down ? y : x, srgb);
    return blend_bytes(blend_pair(words[0], words[1], x, srgb), blend_pair(words[2], words[3], x, srgb), y);
}

/* Converts one vector of filtered texels to floats. `by_byte` has the results in the order of the texel's bytes. */
ALWAYS_INLINE void write_floats(const TupleResults *by_byte, uint32_t vector, FixedTexels bytes) {
    SET_RESULTS(*by_byte, vector, i, fraction_of_fixed(w_to_float(fixed_channel(bytes, i))));
}

/* Converts the given vectors of filtered texels to floats. The usual case, a full batch whose first three bytes are all
 * used, has a loop of its own, which need not test those results for null. */
ALWAYS_INLINE void write_vectors(const TupleResults *by_byte, uint32_t vectors, const FixedTexels *bytes) {
    const TupleResults to = *by_byte;
    if (vectors == ALL_VECTORS && to.components[0] && to.components[1] && to.components[2]) {
        NO_UNROLL for (uint32_t vector = 0; vector < VECTORS; vector++) write_floats(&to, vector, bytes[vector]);
    } else {
        FOR_EACH_BIT (vector, vectors) write_floats(&to, vector, bytes[vector]);
    }
}

/* For a lookup with one mip level, filters the vectors whose texels all lie in one window (see window.h).
 * Returns a bit for each vector that it filtered. */
KERNEL_ABI uint32_t PER_ISA(filter_windows)(FixedTexels *blended, const Lookup *lookup);
