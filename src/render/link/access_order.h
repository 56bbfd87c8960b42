/* Which of a shader's accesses to UAVs must wait for their turn (see scheduling/strands.h). */
#pragma once
#include "ir/stage.h"

typedef struct {
    uint64_t atomics, counters, loads; /* A bit for each UAV on which these accesses are ordered. */
    uint32_t strands;                  /* The most strands that may run the shader, or 0 if no access is ordered. */
} AccessOrder;

/* Fills in `order` for an optimized program. Returns false when memory runs out. */
bool access_order_find(AccessOrder *order, const IrProgram *program, const IrLayout *layout);
bool access_is_ordered(const AccessOrder *order, const IrInstruction *instruction);
