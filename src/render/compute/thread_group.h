/* A compute thread group that may be suspended. If it is larger than a batch, its batches run one after another, each
 * as far as its next barrier. */
#pragma once
#include "render/renderer.h"

typedef struct {
    uint32_t lanes;
    uint32_t unstarted, running, at_barrier; /* A bit for each batch. */
    Executor batches[IR_MAX_GROUP_THREADS / BATCH];
} ThreadGroup;

/* Sets a group up to run. Each batch's registers lie `register_step` bytes after those of the one before, which may be
 * 0 if the program has no barriers that wait for the group. */
void thread_group_begin(ThreadGroup *group, const Worker *worker, const BoundProgram *bound, const Scratch *scratch,
                        uint8_t *registers, size_t register_step, uint32_t lanes);
/* Runs the group until a batch must wait for its strand's turn, and returns that batch, or returns null at the end. */
Executor *thread_group_run(ThreadGroup *group, const KernelTable *kernels, Worker *worker);
