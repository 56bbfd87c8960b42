/* Decides how the JIT compiles each lookup: a SAMPLE, a READ of a texture, or a SHARED_LOAD.
 *
 * Machine code holds only the path that a lookup was seen to take: one kind of texture and sampler, one mip level, and
 * texels that lie inside it. Whatever else comes is a "miss", and goes to the lookup's kernel, which gives the same
 * bits. So a wrong guess costs only time. A lookup that misses often has its program observed and compiled again. */
#pragma once
#include "kernels/jit/code.h"

typedef enum {
    LOOKUP_BY_KERNEL,
    LOOKUP_SCATTERED, /* Each lane reads one texel of four or eight bytes, wherever that lies. */
    LOOKUP_NEAR,      /* A vector's texels of four bytes lie in a rectangle no larger than that of its pixels. */
    LOOKUP_ALIGNED,   /* They form just such a rectangle, which for threads may be one or two rows. */
    LOOKUP_RUN,       /* For a SHARED_LOAD: a vector's indices go up by `increment` from lane to lane. */
} LookupMethod;

typedef struct {
    LookupMethod method;
    LaneOrder order;    /* For LOOKUP_ALIGNED. */
    bool has_weight[2]; /* By axis, whether the filter blends two texels. A gather reads both along x and y. */
    bool is_linear;     /* Coordinates count from the texels' centres. */
    uint32_t increment; /* For LOOKUP_RUN: 0 or 1. */
    uint32_t number;    /* Which of the program's lookups this is. */
    TextureUnit unit;   /* The code holds for any unit with the same key. */
} LookupPlan;

typedef struct Speculation Speculation;

/* Returns null if the program has no lookups, or if memory runs out. */
Speculation *speculation_create(const KernelProgram *program, const JitTarget *target);
void speculation_free(Speculation *speculation);

/* Returns steps that watch the lookups of one more batch, or null once `batches` have been watched. */
const KernelStep *speculation_observe(Speculation *speculation, uint32_t batches);
/* These two need the tier's `is_claimed`. The first returns each step's plan, or null for a step that has none, and
 * with `gives_up` leaves all lookups to the kernels. Call the second just before publishing the code for the plans. */
const LookupPlan *const *speculation_plan(Speculation *speculation, bool gives_up);
void speculation_begin_round(Speculation *speculation);

/* What the machine code must put in the executor's `missed_lookup`, apart from the lanes of its group. */
uint32_t speculation_name_miss(const Speculation *speculation, const LookupPlan *plan);
/* Returns the byte offset, among the worker's LookupTallies, of the word in which the code counts its tries. */
uint32_t speculation_tally_offset(const Speculation *speculation, const LookupPlan *plan);
/* Runs the missed lookup's kernel on one group of vectors, from the program's registers. */
KERNEL_ABI void speculation_handle_miss(Executor *executor);

static inline uint32_t lane_position(LaneOrder order, uint32_t axis, uint32_t lane) {
    return axis ? Y_OF_LANE(order, lane) : X_OF_LANE(order, lane);
}

static inline uint32_t lookup_unit(const KernelStep *step) {
    return step->op == IR_SAMPLE ? step->imm.sample.unit : step->imm.resource.unit;
}

static inline bool lookup_gathers(const KernelStep *step) {
    return step->op == IR_SAMPLE && step->imm.sample.mode >= IR_SAMPLE_GATHER;
}

/* Whether the lookup reads the first mip level only where its operand `lookup_level_operand` is 0. */
static inline bool lookup_names_level(const KernelStep *step, const TextureUnit *unit) {
    return step->op == IR_READ || (step->imm.sample.mode == IR_SAMPLE_LEVEL && !unit->first.is_only_level);
}

static inline uint32_t lookup_level_operand(const KernelStep *step) {
    return step->op == IR_READ ? (uint32_t)IR_MEMORY_LEVEL : (uint32_t)IR_SAMPLE_LOD;
}
