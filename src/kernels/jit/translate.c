/* Translates a region's registers, uniforms and arithmetic. The program's registers are loaded before the first item
 * that reads them, and a result is stored only if a step after the region reads it. */
#include "kernels/jit/translator.h"

void jit_start_translator(Translator *translator, const KernelProgram *program, const LookupPlan *const *plans,
                          const JitTarget *target, Arena *arena) {
    *translator = (Translator){.program = program,
                               .speculation = atomic_load(&program->tier->speculation),
                               .target = target,
                               .plans = plans,
                               .levels = ARENA_NEW(arena, LevelSource, program->unit_count),
                               .last_readers = ARENA_NEW(arena, uint32_t, 4 * program->step_count),
                               .bounds = ARENA_NEW(arena, uint32_t, program->register_count),
                               .registers = ARENA_NEW(arena, Binding, program->register_count)};

    uint32_t *writers = ARENA_NEW(arena, uint32_t, program->register_count), offsets[IR_MAX_ARGUMENTS];
    uint32_t batch_op_count = 0;
    for (uint32_t i = 0; i < program->step_count; i++) {
        const KernelStep *step = &program->steps[i];
        for (uint32_t j = jit_step_inputs(step, offsets); j--;)
            if (offsets[j] >= program->first_temporary)
                translator->last_readers[writers[offsets[j] / REGISTER_STRIDE]] = i;
        for (uint32_t j = jit_step_results(step, offsets); j--;) writers[offsets[j] / REGISTER_STRIDE] = 4 * i + j;

        if (step->op != KERNEL_BATCH_OPS) continue;
        if (!batch_op_count) translator->batch_ops = step->batch_ops;
        batch_op_count += step->imm.count;
    }
    translator->size = jit_size_of(translator, 0, program->step_count);
    translator->sources = ARENA_NEW(arena, MemorySource, batch_op_count);
    translator->batch_words = ARENA_NEW(arena, Binding, 4 * batch_op_count);
}

static bool is_bound(const Translator *translator, const Binding *binding) {
    return binding->region_end == translator->region.end;
}

static void bind(const Translator *translator, Binding *binding, Word word) {
    *binding = (Binding){.word = word, .region_end = translator->region.end};
}

static Binding *register_at(const Translator *translator, uint32_t offset) {
    return &translator->registers[offset / REGISTER_STRIDE];
}

static Binding *batch_word_at(const Translator *translator, uint32_t index) {
    return &translator->batch_words[index - translator->program->uniform_count];
}

Word jit_read_register(Translator *translator, uint32_t offset) {
    return offset ? register_at(translator, offset)->word : w_bits(0);
}

Word jit_read_uniform(Translator *translator, uint32_t index) {
    const KernelProgram *program = translator->program;
    if (index < program->constant_count) return w_bits(program->constants[index]);
    if (index >= program->uniform_count && is_bound(translator, batch_word_at(translator, index)))
        return batch_word_at(translator, index)->word;
    return jit_load(translator->code, JIT_IN_UNIFORMS, index * (uint32_t)sizeof(uint32_t));
}

Word jit_read_operand(Translator *translator, const KernelStep *step, uint32_t operand) {
    if (step->uniform_operands >> operand & 1)
        return jit_read_uniform(translator, step->operands[operand] / (uint32_t)sizeof(uint32_t));
    return jit_operand_is_held(step, operand) ? translator->held
                                              : jit_read_register(translator, step->operands[operand]);
}

static void write_variable(Translator *translator, uint32_t offset, Word word, bool is_spent) {
    jit_assign(register_at(translator, offset)->word, word, is_spent);
    register_at(translator, offset)->is_written = true;
}

void jit_write_result(Translator *translator, const KernelStep *step, uint32_t component, Word word) {
    uint32_t offsets[4], index = (uint32_t)(step - translator->program->steps);
    jit_step_results(step, offsets);
    uint32_t offset = offsets[component];
    bind(translator, register_at(translator, offset), word);
    translator->bounds[offset / REGISTER_STRIDE] = jit_bound_of(word);
    if (translator->last_readers[4 * index + component] >= translator->region.end)
        JIT_DO(translator->code, STORE, .arguments = {jit_vector(translator->code, word)},
               .place = {JIT_IN_REGISTERS, offset});
}

/* Loads what an item reads, and finds the memory that its batch uniforms come from. Doing so ahead of the item keeps
 * the loads out of its loops, and gives them a value on every path. */
