/* Declares the functions that lower arithmetic intrinsics, for the table in intrinsics.c. */
#pragma once
#include "hlsl/lower/lower.h"

enum { INFINITY_BITS = 0x7f800000 };
static inline Rvalue math_magnitude_bits(HlslLowering *l, Rvalue x) { return EACH(AND, x, BITS(0x7fffffff)); }

/* clang-format off */
#define HLSL_MATH(X) \
    X(abs) X(acos) X(asin) X(atan) X(atan2) X(clamp) X(color_to_bytes) X(cosh) X(cross) X(degrees) X(determinant) \
    X(distance) X(dot) X(dst) X(exp) X(faceforward) X(fmod) X(frexp) X(is_finite) X(is_infinite) X(is_nan) X(ldexp) \
    X(length) X(lit) X(log) X(log10) X(mad) X(max) X(min) X(modf) X(mul) X(normalize) X(pow) X(radians) X(rcp) \
    X(reflect) X(refract) X(round) X(saturate) X(sign) X(sincos) X(sinh) X(smoothstep) X(step) X(tan) X(tanh) X(transpose) \
    /* bits.c */ \
    X(count_bits) X(first_bit_high) X(first_bit_low) X(from_half) X(masked_differences) X(reverse_bits) X(to_half) \
    /* doubles.c */ \
    X(fma) X(join_double) X(split_double) \
    /* tessellation.c */ \
    X(line_factors) X(patch_factors)
/* clang-format on */

#define X(name) INTRINSIC_LOWERING(math_##name);
HLSL_MATH(X)
#undef X
