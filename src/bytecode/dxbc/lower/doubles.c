/* Lowers DXBC's instructions on doubles. A register holds two doubles, in xy and in zw. Where an instruction also has
 * operands of single words, their first component goes with the first double and their second with the second. */
#include "bytecode/dxbc/lower/lowering.h"

/* Reads one double of a source, or one word if the source does not hold doubles. `which` is 0 for the first and 1 for
 * the second. */
static IrDouble read_source(DxbcLowering *lowering, const DxbcInstruction *instruction, uint32_t operand,
                            uint32_t which) {
    if (dxbc_ops[instruction->opcode].operands[operand] != 'd')
        return (IrDouble){dxbc_read_lane(lowering, instruction, operand, which), 0};

    uint32_t modifiers = instruction->operands[operand].modifiers;
    IrDouble value = {.low = dxbc_read_lane(lowering, instruction, operand, 2 * which)};
    value.high = dxbc_read_lane(lowering, instruction, operand, 2 * which + 1);
    if (modifiers & DXBC_ABSOLUTE) value = ir_double_abs(lowering->builder, value);
    return modifiers & DXBC_NEGATE ? ir_double_negate(lowering->builder, value) : value;
}

static IrDouble lower_one_double(DxbcLowering *lowering, const DxbcInstruction *instruction, IrDoubleOp op,
                                 uint32_t which) {
    IrBuilder *builder = lowering->builder;
    IrDouble sources[3] = {0};
    uint32_t count = instruction->operand_count - 1u;
    for (uint32_t i = 0; i < count; i++) sources[i] = read_source(lowering, instruction, DXBC_FIRST_SOURCE + i, which);
    IrDouble a = sources[0], b = sources[1], c = sources[2];

    switch (instruction->opcode) {
    case DXBC_DMOV: return a;
    case DXBC_DMOVC: return ir_double_select(builder, IR(builder, INE, a.low, ir_bits(builder, 0)), b, c);
    case DXBC_DRCP: return IR_DOUBLE_OF(builder, DIV, ir_double_constant(builder, 1), a);
    default: return ir_double(builder, op, sources, count);
    }
}

void dxbc_lower_doubles(DxbcLowering *lowering, const DxbcInstruction *instruction) {
    const uint8_t *row = memchr(dxbc_double_opcodes, instruction->opcode, IR_DOUBLE_OP_COUNT);
    IrDoubleOp op = row ? (IrDoubleOp)(row - dxbc_double_opcodes) : IR_DOUBLE_COPY;
    DxbcVector result;
    uint32_t written = 0;

    FOR_EACH_BIT (lane, instruction->operands[DXBC_RESULT].mask) {
        IrDouble value =
            lower_one_double(lowering, instruction, op, ir_double_gives_word(op) ? written++ % 2 : lane / 2);
        if (instruction->control & DXBC_SATURATE && !ir_double_gives_word(op))
            value = ir_double_saturate(lowering->builder, value);
        result.lanes[lane] = lane % 2 && !ir_double_gives_word(op) ? value.high : value.low;
    }

    /* A double has been saturated above. Its words must not also be saturated as floats. */
    DxbcInstruction writing = *instruction;
    if (!ir_double_gives_word(op)) writing.control &= ~DXBC_SATURATE;
    dxbc_write_results(lowering, &writing, &result, 1);
}
