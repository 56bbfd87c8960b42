/* The table of operations, and the small functions on a program that every pass uses. */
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

IrValue ir_bracket_end(const IrProgram *program, IrValue start) {
    uint32_t depth = 0;
    IrValue value = start + 1;
    for (; value < program->code.count; value++) {
        IrOp op = ir_at(program, value)->op;
        bool ends = op == IR_END_IF || op == IR_END_LOOP;
        if (!depth && (ends || op == IR_ELSE)) break;
        depth += (op == IR_IF || op == IR_LOOP) - ends;
    }
    return value;
}

uint32_t ir_evaluate(IrOp op, unsigned flags, const uint32_t *arguments) {
    assert(ir_ops[op].traits & IR_ARITHMETIC);

    /* A formula reads three vectors even for an operation that has fewer arguments. */
    VUint vectors[8];
    vectors[0] = vectors[1] = vectors[2] = v_uint(arguments[IR_OPERAND]);
    for (uint32_t i = 1; i < ir_ops[op].argument_count; i++) vectors[i] = v_uint(arguments[i]);

#define X(name, value) \
    if (op == name) return formula_##name(false, vectors)[0];
    OTHER_ARITHMETIC(X)
#undef X

    VUint plain = formula_of(op, false, vectors);
    return flags & IR_ZERO_WINS ? formula_mend_nan(plain, formula_of(op, true, vectors))[0] : plain[0];
}