static void prepare_item(Translator *translator, const KernelStep *first, const KernelStep *end) {
    JitCode *code = translator->code;
    for (const KernelStep *step = first; step < end; step++) {
        uint32_t offsets[IR_MAX_ARGUMENTS + 1], count = jit_step_inputs(step, offsets);
        if (jit_is_variable(translator, step->result)) offsets[count++] = step->result;
        for (uint32_t i = 0; i < count; i++) {
            Binding *binding = register_at(translator, offsets[i]);
            if (is_bound(translator, binding)) continue;
            bind(translator, binding, jit_load(code, JIT_IN_REGISTERS, offsets[i]));
            if (!jit_is_variable(translator, offsets[i]))
                jit_set_bound(binding->word, translator->bounds[offsets[i] / REGISTER_STRIDE]);
        }
        for (uint32_t i = jit_step_results(step, offsets); i--;)
            register_at(translator, offsets[i])->region_end = translator->region.end;
        if (jit_texture_plan_of(translator, step)) jit_prepare_lookup(translator, step);

        for (uint32_t i = 0; step->op == KERNEL_BATCH_OPS && i < step->imm.count; i++) {
            const BatchUniformOp *operation = &step->batch_ops[i];
            translator->sources[operation - translator->batch_ops] = jit_find_source(code, operation);
            Binding *counter = batch_word_at(translator, operation->result);
            if (operation->op == IR_STORE && !is_bound(translator, counter))
                bind(translator, counter, jit_variable(code, jit_read_uniform(translator, operation->result), true));
        }
    }
}

/* Stores the variables that an item has changed. */
static void finish_item(Translator *translator, const KernelStep *first, const KernelStep *end) {
    for (const KernelStep *step = first; step < end; step++) {
        Binding *binding = register_at(translator, step->result);
        if (!jit_is_variable(translator, step->result) || !binding->is_written) continue;
        JIT_DO(translator->code, STORE, .arguments = {binding->word.value}, .place = {JIT_IN_REGISTERS, step->result});
        binding->is_written = false;
    }
}

static void translate_batch_op(Translator *translator, const BatchUniformOp *operation) {
    const IrOpInfo *info = &ir_ops[operation->op];
    Word operands[COUNT_OF(operation->operands)] = {0}, results[4];
    for (uint32_t i = 0; i < CLAMP(info->argument_count, 1, COUNT_OF(operands)); i++)
        operands[i] = jit_read_uniform(translator, operation->operands[i]);

    if (operation->op == IR_STORE) {
        jit_assign(batch_word_at(translator, operation->result)->word, operands[OPERAND_A], false);
        return;
    }
    if (info->traits & IR_TUPLE) {
        jit_read_source(translator->code, operation, translator->sources[operation - translator->batch_ops], operands,
                        results);
    } else {
        results[0] = operation->op == IR_LOAD ? operands[OPERAND_A] : formula_of(operation->op, false, operands);
        if (operation->flags & IR_ZERO_WINS)
            results[0] = formula_mend_nan(results[0], formula_of(operation->op, true, operands));
    }
    for (uint32_t i = 0; i < (info->traits & IR_TUPLE ? 4 : 1); i++)
        bind(translator, batch_word_at(translator, operation->result + i), jit_snapshot(results[i]));
}

/* Computes steps of which each passes its result to the next. `is_careful` follows IR_ZERO_WINS where they ask for it.
 */
static Word compute(Translator *translator, const KernelStep *first, const KernelStep *last, bool is_careful) {
    Word held_before = translator->held;
    for (const KernelStep *step = first; step <= last; step++) {
        Word operands[3] = {0};
        bool is_copy = step->op == KERNEL_SPLAT || step->op == IR_LOAD;
        for (uint32_t i = 0; i < (is_copy ? 1 : ir_ops[step->op].argument_count); i++)
            operands[i] = jit_read_operand(translator, step, i);
        translator->held = is_copy ? operands[OPERAND_A] : formula_of(step->op, false, operands);
        if (is_careful && step->zero_wins)
            translator->held = formula_mend_nan(translator->held, formula_of(step->op, true, operands));
    }

    Word result = translator->held;
    translator->held = held_before;
    return jit_snapshot(result);
}

static bool passes_on_nan(const KernelStep *step) {
    return step->op == IR_MUL || step->op == IR_MAD || step->op == IR_ADD || step->op == IR_SUB;
}

/* Translates an arithmetic step or a copy, and returns the last step that it took care of. IR_ZERO_WINS only ever
 * replaces a NaN, and NaNs are rare. So a whole sum of products is computed without it, and again if it is NaN. */
