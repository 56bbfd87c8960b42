/* Removes the breaks from the loops of vs_2_0, which has `rep` but no way to leave it. Such a loop runs to its count
 * whatever happens. At the first break that is taken it saves its variables, and those come back after the loop. What
 * it computes in between is thrown away, which does no harm since a vertex shader has no side effects. */
#include "bytecode/codegen/sm1/target.h"

typedef struct {
    IrBuilder builder;
    const IrProgram *source;
    IrValue loop;       /* The LOOP that is being copied, or the last one. */
    IrVariable *stored; /* The variables that it stores to. */
    bool *is_listed;    /* By variable. */
    uint32_t stored_count;
    IrVariable has_broken, saved; /* `saved` is the first of one variable for each that is stored. */
    uint32_t breaks;
} BreakRemover;

static void begin_loop(BreakRemover *remover) {
    const IrProgram *source = remover->source;
    while (ir_at(source, ++remover->loop)->op != IR_LOOP) continue;
    for (; remover->stored_count; remover->stored_count--)
        remover->is_listed[remover->stored[remover->stored_count - 1]] = false;

    for (IrValue value = remover->loop, end = ir_bracket_end(source, value); value < end; value++) {
        IrVariable variable = ir_at(source, value)->imm.variable;
        if (ir_at(source, value)->op != IR_STORE || remover->is_listed[variable]) continue;
        remover->is_listed[variable] = true;
        remover->stored[remover->stored_count++] = variable;
    }

    remover->has_broken = ir_variables(&remover->builder, 1 + remover->stored_count);
    remover->saved = remover->has_broken + 1;
    remover->breaks = 0;
    ir_loop(&remover->builder);
}

static void save_if(BreakRemover *remover, IrValue condition) {
    IrBuilder *builder = &remover->builder;
    IrValue earlier = ir_load(builder, remover->has_broken);
    for (uint32_t i = 0; i < remover->stored_count; i++) {
        IrValue kept = ir_load(builder, remover->saved + i);
        ir_store(builder, remover->saved + i, IR(builder, SELECT, earlier, kept, ir_load(builder, remover->stored[i])));
    }
    ir_store(builder, remover->has_broken, IR(builder, OR, earlier, condition));
}

static void end_loop(BreakRemover *remover) {
    IrBuilder *builder = &remover->builder;
    ir_end_loop(builder);
    for (uint32_t i = 0; i < remover->stored_count && remover->breaks > 1; i++) {
        IrValue has_broken = ir_load(builder, remover->has_broken), saved = ir_load(builder, remover->saved + i);
        ir_store(builder, remover->stored[i],
                 IR(builder, SELECT, has_broken, saved, ir_load(builder, remover->stored[i])));
    }
}

/* A loop's first BREAK stays, since it is the test that the count of the `rep` stands for. */
static bool replace(void *context, const IrInstruction *instruction, IrValue *value) {
    BreakRemover *remover = context;
    (void)value;
    switch (instruction->op) {
    case IR_LOOP: begin_loop(remover); return true;
    case IR_END_LOOP: end_loop(remover); return true;
    case IR_BREAK:
        if (remover->breaks++) save_if(remover, ir_condition(instruction));
        return remover->breaks > 1;
    default: return false;
    }
}

void sm1_remove_breaks(Sm1Target *target) {
    Codegen *codegen = target->codegen;
    IrProgram *program = &codegen->shader->program;
    if (!sm1_has(target, PROFILE_STATIC_FLOW) || sm1_has(target, PROFILE_DYNAMIC_FLOW)) return;

    /* Loops cannot nest in this profile, and selection refuses those that do. */
    uint32_t depth = 0, loops = 0, breaks = 0;
    for (IrValue value = 1; value < program->code.count; value++) {
        IrOp op = ir_at(program, value)->op;
        depth += (op == IR_LOOP) - (op == IR_END_LOOP);
        loops += op == IR_LOOP;
        breaks += op == IR_BREAK;
        if (depth > 1) return;
    }
    if (breaks <= loops) return;

    BreakRemover remover = {.source = program,
                            .stored = CODEGEN_NEW(codegen, IrVariable, program->variable_count),
                            .is_listed = CODEGEN_NEW(codegen, bool, program->variable_count)};
    codegen_require(codegen, ir_rebuild(program, &remover.builder, replace, &remover) && ir_optimize(program));
}
