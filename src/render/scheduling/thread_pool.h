/* The worker threads, and the graph of jobs that they run. A job is one function to call for a range of items, such as
 * the tiles of a pass. It starts as soon as the jobs that it names are done, so unrelated jobs overlap. Workers take
 * items from the oldest job that has any, with atomic operations alone. A lock is taken only to sleep and to wake.
 *
 * One thread at a time submits jobs. It is worker 0, and works whenever it would otherwise wait. */
#pragma once
#include "base/memory.h"
#include "base/settings.h"
#include "base/system/thread.h"
#include "render/scheduling/trace.h"
#include <stdatomic.h>

typedef void JobFunction(void *context, uint32_t item, uint32_t worker);

typedef struct {
    const char *name; /* One word, for traces. */
    JobFunction *run;
    void *context;
    uint32_t first, end; /* The items, of which there must be some. They are taken in ascending order. */
    JobSet after;        /* The jobs that must be done before this one starts. */
    JobSet behind;       /* The jobs whose items must all have been taken, but need not be done. */
    /* If this is set, the worker that completes the last item calls it, before the job counts as done. */
    void (*finish)(void *context, uint32_t worker);
} Job;

/* What a job can wait for in another. */
typedef enum { JOB_TAKEN, JOB_DONE, JOB_EVENTS } JobEvent;

/* A submitted job. Its slot is its number modulo POOL_JOBS, and a mask of slots has a bit for each. */
typedef struct {
    /* The next item to take in the low half, and the end in the high half. None is left until the job may start. */
    _Alignas(CACHE_LINE) atomic_uint_least64_t items;
    _Alignas(CACHE_LINE) atomic_uint unfinished_items;
    atomic_uint blockers; /* How many events the job still waits for. */
    /* For each event, the slots that wait for it. The job's own bit says that the event has happened. */
    _Alignas(8) atomic_uint_least64_t waiting[JOB_EVENTS];
    Job job;
} JobSlot;

/* Lets threads wait until something has changed. They spin for a while before they sleep. */
typedef struct {
    _Alignas(CACHE_LINE) atomic_uint changes;
    _Alignas(CACHE_LINE) atomic_uint spinners;
    atomic_uint sleepers;
    Mutex mutex;
    Condition changed;
} Signal;

typedef struct ThreadPool ThreadPool;

typedef struct {
    _Alignas(CACHE_LINE) Mutex is_working; /* The thread holds this while it runs items. Only fork.c contends for it. */
    Thread thread;
    ThreadPool *pool;
} PoolThread;

struct ThreadPool {
    JobSlot slots[POOL_JOBS];
    _Alignas(CACHE_LINE) atomic_uint_least64_t ready; /* The slots that have items to take. */
    atomic_uint_least64_t unfinished;                 /* The slots whose jobs are not done. */
    atomic_uint oldest_slot;                          /* The slot that the next job will get. */
    Signal for_threads, for_submitter;

    _Alignas(CACHE_LINE) atomic_bool stops;
    atomic_bool pauses; /* The process is about to fork. */
    uint32_t worker_count;
    Trace trace;

    /* Only the submitting thread uses the rest. */
    _Alignas(CACHE_LINE) uint64_t submitted;
    uint32_t wanted_workers; /* Falls below worker_count if a thread cannot be started. */
    uint32_t started_workers;
    uint64_t awaited; /* The slots that it is waiting for. */
    atomic_bool *has_lost_jobs;
    ThreadPool *next; /* In fork.c's list. */
    PoolThread threads[MAX_THREADS];
};

/* Prepares a zeroed pool for `workers` workers. Each thread starts only when there is first an item for it.
 * `*has_lost_jobs` is set if jobs are given up, because the process is exiting and has ended the threads. */
void pool_start(ThreadPool *pool, uint32_t workers, atomic_bool *has_lost_jobs);
/* Completes all jobs, and ends the threads. */
void pool_stop(ThreadPool *pool);

/* Adds a job, and returns the set of just that job. */
JobSet pool_submit(ThreadPool *pool, const Job *job);
bool pool_has_done(const ThreadPool *pool, JobSet jobs);
/* Works on any jobs until the given ones are done. */
void pool_wait(ThreadPool *pool, JobSet jobs);

/* Runs one run of any job's items. Returns false if there is none to take. */
bool pool_help(ThreadPool *pool);

static inline JobSet pool_all_jobs(const ThreadPool *pool) { return (JobSet){pool->submitted, UINT64_MAX}; }

/* fork.c */

/* These two add a pool to, and remove it from, the pools that survive a fork. */
void fork_watch_pool(ThreadPool *pool);
void fork_forget_pool(ThreadPool *pool);
/* Sleeps until the fork for which a pool has been paused is over. */
void fork_wait(void);
