/* What translate_lookup.c, find_texels.c and fetch_texels.c share. */
#pragma once
#include "kernels/jit/translator.h"

/* The lookup that is being translated. */
typedef struct {
    JitCode *code;
    const KernelStep *step;
    const LookupPlan *plan;
    LevelSource source; /* With `has_levels`, jit_find_texels makes it that of each lane's own mip level. */
    Word level;
    uint32_t channels; /* A bit for each stored channel that is needed. */
    bool compares;
    Word reference;

    /* jit_find_texels sets the rest. */
    AxisTexels axes[3]; /* Along x, along y, and along the slices or layers. */
    Word offsets[2][2]; /* By slice and row, the sum of the axes' offsets. A rectangle has only its first row's. */
    Word misses;        /* A shared mask. */
} LookupWork;

static inline Word lookup_operand(Translator *translator, const KernelStep *step, uint32_t operand) {
    return jit_read_register(translator, step->wide->operands[operand]);
}

void jit_find_texels(Translator *translator, LookupWork *work);

/* The words of a lane's texels, in this order: upper left, upper right, lower left, lower right. A right texel of one
 * or two bytes shares the left one's word, in which it lies `right_shift` bits further up. */
typedef Word FootprintWords[4][4];

static inline uint32_t right_shift(const LookupPlan *plan) {
    return plan->unit.texel_bytes < 4 ? 8u * plan->unit.texel_bytes : 0;
}

/* Reads those texels of the first or the second slice that the plan's weights ask for. */
void jit_fetch_footprint(const LookupWork *work, uint32_t slice, FootprintWords texels);
