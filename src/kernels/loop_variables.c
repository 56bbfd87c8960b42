/* A store keeps the old value in lanes that are not active. For a variable that only one loop reads, those lanes have
 * left for good, so the instruction that makes the next value may as well write it straight over the last. */
#include "kernels/compiler.h"

typedef struct {
    IrValue first_load, last_load;
    IrValue last_store, store_before;
} Accesses;

typedef struct {
    IrValue *brackets; /* By value: the innermost that it stands in, or 0. */
    IrValue *ends;     /* By LOOP; 0 if it has a CONTINUE, after which lanes that will be back are not active. */
    bool *is_nested;   /* By LOOP. */
    Accesses *accesses;
} Survey;

static void survey_program(Survey *survey, const IrProgram *source) {
    IrValue open[IR_MAX_NESTING + 1] = {0}, loops[IR_MAX_NESTING + 1] = {0};
    uint32_t depth = 0, loop_depth = 0;
    for (IrValue value = 1; value < source->code.count; value++) {
        IrOp op = ir_at(source, value)->op;
        Accesses *accesses = op == IR_LOAD || op == IR_STORE ? &survey->accesses[ir_at(source, value)->imm[0]] : NULL;
        depth -= op == IR_ELSE || op == IR_END_IF || op == IR_END_LOOP;
        loop_depth -= op == IR_END_LOOP;
        survey->brackets[value] = open[depth];
        if (op == IR_IF || op == IR_ELSE || op == IR_LOOP) open[++depth] = value;
        if (op == IR_LOOP) {
            survey->is_nested[value] = loop_depth;
            survey->ends[loops[++loop_depth] = value] = ir_bracket_end(source, value);
        }
        if (op == IR_CONTINUE) survey->ends[loops[loop_depth]] = 0;
        if (op == IR_LOAD)
            *accesses = (Accesses){accesses->first_load ? accesses->first_load : value, value, accesses->last_store,
                                   accesses->store_before};
        if (op == IR_STORE)
            *accesses = (Accesses){accesses->first_load, accesses->last_load, value, accesses->last_store};
    }
}

static bool can_overwrite(const Compiler *compiler, const Survey *survey, const Accesses *accesses) {
    IrValue loop = survey->brackets[accesses->last_store],
            next = ir_at(compiler->source, accesses->last_store)->arguments[0];
    /* Inside another loop it must start afresh each time. */
    bool starts_afresh = !survey->is_nested[loop] ||
                         (accesses->store_before && survey->brackets[accesses->store_before] == survey->brackets[loop]);
    return survey->ends[loop] && starts_afresh && accesses->store_before < loop && accesses->first_load > loop &&
           accesses->last_load < next && survey->brackets[next] == loop && !compiler->is_uniform[next] &&
           !compiler->overwrites[next] && ir_has_trait(ir_at(compiler->source, next), IR_ARITHMETIC);
}

void compiler_merge_loop_stores(Compiler *compiler) {
    IrProgram *source = compiler->source;
    compiler->overwrites = ARENA_NEW(&compiler->scratch, IrVariable, source->code.count);
    Survey survey = {ARENA_NEW(&compiler->scratch, IrValue, source->code.count),
                     ARENA_NEW(&compiler->scratch, IrValue, source->code.count),
                     ARENA_NEW(&compiler->scratch, bool, source->code.count),
                     ARENA_NEW(&compiler->scratch, Accesses, source->variable_count)};
    survey_program(&survey, source);
    for (IrVariable variable = 0; variable < source->variable_count; variable++) {
        const Accesses *accesses = &survey.accesses[variable];
        if (!accesses->last_store || !can_overwrite(compiler, &survey, accesses)) continue;
        IrInstruction *store = ir_at(source, accesses->last_store);
        compiler->overwrites[store->arguments[0]] = variable + 1;
        *store = (IrInstruction){.op = IR_NOP};
    }
}
