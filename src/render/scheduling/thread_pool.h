/* The worker threads. A job is one function to call for a range of items, such as the tiles of a pass. The workers
 * share a job's items out with an atomic counter, and take the lock only between jobs. Jobs run in the order in which
 * they are submitted. The thread that submits them is worker 0, and works whenever it would otherwise wait. */
#pragma once
#include "base/memory.h"
#include "base/settings.h"
#include "base/system/thread.h"
#include <stdatomic.h>

typedef void JobFunction(void *context, uint32_t item, uint32_t worker);

typedef struct {
    _Alignas(CACHE_LINE) atomic_uint next; /* The first item that no worker has taken. */
    uint32_t end;
    JobFunction *run;
    void *context;
    uint64_t after; /* How many of the pool's jobs must be done before this job starts. */
    uint32_t busy_workers;
} PoolJob;

enum { POOL_JOBS = 128 };
typedef struct ThreadPool ThreadPool;

typedef struct {
    Thread thread;
    ThreadPool *pool;
} PoolThread;

struct ThreadPool {
    PoolJob jobs[POOL_JOBS]; /* A ring buffer, indexed by the job's number. */
    Mutex mutex;
    Condition changed;
    atomic_uint changes;        /* Counts the signals of `changed`, so that a worker can spin without the lock. */
    atomic_uint_least64_t done; /* How many jobs are done. */
    uint64_t submitted;
    uint32_t worker_count;
    uint32_t wanted_workers; /* Falls below worker_count if a thread cannot be started. */
    uint32_t started_workers, sleepers;
    bool stops;
    PoolThread threads[MAX_THREADS];
};

/* Prepares a zeroed pool for `workers` workers. Each thread starts only with the first job that has an item for it. */
void pool_start(ThreadPool *pool, uint32_t workers);
void pool_stop(ThreadPool *pool);

/* Adds a job for the items from `first` up to `end`, and returns a count of jobs to give to pool_wait. With
 * `joins_last`, the job may start before the previous job is done, but each worker still takes items in order. */
uint64_t pool_submit(ThreadPool *pool, JobFunction *run, void *context, uint32_t first, uint32_t end, bool joins_last);
/* Works on jobs until the first `jobs` of them are done. */
void pool_wait(ThreadPool *pool, uint64_t jobs);

static inline void pool_wait_for_all(ThreadPool *pool) { pool_wait(pool, pool->submitted); }

static inline bool pool_has_done(const ThreadPool *pool, uint64_t jobs) {
    return atomic_load_explicit(&pool->done, memory_order_acquire) >= jobs;
}
