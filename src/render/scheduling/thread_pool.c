/* Starts the worker threads, releases each job when those before it are done, shares its items out, and lets the
 * threads sleep when there are none. */
#include "render/scheduling/thread_pool.h"
#include <assert.h>

enum {
    /* An idle worker first spins for some tens of microseconds, because the gaps between a frame's jobs are shorter
     * than it takes to sleep and wake. */
    SPINS_BEFORE_SLEEP = 2000,
    /* Neighbouring items touch the same memory, so a worker takes several in a run. The runs get shorter towards the
     * job's end, so that all workers finish at about the same time. */
    LONGEST_RUN = 16,
    RUNS_FOR_EACH_WORKER = 8,
};

static uint64_t slot_bit(uint32_t slot) { return (uint64_t)1 << slot; }
static uint32_t lowest_slot(uint64_t slots) { return (uint32_t)__builtin_ctzll(slots); }
static uint64_t rotate_left(uint64_t bits, uint32_t count) { return bits << count % 64 | bits >> (64 - count) % 64; }

/* Tells of a change that `wanted` threads should look at. Those that spin see it by themselves. */
static void signal_raise(Signal *signal, uint32_t wanted) {
    atomic_fetch_add(&signal->changes, 1);
    uint32_t spinners = atomic_load(&signal->spinners), sleepers = atomic_load(&signal->sleepers);
    if (!sleepers || wanted <= spinners) return;

    mutex_lock(&signal->mutex);
    mutex_unlock(&signal->mutex);
    if (wanted - spinners >= sleepers)
        condition_wake_all(&signal->changed);
    else
        for (uint32_t i = spinners; i < wanted; i++) condition_wake_one(&signal->changed);
}

/* Waits until the signal's count of changes is no longer `seen`. */
static void signal_wait(Signal *signal, unsigned seen) {
    atomic_fetch_add(&signal->spinners, 1);
    for (int i = 0; i < SPINS_BEFORE_SLEEP && atomic_load_explicit(&signal->changes, memory_order_relaxed) == seen; i++)
        cpu_relax();
    atomic_fetch_sub(&signal->spinners, 1);
    if (atomic_load(&signal->changes) != seen) return;

    mutex_lock(&signal->mutex);
    atomic_fetch_add(&signal->sleepers, 1);
    while (atomic_load(&signal->changes) == seen) condition_wait(&signal->changed, &signal->mutex);
    atomic_fetch_sub(&signal->sleepers, 1);
    mutex_unlock(&signal->mutex);
}

/* Takes away some of a job's blockers. If they were the last, this offers its items and returns their number. */
static uint32_t unblock(ThreadPool *pool, uint32_t index, uint32_t count) {
    JobSlot *slot = &pool->slots[index];
    if (atomic_fetch_sub(&slot->blockers, count) > count) return 0;

    /* The bit is set first, because whoever takes the last item clears it. */
    uint32_t first = slot->job.first, end = slot->job.end;
    atomic_fetch_or(&pool->ready, slot_bit(index));
    atomic_store(&slot->items, (uint64_t)end << 32 | first);
    return MIN(end - first, MAX_THREADS);
}

/* Tells the jobs that wait for an event of the job in a slot that it has happened. Returns how many items that frees.
 */
static uint32_t announce(ThreadPool *pool, uint32_t index, JobEvent event) {
    uint32_t items = 0;
    uint64_t waiting = atomic_fetch_or(&pool->slots[index].waiting[event], slot_bit(index));
    for (; waiting; waiting &= waiting - 1) items += unblock(pool, lowest_slot(waiting), 1);
    return items;
}

static void finish_job(ThreadPool *pool, uint32_t index, uint32_t worker) {
    const Job *job = &pool->slots[index].job;
    if (job->finish) job->finish(job->context, worker);

    /* A thread of the pool goes on to take one of the freed items itself. */
    uint32_t items = announce(pool, index, JOB_DONE);
    atomic_fetch_and(&pool->unfinished, ~slot_bit(index));
    if (items) signal_raise(&pool->for_threads, items - (worker != 0));
    if (worker) signal_raise(&pool->for_submitter, 1);
}

/* Takes a run of items from a slot, and returns how many. The slot may have got another job since the caller chose it,
 * which does no harm, as it offers items only once that job may start. */
