/* Rewrites the operations that have no kernels. MAD, LERP and dot products become separate products and sums, so that
 * the uniform parts can be hoisted and the rest can be fused again; every rounding stays where it was. Division by a
 * power of two becomes a product or a shift. */
#include "ir/builder.h"
#include "kernels/compiler/compiler.h"

typedef struct {
    IrBuilder builder;
    ARRAY_OF(bool) is_uniform; /* For each value of the new program so far. */
} Splitter;

/* Whether a value of the new program is uniform. It first classifies the values that were added since the last call. */
static bool is_uniform(Splitter *splitter, IrValue value) {
    const IrProgram *program = &splitter->builder.program;
    while (splitter->is_uniform.count <= value) {
        const IrInstruction *instruction = ir_at(program, (IrValue)splitter->is_uniform.count);
        if (!ARRAY_PUSH(splitter->is_uniform, compiler_can_hoist(instruction, splitter->is_uniform.items)))
            return ir_out_of_memory(&splitter->builder);
    }
    return splitter->is_uniform.items[value];
}

/* Sets `value` to an instruction's replacement, or returns false to keep the instruction as it is. */
static bool split(void *context, const IrInstruction *instruction, IrValue *value) {
    Splitter *splitter = context;
    IrBuilder *builder = &splitter->builder;
    const IrValue *arguments = instruction->arguments;
    const IrImmediates *imm = &instruction->imm;
    uint32_t divisor;

    switch (instruction->op) {
    case IR_MAD:
        *value = IR(builder, ADD, IR(builder, MUL, arguments[OPERAND_A], arguments[OPERAND_B]), arguments[OPERAND_C]);
        return true;
    case IR_LERP:
        *value =
            IR(builder, ADD,
               IR(builder, MUL, IR(builder, SUB, arguments[OPERAND_B], arguments[OPERAND_A]), arguments[OPERAND_C]),
               arguments[OPERAND_A]);
        return true;
    case IR_DOT2:
    case IR_DOT3:
    case IR_DOT4:
        *value = IR(builder, MUL, arguments[OPERAND_A], arguments[OPERAND_B]);
        for (uint32_t i = 2; i < instruction->argument_count; i += 2)
            *value = IR(builder, ADD, *value, IR(builder, MUL, arguments[i], arguments[i + 1]));
        return true;
    case IR_DIV: {
        /* The reciprocal of a power of two is exact, unless it is a denormal. */
        enum { MANTISSA = (1 << 23) - 1, TWICE_THE_BIAS = 254 << 23 };
        if (!ir_is_constant(&builder->program, arguments[OPERAND_B], &divisor) || divisor & MANTISSA || !divisor ||
            divisor >= TWICE_THE_BIAS)
            return false;
        builder->flags &= ~IR_ZERO_WINS;
        *value = IR(builder, MUL, arguments[OPERAND_A], ir_bits(builder, TWICE_THE_BIAS - divisor));
        return true;
    }
    case IR_UDIV:
    case IR_UMOD:
        if (!ir_is_constant(&builder->program, arguments[OPERAND_B], &divisor) || __builtin_popcount(divisor) != 1)
            return false;
        *value = instruction->op == IR_UMOD
                     ? IR(builder, AND, arguments[OPERAND_A], ir_bits(builder, divisor - 1))
                     : IR(builder, USHR, arguments[OPERAND_A], ir_bits(builder, (uint32_t)__builtin_ctz(divisor)));
        return true;
    case IR_UNIFORM_AT:
        /* If the index differs between lanes, the four words of a constant register are read together, since shaders
         * mostly use all four. */
        if (is_uniform(splitter, ir_index(instruction))) return false;
        *value =
            ir_extract(builder,
                       ir_emit(builder, IR_UNIFORM_ROW, arguments, 1,
                               IR_IMM(.uniform = {.buffer = imm->uniform.buffer, .word = imm->uniform.word & ~3u})),
                       imm->uniform.word % 4);
        return true;
    default: return false;
    }
}

Status compiler_split(IrProgram *result, const IrProgram *source) {
    Splitter splitter = {0};
    ir_begin(&splitter.builder, source->stage);
    ir_append(&splitter.builder, source, split, &splitter);
    ARRAY_FREE(splitter.is_uniform);

    Status status = ir_finish(&splitter.builder, result);
    if (status_failed(status) || ir_remove_dead_code(result)) return status;
    ir_free(result);
    return status_out_of_memory();
}
