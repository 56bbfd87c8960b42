/* Runs an expression for many texels at once, for texture shaders. Each component of each register is a row with one
 * lane for each texel, so an instruction is decoded once for the whole batch. */
#pragma once
#include "bytecode/effect/expression.h"

enum { FX_LANES = 64 };
typedef double FxRow[FX_LANES];

typedef struct {
    const FxExpression *expression;
    FxRow *banks[FX_BANKS]; /* The caller writes the rows of FX_INPUTS, and reads the first four of FX_FLOATS. */
    FxRow *scratch;
} FxBatch;

/* Allocates the rows that an expression runs on. The `count` floats of `parameters` go to the start of the bank
 * FX_PARAMETERS. The arena must have its escape set. */
FxBatch fx_batch_create(const FxExpression *expression, const float *parameters, size_t count, Arena *arena);
void fx_batch_run(const FxBatch *batch);

static inline void fx_row_fill(FxRow row, double value) {
    for (size_t lane = 0; lane < FX_LANES; lane++) row[lane] = value;
}
