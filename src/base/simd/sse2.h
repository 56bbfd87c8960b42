/* The primitives that base/simd.h lists, for SSE2. */
#pragma once
#include <emmintrin.h>

#define V_REGISTER "xmm"

ALWAYS_INLINE uint32_t v_bits(VInt mask) { return (uint32_t)_mm_movemask_ps((__m128)mask); }
ALWAYS_INLINE VFloat v_min(VFloat a, VFloat b) { return _mm_min_ps(a, b); }
ALWAYS_INLINE VFloat v_max(VFloat a, VFloat b) { return _mm_max_ps(a, b); }
ALWAYS_INLINE VInt v_are_ordered(VFloat a, VFloat b) { return (VInt)_mm_cmpord_ps(a, b); }
ALWAYS_INLINE void v_stream(void *to, VUint v) { _mm_stream_si128(to, (__m128i)v); }
ALWAYS_INLINE VFloat v_sqrt(VFloat a) { return _mm_sqrt_ps(a); }
ALWAYS_INLINE VInt v_round_to_int(VFloat a) { return (VInt)_mm_cvtps_epi32(a); }
ALWAYS_INLINE VInt v_truncate(VFloat a) { return (VInt)_mm_cvttps_epi32(a); }
ALWAYS_INLINE VShort v_multiply_high(VShort a, VShort b) { return (VShort)_mm_mulhi_epu16((__m128i)a, (__m128i)b); }

/* Rounds to the nearest whole number. SSE2 has no instruction for that, so this converts to an integer and back. Floats
 * of 2^23 or more are whole already. The sign is restored so that a result can be -0. */
ALWAYS_INLINE VFloat v_round(VFloat a) {
    VFloat whole = (VFloat)((VInt)v_to_float(v_round_to_int(a)) | ((VInt)a & INT32_MIN));
    return v_select(v_abs(a) < 0x1p23f, whole, a);
}

ALWAYS_INLINE VFloat v_floor(VFloat a) {
    VFloat nearest = v_round(a);
    return nearest - v_keep(nearest > a, v_float(1));
}

ALWAYS_INLINE VUint v_pack_bytes(VInt a, VInt b, VInt c, VInt d) {
    __m128i bytes = _mm_packus_epi16(_mm_packs_epi32((__m128i)a, (__m128i)c), _mm_packs_epi32((__m128i)b, (__m128i)d));
    __m128i pairs = _mm_unpacklo_epi8(bytes, _mm_srli_si128(bytes, 8));
    return (VUint)_mm_unpacklo_epi16(pairs, _mm_srli_si128(pairs, 8));
}

#include "base/simd/one_quad.h"
#include "base/simd/streams.h"
