/* Watches a hot program's lookups, plans their machine code, and takes their misses. See speculation.h. */
#include "kernels/jit/speculation.h"
#include "kernels/jit/trace.h"
#include "kernels/texel_formulas.h"

enum {
    MOST_OBSERVATIONS = 128, /* Of one lookup in one round. */
    MOST_ROUNDS = 4,         /* How often a program is compiled with lookups. */
    /* A miss loses about as much time as this many hits gain. A lookup is planned again once its losses reach
     * MOST_DEBT, which is more than the misses along the top of a large picture. */
    MISS_COST = 5,
    MOST_DEBT = 1 << 15,
    /* The bits of `missed_lookup`, from the lowest: the group's lanes, the round, and the lookup's number. */
    ROUND_SHIFT = 8,
    NUMBER_SHIFT = 12,
};

typedef struct {
    uint32_t step;
    bool is_in_loop;
    LookupPlan plan;
    LookupMethod best; /* Misses have ruled out the methods above this. */
    bool is_blamed;    /* Its misses ended the last round. */

    /* What has been seen in this round. */
    uint32_t observations, vectors, near_vectors, aligned_vectors[LANE_ORDERS];
    bool has_weight[2];
    uint32_t broken_increments; /* Of a SHARED_LOAD, a bit for each increment that some vector did not keep to. */
    bool has_unit;              /* `plan.unit` has been set, perhaps in an earlier round. */
} WatchedLookup;

struct Speculation {
    const KernelProgram *program;
    const JitTarget *target;
    KernelStep *observing_steps;
    const LookupPlan **plans; /* For each step. */
    uint32_t *numbers;        /* For each step that is a lookup. */
    atomic_uint batches;      /* How many have been watched in this round. */
    atomic_bool has_seen_lookup;
    atomic_uint running_round; /* The round whose code is in use, or 0 while the program is being watched. */
    uint32_t round, lookup_count;
    WatchedLookup lookups[];
};

static bool is_lookup(const KernelStep *step) {
    if (step->op == IR_SHARED_LOAD) return step->imm.renderer.shared.first_word <= UINT16_MAX;
    if (step->op == IR_READ) return step->imm.resource.dimension == IR_TEXTURE_2D;
    return step->op == IR_SAMPLE && step->imm.sample.mode != IR_SAMPLE_QUERY_LOD &&
           step->imm.sample.dimension == IR_TEXTURE_2D;
}

static bool is_linear(const KernelStep *step, const TextureUnit *unit) {
    return step->op == IR_SAMPLE && (lookup_gathers(step) || unit->linear_magnify);
}

static uint32_t operand_in_lane(const KernelStep *step, const Executor *executor, uint32_t operand, uint32_t lane) {
    return ((const uint32_t *)(executor->registers + step->wide->operands[operand]))[lane];
}

/* Returns a lane's coordinate in fixed-point texels. It need not be exact, since it only guides the plan. */
static int32_t fixed_coordinate(const KernelStep *step, const Executor *executor, uint32_t axis, uint32_t lane) {
    const TextureUnit *unit = &executor->bound->units[lookup_unit(step)];
    uint32_t word = operand_in_lane(step, executor, axis, lane);
    if (step->op == IR_READ) return (int32_t)(word << FRACTION_BITS);

    float u = float_of_bits(word), texels = u > -4 && u < 4 ? u * (float)unit->first.size[axis] : 0;
    int32_t fixed = (int32_t)(texels * FRACTION_ONE + (texels < 0 ? -0.5f : 0.5f));
    return is_linear(step, unit) ? fixed - FRACTION_ONE / 2 : fixed;
}

static void observe_vector(WatchedLookup *lookup, const KernelStep *step, const Executor *executor, uint32_t first,
                           uint32_t lanes) {
    uint32_t orders = low_bits(LANE_ORDERS);
    bool is_near = true;
    for (uint32_t axis = 0; axis < 2; axis++) {
        int32_t origin = fixed_coordinate(step, executor, axis, first) >> FRACTION_BITS;
        for (uint32_t lane = 0; lane < lanes; lane++) {
            int32_t fixed = fixed_coordinate(step, executor, axis, first + lane);
            lookup->has_weight[axis] |= fixed % FRACTION_ONE != 0;
            uint32_t place = (uint32_t)((fixed >> FRACTION_BITS) - origin);
            is_near &= place <= lane_position(IN_QUADS, axis, lanes - 1);
            FOR_EACH_BIT (order, orders) orders ^= (uint32_t)(place != lane_position(order, axis, lane)) << order;
        }
    }
    lookup->vectors++;
    lookup->near_vectors += is_near;
    FOR_EACH_BIT (order, orders) lookup->aligned_vectors[order]++;
}

