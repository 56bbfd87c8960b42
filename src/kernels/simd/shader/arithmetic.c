/* The arithmetic kernels. The common operations can be fused: one kernel, fused_run, executes a whole run of arithmetic
 * steps on a few vectors at a time, and holds each result in the processor's registers for the next step.
 *
 * That kernel is a threaded interpreter. Macros expand one template into a labelled piece of code for each operation
 * and each arrangement of its operands, and every piece jumps straight to the next step's. What the operations compute
 * is defined in ir/formulas.h. */
#include "ir/arithmetic.h"
#include "kernels/simd/kernel.h"

/* A fused run holds HELD_VECTORS vectors of each result in the processor's registers. That takes half of the
 * processor's vector registers, of which 32-bit x86 has only eight. */
enum { HELD_VECTORS = sizeof(void *) == 8 ? 8 : 4, MOST_OPERANDS = 3 };

/* A variant's number of operands, and where they come from. */
typedef struct {
    uint32_t count, held, uniforms; /* `held` and `uniforms` have a bit for each operand. */
} OperationShape;

#define EACH_HELD(i) UNROLL for (uint32_t i = 0; i < HELD_VECTORS; i++)

typedef struct {
    const VUint *registers[MOST_OPERANDS];
    VUint uniforms[MOST_OPERANDS];
} OperandSources;

ALWAYS_INLINE void find_arguments(VUint arguments[MOST_OPERANDS], OperationShape shape, const OperandSources *operands,
                                  VUint held, uint32_t vector) {
    UNROLL for (uint32_t i = 0; i < MOST_OPERANDS; i++) {
        if (i >= shape.count)
            arguments[i] = v_uint(0);
        else if (shape.uniforms >> i & 1)
            arguments[i] = operands->uniforms[i];
        else if (shape.held >> i & 1)
            arguments[i] = held;
        else
            arguments[i] = operands->registers[i][vector];
    }
}

ALWAYS_INLINE VUint formula_KERNEL_SPLAT(bool zero_wins, const VUint *arguments) {
    (void)zero_wins;
    return arguments[OPERAND_A];
}

/* Forces the held vectors into the processor's registers 0 to 7. Otherwise the C compiler picks other registers for
 * each variant, and moves the vectors about at every jump. */
ALWAYS_INLINE void pin(VUint held[HELD_VECTORS]) {
#ifdef __x86_64__
#define PINNED(i) register VUint pinned##i __asm__(V_REGISTER #i) = held[i]
    PINNED(0);
    PINNED(1);
    PINNED(2);
    PINNED(3);
    PINNED(4);
    PINNED(5);
    PINNED(6);
    PINNED(7);
    __asm__(""
            : "+v"(pinned0), "+v"(pinned1), "+v"(pinned2), "+v"(pinned3), "+v"(pinned4), "+v"(pinned5), "+v"(pinned6),
              "+v"(pinned7));
    held[0] = pinned0;
    held[1] = pinned1;
    held[2] = pinned2;
    held[3] = pinned3;
    held[4] = pinned4;
    held[5] = pinned5;
    held[6] = pinned6;
    held[7] = pinned7;
#else
    (void)held;
#endif
}

/* Does KERNEL_TEST: turns the masks in `held`, which start at the batch's vector `first`, into a bit for each lane. */
ALWAYS_INLINE void test(LaneSet *tested, const VUint held[HELD_VECTORS], uint32_t first) {
    uint64_t words[2] = {0};
    EACH_HELD(i) words[i * LANES / 64] |= (uint64_t)v_bits((VInt)held[i]) << i * LANES % 64;
    memcpy(tested->bytes + first * LANES / 8, words, HELD_VECTORS * LANES / 8);
}

ALWAYS_INLINE void find_sources(OperandSources *operands, OperationShape shape, const KernelStep *current,
                                const uint8_t *registers, const uint8_t *uniforms) {
    UNROLL for (uint32_t i = 0; i < MOST_OPERANDS; i++) {
        operands->registers[i] = (const VUint *)(registers + current->operands[i]);
        if (shape.uniforms >> i & 1) operands->uniforms[i] = v_uint(word_load(uniforms + current->operands[i]));
    }
}

ALWAYS_INLINE bool has_nan(const VUint results[HELD_VECTORS]) {
    VInt are_numbers = v_int(-1);
    EACH_HELD(i) if (i % 2) are_numbers &= v_are_ordered((VFloat)results[i], (VFloat)results[i - 1]);
    return v_bits(are_numbers) != ALL_LANES;
}

/* Runs the `current` step on the `held` vectors. Direct3D 9's rule that 0 times anything is 0 only ever replaces a NaN.
 * NaNs are rare, so the rule is applied only when one turns up. The asm statement makes that path load its operands
 * again. */
