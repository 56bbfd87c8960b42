/* Makes texels of four bytes from narrower channels. Each lane holds two texels, in its 16-bit halves. */
#pragma once
#include "base/simd.h"
#include "format/internal.h"

ALWAYS_INLINE VShort v_short(uint16_t x) { return (VShort)v_uint(x * 0x10001u); }

/* Converts UNORM values of up to 8 bits to bytes, rounding to nearest. */
ALWAYS_INLINE VShort widen_to_byte(VShort value, uint32_t bits) {
    return (value * v_short(format_byte_scales[bits].factor) + v_short(format_byte_scales[bits].bias)) >> 8;
}

/* Joins the four bytes of each of the two texels into a word. */
ALWAYS_INLINE void join_channels(VUint texels[2], const VShort channels[4]) {
    VUint low = (VUint)(channels[0] | channels[1] << 8), high = (VUint)(channels[2] | channels[3] << 8);
    texels[0] = (low & 0xffff) | high << 16;
    texels[1] = low >> 16 | (high & 0xffff0000);
}
