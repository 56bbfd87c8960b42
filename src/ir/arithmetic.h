/* Computes the arithmetic operations for a vector of lanes, for the constant folder and the renderer's kernels. Most
 * are defined in ir/formulas.h. The few here need 64-bit products or half-precision instructions. */
#pragma once
#include "base/simd_math.h"
#include "ir/primitives.h"

typedef VUint Word;

ALWAYS_INLINE Word w_bits(uint32_t bits) { return v_uint(bits); }
#define W_IS_KNOWN(number) __builtin_constant_p(number)
#define W_IS_BELOW(word, limit) false

#define COMPUTE(meaning) \
    __attribute__((unused)) VFloat a = (VFloat)x, b = (VFloat)y; \
    __attribute__((unused)) VInt i = (VInt)x, j = (VInt)y; \
    return (Word)(meaning)
#define DEFINE_UNARY(name, function, meaning) \
    ALWAYS_INLINE Word function(Word x) { \
        Word y = x; \
        COMPUTE(meaning); \
    }
#define DEFINE_BINARY(name, function, meaning) \
    ALWAYS_INLINE Word function(Word x, Word y) { COMPUTE(meaning); }
#define DEFINE_TERNARY(name, function, meaning) \
    ALWAYS_INLINE Word function(Word x, Word y, Word z) { COMPUTE(meaning); }
PRIMITIVES(DEFINE_UNARY, DEFINE_BINARY, DEFINE_TERNARY)
#undef COMPUTE

#include "ir/formulas.h"

/* The upper 32 bits of each unsigned product. The even and the odd lanes are multiplied apart, as 64-bit numbers. */
ALWAYS_INLINE VUint ir_high_product(VUint a, VUint b) {
    typedef uint64_t Pairs __attribute__((vector_size(4 * LANES)));
    Pairs even = ((Pairs)a & UINT32_MAX) * ((Pairs)b & UINT32_MAX), odd = ((Pairs)a >> 32) * ((Pairs)b >> 32);
    return V_SHUFFLE((VUint)even, (VUint)odd, 1, 5, 3, 7);
}

/* The operations that have no formula, as in FORMULAS. The values call the arguments x and y. */
#define OTHER_ARITHMETIC(X) \
    X(IR_F32TOF16, v_to_half((VFloat)x)) \
    X(IR_UMULHI, ir_high_product(x, y)) \
    X(IR_IMULHI, ir_high_product(x, y) - (x & (VUint)((VInt)y < 0)) - (y & (VUint)((VInt)x < 0)))

#define X(op, value) \
    ALWAYS_INLINE Word formula_##op(__attribute__((unused)) bool zero_wins, const Word *arguments) { \
        __attribute__((unused)) VUint x = arguments[0], y = arguments[1]; \
        return value; \
    }
OTHER_ARITHMETIC(X)
#undef X