#define RUN_FUSED_STEP(formula, shape, zero_wins) \
    do { \
        find_sources(&operands, shape, current, registers, uniforms); \
        EACH_HELD(i) { \
            find_arguments(arguments, shape, &operands, held[i], i); \
            results[i] = formula(false, arguments); \
        } \
        if ((zero_wins) && UNLIKELY(has_nan(results))) { \
            __asm__ volatile("" : : : "memory"); \
            EACH_HELD(i) { \
                find_arguments(arguments, shape, &operands, held[i], i); \
                results[i] = formula_mend_nan(results[i], formula(true, arguments)); \
            } \
        } \
        EACH_HELD(i) held[i] = results[i]; \
    } while (0)

/* Sets of operands, as masks. */
enum {
    OPERANDS_NONE = 0,
    OPERANDS_A = 1 << OPERAND_A,
    OPERANDS_B = 1 << OPERAND_B,
    OPERANDS_C = 1 << OPERAND_C,
    OPERANDS_AB = OPERANDS_A | OPERANDS_B,
    OPERANDS_BC = OPERANDS_B | OPERANDS_C,
};

/* clang-format off */
/* The fused variants, as F(operation, operand count, held operands, uniform operands, zero wins). A set of operands is
 * written without its prefix OPERANDS_. All the variants of one operation must follow each other. */
#define UNARY(F, op) F(op, 1, A, NONE, 0)
#define BINARY(F, op) F(op, 2, A, NONE, 0) F(op, 2, A, B, 0)
#define ORDERED(F, op) BINARY(F, op) F(op, 2, B, NONE, 0) F(op, 2, B, A, 0)
#define PRODUCT(F, op, count, held, uniforms) F(op, count, held, uniforms, 0) F(op, count, held, uniforms, 1)

#define FUSED_VARIANTS(F) \
    F(KERNEL_SPLAT, 1, A, A, 0) UNARY(F, IR_NEG) UNARY(F, IR_ABS) UNARY(F, IR_SAT) \
    BINARY(F, IR_ADD) F(IR_ADD, 2, AB, NONE, 0) ORDERED(F, IR_SUB) ORDERED(F, IR_DIV) \
    PRODUCT(F, IR_MUL, 2, A, NONE) PRODUCT(F, IR_MUL, 2, A, B) F(IR_MUL, 2, AB, NONE, 0) \
    PRODUCT(F, IR_MAD, 3, A, NONE) PRODUCT(F, IR_MAD, 3, A, B) PRODUCT(F, IR_MAD, 3, A, C) \
    PRODUCT(F, IR_MAD, 3, A, BC) \
    PRODUCT(F, IR_MAD, 3, C, NONE) PRODUCT(F, IR_MAD, 3, C, B) F(IR_MAD, 3, AB, NONE, 0) \
    BINARY(F, IR_MIN) BINARY(F, IR_MAX) UNARY(F, IR_RCP) UNARY(F, IR_RSQ) UNARY(F, IR_SQRT) \
    UNARY(F, IR_EXP2) UNARY(F, IR_LOG2) UNARY(F, IR_FLOOR) UNARY(F, IR_FRACT) UNARY(F, IR_ROUND) \
    BINARY(F, IR_EQ) BINARY(F, IR_NE) ORDERED(F, IR_LT) ORDERED(F, IR_GE) \
    F(IR_SELECT, 3, A, NONE, 0) F(IR_SELECT, 3, A, B, 0) F(IR_SELECT, 3, A, C, 0) F(IR_SELECT, 3, A, BC, 0) \
    F(IR_SELECT, 3, B, NONE, 0) F(IR_SELECT, 3, B, C, 0) F(IR_SELECT, 3, C, NONE, 0) F(IR_SELECT, 3, C, B, 0) \
    UNARY(F, IR_SIN) UNARY(F, IR_COS) UNARY(F, IR_INEG) \
    UNARY(F, IR_FTOI) UNARY(F, IR_FTOU) UNARY(F, IR_ITOF) UNARY(F, IR_UTOF) UNARY(F, IR_NOT) \
    BINARY(F, IR_IADD) ORDERED(F, IR_ISUB) BINARY(F, IR_IMUL) \
    BINARY(F, IR_IMIN) BINARY(F, IR_IMAX) BINARY(F, IR_UMIN) BINARY(F, IR_UMAX) \
    BINARY(F, IR_IEQ) BINARY(F, IR_INE) BINARY(F, IR_ILT) BINARY(F, IR_IGE) BINARY(F, IR_ULT) BINARY(F, IR_UGE) \
    BINARY(F, IR_AND) BINARY(F, IR_OR) BINARY(F, IR_XOR) BINARY(F, IR_SHL) BINARY(F, IR_ISHR) BINARY(F, IR_USHR)

