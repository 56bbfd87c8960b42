/* The arithmetic that turns stored texels into filtered colours, as formulas in the primitives of ir/primitives.h. The
 * sampler's kernels and the machine code both come from these, so they give the same bits.
 *
 * Include this file after ir/arithmetic.h or kernels/jit/trace.h, which define the primitives. */
#pragma once
#include "kernels/texture.h"

/* Texel coordinates and mip levels are fixed-point numbers with this many bits of fraction, as on a GPU. */
enum { FRACTION_BITS = 8, FRACTION_ONE = 1 << FRACTION_BITS };

/* Moves a normalized coordinate by `offset` texels of a mip level that is `size` texels long. */
ALWAYS_INLINE Word texel_move(Word u, Word offset, Word size) {
    return w_add(u, w_mul(w_to_float(offset), w_div(w_float(1), w_to_float(size))));
}

/* Clamps a biased LOD to a LevelRange, and returns it in fixed point. NaN gives the lowest. */
ALWAYS_INLINE Word texel_fixed_level(Word lod, Word lowest, Word highest) {
    return w_round_to_int(w_mul(w_min(w_max(lod, lowest), highest), w_float(FRACTION_ONE)));
}

/* Returns the bilinear weight that is in the low byte of a fixed-point coordinate. */
ALWAYS_INLINE Word texel_weight(Word fixed) {
    return w_mul(w_to_float(w_and(fixed, w_bits(FRACTION_ONE - 1))), w_float(1.0f / FRACTION_ONE));
}

/* Takes a channel of `bits` bits, or a blend of some, to [0, 1]. For a whole number it gives exactly what dividing by
 * 2^bits - 1 would, which multiplying by the reciprocal does not. It has been tried on every number of up to 24 bits.
 */
ALWAYS_INLINE Word texel_normalize(Word channel, uint32_t bits) {
    float step = float_of_bits((127 - bits) << 23);
    return w_add(w_mul(channel, w_float(step)), w_mul(channel, w_float(1 / (float)low_bits(bits) * step)));
}

/* A shorter way for a whole byte, which has been multiplied by 3 and may still lie `shift` bits up. */
ALWAYS_INLINE Word texel_normalize_triple(Word triple, uint32_t shift) {
    return w_mul(triple, w_float(1.0f / (3 * 255) / (float)(1u << shift)));
}

ALWAYS_INLINE Word texel_normalize_whole(Word whole, uint32_t bits) {
    return W_IS_KNOWN(bits) && bits == 8 ? texel_normalize_triple(w_mul(whole, w_float(3)), 0)
                                         : texel_normalize(whole, bits);
}

/* Decodes the channel that has `bits` bits from bit `shift` of `word`. A UINT or SINT channel stays an integer. */
ALWAYS_INLINE Word texel_unpack(Word word, ChannelType type, uint32_t shift, uint32_t bits) {
    if (type == CHANNEL_SNORM || type == CHANNEL_SSCALED || type == CHANNEL_SINT) {
        Word whole = w_ishr(w_shl(word, w_bits(32 - shift - bits)), w_bits(32 - bits));
        if (type != CHANNEL_SNORM) return type == CHANNEL_SINT ? whole : w_to_float(whole);
        return w_max(texel_normalize_whole(w_to_float(whole), bits - 1), w_float(-1));
    }

    if (type == CHANNEL_FLOAT && bits == 16) return w_widen_half(word, w_bits(shift / 16));
    if (W_IS_KNOWN(bits + shift) && type == CHANNEL_UNORM && bits == 8 && shift % 8 == 0)
        return texel_normalize_triple(w_to_float(w_triple_byte(word, w_bits(shift / 8))), shift / 16 * 16);

    Word whole = w_ushr(word, w_bits(shift));
    if (!W_IS_KNOWN(bits + shift) || bits + shift < 32) whole = w_and(whole, w_bits(low_bits(bits)));
    if (type == CHANNEL_UNORM) return texel_normalize_whole(w_to_float(whole), bits);
    if (type == CHANNEL_USCALED) return w_to_float(whole);
    /* Floats of 10 and 11 bits are halves without the sign and the last digits. */
    return type == CHANNEL_FLOAT && bits < 16 ? w_widen_half(w_shl(whole, w_bits(15 - bits)), w_bits(0)) : whole;
}

