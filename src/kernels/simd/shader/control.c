/* The loop that runs a program, and the kernels of control flow. Every lane of a batch goes through the same steps, and
 * an execution mask says which lanes are active. Vectors without an active lane are skipped, and so is the rest of an
 * IF or LOOP. Only stores obey the mask: any other value is invisible outside its bracket, so what inactive lanes hold
 * does not matter. */
#include "kernels/jit/jit.h"
#include "kernels/simd/kernel.h"

void PER_ISA(run_program)(Executor *executor, uint32_t lanes) {
    executor->vectors = low_bits(DIVIDE_UP(lanes, LANES));
    UNROLL for (uint32_t i = 0; i < BATCH / 64; i++) {
        uint32_t rest = lanes - MIN(lanes, 64 * i);
        executor->active.words[i] = rest >= 64 ? UINT64_MAX : ((uint64_t)1 << rest) - 1;
    }

    executor->steps_left = executor->loops_forever ? 0 : WATCHDOG_STEPS;
    executor->deadline = 0;
    executor->lod_number = 0;
    const KernelProgram *program = executor->bound->program;
    const KernelStep *step = atomic_load_explicit(&program->tier->steps, memory_order_acquire);
    jit_run_steps(step ? step : jit_start_batch(program), executor);
}

KERNEL(end) {
    (void)step;
    (void)executor;
    return NULL;
}

#define FOR_EACH_WORD(i) UNROLL for (uint32_t i = 0; i < BATCH / 64; i++)

/* Returns the active lanes in which the step's condition is true. Unless the condition is uniform, the KERNEL_TEST step
 * just before has evaluated it. */
ALWAYS_INLINE LaneSet true_lanes(const KernelStep *step, const Executor *executor) {
    uint64_t uniform = step->imm.control.is_uniform && uniform_at(executor, step->operands[OPERAND_A]) ? UINT64_MAX : 0;
    LaneSet lanes;
    FOR_EACH_WORD (i)
        lanes.words[i] =
            (step->imm.control.is_uniform ? uniform : executor->tested.words[i]) & executor->active.words[i];
    return lanes;
}

ALWAYS_INLINE void move_lanes(LaneSet *to, LaneSet *from, LaneSet lanes) {
    FOR_EACH_WORD (i) {
        to->words[i] |= lanes.words[i];
        from->words[i] &= ~lanes.words[i];
    }
}

/* Given the bits of 64 lanes, returns a bit for each of their vectors in which any is set. */
ALWAYS_INLINE uint32_t filled_vectors(uint64_t lanes) {
    const uint64_t lowest = UINT64_MAX / ALL_LANES, highest = lowest << (LANES - 1);
    /* Within each vector's bits, adding all ones to the lower ones carries into the highest if any of them is set. */
    uint64_t filled = (((lanes & ~highest) + ~highest) | lanes) & highest;
#if defined(__BMI2__) && defined(__x86_64__)
    return (uint32_t)_pext_u64(filled, highest);
#else
    uint32_t vectors = 0;
    UNROLL for (uint32_t i = 0; i < 64 / LANES; i++) vectors |= (uint32_t)(filled >> (LANES * i + LANES - 1) & 1) << i;
    return vectors;
#endif
}

/* Updates the executor's `vectors` after a change of the execution mask. Returns `next` if any lane is active, and
 * otherwise the step that ends the bracket. */
ALWAYS_INLINE const KernelStep *go_on(const KernelStep *step, Executor *executor, const KernelStep *next) {
    uint32_t vectors = 0;
    FOR_EACH_WORD (i) vectors |= filled_vectors(executor->active.words[i]) << 64 / LANES * i;
    executor->vectors = vectors;
    return vectors ? next : step + step->imm.control.skip;
}

#define BRACKET (&executor->brackets[step->imm.control.depth])

/* Enters a branch of an IF with the lanes in `taken`. The other active lanes wait for the next ELSE or END_IF. */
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

/* BREAK and CONTINUE: moves the lanes whose condition is true from the active set to `to`. */
ALWAYS_INLINE const KernelStep *jump(const KernelStep *step, Executor *executor, LaneSet *to) {
    LaneSet lanes = true_lanes(step, executor);
    move_lanes(to, &executor->active, lanes);
    return go_on(step, executor, step + 1);
}

KERNEL(break_loop) { return jump(step, executor, &BRACKET->waiting); }
KERNEL(continue_loop) { return jump(step, executor, &BRACKET->continuing); }

/* Goes round again while any lane is still in the loop. Otherwise the lanes that left it become active again. */
KERNEL(end_loop) {
    move_lanes(&executor->active, &BRACKET->continuing, BRACKET->continuing);
    if (!lanes_any(&executor->active)) {
        executor->active = BRACKET->waiting;
        return go_on(step, executor, step + 1);
    }

    executor->steps_left -= (int32_t)step->imm.control.loop_length;
    if (UNLIKELY(executor->steps_left <= 0) && !watchdog_allows_more(executor)) return NULL;
    return go_on(step, executor, step - step->imm.control.loop_length + 1);
}

/* Removes the discarded pixels' coverage. Their lanes stay active, for their neighbours' derivatives. Once no pixel is
 * covered, the rest of the program can have no effect. */
KERNEL(discard) {
    LaneSet lanes = true_lanes(step, executor), left = {0};
    for (uint32_t sample = 0; sample < executor->draw->setup->samples; sample++)
        FOR_EACH_WORD (i) {
            executor->pixels.coverage[sample].words[i] &= ~lanes.words[i];
            left.words[i] |= executor->pixels.coverage[sample].words[i];
        }
    return lanes_any(&left) ? step + 1 : NULL;
}

KERNEL(store) {
    store_active_lanes(words_at(executor, step->result), executor, step->operands[OPERAND_A], false);
    return step + 1;
}

KERNEL(store_uniform) {
    store_active_lanes(words_at(executor, step->result), executor, step->operands[OPERAND_A], true);
    return step + 1;
}

/* Lists one kernel as two variants: for a condition in a register, and for a uniform one. */
#define CONDITIONAL(op, function) \
    VARIANT(op, function), { op, .uniform_operands = 1 << OPERAND_A, .run = function }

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
    {IR_STORE, .uniform_operands = 1 << OPERAND_A, .run = store_uniform},
    {0},
};