static void observe_indices(WatchedLookup *lookup, const KernelStep *step, const Executor *executor, uint32_t lanes) {
    lookup->vectors = 1;
    FOR_EACH_BIT (vector, lookup->broken_increments == 3 ? 0 : executor->vectors) {
        uint32_t first = operand_in_lane(step, executor, IR_SHARED_INDEX, vector * lanes);
        for (uint32_t lane = 1; lane < lanes; lane++) {
            uint32_t distance = operand_in_lane(step, executor, IR_SHARED_INDEX, vector * lanes + lane) - first;
            lookup->broken_increments |= (distance != 0) | (uint32_t)(distance != lane) << 1;
        }
    }
}

static void observe_batch(const Speculation *speculation, WatchedLookup *lookup, const KernelStep *step,
                          const Executor *executor) {
    const TextureUnit *unit = &executor->bound->units[lookup_unit(step)];
    if (!unit->first.key || (lookup->has_unit && unit->first.key != lookup->plan.unit.first.key))
        lookup->best = LOOKUP_BY_KERNEL;
    if (lookup->best == LOOKUP_BY_KERNEL || lookup->observations == MOST_OBSERVATIONS) return;
    lookup->plan.unit = *unit;
    lookup->has_unit = true;

    /* One vector in four is enough. */
    uint32_t lanes = speculation->target->lanes;
    FOR_EACH_BIT (vector, executor->vectors & 0x11111111u << lookup->observations++ % 4)
        observe_vector(lookup, step, executor, vector * lanes, lanes);

    uint32_t first_lane = (uint32_t)__builtin_ctz(executor->vectors) * lanes;
    if (lookup_names_level(step, unit) && operand_in_lane(step, executor, lookup_level_operand(step), first_lane))
        lookup->best = LOOKUP_BY_KERNEL;
}

static KERNEL_ABI const KernelStep *observe(const KernelStep *step, Executor *executor) {
    const KernelProgram *program = executor->bound->program;
    Speculation *speculation = atomic_load(&program->tier->speculation);
    size_t index = (size_t)(step - speculation->observing_steps);
    if (executor->vectors && !atomic_exchange(&program->tier->is_claimed, true)) {
        WatchedLookup *lookup = &speculation->lookups[speculation->numbers[index]];
        if (step->op == IR_SHARED_LOAD)
            observe_indices(lookup, step, executor, speculation->target->lanes);
        else
            observe_batch(speculation, lookup, step, executor);
        atomic_store(&speculation->has_seen_lookup, true);
        atomic_store(&program->tier->is_claimed, false);
    }
    return program->steps[index].run(step, executor);
}

Speculation *speculation_create(const KernelProgram *program, const JitTarget *target) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < program->step_count; i++) count += is_lookup(&program->steps[i]);
    Speculation *speculation = count ? memory_zeroed(1, sizeof *speculation + count * sizeof(WatchedLookup)) : NULL;
    if (!speculation) return NULL;

    speculation->program = program;
    speculation->target = target;
    speculation->observing_steps = memory_zeroed(program->step_count, sizeof(KernelStep));
    speculation->plans = (const LookupPlan **)memory_zeroed(program->step_count, sizeof(LookupPlan *));
    speculation->numbers = memory_zeroed(program->step_count, sizeof(uint32_t));
    if (!speculation->observing_steps || !speculation->plans || !speculation->numbers) {
        speculation_free(speculation);
        return NULL;
    }

    for (uint32_t i = 0, loops = 0; i < program->step_count; i++) {
        speculation->observing_steps[i] = program->steps[i];
        loops += (uint32_t)((program->steps[i].op == IR_LOOP) - (program->steps[i].op == IR_END_LOOP));
        if (!is_lookup(&program->steps[i])) continue;
        uint32_t number = speculation->numbers[i] = speculation->lookup_count++;
        speculation->lookups[number] =
            (WatchedLookup){.step = i, .is_in_loop = loops, .plan.number = number, .best = LOOKUP_ALIGNED};
        speculation->observing_steps[i].run = observe;
    }
    return speculation;
}