/* texel_from_srgb and texel_to_srgb use fitted polynomials. They are within a sixteenth of an 8-bit step, and exact at
 * 0 and 1. */
ALWAYS_INLINE Word texel_from_srgb(Word x) {
    Word curve = w_horner(w_horner(w_float(-0.11115448f), x, 0.51834502f), x, 0.5637844f);
    curve = w_horner(w_horner(curve, x, 0.02796463f), x, 0.0010607f);
    return w_select(w_ge(w_float(0.04045f), x), w_mul(x, w_float(1 / 12.92f)), w_min(curve, w_float(1)));
}

ALWAYS_INLINE Word texel_to_srgb(Word linear) {
    linear = formula_IR_SAT(false, (const Word[3]){linear});
    Word x = w_sqrt(w_sqrt(linear)), curve = w_horner(w_horner(w_float(0.078505853f), x, -0.32912123f), x, 1.1176332f);
    curve = w_horner(w_horner(curve, x, 0.19777793f), x, -0.0647955f);
    return w_select(w_ge(w_float(0.0031308f), linear), w_mul(linear, w_float(12.92f)), w_min(curve, w_float(1)));
}

/* Rounds a comparison's reference to a whole number of a UNORM channel, as a depth would be. */
ALWAYS_INLINE Word texel_round_reference(Word reference, uint32_t bits) {
    return w_round(w_mul(formula_IR_SAT(false, (const Word[3]){reference}), w_float((float)low_bits(bits))));
}

/* Gives 1 where the reference passes the comparison with the texel, and 0 elsewhere. `passing` has the PASS_ bits. A
 * NaN passes only the functions "not equal" and "always". */
ALWAYS_INLINE Word texel_compare(uint32_t passing, Word reference, Word texel) {
    Word passes = w_bits(passing ? UINT32_MAX : 0);
    switch (passing) {
    case PASS_LESS: passes = w_lt(reference, texel); break;
    case PASS_EQUAL: passes = w_eq(reference, texel); break;
    case PASS_GREATER: passes = w_lt(texel, reference); break;
    case PASS_LESS | PASS_EQUAL: passes = w_ge(texel, reference); break;
    case PASS_LESS | PASS_GREATER: passes = w_ne(reference, texel); break;
    case PASS_GREATER | PASS_EQUAL: passes = w_ge(reference, texel); break;
    default: break;
    }
    return w_and(passes, w_float(1));
}

/* Texels of four 8-bit channels are filtered in 8.8 fixed point, in the 16-bit halves of each lane. `even` has bytes 0
 * and 2, and `odd` has bytes 1 and 3. */
typedef struct {
    Word even, odd;
} FixedTexels;

/* Blends two stored texels of four bytes. The low byte of `fraction` is the second's weight, in 256ths. */
ALWAYS_INLINE FixedTexels blend_words(Word a, Word b, Word fraction) {
    Word weight = w_twice(fraction), rest = w_isub(w_bits(FRACTION_ONE * 0x10001), weight), even = w_bits(0xff00ff);
    return (FixedTexels){w_iadd(w_short_product(w_and(a, even), rest), w_short_product(w_and(b, even), weight)),
                         w_iadd(w_short_product(w_odd_bytes(a), rest), w_short_product(w_odd_bytes(b), weight))};
}

ALWAYS_INLINE Word blend_shorts(Word a, Word b, Word weight) {
    return w_iadd(w_isub(a, w_short_high_product(a, weight)), w_short_high_product(b, weight));
}

/* Moves from a towards b by the low byte of `fraction`, in 256ths. Where a and b are equal, the result is exactly that
 * value. */
ALWAYS_INLINE FixedTexels blend_fixed(FixedTexels a, FixedTexels b, Word fraction) {
    Word weight = w_twice_high(fraction);
    return (FixedTexels){blend_shorts(a.even, b.even, weight), blend_shorts(a.odd, b.odd, weight)};
}

ALWAYS_INLINE Word fixed_channel(FixedTexels bytes, uint32_t byte) {
    Word pair = byte % 2 ? bytes.odd : bytes.even;
    return byte < 2 ? w_and(pair, w_bits(0xffff)) : w_ushr(pair, w_bits(16));
}

/* Takes a channel from fixed point to [0, 1]. */
ALWAYS_INLINE Word fraction_of_fixed(Word fixed) {
    return texel_normalize_triple(w_mul(fixed, w_float(3)), FRACTION_BITS);
}
