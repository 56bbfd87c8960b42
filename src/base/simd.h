/* Portable SIMD. A vector is as wide as the instruction set that the including file is compiled for: LANES is 4 for
 * SSE2 and NEON, 8 for AVX2 and 16 for AVX-512. The types are the C compiler's own vectors, so the ordinary operators
 * work on them, and every function here gives the same bits on all instruction sets.
 *
 * A vector is made of quads, groups of four lanes, and most shuffles stay within each quad. A mask is a vector whose
 * lanes are all ones or 0, as a comparison gives it. */
#pragma once
#include "base/macros.h"

#if defined(__AVX512F__) && defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VL__)
#define LANES 16
#elif defined(__AVX2__)
#define LANES 8
#else
#define LANES 4
#endif
#define QUADS (LANES / 4)
#define ALL_LANES ((1u << LANES) - 1)

typedef float VFloat __attribute__((vector_size(4 * LANES), may_alias));
typedef int32_t VInt __attribute__((vector_size(4 * LANES), may_alias));
typedef uint32_t VUint __attribute__((vector_size(4 * LANES), may_alias));
typedef uint16_t VShort __attribute__((vector_size(4 * LANES), may_alias));
typedef double VDouble __attribute__((vector_size(8 * LANES)));
typedef uint32_t Quad __attribute__((vector_size(16), may_alias));

#ifdef __clang__
#define SANITIZED (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#define NO_UNROLL _Pragma("clang loop unroll(disable)")
#define V_PERMUTE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SANITIZED 0
#define NO_UNROLL _Pragma("GCC unroll 1")
#define V_PERMUTE(a, b, ...) __builtin_shuffle(a, b, (VInt){__VA_ARGS__})
#endif

#if SANITIZED
#define UNROLL /* With a sanitizer's checks, unrolled kernels take minutes to compile. */
#elif defined(__clang__)
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("GCC unroll 16")
#endif

/* EACH_QUAD lists F(quad, ...) for each quad of a vector, to write out a vector's lanes or a shuffle's indices. */
#if LANES == 16
#define EACH_QUAD(F, ...) F(0, __VA_ARGS__), F(1, __VA_ARGS__), F(2, __VA_ARGS__), F(3, __VA_ARGS__)
#elif LANES == 8
#define EACH_QUAD(F, ...) F(0, __VA_ARGS__), F(1, __VA_ARGS__)
#else
#define EACH_QUAD(F, ...) F(0, __VA_ARGS__)
#endif
#define QUAD_LANE(quad, i) (4 * (quad) + (i) % 4 + (i) / 4 * LANES)
#define QUAD_LANES(quad, i, j, k, l) QUAD_LANE(quad, i), QUAD_LANE(quad, j), QUAD_LANE(quad, k), QUAD_LANE(quad, l)
#define QUAD_COPY(quad, i, j, k, l) i, j, k, l
/* Shuffles each quad by the same four constant indices, of which 0 to 3 name a's lanes and 4 to 7 name b's. */
#define V_SHUFFLE(a, b, i, j, k, l) V_PERMUTE(a, b, EACH_QUAD(QUAD_LANES, i, j, k, l))
/* Copies lane i of each quad to the whole quad. */
#define V_SPREAD(a, i) V_SHUFFLE(a, a, i, i, i, i)
#define V_LANE_NUMBERS ((VInt){EACH_QUAD(QUAD_LANES, 0, 1, 2, 3)})

/* v_uint, v_int and v_float put one number in all lanes. */
ALWAYS_INLINE VUint v_uint(uint32_t x) { return (VUint){EACH_QUAD(QUAD_COPY, x, x, x, x)}; }
ALWAYS_INLINE VInt v_int(int32_t x) { return (VInt){EACH_QUAD(QUAD_COPY, x, x, x, x)}; }
ALWAYS_INLINE VFloat v_float(float x) { return (VFloat){EACH_QUAD(QUAD_COPY, x, x, x, x)}; }

