/* Removes stores to the variables of loops. A STORE is a step of its own, because it must keep the old value in
 * inactive lanes. That is needless where no lane is inactive, or where the inactive ones have left the loop and will
 * never read the variable again. The instruction that computes the next value can then write straight to the variable's
 * register. */
#include "kernels/compiler/compiler.h"

typedef struct {
    IrValue first_load, last_load, last_store; /* The first and last in the whole program. */
    IrValue load, store;                       /* The latest before the instruction that is being looked at. */
} VariableAccesses;

typedef struct {
    bool *is_nested;      /* For a LOOP: it is inside another. */
    bool *is_whole;       /* For a LOOP: all lanes of the batch stay active throughout. Element 0 is for the program. */
    IrValue *next_stores; /* For a STORE: the next STORE to the same variable. */
    VariableAccesses *accesses; /* For each variable. */
    IrValue latest_break;
} LoopSurvey;

static void survey_program(const LoopSurvey *survey, const KernelCompiler *compiler) {
    IrValue loops[IR_MAX_NESTING + 1] = {0};
    for (IrValue value = 1, depth = 0; value < compiler->source->code.count; value++) {
        const IrInstruction *instruction = ir_at(compiler->source, value);
        IrOp op = instruction->op;
        if (op == IR_END_LOOP) depth--;
        if (op == IR_LOOP) {
            survey->is_nested[value] = depth;
            loops[++depth] = value;
            survey->is_whole[value] = compiler->plain_loop_ends[value];
        }
        if (op == IR_BREAK &&
            (compiler->brackets[value] != loops[depth] || !compiler->is_uniform[ir_condition(instruction)]))
            survey->is_whole[loops[depth]] = false;

        if (op != IR_LOAD && op != IR_STORE) continue;
        VariableAccesses *accesses = &survey->accesses[instruction->imm.variable];
        if (op == IR_STORE) {
            survey->next_stores[accesses->last_store] = value;
            accesses->last_store = value;
        } else {
            if (!accesses->first_load) accesses->first_load = value;
            accesses->last_load = value;
        }
    }
    survey->is_whole[0] = true;
}

/* Whether lanes that have left the loop can never see the variable again. For that, only this loop may read it, and if
 * the loop is inside another, the variable must be set afresh before each run. */
static bool is_loops_own(const KernelCompiler *compiler, const LoopSurvey *survey, const VariableAccesses *accesses,
                         IrValue loop) {
    bool starts_afresh = !survey->is_nested[loop] ||
                         (accesses->store && compiler->brackets[accesses->store] == compiler->brackets[loop]);
    return starts_afresh && accesses->first_load > loop && accesses->last_load == accesses->load;
}

/* Whether the instruction that computes a STORE's value may write straight to the variable. The instruction must be
 * arithmetic, directly in the loop and not in a nested bracket, with no LOAD of the variable between it and the STORE.
 * The STORE must be the loop's only one to that variable, and no lane that leaves the loop may need the old value. */
static bool can_overwrite(const KernelCompiler *compiler, const LoopSurvey *survey, const VariableAccesses *accesses,
                          IrValue store) {
    IrValue loop = compiler->brackets[store], end = compiler->plain_loop_ends[loop],
            next = ir_stored_value(ir_at(compiler->source, store));
    bool is_only_store =
        end && accesses->store < loop && (!survey->next_stores[store] || survey->next_stores[store] > end);
    if (!is_only_store || accesses->load > next || compiler->brackets[next] != loop || compiler->is_uniform[next] ||
        compiler->overwrites[next] || !ir_has_trait(ir_at(compiler->source, next), IR_ARITHMETIC))
        return false;
    return (survey->is_whole[loop] && survey->latest_break < next) || is_loops_own(compiler, survey, accesses, loop);
}

void compiler_merge_loop_stores(KernelCompiler *compiler) {
    IrProgram *source = compiler->source;
    compiler->overwrites = ARENA_NEW(&compiler->scratch, IrVariable, source->code.count);
    LoopSurvey survey = {.is_nested = ARENA_NEW(&compiler->scratch, bool, source->code.count),
                         .is_whole = ARENA_NEW(&compiler->scratch, bool, source->code.count),
                         .next_stores = ARENA_NEW(&compiler->scratch, IrValue, source->code.count),
                         .accesses = ARENA_NEW(&compiler->scratch, VariableAccesses, source->variable_count)};
    survey_program(&survey, compiler);

    for (IrValue value = 1; value < source->code.count; value++) {
        IrInstruction *instruction = ir_at(source, value);
        if (instruction->op == IR_LOOP) survey.is_whole[value] &= survey.is_whole[compiler->brackets[value]];
        if (instruction->op == IR_BREAK) survey.latest_break = value;
        if (instruction->op == IR_LOAD) survey.accesses[instruction->imm.variable].load = value;
        if (instruction->op != IR_STORE) continue;
        IrVariable variable = instruction->imm.variable;
        if (can_overwrite(compiler, &survey, &survey.accesses[variable], value)) {
            compiler->overwrites[ir_stored_value(instruction)] = variable + 1;
            *instruction = (IrInstruction){.op = IR_NOP};
        }
        survey.accesses[variable].store = value;
    }
}
