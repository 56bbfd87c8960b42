/* Lets a device be used in the child of a fork, which has none of its parent's threads. Before the fork, every worker
 * completes the items that it has taken and pauses. The child is then left with whole jobs and untaken items, and
 * starts threads of its own with its next job. */
#include "render/scheduling/thread_pool.h"

#ifdef _WIN32
void fork_watch_pool(ThreadPool *pool) { (void)pool; }
void fork_forget_pool(ThreadPool *pool) { (void)pool; }
void fork_wait(void) {}
#else
static Mutex mutex; /* Guards the list, and is held throughout a fork. */
static ThreadPool *first_pool;

static void pause_pools(void) {
    mutex_lock(&mutex);
    for (ThreadPool *pool = first_pool; pool; pool = pool->next) {
        atomic_store(&pool->pauses, true);
        for (uint32_t i = 1; i < pool->worker_count; i++) mutex_lock(&pool->threads[i].is_working);
    }
}

static void resume_pools(void) {
    for (ThreadPool *pool = first_pool; pool; pool = pool->next) {
        atomic_store(&pool->pauses, false);
        for (uint32_t i = 1; i < pool->worker_count; i++) mutex_unlock(&pool->threads[i].is_working);
    }
    mutex_unlock(&mutex);
}

static void resume_pools_in_child(void) {
    for (ThreadPool *pool = first_pool; pool; pool = pool->next) {
        pool->started_workers = 1;
        memset(&pool->for_threads, 0, sizeof pool->for_threads);
        memset(&pool->for_submitter, 0, sizeof pool->for_submitter);
    }
    resume_pools();
}

static void install_handlers(void) { pthread_atfork(pause_pools, resume_pools, resume_pools_in_child); }

void fork_watch_pool(ThreadPool *pool) {
    static Once once;
    thread_once(&once, install_handlers);

    mutex_lock(&mutex);
    pool->next = first_pool;
    first_pool = pool;
    mutex_unlock(&mutex);
}

void fork_forget_pool(ThreadPool *pool) {
    mutex_lock(&mutex);
    ThreadPool **link = &first_pool;
    while (*link != pool) link = &(*link)->next;
    *link = pool->next;
    mutex_unlock(&mutex);
}

void fork_wait(void) {
    mutex_lock(&mutex);
    mutex_unlock(&mutex);
}
#endif
