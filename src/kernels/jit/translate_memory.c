/* Translates the steps that address memory: reads of buffers, group-shared loads and indexable arrays. They
 * keep to the bounds that the kernels of simd/shader/ and simd/compute/ do. */
#include "kernels/jit/translator.h"

static const uint32_t any_bounds[4] = {UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX};

static Word words_to_bytes(Word words) { return w_shl(words, w_bits(2)); }

/* Describes the TextureUnit that lies `offset` bytes from a pointer. */
static MemorySource unit_source(JitCode *code, JitValue pointer, size_t offset) {
    JitValue bytes = jit_pointer_at(code, pointer, offset + offsetof(TextureUnit, texels));
    Word count = jit_word_at(code, pointer, offset + offsetof(TextureUnit, element_count));
    return (MemorySource){bytes, count, jit_word_at(code, pointer, offset + offsetof(TextureUnit, stride))};
}

/* Its `count` is in words. */
static MemorySource shared_source(JitCode *code) {
    MemorySource source = unit_source(code, jit_pointer_at(code, 0, offsetof(Executor, scratch)),
                                      offsetof(Scratch, buffers) + SCRATCH_SHARED * sizeof(TextureUnit));
    source.count = w_ushr(w_imul(source.count, source.stride), w_bits(2));
    return source;
}

MemorySource jit_find_source(JitCode *code, const BatchUniformOp *operation) {
    if (operation->op == IR_SHARED_LOAD) return shared_source(code);
    if (operation->op != IR_READ && operation->op != IR_UNIFORM_ROW) return (MemorySource){0};

    JitValue bound = jit_pointer_at(code, 0, offsetof(Executor, bound));
    if (operation->op == IR_READ)
        return unit_source(code, jit_pointer_at(code, bound, offsetof(BoundProgram, units)),
                           operation->imm.resource.unit * sizeof(TextureUnit));

    /* A constant buffer's `count` is in rows. */
    JitValue buffers = jit_pointer_at(code, bound, offsetof(BoundProgram, buffers));
    size_t buffer = operation->imm.ir.uniform.buffer * sizeof(IrBuffer);
    JitValue bytes = jit_pointer_at(code, buffers, buffer + offsetof(IrBuffer, words));
    return (MemorySource){
        bytes, .count = w_ushr(jit_word_at(code, buffers, buffer + offsetof(IrBuffer, word_count)), w_bits(2))};
}

/* Reads a word at a byte offset if `is_inside`, and otherwise gives 0. */
static Word checked_word(JitCode *code, MemorySource source, Word offset, Word is_inside) {
    return w_and(is_inside, jit_word_at(code, jit_address(code, source.bytes, w_and(is_inside, offset)), 0));
}

/* Reads up to four words at a byte offset. If each lane has an offset of its own, `gathered` has a bit for each word
 * that is wanted. Otherwise it is 0. */
static void read_words(JitCode *code, MemorySource source, Word offset, uint32_t gathered, Word words[4]) {
    if (!gathered) {
        JitValue address = jit_address(code, source.bytes, offset);
        for (uint32_t i = 0; i < 4; i++) words[i] = jit_word_at(code, address, 4 * i);
        return;
    }
    const uint32_t first = (uint32_t)__builtin_ctz(gathered), count = 32 - (uint32_t)__builtin_clz(gathered) - first;
    if (count > 2)
        jit_gather_words(source.bytes, offset, 0, 4, words);
    else
        jit_gather_words(source.bytes, offset, 4 * first, count, words + first);
}

/* Reads a constant buffer's row, or the words of a raw or structured buffer. Any operands are safe. */
static void read_buffer(JitCode *code, const BatchUniformOp *operation, MemorySource source, const Word *operands,
                        uint32_t gathered, Word results[4]) {
    if (operation->op == IR_UNIFORM_ROW) {
        Word row = w_umin(w_iadd(operands[OPERAND_A], w_bits(operation->imm.ir.uniform.word / 4)), source.count);
        read_words(code, source, w_shl(row, w_bits(4)), gathered, results);
        return;
    }

    const bool is_raw = operation->imm.resource.dimension == IR_RAW_BUFFER;
    Word size = is_raw ? w_and(w_imul(source.count, source.stride), w_bits(~3u)) : source.stride;
    Word within = w_and(operands[is_raw ? IR_MEMORY_ADDRESS : IR_MEMORY_BYTE_OFFSET], w_bits(~3u));
    Word is_inside = w_ult(within, size), offset = within;
    if (!is_raw) {
        is_inside = w_and(is_inside, w_ult(operands[IR_MEMORY_ADDRESS], source.count));
        offset = w_iadd(w_imul(operands[IR_MEMORY_ADDRESS], source.stride), within);
    }

    /* At least 16 bytes can be read at any offset inside a buffer. */
    Word room = w_umin(w_and(is_inside, w_isub(size, within)), w_bits(16));
    read_words(code, source, w_and(is_inside, offset), gathered, results);
    FOR_EACH_BIT (i, gathered ? gathered : 15) results[i] = w_and(w_igt(room, w_bits(4 * i)), results[i]);
}

