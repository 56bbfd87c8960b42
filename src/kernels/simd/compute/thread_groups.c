/* Runs programs whose lanes are neither vertices nor pixels. The batches of one large compute group take turns, each
 * running as far as its next barrier. */
#include "ir/stage.h"
#include "kernels/simd/kernel.h"

void PER_ISA(run_lanes)(Machine *machine, const BoundProgram *bound, uint32_t lanes) {
    machine_bind(machine, bound);
    for (machine->first_lane = 0; machine->first_lane < lanes; machine->first_lane += BATCH)
        PER_ISA(run_program)(machine, MIN(lanes - machine->first_lane, BATCH));
}

static void resume(Machine *machine) {
    const Stage *stage = machine->after_barrier;
    machine->after_barrier = NULL;
    while (stage) stage = stage->run(stage, machine);
}

void PER_ISA(run_group)(Machine *machine, const BoundProgram *bound, uint32_t lanes) {
    Machine batches[IR_MAX_GROUP_THREADS / BATCH];
    uint32_t waiting = 0, count = DIVIDE_UP(lanes, BATCH);
    for (uint32_t i = 0; i < count; i++) {
        Machine *batch = &batches[i];
        memcpy(batch, machine, offsetof(Machine, brackets));
        machine_bind(batch, bound);
        batch->registers += (size_t)i * bound->program->register_count * REGISTER_STRIDE;
        memset(batch->registers, 0, REGISTER_STRIDE);
        batch->first_lane = i * BATCH;
        batch->after_barrier = NULL;
        PER_ISA(run_program)(batch, MIN(lanes - batch->first_lane, BATCH));
        machine->ran_without_end |= batch->ran_without_end;
        waiting |= (uint32_t)(batch->after_barrier != NULL) << i;
    }
    /* They share one allowance, so that an endless group is found as soon as an endless batch. */
    for (int32_t stages_left = batches[0].stages_left; waiting && !machine->ran_without_end;) {
        FOR_EACH_BIT (i, waiting) {
            batches[i].stages_left = stages_left;
            resume(&batches[i]);
            stages_left = batches[i].stages_left;
            machine->ran_without_end |= batches[i].ran_without_end;
            waiting &= ~((uint32_t)!batches[i].after_barrier << i);
        }
    }
}

/* A group that fits in a batch is in step anyway, so its barriers never get here. */
STAGE(barrier) {
    machine->after_barrier = stage + 1;
    return NULL;
}

STAGE(row) {
    const uint32_t *words = machine->scratch->rows[stage->imm[0]];
    VUint *result = words_at(machine, stage->result);
    uint32_t first = machine->first_lane;
    if (stage->imm[0] == ROW_LANE)
        UNROLL for (uint32_t vector = 0; vector < VECTORS; vector++) result[vector] =
            first + vector * LANES + (VUint)V_LANE_NUMBERS;
    else
        FOR_EACH_BIT (vector, machine->vectors) result[vector] = v_load(words + first + vector * LANES);
    return stage + 1;
}

const StageForm PER_ISA(lane_forms)[] = {FORM(IR_BARRIER, barrier), FORM(IR_ROW, row), {0}};