static uint32_t take_run(ThreadPool *pool, uint32_t index, uint32_t *first) {
    JobSlot *slot = &pool->slots[index];
    uint64_t items = atomic_load_explicit(&slot->items, memory_order_relaxed);
    uint32_t next = (uint32_t)items, end = (uint32_t)(items >> 32);
    if (next >= end) return 0;

    uint32_t length = CLAMP((end - next) / (pool->worker_count * RUNS_FOR_EACH_WORKER), 1, LONGEST_RUN);
    items = atomic_fetch_add(&slot->items, length);
    *first = next = (uint32_t)items;
    end = (uint32_t)(items >> 32);
    if (next >= end) return 0;
    if (end - next > length) return length;

    atomic_fetch_and(&pool->ready, ~slot_bit(index));
    uint32_t freed = announce(pool, index, JOB_TAKEN);
    if (freed) {
        signal_raise(&pool->for_threads, freed);
        signal_raise(&pool->for_submitter, 1);
    }
    return end - next;
}

/* The submitting thread stops work when the slots that it waits for are done, and the others when they must pause. */
static bool must_stop(const ThreadPool *pool, uint32_t worker) {
    return worker ? atomic_load(&pool->pauses) : !(atomic_load(&pool->unfinished) & pool->awaited);
}

/* Runs a job's items until all are taken, or until the worker must stop. Returns whether it ran any. */
static bool run_items(ThreadPool *pool, uint32_t index, uint32_t worker) {
    JobSlot *slot = &pool->slots[index];
    uint32_t total = 0;
    for (uint32_t first, count; (count = take_run(pool, index, &first));) {
        uint32_t acting = UNLIKELY(pool->trace.is_on) ? pool->trace.runs++ % pool->worker_count : worker;
        for (uint32_t i = 0; i < count; i++) slot->job.run(slot->job.context, first + i, acting);
        if (UNLIKELY(pool->trace.is_on))
            trace_run(&pool->trace, pool->submitted - (pool->submitted - index) % POOL_JOBS);
        total += count;
        if (must_stop(pool, worker)) break;
    }

    if (total && atomic_fetch_sub(&slot->unfinished_items, total) == total) finish_job(pool, index, worker);
    return total;
}

/* Works on the oldest job that has items. Returns false if there is none. */
static bool work(ThreadPool *pool, uint32_t worker) {
    uint32_t oldest = atomic_load_explicit(&pool->oldest_slot, memory_order_relaxed);
    for (uint64_t ready = rotate_left(atomic_load(&pool->ready), POOL_JOBS - oldest); ready; ready &= ready - 1)
        if (run_items(pool, (oldest + lowest_slot(ready)) % POOL_JOBS, worker)) return true;
    return false;
}

static void run_thread(void *argument) {
    PoolThread *thread = argument;
    ThreadPool *pool = thread->pool;
    uint32_t worker = (uint32_t)(thread - pool->threads);
    cpu_place_thread(worker);
    cpu_enter_float_mode();

    for (;;) {
        unsigned seen = atomic_load(&pool->for_threads.changes);
        if (atomic_load(&pool->stops)) return;
        if (atomic_load(&pool->pauses)) fork_wait();

        mutex_lock(&thread->is_working);
        bool has_worked = work(pool, worker);
        mutex_unlock(&thread->is_working);
        if (!has_worked) signal_wait(&pool->for_threads, seen);
    }
}

void pool_start(ThreadPool *pool, uint32_t workers, atomic_bool *has_lost_jobs) {
    assert(workers && workers <= MAX_THREADS);
    pool->worker_count = pool->wanted_workers = workers;
    pool->trace.is_on = settings()->traces;
    if (pool->trace.is_on) pool->wanted_workers = 1;
    pool->started_workers = 1;
    pool->has_lost_jobs = has_lost_jobs;
    fork_watch_pool(pool);
}

static void start_threads(ThreadPool *pool, uint32_t workers) {
    while (pool->started_workers < MIN(workers, pool->wanted_workers)) {
        PoolThread *thread = &pool->threads[pool->started_workers];
        thread->pool = pool;
        if (thread_start(&thread->thread, run_thread, thread)) {
            pool->started_workers++;
        } else {
            pool->wanted_workers = pool->started_workers;
            log_error("a thread could not be started, so %u will draw", pool->started_workers);
        }
    }
}

/* If the process is exiting and has ended the threads, gives up their jobs, and the locks that they may have held. */
static void check_for_exit(ThreadPool *pool) {
    if (pool->wanted_workers == 1 || LIKELY(!thread_is_last_survivor())) return;

    pool->wanted_workers = 1;
    if (pool->started_workers == 1) return;
    pool->started_workers = 1;
    if (atomic_exchange(&pool->unfinished, 0)) atomic_store(pool->has_lost_jobs, true);
    atomic_store(&pool->ready, 0);
    for (uint32_t i = 0; i < POOL_JOBS; i++) atomic_store(&pool->slots[i].items, 0);
    atomic_store(&pool->for_threads.sleepers, 0);
}

