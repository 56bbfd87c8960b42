/* A store keeps the old value in lanes that are not active. Where those lanes have left for good, or there are none,
 * the instruction that makes a loop's next value may as well write it straight over the last. */
#include "kernels/compiler/compiler.h"

typedef struct {
    IrValue first_load, last_load, last_store; /* In the whole program. */
    IrValue load, store;                       /* The latest so far. */
} Accesses;

typedef struct {
    bool *is_nested; /* By LOOP. */
    bool *is_whole;  /* By LOOP, and for the program itself: all lanes of a batch are active all the way through. */
    IrValue *next_stores; /* By STORE: the next to its variable. */
    Accesses *accesses;
    IrValue latest_break;
} Survey;

static void survey_program(const Survey *survey, const KernelCompiler *compiler) {
    IrValue loops[IR_MAX_NESTING + 1] = {0};
    for (IrValue value = 1, depth = 0; value < compiler->source->code.count; value++) {
        const IrInstruction *instruction = ir_at(compiler->source, value);
        IrOp op = instruction->op;
        depth -= op == IR_END_LOOP;
        if (op == IR_LOOP) {
            survey->is_nested[value] = depth;
            survey->is_whole[loops[++depth] = value] = compiler->plain_loop_ends[value];
        }
        if (op == IR_BREAK &&
            (compiler->brackets[value] != loops[depth] || !compiler->is_uniform[ir_condition(instruction)]))
            survey->is_whole[loops[depth]] = false;
        if (op != IR_LOAD && op != IR_STORE) continue;
        Accesses *accesses = &survey->accesses[instruction->imm.variable];
        if (op == IR_STORE) survey->next_stores[accesses->last_store] = value;
        if (op == IR_LOAD && !accesses->first_load) accesses->first_load = value;
        *(op == IR_LOAD ? &accesses->last_load : &accesses->last_store) = value;
    }
    survey->is_whole[0] = true;
}

/* Only this loop reads the variable, and inside another loop it starts afresh each time. */
static bool is_loops_own(const KernelCompiler *compiler, const Survey *survey, const Accesses *accesses, IrValue loop) {
    bool starts_afresh = !survey->is_nested[loop] ||
                         (accesses->store && compiler->brackets[accesses->store] == compiler->brackets[loop]);
    return starts_afresh && accesses->first_load > loop && accesses->last_load == accesses->load;
}

static bool can_overwrite(const KernelCompiler *compiler, const Survey *survey, const Accesses *accesses,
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
    Survey survey = {.is_nested = ARENA_NEW(&compiler->scratch, bool, source->code.count),
                     .is_whole = ARENA_NEW(&compiler->scratch, bool, source->code.count),
                     .next_stores = ARENA_NEW(&compiler->scratch, IrValue, source->code.count),
                     .accesses = ARENA_NEW(&compiler->scratch, Accesses, source->variable_count)};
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
