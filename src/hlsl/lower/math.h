/* The intrinsics that are arithmetic of more than one operation, for the table in intrinsics.c. */
#pragma once
#include "hlsl/lower/lower.h"

/* clang-format off */
#define HLSL_MATH(X) \
    X(abs) X(acos) X(asin) X(atan) X(atan2) X(clamp) X(color_to_bytes) X(cosh) X(count_bits) X(cross) X(degrees) X(determinant) \
    X(distance) X(dot) X(dst) X(exp) X(faceforward) X(first_bit_high) X(fmod) X(frexp) X(from_half) X(is_finite) X(is_infinite) \
    X(is_nan) X(ldexp) X(length) X(lit) X(log) X(log10) X(mad) X(max) X(min) X(modf) X(mul) X(normalize) X(pow) \
    X(radians) X(reflect) X(refract) X(round) X(sign) X(sincos) X(sinh) X(smoothstep) X(step) X(tan) X(tanh) \
    X(to_half) X(transpose)
/* clang-format on */

#define X(name) LOWERS(math_##name);
HLSL_MATH(X)
#undef X
