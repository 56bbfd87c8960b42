/* What the arithmetic operations mean, as formulas in the primitives of ir/primitives.h. The constant folder, the
 * kernels and the machine code all come from these, so they give the same bits. The elementary functions are written
 * out because libm and the processors' own estimates differ from one machine to the next.
 *
 * Include this file through ir/arithmetic.h or kernels/jit/trace.h, which define the primitives. */
#pragma once
#include "base/macros.h"
#include "ir/ops.h"

#define W_SIGN w_bits(0x80000000)

ALWAYS_INLINE Word w_float(float value) { return w_bits(bits_of_float(value)); }
ALWAYS_INLINE Word w_abs(Word a) { return w_and(a, w_bits(INT32_MAX)); }
ALWAYS_INLINE Word w_is_nan(Word a) { return w_ne(a, a); }
ALWAYS_INLINE Word w_ult(Word x, Word y) { return w_igt(w_xor(y, W_SIGN), w_xor(x, W_SIGN)); }
/* One step of Horner's rule. */
ALWAYS_INLINE Word w_horner(Word sum, Word x, float coefficient) { return w_add(w_mul(sum, x), w_float(coefficient)); }

/* Returns 2 to the power of x. It is exact for whole numbers, and otherwise has a relative error below 2^-22. */
ALWAYS_INLINE Word formula_exp2(Word x) {
    x = w_min(w_float(128), w_max(w_float(-127), x));
    Word whole = w_floor(x), f = w_sub(x, whole);
    Word power = w_horner(w_float(1.8671300e-3f), f, 9.0170303e-3f);
    power = w_horner(w_horner(power, f, 5.5799913e-2f), f, 0.24016445f);
    power = w_horner(w_horner(power, f, 0.69315131f), f, 1);
    return w_mul(power, w_shl(w_iadd(w_truncate(whole), w_bits(127)), w_bits(23)));
}

/* Returns the base-2 logarithm. It is exact for powers of two. */
ALWAYS_INLINE Word formula_log2(Word x) {
    /* Split x so that its mantissa lies between the square roots of 1/2 and 2, where the series is shortest. */
    enum { ROOT_OF_HALF = 0x3f3504f3, INFINITY_BITS = 0x7f800000, NAN_BITS = 0x7fc00000 };
    Word exponent = w_ishr(w_isub(x, w_bits(ROOT_OF_HALF)), w_bits(23));
    Word mantissa = w_isub(x, w_shl(exponent, w_bits(23)));

    Word s = w_div(w_sub(mantissa, w_float(1)), w_add(mantissa, w_float(1))), square = w_mul(s, s);
    Word series = w_horner(w_float(0.43425594f), square, 0.57658454f);
    series = w_horner(w_horner(series, square, 0.96180076f), square, 2.8853901f);
    Word positive = w_add(w_mul(series, s), w_to_float(exponent));

    positive = w_select(w_lt(x, w_bits(INFINITY_BITS)), positive, x);
    Word not_positive = w_select(w_eq(x, w_float(0)), w_or(w_bits(INFINITY_BITS), W_SIGN), w_bits(NAN_BITS));
    return w_select(w_lt(w_float(0), x), positive, not_positive);
}

/* Returns the sine of x, or its cosine. */
ALWAYS_INLINE Word formula_sine(Word x, bool is_cosine) {
    /* Reduce the angle by whole right angles. Pi/2 is subtracted in three parts, which keeps the remainder precise. */
    Word turns = w_round(w_mul(x, w_float(0.63661977f)));
    Word r = w_sub(x, w_mul(turns, w_float(1.5703125f)));
    r = w_sub(r, w_mul(turns, w_float(4.8375130e-4f)));
    r = w_sub(r, w_mul(turns, w_float(7.5497900e-8f)));
    r = w_min(w_float(1), w_max(w_float(-1), r)); /* Huge angles have no precision left, but must stay in range. */

    Word square = w_mul(r, r);
    Word sine = w_horner(w_horner(w_float(-1.9515296e-4f), square, 8.3321609e-3f), square, -0.16666655f);
    sine = w_add(w_mul(w_mul(sine, square), r), r);
    Word cosine = w_horner(w_horner(w_float(2.4433157e-5f), square, -1.3887316e-3f), square, 4.1666646e-2f);
    cosine = w_horner(w_horner(cosine, square, -0.5f), square, 1);

    Word quadrant = is_cosine ? w_iadd(w_truncate(turns), w_bits(1)) : w_truncate(turns);
    Word size = w_select(w_ieq(w_and(quadrant, w_bits(1)), w_bits(0)), sine, cosine);
    return w_xor(size, w_and(w_shl(quadrant, w_bits(30)), W_SIGN));
}

