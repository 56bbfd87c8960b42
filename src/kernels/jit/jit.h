/* The second tier, which compiles hot programs to machine code. docs/internals/jit.md explains the design.
 *
 * A region is a run of steps that the JIT can compile: arithmetic, whole IFs and LOOPs of such steps, and the simpler
 * loads. Each region becomes one kernel, which keeps values in the processor's registers from step to step. The hot
 * program is a copy of the steps in which that kernel stands in for the region's first, so all other steps, such as
 * sampling, run just as before. */
#pragma once
#include "kernels/program.h"

/* Counts the `steps` that a batch has run without the second tier, and compiles the program if that makes it hot.
 * Either way the tier's `steps` may stay null, and the caller goes on with the program's own. */
KERNEL_ABI void jit_note_work(const KernelProgram *program, uint32_t steps);
/* No worker may be running the program. */
void jit_free(ProgramTier *tier);
/* Returns the address space that all machine code takes now. */
size_t jit_bytes_in_use(void);
