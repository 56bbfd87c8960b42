/* The IR's validator. It checks the rules that ir.h states, on which the passes and the back ends rely. */
#include "ir/renderer_ops.h"

typedef struct {
    const IrProgram *program;
    IrValue *owners; /* By value: the IF, ELSE or LOOP that opened its bracket, or 0. */
    bool *is_closed; /* By the value of an IF, ELSE or LOOP: its bracket has closed. */
    IrValue open[IR_MAX_NESTING + 1];
    uint32_t depth, loops;
} IrValidator;

static const char *check_arguments(const IrValidator *validator, IrValue value) {
    const IrInstruction *instruction = ir_at(validator->program, value);
    uint32_t wanted = ir_ops[instruction->op].argument_count;
    if (wanted == IR_VARIADIC ? instruction->argument_count > IR_MAX_ARGUMENTS : instruction->argument_count != wanted)
        return "an instruction has the wrong number of arguments";

    for (uint32_t i = 0; i < instruction->argument_count; i++) {
        IrValue argument = instruction->arguments[i];
        if (!argument && wanted == IR_VARIADIC) continue;
        if (argument >= value) return "a value is used before it is made";
        const IrInstruction *source = ir_at(validator->program, argument);
        if (ir_has_trait(source, IR_NO_VALUE)) return "an argument is no value";
        if (ir_has_trait(source, IR_TUPLE) != (instruction->op == IR_EXTRACT)) return "only EXTRACT takes tuples";
        if (!ir_is_leaf(source) && validator->is_closed[validator->owners[argument]])
            return "a value is used after its bracket has closed";
    }
    return NULL;
}

static const char *check_immediates(const IrProgram *program, const IrInstruction *instruction) {
    const IrImmediates *imm = &instruction->imm;
    switch (instruction->op) {
    case IR_INPUT:
    case IR_OUTPUT: return imm->io.component < 4 ? NULL : "a component does not exist";
    case IR_EXTRACT: return imm->component < 4 ? NULL : "a component does not exist";
    case IR_LOAD:
    case IR_STORE: return imm->variable < program->variable_count ? NULL : "a variable does not exist";
    case IR_ARRAY_LOAD:
    case IR_ARRAY_STORE:
        return imm->array.id < program->array_lengths.count && imm->array.component < 4 ? NULL
                                                                                        : "an array does not exist";
    default: return NULL;
    }
}

static const char *check_nesting(IrValidator *validator, IrValue value) {
    IrOp op = ir_at(validator->program, value)->op;
    IrValue innermost = validator->open[validator->depth];
    IrOp opener = ir_at(validator->program, innermost)->op;
    validator->owners[value] = innermost;
    if ((op == IR_BREAK || op == IR_CONTINUE) && !validator->loops) return "a jump stands outside any loop";

    if (op == IR_ELSE || op == IR_END_IF || op == IR_END_LOOP) {
        bool matches =
            op == IR_END_LOOP ? opener == IR_LOOP : opener == IR_IF || (op == IR_END_IF && opener == IR_ELSE);
        if (!matches) return "ifs and loops do not nest";
        validator->is_closed[innermost] = true;
        validator->depth--;
        validator->loops -= op == IR_END_LOOP;
    }

    if (op == IR_IF || op == IR_ELSE || op == IR_LOOP) {
        if (validator->depth == IR_MAX_NESTING) return "ifs and loops are nested too deeply";
        validator->open[++validator->depth] = value;
        validator->loops += op == IR_LOOP;
    }
    return NULL;
}

static const char *check_program(IrValidator *validator) {
    const IrProgram *program = validator->program;
    for (IrValue value = 1; value < program->code.count; value++) {
        if (ir_at(program, value)->op >= IR_OP_COUNT) return "an operation does not exist";

        const char *problem = check_arguments(validator, value);
        if (!problem) problem = check_immediates(program, ir_at(program, value));
        if (!problem) problem = check_nesting(validator, value);
        if (problem) return problem;
    }
    return validator->depth ? "an if or a loop is never closed" : NULL;
}

Status ir_validate(const IrProgram *program) {
    if (!program->code.count || ir_at(program, 0)->op != IR_NOP)
        return status_refused("the first instruction is not a NOP");

    IrValidator validator = {.program = program,
                             .owners = memory_zeroed(program->code.count, sizeof(IrValue)),
                             .is_closed = memory_zeroed(program->code.count, sizeof(bool))};
    bool has_memory = validator.owners && validator.is_closed;
    Status status = has_memory ? status_of_check(check_program(&validator)) : status_out_of_memory();

    memory_free(validator.owners);
    memory_free(validator.is_closed);
    return status;
}
