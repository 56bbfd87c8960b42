/* Starts the worker threads, shares jobs out among them, and lets them sleep when there are none. */
#include "render/scheduling/thread_pool.h"
#include <assert.h>

/* An idle worker first spins for some tens of microseconds, because the gaps between a frame's jobs are shorter than it
 * takes to sleep and wake. */
enum { SPINS_BEFORE_SLEEP = 2000 };

static bool has_items(const PoolJob *job) { return atomic_load_explicit(&job->next, memory_order_relaxed) < job->end; }

/* Wakes all waiting workers. The lock must be held. */
static void announce(ThreadPool *pool) {
    atomic_fetch_add_explicit(&pool->changes, 1, memory_order_relaxed);
    if (pool->sleepers) condition_wake_all(&pool->changed);
}

/* Waits until another thread calls announce. The lock must be held, and is released meanwhile. */
static void await_change(ThreadPool *pool) {
    unsigned seen = atomic_load_explicit(&pool->changes, memory_order_relaxed);
    mutex_unlock(&pool->mutex);
    for (int i = 0; i < SPINS_BEFORE_SLEEP && atomic_load_explicit(&pool->changes, memory_order_relaxed) == seen; i++)
        cpu_relax();

    mutex_lock(&pool->mutex);
    pool->sleepers++;
    while (atomic_load_explicit(&pool->changes, memory_order_relaxed) == seen)
        condition_wait(&pool->changed, &pool->mutex);
    pool->sleepers--;
}

/* Returns the oldest job that may run and has items left, or null. */
static PoolJob *find_job(ThreadPool *pool) {
    uint64_t done = atomic_load_explicit(&pool->done, memory_order_relaxed);
    for (uint64_t number = done; number < pool->submitted; number++) {
        PoolJob *job = &pool->jobs[number % POOL_JOBS];
        if (job->after > done) break;
        if (has_items(job)) return job;
    }
    return NULL;
}

/* Advances the pool's count of jobs that are done. */
static void count_finished_jobs(ThreadPool *pool) {
    uint64_t before = atomic_load_explicit(&pool->done, memory_order_relaxed), done = before;
    while (done < pool->submitted && !pool->jobs[done % POOL_JOBS].busy_workers &&
           !has_items(&pool->jobs[done % POOL_JOBS]))
        done++;
    if (done == before) return;

    atomic_store_explicit(&pool->done, done, memory_order_release);
    announce(pool);
}

/* Runs a job's items until all are taken. Neighbouring items touch the same memory, so a worker takes several in a run.
 * The runs get shorter towards the job's end, so that all workers finish at about the same time. */
static void run_items(PoolJob *job, uint32_t worker, uint32_t workers) {
    enum { LONGEST_RUN = 16, RUNS_EACH = 8 };
    for (uint32_t item = atomic_load_explicit(&job->next, memory_order_relaxed); item < job->end;) {
        uint32_t run = CLAMP((job->end - item) / (workers * RUNS_EACH), 1, LONGEST_RUN);
        item = atomic_fetch_add_explicit(&job->next, run, memory_order_relaxed);
        for (uint32_t end = MIN(item + run, job->end); item < end; item++) job->run(job->context, item, worker);
    }
}

/* Works on one job until all its items are taken, or waits if there is no job. The lock must be held. */
static void work_or_wait(ThreadPool *pool, uint32_t worker) {
    PoolJob *job = find_job(pool);
    if (!job) {
        await_change(pool);
        return;
    }

    job->busy_workers++;
    uint32_t workers = pool->worker_count;
    mutex_unlock(&pool->mutex);
    run_items(job, worker, workers);

    mutex_lock(&pool->mutex);
    job->busy_workers--;
    count_finished_jobs(pool);
}

static void run_thread(void *argument) {
    PoolThread *thread = argument;
    ThreadPool *pool = thread->pool;
    cpu_enter_float_mode();

    mutex_lock(&pool->mutex);
    while (!pool->stops) work_or_wait(pool, (uint32_t)(thread - pool->threads));
    mutex_unlock(&pool->mutex);
}

void pool_start(ThreadPool *pool, uint32_t workers) {
    assert(workers && workers <= MAX_THREADS);
    pool->worker_count = pool->wanted_workers = workers;
    pool->started_workers = 1;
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

void pool_stop(ThreadPool *pool) {
    mutex_lock(&pool->mutex);
    pool->stops = true;
    announce(pool);
    mutex_unlock(&pool->mutex);

    for (uint32_t i = 1; i < pool->started_workers; i++) thread_join(&pool->threads[i].thread);
}

uint64_t pool_submit(ThreadPool *pool, JobFunction *run, void *context, uint32_t first, uint32_t end, bool joins_last) {
    assert(first <= end && (pool->submitted || !joins_last));
    if (first == end) return pool->submitted;

    start_threads(pool, end - first + 1);
    /* The job that last had this slot of the ring must be done. */
    if (pool->submitted >= POOL_JOBS) pool_wait(pool, pool->submitted - POOL_JOBS + 1);

    mutex_lock(&pool->mutex);
    PoolJob *job = &pool->jobs[pool->submitted % POOL_JOBS];
    atomic_store_explicit(&job->next, first, memory_order_relaxed);
    job->end = end;
    job->run = run;
    job->context = context;
    job->after = joins_last ? pool->jobs[(pool->submitted - 1) % POOL_JOBS].after : pool->submitted;
    uint64_t submitted = ++pool->submitted;
    announce(pool);
    mutex_unlock(&pool->mutex);
    return submitted;
}

void pool_wait(ThreadPool *pool, uint64_t jobs) {
    assert(jobs <= pool->submitted);
    if (pool_has_done(pool, jobs)) return;

    uint32_t mode = cpu_enter_float_mode();
    mutex_lock(&pool->mutex);
    while (!pool_has_done(pool, jobs)) work_or_wait(pool, 0);
    mutex_unlock(&pool->mutex);
    cpu_restore_float_mode(mode);
}
