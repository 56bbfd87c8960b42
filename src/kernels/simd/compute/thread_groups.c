/* Runs programs whose lanes are neither vertices nor pixels: compute, geometry, hull and domain shaders. Also here is
 * the barrier, which suspends a batch of any program. */
#include "kernels/simd/compute/memory.h"

void PER_ISA(run_lanes)(Executor *executor, const BoundProgram *bound, uint32_t lanes) {
    executor_bind(executor, bound);
    for (executor->first_lane = 0; executor->first_lane < lanes; executor->first_lane += BATCH)
        PER_ISA(run_program)(executor, MIN(lanes - executor->first_lane, BATCH));
}

/* Suspends the batch. A batch in which no lane may write needs no turn. */
KERNEL(barrier) {
    if (step->imm.ir.barrier & (BARRIER_AWAIT_TURN | BARRIER_END_TURN)) {
        LaneSet writers = find_writers(executor);
        if (!lanes_any(&writers)) return step + 1;
        executor->has_turn = step->imm.ir.barrier == BARRIER_AWAIT_TURN;
    }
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
