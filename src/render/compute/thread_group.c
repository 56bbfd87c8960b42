/* Runs the batches of a thread group from barrier to barrier. */
#include "render/compute/thread_group.h"

void thread_group_begin(ThreadGroup *group, const Worker *worker, const BoundProgram *bound, const Scratch *scratch,
                        uint8_t *registers, size_t register_step, uint32_t lanes) {
    assert(lanes && lanes <= IR_MAX_GROUP_THREADS);
    uint32_t count = DIVIDE_UP(lanes, BATCH);
    group->lanes = lanes;
    group->unstarted = group->running = low_bits(count);
    group->at_barrier = 0;

    for (uint32_t i = 0; i < count; i++) {
        Executor *batch = &group->batches[i];
        memcpy(batch, &worker->executor, offsetof(Executor, brackets));
        batch->bound = bound;
        batch->uniforms = bound->uniforms;
        batch->scratch = scratch;
        batch->registers = memset(registers + i * register_step, 0, REGISTER_STRIDE);
        batch->first_lane = i * BATCH;
        batch->after_barrier = NULL;
    }
}

Executor *thread_group_run(ThreadGroup *group, const KernelTable *kernels, Worker *worker) {
    while (group->running && !worker->executor.loops_forever) {
        uint32_t index = (uint32_t)__builtin_ctz(group->running), bit = 1u << index;
        Executor *batch = &group->batches[index];
        if (group->unstarted & bit) {
            group->unstarted &= ~bit;
            kernels->run_program(batch, MIN(group->lanes - batch->first_lane, BATCH));
            worker->executor.deadline = 0;
            worker->executor.loops_forever = batch->loops_forever;
        } else {
            batch_resume(batch, worker);
        }
        if (batch_awaits_turn(batch)) return batch;

        /* Once every batch has ended or come to the barrier, those at the barrier go on. */
        group->running &= ~bit;
        if (batch->after_barrier) group->at_barrier |= bit;
        if (group->running) continue;
        group->running = group->at_barrier;
        group->at_barrier = 0;
    }
    return NULL;
}
