/* Lowers DXBC's arithmetic on floats and integers. Most instructions become the IR operation that opcodes.h names, once
 * for each component of the write mask. */
#include "bytecode/dxbc/lower/lowering.h"

/* A mask of the `count` lowest bits. */
static IrValue low_ones(IrBuilder *builder, IrValue count) {
    IrValue one = ir_bits(builder, 1);
    return IR(builder, ISUB, IR(builder, SHL, one, count), one);
}

/* Lowers ibfe, which extracts a signed bit field. Shifts use five bits of their count, so shifting by -width shifts by
 * 32 - width, and a width of 0 is special. */
static IrValue signed_field(IrBuilder *builder, IrValue width, IrValue offset, IrValue word) {
    IrValue spare = IR(builder, INEG, width), zero = ir_bits(builder, 0);
    IrValue field = IR(builder, ISHR, IR(builder, SHL, IR(builder, ISHR, word, offset), spare), spare);
    return IR(builder, SELECT, IR(builder, IEQ, IR(builder, AND, width, ir_bits(builder, 31)), zero), zero, field);
}

/* Lowers bfi, which replaces a bit field of a word. */
static IrValue inserted_field(IrBuilder *builder, const IrValue *sources) {
    IrValue width = sources[0], offset = sources[1], field = sources[2], word = sources[3];
    IrValue mask = IR(builder, SHL, low_ones(builder, width), offset);
    IrValue inserted = IR(builder, AND, IR(builder, SHL, field, offset), mask);
    return IR(builder, OR, inserted, IR(builder, AND, word, IR(builder, NOT, mask)));
}

/* Lowers msad, which adds to `sum` the distances between the bytes of two words, except where the reference has 0. The
 * sum saturates. */
static IrValue masked_differences(IrBuilder *builder, IrValue reference, IrValue source, IrValue sum) {
    IrValue zero = ir_bits(builder, 0), low_byte = ir_bits(builder, 0xff), total = zero;
    for (uint32_t shift = 0; shift < 32; shift += 8) {
        IrValue a = IR(builder, AND, IR(builder, USHR, reference, ir_bits(builder, shift)), low_byte);
        IrValue b = IR(builder, AND, IR(builder, USHR, source, ir_bits(builder, shift)), low_byte);
        IrValue distance = IR(builder, ISUB, IR(builder, UMAX, a, b), IR(builder, UMIN, a, b));
        total = IR(builder, IADD, total, IR(builder, AND, distance, IR(builder, INE, a, zero)));
    }
    return IR(builder, IADD, sum, IR(builder, UMIN, total, IR(builder, NOT, sum)));
}

static IrValue choose(IrBuilder *builder, IrValue tested, IrValue a, IrValue b) {
    return IR(builder, SELECT, IR(builder, INE, tested, ir_bits(builder, 0)), a, b);
}

/* Lowers an instruction that no single IR operation matches. Some of these have two results, such as sincos, and
 * `is_second` says which is wanted. */
static IrValue compose_result(IrBuilder *builder, uint32_t opcode, const IrValue *sources, bool is_second) {
    IrValue a = sources[0], b = sources[1], c = sources[2];
    switch (opcode) {
    case DXBC_MOVC: return choose(builder, a, b, c);
    case DXBC_SWAPC: return is_second ? choose(builder, a, b, c) : choose(builder, a, c, b);
    case DXBC_SINCOS: return is_second ? IR(builder, COS, a) : IR(builder, SIN, a);
    case DXBC_IMAD:
    case DXBC_UMAD: return IR(builder, IADD, IR(builder, IMUL, a, b), c);
    case DXBC_IMUL: return ir_emit(builder, is_second ? IR_IMUL : IR_IMULHI, sources, 2, NULL);
    case DXBC_UMUL: return ir_emit(builder, is_second ? IR_IMUL : IR_UMULHI, sources, 2, NULL);
    case DXBC_UDIV: return ir_emit(builder, is_second ? IR_UMOD : IR_UDIV, sources, 2, NULL);
    case DXBC_UADDC:
        return is_second ? IR(builder, INEG, IR(builder, ULT, IR(builder, IADD, a, b), a)) : IR(builder, IADD, a, b);
    case DXBC_USUBB: return is_second ? IR(builder, INEG, IR(builder, ULT, a, b)) : IR(builder, ISUB, a, b);
    case DXBC_FIRSTBIT_SHI:
        return IR(builder, LEADINGZEROS, IR(builder, XOR, a, IR(builder, ISHR, a, ir_bits(builder, 31))));
    case DXBC_UBFE: return IR(builder, AND, IR(builder, USHR, c, b), low_ones(builder, a));
    case DXBC_IBFE: return signed_field(builder, a, b, c);
    case DXBC_BFI: return inserted_field(builder, sources);
    case DXBC_MSAD: return masked_differences(builder, a, b, c);
    default: return a;
    }
}