void speculation_free(Speculation *speculation) {
    if (!speculation) return;
    memory_free(speculation->observing_steps);
    memory_free((void *)speculation->plans);
    memory_free(speculation->numbers);
    memory_free(speculation);
}

const KernelStep *speculation_observe(Speculation *speculation, uint32_t batches) {
    /* The batches that are watching may not have come to a lookup yet. */
    if (!atomic_load(&speculation->has_seen_lookup)) batches += MOST_OBSERVATIONS;
    bool is_done = atomic_load(&speculation->batches) >= batches;
    return is_done || atomic_fetch_add(&speculation->batches, 1) >= batches ? NULL : speculation->observing_steps;
}

/* Whether translate_lookup.c has code for the instruction with this kind of texture and sampler. */
static bool has_code_for(const KernelStep *step, const TextureUnit *unit) {
    uint32_t bytes = unit->texel_bytes;
    if ((bytes != 4 && bytes != 8 && bytes != 16) || unit->srgb) return false;
    if (step->op == IR_READ) return true;

    for (uint32_t axis = 0; axis < 2; axis++)
        if (unit->address[axis] == ADDRESS_MIRROR || unit->address[axis] == ADDRESS_MIRROR_ONCE) return false;
    bool compares = step->wide->operands[IR_SAMPLE_REFERENCE];
    if (compares && !format_stores(&unit->channels[0])) return false;
    if (lookup_gathers(step))
        return compares || format_stores(&unit->channels[step->imm.sample.mode - IR_SAMPLE_GATHER]);
    return step->imm.sample.mode == IR_SAMPLE_LEVEL ? unit->first.is_at_lod_0 : unit->first.is_only_level;
}

static void choose_method(const Speculation *speculation, WatchedLookup *lookup) {
    const KernelStep *step = &speculation->program->steps[lookup->step];
    LookupPlan *plan = &lookup->plan;
    if (step->op == IR_SHARED_LOAD) {
        bool has_runs = lookup->vectors && lookup->broken_increments != 3 && lookup->best && !lookup->is_blamed;
        plan->method = lookup->best = has_runs ? LOOKUP_RUN : LOOKUP_BY_KERNEL;
        plan->increment = lookup->broken_increments & 1;
        return;
    }

    plan->method = lookup->vectors && has_code_for(step, &plan->unit) ? lookup->best : LOOKUP_BY_KERNEL;
    plan->is_linear = is_linear(step, &plan->unit);
    plan->order = IN_QUADS;
    for (LaneOrder order = 0; order < LANE_ORDERS; order++)
        if (lookup->aligned_vectors[order] > lookup->aligned_vectors[plan->order]) plan->order = order;

    for (uint32_t axis = 0; axis < 2; axis++)
        plan->has_weight[axis] = plan->is_linear && (lookup->has_weight[axis] || lookup_gathers(step));

    /* A group of vectors misses if any of them does, so nearly all must fit. */
    const uint32_t enough = lookup->vectors - lookup->vectors / 16;
    if (plan->method == LOOKUP_ALIGNED && lookup->aligned_vectors[plan->order] < enough) plan->method = LOOKUP_NEAR;
    /* The kernel is as quick at blending four colours, and can leave out an axis batch by batch. */
    bool blends_colors = !lookup_gathers(step) && !step->wide->operands[IR_SAMPLE_REFERENCE];
    if (plan->has_weight[0] && plan->has_weight[1] && blends_colors) plan->method = LOOKUP_BY_KERNEL;
    if (plan->method == LOOKUP_ALIGNED) return;
    plan->order = IN_QUADS;
    bool may_be_near = lookup->near_vectors >= enough && plan->unit.texel_bytes == 4;
    if (plan->method == LOOKUP_NEAR && !may_be_near) plan->method = LOOKUP_SCATTERED;

    /* In a loop, the next address may depend on the texel, and only the kernel has enough lanes to hide the wait. */
    bool may_scatter = speculation->target->gathers_texels && !plan->is_linear && !lookup->is_in_loop;
    if (plan->method == LOOKUP_SCATTERED && (!may_scatter || plan->unit.texel_bytes > 8))
        plan->method = LOOKUP_BY_KERNEL;
}

