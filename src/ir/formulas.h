/* What the arithmetic operations mean, as formulas in the primitives of ir/primitives.h. The constant folder, the
 * kernels and the machine code all come from these, so they give the same bits. The elementary functions are written
 * out because libm and the processors' own estimates differ from one machine to the next.
 *
 * Include this file through ir/arithmetic.h or kernels/jit/trace.h, which define the primitives. */
#pragma once
#include "base/macros.h"
#include "ir/ops.h"

#define W_SIGN w_bits(0x80000000)
enum { INFINITY_BITS = 0x7f800000 };

ALWAYS_INLINE Word w_float(float value) { return w_bits(bits_of_float(value)); }
ALWAYS_INLINE Word w_abs(Word a) { return w_and(a, w_bits(INT32_MAX)); }
ALWAYS_INLINE Word w_is_nan(Word a) { return W_IS_BELOW(a, INFINITY_BITS + 1u) ? w_bits(0) : w_ne(a, a); }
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
    /* The sum has the biased exponent in its last bits. */
    return w_mul(power, w_shl(w_add(whole, w_float(0x1p23f + 127)), w_bits(23)));
}

/* Returns the base-2 logarithm. It is exact for powers of two. */
ALWAYS_INLINE Word formula_log2(Word x) {
    /* Split x so that its mantissa lies between the square roots of 1/2 and 2, where the series is shortest. */
    enum { ROOT_OF_HALF = 0x3f3504f3, NAN_BITS = 0x7fc00000 };
    Word exponent = w_ishr(w_isub(x, w_bits(ROOT_OF_HALF)), w_bits(23));
    Word mantissa = w_isub(x, w_shl(exponent, w_bits(23)));

    Word s = w_div(w_sub(mantissa, w_float(1)), w_add(mantissa, w_float(1))), square = w_mul(s, s);
    Word series = w_horner(w_float(0.43425594f), square, 0.57658454f);
    series = w_horner(w_horner(series, square, 0.96180076f), square, 2.8853901f);
    Word positive = w_add(w_mul(series, s), w_to_float(exponent));

    if (!W_IS_BELOW(x, INFINITY_BITS)) positive = w_select(w_lt(x, w_bits(INFINITY_BITS)), positive, x);
    Word not_positive = w_or(w_bits(INFINITY_BITS), W_SIGN);
    if (!W_IS_BELOW(x, INFINITY_BITS + 1u))
        not_positive = w_select(w_eq(x, w_float(0)), not_positive, w_bits(NAN_BITS));
    return w_select(w_lt(w_float(0), x), positive, not_positive);
}

/* Returns the sine of x, or its cosine. The error is below 2^-22 for angles of up to some thousands. */
ALWAYS_INLINE Word formula_sine(Word x, bool is_cosine) {
    /* Find the nearest zero of the function, in half turns. Adding `rounder` leaves the whole number in the last bits.
     */
    const Word rounder = w_float(0x1.8p23f), half_turns = w_mul(x, w_float(0.31830988f));
    Word rounded = w_add(is_cosine ? w_add(half_turns, w_float(0.5f)) : half_turns, rounder);
    Word zero = is_cosine ? w_sub(w_sub(rounded, rounder), w_float(0.5f)) : w_sub(rounded, rounder);

    /* Pi is subtracted in three parts, which keeps the remainder precise. */
    Word r = w_sub(x, w_mul(zero, w_float(3.140625f)));
    r = w_sub(r, w_mul(zero, w_float(9.6750259e-4f)));
    r = w_sub(r, w_mul(zero, w_float(1.5099580e-7f)));

    Word square = w_mul(r, r), series = w_horner(w_float(2.60005459e-6f), square, -1.98066904e-4f);
    series = w_horner(w_horner(w_horner(series, square, 8.33301712e-3f), square, -0.166666567f), square, 1);
    /* The series may pass 1 by a rounding, and by far for a huge angle, which has no precision left. */
    Word size = w_min(w_float(1), w_max(w_float(-1), w_mul(series, r)));
    return w_xor(size, w_shl(rounded, w_bits(31)));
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
    if (W_IS_BELOW(a, bits_of_float(0x1p31f))) return w_truncate(a);
    return w_and(w_eq(a, a), w_xor(w_truncate(a), w_ge(a, w_float(0x1p31f))));
}

