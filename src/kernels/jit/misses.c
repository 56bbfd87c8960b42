/* Takes the misses of planned lookups, and has a program watched again when they cost too much. See speculation.h. */
#include "kernels/jit/speculator.h"

enum {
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
