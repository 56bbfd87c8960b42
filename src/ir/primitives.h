/* The primitives: operations on 32-bit words that take one instruction on nearly every SIMD processor. ir/formulas.h
 * builds the IR's arithmetic from them.
 *
 * Each primitive is a function w_NAME on a type Word, and both are defined twice. In ir/arithmetic.h a Word is a vector
 * of lanes, and the functions compute. In kernels/jit/trace.h it names a value of the machine code that is being made,
 * and the functions add instructions. Each of the two also defines w_bits, which makes a constant,
 * W_IS_KNOWN, which says whether a formula can test a plain number at no cost, and W_IS_BELOW, which says whether a
 * word's bits are sure to be below a limit. */
#pragma once

/* The list has UNARY, BINARY or TERNARY(NAME, function, meaning). A meaning calls the arguments x, y and z as unsigned
 * integers, a and b as floats, and i and j as signed integers. Comparisons give masks: all ones or 0. */
/* clang-format off */
#define PRIMITIVES(UNARY, BINARY, TERNARY) \
    BINARY(ADD, w_add, a + b) BINARY(SUB, w_sub, a - b) BINARY(MUL, w_mul, a * b) BINARY(DIV, w_div, a / b) \
    BINARY(MIN, w_min, v_min(a, b)) BINARY(MAX, w_max, v_max(a, b)) /* They give b if either is NaN. */ \
    UNARY(SQRT, w_sqrt, v_sqrt(a)) UNARY(FLOOR, w_floor, v_floor(a)) UNARY(ROUND, w_round, v_round(a)) \
    UNARY(TRUNCATE, w_truncate, v_truncate(a)) /* It gives INT32_MIN for NaN and for what does not fit. */ \
    UNARY(ROUND_TO_INT, w_round_to_int, v_round_to_int(a)) /* Likewise. */ \
    UNARY(TO_FLOAT, w_to_float, v_to_float(i)) \
    BINARY(EQ, w_eq, a == b) BINARY(NE, w_ne, a != b) BINARY(LT, w_lt, a < b) BINARY(GE, w_ge, a >= b) \
    BINARY(IEQ, w_ieq, x == y) BINARY(IGT, w_igt, i > j) \
    BINARY(IADD, w_iadd, x + y) BINARY(ISUB, w_isub, x - y) BINARY(IMUL, w_imul, x * y) \
    BINARY(IMIN, w_imin, v_imin(i, j)) BINARY(IMAX, w_imax, v_imax(i, j)) \
    BINARY(UMIN, w_umin, v_umin(x, y)) BINARY(UMAX, w_umax, v_umax(x, y)) \
    UNARY(NOT, w_not, ~x) BINARY(AND, w_and, x & y) BINARY(OR, w_or, x | y) BINARY(XOR, w_xor, x ^ y) \
    BINARY(UNLESS, w_unless, ~x & y) \
    BINARY(SHL, w_shl, x << y) BINARY(ISHR, w_ishr, i >> j) BINARY(USHR, w_ushr, x >> y) /* y must be below 32. */ \
    /* The next seven are for texels. The first five work on both 16-bit halves of a word, as base/simd.h describes. */ \
    BINARY(SHORT_PRODUCT, w_short_product, (VShort)x * (VShort)y) \
    BINARY(SHORT_HIGH_PRODUCT, w_short_high_product, v_multiply_high((VShort)x, (VShort)y)) \
    UNARY(ODD_BYTES, w_odd_bytes, (VShort)x >> 8) UNARY(TWICE, w_twice, v_twice(i)) \
    UNARY(TWICE_HIGH, w_twice_high, v_twice_high(i)) \
    BINARY(WIDEN_HALF, w_widen_half, widen_halves(x, y[0])) /* y is the constant 0 or 1: which half of x. */ \
    BINARY(TRIPLE_BYTE, w_triple_byte, v_triple_byte(x, y[0])) /* y is a constant below 4: see base/simd.h. */ \
    TERNARY(SELECT, w_select, v_choose_bits(i, y, z)) /* x must be a mask. */
/* clang-format on */
