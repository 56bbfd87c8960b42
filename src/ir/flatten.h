/* Turns branches into selects. */
#pragma once
#include "ir/builder.h"

typedef struct {
    /* The most operations that a branch without a hint may hold and still be flattened for speed. */
    uint32_t cheap;
    /* Whether the target can branch on a condition. If this is null it always can. */
    bool (*can_branch)(void *context, const IrProgram *program, IrValue condition);
    void *context;
} IrFlattening;

/* Flattens what the target cannot run, what is hinted so, what is cheap, and what needs the neighbouring pixels that a
 * branch might send elsewhere. A branch stays if it holds a loop or an effect other than DISCARD. */
bool ir_flatten(IrProgram *program, const IrFlattening *flattening);
