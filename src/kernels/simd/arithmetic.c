/* The arithmetic stages: one template, stamped out for each operation and each useful choice of uniform operands. */
#include "ir/arithmetic.h"
#include "kernels/simd/stage.h"

enum { UNROLLED = 8 };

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

ALWAYS_INLINE VFloat compute(Shape shape, const Operands *operands, uint32_t vector, bool zero_wins) {
    VUint arguments[STAGE_OPERANDS];
    UNROLL for (uint32_t i = 0; i < STAGE_OPERANDS; i++) {
        if (i >= shape.count)
            arguments[i] = v_uint(0);
        else
            arguments[i] = shape.uniforms >> i & 1 ? operands->uniforms[i] : operands->registers[i][vector];
    }
    return (VFloat)ir_arithmetic(shape.op, zero_wins, arguments);
}

ALWAYS_INLINE void finish(Shape shape, const Operands *operands, uint32_t vector, VFloat result) {
    operands->result[vector] = (VUint)(shape.saturates ? v_clamp(result, 0, 1) : result);
}

/* The rule that 0 wins only ever replaces a NaN, and those are rare, so it is looked at only when there is one. */
ALWAYS_INLINE void compute_several(Shape shape, const Operands *operands, uint32_t first, uint32_t count) {
    VFloat results[UNROLLED];
    VInt are_numbers = v_int(-1);
    UNROLL for (uint32_t i = 0; i < UNROLLED; i++) {
        if (i >= count) continue;
        results[i] = compute(shape, operands, first + i, false);
        if (!shape.zero_wins)
            finish(shape, operands, first + i, results[i]);
        else if (i % 2 || count == 1)
            are_numbers &= v_are_ordered(results[i], results[i - i % 2]);
    }
    if (!shape.zero_wins) return;
    if (UNLIKELY(v_bits(are_numbers) != ALL_LANES)) {
        NO_UNROLL for (uint32_t vector = first; vector < first + count; vector++) {
            VFloat plain = compute(shape, operands, vector, false);
            finish(shape, operands, vector, v_select(v_is_nan(plain), compute(shape, operands, vector, true), plain));
        }
        return;
    }
    UNROLL for (uint32_t i = 0; i < UNROLLED; i++) if (i < count) finish(shape, operands, first + i, results[i]);
}

ALWAYS_INLINE const Stage *run(const Stage *stage, const Machine *machine, Shape shape) {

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
        NO_UNROLL for (uint32_t first = 0; first < VECTORS; first += UNROLLED)
            compute_several(shape, &operands, first, UNROLLED);
    } else {
        FOR_EACH_BIT (vector, machine->vectors) compute_several(shape, &operands, vector, 1);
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
    BINARY(F, MIN) BINARY(F, MAX) PLAIN(F, EXP2, 1, 0) PLAIN(F, RCP, 1, 0) PLAIN(F, RSQ, 1, 0) PLAIN(F, FLOOR, 1, 0) PLAIN(F, FRACT, 1, 0) \
    BINARY(F, EQ) BINARY(F, NE) ORDERED(F, LT) ORDERED(F, GE) \
    PLAIN(F, SELECT, 3, 0) PLAIN(F, SELECT, 3, 2) PLAIN(F, SELECT, 3, 4) PLAIN(F, SELECT, 3, 6) \
    BINARY(F, IADD) BINARY(F, IMUL) BINARY(F, IEQ) BINARY(F, INE) BINARY(F, ILT) BINARY(F, IGE) \
    BINARY(F, ULT) BINARY(F, UGE) ORDERED(F, ISUB) BINARY(F, ISHR) PLAIN(F, NOT, 1, 0) PLAIN(F, ITOF, 1, 0) \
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
