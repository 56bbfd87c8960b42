/* Intrinsics that work on bits. What shader model 4 has no instruction for is made of others, as fxc makes it. */
#include "hlsl/lower/math.h"

static bool has_bit_operations(const Lowering *l) { return !l->profile || l->profile->major > 4; }

LOWERS(math_count_bits) {
    if (has_bit_operations(l)) return EACH(COUNTBITS, x[0]);
    Value pairs = EACH(ISUB, x[0], EACH(AND, EACH(USHR, x[0], BITS(1)), BITS(0x55555555)));
    Value fours =
        EACH(IADD, EACH(AND, pairs, BITS(0x33333333)), EACH(AND, EACH(USHR, pairs, BITS(2)), BITS(0x33333333)));
    Value bytes = EACH(AND, EACH(IADD, fours, EACH(USHR, fours, BITS(4))), BITS(0x0f0f0f0f));
    return EACH(USHR, EACH(IMUL, bytes, BITS(0x01010101)), BITS(24));
}

/* The number of the highest bit that is set, or -1. */
static Value highest_bit(Lowering *l, Value bits) {
    Value is_any = EACH(INE, bits, BITS(0));
    if (has_bit_operations(l))
        return EACH(SELECT, is_any, EACH(ISUB, BITS(31), EACH(LEADINGZEROS, bits)), BITS(UINT32_MAX));
    /* With the next bit cleared, the conversion cannot round up to another power of two. */
    Value exponent = EACH(USHR, EACH(UTOF, EACH(AND, bits, EACH(NOT, EACH(USHR, bits, BITS(1))))), BITS(23));
    return EACH(SELECT, is_any, EACH(ISUB, exponent, BITS(127)), BITS(UINT32_MAX));
}

LOWERS(math_first_bit_high) {
    return highest_bit(l, is_unsigned(call->type->base) ? x[0] : EACH(XOR, x[0], EACH(ISHR, x[0], BITS(31))));
}

LOWERS(math_first_bit_low) {
    return has_bit_operations(l) ? EACH(TRAILINGZEROS, x[0]) : highest_bit(l, EACH(AND, x[0], EACH(INEG, x[0])));
}

LOWERS(math_reverse_bits) {
    if (has_bit_operations(l)) return EACH(REVERSEBITS, x[0]);
    Value bits = x[0];
    for (uint32_t width = 16, low = 0xffff; width; width /= 2, low ^= low << width)
        bits = EACH(OR, EACH(SHL, EACH(AND, bits, BITS(low)), BITS(width)),
                    EACH(AND, EACH(USHR, bits, BITS(width)), BITS(low)));
    return bits;
}

static Value byte_of(Lowering *l, Value words, uint32_t index) {
    return EACH(AND, EACH(USHR, lower_part(words, index / 4, 1), BITS(index % 4 * 8)), BITS(0xff));
}

/* msad4(reference, source, sums) slides four bytes along eight, and leaves out the reference's zeros. */
LOWERS(math_masked_differences) {
    Value sums = x[2];
    for (uint32_t i = 0; i < 4; i++) {
        Value reference = byte_of(l, x[0], i), sources = lower_new(l, 4);
        for (uint32_t shift = 0; shift < 4; shift++) sources.at[shift] = *byte_of(l, x[1], i + shift).at;
        Value difference = EACH(ISUB, sources, reference), size = EACH(IMAX, difference, EACH(INEG, difference));
        sums = EACH(IADD, sums, EACH(AND, size, EACH(INE, reference, BITS(0))));
    }
    return sums;
}

enum { HALF_SHIFT = 13, HALF_BIAS = (127 - 15) << 23, HALF_INFINITY = 0x7c00, HALF_NORMAL = 0x400, HALF_SIGN = 0x8000 };

LOWERS(math_from_half) {
    if (has_bit_operations(l)) return EACH(F16TOF32, x[0]);
    Value size = EACH(AND, x[0], BITS(HALF_SIGN - 1));
    Value bias = EACH(SELECT, EACH(ULT, size, BITS(HALF_INFINITY)), BITS(HALF_BIAS), BITS(2 * HALF_BIAS));
    Value normal = EACH(IADD, EACH(SHL, size, BITS(HALF_SHIFT)), bias),
          tiny = EACH(MUL, EACH(UTOF, size), REAL(0x1p-24f));
    Value sign = EACH(SHL, EACH(AND, x[0], BITS(HALF_SIGN)), BITS(16));
    return EACH(OR, EACH(SELECT, EACH(ULT, size, BITS(HALF_NORMAL)), tiny, normal), sign);
}

/* Rounds towards zero. */
LOWERS(math_to_half) {
    if (has_bit_operations(l)) return EACH(F32TOF16, x[0]);
    Value size = math_magnitude_bits(l, x[0]),
          shifted = EACH(USHR, EACH(ISUB, size, BITS(HALF_BIAS)), BITS(HALF_SHIFT));
    Value half = EACH(UMIN, shifted, BITS(HALF_INFINITY - 1)), tiny = EACH(FTOU, EACH(MUL, size, REAL(0x1p24f)));
    Value special = EACH(SELECT, EACH(IEQ, size, BITS(INFINITY_BITS)), BITS(HALF_INFINITY), BITS(HALF_SIGN - 1));
    half = EACH(SELECT, EACH(LT, size, REAL(0x1p-14f)), tiny, half);
    half = EACH(SELECT, EACH(ULT, size, BITS(INFINITY_BITS)), half, special);
    return EACH(OR, half, EACH(AND, EACH(USHR, x[0], BITS(16)), BITS(HALF_SIGN)));
}