ALWAYS_INLINE Word formula_product(Word a, Word b, bool zero_wins) {
    return zero_wins ? w_and(w_and(w_ne(a, w_float(0)), w_ne(b, w_float(0))), w_mul(a, b)) : w_mul(a, b);
}

ALWAYS_INLINE Word formula_dot(const Word *factors, uint32_t terms, bool zero_wins) {
    Word sum =
        w_add(formula_product(factors[0], factors[1], zero_wins), formula_product(factors[2], factors[3], zero_wins));
    if (terms > 2) sum = w_add(sum, formula_product(factors[4], factors[5], zero_wins));
    return terms > 3 ? w_add(sum, formula_product(factors[6], factors[7], zero_wins)) : sum;
}

/* Converts to signed integers, saturating. w_truncate gives INT32_MIN for a number that is too large. Inverting those
 * bits makes that INT32_MAX. */
ALWAYS_INLINE Word formula_float_to_int(Word a) {
    return w_and(w_eq(a, a), w_xor(w_truncate(a), w_ge(a, w_float(0x1p31f))));
}

/* Converts to unsigned integers, saturating. The processors convert only to signed integers, so 2³¹ is taken off a
 * large number first and put back as a bit. */
ALWAYS_INLINE Word formula_float_to_uint(Word a) {
    Word high = w_ge(a, w_float(0x1p31f));
    Word low_part = w_truncate(w_max(w_sub(a, w_and(high, w_float(0x1p31f))), w_float(0)));
    return w_or(w_or(low_part, w_and(high, W_SIGN)), w_ge(a, w_float(0x1p32f)));
}

ALWAYS_INLINE Word formula_count_bits(Word x) {
    x = w_isub(x, w_and(w_ushr(x, w_bits(1)), w_bits(0x55555555)));
    x = w_iadd(w_and(x, w_bits(0x33333333)), w_and(w_ushr(x, w_bits(2)), w_bits(0x33333333)));
    x = w_and(w_iadd(x, w_ushr(x, w_bits(4))), w_bits(0x0f0f0f0f));
    return w_ushr(w_imul(x, w_bits(0x01010101)), w_bits(24));
}

ALWAYS_INLINE Word formula_reverse_bits(Word x) {
    for (uint32_t width = 1; width < 32; width *= 2) {
        Word lower = w_bits(UINT32_MAX / ((1u << width) + 1));
        x = w_or(w_shl(w_and(x, lower), w_bits(width)), w_and(w_ushr(x, w_bits(width)), lower));
    }
    return x;
}

/* The index of the highest set bit, read from the exponent of the number as a float. The bit below the highest must be
 * clear, or the conversion could round up to the next power of two. */
ALWAYS_INLINE Word formula_highest_bit(Word x) {
    return w_isub(w_and(w_ushr(w_to_float(x), w_bits(23)), w_bits(0xff)), w_bits(127));
}

ALWAYS_INLINE Word formula_leading_zeros(Word x) {
    Word count = w_isub(w_bits(31), formula_highest_bit(w_unless(w_ushr(x, w_bits(1)), x)));
    return w_or(w_and(w_igt(x, w_bits(0)), count), w_ieq(x, w_bits(0)));
}

/* Whether formula_of covers an arithmetic operation. The others need more than the primitives, and are defined in
 * ir/arithmetic.h. */
static inline bool formula_exists(IrOp op) {
    return op != IR_F32TOF16 && op != IR_F16TOF32 && op != IR_IMULHI && op != IR_UMULHI && op != IR_UDIV &&
           op != IR_UMOD;
}

