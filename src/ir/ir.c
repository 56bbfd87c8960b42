#include "ir/ir.h"
#include "ir/arithmetic.h"
#include "ir/renderer_ops.h"

const IrOpInfo ir_ops[IR_OP_COUNT] = {
#define X(name, count, traits) {#name, count, traits},
    IR_SHADER_OPS(X) IR_RENDERER_OPS(X)
#undef X
};

void ir_free(IrProgram *program) {
    ARRAY_FREE(program->code);
    ARRAY_FREE(program->array_lengths);
    arena_free(&program->arena);
}

uint32_t ir_evaluate(IrOp op, unsigned flags, const uint32_t *arguments) {
    VUint vectors[8];
    vectors[0] = vectors[1] = vectors[2] = v_uint(arguments[0]);
    for (uint32_t i = 1; i < ir_ops[op].argument_count; i++) vectors[i] = v_uint(arguments[i]);
    VUint plain = ir_arithmetic(op, false, vectors);
    /* As the stages do, which keeps the sign of a zero the same. */
    return (flags & IR_ZERO_WINS) && v_is_nan((VFloat)plain)[0] ? ir_arithmetic(op, true, vectors)[0] : plain[0];
}