/* These loads and stores need no alignment. */
ALWAYS_INLINE VUint v_load(const void *from) {
    VUint v;
    memcpy(&v, from, sizeof v);
    return v;
}
ALWAYS_INLINE void v_store(void *to, VUint v) { memcpy(to, &v, sizeof v); }

ALWAYS_INLINE Quad quad_load(const void *from) {
    Quad quad;
    memcpy(&quad, from, sizeof quad);
    return quad;
}
ALWAYS_INLINE void quad_store(void *to, Quad quad) { memcpy(to, &quad, sizeof quad); }

ALWAYS_INLINE uint32_t word_load(const void *from) {
    uint32_t word;
    memcpy(&word, from, sizeof word);
    return word;
}

/* v_choose, v_choose_bits and v_select give a where the mask is set, and b elsewhere. v_keep gives 0 elsewhere. */
ALWAYS_INLINE VInt v_choose(VInt mask, VInt a, VInt b) { return (mask & a) | (~mask & b); }
ALWAYS_INLINE VUint v_choose_bits(VInt mask, VUint a, VUint b) { return (VUint)v_choose(mask, (VInt)a, (VInt)b); }
ALWAYS_INLINE VFloat v_select(VInt mask, VFloat a, VFloat b) { return (VFloat)v_choose(mask, (VInt)a, (VInt)b); }
ALWAYS_INLINE VFloat v_keep(VInt mask, VFloat a) { return (VFloat)(mask & (VInt)a); }
ALWAYS_INLINE VFloat v_abs(VFloat a) { return (VFloat)((VInt)a & INT32_MAX); }
ALWAYS_INLINE VFloat v_to_float(VInt a) { return __builtin_convertvector(a, VFloat); }
ALWAYS_INLINE VInt v_imin(VInt a, VInt b) { return v_choose(a < b, a, b); }
ALWAYS_INLINE VInt v_imax(VInt a, VInt b) { return v_choose(a > b, a, b); }
ALWAYS_INLINE VInt v_iabs(VInt a) { return v_imax(a, -a); }
ALWAYS_INLINE VUint v_umin(VUint a, VUint b) { return v_choose_bits(a < b, a, b); }
ALWAYS_INLINE VUint v_umax(VUint a, VUint b) { return v_choose_bits(a > b, a, b); }

/* Returns v unchanged, but hides from the C compiler how it was made. Use it where the compiler would write slower code
 * with that knowledge. */
ALWAYS_INLINE VUint v_opaque(VUint v) {
#ifndef __aarch64__
    __asm__("" : "+v"(v));
#endif
    return v;
}

/* The header of each instruction set supplies these:
 *   v_bits(mask)                 a bit for each lane: its sign, so the vector need not be a mask
 *   v_mask(bits)                 the reverse: a mask from the low LANES bits
 *   v_min(a, b), v_max(a, b)     the lesser or the greater, and b if either is NaN
 *   v_are_ordered(a, b)          a mask of the lanes in which neither is NaN
 *   v_sqrt, v_floor, v_round     exact results; v_round takes halves to the even neighbour
 *   v_round_to_int, v_truncate   integers, and INT32_MIN for NaN and for what does not fit
 *   v_multiply_high(a, b)        the upper halves of unsigned 16-bit products
 *   v_pack_bytes(a, b, c, d)     the four clamped to [0, 255] and packed into a word, with a in the lowest byte
 *   v_twice(v), v_twice_high(v)  each lane's low byte, copied to the low or the high byte of both its 16-bit halves
 *   v_triple_byte(v, i)          three times each lane's byte i, in the 16-bit half that has that byte
 *   v_join(quads)                a vector from an array of QUADS quads; v_split(v, quads) is the reverse
 *   v_repeat(quad)               a vector that has the same quad throughout
 *   v_expand(words)              loads QUADS words, and fills one quad with each
 *   v_compress(to, v, bits)      stores the chosen lanes side by side, and then anything, up to a vector's length
 *   v_stream, quad_stream        aligned stores that bypass the caches; call v_finish_streaming after the last
 *   v_pick(v, lanes)             for each lane, the lane of v that `lanes` names
 *   v_lookup(table, indices)     the same from a table of 16 words
 *   v_gather(base, offsets)      32 bits from each byte offset; v_gather_at takes the offsets from memory
 *   v_gather_pairs_at(base, &offsets, &first, &second)   64 bits from each byte offset, as two vectors
 * Those for x86 also define V_REGISTER, the prefix of their vector registers' names in assembly. */
