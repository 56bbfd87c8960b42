/* Finds the values that are the same in all lanes throughout a draw, and lays out the uniforms. Such values get no
 * steps: they are computed once, when the draw is recorded. */
#include "kernels/compiler/compiler.h"
#include <stdlib.h>

/* A UniformCopy spans gaps of up to this many unused words, which is cheaper than starting another copy. */
enum { WIDEST_GAP = 12 };

bool compiler_can_hoist(const IrInstruction *instruction, const bool *is_uniform) {
    IrOp op = instruction->op;
    bool can_hoist =
        op == IR_UNIFORM || op == IR_UNIFORM_AT || op == IR_CONSTANT || ir_has_trait(instruction, IR_ARITHMETIC);
    for (uint32_t i = 0; i < instruction->argument_count; i++) can_hoist &= is_uniform[instruction->arguments[i]];
    return can_hoist;
}

static void find_brackets(KernelCompiler *compiler) {
    const IrProgram *source = compiler->source;
    IrValue open[IR_MAX_NESTING + 1] = {0}, loops[IR_MAX_NESTING + 1] = {0};
    compiler->brackets = ARENA_NEW(&compiler->scratch, IrValue, source->code.count);
    compiler->plain_loop_ends = ARENA_NEW(&compiler->scratch, IrValue, source->code.count);
    for (IrValue value = 1, depth = 0, loop_depth = 0; value < source->code.count; value++) {
        IrOp op = ir_at(source, value)->op;
        if (op == IR_ELSE || op == IR_END_IF || op == IR_END_LOOP) depth--;
        compiler->brackets[value] = open[depth];
        if (op == IR_IF || op == IR_ELSE || op == IR_LOOP) open[++depth] = value;

        if (op == IR_LOOP) {
            loops[++loop_depth] = value;
            compiler->plain_loop_ends[value] = ir_bracket_end(source, value);
        }
        if (op == IR_CONTINUE) compiler->plain_loop_ends[loops[loop_depth]] = 0;
        if (op == IR_END_LOOP) loop_depth--;
    }
}

void compiler_find_uniforms(KernelCompiler *compiler) {
    const IrProgram *source = compiler->source;
    compiler->is_uniform = ARENA_NEW(&compiler->scratch, bool, source->code.count);
    for (IrValue value = 1; value < source->code.count; value++) {
        const IrInstruction *instruction = ir_at(source, value);
        bool reads_buffer = instruction->op == IR_UNIFORM || instruction->op == IR_UNIFORM_AT;
        if ((reads_buffer || instruction->op == IR_UNIFORM_ROW) &&
            instruction->imm.uniform.buffer >= MAX_CONSTANT_BUFFERS)
            compiler_fail(compiler, "a constant buffer does not exist");
        compiler->is_uniform[value] = compiler_can_hoist(instruction, compiler->is_uniform);
    }
    find_brackets(compiler);
}

static uint32_t count_of(const KernelCompiler *compiler, IrOp op) {
    uint32_t count = 0;
    for (IrValue value = 1; value < compiler->source->code.count; value++)
        count += ir_at(compiler->source, value)->op == op;
    return count;
}

static void set_uniform_index(const KernelCompiler *compiler, IrValue value, uint32_t index) {
    compiler_cell(compiler, value)->offset = index * (uint32_t)sizeof(uint32_t);
}

static void lay_out_constants(KernelCompiler *compiler) {
    KernelProgram *program = compiler->program;
    uint32_t *constants = ARENA_NEW(&program->arena, uint32_t, 1 + count_of(compiler, IR_CONSTANT));
    program->constant_count = program->uniform_count = 1; /* The first is 0, which an absent operand reads. */
    for (IrValue value = 1; value < compiler->source->code.count; value++) {
        if (ir_at(compiler->source, value)->op != IR_CONSTANT) continue;
        constants[program->constant_count++] = ir_at(compiler->source, value)->imm.bits;
        set_uniform_index(compiler, value, program->uniform_count++);
    }
    program->constants = constants;
}

typedef struct {
    uint64_t buffer_and_word;
    IrValue value;
} ConstantRead;

static int compare_reads(const void *first, const void *second) {
    const ConstantRead *a = first, *b = second;
    return (a->buffer_and_word > b->buffer_and_word) - (a->buffer_and_word < b->buffer_and_word);
}

