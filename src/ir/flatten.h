/* Flattening, also known as if-conversion: both sides of a branch run, and selects choose between their results. */
#pragma once
#include "ir/builder.h"

/* A MESSAGE that has this as its `array.component` only tells a debugger of a value. It changes nothing else: it is
 * dropped if its value is not needed otherwise, or if its branch is flattened. */
enum { IR_DEBUGGER_MESSAGE };
static inline bool ir_is_for_debugger(const IrInstruction *instruction) {
    return instruction->op == IR_MESSAGE && instruction->imm.array.component == IR_DEBUGGER_MESSAGE;
}

typedef struct {
    /* The most arithmetic operations that a branch without a hint may hold and still be flattened for speed. */
    uint32_t cheap;
} IrFlattening;

/* Flattens the branches that have the hint to flatten, or that are cheap. It also flattens
 * those that take derivatives under a condition that varies by pixel, since a derivative needs all pixels of its quad.
 * A branch always stays if it holds a loop, or a side effect other than DISCARD. Returns false if memory runs out. */
bool ir_flatten(IrProgram *program, const IrFlattening *flattening);
