/* Finds the batch uniforms: values that change while a batch runs, but are the same in all its active lanes. They are
 * loop counters, what is read from memory at a uniform address, and whatever is computed from these. Each is computed
 * once for the batch rather than once for each lane.
 *
 * The analysis is optimistic. It assumes that every candidate for a counter is uniform, and then rules out those that
 * are given a value which is not. */
#include "kernels/compiler/compiler.h"

/* Each round of try_counters rules out the loop counters that depend on one that the previous round ruled out. After
 * this many rounds, no counter is treated as uniform. */
enum { MOST_ROUNDS = 8 };

typedef struct {
    IrValue last_store;   /* The latest STORE before the loop that is being looked at. */
    IrValue stored_in;    /* The latest loop that stores to the variable. */
    IrValue diverges_in;  /* The latest loop in which the stores might leave its lanes with different values. */
    bool is_read_by_lane; /* Some LOAD needs the variable in a register. */
} VariableUse;

static bool is_access(const IrInstruction *instruction) {
    return instruction->op == IR_LOAD || instruction->op == IR_STORE;
}

/* Marks the loads and stores of the variables that may be a loop's counters. Such a variable is set before the loop, in
 * the same bracket. Inside the loop it is stored only outside any nested bracket, so by every lane still looping. */
static void find_counters_of(const KernelCompiler *compiler, VariableUse *variables, IrValue loop) {
    const IrValue *brackets = compiler->brackets, end = compiler->plain_loop_ends[loop];
    for (IrValue value = loop; value < end; value++) {
        if (ir_at(compiler->source, value)->op != IR_STORE) continue;
        VariableUse *variable = &variables[ir_at(compiler->source, value)->imm.variable];
        variable->stored_in = loop;
        if (brackets[value] != loop || !variable->last_store || brackets[variable->last_store] != brackets[loop])
            variable->diverges_in = loop;
    }
    for (IrValue value = loop; value < end; value++) {
        if (!is_access(ir_at(compiler->source, value))) continue;
        const VariableUse *variable = &variables[ir_at(compiler->source, value)->imm.variable];
        if (variable->stored_in == loop && variable->diverges_in != loop)
            compiler->counters[value] = compiler->counters[variable->last_store] = variable->last_store;
    }
}

/* Whether an instruction reads plain words, with no format, in a way that a BatchUniformOp can. */
static bool reads_words(const IrInstruction *instruction) {
    if (instruction->op != IR_READ) return instruction->op == IR_UNIFORM_ROW || instruction->op == IR_SHARED_LOAD;
    return instruction->imm.resource.space == IR_SRV && instruction->imm.resource.dimension >= IR_RAW_BUFFER;
}

static bool is_same_in_all_lanes(const KernelCompiler *compiler, IrValue value) {
    const IrInstruction *instruction = ir_at(compiler->source, value);
    if (instruction->op == IR_LOAD) return compiler_accesses_counter(compiler, value);
    bool is_same =
        instruction->op == IR_EXTRACT || ir_has_trait(instruction, IR_ARITHMETIC) || reads_words(instruction);
    for (uint32_t i = 0; i < instruction->argument_count; i++)
        is_same &= !instruction->arguments[i] || compiler->is_uniform[instruction->arguments[i]];
    return is_same;
}

/* Finds the batch uniforms on the assumption that all remaining loop counters are uniform. If some counter is then
 * given a value that is not, it rules that counter out and returns false. */
static bool try_counters(const KernelCompiler *compiler) {
    bool holds = true;
    for (IrValue value = 1; value < compiler->source->code.count; value++) {
        const IrInstruction *instruction = ir_at(compiler->source, value);
        if (!compiler->is_uniform[value] || compiler->is_batch_uniform[value])
            compiler->is_uniform[value] = compiler->is_batch_uniform[value] = is_same_in_all_lanes(compiler, value);

        if (instruction->op == IR_STORE && compiler_accesses_counter(compiler, value) &&
            !compiler->is_uniform[ir_stored_value(instruction)]) {
            compiler->counters[compiler->counters[value]] = 0;
            holds = false;
        }
    }
    return holds;
}

/* Turns every STORE of a uniform loop counter into a BatchUniformOp. The STORE also keeps its step if the variable is
 * read where it is not uniform, such as after a loop that lanes leave at different times. */
static void settle_stores(const KernelCompiler *compiler, VariableUse *variables) {
    const IrProgram *source = compiler->source;
    for (IrValue value = 1; value < source->code.count; value++)
        if (ir_at(source, value)->op == IR_LOAD && !compiler->is_uniform[value])
            variables[ir_at(source, value)->imm.variable].is_read_by_lane = true;
    for (IrValue value = 1; value < source->code.count; value++) {
        if (ir_at(source, value)->op != IR_STORE || !compiler_accesses_counter(compiler, value)) continue;
        compiler->is_batch_uniform[value] = true;
        compiler->is_uniform[value] = !variables[ir_at(source, value)->imm.variable].is_read_by_lane;
    }
}

void compiler_find_batch_uniforms(KernelCompiler *compiler) {
    const IrProgram *source = compiler->source;
    VariableUse *variables = ARENA_NEW(&compiler->scratch, VariableUse, source->variable_count);
    compiler->is_batch_uniform = ARENA_NEW(&compiler->scratch, bool, source->code.count);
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
