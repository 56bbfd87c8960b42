/* Rewrites, in the IR, the operations on bits that came only with shader model 5. */
#include "bytecode/codegen/dxbc_target.h"
#include "ir/builder.h"

#define WITH(op, value, bits) IR(builder, op, value, ir_bits(builder, bits))

/* Rounds towards zero, and so stops at the largest half. */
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

/* Joins the halves of ever larger groups of bits: as a sum to count them, or swapped to reverse them. */
static IrValue join_groups(IrBuilder *builder, IrValue x, bool reverses) {
    static const uint32_t lower_halves[] = {0x55555555, 0x33333333, 0x0f0f0f0f, 0x00ff00ff, 0x0000ffff};
    for (uint32_t i = 0; i < COUNT_OF(lower_halves); i++) {
        IrValue low = WITH(AND, x, lower_halves[i]), high = WITH(AND, WITH(USHR, x, 1u << i), lower_halves[i]);
        x = IR(builder, IADD, high, reverses ? WITH(SHL, low, 1u << i) : low);
    }
    return x;
}

static IrValue count_zeros(IrBuilder *builder, IrValue x, bool leading) {
    IrValue spread = leading ? x : IR(builder, OR, x, IR(builder, INEG, x));
    for (uint32_t shift = 1; shift < 32 && leading; shift *= 2)
        spread = IR(builder, OR, spread, WITH(USHR, spread, shift));
    return IR(builder, OR, join_groups(builder, IR(builder, NOT, spread), false), WITH(IEQ, x, 0));
}

static bool is_missing(IrOp op) {
    return op == IR_F32TOF16 || op == IR_F16TOF32 || (op >= IR_COUNTBITS && op <= IR_TRAILINGZEROS);
}

static bool replace(void *context, const IrInstruction *instruction, IrValue *value) {
    IrBuilder *builder = context;
    IrOp op = instruction->op;
    if (!is_missing(op)) return false;
    IrValue x = instruction->arguments[0];
    *value = op == IR_F32TOF16                            ? to_half(builder, x)
             : op == IR_F16TOF32                          ? from_half(builder, x)
             : op == IR_COUNTBITS || op == IR_REVERSEBITS ? join_groups(builder, x, op == IR_REVERSEBITS)
                                                          : count_zeros(builder, x, op == IR_LEADINGZEROS);
    return true;
}

void dxbc_prepare(Job *job, IrProgram *program) {
    IrBuilder builder;
    IrValue value = 1;
    while (value < program->code.count && !is_missing(ir_at(program, value)->op)) value++;
    if (job->profile->major < 5 && value < program->code.count)
        job_require(job, ir_rebuild(program, &builder, replace, &builder));
}