void jit_translate_buffer_read(Translator *translator, const KernelStep *step) {
    const BatchUniformOp operation = {step->op, .imm = step->imm};
    const Word operands[2] = {jit_read_register(translator, step->wide->operands[0]),
                              jit_read_register(translator, step->wide->operands[1])};
    uint32_t wanted = 0;
    for (uint32_t i = 0; i < 4; i++) wanted |= (uint32_t)(step->wide->results[i] != 0) << i;

    JitCode *code = translator->code;
    const MemorySource source = jit_find_source(code, &operation);
    const LookupPlan *plan = jit_plan_of(translator, step);
    Word results[4];
    if (!plan) {
        read_buffer(code, &operation, source, operands, wanted, results);
        FOR_EACH_BIT (i, wanted) jit_write_result(translator, step, i, results[i]);
        return;
    }

    /* All lanes of a vector were seen to read the same words. */
    Word differences = w_bits(0);
    for (uint32_t i = 0; i < COUNT_OF(operands); i++)
        differences = w_or(differences, w_xor(operands[i], jit_first_lane(operands[i])));
    const uint32_t miss_label = jit_new_label(code);
    JIT_DO(code, COUNT_TRY, .number = speculation_tally_offset(translator->speculation, plan));
    JIT_DO(code, JUMP_IF_ANY, .arguments = {jit_mask(code, w_not(w_ieq(jit_any_bits(differences), w_bits(0))))},
           .label = miss_label);
    read_buffer(code, &operation, source, operands, 0, results);
    jit_finish_lookup(translator, step, miss_label, results, any_bounds);
}

void jit_read_source(JitCode *code, const BatchUniformOp *operation, MemorySource source, const Word *operands,
                     Word results[4]) {
    if (operation->op != IR_SHARED_LOAD) {
        read_buffer(code, operation, source, operands, 0, results);
    } else {
        for (uint32_t i = 0; i < 4; i++) {
            uint32_t first = operation->imm.renderer.shared.first_word + i * operation->imm.renderer.shared.word_stride;
            Word index = w_iadd(operands[OPERAND_A], w_bits(first));
            results[i] = checked_word(code, source, words_to_bytes(index), w_ult(index, source.count));
        }
    }
}

/* Returns how many words lie between the first and the last that a SHARED_LOAD reads for one lane. */
static uint32_t span_of(const KernelStep *step) {
    uint32_t last = 3;
    while (last && !step->wide->results[last]) last--;
    return last * step->imm.renderer.shared.word_stride;
}

static bool writes_register(const KernelStep *step, uint32_t offset) {
    uint32_t offsets[4];
    for (uint32_t i = jit_step_results(step, offsets); i--;)
        if (offsets[i] == offset) return true;
    return false;
}

/* Gives all lanes of a vector the least of their words. */
static Word least_of_lanes(JitCode *code, Word word) {
    static const uint32_t swaps_in_quads[] = {0xb1, 0x4e};
    for (size_t i = 0; i < COUNT_OF(swaps_in_quads); i++) {
        JitValue words = jit_vector(code, word);
        word =
            w_umin(word, JIT_MAKE(code, JIT_VECTOR, SHUFFLE, .arguments = {words, words}, .number = swaps_in_quads[i]));
    }
    for (uint32_t distance = 4; distance < code->target->lanes; distance *= 2)
        word = w_umin(word, jit_permute(code, w_xor(jit_lane_numbers(code), w_bits(distance)), word));
    return word;
}

/* Makes the window for a load, and for those after it that have the same index and always run with it. */
static SharedWindow open_window(Translator *translator, const KernelStep *first) {
    const KernelStep *steps = translator->program->steps, *step = first;
    SharedWindow window = {first->wide->operands[IR_SHARED_INDEX], .plan = jit_plan_of(translator, first)};
    uint32_t reach = 0;
    do {
        if (step->op == IR_SHARED_LOAD && step->wide->operands[IR_SHARED_INDEX] == window.index_register)
            reach = MAX(reach, step->imm.renderer.shared.first_word + span_of(step));
    } while (!writes_register(step++, window.index_register) && step < steps + translator->region.end &&
             (step->op >= IR_OP_COUNT || !(ir_ops[step->op].traits & IR_CONTROL)));
    window.end = (uint32_t)(step - steps);

    /* The window starts at the lowest index, or as much before it as keeps all the loads inside the memory. */
    JitCode *code = translator->code;
    const uint32_t lanes = window.plan && !window.plan->increment ? 1 : code->target->lanes;
    Word index = jit_read_register(translator, window.index_register);
    Word start = window.plan ? jit_first_lane(index) : least_of_lanes(code, index);
    window.memory = shared_source(code);
    Word last_start = w_isub(window.memory.count, w_bits(reach + lanes));
    start = w_umin(start, last_start);
    window.address = jit_address(code, window.memory.bytes, words_to_bytes(start));
    window.lanes = w_isub(index, start).value;

    Word fits = window.plan ? w_ieq((Word){code, window.lanes}, lanes > 1 ? jit_lane_numbers(code) : w_bits(0))
                            : w_ieq(w_and((Word){code, window.lanes}, w_bits(-lanes)), w_bits(0));
    Word misses = JIT_MAKE(code, jit_mask_kind(code), ANY, .arguments = {w_not(fits).value});
    window.misses = w_or(misses, w_igt(w_bits(0), last_start));
    return window;
}

