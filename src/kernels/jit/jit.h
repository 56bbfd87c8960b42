/* The second tier, which compiles hot programs to machine code. docs/internals/jit.md explains the design.
 *
 * A region is a run of steps that the JIT can compile: arithmetic, most loads, many texture lookups, and whole IFs
 * and LOOPs of such steps. Each region becomes one kernel, which keeps values in the processor's registers from step to
 * step. The hot program is a copy of the steps in which that kernel stands in for the region's first, so all other
 * steps run just as before. */
#pragma once
#include "kernels/executor.h"

/* For a program whose tier has no `steps`, returns those that the next batch is to run. If the program is hot, this may
 * compile it. */
KERNEL_ABI const KernelStep *jit_start_batch(const KernelProgram *program);
/* Adds to a program's heat the steps that a batch has run in loops. */
KERNEL_ABI void jit_note_work(const KernelProgram *program, uint32_t steps);

/* Runs a batch from `step` up to its end or to a barrier. */
static inline void jit_run_steps(const KernelStep *step, Executor *executor) {
    const int32_t before = executor->steps_left;
    do step = step->run(step, executor);
    while (step);
    if (executor->steps_left < before)
        jit_note_work(executor->bound->program, (uint32_t)(before - executor->steps_left));
}

/* Returns the program, or an equal one that is compiled apart from it. `sources` is a hash of the images that the draw
 * reads and that other draws have written, or 0 if there is none. Only the recording thread may call this. */
const KernelProgram *jit_version_for(const KernelProgram *program, uintptr_t sources);
/* The first frees one tier's code, and the second its other versions too. No worker may be running the program. */
void jit_free_code(ProgramTier *tier);
void jit_free(ProgramTier *tier);
/* Returns the address space that all machine code takes now. */
size_t jit_bytes_in_use(void);
