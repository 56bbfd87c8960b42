/* Runs programs. Every lane of a batch goes through the same stages; a mask says which of them count, and vectors or
 * whole brackets in which none does are skipped. Only stores heed the mask, since other values stay in their bracket.
 */
#include "kernels/simd/kernel.h"

/* A batch that loops over more stages than this is taken to run without end. It is about a second's work. */
enum { MOST_LOOPED_STEPS = 1 << 26 };

void PER_ISA(run_program)(Executor *executor, uint32_t lanes) {
    executor->vectors = low_bits(DIVIDE_UP(lanes, LANES));
    UNROLL for (uint32_t i = 0; i < BATCH / 64; i++) {
        uint32_t rest = lanes - MIN(lanes, 64 * i);
        executor->active.words[i] = rest >= 64 ? UINT64_MAX : ((uint64_t)1 << rest) - 1;
    }
    executor->steps_left = executor->loops_forever ? 0 : MOST_LOOPED_STEPS;
    const KernelStep *step = executor->bound->program->steps;
    do step = step->run(step, executor);
    while (step);
}

KERNEL(end) {
    (void)step, (void)executor;
    return NULL;
}

#define FOR_EACH_WORD(i) UNROLL for (uint32_t i = 0; i < BATCH / 64; i++)

/* The active lanes in which the stage's condition is true. A test has come before, unless that is uniform. */
ALWAYS_INLINE LaneSet true_lanes(const KernelStep *step, const Executor *executor) {
    uint64_t uniform = step->imm[CONTROL_IS_UNIFORM] && uniform_at(executor, step->operands[0]) ? UINT64_MAX : 0;
    LaneSet lanes;
    FOR_EACH_WORD (i)
        lanes.words[i] =
            (step->imm[CONTROL_IS_UNIFORM] ? uniform : executor->tested.words[i]) & executor->active.words[i];
    return lanes;
}

ALWAYS_INLINE void move_lanes(LaneSet *to, LaneSet *from, LaneSet lanes) {
    FOR_EACH_WORD (i) {
        to->words[i] |= lanes.words[i];
        from->words[i] &= ~lanes.words[i];
    }
}

/* A bit for each vector of 64 lanes that has one of them set. */
ALWAYS_INLINE uint32_t filled_vectors(uint64_t lanes) {
    const uint64_t lowest = UINT64_MAX / ALL_LANES, highest = lowest << (LANES - 1);
    uint64_t filled = (((lanes & ~highest) + ~highest) | lanes) & highest;
#if defined(__BMI2__) && defined(__x86_64__)
    return (uint32_t)_pext_u64(filled, highest);
#else
    uint32_t vectors = 0;
    UNROLL for (uint32_t i = 0; i < 64 / LANES; i++) vectors |= (uint32_t)(filled >> (LANES * i + LANES - 1) & 1) << i;
    return vectors;
#endif
}

ALWAYS_INLINE const KernelStep *go_on(const KernelStep *step, Executor *executor, const KernelStep *next) {
    uint32_t vectors = 0;
    FOR_EACH_WORD (i) vectors |= filled_vectors(executor->active.words[i]) << 64 / LANES * i;
    executor->vectors = vectors;
    return vectors ? next : step + step->imm[CONTROL_SKIP];
}

#define BRACKET (&executor->brackets[step->imm[CONTROL_DEPTH]])

ALWAYS_INLINE const KernelStep *branch(const KernelStep *step, Executor *executor, LaneSet taken) {
    FOR_EACH_WORD (i) BRACKET->waiting.words[i] = executor->active.words[i] & ~taken.words[i];
    executor->active = taken;
    return go_on(step, executor, step + 1);
}

KERNEL(begin_if) { return branch(step, executor, true_lanes(step, executor)); }

KERNEL(begin_else) { return branch(step, executor, BRACKET->waiting); }

KERNEL(end_if) {
    move_lanes(&executor->active, &BRACKET->waiting, BRACKET->waiting);
    return go_on(step, executor, step + 1);
}

KERNEL(begin_loop) {
    BRACKET->waiting = BRACKET->continuing = (LaneSet){0};
    return step + 1;
}

ALWAYS_INLINE const KernelStep *jump(const KernelStep *step, Executor *executor, LaneSet *to) {
    LaneSet lanes = true_lanes(step, executor);
    move_lanes(to, &executor->active, lanes);
    return go_on(step, executor, step + 1);
}

KERNEL(break_loop) { return jump(step, executor, &BRACKET->waiting); }
KERNEL(continue_loop) { return jump(step, executor, &BRACKET->continuing); }

KERNEL(end_loop) {
    move_lanes(&executor->active, &BRACKET->continuing, BRACKET->continuing);
    if (!lanes_any(&executor->active)) {
        executor->active = BRACKET->waiting;
        return go_on(step, executor, step + 1);
    }
    executor->steps_left -= (int32_t)step->imm[CONTROL_BACK];
    if (LIKELY(executor->steps_left > 0)) return go_on(step, executor, step - step->imm[CONTROL_BACK] + 1);
    executor->loops_forever = true;
    return NULL;
}

/* Once nothing is covered, the rest of the program has no effect. */
KERNEL(discard) {
    LaneSet lanes = true_lanes(step, executor), left = {0};
    for (uint32_t sample = 0; sample < executor->draw->setup->samples; sample++)
        FOR_EACH_WORD (i) left.words[i] |= executor->pixels.coverage[sample].words[i] &= ~lanes.words[i];
    return lanes_any(&left) ? step + 1 : NULL;
}

KERNEL(store) {
    return store_active_lanes(words_at(executor, step->result), executor, step->operands[0], false), step + 1;
}
KERNEL(store_uniform) {
    return store_active_lanes(words_at(executor, step->result), executor, step->operands[0], true), step + 1;
}

#define CONDITIONAL(op, function) \
    VARIANT(op, function), { op, .uniform_operands = 1, .run = function }

const KernelVariant PER_ISA(control_variants)[] = {
    VARIANT(KERNEL_END, end),
    CONDITIONAL(IR_IF, begin_if),

    VARIANT(IR_ELSE, begin_else),
    VARIANT(IR_END_IF, end_if),
    VARIANT(IR_LOOP, begin_loop),
    CONDITIONAL(IR_BREAK, break_loop),
    CONDITIONAL(IR_CONTINUE, continue_loop),
    VARIANT(IR_END_LOOP, end_loop),
    CONDITIONAL(IR_DISCARD, discard),
    VARIANT(IR_STORE, store),
    {IR_STORE, .uniform_operands = 1, .run = store_uniform},
    {0},
};
