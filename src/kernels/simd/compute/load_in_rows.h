/* A shortcut for Load where neighbouring lanes read neighbouring texels, as in most passes over the screen. */
#pragma once
#include "kernels/simd/compute/memory.h"

/* Does a load from the first mip level of a 2D texture without blocks, if the format is a common one and every vector
 * reads a rectangle of texels inside the texture. Returns whether it did. */
KERNEL_ABI bool PER_ISA(load_in_rows)(const TupleResults *results, const KernelStep *step, const Executor *executor,
                                      const TextureUnit *unit);
