/* Decides how the JIT compiles each lookup: a SAMPLE, a READ, a UNIFORM_ROW or a SHARED_LOAD.
 *
 * Machine code holds only the path that a lookup was seen to take: one mip level, and mostly texels that lie inside it.
 * Whatever else comes is a "miss", and goes to the lookup's kernel, which gives the same bits. So a wrong guess costs
 * only time. A lookup that misses often has its program observed and compiled again. The code is also for one kind of
 * texture and sampler, so a batch that has another kind bound runs without it. */
#pragma once
#include "kernels/jit/code.h"

typedef enum {
    LOOKUP_BY_KERNEL,
    LOOKUP_SCATTERED, /* Each lane reads its own texels, wherever they lie. */
    LOOKUP_SAME,      /* All lanes of a vector read the same ones. */
    LOOKUP_NEAR,      /* A vector's texels of up to four bytes lie in a rectangle no larger than that of its pixels. */
    LOOKUP_ALIGNED,   /* They form just such a rectangle, which for threads may be one or two rows. */
    LOOKUP_RUN,       /* For plain words: a vector's indices go up by `increment` from lane to lane. */
} LookupMethod;

typedef struct {
    LookupMethod method;
    LaneOrder order;    /* For LOOKUP_ALIGNED. */
    bool has_weight[3]; /* By axis, whether the filter blends two texels. A gather reads both along x and y. */
    bool has_levels;    /* Each lane may name another mip level than the first. Such a lookup is scattered. */
    bool is_linear;     /* Coordinates count from the texels' centres. */
    uint32_t increment; /* For LOOKUP_RUN: 0, or for a SHARED_LOAD also 1. */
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

/* The step that comes before all others of a program with planned lookups. It sends a batch to the kernels unless the
 * texture units are as planned. Its `constants` are the `count` words that speculation_list_keys has appended. */
KERNEL_ABI const KernelStep *speculation_check_units(const KernelStep *step, Executor *executor);
void speculation_list_keys(const Speculation *speculation, Arena *arena, JitWords *words);
/* Changes a copy of the steps, so that the program is watched again if it often comes to a lookup that it did not reach
 * while it was being watched. */
void speculation_mark_unwatched(const Speculation *speculation, KernelStep *steps);

/* What the machine code must put in the executor's `missed_lookup`, apart from the lanes of its group. */
uint32_t speculation_name_miss(const Speculation *speculation, const LookupPlan *plan);
/* Returns the byte offset, among the worker's LookupTallies, of the word in which the code counts its tries. */
uint32_t speculation_tally_offset(const Speculation *speculation, const LookupPlan *plan);
/* Runs the missed lookup's kernel on one group of vectors, from the program's registers. */
KERNEL_ABI void speculation_handle_miss(Executor *executor);

static inline uint32_t lane_position(LaneOrder order, uint32_t axis, uint32_t lane) {
    return axis == AXIS_X ? X_OF_LANE(order, lane) : axis == AXIS_Y ? Y_OF_LANE(order, lane) : 0;
}

/* Whether a step reads plain words, which have no format, at the index that is its first operand. */
static inline bool lookup_reads_words(const KernelStep *step) {
    if (step->op == IR_READ) return step->imm.resource.space == IR_SRV && step->imm.resource.dimension >= IR_RAW_BUFFER;
    return step->op == IR_SHARED_LOAD || step->op == IR_UNIFORM_ROW;
}

static inline uint32_t lookup_unit(const KernelStep *step) {
    return step->op == IR_SAMPLE ? step->imm.sample.unit : step->imm.resource.unit;
}

static inline IrDimension lookup_dimension(const KernelStep *step) {
    return step->op == IR_SAMPLE ? step->imm.sample.dimension : step->imm.resource.dimension;
}

/* Returns AXIS_Z, AXIS_LAYER, or 0 if the lookup has only an x and a y. */
static inline TexelAxis lookup_third_axis(const KernelStep *step) {
    const IrDimension dimension = lookup_dimension(step);
    return dimension == IR_TEXTURE_2D ? 0 : dimension == IR_TEXTURE_2D_ARRAY ? AXIS_LAYER : AXIS_Z;
}

static inline uint32_t lookup_coordinate_operand(const KernelStep *step, TexelAxis axis) {
    return axis == AXIS_Z && lookup_dimension(step) == IR_TEXTURE_MULTISAMPLED ? IR_MEMORY_LEVEL : MIN(axis, AXIS_Z);
}

static inline bool lookup_has_rectangle(LookupMethod method) { return method >= LOOKUP_NEAR; }

static inline uint32_t lookup_blended_axes(const LookupPlan *plan) {
    return (uint32_t)plan->has_weight[AXIS_X] + plan->has_weight[AXIS_Y] + plan->has_weight[AXIS_Z];
}

/* Returns a bit for each of the lookup's results that the program uses and the format stores. */
static inline uint32_t lookup_stored_results(const KernelStep *step, const TextureUnit *unit) {
    uint32_t results = 0;
    for (uint32_t i = 0; i < 4; i++)
        results |= (uint32_t)(step->wide->results[i] && format_stores(&unit->channels[i])) << i;
    return results;
}

static inline bool lookup_gathers(const KernelStep *step) {
    return step->op == IR_SAMPLE && step->imm.sample.mode >= IR_SAMPLE_GATHER;
}

/* Whether the lookup reads the first mip level only where its operand `lookup_level_operand` is 0. */
static inline bool lookup_names_level(const KernelStep *step, const TextureUnit *unit) {
    if (step->op == IR_READ) return lookup_dimension(step) != IR_TEXTURE_MULTISAMPLED;
    return step->imm.sample.mode == IR_SAMPLE_LEVEL && !unit->first.is_only_level;
}

static inline uint32_t lookup_level_operand(const KernelStep *step) {
    return step->op == IR_READ ? (uint32_t)IR_MEMORY_LEVEL : (uint32_t)IR_SAMPLE_LOD;
}
