/* Chooses each lookup's machine code from what was seen of it. See speculation.h. */
#include "kernels/jit/speculator.h"

/* Whether translate_lookup.c has code for the instruction with this kind of texture and sampler. */
static bool has_code_for(const KernelStep *step, const TextureUnit *unit, bool has_levels) {
    uint32_t bytes = unit->texel_bytes;
    if (bytes & (bytes - 1) || unit->srgb || (has_levels && lookup_third_axis(step) == AXIS_Z)) return false;
    if (step->op == IR_READ) return true;

    if (unit->has_byte_channels && unit->widens_to_bytes) return false;
    bool compares = step->wide->operands[IR_SAMPLE_REFERENCE];
    if (compares && !format_stores(&unit->channels[0])) return false;
    if (lookup_gathers(step) && lookup_third_axis(step) == AXIS_Z) return false;
    if (lookup_gathers(step))
        return compares || format_stores(&unit->channels[step->imm.sample.mode - IR_SAMPLE_GATHER]);
    if (has_levels) return unit->linear_minify == unit->linear_magnify;
    return step->imm.sample.mode == IR_SAMPLE_LEVEL ? unit->first.is_at_lod_0 : unit->first.is_only_level;
}

static bool is_quicker_in_kernel(const Speculation *speculation, const WatchedLookup *lookup) {
    const KernelStep *step = &speculation->program->steps[lookup->step];
    const LookupPlan *plan = &lookup->plan;
    if (plan->method == LOOKUP_SCATTERED && !speculation->target->gathers) return true;
    if (plan->method == LOOKUP_SAME) return false;
    if (lookup_blended_axes(plan) < 2 || lookup_gathers(step) || step->wide->operands[IR_SAMPLE_REFERENCE])
        return false;
    if (!speculation->target->gathers) return true;

    const int channels = __builtin_popcount(lookup_stored_results(step, &plan->unit));
    /* The kernel blends the channels of a large texel side by side, and transposes only the result. */
    if (plan->unit.texel_bytes >= 8) return channels > 1 && format_stores(&plan->unit.channels[2]);
    /* With four bytes, machine code gains only where other work can go on during the loads. */
    return plan->unit.has_byte_channels && channels > 2 &&
           (plan->has_levels || (speculation->lookup_count == 1 && !lookup->is_in_loop));
}

static void choose_method(const Speculation *speculation, WatchedLookup *lookup) {
    const KernelStep *step = &speculation->program->steps[lookup->step];
    LookupPlan *plan = &lookup->plan;
    if (lookup_reads_words(step)) {
        bool has_runs = lookup->vectors && lookup->broken_increments != 3 && lookup->best && !lookup->is_blamed;
        plan->method = lookup->best = has_runs ? LOOKUP_RUN : LOOKUP_BY_KERNEL;
        plan->increment = lookup->broken_increments & 1;
        return;
    }

    plan->method =
        lookup->vectors && has_code_for(step, &plan->unit, lookup->has_levels) ? lookup->best : LOOKUP_BY_KERNEL;
    plan->has_levels = lookup->has_levels;
    plan->is_linear = lookup_is_linear(step, &plan->unit);
    plan->order = IN_QUADS;
    for (LaneOrder order = 0; order < LANE_ORDERS; order++)
        if (lookup->aligned_vectors[order] > lookup->aligned_vectors[plan->order]) plan->order = order;

    for (uint32_t axis = 0; axis < 3; axis++)
        plan->has_weight[axis] = plan->is_linear && (lookup->has_weight[axis] || (plan->has_levels && axis != AXIS_Z) ||
                                                     (lookup_gathers(step) && axis != AXIS_Z));

    /* A group of vectors misses if any of them does, so nearly all must fit. */
    const uint32_t enough = lookup->vectors - lookup->vectors / 16;
    if (plan->has_levels) plan->method = MIN(plan->method, LOOKUP_SCATTERED);
    if (!plan->unit.first.is_large) plan->method = MIN(plan->method, LOOKUP_SAME);
    if (plan->method == LOOKUP_ALIGNED && lookup->aligned_vectors[plan->order] < enough) plan->method = LOOKUP_NEAR;
    if (plan->method != LOOKUP_ALIGNED) plan->order = IN_QUADS;
    if (plan->method == LOOKUP_NEAR && (lookup->near_vectors < enough || plan->unit.texel_bytes > 4))
        plan->method = LOOKUP_SAME;
    if (plan->method == LOOKUP_SAME && lookup->same_vectors < enough) plan->method = LOOKUP_SCATTERED;
    if (is_quicker_in_kernel(speculation, lookup)) plan->method = LOOKUP_BY_KERNEL;
}

const LookupPlan *const *speculation_plan(Speculation *speculation, bool gives_up) {
    for (WatchedLookup *lookup = speculation->lookups; lookup < speculation->lookups + speculation->lookup_count;
         lookup++) {
        const LookupPlan before = lookup->plan;
        if (gives_up || speculation->round == MOST_ROUNDS) lookup->best = LOOKUP_BY_KERNEL;
        if (speculation->round == MOST_ROUNDS - 1 && !lookup_reads_words(&speculation->program->steps[lookup->step]))
            lookup->best = MIN(lookup->best, LOOKUP_SCATTERED);
        choose_method(speculation, lookup);

        /* If watching again has not explained the misses, they rule the method out. */
        if (lookup->is_blamed && lookup->plan.method && lookup->plan.method == before.method &&
            lookup->plan.has_levels == before.has_levels &&
            !memcmp(lookup->plan.has_weight, before.has_weight, sizeof before.has_weight)) {
            lookup->best = before.method - 1;
            choose_method(speculation, lookup);
        }
        lookup->is_blamed = false;
        speculation->plans[lookup->step] = lookup->plan.method ? &lookup->plan : NULL;
    }
    return speculation->plans;
}
