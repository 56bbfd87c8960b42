/* Each stage costs a store of the whole batch, so fewer and wider ones are faster. Sums of products become MAD and
 * DOT, and SAT joins what it follows. Every rounding stays where it was. */
#include "kernels/compiler.h"

typedef struct {
    Compiler *compiler;
    uint32_t *uses;
} Widener;

/* The instruction, if only one other uses it and it is not done once for the draw. */
static IrInstruction *absorbable(const Widener *widener, IrValue value) {
    const Compiler *compiler = widener->compiler;
    if (widener->uses[value] != 1 || compiler->is_uniform[value] || compiler->saturates[value]) return NULL;
    return ir_at(compiler->source, value);
}

static uint32_t count_terms(const IrInstruction *instruction) {
    if (!instruction) return 0;
    return instruction->op == IR_MUL || (instruction->op >= IR_DOT2 && instruction->op <= IR_DOT4)
               ? instruction->argument_count / 2
               : 0;
}

/* Makes `into` the operation `op` of the absorbed instruction's arguments, followed by `more`. */
static void absorb(const Widener *widener, IrInstruction *into, IrOp op, IrInstruction *absorbed, const IrValue *more) {
    uint32_t count = ir_ops[op].argument_count;
    IrValue *arguments = ARENA_NEW(&widener->compiler->scratch, IrValue, count);
    for (uint32_t i = 0; i < count; i++)
        arguments[i] = i < absorbed->argument_count ? absorbed->arguments[i] : more[i - absorbed->argument_count];
    /* The 0 * infinity rule does no harm to a product that the builder found not to need it. */
    *into = (IrInstruction){.op = (uint8_t)op,
                            .flags = into->flags | absorbed->flags,
                            .argument_count = (uint8_t)count,
                            .arguments = arguments};
    *absorbed = (IrInstruction){.op = IR_NOP};
}

static void widen_sum(const Widener *widener, IrInstruction *sum) {
    /* The later product first, which turns a sum of products into a chain. */
    for (uint32_t side = 2; sum->op == IR_ADD && side--;) {
        IrInstruction *product = absorbable(widener, sum->arguments[side]);
        if (count_terms(product) == 1) absorb(widener, sum, IR_MAD, product, &sum->arguments[1 - side]);
    }
    if (sum->op != IR_MAD) return;
    IrInstruction *earlier = absorbable(widener, sum->arguments[2]);
    uint32_t terms = count_terms(earlier);
    if (terms && terms < 4) absorb(widener, sum, IR_DOT2 + terms - 1, earlier, sum->arguments);
}

static void widen_saturate(const Widener *widener, IrValue value) {
    IrInstruction *saturate = ir_at(widener->compiler->source, value);
    IrInstruction *inner = absorbable(widener, saturate->arguments[0]);
    if (!inner || inner->op < IR_ADD || inner->op > IR_DOT4) return;
    absorb(widener, saturate, inner->op, inner, NULL);
    widener->compiler->saturates[value] = true;
}

void compiler_widen(Compiler *compiler) {
    IrProgram *source = compiler->source;
    Widener widener = {compiler, ARENA_NEW(&compiler->scratch, uint32_t, source->code.count)};
    /* Work must not move into a loop, so a use beyond a bracket's edge counts twice. */
    for (IrValue value = 1, edge = 0; value < source->code.count; value++) {
        const IrInstruction *instruction = ir_at(source, value);
        if (instruction->op == IR_LOOP) edge = value;
        for (uint32_t i = 0; i < instruction->argument_count; i++)
            widener.uses[instruction->arguments[i]] += instruction->arguments[i] < edge ? 2 : 1;
    }
    compiler->saturates = ARENA_NEW(&compiler->scratch, bool, source->code.count);
    for (IrValue value = 1; value < source->code.count; value++) {
        IrInstruction *instruction = ir_at(source, value);
        if (compiler->is_uniform[value]) continue;
        if (instruction->op == IR_SAT)
            widen_saturate(&widener, value);
        else
            widen_sum(&widener, instruction);
    }
}
