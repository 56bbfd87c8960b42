/* NaNs, interpolation and half-precision floats on vectors. */
#pragma once
#include "base/simd.h"

#define V_INFINITY ((VFloat)v_uint(0x7f800000))
#define V_NAN ((VFloat)v_uint(0x7fc00000))

ALWAYS_INLINE VInt v_is_nan(VFloat a) { return a != a; } /* NOLINT(misc-redundant-expression) */
ALWAYS_INLINE VFloat v_lerp(VFloat a, VFloat b, VFloat t) { return (b - a) * t + a; }

#if LANES == 4
/* widen_halves converts the low (0) or the high (1) half-precision float of each word, and makes a NaN quiet.
 * narrow_to_halves converts to half precision, and expects finite values that a half can hold. Both give the same
 * results as the instructions that AVX2 and AVX-512 use instead. */

ALWAYS_INLINE VFloat widen_halves(VUint words, uint32_t which) {
    VUint halves = words >> 16 * which;
    VInt magnitude = (VInt)(halves & 0x7fff);
    VInt normal = (magnitude << 13) + v_choose(magnitude >= 0x7c00, v_int(224 << 23), v_int(112 << 23));
    VInt bits = v_choose(magnitude < 0x400, (VInt)(v_to_float(magnitude) * 0x1p-24f), normal);
    return (VFloat)((VUint)(bits | ((magnitude > 0x7c00) & 1 << 22)) | (halves & 0x8000) << 16);
}

ALWAYS_INLINE VUint narrow_to_halves(VFloat x) {
    VFloat size = v_abs(x);
    VUint normal = ((VUint)size - (112u << 23)) >> 13;
    return v_choose_bits(size < 0x1p-14f, (VUint)v_truncate(size * 0x1p24f), normal) | ((VUint)x >> 16 & 0x8000);
}
#endif

/* Converts the half-precision float in each lane's low 16 bits. */
ALWAYS_INLINE VFloat v_from_half(VUint half) { return widen_halves(half, 0); }

/* Converts to half precision, rounding towards zero as Direct3D requires. Finite values stay finite, and every NaN
 * becomes the same one. */
ALWAYS_INLINE VUint v_to_half(VFloat x) {
    if (LIKELY(v_bits(v_abs(x) <= 65504) == ALL_LANES)) return narrow_to_halves(x);

    /* Subtracting a mask adds 1, which turns the greatest half into infinity. */
    VUint half = narrow_to_halves(v_clamp(x, -65504, 65504)) - (VUint)(v_abs(x) == V_INFINITY);
    return v_choose_bits(v_is_nan(x), v_uint(0x7e00), half);
}
