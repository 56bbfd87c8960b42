/* Double-precision arithmetic: what each operation computes, and the builder's helpers for pairs of words. */
#include "ir/doubles.h"
#include "base/system/cpu.h"
#include <math.h>

static uint64_t bits_of(double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

static double double_of(uint64_t bits) {
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

/* A sum without rounding error: the nearest double, and the error that rounding to it makes. */
typedef struct {
    double nearest, rest;
} ExactSum;

static ExactSum exact_sum(double a, double b) {
    double sum = a + b, part_of_b = sum - a;
    return (ExactSum){sum, (a - (sum - part_of_b)) + (b - part_of_b)};
}

/* Veltkamp's split: the upper 26 bits of a double's mantissa. Products of such halves are exact. */
static double upper_half(double a) {
    double spread = a * (0x1p27 + 1);
    return spread - (spread - a);
}

/* The power of two of a finite number's leading bit. The number is not 0. */
static int exponent_of(double a) {
    int biased = (int)(bits_of(a) >> 52 & 0x7ff);
    return biased ? biased - 1023 : exponent_of(a * 0x1p64) - 64;
}

/* Multiplies by a power of two that may be out of a double's range. Only the last step can round. */
static double scaled(double a, int exponent) {
    a *= double_of((uint64_t)(1023 + exponent % 1000) << 52);
    for (int steps = exponent / 1000; steps; steps += steps < 0 ? 1 : -1) a *= steps < 0 ? 0x1p-1000 : 0x1p1000;
    return a;
}

/* a * b + c with one rounding, by Boldo and Melquiond's method. No step may overflow or underflow. The `rest` is exact
 * only in its sign. */
static ExactSum fuse_in_range(double a, double b, double c) {
    double a1 = upper_half(a), b1 = upper_half(b), a0 = a - a1, b0 = b - b1, product = a * b;
    ExactSum upper = exact_sum(c, product);
    ExactSum lower = exact_sum(upper.rest, ((a1 * b1 - product) + a1 * b0 + a0 * b1) + a0 * b0);

    /* Rounding the low part to an odd mantissa keeps the last addition from rounding a second time. */
    uint64_t odd = bits_of(lower.nearest);
    if (lower.rest != 0 && !(odd & 1)) odd += (lower.rest > 0) == (lower.nearest > 0) ? 1 : UINT64_MAX;
    return exact_sum(upper.nearest, double_of(odd));
}

/* a * b + c with one rounding, since the fma of C libraries is not the same everywhere. */
static double fused_multiply_add(double a, double b, double c) {
    enum { NEGLIGIBLE = 120 }; /* A term this many bits below the other can only break a tie. */
    if (!isfinite(a) || !isfinite(b) || a == 0 || b == 0) return a * b + c;
    if (c == 0) return a * b;
    if (!isfinite(c)) return c;
    int exponent = exponent_of(a) + exponent_of(b), gap = exponent_of(c) - exponent;
    if (gap > NEGLIGIBLE) return c;

    ExactSum sum = fuse_in_range(scaled(a, -exponent_of(a)), scaled(b, -exponent_of(b)),
                                 scaled(c, MAX(gap, -NEGLIGIBLE) - exponent_of(c)));

    /* A denormal result is rounded again. If that meets a tie which the first rounding made, the rest must decide. */
    double result = scaled(sum.nearest, exponent), lost = sum.nearest - scaled(result, -exponent);
    bool is_false_tie = scaled(fabs(lost), exponent + 1075) == 1 && sum.rest != 0 && (lost > 0) == (sum.rest > 0);
    return is_false_tie ? scaled(sum.nearest + lost, exponent) : result;
}

static double arithmetic(IrDoubleOp op, double a, double b, double c, uint32_t word) {
    switch (op) {
    case IR_DOUBLE_ADD: return a + b;
    case IR_DOUBLE_MUL: return a * b;
    case IR_DOUBLE_DIV: return a / b;
    case IR_DOUBLE_FMA: return fused_multiply_add(a, b, c);
    case IR_DOUBLE_MIN: return a < b || isnan(b) ? a : b;
    case IR_DOUBLE_MAX: return a >= b || isnan(b) ? a : b;
    case IR_DOUBLE_FROM_FLOAT: return (double)float_of_bits(word);
    case IR_DOUBLE_FROM_INT: return (int32_t)word;
    default: return word;
    }
}

uint64_t ir_evaluate_double(IrDoubleOp op, const uint32_t words[IR_DOUBLE_ARGUMENTS]) {
    struct {
        double a, b, c;
    } x;
    memcpy(&x, words, sizeof x);
    uint32_t low = words[0], high = words[1];

    switch (op) {
    case IR_DOUBLE_COPY: return (uint64_t)high << 32 | low;
    case IR_DOUBLE_EQ: return x.a == x.b ? UINT32_MAX : 0;
    case IR_DOUBLE_NE: return x.a != x.b ? UINT32_MAX : 0;
    case IR_DOUBLE_LT: return x.a < x.b ? UINT32_MAX : 0;
    case IR_DOUBLE_GE: return x.a >= x.b ? UINT32_MAX : 0;
    case IR_DOUBLE_TO_FLOAT: return bits_of_float(isnan(x.a) ? NAN : (float)x.a);
    case IR_DOUBLE_TO_INT:
        return isnan(x.a) ? 0 : (uint32_t)(int32_t)MAX((double)INT32_MIN, MIN(x.a, (double)INT32_MAX));
    case IR_DOUBLE_TO_UINT: return x.a > 0 ? (uint32_t)MIN(x.a, (double)UINT32_MAX) : 0;
    default: {
        /* Processors disagree on the bits of a NaN. */
        double result = arithmetic(op, x.a, x.b, x.c, low);
        return isnan(result) ? 0x7ff8000000000000u : bits_of(result);
    }
    }
}

static IrDouble constant_of(IrBuilder *builder, uint64_t bits) {
    IrValue low = ir_bits(builder, (uint32_t)bits);
    return (IrDouble){low, ir_bits(builder, (uint32_t)(bits >> 32))};
}

IrDouble ir_double_constant(IrBuilder *builder, double number) { return constant_of(builder, bits_of(number)); }

IrDouble ir_double(IrBuilder *builder, IrDoubleOp op, const IrDouble *operands, uint32_t count) {
    IrValue arguments[IR_DOUBLE_ARGUMENTS];
    uint32_t words[IR_DOUBLE_ARGUMENTS] = {0}, word_count = ir_double_takes_word(op) ? 1 : 2 * count;
    bool is_constant = true;
    for (uint32_t i = 0; i < word_count; i++) {
        arguments[i] = i % 2 ? operands[i / 2].high : operands[i / 2].low;
        is_constant &= ir_is_constant(&builder->program, arguments[i], &words[i]);
    }

    if (is_constant) {
        uint32_t mode = cpu_enter_double_mode();
        /* `bits` is volatile so that the C compiler cannot move the computation out of the double mode. */
        volatile uint64_t bits = ir_evaluate_double(op, words);
        cpu_restore_float_mode(mode);
        return constant_of(builder, bits);
    }

    IrValue tuple = ir_emit(builder, IR_DOUBLE, arguments, word_count, IR_IMM(.double_op = op)),
            low = ir_extract(builder, tuple, 0);
    return (IrDouble){low, ir_double_gives_word(op) ? 0 : ir_extract(builder, tuple, 1)};
}

IrDouble ir_double_negate(IrBuilder *builder, IrDouble x) {
    return (IrDouble){x.low, IR(builder, XOR, x.high, ir_bits(builder, 0x80000000u))};
}

IrDouble ir_double_abs(IrBuilder *builder, IrDouble x) {
    return (IrDouble){x.low, IR(builder, AND, x.high, ir_bits(builder, INT32_MAX))};
}

IrDouble ir_double_saturate(IrBuilder *builder, IrDouble x) {
    IrDouble not_negative = IR_DOUBLE_OF(builder, MAX, x, ir_double_constant(builder, 0));
    return IR_DOUBLE_OF(builder, MIN, not_negative, ir_double_constant(builder, 1));
}

IrDouble ir_double_select(IrBuilder *builder, IrValue condition, IrDouble a, IrDouble b) {
    IrValue low = IR(builder, SELECT, condition, a.low, b.low);
    return (IrDouble){low, IR(builder, SELECT, condition, a.high, b.high)};
}
