/* The arithmetic stages: one template, stamped out for each operation and each useful choice of uniform operands. */
#include "ir/arithmetic.h"
#include "kernels/simd/stage.h"

typedef struct {
    IrOp op;
    uint32_t count, uniforms;
    bool zero_wins, saturates, is_unrolled;
} Shape;

typedef struct {
    VUint *result;
    const VUint *registers[STAGE_OPERANDS];
    VUint uniforms[STAGE_OPERANDS];
} Operands;

ALWAYS_INLINE void compute(Shape shape, const Operands *operands, uint32_t vector) {
    VUint arguments[STAGE_OPERANDS];
    UNROLL for (uint32_t i = 0; i < STAGE_OPERANDS; i++) {
        if (i >= shape.count)
            arguments[i] = v_uint(0);
        else
            arguments[i] = shape.uniforms >> i & 1 ? operands->uniforms[i] : operands->registers[i][vector];
    }
    VUint result = ir_arithmetic(shape.op, shape.zero_wins, arguments);
    operands->result[vector] = shape.saturates ? (VUint)v_clamp((VFloat)result, 0, 1) : result;
}

ALWAYS_INLINE const Stage *run(const Stage *stage, const Machine *machine, Shape shape) {
    enum { UNROLLED = 8 };
    Operands operands;
    operands.result = words_at(machine, stage->result);
    UNROLL for (uint32_t i = 0; i < STAGE_OPERANDS; i++) {
        if (i >= shape.count) continue;
        if (shape.uniforms >> i & 1)
            operands.uniforms[i] = v_uint(uniform_at(machine, stage->operands[i]));
        else
            operands.registers[i] = words_at(machine, stage->operands[i]);
    }
    if (shape.is_unrolled && LIKELY(machine->is_dense)) {
        NO_UNROLL for (uint32_t first = 0; first < VECTORS; first += UNROLLED) {
            UNROLL for (uint32_t i = 0; i < UNROLLED; i++) compute(shape, &operands, first + i);
        }
    } else {
        FOR_EACH_BIT (vector, machine->vectors) compute(shape, &operands, vector);
    }
    return stage + 1;
}

/* clang-format off */
/* F(operation, argument count, uniform operands, zero wins, saturates, unrolled) */
#define PLAIN(F, op, count, uniforms) F(op, count, uniforms, 0, 0, 1)
#define SUM(F, op, count, uniforms) PLAIN(F, op, count, uniforms) F(op, count, uniforms, 0, 1, 1)
#define PRODUCT(F, op, count, uniforms) \
    SUM(F, op, count, uniforms) F(op, count, uniforms, 1, 0, 1) F(op, count, uniforms, 1, 1, 1)
#define BINARY(F, op) PLAIN(F, op, 2, 0) PLAIN(F, op, 2, 2)
#define ORDERED(F, op) BINARY(F, op) PLAIN(F, op, 2, 1)
#define LERP(F, uniforms) PLAIN(F, LERP, 3, uniforms) F(LERP, 3, uniforms, 1, 0, 1)

#define TUNED_FORMS(F) \
    PLAIN(F, NEG, 1, 0) PLAIN(F, ABS, 1, 0) PLAIN(F, SAT, 1, 0) \
    SUM(F, ADD, 2, 0) SUM(F, ADD, 2, 2) SUM(F, SUB, 2, 0) SUM(F, SUB, 2, 1) SUM(F, SUB, 2, 2) \
    PRODUCT(F, MUL, 2, 0) PRODUCT(F, MUL, 2, 2) ORDERED(F, DIV) \
    PRODUCT(F, MAD, 3, 0) PRODUCT(F, MAD, 3, 2) PRODUCT(F, MAD, 3, 4) PRODUCT(F, MAD, 3, 6) \
    LERP(F, 0) LERP(F, 1) LERP(F, 2) LERP(F, 3) LERP(F, 4) \
    PRODUCT(F, DOT2, 4, 0) PRODUCT(F, DOT2, 4, 0x2) PRODUCT(F, DOT2, 4, 0x8) PRODUCT(F, DOT2, 4, 0xa) \
    PRODUCT(F, DOT3, 6, 0) PRODUCT(F, DOT3, 6, 0x2a) \
    PRODUCT(F, DOT4, 8, 0) PRODUCT(F, DOT4, 8, 0xaa) PRODUCT(F, DOT4, 8, 0xea) \
    BINARY(F, MIN) BINARY(F, MAX) PLAIN(F, RCP, 1, 0) PLAIN(F, RSQ, 1, 0) PLAIN(F, FLOOR, 1, 0) PLAIN(F, FRACT, 1, 0) \
    BINARY(F, EQ) BINARY(F, NE) ORDERED(F, LT) ORDERED(F, GE) \
    PLAIN(F, SELECT, 3, 0) PLAIN(F, SELECT, 3, 2) PLAIN(F, SELECT, 3, 4) PLAIN(F, SELECT, 3, 6) \
    BINARY(F, IADD) BINARY(F, IMUL) BINARY(F, IEQ) BINARY(F, INE) BINARY(F, ILT) BINARY(F, IGE) \
    BINARY(F, AND) BINARY(F, OR) BINARY(F, XOR) BINARY(F, SHL) BINARY(F, USHR)
/* clang-format on */

#define DEFINE_FORM(op, count, uniforms, zero_wins, saturates, is_unrolled) \
    STAGE(op##_##uniforms##_##zero_wins##saturates##is_unrolled) { \
        return run(stage, machine, (Shape){IR_##op, count, uniforms, zero_wins, saturates, is_unrolled}); \
    }
#define LIST_FORM(op, count, uniforms, zero_wins, saturates, is_unrolled) \
    {IR_##op, uniforms, zero_wins, saturates, op##_##uniforms##_##zero_wins##saturates##is_unrolled},
#define DEFINE_GENERAL_FORM(op, count, traits) DEFINE_FORM(op, count, 0, 0, 0, 0)
#define LIST_GENERAL_FORM(op, count, traits) LIST_FORM(op, count, 0, 0, 0, 0)

TUNED_FORMS(DEFINE_FORM)
IR_ARITHMETIC_OPS(DEFINE_GENERAL_FORM)

/* The first run of forms that an operation has is the one that counts. */
const StageForm PER_ISA(arithmetic_forms)[] = {TUNED_FORMS(LIST_FORM) IR_ARITHMETIC_OPS(LIST_GENERAL_FORM){0}};
