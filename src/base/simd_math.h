/* Elementary functions and half-precision floats on vectors. They are written out here because libm and the processors'
 * own estimates give different bits from one machine to the next. */
#pragma once
#include "base/simd.h"

#define V_INFINITY ((VFloat)v_uint(0x7f800000))
#define V_NAN ((VFloat)v_uint(0x7fc00000))

ALWAYS_INLINE VInt v_is_nan(VFloat a) { return a != a; } /* NOLINT(misc-redundant-expression) */
ALWAYS_INLINE VFloat v_lerp(VFloat a, VFloat b, VFloat t) { return (b - a) * t + a; }

/* Returns 2 to the power of x. It is exact for whole numbers, and otherwise has a relative error below 2^-22. */
ALWAYS_INLINE VFloat v_exp2(VFloat x) {
    x = v_min(v_float(128), v_max(v_float(-127), x));
    VFloat whole = v_floor(x), f = x - whole;
    VFloat power = (((((1.8671300e-3f * f + 9.0170303e-3f) * f) + 5.5799913e-2f) * f + 0.24016445f) * f + 0.69315131f);
    return (power * f + 1) * (VFloat)(((VUint)v_truncate(whole) + 127) << 23);
}

/* Returns the base-2 logarithm of a positive, normal x. It is exact for powers of two. */
ALWAYS_INLINE VFloat v_log2_of_normal(VFloat x) {
    /* Split x so that its mantissa lies between the square roots of 1/2 and 2, where the series is shortest. */
    enum { ROOT_OF_HALF = 0x3f3504f3 };
    VInt exponent = (VInt)((VUint)x - ROOT_OF_HALF) >> 23;
    VFloat mantissa = (VFloat)((VUint)x - ((VUint)exponent << 23));

    VFloat s = (mantissa - 1) / (mantissa + 1), square = s * s;
    return (((0.43425594f * square + 0.57658454f) * square + 0.96180076f) * square + 2.8853901f) * s +
           v_to_float(exponent);
}

ALWAYS_INLINE VFloat v_log2(VFloat x) {
    VFloat not_positive = v_select(x == 0, -V_INFINITY, V_NAN);
    return v_select(x > 0, v_select(x < V_INFINITY, v_log2_of_normal(x), x), not_positive);
}

/* Returns the sine of x plus `quarters` right angles. */
ALWAYS_INLINE VFloat v_sine(VFloat x, uint32_t quarters) {
    /* Reduce the angle by whole right angles. Pi/2 is subtracted in three parts, which keeps the remainder precise. */
    VFloat turns = v_round(x * 0.63661977f);
    VFloat r = ((x - turns * 1.5703125f) - turns * 4.8375130e-4f) - turns * 7.5497900e-8f;
    r = v_min(v_float(1), v_max(v_float(-1), r)); /* Huge angles have no precision left, but must stay in range. */

    VFloat square = r * r;
    VFloat sine = ((-1.9515296e-4f * square + 8.3321609e-3f) * square - 0.16666655f) * square * r + r;
    VFloat cosine = (((2.4433157e-5f * square - 1.3887316e-3f) * square + 4.1666646e-2f) * square - 0.5f) * square + 1;
    VUint quadrant = (VUint)v_truncate(turns) + quarters;
    return (VFloat)((VUint)v_select((quadrant & 1) == 0, sine, cosine) ^ (quadrant & 2) << 30);
}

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
    VUint normal = ((VUint)size - (112u << 23) + 0xfff + ((VUint)size >> 13 & 1)) >> 13;
    return v_choose_bits(size < 0x1p-14f, (VUint)v_round_to_int(size * 0x1p24f), normal) | ((VUint)x >> 16 & 0x8000);
}
#endif

/* Converts the half-precision float in each lane's low 16 bits. */
ALWAYS_INLINE VFloat v_from_half(VUint half) { return widen_halves(half, 0); }

/* Converts to half precision, rounding to nearest. Finite values stay finite, as Direct3D requires, and every NaN
 * becomes the same one. */
ALWAYS_INLINE VUint v_to_half(VFloat x) {
    if (LIKELY(v_bits(v_abs(x) <= 65504) == ALL_LANES)) return narrow_to_halves(x);

    /* Subtracting a mask adds 1, which turns the greatest half into infinity. */
    VUint half = narrow_to_halves(v_clamp(x, -65504, 65504)) - (VUint)(v_abs(x) == V_INFINITY);
    return v_choose_bits(v_is_nan(x), v_uint(0x7e00), half);
}