#if LANES == 16
#include "base/simd/avx512.h"
#elif LANES == 8
#include "base/simd/avx2.h"
#elif defined(__aarch64__)
#include "base/simd/neon.h"
#else
#include "base/simd/sse2.h"
#endif

ALWAYS_INLINE bool v_any(VInt mask) { return v_bits(mask) != 0; }
/* Clamps each lane between `low` and `high`. NaN gives `low`. */
ALWAYS_INLINE VFloat v_clamp(VFloat a, float low, float high) { return v_min(v_max(a, v_float(low)), v_float(high)); }
ALWAYS_INLINE VInt v_iclamp(VInt a, VInt low, VInt high) { return v_imin(v_imax(a, low), high); }

/* Transposes the 4 by 4 words that stand in the same quad of four vectors. */
ALWAYS_INLINE void v_transpose(VUint v[4]) {
    VUint low01 = V_SHUFFLE(v[0], v[1], 0, 4, 1, 5), high01 = V_SHUFFLE(v[0], v[1], 2, 6, 3, 7);
    VUint low23 = V_SHUFFLE(v[2], v[3], 0, 4, 1, 5), high23 = V_SHUFFLE(v[2], v[3], 2, 6, 3, 7);
    v[0] = V_SHUFFLE(low01, low23, 0, 1, 4, 5);
    v[1] = V_SHUFFLE(low01, low23, 2, 3, 6, 7);
    v[2] = V_SHUFFLE(high01, high23, 0, 1, 4, 5);
    v[3] = V_SHUFFLE(high01, high23, 2, 3, 6, 7);
}

/* Interleaves four vectors: `to` receives lane 0 of all four, then lane 1 of all four, and so on. */
ALWAYS_INLINE void v_interleave(const VUint from[4], VUint to[4]) {
    UNROLL for (uint32_t i = 0; i < 4; i++) {
        to[i] = (VUint)v_pick((VInt)from[i], (V_LANE_NUMBERS & 3) * QUADS + (V_LANE_NUMBERS >> 2));
    }
    v_transpose(to);
}

/* Loads a record of four words for each lane, from ADDRESS, an expression that may use the index `lane`. words[i]
 * receives word i of all the records. */
#define V_LOAD_RECORDS(words, lane, ADDRESS) \
    do { \
        UNROLL for (uint32_t row_ = 0; row_ < 4; row_++) { \
            Quad quads_[QUADS]; \
            UNROLL for (uint32_t quad_ = 0; quad_ < QUADS; quad_++) { \
                uint32_t lane = 4 * quad_ + row_; \
                quads_[quad_] = quad_load(ADDRESS); \
            } \
            (words)[row_] = v_join(quads_); \
        } \
        v_transpose(words); \
    } while (0)

/* Stores x, y, z and w as one record of four words for each lane. The records lie `stride` bytes apart. */
ALWAYS_INLINE void v_store_records(void *first, size_t stride, VUint x, VUint y, VUint z, VUint w) {
    VUint words[4] = {x, y, z, w};
    v_transpose(words);
    UNROLL for (size_t row = 0; row < 4; row++) {
        Quad quads[QUADS];
        v_split(words[row], quads);
        UNROLL for (size_t quad = 0; quad < QUADS; quad++) {
            quad_store((uint8_t *)first + (4 * quad + row) * stride, quads[quad]);
        }
    }
}
