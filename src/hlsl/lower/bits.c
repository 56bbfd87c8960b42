/* Lowers the intrinsics that work on bits, and the conversions to and from 16-bit floats. Shader model 4 lacks
 * instructions for them, so there they are built from simpler operations, as fxc builds them. */
#include "hlsl/lower/math.h"

static bool has_bit_operations(const HlslLowering *l) { return !l->profile || l->profile->major > 4; }

INTRINSIC_LOWERING(math_count_bits) {
    Rvalue value = args[0];
    if (has_bit_operations(l)) return EACH(COUNTBITS, value);

    /* Adds the bits in pairs, then in fours and then in bytes. The multiplication sums the four bytes. */
    Rvalue pairs = EACH(ISUB, value, EACH(AND, EACH(USHR, value, BITS(1)), BITS(0x55555555)));
    Rvalue fours =
        EACH(IADD, EACH(AND, pairs, BITS(0x33333333)), EACH(AND, EACH(USHR, pairs, BITS(2)), BITS(0x33333333)));
    Rvalue bytes = EACH(AND, EACH(IADD, fours, EACH(USHR, fours, BITS(4))), BITS(0x0f0f0f0f));
    return EACH(USHR, EACH(IMUL, bytes, BITS(0x01010101)), BITS(24));
}

/* Returns the position of the highest set bit, or -1 if no bit is set. */
static Rvalue highest_bit(HlslLowering *l, Rvalue bits) {
    Rvalue is_any = EACH(INE, bits, BITS(0));
    if (has_bit_operations(l))
        return EACH(SELECT, is_any, EACH(ISUB, BITS(31), EACH(LEADINGZEROS, bits)), BITS(UINT32_MAX));

    /* The exponent of the value as a float is the position. Clearing the bit below the highest keeps the conversion
     * from rounding up to the next power of two. */
    Rvalue exponent = EACH(USHR, EACH(UTOF, EACH(AND, bits, EACH(NOT, EACH(USHR, bits, BITS(1))))), BITS(23));
    return EACH(SELECT, is_any, EACH(ISUB, exponent, BITS(127)), BITS(UINT32_MAX));
}

INTRINSIC_LOWERING(math_first_bit_high) {
    Rvalue value = args[0];
    BaseType base = expression_first_operand(call)->type->base;
    return highest_bit(l, is_unsigned(base) ? value : EACH(XOR, value, EACH(ISHR, value, BITS(31))));
}

INTRINSIC_LOWERING(math_first_bit_low) {
    Rvalue value = args[0];
    return has_bit_operations(l) ? EACH(TRAILINGZEROS, value) : highest_bit(l, EACH(AND, value, EACH(INEG, value)));
}

INTRINSIC_LOWERING(math_reverse_bits) {
    Rvalue value = args[0];
    if (has_bit_operations(l)) return EACH(REVERSEBITS, value);
    Rvalue bits = value;
    /* Swaps the two halves, then the bytes within each half, and so on down to single bits. */
    for (uint32_t width = 16, low = 0xffff; width; width /= 2, low ^= low << width)
        bits = EACH(OR, EACH(SHL, EACH(AND, bits, BITS(low)), BITS(width)),
                    EACH(AND, EACH(USHR, bits, BITS(width)), BITS(low)));
    return bits;
}

static Rvalue byte_of(HlslLowering *l, Rvalue words, uint32_t index) {
    return EACH(AND, EACH(USHR, lower_slice(words, index / 4, 1), BITS(index % 4 * 8)), BITS(0xff));
}

/* Lowers msad4(reference, source, sums), which slides the reference's four bytes along the source's eight, and adds up
 * the absolute differences at each of four positions. Reference bytes that are 0 do not count. */
INTRINSIC_LOWERING(math_masked_differences) {
    Rvalue reference = args[0], source = args[1], sums = args[2];
    for (uint32_t i = 0; i < 4; i++) {
        Rvalue reference_byte = byte_of(l, reference, i), sources = lower_new_rvalue(l, 4);
        for (uint32_t shift = 0; shift < 4; shift++) sources.at[shift] = *byte_of(l, source, i + shift).at;
        Rvalue difference = EACH(ISUB, sources, reference_byte),
               magnitude = EACH(IMAX, difference, EACH(INEG, difference));
        sums = EACH(IADD, sums, EACH(AND, magnitude, EACH(INE, reference_byte, BITS(0))));
    }
    return sums;
}

/* A half's exponent and mantissa become a float's when shifted left by HALF_SHIFT, with HALF_BIAS added. HALF_NORMAL is
 * the smallest half that is not denormal. */
enum { HALF_SHIFT = 13, HALF_BIAS = (127 - 15) << 23, HALF_INFINITY = 0x7c00, HALF_NORMAL = 0x400, HALF_SIGN = 0x8000 };

INTRINSIC_LOWERING(math_from_half) {
    Rvalue value = args[0];
    if (has_bit_operations(l)) return EACH(F16TOF32, value);

    Rvalue magnitude = EACH(AND, value, BITS(HALF_SIGN - 1));
    Rvalue bias = EACH(SELECT, EACH(ULT, magnitude, BITS(HALF_INFINITY)), BITS(HALF_BIAS), BITS(2 * HALF_BIAS));
    Rvalue normal = EACH(IADD, EACH(SHL, magnitude, BITS(HALF_SHIFT)), bias),
           denormal = EACH(MUL, EACH(UTOF, magnitude), REAL(0x1p-24f));
    Rvalue sign = EACH(SHL, EACH(AND, value, BITS(HALF_SIGN)), BITS(16));
    return EACH(OR, EACH(SELECT, EACH(ULT, magnitude, BITS(HALF_NORMAL)), denormal, normal), sign);
}

/* Lowers f32tof16, which rounds towards zero. */
INTRINSIC_LOWERING(math_to_half) {
    Rvalue value = args[0];
    if (has_bit_operations(l)) return EACH(F32TOF16, value);

    Rvalue magnitude = math_magnitude_bits(l, value),
           shifted = EACH(USHR, EACH(ISUB, magnitude, BITS(HALF_BIAS)), BITS(HALF_SHIFT));
    Rvalue half = EACH(UMIN, shifted, BITS(HALF_INFINITY - 1)),
           denormal = EACH(FTOU, EACH(MUL, magnitude, REAL(0x1p24f)));
    Rvalue special = EACH(SELECT, EACH(IEQ, magnitude, BITS(INFINITY_BITS)), BITS(HALF_INFINITY), BITS(HALF_SIGN - 1));
    half = EACH(SELECT, EACH(LT, magnitude, REAL(0x1p-14f)), denormal, half);
    half = EACH(SELECT, EACH(ULT, magnitude, BITS(INFINITY_BITS)), half, special);
    return EACH(OR, half, EACH(AND, EACH(USHR, value, BITS(16)), BITS(HALF_SIGN)));
}
