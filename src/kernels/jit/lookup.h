/* What translate_lookup.c and fetch_texels.c share. */
#pragma once
#include "kernels/jit/translator.h"

/* The lookup that is being translated. */
typedef struct {
    JitCode *code;
    const KernelStep *step;
    const LookupPlan *plan;
    const LevelSource *source;
    uint32_t channels; /* A bit for each stored channel that is needed. */
    bool compares;
    Word reference;
    Word offset; /* The sum of both axes' offsets. */
} LookupWork;

/* The words of a lane's texels, in this order: upper left, upper right, lower left, lower right. */
typedef Word FootprintWords[4][4];

/* Reads those texels that the plan's weights ask for. With LOOKUP_NEAR, `places` has the number of each lane's first
 * texel within the rectangle, counted along its rows. */
void jit_fetch_footprint(const LookupWork *work, Word places, FootprintWords texels);