const LookupPlan *const *speculation_plan(Speculation *speculation, bool gives_up) {
    for (WatchedLookup *lookup = speculation->lookups; lookup < speculation->lookups + speculation->lookup_count;
         lookup++) {
        const LookupPlan before = lookup->plan;
        if (gives_up || speculation->round == MOST_ROUNDS) lookup->best = LOOKUP_BY_KERNEL;
        choose_method(speculation, lookup);

        /* If watching again has not explained the misses, they rule the method out. */
        if (lookup->is_blamed && lookup->plan.method && lookup->plan.method == before.method &&
            !memcmp(lookup->plan.has_weight, before.has_weight, sizeof before.has_weight)) {
            lookup->best = before.method - 1;
            choose_method(speculation, lookup);
        }
        lookup->is_blamed = false;
        speculation->plans[lookup->step] = lookup->plan.method ? &lookup->plan : NULL;
    }
    return speculation->plans;
}

void speculation_begin_round(Speculation *speculation) {
    atomic_store(&speculation->running_round, ++speculation->round);
}

uint32_t speculation_name_miss(const Speculation *speculation, const LookupPlan *plan) {
    return plan->number << NUMBER_SHIFT | (speculation->round + 1) << ROUND_SHIFT;
}

/* Lookups of different programs may share a tally, which only delays or hastens a new plan. */
static uint32_t tally_index(const Speculation *speculation, uint32_t number) {
    return (uint32_t)((uintptr_t)speculation / CACHE_LINE * 13 + number) % LOOKUP_TALLIES;
}

uint32_t speculation_tally_offset(const Speculation *speculation, const LookupPlan *plan) {
    return (uint32_t)(tally_index(speculation, plan->number) * sizeof(LookupTally) + offsetof(LookupTally, tries));
}

/* Sends the program back to be watched, unless another worker has done so. The claim that the compiling worker took
 * passes to the one that ends the round. */
static void end_round(Speculation *speculation, uint32_t round, WatchedLookup *blamed) {
    if (!atomic_compare_exchange_strong(&speculation->running_round, &round, 0)) return;
    blamed->is_blamed = true;
    for (uint32_t i = 0; i < speculation->lookup_count; i++) {
        WatchedLookup *lookup = &speculation->lookups[i];
        lookup->observations = 0;
        /* What was seen before counts for little, but is kept for a lookup that this round does not reach. */
        lookup->vectors = DIVIDE_UP(lookup->vectors, 16);
        lookup->near_vectors = DIVIDE_UP(lookup->near_vectors, 16);
        for (LaneOrder order = 0; order < LANE_ORDERS; order++)
            lookup->aligned_vectors[order] = DIVIDE_UP(lookup->aligned_vectors[order], 16);
    }

    ProgramTier *tier = speculation->program->tier;
    atomic_store(&speculation->batches, 0);
    atomic_store(&speculation->has_seen_lookup, false);
    atomic_store(&tier->steps, NULL);
    atomic_store(&tier->is_claimed, false);
}

KERNEL_ABI void speculation_handle_miss(Executor *executor) {
    const KernelProgram *program = executor->bound->program;
    Speculation *speculation = atomic_load_explicit(&program->tier->speculation, memory_order_acquire);
    uint32_t missed = executor->missed_lookup, number = missed >> NUMBER_SHIFT, lanes = speculation->target->lanes;
    uint32_t first_lane = 8 * (uint32_t)(executor->missed_group - (const uint8_t *)executor);

    const KernelStep *step = &program->steps[speculation->lookups[number].step];
    const uint32_t vectors = executor->vectors;
    executor->vectors &= low_bits((missed & low_bits(ROUND_SHIFT)) / lanes) << first_lane / lanes;
    step->run(step, executor);
    executor->vectors = vectors;

    LookupTally *tally = &executor->lookup_tallies[tally_index(speculation, number)];
    tally->debt += MISS_COST;
    tally->debt -= MIN(tally->tries, tally->debt);
    tally->tries = 0;
    if (tally->debt < MOST_DEBT) return;
    tally->debt = 0;
    end_round(speculation, (missed & low_bits(NUMBER_SHIFT)) >> ROUND_SHIFT, &speculation->lookups[number]);
}
