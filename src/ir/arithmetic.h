/* What each arithmetic operation computes, for a vector of lanes. The constant folder and the renderer's kernels both
 * use this one definition, so a folded result has the same bits as a computed one. */
#pragma once
#include "base/simd_math.h"
#include "ir/ops.h"

ALWAYS_INLINE VFloat ir_product(VFloat a, VFloat b, bool zero_wins) {
    return zero_wins ? v_keep((a != 0) & (b != 0), a * b) : a * b;
}

ALWAYS_INLINE VFloat ir_sum_of_products(const VUint *factors, uint32_t terms, bool zero_wins) {
    VFloat sum = ir_product((VFloat)factors[0], (VFloat)factors[1], zero_wins);
    UNROLL for (uint32_t i = 1; i < 4; i++) if (i < terms) sum +=
        ir_product((VFloat)factors[2 * i], (VFloat)factors[2 * i + 1], zero_wins);
    return sum;
}

/* Converts to signed integers, saturating. v_truncate gives INT32_MIN for a number that is too large. Inverting those
 * bits makes that INT32_MAX. */
ALWAYS_INLINE VInt ir_float_to_int(VFloat a) { return (v_truncate(a) ^ (a >= 0x1p31f)) & ~v_is_nan(a); }

/* Converts to unsigned integers, saturating. The processors convert only to signed integers, so 2³¹ is taken off a
 * large number first and put back as a bit. */
ALWAYS_INLINE VUint ir_float_to_uint(VFloat a) {
    VInt high = a >= 0x1p31f;
    VInt low_part = v_truncate(v_max(a - v_keep(high, v_float(0x1p31f)), v_float(0)));
    return (VUint)(low_part | (high & INT32_MIN) | (a >= 0x1p32f));
}

/* Unsigned division, done in doubles, whose quotient never rounds up to the next whole number. Divisors below 2 are
 * kept out of the division, so that the quotient fits a signed integer. The caller deals with a divisor of 0. */
ALWAYS_INLINE VUint ir_quotient(VUint a, VUint b) {
    VDouble dividend = __builtin_convertvector((VInt)a ^ INT32_MIN, VDouble) + 0x1p31;
    VDouble divisor = __builtin_convertvector((VInt)v_umax(b, v_uint(2)) ^ INT32_MIN, VDouble) + 0x1p31;
    return v_choose_bits(b == 1, a, (VUint) __builtin_convertvector(dividend / divisor, VInt));
}

/* The upper 32 bits of each unsigned product. The even and the odd lanes are multiplied apart, as 64-bit numbers. */
ALWAYS_INLINE VUint ir_high_product(VUint a, VUint b) {
    typedef uint64_t Pairs __attribute__((vector_size(4 * LANES)));
    Pairs even = ((Pairs)a & UINT32_MAX) * ((Pairs)b & UINT32_MAX), odd = ((Pairs)a >> 32) * ((Pairs)b >> 32);
    return V_SHUFFLE((VUint)even, (VUint)odd, 1, 5, 3, 7);
}

