/* Decides which steps the JIT compiles, and groups them into regions. No region writes memory that another lane can
 * read, so it makes no difference that the machine code takes the batch's vectors through a region in turn. */
#include "kernels/jit/translator.h"

/* Limits on the steps of one bracket and, loosely, of one region. They bound the time of register allocation. */
enum { LONGEST_BRACKET = 4096, LONGEST_REGION = 512 };

static bool has_wide_operands(const KernelStep *step) {
    return step->op < IR_OP_COUNT &&
           (ir_ops[step->op].traits & IR_TUPLE || ir_ops[step->op].argument_count == IR_VARIADIC);
}

static bool is_control(const KernelStep *step) {
    return step->op < IR_OP_COUNT && ir_ops[step->op].traits & IR_CONTROL;
}

bool jit_operand_is_held(const KernelStep *step, uint32_t operand) {
    bool is_loaded = step->imm.fused.entry % 2;
    return (step->held_operands & ~step->uniform_operands) >> operand & 1 && !is_loaded && !step[-1].result;
}

uint32_t jit_step_inputs(const KernelStep *step, uint32_t offsets[IR_MAX_ARGUMENTS]) {
    /* A KERNEL_TEST reads the condition for the step after it. */
    if (step->op == KERNEL_BATCH_OPS || step->op == IR_DISCARD || is_control(step)) return 0;

    bool is_wide = has_wide_operands(step);
    const uint32_t *operands = is_wide ? step->wide->operands : step->operands;
    uint32_t count = 0;
    for (uint32_t i = 0; i < (is_wide ? IR_MAX_ARGUMENTS : STEP_OPERANDS); i++)
        if (operands[i] && !(step->uniform_operands >> i & 1) && !jit_operand_is_held(step, i))
            offsets[count++] = operands[i];
    return count;
}

uint32_t jit_step_results(const KernelStep *step, uint32_t offsets[4]) {
    bool is_tuple = step->op < IR_OP_COUNT && ir_ops[step->op].traits & IR_TUPLE;
    if (is_tuple) memcpy(offsets, step->wide->results, sizeof step->wide->results);
    if (!is_tuple) offsets[0] = step->result;
    return is_tuple ? 4 : 1;
}

static bool has_formula(IrOp op) { return ir_ops[op].traits & IR_ARITHMETIC && formula_exists(op); }

static bool can_compile_batch_ops(const KernelStep *step) {
    for (uint32_t i = 0; i < step->imm.count; i++)
        if (ir_ops[step->batch_ops[i].op].traits & IR_ARITHMETIC && !formula_exists(step->batch_ops[i].op))
            return false;
    return true;
}

/* Whether a step can be compiled anywhere. */
static bool can_compile(const KernelStep *step) {
    switch (step->op) {
    case KERNEL_SPLAT:
    case KERNEL_TEST:
    case IR_LOAD:
    case IR_STORE: return true;
    case IR_ARRAY_LOAD:
    case IR_ARRAY_STORE: return step->uniform_operands & 1 << OPERAND_A;
    case IR_SHARED_LOAD: {
        /* The kernel is better at elements whose words lie side by side, and it deals with negative offsets. */
        const uint32_t *results = step->wide->results;
        bool reads_records = step->imm.renderer.shared.word_stride == 1 && (results[1] || results[2] || results[3]);
        return !reads_records && step->imm.renderer.shared.first_word <= UINT16_MAX;
    }
    default: return step->op < IR_OP_COUNT && has_formula(step->op);
    }
}

/* Returns the step after the bracket that `first` opens, or 0 if the bracket cannot be compiled as a whole. Batch
 * uniforms are compiled only here. Each group of vectors computes them afresh, which would go wrong for one that
 * outlives the region. */
static uint32_t bracket_end(const KernelProgram *program, uint32_t first) {
    for (uint32_t i = first, depth = 0; i < first + LONGEST_BRACKET; i++) {
        const KernelStep *step = &program->steps[i];
        bool is_possible = is_control(step) ? step->imm.control.depth >= program->steps[first].imm.control.depth
                           : step->op == KERNEL_BATCH_OPS ? can_compile_batch_ops(step)
                                                          : can_compile(step);
        if (!is_possible) return 0;
        depth += step_opens_bracket(step);
        if (step_closes_bracket(step) && !--depth) return i + 1;
    }
    return 0;
}

uint32_t jit_item_end(const KernelProgram *program, uint32_t first) {
    const KernelStep *steps = program->steps;
    if (step_opens_bracket(&steps[first])) {
        bool needs_test = steps[first].op == IR_IF && !steps[first].imm.control.is_uniform;
        uint32_t end = needs_test ? 0 : bracket_end(program, first);
        return end ? end : first;
    }
    if (!can_compile(&steps[first])) return first;

    uint32_t last = first;
    while (steps[last].held_operands && !steps[last].result && steps[last].op != KERNEL_TEST) last++;
    uint32_t end = steps[last].op == KERNEL_TEST && steps[last + 1].op == IR_IF ? bracket_end(program, last + 1) : 0;
    return end ? end : last + 1;
}

bool jit_next_region(const KernelProgram *program, Region *region, uint32_t *depth) {
    uint32_t first = region->end, end = first;
    for (; first < program->step_count && (end = jit_item_end(program, first)) == first; first++)
        *depth += (uint32_t)(step_opens_bracket(&program->steps[first]) - step_closes_bracket(&program->steps[first]));
    if (first == program->step_count) return false;

    for (uint32_t next; end - first < LONGEST_REGION && (next = jit_item_end(program, end)) != end;) end = next;
    *region = (Region){first, end, *depth > 0};
    return true;
}
