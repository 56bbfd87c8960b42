/* The primitives that base/simd.h lists, for AVX2. */
#pragma once
#include <immintrin.h>

#define V_REGISTER "ymm"

ALWAYS_INLINE uint32_t v_bits(VInt mask) { return (uint32_t)_mm256_movemask_ps((__m256)mask); }
ALWAYS_INLINE VFloat v_min(VFloat a, VFloat b) { return _mm256_min_ps(a, b); }
ALWAYS_INLINE VFloat v_max(VFloat a, VFloat b) { return _mm256_max_ps(a, b); }
ALWAYS_INLINE VInt v_are_ordered(VFloat a, VFloat b) { return (VInt)_mm256_cmp_ps(a, b, _CMP_ORD_Q); }
ALWAYS_INLINE void v_stream(void *to, VUint v) { _mm256_stream_si256(to, (__m256i)v); }
ALWAYS_INLINE VFloat v_sqrt(VFloat a) { return _mm256_sqrt_ps(a); }
ALWAYS_INLINE VFloat v_round(VFloat a) { return _mm256_round_ps(a, _MM_FROUND_TO_NEAREST_INT); }
ALWAYS_INLINE VFloat v_floor(VFloat a) { return _mm256_floor_ps(a); }
ALWAYS_INLINE VInt v_round_to_int(VFloat a) { return (VInt)_mm256_cvtps_epi32(a); }
ALWAYS_INLINE VInt v_truncate(VFloat a) { return (VInt)_mm256_cvttps_epi32(a); }
ALWAYS_INLINE VShort v_multiply_high(VShort a, VShort b) { return (VShort)_mm256_mulhi_epu16((__m256i)a, (__m256i)b); }

ALWAYS_INLINE VUint v_join(const Quad quads[QUADS]) {
    return (VUint)_mm256_set_m128i((__m128i)quads[1], (__m128i)quads[0]);
}

ALWAYS_INLINE void v_split(VUint v, Quad quads[QUADS]) {
    quads[0] = (Quad)_mm256_castsi256_si128((__m256i)v);
    quads[1] = (Quad)_mm256_extracti128_si256((__m256i)v, 1);
}

ALWAYS_INLINE VUint v_repeat(Quad quad) { return (VUint)_mm256_broadcastsi128_si256((__m128i)quad); }

ALWAYS_INLINE VInt v_pick(VInt v, VInt lanes) { return (VInt)_mm256_permutevar8x32_epi32((__m256i)v, (__m256i)lanes); }

ALWAYS_INLINE VInt v_lookup(const int32_t *table, VInt indices) {
    return v_choose(indices > 7, v_pick((VInt)v_load(table + 8), indices), v_pick((VInt)v_load(table), indices));
}

ALWAYS_INLINE void v_compress(void *to, VUint v, uint32_t bits) {
    /* For each mask of four bits, the lanes that it chooses. */
    static const Quad orders[16] = {{0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
                                    {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};

    Quad quads[QUADS];
    v_split(
        (VUint)_mm256_permutevar_ps((__m256)v, (__m256i)v_join((Quad[]){orders[bits & 15], orders[bits >> 4 & 15]})),
        quads);
    quad_store(to, quads[0]);
    quad_store((uint32_t *)to + __builtin_popcount(bits & 15), quads[1]);
}

ALWAYS_INLINE VUint v_expand(const void *words) {
    __m256i both = _mm256_castsi128_si256(_mm_loadl_epi64((const __m128i *)words));
    return (VUint)_mm256_permutevar8x32_epi32(both, (__m256i)(V_LANE_NUMBERS >> 2));
}

ALWAYS_INLINE VUint shuffle_bytes(VUint v, Quad order) {
    return (VUint)_mm256_shuffle_epi8((__m256i)v, (__m256i)v_repeat(order));
}

ALWAYS_INLINE VUint v_triple_byte(VUint v, uint32_t i) {
    return (VUint)_mm256_maddubs_epi16((__m256i)v, (__m256i)v_uint(3u << 8 * i));
}

ALWAYS_INLINE VUint v_pack_bytes(VInt a, VInt b, VInt c, VInt d) {
    __m256i bytes =
        _mm256_packus_epi16(_mm256_packs_epi32((__m256i)a, (__m256i)b), _mm256_packs_epi32((__m256i)c, (__m256i)d));
    return shuffle_bytes((VUint)bytes, (Quad){0x0c080400, 0x0d090501, 0x0e0a0602, 0x0f0b0703});
}

ALWAYS_INLINE VFloat widen_halves(VUint words, uint32_t which) {
    __m256i packed = (__m256i)shuffle_bytes(words, (Quad){0x05040100, 0x0d0c0908, 0, 0} + which * 0x02020202);
    return _mm256_cvtph_ps(_mm256_castsi256_si128(_mm256_permute4x64_epi64(packed, 0x08)));
}
ALWAYS_INLINE VUint narrow_to_halves(VFloat x) {
    return (VUint)_mm256_cvtepu16_epi32(_mm256_cvtps_ph(x, _MM_FROUND_TO_ZERO));
}

#include "base/simd/byte_shuffles.h"
#include "base/simd/gather.h"
#include "base/simd/without_masks.h"
#include "base/simd/streams.h"
