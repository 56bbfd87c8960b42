/* Runs programs whose lanes are neither vertices nor pixels: compute, geometry, hull and domain shaders. A compute
 * thread group may be larger than a batch. Its batches then take turns, each running as far as its next barrier. */
#include "ir/stage.h"
#include "kernels/simd/kernel.h"

void PER_ISA(run_lanes)(Executor *executor, const BoundProgram *bound, uint32_t lanes) {
    executor_bind(executor, bound);
    for (executor->first_lane = 0; executor->first_lane < lanes; executor->first_lane += BATCH)
        PER_ISA(run_program)(executor, MIN(lanes - executor->first_lane, BATCH));
}

/* Runs a batch on from its barrier, until the next one or the end. */
static void resume(Executor *executor) {
    const KernelStep *step = executor->after_barrier;
    executor->after_barrier = NULL;
    while (step) step = step->run(step, executor);
}

void PER_ISA(run_group)(Executor *executor, const BoundProgram *bound, uint32_t lanes) {
    assert(lanes && lanes <= IR_MAX_GROUP_THREADS);

    /* Start each batch with an executor and registers of its own. `waiting` gets a bit for each that stops at a
     * barrier. */
    Executor batches[IR_MAX_GROUP_THREADS / BATCH];
    uint32_t waiting = 0, count = DIVIDE_UP(lanes, BATCH);
    for (uint32_t i = 0; i < count; i++) {
        Executor *batch = &batches[i];
        memcpy(batch, executor, offsetof(Executor, brackets));
        executor_bind(batch, bound);
        batch->registers += (size_t)i * bound->program->register_count * REGISTER_STRIDE;
        memset(batch->registers, 0, REGISTER_STRIDE);
        batch->first_lane = i * BATCH;
        batch->after_barrier = NULL;
        PER_ISA(run_program)(batch, MIN(lanes - batch->first_lane, BATCH));
        executor->loops_forever |= batch->loops_forever;
        waiting |= (uint32_t)(batch->after_barrier != NULL) << i;
    }

    /* The batches share one allowance of steps, so that an endless group is caught as soon as an endless batch would
     * be. */
    for (int32_t steps_left = batches[0].steps_left; waiting && !executor->loops_forever;) {
        FOR_EACH_BIT (i, waiting) {
            batches[i].steps_left = steps_left;
            resume(&batches[i]);
            steps_left = batches[i].steps_left;
            executor->loops_forever |= batches[i].loops_forever;
            waiting &= ~((uint32_t)!batches[i].after_barrier << i);
        }
    }
}

/* Suspends the batch at a barrier. The lanes of a group that fits in one batch are always in step, so its program has
 * no barriers left. */
KERNEL(barrier) {
    executor->after_barrier = step + 1;
    return NULL;
}

KERNEL(row) {
    const uint32_t *words = executor->scratch->rows[step->imm.renderer.row];
    VUint *result = words_at(executor, step->result);
    uint32_t first = executor->first_lane;
    if (step->imm.renderer.row == ROW_LANE) {
        UNROLL for (uint32_t vector = 0; vector < VECTORS; vector++) {
            result[vector] = first + vector * LANES + (VUint)V_LANE_NUMBERS;
        }
    } else {
        FOR_EACH_BIT (vector, executor->vectors) result[vector] = v_load(words + first + vector * LANES);
    }
    return step + 1;
}

const KernelVariant PER_ISA(thread_group_variants)[] = {VARIANT(IR_BARRIER, barrier), VARIANT(IR_ROW, row), {0}};
