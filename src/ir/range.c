/* Range analysis: whether a value is finite, at least 0 or at most 1, judging by its operation and its arguments. The
 * simplifier uses that to drop saturates, and Direct3D 9's rule that 0 times infinity is 0, where they can have no
 * effect. */
#include "ir/renderer_ops.h"
#include "ir/simplify.h"

/* Returns a constant's IrRange flags. A large constant does not count as finite, because the analysis assumes that
 * products of finite values stay finite. */
static uint8_t range_of_constant(float value) {
    return (value > -0x1p24f && value < 0x1p24f ? IR_FINITE : 0) | (value >= 0 ? IR_NOT_NEGATIVE : 0) |
           (value <= 1 ? IR_AT_MOST_ONE : 0);
}

/* Whether a value is a constant other than 0, a denormal, an infinity or a NaN. */
static bool is_ordinary_constant(const IrProgram *program, IrValue value) {
    uint32_t bits = 0, exponent = ir_is_constant(program, value, &bits) ? bits >> 23 & 0xff : 0;
    return exponent != 0 && exponent != 0xff;
}

bool ir_product_can_be_special(const IrProgram *program, IrValue a, IrValue b) {
    return a != b && !is_ordinary_constant(program, a) && !is_ordinary_constant(program, b) &&
           !(ir_at(program, a)->range & ir_at(program, b)->range & IR_FINITE);
}

uint8_t ir_find_range(const IrProgram *program, const IrInstruction *instruction) {
    /* `all` is what holds for every argument, and `either` what holds for one of the first two. */
    uint8_t ranges[3] = {0}, all = IR_UNIT;
    for (uint32_t i = 0; i < instruction->argument_count; i++) {
        uint8_t range = ir_at(program, instruction->arguments[i])->range;
        if (i < COUNT_OF(ranges)) ranges[i] = range;
        all &= range;
    }

    uint8_t either = ranges[IR_LEFT] | ranges[IR_RIGHT], finite = all & IR_FINITE;
    uint8_t of_sum = finite ? all & ~IR_AT_MOST_ONE : 0;
    uint32_t bits;

    switch (instruction->op) {
    case IR_CONSTANT: return range_of_constant(float_of_bits(instruction->imm.bits));
    case IR_SAT: return IR_UNIT;
    case IR_MUL: return all == IR_UNIT ? IR_UNIT : of_sum;
    case IR_LERP: return all == IR_UNIT ? IR_UNIT : finite;
    case IR_ADD: return all & ~IR_AT_MOST_ONE;
    case IR_MAD:
    case IR_DOT2:
    case IR_DOT3:
    case IR_DOT4: return of_sum;
    case IR_SUB:
        if (all == IR_UNIT && ir_is_constant(program, ir_left(instruction), &bits) && bits == bits_of_float(1))
            return IR_UNIT;
        return finite;
    case IR_ABS: return finite ? IR_FINITE | IR_NOT_NEGATIVE : 0;
    case IR_MIN:
    case IR_MAX: {
        uint8_t range = all | (either & (instruction->op == IR_MIN ? IR_AT_MOST_ONE : IR_NOT_NEGATIVE));
        return (range | IR_FINITE) == IR_UNIT ? IR_UNIT : range;
    }
    case IR_SELECT: return ranges[IR_SELECT_IF_TRUE] & ranges[IR_SELECT_IF_FALSE];
    case IR_FRACT: return finite ? IR_UNIT : 0;
    case IR_FLOOR:
    case IR_CEIL:
    case IR_TRUNC:
    case IR_ROUND: return all;
    case IR_NEG:
    case IR_SIN:
    case IR_COS: return finite;
    case IR_ITOF: return IR_FINITE;
    case IR_UTOF: return IR_FINITE | IR_NOT_NEGATIVE;
    case IR_FROM_SRGB:
    case IR_TO_SRGB: return IR_UNIT;
    default: return 0;
    }
}
