/* Watches a hot program's lookups, plans their machine code, and takes their misses. See speculation.h. */
#include "kernels/jit/speculation.h"
#include "kernels/jit/trace.h"
#include "kernels/texel_formulas.h"

enum {
    MOST_OBSERVATIONS = 128, /* Of one lookup in one round. */
    MOST_ROUNDS = 5,         /* How often a program is compiled with lookups. */
    /* A miss loses about as much time as this many hits gain. A lookup is planned again once its losses reach
     * MOST_DEBT, which is more than the misses along the top of a large picture. */
    MISS_COST = 5,
    MOST_DEBT = 1 << 15,
    /* What a whole batch loses if it finds another kind of texture, or comes to a lookup that was not watched. */
    BATCH_COST = 100,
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
    uint32_t observations, vectors, same_vectors, near_vectors, aligned_vectors[LANE_ORDERS];
    bool has_weight[3], has_levels;
    uint32_t broken_increments; /* For plain words, a bit for each increment that some vector did not keep to. */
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
    if (lookup_reads_words(step)) return true;
    if (step->op != IR_READ && (step->op != IR_SAMPLE || step->imm.sample.mode == IR_SAMPLE_QUERY_LOD)) return false;
    const IrDimension dimension = lookup_dimension(step);
    return dimension == IR_TEXTURE_2D || dimension == IR_TEXTURE_2D_ARRAY || dimension == IR_TEXTURE_3D ||
           (dimension == IR_TEXTURE_MULTISAMPLED && step->op == IR_READ);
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
    uint32_t word = operand_in_lane(step, executor, lookup_coordinate_operand(step, axis), lane);
    if (step->op == IR_READ) return (int32_t)(word << FRACTION_BITS);

    float u = float_of_bits(word);
    if (!(u > -256 && u < 256)) u = 0;
    if (axis == AXIS_LAYER) return (int32_t)(u + 0.5f) * FRACTION_ONE;
    float texels = u * (float)unit->first.size[axis];
    int32_t fixed = (int32_t)(texels * FRACTION_ONE + (texels < 0 ? -0.5f : 0.5f));
    return is_linear(step, unit) ? fixed - FRACTION_ONE / 2 : fixed;
}

static void observe_vector(WatchedLookup *lookup, const KernelStep *step, const Executor *executor, uint32_t first,
                           uint32_t lanes) {
    uint32_t orders = low_bits(LANE_ORDERS);
    bool is_same = true, is_near = true;
    const TexelAxis axes[3] = {AXIS_X, AXIS_Y, lookup_third_axis(step)};
    for (uint32_t i = 0; i < (axes[2] ? 3 : 2); i++) {
        int32_t origin = fixed_coordinate(step, executor, axes[i], first) >> FRACTION_BITS;
        for (uint32_t lane = 0; lane < lanes; lane++) {
            int32_t fixed = fixed_coordinate(step, executor, axes[i], first + lane);
            lookup->has_weight[i] |= fixed % FRACTION_ONE != 0;
            uint32_t place = (uint32_t)((fixed >> FRACTION_BITS) - origin);
            is_same &= !place;
            is_near &= place <= lane_position(IN_QUADS, i, lanes - 1);
            FOR_EACH_BIT (order, orders) orders ^= (uint32_t)(place != lane_position(order, i, lane)) << order;
        }
    }
    for (uint32_t lane = 0; lane < lanes && lookup_names_level(step, &lookup->plan.unit); lane++) {
        const uint32_t level = operand_in_lane(step, executor, lookup_level_operand(step), first + lane);
        const float lod = step->op == IR_SAMPLE ? float_of_bits(level) : 0;
        lookup->has_levels |= level != 0;
        if (lookup->plan.unit.mip_filter == MIP_LINEAR && lod > 0 && lod < TEXTURE_LEVELS && lod != (float)(int32_t)lod)
            lookup->best = LOOKUP_BY_KERNEL;
    }
    lookup->vectors++;
    lookup->same_vectors += is_same;
    lookup->near_vectors += is_near;
    FOR_EACH_BIT (order, orders) lookup->aligned_vectors[order]++;
}

