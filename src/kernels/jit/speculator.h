/* What watch_lookups.c, plan_lookups.c and misses.c know of a program's lookups. See speculation.h. */
#pragma once
#include "kernels/jit/speculation.h"

enum { MOST_ROUNDS = 5 }; /* How often a program is compiled with lookups. */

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

static inline bool lookup_is_linear(const KernelStep *step, const TextureUnit *unit) {
    return step->op == IR_SAMPLE && (lookup_gathers(step) || unit->linear_magnify);
}
