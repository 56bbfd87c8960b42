/* Shares strands out among the workers, and carries out their turns in order. strands.h describes the scheme. */
#include "kernels/jit/jit.h"
#include "render/renderer.h"

/* A worker with nothing to do spins for some tens of microseconds, and then looks again after each short sleep. */
enum { SPINS_BEFORE_SLEEP = 1000, SLEEP_NANOSECONDS = 50000 };

static uint64_t bit_of(uint32_t strand) { return (uint64_t)1 << strand; }

/* Returns the first strand of a mask that is not empty, going round from `start`. */
static uint32_t first_from(uint64_t mask, uint32_t start) {
    uint64_t later = mask >> start << start;
    return (uint32_t)__builtin_ctzll(later ? later : mask);
}

void batch_resume(Executor *batch, Worker *worker) {
    const KernelStep *step = batch->after_barrier;
    batch->after_barrier = NULL;
    batch->deadline = worker->executor.deadline;
    if (step) jit_run_steps(step, batch);

    worker->executor.deadline = batch->deadline;
    worker->executor.loops_forever |= batch->loops_forever;
}

static bool try_to_lock(StrandSet *set) {
    return !atomic_load_explicit(&set->is_locked, memory_order_relaxed) &&
           !atomic_exchange_explicit(&set->is_locked, true, memory_order_acquire);
}

static void unlock(StrandSet *set) { atomic_store_explicit(&set->is_locked, false, memory_order_release); }

/* Carries out turns until one falls to a strand that is not waiting for it yet. */
static void carry_out_turns(StrandSet *set, Worker *worker) {
    if (!atomic_load(&set->waiting) || !try_to_lock(set)) return;

    /* A waiting strand cannot finish, so `unfinished`, which is read second, includes all of `waiting`. */
    uint64_t waiting = atomic_load(&set->waiting), unfinished = atomic_load(&set->unfinished), served = 0;
    while (waiting) {
        uint32_t index = first_from(unfinished, set->turn);
        if (!(waiting & bit_of(index))) break;

        if (set->strands[index].waiting) batch_resume(set->strands[index].waiting, worker);
        waiting &= ~bit_of(index);
        served |= bit_of(index);
        set->turn = (index + 1) % MOST_STRANDS;
    }

    if (served) {
        atomic_fetch_and(&set->waiting, ~served);
        atomic_fetch_or(&set->ready, served);
    }
    unlock(set);
}

/* Runs one of the strands that are ready, or returns false if there is none. A worker prefers the strands in `own`,
 * whose registers are likely to be in its cache, and goes round them from `*next` on. */
static bool run_one(Renderer *renderer, Worker *worker, uint64_t own, uint32_t *next) {
    StrandSet *set = &renderer->strands;
    uint64_t ready = atomic_load(&set->ready);
    uint32_t index;
    do {
        if (!ready) return false;
        index = first_from(ready & own ? ready & own : ready, *next);
    } while (!atomic_compare_exchange_weak(&set->ready, &ready, ready & ~bit_of(index)));
    *next = (index + 1) % MOST_STRANDS;

    Strand *strand = &set->strands[index];
    strand->waiting = NULL;
    bool goes_on = !render_is_lost(renderer) && set->run(set->context, strand, worker);
    strand->has_started = true;
    worker_check_for_endless_shader(renderer, worker);

    if (goes_on)
        atomic_fetch_or(&set->waiting, bit_of(index));
    else
        atomic_fetch_and(&set->unfinished, ~bit_of(index));
    return true;
}

void strands_help_until(Renderer *renderer, Worker *worker, bool (*is_over)(const void *context), const void *context) {
    uint64_t own = 0;
    for (uint32_t i = 0; i < MOST_STRANDS; i++)
        if (renderer->workers[i % renderer->worker_count] == worker) own |= bit_of(i);

    worker->executor.deadline = 0;
    for (uint32_t next = 0, spins = 0; !is_over(context);) {
        carry_out_turns(&renderer->strands, worker);
        if (run_one(renderer, worker, own, &next))
            spins = 0;
        else if (++spins < SPINS_BEFORE_SLEEP)
            cpu_relax();
        else
            thread_sleep(SLEEP_NANOSECONDS);
    }
}

bool strands_prepare(StrandSet *set, uint32_t count, size_t bytes) {
    assert(count && count <= MOST_STRANDS && !atomic_load(&set->unfinished));
    bytes = ALIGN_UP(bytes, CACHE_LINE);
    if (bytes > SIZE_MAX / 2 / count) return false;
    if (count * bytes > set->capacity) {
        memory_free_aligned(set->memory);
        set->memory = memory_zeroed_aligned(count * bytes);
        set->capacity = set->memory ? count * bytes : 0;
        if (!set->memory) return false;
    }

    set->count = count;
    for (uint32_t i = 0; i < count; i++) set->strands[i] = (Strand){.memory = set->memory + i * bytes};
    return true;
}

static bool all_have_finished(const void *set) { return !atomic_load(&((const StrandSet *)set)->unfinished); }

void strands_run(Renderer *renderer, Worker *worker, StrandFunction *run, const void *context) {
    StrandSet *set = &renderer->strands;
    set->run = run;
    set->context = context;
    while (!try_to_lock(set)) cpu_relax();
    set->turn = 0;
    unlock(set);

    uint64_t all = UINT64_MAX >> (MOST_STRANDS - set->count);
    atomic_store(&set->unfinished, all);
    atomic_store(&set->ready, all);
    strands_help_until(renderer, worker, all_have_finished, set);
}