/* Converts to unsigned integers, saturating. The processors convert only to signed integers, so 2³¹ is taken off a
 * large number first and put back as a bit. */
ALWAYS_INLINE Word formula_float_to_uint(Word a) {
    if (W_IS_BELOW(a, bits_of_float(0x1p31f))) return w_truncate(a);
    Word high = w_ge(a, w_float(0x1p31f));
    Word low_part = w_truncate(w_max(w_sub(a, w_and(high, w_float(0x1p31f))), w_float(0)));
    return w_or(w_or(low_part, w_and(high, W_SIGN)), w_ge(a, w_float(0x1p32f)));
}

ALWAYS_INLINE Word formula_uint_to_float(Word x) {
    if (W_IS_BELOW(x, 1u << 31)) return w_to_float(x);
    return w_add(w_mul(w_to_float(w_ushr(x, w_bits(16))), w_float(65536)), w_to_float(w_and(x, w_bits(0xffff))));
}

/* Unsigned division, which gives all ones for a divisor of 0. The reciprocal is made a little too small, so that no
 * estimate passes the quotient. The first leaves less than 2^18 of it to find, and the second at most 1. */
ALWAYS_INLINE Word formula_divide(Word x, Word y, bool wants_remainder) {
    Word reciprocal = w_div(w_float(1 - 0x1p-20f), formula_uint_to_float(w_umax(y, w_bits(1))));
    Word rough = W_IS_BELOW(x, 1u << 18)
                     ? w_bits(0)
                     : w_shl(w_truncate(w_mul(w_to_float(w_ushr(x, w_bits(1))), reciprocal)), w_bits(1));
    Word rest = W_IS_BELOW(rough, 1) ? x : w_isub(x, w_imul(rough, y));
    Word fine = w_truncate(w_mul(formula_uint_to_float(rest), w_and(w_not(w_ieq(y, w_bits(0))), reciprocal)));
    rest = w_isub(rest, w_imul(fine, y));

    Word remainder = w_umin(rest, w_isub(rest, y));
    Word quotient = w_iadd(w_iadd(rough, fine), w_iadd(w_ieq(remainder, rest), w_bits(1)));
    return w_or(wants_remainder ? remainder : quotient, w_ieq(y, w_bits(0)));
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

/* X(operation, its value). A value calls the arguments a, b and c, and may use `arguments` and `zero_wins`. The
 * operations that are missing here need more than the primitives, and are defined in ir/arithmetic.h. */
/* clang-format off */
#define FORMULAS(X) \
    X(IR_NEG, w_xor(a, W_SIGN)) \
    X(IR_ABS, w_abs(a)) \
    X(IR_SAT, w_min(w_max(a, w_float(0)), w_float(1))) \
    X(IR_ADD, w_add(a, b)) \
    X(IR_SUB, w_sub(a, b)) \
    X(IR_MUL, formula_product(a, b, zero_wins)) \
    X(IR_DIV, w_div(a, b)) \
    X(IR_MAD, w_add(formula_product(a, b, zero_wins), c)) \
    X(IR_LERP, w_add(formula_product(w_sub(b, a), c, zero_wins), a)) \
    X(IR_DOT2, formula_dot(arguments, 2, zero_wins)) \
    X(IR_DOT3, formula_dot(arguments, 3, zero_wins)) \
    X(IR_DOT4, formula_dot(arguments, 4, zero_wins)) \
    X(IR_MIN, w_select(w_is_nan(b), a, w_min(a, b))) \
    X(IR_MAX, w_select(w_is_nan(b), a, w_max(a, b))) \
    X(IR_RCP, w_div(w_float(1), a)) \
    X(IR_RSQ, w_div(w_float(1), w_sqrt(a))) \
    X(IR_SQRT, w_sqrt(a)) \
    X(IR_EXP2, formula_exp2(a)) \
    X(IR_LOG2, formula_log2(a)) \
    X(IR_SIN, formula_sine(a, false)) \
    X(IR_COS, formula_sine(a, true)) \
    X(IR_FLOOR, w_floor(a)) \
    X(IR_CEIL, w_xor(w_floor(w_xor(a, W_SIGN)), W_SIGN)) \
    X(IR_TRUNC, w_or(w_floor(w_abs(a)), w_and(a, W_SIGN))) \
    X(IR_FRACT, w_min(w_float(0x1.fffffep-1f), w_sub(a, w_floor(a)))) \
    X(IR_ROUND, w_round(a)) \
    X(IR_EQ, w_eq(a, b)) \
    X(IR_NE, w_ne(a, b)) \
    X(IR_LT, w_lt(a, b)) \
    X(IR_GE, w_ge(a, b)) \
    X(IR_SELECT, w_select(a, b, c)) \
    X(IR_FTOI, formula_float_to_int(a)) \
    X(IR_FTOU, formula_float_to_uint(a)) \
    X(IR_ITOF, w_to_float(a)) \
    X(IR_UTOF, formula_uint_to_float(a)) \
    X(IR_F16TOF32, w_widen_half(a, w_bits(0))) \
    X(IR_INEG, w_isub(w_bits(0), a)) \
    X(IR_IADD, w_iadd(a, b)) \
    X(IR_ISUB, w_isub(a, b)) \
    X(IR_IMUL, w_imul(a, b)) \
    X(IR_UDIV, formula_divide(a, b, false)) \
    X(IR_UMOD, formula_divide(a, b, true)) \
    X(IR_IMIN, w_imin(a, b)) \
    X(IR_IMAX, w_imax(a, b)) \
    X(IR_UMIN, w_umin(a, b)) \
    X(IR_UMAX, w_umax(a, b)) \
    X(IR_IEQ, w_ieq(a, b)) \
    X(IR_INE, w_not(w_ieq(a, b))) \
    X(IR_ILT, w_igt(b, a)) \
    X(IR_IGE, w_not(w_igt(b, a))) \
    X(IR_ULT, w_ult(a, b)) \
    X(IR_UGE, w_ieq(w_umax(a, b), a)) \
    X(IR_NOT, w_not(a)) \
    X(IR_AND, w_and(a, b)) \
    X(IR_OR, w_or(a, b)) \
    X(IR_XOR, w_xor(a, b)) \
    X(IR_SHL, w_shl(a, w_and(b, w_bits(31)))) \
    X(IR_ISHR, w_ishr(a, w_and(b, w_bits(31)))) \
    X(IR_USHR, w_ushr(a, w_and(b, w_bits(31)))) \
    X(IR_COUNTBITS, formula_count_bits(a)) \
    X(IR_REVERSEBITS, formula_reverse_bits(a)) \
    X(IR_LEADINGZEROS, formula_leading_zeros(a)) \
    X(IR_TRAILINGZEROS, w_or(formula_highest_bit(w_and(a, w_isub(w_bits(0), a))), w_ieq(a, w_bits(0))))
/* clang-format on */

/* Each operation has a function, such as formula_IR_ADD. `arguments` has at least three members, whatever the
 * operation. The kernels call these by name: inlining formula_of's whole switch for each would take the C compiler
 * long. */
#define X(op, value) \
    ALWAYS_INLINE Word formula_##op(__attribute__((unused)) bool zero_wins, const Word *arguments) { \
        __attribute__((unused)) Word a = arguments[0], b = arguments[1], c = arguments[2]; \
        return value; \
    }
FORMULAS(X)
#undef X

static inline bool formula_exists(IrOp op) {
#define X(name, value) case name:
    switch (op) {
        FORMULAS(X) return true;
    default: return false;
    }
#undef X
}

static inline Word formula_of(IrOp op, bool zero_wins, const Word *arguments) {
#define X(name, value) \
    case name: return formula_##name(zero_wins, arguments);
    switch (op) {
        FORMULAS(X)
    default: return arguments[0];
    }
#undef X
}

/* Gives the result of an operation that follows IR_ZERO_WINS, from its formula's results without and with `zero_wins`.
 * The rule only ever replaces a NaN, so a zero keeps the sign that IEEE 754 gives it. */
ALWAYS_INLINE Word formula_mend_nan(Word plain, Word with_rule) { return w_select(w_is_nan(plain), with_rule, plain); }