/* The operations that are too rare to be worth fusing have a kernel each. */
#define LONE_OPS(F) \
    F(IR_CEIL) F(IR_TRUNC) F(IR_F32TOF16) F(IR_F16TOF32) \
    F(IR_IMULHI) F(IR_UMULHI) F(IR_UDIV) F(IR_UMOD) \
    F(IR_COUNTBITS) F(IR_REVERSEBITS) F(IR_LEADINGZEROS) F(IR_TRAILINGZEROS)

#define FUSED_NAME(op, count, held, uniforms, zero_wins) op##_HELD_##held##_UNIFORM_##uniforms##_##zero_wins
#define NAME_FUSED(...) FUSED_NAME(__VA_ARGS__),
#define LIST_ENTRIES(...) ENTRIES_OF(FUSED_NAME(__VA_ARGS__))
#define RUN_FUSED(op, count, held, uniforms, zero_wins) \
    FUSED_CODE(FUSED_NAME(op, count, held, uniforms, zero_wins), \
               RUN_FUSED_STEP(formula_##op, ((OperationShape){count, OPERANDS_##held, OPERANDS_##uniforms}), zero_wins))
#define LIST_FUSED(op, count, held, uniforms, zero_wins) \
    {op, OPERANDS_##uniforms, OPERANDS_##held, zero_wins, fused_run, FUSED_NAME(op, count, held, uniforms, zero_wins)},
/* clang-format on */

typedef enum { END_OF_RUN, FUSED_VARIANTS(NAME_FUSED) FUSED_TEST } FusedKind;

/* Each variant's code has two entries: one that first loads the held operand, and one that goes on with what is held.
 * It ends in a jump of its own to the next step's entry, because the number of taken branches limits a run's speed. The
 * empty asm statements keep the C compiler from merging those jumps. */
#define ENTRIES_OF(name) ENTRIES_AT(name)
#define ENTRIES_AT(name) &&continue_##name, &&load_##name,
#define FUSED_CODE(name, WORK) FUSED_CODE_AT(name, WORK)
#define FUSED_CODE_AT(name, WORK) \
    load_##name : __asm__ volatile(""); \
    EACH_HELD(i) held[i] = ((const VUint *)(registers + current->imm.fused.held_offset))[i]; \
    continue_##name : pin(held); \
    WORK; \
    pin(held); \
    if (LIKELY(current->result)) { \
        VUint *result = (VUint *)(registers + current->result); \
        EACH_HELD(i) result[i] = held[i]; \
    } \
    next = entries[current++->imm.fused.next_entry]; \
    __asm__ volatile("" : "+r"(next) : "i"(name)); \
    goto *next;

/* NOLINTNEXTLINE(readability-function-size): jumps by address need every variant in one function. */
KERNEL(fused_run) {
    static const void *const entries[] = {&&end, &&end, FUSED_VARIANTS(LIST_ENTRIES) ENTRIES_OF(FUSED_TEST)};
    const uint8_t *uniforms = (const uint8_t *)executor->uniforms;
    for (uint32_t first = 0; first < VECTORS; first += HELD_VECTORS) {
        /* Skip a part of the batch that has no active lane. */
        if ((int)VECTORS > HELD_VECTORS && !(executor->vectors >> first & low_bits(HELD_VECTORS))) continue;
        uint8_t *registers = executor->registers + first * sizeof(VUint);
        VUint held[HELD_VECTORS] = {0}, results[HELD_VECTORS], arguments[MOST_OPERANDS];
        OperandSources operands;
        const KernelStep *current = step;
        const void *next;
        goto *entries[current->imm.fused.entry];
        FUSED_VARIANTS(RUN_FUSED)
        FUSED_CODE(FUSED_TEST, test(&executor->tested, held, first))

    end:
        if ((int)VECTORS == HELD_VECTORS) return current;
    }
    return step + step->imm.fused.length;
}

#define DEFINE_LONE(op) \
    KERNEL(op##_alone) { \
        const VUint *a = words_at(executor, step->operands[OPERAND_A]), \
                    *b = words_at(executor, step->operands[OPERAND_B]); \
        VUint *result = words_at(executor, step->result); \
        FOR_EACH_BIT (vector, executor->vectors) \
            result[vector] = formula_##op(false, (const VUint[MOST_OPERANDS]){a[vector], b[vector]}); \
        return step + 1; \
    }
#define LIST_LONE(op) VARIANT(op, op##_alone),

LONE_OPS(DEFINE_LONE)

const KernelVariant PER_ISA(arithmetic_variants)[] = {
    {KERNEL_TEST, .held_operands = OPERANDS_A, .run = fused_run, .fused_kind = FUSED_TEST},
    FUSED_VARIANTS(LIST_FUSED) LONE_OPS(LIST_LONE){0}};
