/* Converts between floats and the channels that a format stores, on vectors. Vertex fetch, texture reads, UAV writes
 * and the output merger all use these.
 *
 * format/channels.c converts channels too, for copies between formats, and some of its results differ on purpose. It
 * rounds a UNORM in doubles, which the pipeline cannot afford. It also rounds a half to nearest, where Direct3D
 * requires a render target to round towards zero. */
#pragma once
#include "ir/arithmetic.h"
#include "kernels/texel_formulas.h"

/* These two are texel_normalize and texel_unpack for vectors of floats. */
ALWAYS_INLINE VFloat channel_normalize(VFloat whole, uint32_t bits) {
    return (VFloat)texel_normalize((Word)whole, bits);
}
ALWAYS_INLINE VFloat channel_unpack(VUint word, ChannelType type, uint32_t shift, uint32_t bits) {
    return (VFloat)texel_unpack(word, type, shift, bits);
}

/* Encodes a channel of `bits` bits. Returns a word that has the channel at bit `shift`, and zeros elsewhere. */
ALWAYS_INLINE VUint channel_pack(VFloat value, ChannelType type, uint32_t shift, uint32_t bits) {
    if (type == CHANNEL_UNORM) return (VUint)v_round_to_int(v_clamp(value, 0, 1) * (float)low_bits(bits)) << shift;
    int32_t largest = (int32_t)low_bits(bits - 1);
    VFloat number = v_keep(~v_is_nan(value), value);
    VUint whole;
    switch (type) {
    case CHANNEL_SNORM: whole = (VUint)v_round_to_int(v_clamp(number, -1, 1) * (float)largest); break;
    case CHANNEL_USCALED: whole = (VUint)v_round_to_int(v_clamp(number, 0, (float)low_bits(bits))); break;
    case CHANNEL_SSCALED: whole = (VUint)v_round_to_int(v_clamp(number, (float)(-largest - 1), (float)largest)); break;
    case CHANNEL_UINT: whole = v_umin((VUint)value, v_uint(low_bits(bits))); break;
    case CHANNEL_SINT: whole = (VUint)v_iclamp((VInt)value, v_int(-largest - 1), v_int(largest)); break;
    default:
        /* Processors disagree on the sign of the NaN that arithmetic makes, so that NaN is always stored negative. Any
         * other NaN stays as it is, since it may be data that a shader packed. */
        if (bits == 32) return (VUint)value | ((VUint)((VUint)value == (VUint)V_NAN) << 31);
        whole = bits == 16 ? v_to_half(value) : (v_to_half(v_max(v_float(0), value)) & 0x7fff) >> (15 - bits);
    }
    return (whole & low_bits(bits)) << shift;
}

/* Scales a float to an integer of at most 255. v_pack_bytes later clamps it at 0, also a NaN, which becomes INT32_MIN.
 */
ALWAYS_INLINE VInt channel_to_byte(VFloat fraction) { return v_round_to_int(v_min(v_float(1), fraction) * 255); }

/* Packs one vector of four registers into four 8-bit UNORM channels. */
ALWAYS_INLINE VUint channel_pack_bytes(const VFloat *const channels[4], uint32_t vector) {
    return v_pack_bytes(channel_to_byte(channels[0][vector]), channel_to_byte(channels[1][vector]),
                        channel_to_byte(channels[2][vector]), channel_to_byte(channels[3][vector]));
}

ALWAYS_INLINE VFloat channel_from_srgb(VFloat x) { return (VFloat)texel_from_srgb((Word)x); }
ALWAYS_INLINE VFloat channel_to_srgb(VFloat linear) { return (VFloat)texel_to_srgb((Word)linear); }

/* Returns the integer that stores a depth of 1, or 0 if the format stores depth as a float. */
ALWAYS_INLINE float channel_depth_scale(const FormatChannel *depth) {
    return depth->type == CHANNEL_UNORM ? (float)low_bits(depth->bits) : 0;
}

ALWAYS_INLINE VUint channel_scale_depth(VFloat depth, float scale) { return (VUint)v_round_to_int(depth * scale); }

/* Encodes a depth. A float loses its sign, which only -0 can have, so that stored depths of either kind can be compared
 * as integers. */
ALWAYS_INLINE VUint channel_pack_depth(VFloat depth, float scale) {
    return scale != 0 ? channel_scale_depth(depth, scale) : (VUint)v_abs(depth);
}