static const SharedWindow *find_window(Translator *translator, const KernelStep *step) {
    SharedWindow *oldest = translator->windows;
    for (SharedWindow *window = oldest; window < translator->windows + COUNT_OF(translator->windows); window++) {
        if (window->index_register == step->wide->operands[IR_SHARED_INDEX] &&
            step < translator->program->steps + window->end && !window->plan == !jit_plan_of(translator, step))
            return window;
        if (window->end < oldest->end) oldest = window;
    }
    *oldest = open_window(translator, step);
    return oldest;
}

static void load_run(Translator *translator, const KernelStep *step, const SharedWindow *window) {
    JitCode *code = translator->code;
    uint32_t miss_label = jit_new_label(code);
    JIT_DO(code, COUNT_TRY, .number = speculation_tally_offset(translator->speculation, jit_plan_of(translator, step)));
    jit_jump(code, JIT_JUMP_IF_ANY, window->misses, miss_label);

    Word values[4] = {0};
    JitInstruction load = {window->plan->increment ? JIT_VECTOR_AT : JIT_WORD_AT, .arguments = {window->address}};
    for (uint32_t i = 0; i < 4; i++) {
        load.number = (step->imm.renderer.shared.first_word + i * step->imm.renderer.shared.word_stride) * 4;
        if (step->wide->results[i]) values[i] = jit_make(code, JIT_VECTOR, load);
    }
    jit_finish_lookup(translator, step, miss_label, values, any_bounds);
}

void jit_translate_shared_load(Translator *translator, const KernelStep *step) {
    JitCode *code = translator->code;
    const SharedWindow *window = find_window(translator, step);
    if (window->plan) {
        load_run(translator, step, window);
        return;
    }

    const uint32_t *wanted = step->wide->results;
    uint32_t first_word = step->imm.renderer.shared.first_word, plane = step->imm.renderer.shared.word_stride;

    /* The rare path must come before the usual one can read outside the memory, so it jumps over that. */
    Word results[4];
    uint32_t usual = jit_begin_rare(code, window->misses);
    Word index = w_iadd(jit_read_register(translator, window->index_register), w_bits(first_word));
    Word count = window->memory.count, is_inside = w_ult(index, w_isub(count, w_umin(count, w_bits(span_of(step)))));
    for (uint32_t i = 0; i < 4; i++) {
        if (!wanted[i]) continue;
        Word offsets = w_and(is_inside, words_to_bytes(w_iadd(index, w_bits(i * plane))));
        Word words = JIT_MAKE(code, JIT_VECTOR, GATHER, .arguments = {window->memory.bytes, jit_vector(code, offsets)});
        results[i] = jit_variable(code, w_and(is_inside, words), false);
    }
    uint32_t done = jit_new_label(code);
    JIT_DO(code, JUMP, .label = done);
    jit_end_rare(code, usual);

    for (uint32_t i = 0; i < 4; i++)
        if (wanted[i])
            jit_assign(results[i],
                       JIT_MAKE(code, JIT_VECTOR, PERMUTE_AT, .arguments = {window->address, window->lanes},
                                .number = (first_word + i * plane) * (uint32_t)sizeof(uint32_t)),
                       true);
    JIT_DO(code, LABEL, .label = done);
    for (uint32_t i = 0; i < 4; i++)
        if (wanted[i]) jit_write_result(translator, step, i, results[i]);
}

void jit_translate_array_access(Translator *translator, const KernelStep *step) {
    /* An element out of range becomes register 0. A store then writes its zeros back. */
    JitCode *code = translator->code;
    Word element = jit_read_operand(translator, step, OPERAND_A);
    Word is_inside = w_ult(element, w_bits(step->imm.array.length));
    Word offset = w_iadd(w_imul(element, w_bits(REGISTER_STRIDE)), w_bits(step->imm.array.first_offset));
    JitValue address = jit_address(code, 0, w_and(is_inside, offset));
    Word old = JIT_MAKE(code, JIT_VECTOR, REGISTER_AT, .arguments = {address});
    if (step->op == IR_ARRAY_LOAD) {
        jit_write_result(translator, step, 0, old);
        return;
    }

    Word value = w_and(is_inside, jit_read_operand(translator, step, OPERAND_B));
    value = w_select(translator->brackets[translator->depth].active, value, old);
    JIT_DO(code, STORE_REGISTER_AT, .arguments = {address, jit_vector(code, value)});
}
