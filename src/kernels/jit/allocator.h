/* What the two halves of register allocation share. allocate.c finds the values' lifetimes, and pins to a register
 * those that must keep one across jumps. assign.c deals out the other registers as it goes through the code. */
#pragma once
#include "kernels/jit/code.h"

/* Positions are the indices of instructions. */
typedef struct {
    JitValue value; /* 0 if nothing mentions it. */
    uint32_t first, last;
    uint32_t last_hot; /* As `last`, but a cold stretch counts as lying at the last jump to it. */
    bool ends_in_write;
    bool needs_home;
    uint8_t pinned[JIT_MOST_COPIES]; /* The register that each copy has throughout, or 0. */
    float cost;                      /* Of keeping one copy in memory. */
    float shared_cost; /* What is added to that for each copy of the instructions that read a shared value. */
    float priority;
} Lifetime;

/* Writes the code's actions. `lifetimes` has an element for each value. For each kind of register, `pinned` has a word
 * for each copy of each instruction, with a bit for each register that is pinned there. */
void jit_assign_registers(JitCode *code, Lifetime *lifetimes, const JitLabel *labels, uint32_t *const *pinned);
