/* Shader model 4 has no f32tof16 or f16tof32. This rewrites them, in the IR, as integer arithmetic. */
#include "bytecode/codegen/dxbc/target.h"
#include "ir/builder.h"

#define WITH(op, value, bits) IR(builder, op, value, ir_bits(builder, bits))

/* Emits f32tof16, which rounds towards zero, so a finite float never becomes an infinite half. */
static IrValue to_half(IrBuilder *builder, IrValue x) {
    IrValue size = WITH(AND, x, 0x7fffffff);
    IrValue normal = WITH(UMIN, WITH(USHR, WITH(ISUB, size, 0x38000000), 13), 0x7bff);
    IrValue tiny = IR(builder, FTOU, IR(builder, MUL, size, ir_float(builder, 0x1p24f)));
    IrValue special =
        IR(builder, SELECT, WITH(IEQ, size, 0x7f800000), ir_bits(builder, 0x7c00), ir_bits(builder, 0x7e00));
    IrValue half = IR(builder, SELECT, WITH(ULT, size, 0x38800000), tiny,
                      IR(builder, SELECT, WITH(ULT, size, 0x7f800000), normal, special));
    return IR(builder, OR, half, WITH(AND, WITH(USHR, x, 16), 0x8000));
}

static IrValue from_half(IrBuilder *builder, IrValue x) {
    IrValue size = WITH(AND, x, 0x7fff);
    IrValue bias =
        IR(builder, SELECT, WITH(ULT, size, 0x7c00), ir_bits(builder, 0x38000000), ir_bits(builder, 0x70000000));
    IrValue tiny = IR(builder, MUL, IR(builder, UTOF, size), ir_float(builder, 0x1p-24f));
    IrValue bits = IR(builder, SELECT, WITH(ULT, size, 0x400), tiny, IR(builder, IADD, WITH(SHL, size, 13), bias));
    return IR(builder, OR, bits, WITH(SHL, WITH(AND, x, 0x8000), 16));
}

static bool is_missing(IrOp op) { return op == IR_F32TOF16 || op == IR_F16TOF32; }

static bool replace(void *context, const IrInstruction *instruction, IrValue *value) {
    if (is_missing(instruction->op))
        *value = (instruction->op == IR_F32TOF16 ? to_half : from_half)(context, ir_operand(instruction));
    return is_missing(instruction->op);
}

void dxbc_prepare(Codegen *codegen, IrProgram *program) {
    IrBuilder builder;
    IrValue value = 1;
    while (value < program->code.count && !is_missing(ir_at(program, value)->op)) value++;
    if (codegen->profile->major < 5 && value < program->code.count)
        codegen_require(codegen, ir_rebuild(program, &builder, replace, &builder));
}
