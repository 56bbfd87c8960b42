/* Joins products to sums. The roundings stay the same, so no result changes. */
#include "ir/ir.h"

bool ir_fuse_products(IrProgram *program) {
    uint32_t *uses = ir_count_uses(program);
    bool succeeded = uses;
    for (IrValue value = 1; succeeded && value < program->code.count; value++) {
        IrInstruction *sum = ir_at(program, value);
        /* The later product first, which turns a sum of products into a chain. */
        for (uint32_t side = 2; sum->op == IR_ADD && side--;) {
            IrInstruction *product = ir_at(program, sum->arguments[side]);
            if (product->op != IR_MUL || uses[sum->arguments[side]] != 1 ||
                ((product->flags | sum->flags) & IR_PRECISE))
                continue;
            const IrValue arguments[] = {product->arguments[0], product->arguments[1], sum->arguments[1 - side]};
            IrValue *copy = arena_duplicate(&program->arena, arguments, sizeof arguments);
            if (!(succeeded = copy)) break;
            sum->op = IR_MAD;
            sum->flags = product->flags;
            sum->arguments = copy;
            sum->argument_count = COUNT_OF(arguments);
            *product = (IrInstruction){.op = IR_NOP};
        }
    }
    memory_free(uses);
    return succeeded;
}