static const KernelStep *translate_arithmetic(Translator *translator, const KernelStep *first) {
    JitCode *code = translator->code;
    const KernelStep *last = first;
    while (first->zero_wins && !last->result && passes_on_nan(last + 1)) last++;

    size_t first_value = code->values.count;
    Word result = compute(translator, first, last, false);
    if (first->zero_wins && !result.code) {
        result = compute(translator, first, last, true);
    } else if (first->zero_wins) {
        uint32_t label =
            jit_begin_rare(code, JIT_MAKE(code, jit_mask_kind(code), ANY_NAN, .arguments = {result.value}));
        jit_assign(result, compute(translator, first, last, true), true);
        jit_end_rare(code, label);
    }

    translator->held = result;
    if (jit_is_variable(translator, last->result))
        write_variable(translator, last->result, result, result.value >= first_value);
    else if (last->result)
        jit_write_result(translator, last, 0, result);
    return last;
}

static void translate_store(Translator *translator, const KernelStep *step) {
    JitCode *code = translator->code;
    Word value = jit_read_operand(translator, step, OPERAND_A);
    bool is_masked = translator->depth || translator->region.is_in_bracket;
    if (is_masked)
        value = w_select(translator->brackets[translator->depth].active, value,
                         jit_read_register(translator, step->result));
    write_variable(translator, step->result, (Word){code, jit_vector(code, value)}, is_masked);
}

/* Lookups share no work across control flow. */
static void forget_lookups(Translator *translator) {
    translator->known_axis_count = 0;
    memset(translator->code->split_halves, 0, sizeof translator->code->split_halves);
    translator->block_start = translator->code->instructions.count;
}

/* Returns the last step that it took care of. */
static const KernelStep *translate_step(Translator *translator, const KernelStep *step) {
    JitCode *code = translator->code;
    switch (step->op) {
    case KERNEL_TEST:
        translator->tested = jit_read_operand(translator, step, OPERAND_A);
        if (step + 1 == translator->program->steps + translator->region.end)
            JIT_DO(code, STORE, .arguments = {jit_mask(code, translator->tested)},
                   .place = {JIT_IN_LANE_SET, offsetof(Executor, tested)});
        return step;
    case KERNEL_BATCH_OPS:
        for (uint32_t i = 0; i < step->imm.count; i++) translate_batch_op(translator, &step->batch_ops[i]);
        return step;
    case IR_STORE: translate_store(translator, step); return step;
    case IR_ARRAY_LOAD:
    case IR_ARRAY_STORE: jit_translate_array_access(translator, step); return step;
    case IR_SAMPLE:
    case IR_READ:
    case IR_UNIFORM_ROW:
        if (!lookup_reads_words(step))
            jit_translate_lookup(translator, step, jit_plan_of(translator, step));
        else
            jit_translate_buffer_read(translator, step);
        return step;
    case IR_DDX:
    case IR_DDY:
    case IR_UNPACK:
    case IR_UNPACK_BYTES:
    case IR_FROM_SRGB:
    case IR_TO_SRGB: jit_translate_data(translator, step); return step;
    case IR_SHARED_LOAD: jit_translate_shared_load(translator, step); return step;
    default:
        if (step->op == KERNEL_SPLAT || !(ir_ops[step->op].traits & IR_CONTROL))
            return translate_arithmetic(translator, step);
        forget_lookups(translator);
        jit_translate_flow(translator, step);
        return step;
    }
}

void jit_translate(Translator *translator, Region region, JitCode *code) {
    const KernelStep *steps = translator->program->steps;
    for (const KernelStep *step = steps + translator->region.end; step < steps + region.first; step++) {
        uint32_t offsets[4];
        for (uint32_t i = jit_step_results(step, offsets); i--;)
            translator->bounds[offsets[i] / REGISTER_STRIDE] = jit_bound_of_kernel(step);
    }

    translator->code = code;
    translator->region = region;
    JIT_DO(code, LOOP, .label = jit_new_label(code));
    forget_lookups(translator);
    translator->brackets[0].active = jit_load_lanes(code, offsetof(Executor, active));
    code->most_copies = region.most_copies;
    code->step_count = region.end - region.first;

    for (uint32_t first = region.first, end; first < region.end; first = end) {
        end = jit_item_end(translator, first);
        prepare_item(translator, steps + first, steps + end);
        for (const KernelStep *step = steps + first; step < steps + end; step++)
            step = translate_step(translator, step);
        finish_item(translator, steps + first, steps + end);
    }
    JIT_DO(code, END_LOOP, .label = 0);
}
