/* The general clean-up: the builder does the simplifying, so a round is a copy and a removal of dead code. */
#include "ir/builder.h"

enum { MOST_ROUNDS = 6, LONGEST_SPLIT_ARRAY = 4096 };

static bool is_array_access(const IrInstruction *instruction) {
    return instruction->op == IR_ARRAY_LOAD || instruction->op == IR_ARRAY_STORE;
}

/* An array whose every index is a constant in range becomes variables. */
static bool split_arrays(IrProgram *program) {
    enum { UNUSED, INDEXED, SPLIT };
    if (!program->array_lengths.count) return true;
    uint32_t *fates = memory_zeroed(program->array_lengths.count, sizeof *fates), element = 0;
    if (!fates) return false;
    for (IrValue value = 1; value < program->code.count; value++) {
        const IrInstruction *access = ir_at(program, value);
        if (!is_array_access(access)) continue;
        uint32_t length = program->array_lengths.items[access->imm.array.id];
        if (!ir_is_constant(program, ir_index(access), &element) || element >= length || length > LONGEST_SPLIT_ARRAY)
            fates[access->imm.array.id] = INDEXED;
    }
    for (IrValue value = 1; value < program->code.count; value++) {
        IrInstruction *access = ir_at(program, value);
        if (!is_array_access(access) || fates[access->imm.array.id] == INDEXED) continue;
        uint32_t array = access->imm.array.id;
        if (fates[array] == UNUSED) {
            fates[array] = SPLIT + program->variable_count;
            program->variable_count += 4 * program->array_lengths.items[array];
        }
        ir_is_constant(program, ir_index(access), &element);
        access->op = access->op == IR_ARRAY_LOAD ? IR_LOAD : IR_STORE;
        access->imm = (IrImmediates){.variable = fates[array] - SPLIT + 4 * element + access->imm.array.component};
        access->arguments++;
        access->argument_count--;
    }
    memory_free(fates);
    return true;
}

static size_t count_instructions(const IrProgram *program) {
    size_t count = 0;
    for (IrValue value = 1; value < program->code.count; value++) count += ir_at(program, value)->op != IR_NOP;
    return count;
}

static bool take_code(IrProgram *program, IrBuilder *builder) {
    IrProgram rebuilt;
    if (status_failed(ir_finish(builder, &rebuilt))) return false;
    ir_free(program);
    program->code = rebuilt.code;
    program->variable_count = rebuilt.variable_count;
    program->array_lengths = rebuilt.array_lengths;
    program->arena = rebuilt.arena;
    return true;
}

bool ir_rebuild(IrProgram *program, IrBuilder *builder, IrReplace *replace, void *context) {
    ir_begin(builder, program->stage);
    ir_append(builder, program, replace, context);
    return take_code(program, builder);
}

/* Each attempt that fails rules one loop out. The limit keeps time and growth in bounds. */
bool ir_unroll_loops(IrProgram *program) {
    enum { MOST_LOOPS = 8 };
    uint32_t loops = 0;
    for (IrValue value = 1; value < program->code.count; value++) loops += ir_at(program, value)->op == IR_LOOP;
    if (!loops || loops > MOST_LOOPS) return true;
    bool *stays_loop = memory_zeroed(program->code.count, sizeof *stays_loop), is_unrolled = false,
         has_memory = stays_loop;
    for (; has_memory && loops && !is_unrolled; loops--) {
        IrBuilder builder;
        ir_begin(&builder, program->stage);
        ir_append_unrolled(&builder, program, stays_loop);
        has_memory = builder.status.code != STATUS_OUT_OF_MEMORY;
        is_unrolled = take_code(program, &builder);
    }
    memory_free(stays_loop);
    return has_memory && (!is_unrolled || ir_optimize(program));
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
