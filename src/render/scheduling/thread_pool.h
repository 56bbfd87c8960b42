/* The worker threads. A job is a range of items that they share out; jobs run one after another. The lock is taken
 * once for each job, never for an item. The thread that submits is worker 0, and works whenever it would wait. */
#pragma once
#include "base/memory.h"
#include "base/settings.h"
#include "base/system/thread.h"
#include <stdatomic.h>

typedef void JobFunction(void *context, uint32_t item, uint32_t worker);

typedef struct {
    _Alignas(CACHE_LINE) atomic_uint next;
    uint32_t end;
    JobFunction *run;
    void *context;
    uint64_t after; /* How many jobs must be done before it starts. */
    uint32_t busy_workers;
} PoolJob;

enum { POOL_JOBS = 128 };
typedef struct ThreadPool ThreadPool;

typedef struct {
    Thread thread;
    ThreadPool *pool;
} PoolThread;

struct ThreadPool {
    PoolJob jobs[POOL_JOBS];
    Mutex mutex;
    Condition changed;
    atomic_uint changes; /* Lets a worker watch for news without the lock. */
    atomic_uint_least64_t done;
    uint64_t submitted;
    uint32_t worker_count, wanted_workers, started_workers, sleepers;
    bool stops;
    PoolThread threads[MAX_THREADS];
};

/* On a zeroed pool. Threads start with the first job that could use them. */
void pool_start(ThreadPool *pool, uint32_t workers);
void pool_stop(ThreadPool *pool);

/* Returns the count of jobs that will have been done once this one is. If `joins_last`, it may run beside the last job,
 * but each worker still takes items in order. */
uint64_t pool_submit(ThreadPool *pool, JobFunction *run, void *context, uint32_t first, uint32_t end, bool joins_last);
void pool_wait(ThreadPool *pool, uint64_t jobs);

static inline bool pool_has_done(const ThreadPool *pool, uint64_t jobs) {
    return atomic_load_explicit(&pool->done, memory_order_acquire) >= jobs;
}