void pool_stop(ThreadPool *pool) {
    check_for_exit(pool);
    pool_wait(pool, pool_all_jobs(pool));
    fork_forget_pool(pool);
    if (pool->trace.is_on) trace_print(&pool->trace);

    atomic_store(&pool->stops, true);
    signal_raise(&pool->for_threads, MAX_THREADS);
    for (uint32_t i = 1; i < pool->started_workers; i++) thread_join(&pool->threads[i].thread);
}

/* Returns the slots of those jobs that are not done. */
static uint64_t unfinished_slots(const ThreadPool *pool, JobSet jobs) {
    assert(jobs.last <= pool->submitted);
    uint64_t slots = rotate_left(job_set_bits_up_to(jobs, pool->submitted), (pool->submitted + 1) % POOL_JOBS);
    return slots ? slots & atomic_load(&pool->unfinished) : 0;
}

bool pool_has_done(const ThreadPool *pool, JobSet jobs) { return !unfinished_slots(pool, jobs); }

void pool_wait(ThreadPool *pool, JobSet jobs) {
    if (UNLIKELY(pool->trace.is_on) && jobs.last) trace_wait(&pool->trace, pool->submitted, jobs);
    pool->awaited = unfinished_slots(pool, jobs);
    if (!pool->awaited) return;

    check_for_exit(pool);
    uint32_t mode = cpu_enter_float_mode();
    for (;;) {
        unsigned seen = atomic_load(&pool->for_submitter.changes);
        if (must_stop(pool, 0)) break;
        if (!work(pool, 0)) signal_wait(&pool->for_submitter, seen);
    }
    cpu_restore_float_mode(mode);
    if (UNLIKELY(pool->trace.is_on)) trace_print(&pool->trace);
}

bool pool_help(ThreadPool *pool) {
    check_for_exit(pool);
    pool->awaited = 0;
    uint32_t mode = cpu_enter_float_mode();
    bool has_worked = work(pool, 0);
    cpu_restore_float_mode(mode);
    return has_worked;
}

/* Makes the job in a slot wait for an event of each of `others`. Returns how many of the events are yet to happen. */
static uint32_t subscribe(ThreadPool *pool, uint32_t index, uint64_t others, JobEvent event) {
    uint32_t count = 0;
    for (; others; others &= others - 1) {
        uint32_t other = lowest_slot(others);
        count += !(atomic_fetch_or(&pool->slots[other].waiting[event], slot_bit(index)) & slot_bit(other));
    }
    return count;
}

JobSet pool_submit(ThreadPool *pool, const Job *job) {
    enum { MOST_BLOCKERS = JOB_EVENTS * POOL_JOBS };
    assert(job->first < job->end && job->end <= INT32_MAX);
    check_for_exit(pool);
    if (pool->submitted >= POOL_JOBS) pool_wait(pool, job_set_of(pool->submitted + 1 - POOL_JOBS));
    if (UNLIKELY(pool->started_workers < pool->wanted_workers))
        start_threads(pool, job->end - job->first + 1 + (uint32_t)__builtin_popcountll(atomic_load(&pool->ready)));

    if (UNLIKELY(pool->trace.is_on)) trace_submit(&pool->trace, pool->submitted, job->name, job->after, job->behind);
    uint64_t after = unfinished_slots(pool, job->after), behind = unfinished_slots(pool, job->behind);
    uint32_t index = ++pool->submitted % POOL_JOBS;
    JobSlot *slot = &pool->slots[index];
    slot->job = *job;
    atomic_store_explicit(&slot->unfinished_items, job->end - job->first, memory_order_relaxed);
    for (JobEvent event = 0; event < JOB_EVENTS; event++)
        atomic_store_explicit(&slot->waiting[event], 0, memory_order_relaxed);
    atomic_store_explicit(&pool->oldest_slot, (index + 1) % POOL_JOBS, memory_order_relaxed);

    /* The job has more blockers than it can need, until it is known how many it does. */
    atomic_store_explicit(&slot->blockers, MOST_BLOCKERS, memory_order_relaxed);
    atomic_fetch_or(&pool->unfinished, slot_bit(index));
    uint32_t blockers = subscribe(pool, index, after, JOB_DONE) + subscribe(pool, index, behind, JOB_TAKEN);
    uint32_t items = unblock(pool, index, MOST_BLOCKERS - blockers);
    if (items) signal_raise(&pool->for_threads, items);
    return job_set_of(pool->submitted);
}