static IrValue dot_product(DxbcLowering *lowering, const DxbcInstruction *instruction) {
    IrValue sides[2][4];
    uint32_t count = instruction->opcode - DXBC_DP2 + 2u;
    for (uint32_t i = 0; i < 2 * count; i++)
        sides[i % 2][i / 2] = dxbc_read_lane(lowering, instruction, DXBC_FIRST_SOURCE + i % 2, i / 2);
    return ir_dot(lowering->builder, sides[0], sides[1], count);
}

/* Whether the builder could drop a sum or a product because of a constant operand, as in x + 0 and x * 1. Those are not
 * quite x: they flush a denormal, and -0 + 0 is +0. */
static bool has_identity(const IrProgram *program, IrOp op, const IrValue *sources, uint32_t count) {
    bool multiplies = op == IR_MUL || op == IR_MAD || op == IR_DIV;
    for (uint32_t i = 0, bits; i < count && (multiplies || op == IR_ADD); i++) {
        if (!ir_is_constant(program, sources[i], &bits)) continue;
        bits &= INT32_MAX;
        if (!bits || (multiplies && i != IR_ADDEND && bits == bits_of_float(1))) return true;
    }
    return false;
}

static IrValue lower_lane(DxbcLowering *lowering, const DxbcInstruction *instruction, uint32_t result_count,
                          uint32_t result, uint32_t lane) {
    uint32_t opcode = instruction->opcode, count = instruction->operand_count - result_count;
    IrOp op = dxbc_ops[opcode].ir;
    if (op >= IR_DOT2 && op <= IR_DOT4) return dot_product(lowering, instruction);
    if (opcode >= DXBC_EVAL_SNAPPED && opcode <= DXBC_EVAL_CENTROID)
        return dxbc_interpolate(lowering, instruction, lane);

    IrValue sources[4] = {0};
    for (uint32_t i = 0; i < count; i++) sources[i] = dxbc_read_lane(lowering, instruction, result_count + i, lane);
    if (op == IR_NOP) return compose_result(lowering->builder, opcode, sources, result);

    IrBuilder *builder = lowering->builder;
    uint8_t flags = builder->flags;
    if (!lowering->may_refactor && has_identity(&builder->program, op, sources, count)) builder->flags |= IR_PRECISE;
    IrValue value = ir_emit(builder, op, sources, count,
                            IR_IMM(.is_fine = opcode == DXBC_DERIV_RTX_FINE || opcode == DXBC_DERIV_RTY_FINE));
    builder->flags = flags;
    return value;
}

void dxbc_lower_arithmetic(DxbcLowering *lowering, const DxbcInstruction *instruction) {
    uint32_t count = (uint32_t)strspn(dxbc_ops[instruction->opcode].operands, "FIU");
    DxbcVector results[2] = {0};
    for (uint32_t i = 0; i < count; i++)
        FOR_EACH_BIT (lane, instruction->operands[i].type == DXBC_NULL ? 0 : instruction->operands[i].mask)
            results[i].lanes[lane] = lower_lane(lowering, instruction, count, i, lane);
    dxbc_write_results(lowering, instruction, results, count);
}
