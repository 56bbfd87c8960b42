/* Decides which steps the JIT compiles, and groups them into regions. No region writes memory that another lane can
 * read, so it makes no difference that the machine code takes the batch's vectors through a region in turn. */
#include "kernels/jit/translator.h"

enum {
    LONGEST_BRACKET = 4096, /* In steps. It bounds the time of register allocation. */
    /* A processor runs code at a third of its speed unless it still has it decoded, which holds for about CACHED_SIZE
     * instructions. So a region is kept short, and all its groups but the first find it there. */
    CACHED_SIZE = 4096,
    LARGEST_REGION = 900,
};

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
static bool can_compile(const Translator *translator, const KernelStep *step) {
    switch (step->op) {
    case IR_SAMPLE:
    case IR_READ:
    case IR_UNIFORM_ROW:
        return jit_plan_of(translator, step) || (lookup_reads_words(step) && translator->target->gathers);
    case IR_DDX:
    case IR_DDY:
    case IR_UNPACK:
    case IR_UNPACK_BYTES:
    case IR_FROM_SRGB:
    case IR_TO_SRGB:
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
        return (!reads_records || jit_plan_of(translator, step)) && step->imm.renderer.shared.first_word <= UINT16_MAX;
    }
    default: return step->op < IR_OP_COUNT && has_formula(step->op);
    }
}

/* Returns the step after the bracket that `first` opens, or 0 if the bracket cannot be compiled as a whole. Batch
 * uniforms are compiled only here. Each group of vectors computes them afresh, which would go wrong for one that
 * outlives the region. */
static uint32_t bracket_end(const Translator *translator, uint32_t first) {
    const KernelProgram *program = translator->program;
    for (uint32_t i = first, depth = 0; i < first + LONGEST_BRACKET; i++) {
        const KernelStep *step = &program->steps[i];
        bool is_possible = is_control(step) ? step->imm.control.depth >= program->steps[first].imm.control.depth
                           : step->op == KERNEL_BATCH_OPS ? can_compile_batch_ops(step)
                                                          : can_compile(translator, step);
        if (!is_possible) return 0;
        depth += step_opens_bracket(step);
        if (step_closes_bracket(step) && !--depth) return i + 1;
    }
    return 0;
}

uint32_t jit_item_end(const Translator *translator, uint32_t first) {
    const KernelStep *steps = translator->program->steps;
    if (step_opens_bracket(&steps[first])) {
        bool needs_test = steps[first].op == IR_IF && !steps[first].imm.control.is_uniform;
        uint32_t end = needs_test ? 0 : bracket_end(translator, first);
        return end ? end : first;
    }
    if (!can_compile(translator, &steps[first])) return first;

    uint32_t last = first;
    while (steps[last].held_operands && !steps[last].result && steps[last].op != KERNEL_TEST) last++;
    uint32_t end = steps[last].op == KERNEL_TEST && steps[last + 1].op == IR_IF ? bracket_end(translator, last + 1) : 0;
    return end ? end : last + 1;
}

uint32_t jit_size_of(const Translator *translator, uint32_t first, uint32_t end) {
    uint32_t size = 0;
    for (const KernelStep *step = translator->program->steps + first; first < end; first++, step++) {
        const LookupPlan *plan = jit_texture_plan_of(translator, step);
        bool is_series = step->op == IR_EXP2 || step->op == IR_LOG2 || step->op == IR_SIN || step->op == IR_COS;
        size += plan ? 32u << lookup_blended_axes(plan) : is_series ? 24 : 3;
    }
    return size;
}

bool jit_next_region(const Translator *translator, Region *region, uint32_t *depth) {
    const KernelProgram *program = translator->program;
    uint32_t first = region->end, end = first;
    for (; first < program->step_count && (end = jit_item_end(translator, first)) == first; first++)
        *depth += (uint32_t)(step_opens_bracket(&program->steps[first]) - step_closes_bracket(&program->steps[first]));
    if (first == program->step_count) return false;

    uint32_t size = jit_size_of(translator, first, end);
    for (uint32_t next; (next = jit_item_end(translator, end)) != end; end = next) {
        size += jit_size_of(translator, end, next);
        if (size > LARGEST_REGION) break;
    }
    /* Fewer copies make shorter code, but a loop runs often enough to repay the longer. */
    bool has_loop = false, has_lookup = false;
    for (const KernelStep *step = program->steps + first; step < program->steps + end; step++) {
        has_loop |= step->op == IR_LOOP;
        has_lookup |= jit_texture_plan_of(translator, step) != NULL;
    }
    bool all_fits =
        (has_loop ? jit_size_of(translator, first, end) / 2 : translator->size) * JIT_MOST_COPIES <= CACHED_SIZE;
    *region =
        (Region){first, end, *depth > 0, all_fits && (has_loop || !has_lookup) ? JIT_MOST_COPIES : JIT_MOST_COPIES / 2};
    return true;
}
