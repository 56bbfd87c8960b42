/* The DXBC instructions on doubles. A register holds two, in xy and zw; single words go with them in order. */
#include "bytecode/dxbc/lowering.h"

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

static IrDouble work_out(DxbcLowering *lowering, const DxbcInstruction *instruction, IrDoubleOp op, uint32_t which) {
    IrBuilder *builder = lowering->builder;
    IrDouble x[3] = {0};
    uint32_t count = instruction->operand_count - 1u;
    for (uint32_t i = 0; i < count; i++) x[i] = read_source(lowering, instruction, 1 + i, which);
    switch (instruction->opcode) {
    case DXBC_DMOV: return x[0];
    case DXBC_DMOVC: return ir_double_select(builder, IR(builder, INE, x[0].low, ir_bits(builder, 0)), x[1], x[2]);
    case DXBC_DRCP: return IR_DOUBLE_OF(builder, DIV, ir_double_constant(builder, 1), x[0]);
    default: return ir_double(builder, op, x, count);
    }
}

void dxbc_lower_doubles(DxbcLowering *lowering, const DxbcInstruction *instruction) {
    const uint8_t *row = memchr(dxbc_double_opcodes, instruction->opcode, IR_DOUBLE_OP_COUNT);
    IrDoubleOp op = row ? (IrDoubleOp)(row - dxbc_double_opcodes) : IR_DOUBLE_COPY;
    DxbcVector result;
    uint32_t written = 0;
    FOR_EACH_BIT (lane, instruction->operands[0].mask) {
        IrDouble value = work_out(lowering, instruction, op, ir_double_gives_word(op) ? written++ % 2 : lane / 2);
        if (instruction->control & DXBC_SATURATE && !ir_double_gives_word(op))
            value = ir_double_saturate(lowering->builder, value);
        result.lanes[lane] = lane % 2 && !ir_double_gives_word(op) ? value.high : value.low;
    }
    DxbcInstruction writing = *instruction;
    if (!ir_double_gives_word(op)) writing.control &= ~DXBC_SATURATE;
    dxbc_write_results(lowering, &writing, &result, 1);
}
