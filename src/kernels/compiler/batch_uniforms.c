/* Finds the values that change while a batch runs but are the same in all its active lanes: the counters of loops, what
 * is read from memory at a uniform address, and all that follows from these. They are computed once, and not by lane.
 */
#include "kernels/compiler/compiler.h"

/* Each round rules out the variables that depend on one that the last ruled out. */
enum { MOST_ROUNDS = 8 };

typedef struct {
    IrValue last_store;
    IrValue stored_in, spoilt_in; /* The last loop that stores to it; and that does so for only some of its lanes. */
    bool is_read_by_lane;
} Variable;

static bool is_access(const IrInstruction *instruction) {
    return instruction->op == IR_LOAD || instruction->op == IR_STORE;
}

/* A counter is set just outside a loop, and inside it only where every lane that is still in the loop comes. */
static void find_counters_of(const KernelCompiler *compiler, Variable *variables, IrValue loop) {
    const IrValue *brackets = compiler->brackets, end = compiler->plain_loop_ends[loop];
    for (IrValue value = loop; value < end; value++) {
        if (ir_at(compiler->source, value)->op != IR_STORE) continue;
        Variable *variable = &variables[ir_at(compiler->source, value)->imm.variable];
        variable->stored_in = loop;
        if (brackets[value] != loop || !variable->last_store || brackets[variable->last_store] != brackets[loop])
            variable->spoilt_in = loop;
    }
    for (IrValue value = loop; value < end; value++) {
        if (!is_access(ir_at(compiler->source, value))) continue;
        const Variable *variable = &variables[ir_at(compiler->source, value)->imm.variable];
        if (variable->stored_in == loop && variable->spoilt_in != loop)
            compiler->counters[value] = compiler->counters[variable->last_store] = variable->last_store;
    }
}

static bool reads_words(const IrInstruction *instruction) {
    if (instruction->op != IR_READ) return instruction->op == IR_UNIFORM_ROW || instruction->op == IR_SHARED_LOAD;
    return instruction->imm.resource.space == IR_SRV && instruction->imm.resource.dimension >= IR_RAW_BUFFER &&
           instruction->argument_count > IR_MEMORY_BYTE_OFFSET && instruction->arguments[IR_MEMORY_ADDRESS] &&
           (instruction->imm.resource.dimension == IR_RAW_BUFFER || instruction->arguments[IR_MEMORY_BYTE_OFFSET]);
}

static bool is_same_in_all_lanes(const KernelCompiler *compiler, IrValue value) {
    const IrInstruction *instruction = ir_at(compiler->source, value);
    if (instruction->op == IR_LOAD) return compiler->counters[compiler->counters[value]];
    bool is_same =
        instruction->op == IR_EXTRACT || ir_has_trait(instruction, IR_ARITHMETIC) || reads_words(instruction);
    for (uint32_t i = 0; i < instruction->argument_count; i++)
        is_same &= !instruction->arguments[i] || compiler->is_uniform[instruction->arguments[i]];
    return is_same;
}

/* Takes every counter that is left for uniform. Returns false after ruling out those that then are not. */
static bool try_counters(const KernelCompiler *compiler) {
    bool holds = true;
    for (IrValue value = 1; value < compiler->source->code.count; value++) {
        const IrInstruction *instruction = ir_at(compiler->source, value);
        if (!compiler->is_uniform[value] || compiler->is_by_batch[value])
            compiler->is_uniform[value] = compiler->is_by_batch[value] = is_same_in_all_lanes(compiler, value);
        IrValue *start = &compiler->counters[compiler->counters[value]];
        if (instruction->op != IR_STORE || !*start || compiler->is_uniform[ir_stored_value(instruction)]) continue;
        *start = 0;
        holds = false;
    }
    return holds;
}

/* Lanes need their own copy of a counter only if its variable is also read where it is none. */
static void settle_stores(const KernelCompiler *compiler, Variable *variables) {
    const IrProgram *source = compiler->source;
    for (IrValue value = 1; value < source->code.count; value++)
        if (ir_at(source, value)->op == IR_LOAD && !compiler->is_uniform[value])
            variables[ir_at(source, value)->imm.variable].is_read_by_lane = true;
    for (IrValue value = 1; value < source->code.count; value++) {
        if (ir_at(source, value)->op != IR_STORE || !compiler->counters[compiler->counters[value]]) continue;
        compiler->is_by_batch[value] = true;
        compiler->is_uniform[value] = !variables[ir_at(source, value)->imm.variable].is_read_by_lane;
    }
}

void compiler_find_batch_uniforms(KernelCompiler *compiler) {
    const IrProgram *source = compiler->source;
    Variable *variables = ARENA_NEW(&compiler->scratch, Variable, source->variable_count);
    compiler->is_by_batch = ARENA_NEW(&compiler->scratch, bool, source->code.count);
    compiler->counters = ARENA_NEW(&compiler->scratch, IrValue, source->code.count);
    for (IrValue value = 1; value < source->code.count; value++) {
        const IrInstruction *instruction = ir_at(source, value);
        if (instruction->op == IR_STORE) variables[instruction->imm.variable].last_store = value;
        if (instruction->op == IR_LOOP) find_counters_of(compiler, variables, value);
    }
    for (uint32_t round = 1; !try_counters(compiler); round++)
        if (round == MOST_ROUNDS) memset(compiler->counters, 0, source->code.count * sizeof *compiler->counters);
    settle_stores(compiler, variables);
}
