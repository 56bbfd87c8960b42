/* Runs programs. Every lane of a batch goes through the same stages; a mask says which of them count, and vectors or
 * whole brackets in which none does are skipped. Only stores heed the mask, since other values stay in their bracket.
 */
#include "kernels/simd/kernel.h"

/* A batch that loops over more stages than this is taken to run without end. It is about a second's work. */
enum { MOST_LOOPED_STAGES = 1 << 26 };

void PER_ISA(run_program)(Machine *machine, uint32_t lanes) {
    machine->vectors = low_bits(DIVIDE_UP(lanes, LANES));
    UNROLL for (uint32_t i = 0; i < BATCH / 64; i++) {
        uint32_t rest = lanes - MIN(lanes, 64 * i);
        machine->active.words[i] = rest >= 64 ? UINT64_MAX : ((uint64_t)1 << rest) - 1;
    }
    machine->stages_left = machine->ran_without_end ? 0 : MOST_LOOPED_STAGES;
    const Stage *stage = machine->bound->program->stages;
    do stage = stage->run(stage, machine);
    while (stage);
}

STAGE(end) {
    (void)stage, (void)machine;
    return NULL;
}

#define FOR_EACH_WORD(i) UNROLL for (uint32_t i = 0; i < BATCH / 64; i++)

/* The active lanes in which the stage's condition is true. A test has come before, unless that is uniform. */
ALWAYS_INLINE LaneSet true_lanes(const Stage *stage, const Machine *machine) {
    uint64_t uniform = stage->imm[CONTROL_IS_UNIFORM] && uniform_at(machine, stage->operands[0]) ? UINT64_MAX : 0;
    LaneSet lanes;
    FOR_EACH_WORD (i)
        lanes.words[i] =
            (stage->imm[CONTROL_IS_UNIFORM] ? uniform : machine->tested.words[i]) & machine->active.words[i];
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

ALWAYS_INLINE const Stage *go_on(const Stage *stage, Machine *machine, const Stage *next) {
    uint32_t vectors = 0;
    FOR_EACH_WORD (i) vectors |= filled_vectors(machine->active.words[i]) << 64 / LANES * i;
    machine->vectors = vectors;
    return vectors ? next : stage + stage->imm[CONTROL_SKIP];
}

#define BRACKET (&machine->brackets[stage->imm[CONTROL_DEPTH]])

ALWAYS_INLINE const Stage *branch(const Stage *stage, Machine *machine, LaneSet taken) {
    FOR_EACH_WORD (i) BRACKET->waiting.words[i] = machine->active.words[i] & ~taken.words[i];
    machine->active = taken;
    return go_on(stage, machine, stage + 1);
}

STAGE(begin_if) { return branch(stage, machine, true_lanes(stage, machine)); }

STAGE(begin_else) { return branch(stage, machine, BRACKET->waiting); }

STAGE(end_if) {
    move_lanes(&machine->active, &BRACKET->waiting, BRACKET->waiting);
    return go_on(stage, machine, stage + 1);
}

STAGE(begin_loop) {
    BRACKET->waiting = BRACKET->continuing = (LaneSet){0};
    return stage + 1;
}

ALWAYS_INLINE const Stage *jump(const Stage *stage, Machine *machine, LaneSet *to) {
    LaneSet lanes = true_lanes(stage, machine);
    move_lanes(to, &machine->active, lanes);
    return go_on(stage, machine, stage + 1);
}

STAGE(break_loop) { return jump(stage, machine, &BRACKET->waiting); }
STAGE(continue_loop) { return jump(stage, machine, &BRACKET->continuing); }

STAGE(end_loop) {
    move_lanes(&machine->active, &BRACKET->continuing, BRACKET->continuing);
    if (!lanes_any(&machine->active)) {
        machine->active = BRACKET->waiting;
        return go_on(stage, machine, stage + 1);
    }
    machine->stages_left -= (int32_t)stage->imm[CONTROL_BACK];
    if (LIKELY(machine->stages_left > 0)) return go_on(stage, machine, stage - stage->imm[CONTROL_BACK] + 1);
    machine->ran_without_end = true;
    return NULL;
}

/* Once nothing is covered, the rest of the program has no effect. */
STAGE(discard) {
    LaneSet lanes = true_lanes(stage, machine), left = {0};
    for (uint32_t sample = 0; sample < machine->draw->setup->samples; sample++)
        FOR_EACH_WORD (i) left.words[i] |= machine->pixels.coverage[sample].words[i] &= ~lanes.words[i];
    return lanes_any(&left) ? stage + 1 : NULL;
}

STAGE(store) {
    return store_active_lanes(words_at(machine, stage->result), machine, stage->operands[0], false), stage + 1;
}
STAGE(store_uniform) {
    return store_active_lanes(words_at(machine, stage->result), machine, stage->operands[0], true), stage + 1;
}

#define CONDITIONAL(op, function) \
    FORM(op, function), { op, .uniform_operands = 1, .run = function }

const StageForm PER_ISA(control_forms)[] = {
    FORM(STAGE_END, end),
    CONDITIONAL(IR_IF, begin_if),

    FORM(IR_ELSE, begin_else),
    FORM(IR_END_IF, end_if),
    FORM(IR_LOOP, begin_loop),
    CONDITIONAL(IR_BREAK, break_loop),
    CONDITIONAL(IR_CONTINUE, continue_loop),
    FORM(IR_END_LOOP, end_loop),
    CONDITIONAL(IR_DISCARD, discard),
    FORM(IR_STORE, store),
    {IR_STORE, .uniform_operands = 1, .run = store_uniform},
    {0},
};
