/* The primitives that base/simd.h lists, for AVX-512. */
#pragma once
#include <immintrin.h>

#define V_REGISTER "zmm"

ALWAYS_INLINE uint32_t v_bits(VInt mask) { return _mm512_movepi32_mask((__m512i)mask); }
ALWAYS_INLINE VInt v_mask(uint32_t bits) { return (VInt)_mm512_movm_epi32((__mmask16)bits); }
ALWAYS_INLINE VFloat v_min(VFloat a, VFloat b) { return _mm512_min_ps(a, b); }
ALWAYS_INLINE VFloat v_max(VFloat a, VFloat b) { return _mm512_max_ps(a, b); }
ALWAYS_INLINE VInt v_are_ordered(VFloat a, VFloat b) { return v_mask(_mm512_cmp_ps_mask(a, b, _CMP_ORD_Q)); }
ALWAYS_INLINE void v_stream(void *to, VUint v) { _mm512_stream_si512(to, (__m512i)v); }
ALWAYS_INLINE VFloat v_sqrt(VFloat a) { return _mm512_sqrt_ps(a); }
ALWAYS_INLINE VFloat v_round(VFloat a) { return _mm512_roundscale_ps(a, _MM_FROUND_TO_NEAREST_INT); }
ALWAYS_INLINE VFloat v_floor(VFloat a) { return _mm512_roundscale_ps(a, _MM_FROUND_TO_NEG_INF); }
ALWAYS_INLINE VInt v_round_to_int(VFloat a) { return (VInt)_mm512_cvtps_epi32(a); }
ALWAYS_INLINE VInt v_truncate(VFloat a) { return (VInt)_mm512_cvttps_epi32(a); }
ALWAYS_INLINE VShort v_multiply_high(VShort a, VShort b) { return (VShort)_mm512_mulhi_epu16((__m512i)a, (__m512i)b); }

ALWAYS_INLINE VUint v_join(const Quad quads[QUADS]) {
    __m512i v = _mm512_inserti32x4(_mm512_castsi128_si512((__m128i)quads[0]), (__m128i)quads[1], 1);
    return (VUint)_mm512_inserti32x4(_mm512_inserti32x4(v, (__m128i)quads[2], 2), (__m128i)quads[3], 3);
}

ALWAYS_INLINE void v_split(VUint v, Quad quads[QUADS]) {
    quads[0] = (Quad)_mm512_castsi512_si128((__m512i)v);
    quads[1] = (Quad)_mm512_extracti32x4_epi32((__m512i)v, 1);
    quads[2] = (Quad)_mm512_extracti32x4_epi32((__m512i)v, 2);
    quads[3] = (Quad)_mm512_extracti32x4_epi32((__m512i)v, 3);
}

ALWAYS_INLINE VUint v_repeat(Quad quad) { return (VUint)_mm512_broadcast_i32x4((__m128i)quad); }

ALWAYS_INLINE VInt v_pick(VInt v, VInt lanes) { return (VInt)_mm512_permutexvar_epi32((__m512i)lanes, (__m512i)v); }
ALWAYS_INLINE VInt v_lookup(const int32_t *table, VInt indices) { return v_pick((VInt)v_load(table), indices); }

/* This compresses in a register and then stores, because compressing straight to memory is very slow on Zen 4. */
ALWAYS_INLINE void v_compress(void *to, VUint v, uint32_t bits) {
    v_store(to, (VUint)_mm512_maskz_compress_epi32((__mmask16)bits, (__m512i)v));
}

ALWAYS_INLINE VUint v_expand(const void *words) {
    return (VUint)_mm512_permutexvar_epi32((__m512i)(V_LANE_NUMBERS >> 2),
                                           _mm512_castsi128_si512((__m128i)quad_load(words)));
}

ALWAYS_INLINE VUint shuffle_bytes(VUint v, Quad order) {
    return (VUint)_mm512_shuffle_epi8((__m512i)v, (__m512i)v_repeat(order));
}

ALWAYS_INLINE VUint v_triple_byte(VUint v, uint32_t i) {
    return (VUint)_mm512_maddubs_epi16((__m512i)v, (__m512i)v_uint(3u << 8 * i));
}

ALWAYS_INLINE VUint v_pack_bytes(VInt a, VInt b, VInt c, VInt d) {
    __m512i bytes =
        _mm512_packus_epi16(_mm512_packs_epi32((__m512i)a, (__m512i)b), _mm512_packs_epi32((__m512i)c, (__m512i)d));
    return shuffle_bytes((VUint)bytes, (Quad){0x0c080400, 0x0d090501, 0x0e0a0602, 0x0f0b0703});
}

ALWAYS_INLINE VFloat widen_halves(VUint words, uint32_t which) {
    VUint order = v_opaque(((VUint)V_LANE_NUMBERS * 4 + which) * 0x10001 + 0x20000);
    return _mm512_cvtph_ps(_mm512_castsi512_si256(_mm512_permutexvar_epi16((__m512i)order, (__m512i)words)));
}
ALWAYS_INLINE VUint narrow_to_halves(VFloat x) {
    return (VUint)_mm512_cvtepu16_epi32(_mm512_cvtps_ph(x, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC));
}

#include "base/simd/byte_shuffles.h"
#include "base/simd/gather.h"
#include "base/simd/streams.h"