static void observe_indices(WatchedLookup *lookup, const KernelStep *step, const Executor *executor, uint32_t lanes) {
    lookup->vectors = 1;
    if (step->op != IR_SHARED_LOAD) lookup->broken_increments |= 2;
    FOR_EACH_BIT (vector, lookup->broken_increments == 3 ? 0 : executor->vectors) {
        uint32_t first = operand_in_lane(step, executor, OPERAND_A, vector * lanes);
        for (uint32_t lane = 1; lane < lanes; lane++) {
            uint32_t distance = operand_in_lane(step, executor, OPERAND_A, vector * lanes + lane) - first;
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
}

static KERNEL_ABI const KernelStep *observe(const KernelStep *step, Executor *executor) {
    const KernelProgram *program = executor->bound->program;
    Speculation *speculation = atomic_load(&program->tier->speculation);
    size_t index = (size_t)(step - speculation->observing_steps);
    if (executor->vectors && !atomic_exchange(&program->tier->is_claimed, true)) {
        WatchedLookup *lookup = &speculation->lookups[speculation->numbers[index]];
        if (lookup_reads_words(step))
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

    uint32_t channels = 0;
    for (uint32_t i = 0; i < 4; i++) channels += step->wide->results[i] && format_stores(&plan->unit.channels[i]);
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
    plan->is_linear = is_linear(step, &plan->unit);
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

static bool has_texture_plan(const Speculation *speculation, const WatchedLookup *lookup) {
    return lookup->plan.method && !lookup_reads_words(&speculation->program->steps[lookup->step]);
}

static const TextureUnit *planned_unit(const Speculation *speculation, const WatchedLookup *lookup,
                                       const Executor *executor) {
    return &executor->bound->units[lookup_unit(&speculation->program->steps[lookup->step])];
}

/* Sends the program back to be watched, unless another worker has done so. The claim that the compiling worker took
 * passes to the one that ends the round. */
static void end_round(Speculation *speculation, uint32_t round, Executor *executor) {
    if (!atomic_compare_exchange_strong(&speculation->running_round, &round, 0)) return;
    for (uint32_t i = 0; i < speculation->lookup_count; i++) {
        WatchedLookup *lookup = &speculation->lookups[i];
        if (has_texture_plan(speculation, lookup) &&
            planned_unit(speculation, lookup, executor)->first.key != lookup->plan.unit.first.key)
            lookup->best = LOOKUP_BY_KERNEL;

        /* The taps of a filter mostly miss together, and are all planned again at once. */
        LookupTally *tally = &executor->lookup_tallies[tally_index(speculation, i)];
        lookup->is_blamed = tally->debt - MIN(tally->tries, tally->debt) >= MOST_DEBT / 4;
        *tally = (LookupTally){0};

        lookup->observations = 0;
        /* What was seen before counts for little, but is kept for a lookup that this round does not reach. */
        lookup->vectors = DIVIDE_UP(lookup->vectors, 16);
        lookup->same_vectors = DIVIDE_UP(lookup->same_vectors, 16);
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

/* Charges the lookup that speculation_name_miss has named. */
static void add_debt(Speculation *speculation, Executor *executor, uint32_t missed, uint32_t cost) {
    LookupTally *tally = &executor->lookup_tallies[tally_index(speculation, missed >> NUMBER_SHIFT)];
    tally->debt += cost;
    tally->debt -= MIN(tally->tries, tally->debt);
    tally->tries = 0;
    if (tally->debt < MOST_DEBT) return;
    end_round(speculation, (missed & low_bits(NUMBER_SHIFT)) >> ROUND_SHIFT, executor);
    tally->debt = 0;
}

/* The words that speculation_list_keys appends for each unit. */
enum { KEY_UNIT, KEY_VALUE, KEY_MISS, KEY_WORDS };

void speculation_list_keys(const Speculation *speculation, Arena *arena, JitWords *words) {
    uint32_t *listed = ARENA_NEW(arena, uint32_t, speculation->program->unit_count);
    for (uint32_t i = 0; i < speculation->lookup_count; i++) {
        const WatchedLookup *lookup = &speculation->lookups[i];
        if (!has_texture_plan(speculation, lookup)) continue;
        const uint32_t unit = lookup_unit(&speculation->program->steps[lookup->step]),
                       key = lookup->plan.unit.first.key;
        if (listed[unit] == key) continue;
        listed[unit] = key;
        const uint32_t entry[KEY_WORDS] = {unit, key, speculation_name_miss(speculation, &lookup->plan)};
        for (uint32_t j = 0; j < KEY_WORDS; j++) ARENA_PUSH(arena, *words, entry[j]);
    }
}

KERNEL_ABI const KernelStep *speculation_check_units(const KernelStep *step, Executor *executor) {
    const BoundProgram *bound = executor->bound;
    for (const uint32_t *entry = step->constants; entry < step->constants + step->imm.count; entry += KEY_WORDS) {
        if (bound->units[entry[KEY_UNIT]].first.key == entry[KEY_VALUE]) continue;
        add_debt(atomic_load(&bound->program->tier->speculation), executor, entry[KEY_MISS], BATCH_COST);
        return bound->program->steps;
    }
    return step + 1;
}

/* Runs a lookup that no watched batch came to. The step's `result`, which a lookup does not use, names the miss. */
static KERNEL_ABI const KernelStep *run_unwatched(const KernelStep *step, Executor *executor) {
    const KernelProgram *program = executor->bound->program;
    Speculation *speculation = atomic_load_explicit(&program->tier->speculation, memory_order_acquire);
    add_debt(speculation, executor, step->result, BATCH_COST);
    return program->steps[speculation->lookups[step->result >> NUMBER_SHIFT].step].run(step, executor);
}

void speculation_mark_unwatched(const Speculation *speculation, KernelStep *steps) {
    for (uint32_t i = 0; i < speculation->lookup_count && speculation->round < MOST_ROUNDS / 2; i++) {
        const WatchedLookup *lookup = &speculation->lookups[i];
        KernelStep *step = &steps[lookup->step];
        if (lookup->vectors || lookup->best == LOOKUP_BY_KERNEL || lookup_reads_words(step)) continue;
        step->run = run_unwatched;
        step->result = speculation_name_miss(speculation, &lookup->plan);
    }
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
    add_debt(speculation, executor, missed, MISS_COST);
}