/* Lists the ranges of constant buffers to copy to the uniforms, so as to cover every word that the shader reads. */
static void lay_out_copies(KernelCompiler *compiler) {
    KernelProgram *program = compiler->program;
    uint32_t count = count_of(compiler, IR_UNIFORM);
    ConstantRead *reads = ARENA_NEW(&compiler->scratch, ConstantRead, count);
    ConstantRead *next = reads;
    for (IrValue value = 1; value < compiler->source->code.count; value++) {
        const IrInstruction *read = ir_at(compiler->source, value);
        if (read->op == IR_UNIFORM)
            *next++ = (ConstantRead){(uint64_t)read->imm.uniform.buffer << 32 | read->imm.uniform.word, value};
    }
    qsort(reads, count, sizeof *reads, compare_reads);

    UniformCopy *copies = ARENA_NEW(&program->arena, UniformCopy, count), *copy = NULL;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t buffer = (uint32_t)(reads[i].buffer_and_word >> 32), word = (uint32_t)reads[i].buffer_and_word;
        if (!copy || copy->buffer != buffer || word - copy->first_word > copy->word_count + WIDEST_GAP) {
            copy = &copies[program->copy_count++];
            *copy = (UniformCopy){buffer, word, 0};
        }

        /* Extend the range to end at this word. */
        program->uniform_count += word - copy->first_word + 1 - copy->word_count;
        copy->word_count = word - copy->first_word + 1;
        set_uniform_index(compiler, reads[i].value, program->uniform_count - 1);
    }
    program->copies = copies;
}

/* Whether a value needs a DrawUniformOp. Constants and plain reads of a constant buffer, which have no arguments,
 * don't. */
static bool is_draw_op(const KernelCompiler *compiler, IrValue value) {
    return compiler->is_uniform[value] && !compiler->is_batch_uniform[value] &&
           ir_at(compiler->source, value)->argument_count;
}

static void lay_out_draw_ops(KernelCompiler *compiler) {
    KernelProgram *program = compiler->program;
    for (IrValue value = 1; value < compiler->source->code.count; value++)
        program->draw_op_count += is_draw_op(compiler, value);

    DrawUniformOp *operation = ARENA_NEW(&program->arena, DrawUniformOp, program->draw_op_count);
    program->draw_ops = operation;
    for (IrValue value = 1; value < compiler->source->code.count; value++) {
        if (!is_draw_op(compiler, value)) continue;
        const IrInstruction *instruction = ir_at(compiler->source, value);
        *operation = (DrawUniformOp){.op = instruction->op, .flags = instruction->flags};
        if (instruction->op == IR_UNIFORM_AT) {
            operation->indexed.index = compiler_uniform_index(compiler, ir_index(instruction));
            operation->indexed.buffer = instruction->imm.uniform.buffer;
            operation->indexed.word = instruction->imm.uniform.word;
        } else {
            assert(instruction->argument_count <= STEP_OPERANDS);
            for (uint32_t i = 0; i < instruction->argument_count; i++)
                operation->operands[i] = compiler_uniform_index(compiler, instruction->arguments[i]);
        }
        operation++;
        set_uniform_index(compiler, value, program->uniform_count++);
    }
}

/* Gives the batch uniforms their offsets, after all other uniforms. A loop counter is kept in the word of the STORE
 * that gives it its first value. */
static void lay_out_batch_ops(KernelCompiler *compiler) {
    KernelProgram *program = compiler->program;
    for (IrValue value = 1; value < compiler->source->code.count; value++) {
        const IrInstruction *instruction = ir_at(compiler->source, value);
        if (!compiler->is_batch_uniform[value] || instruction->op == IR_EXTRACT) continue;
        compiler->batch_op_count++;
        for (uint32_t i = 0; i < (ir_has_trait(instruction, IR_TUPLE) ? 4 : 1); i++)
            compiler->cells[4 * value + i].offset =
                (program->uniform_count + compiler->batch_word_count++) * (uint32_t)sizeof(uint32_t);
    }
}

void compiler_lay_out_uniforms(KernelCompiler *compiler) {
    lay_out_constants(compiler);
    lay_out_copies(compiler);
    lay_out_draw_ops(compiler);
    lay_out_batch_ops(compiler);
}