ALWAYS_INLINE VUint ir_count_bits(VUint x) {
    x -= x >> 1 & 0x55555555;
    x = (x & 0x33333333) + (x >> 2 & 0x33333333);
    return ((x + (x >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}

ALWAYS_INLINE VUint ir_reverse_bits(VUint x) {
    UNROLL for (uint32_t width = 1; width < 32; width *= 2) {
        uint32_t lower = UINT32_MAX / ((1u << width) + 1);
        x = (x & lower) << width | (x >> width & lower);
    }
    return x;
}

/* The index of the highest set bit, read from the exponent of the number as a float. The bit below the highest must be
 * clear, or the conversion could round up to the next power of two. */
ALWAYS_INLINE VUint ir_exponent(VUint x) { return ((VUint)v_to_float((VInt)x) >> 23 & 0xff) - 127; }

/* Computes an arithmetic operation in each lane. `arguments` has at least three members, whatever the operation. The
 * code calls them x, y and z as unsigned integers, a, b and c as floats, and i and j as signed integers. */
ALWAYS_INLINE VUint ir_arithmetic(IrOp op, bool zero_wins, const VUint *arguments) {
    VUint x = arguments[0], y = arguments[1], z = arguments[2];
    VFloat a = (VFloat)x, b = (VFloat)y, c = (VFloat)z;
    VInt i = (VInt)x, j = (VInt)y;

    switch (op) {
    case IR_NEG: return x ^ 0x80000000u;
    case IR_ABS: return (VUint)v_abs(a);
    case IR_SAT: return (VUint)v_clamp(a, 0, 1);
    case IR_ADD: return (VUint)(a + b);
    case IR_SUB: return (VUint)(a - b);
    case IR_MUL: return (VUint)ir_product(a, b, zero_wins);
    case IR_DIV: return (VUint)(a / b);
    case IR_MAD: return (VUint)(ir_product(a, b, zero_wins) + c);
    case IR_LERP: return (VUint)(ir_product(b - a, c, zero_wins) + a);
    case IR_DOT2: return (VUint)ir_sum_of_products(arguments, 2, zero_wins);
    case IR_DOT3: return (VUint)ir_sum_of_products(arguments, 3, zero_wins);
    case IR_DOT4: return (VUint)ir_sum_of_products(arguments, 4, zero_wins);
    case IR_MIN: return (VUint)v_select(v_is_nan(b), a, v_min(a, b));
    case IR_MAX: return (VUint)v_select(v_is_nan(b), a, v_max(a, b));
    case IR_RCP: return (VUint)(1 / a);
    case IR_RSQ: return (VUint)(1 / v_sqrt(a));
    case IR_SQRT: return (VUint)v_sqrt(a);
    case IR_EXP2: return (VUint)v_exp2(a);
    case IR_LOG2: return (VUint)v_log2(a);
    case IR_SIN: return (VUint)v_sine(a, 0);
    case IR_COS: return (VUint)v_sine(a, 1);
    case IR_FLOOR: return (VUint)v_floor(a);
    case IR_CEIL: return (VUint)-v_floor(-a);
    case IR_TRUNC: return (VUint)v_floor(v_abs(a)) | (x & 0x80000000u);
    case IR_FRACT: return (VUint)v_min(v_float(0x1.fffffep-1f), a - v_floor(a));
    case IR_ROUND: return (VUint)v_round(a);
    case IR_EQ: return (VUint)(a == b);
    case IR_NE: return (VUint)(a != b);
    case IR_LT: return (VUint)(a < b);
    case IR_GE: return (VUint)(a >= b);
    case IR_SELECT: return v_choose_bits(i, y, z);
    case IR_FTOI: return (VUint)ir_float_to_int(a);
    case IR_FTOU: return ir_float_to_uint(a);
    case IR_ITOF: return (VUint)v_to_float(i);
    case IR_UTOF: return (VUint)(v_to_float((VInt)(x >> 16)) * 65536 + v_to_float((VInt)(x & 0xffff)));

    /* F32TOF16 rounds towards zero. Where the nearest half is too large, the comparison gives -1, which steps the half
     * down. */
    case IR_F32TOF16: return v_to_half(a) + (VUint)(v_abs(v_from_half(v_to_half(a))) > v_abs(a));
    case IR_F16TOF32: return (VUint)v_from_half(x);
    case IR_INEG: return -x;
    case IR_IADD: return x + y;
    case IR_ISUB: return x - y;
    case IR_IMUL: return x * y;
    case IR_IMIN: return (VUint)v_imin(i, j);
    case IR_IMAX: return (VUint)v_imax(i, j);
    case IR_UMIN: return v_umin(x, y);
    case IR_UMAX: return v_umax(x, y);
    case IR_IEQ: return (VUint)(x == y);
    case IR_INE: return (VUint)(x != y);
    case IR_ILT: return (VUint)(i < j);
    case IR_IGE: return (VUint)(i >= j);
    case IR_ULT: return (VUint)(x < y);
    case IR_UGE: return (VUint)(x >= y);
    case IR_NOT: return ~x;
    case IR_AND: return x & y;
    case IR_OR: return x | y;
    case IR_XOR: return x ^ y;
    case IR_SHL: return x << (y & 31);
    case IR_ISHR: return (VUint)(i >> (j & 31));
    case IR_USHR: return x >> (y & 31);
    case IR_UMULHI: return ir_high_product(x, y);
    case IR_IMULHI: return ir_high_product(x, y) - (x & (VUint)(j < 0)) - (y & (VUint)(i < 0));
    case IR_UDIV: return ir_quotient(x, y) | (VUint)(y == 0);
    case IR_UMOD: return (x - ir_quotient(x, y) * y) | (VUint)(y == 0);
    case IR_COUNTBITS: return ir_count_bits(x);
    case IR_REVERSEBITS: return ir_reverse_bits(x);
    case IR_LEADINGZEROS: return ((31 - ir_exponent(x & ~(x >> 1))) & (VUint)(i >= 0)) | (VUint)(x == 0);
    case IR_TRAILINGZEROS: return ir_exponent(x & -x) | (VUint)(x == 0);
    default: return x;
    }
}
