/* The portable vector types that conversions of pixels use, named by the type and the number of their lanes. Unlike
 * the types of base/simd.h, they have the same width on every instruction set. */
#pragma once
#include "base/macros.h"

typedef float F32x4 __attribute__((vector_size(16)));
typedef double F64x4 __attribute__((vector_size(32)));
typedef int32_t I32x4 __attribute__((vector_size(16)));
typedef uint32_t U32x4 __attribute__((vector_size(16)));
typedef uint16_t U16x8 __attribute__((vector_size(16)));
typedef uint16_t U16x4 __attribute__((vector_size(8)));
typedef uint8_t U8x8 __attribute__((vector_size(8)));

/* Takes each lane from `yes` where the mask, which is the result of a comparison, is set, and otherwise from `no`. */
ALWAYS_INLINE I32x4 select_integers(I32x4 mask, I32x4 yes, I32x4 no) { return (mask & yes) | (~mask & no); }
