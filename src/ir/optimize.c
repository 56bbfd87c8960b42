/* The general optimization pass. The builder does the simplifying, so each round just copies the program through a
 * builder and removes dead code. The rounds stop when the program no longer shrinks. */
#include "ir/builder.h"

enum { MOST_ROUNDS = 6, LONGEST_SPLIT_ARRAY = 4096 };

static bool is_array_access(const IrInstruction *instruction) {
    return instruction->op == IR_ARRAY_LOAD || instruction->op == IR_ARRAY_STORE;
}

/* What split_arrays has found out about one array. */
typedef struct {
    bool is_indexed; /* Some index is not a constant in range, so the array must stay. */
    bool has_variables;
    IrVariable first_variable;
} ArraySplit;

/* Scalar replacement: an array whose every index is a constant in range becomes one variable for each component. */
static bool split_arrays(IrProgram *program) {
    if (!program->array_lengths.count) return true;
    ArraySplit *splits = memory_zeroed(program->array_lengths.count, sizeof *splits);
    if (!splits) return false;

    uint32_t element = 0;
    for (IrValue value = 1; value < program->code.count; value++) {
        const IrInstruction *access = ir_at(program, value);
        if (!is_array_access(access)) continue;
        uint32_t length = program->array_lengths.items[access->imm.array.id];
        if (!ir_is_constant(program, ir_index(access), &element) || element >= length || length > LONGEST_SPLIT_ARRAY)
            splits[access->imm.array.id].is_indexed = true;
    }

    for (IrValue value = 1; value < program->code.count; value++) {
        IrInstruction *access = ir_at(program, value);
        if (!is_array_access(access) || splits[access->imm.array.id].is_indexed) continue;

        ArraySplit *split = &splits[access->imm.array.id];
        if (!split->has_variables) {
            *split = (ArraySplit){.has_variables = true, .first_variable = program->variable_count};
            program->variable_count += 4 * program->array_lengths.items[access->imm.array.id];
        }

        /* The access becomes a LOAD or a STORE by dropping its first argument, the index. */
        ir_is_constant(program, ir_index(access), &element);
        access->op = access->op == IR_ARRAY_LOAD ? IR_LOAD : IR_STORE;
        access->imm = (IrImmediates){.variable = split->first_variable + 4 * element + access->imm.array.component};
        access->arguments++;
        access->argument_count--;
    }

    memory_free(splits);
    return true;
}

static size_t count_instructions(const IrProgram *program) {
    size_t count = 0;
    for (IrValue value = 1; value < program->code.count; value++) count += ir_at(program, value)->op != IR_NOP;
    return count;
}

bool ir_optimize(IrProgram *program) {
    if (!ir_remove_dead_code(program)) return false;

    size_t before = SIZE_MAX, after = count_instructions(program);
    for (uint32_t round = 0; round < MOST_ROUNDS && after < before; round++) {
        IrBuilder builder;
        if (!split_arrays(program) || !ir_rebuild(program, &builder, NULL, NULL) || !ir_remove_dead_code(program))
            return false;
        before = after;
        after = count_instructions(program);
    }
    return true;
}
