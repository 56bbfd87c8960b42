/* Computes a program's uniforms when a draw is recorded. */
#include "base/system/cpu.h"
#include "kernels/program.h"

/* Copies a range of words from a constant buffer. Words past its end read as 0. */
static void copy_words(uint32_t *to, const UniformCopy *copy, const IrBuffer *buffer) {
    uint32_t present = buffer->word_count - MIN(copy->first_word, buffer->word_count);
    const uint8_t *from = buffer->words;
    present = MIN(present, copy->word_count);
    if (present) memcpy(to, from + copy->first_word * sizeof *to, present * sizeof *to);
    if (present < copy->word_count) memset(to + present, 0, (copy->word_count - present) * sizeof *to);
}

static uint32_t read_indexed(const DrawUniformOp *operation, const IrBuffer *buffers, const uint32_t *uniforms) {
    int64_t word = operation->indexed.word + 4 * (int64_t)(int32_t)uniforms[operation->indexed.index];
    if (word < 0 || word > INT32_MAX) return 0;

    uint32_t result;
    UniformCopy copy = {operation->indexed.buffer, (uint32_t)word, 1};
    copy_words(&result, &copy, &buffers[copy.buffer]);
    return result;
}

static uint32_t evaluate_operation(const DrawUniformOp *operation, const IrBuffer *buffers, const uint32_t *uniforms) {
    if (operation->op == IR_UNIFORM_AT) return read_indexed(operation, buffers, uniforms);

    uint32_t arguments[STEP_OPERANDS];
    for (uint32_t i = 0; i < ir_ops[operation->op].argument_count; i++) arguments[i] = uniforms[operation->operands[i]];
    return ir_evaluate(operation->op, operation->flags, arguments);
}

void program_find_uniforms(const KernelProgram *program, const IrBuffer *buffers, uint32_t *uniforms) {
    memcpy(uniforms, program->constants, program->constant_count * sizeof *uniforms);
    uint32_t *next = uniforms + program->constant_count;
    for (const UniformCopy *copy = program->copies; copy < program->copies + program->copy_count; copy++) {
        copy_words(next, copy, &buffers[copy->buffer]);
        next += copy->word_count;
    }

    if (!program->draw_op_count) return;
    uint32_t mode = cpu_enter_float_mode();
    for (uint32_t i = 0; i < program->draw_op_count; i++)
        next[i] = evaluate_operation(&program->draw_ops[i], buffers, uniforms);
    cpu_restore_float_mode(mode);
}