/* Applies an arithmetic operation. `arguments` has at least three members, whatever the operation. */
ALWAYS_INLINE Word formula_of(IrOp op, bool zero_wins, const Word *arguments) {
    Word a = arguments[0], b = arguments[1], c = arguments[2];
    switch (op) {
    case IR_NEG: return w_xor(a, W_SIGN);
    case IR_ABS: return w_abs(a);
    case IR_SAT: return w_min(w_max(a, w_float(0)), w_float(1));
    case IR_ADD: return w_add(a, b);
    case IR_SUB: return w_sub(a, b);
    case IR_MUL: return formula_product(a, b, zero_wins);
    case IR_DIV: return w_div(a, b);
    case IR_MAD: return w_add(formula_product(a, b, zero_wins), c);
    case IR_LERP: return w_add(formula_product(w_sub(b, a), c, zero_wins), a);
    case IR_DOT2: return formula_dot(arguments, 2, zero_wins);
    case IR_DOT3: return formula_dot(arguments, 3, zero_wins);
    case IR_DOT4: return formula_dot(arguments, 4, zero_wins);
    case IR_MIN: return w_select(w_is_nan(b), a, w_min(a, b));
    case IR_MAX: return w_select(w_is_nan(b), a, w_max(a, b));
    case IR_RCP: return w_div(w_float(1), a);
    case IR_RSQ: return w_div(w_float(1), w_sqrt(a));
    case IR_SQRT: return w_sqrt(a);
    case IR_EXP2: return formula_exp2(a);
    case IR_LOG2: return formula_log2(a);
    case IR_SIN: return w_xor(formula_sine(w_abs(a), false), w_and(a, W_SIGN)); /* The sine of -0 is -0. */
    case IR_COS: return formula_sine(a, true);
    case IR_FLOOR: return w_floor(a);
    case IR_CEIL: return w_xor(w_floor(w_xor(a, W_SIGN)), W_SIGN);
    case IR_TRUNC: return w_or(w_floor(w_abs(a)), w_and(a, W_SIGN));
    case IR_FRACT: return w_min(w_float(0x1.fffffep-1f), w_sub(a, w_floor(a)));
    case IR_ROUND: return w_round(a);
    case IR_EQ: return w_eq(a, b);
    case IR_NE: return w_ne(a, b);
    case IR_LT: return w_lt(a, b);
    case IR_GE: return w_ge(a, b);
    case IR_SELECT: return w_select(a, b, c);
    case IR_FTOI: return formula_float_to_int(a);
    case IR_FTOU: return formula_float_to_uint(a);
    case IR_ITOF: return w_to_float(a);
    case IR_UTOF:
        return w_add(w_mul(w_to_float(w_ushr(a, w_bits(16))), w_float(65536)), w_to_float(w_and(a, w_bits(0xffff))));
    case IR_INEG: return w_isub(w_bits(0), a);
    case IR_IADD: return w_iadd(a, b);
    case IR_ISUB: return w_isub(a, b);
    case IR_IMUL: return w_imul(a, b);
    case IR_IMIN: return w_imin(a, b);
    case IR_IMAX: return w_imax(a, b);
    case IR_UMIN: return w_umin(a, b);
    case IR_UMAX: return w_umax(a, b);
    case IR_IEQ: return w_ieq(a, b);
    case IR_INE: return w_not(w_ieq(a, b));
    case IR_ILT: return w_igt(b, a);
    case IR_IGE: return w_not(w_igt(b, a));
    case IR_ULT: return w_ult(a, b);
    case IR_UGE: return w_ieq(w_umax(a, b), a);
    case IR_NOT: return w_not(a);
    case IR_AND: return w_and(a, b);
    case IR_OR: return w_or(a, b);
    case IR_XOR: return w_xor(a, b);
    case IR_SHL: return w_shl(a, w_and(b, w_bits(31)));
    case IR_ISHR: return w_ishr(a, w_and(b, w_bits(31)));
    case IR_USHR: return w_ushr(a, w_and(b, w_bits(31)));
    case IR_COUNTBITS: return formula_count_bits(a);
    case IR_REVERSEBITS: return formula_reverse_bits(a);
    case IR_LEADINGZEROS: return formula_leading_zeros(a);
    case IR_TRAILINGZEROS: return w_or(formula_highest_bit(w_and(a, w_isub(w_bits(0), a))), w_ieq(a, w_bits(0)));
    default: return a;
    }
}

/* Applies an operation that follows IR_ZERO_WINS, given its `plain` result without that rule. The rule only ever
 * replaces a NaN, so a zero keeps the sign that IEEE 754 gives it. */
ALWAYS_INLINE Word formula_with_zero_winning(IrOp op, Word plain, const Word *arguments) {
    return w_select(w_is_nan(plain), formula_of(op, true, arguments), plain);
}
