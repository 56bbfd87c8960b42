/* Threads and locks, the same on POSIX and Win32. A zeroed Mutex, Condition or Once is ready, and needs no freeing. */
#pragma once
#include "base/macros.h"

#ifdef _WIN32
typedef struct {
    void *state;
} Mutex, Condition, Once;

typedef struct ThreadState ThreadState;
typedef struct {
    ThreadState *state;
} Thread;
#else
#include <pthread.h>
#include <sys/types.h>
typedef pthread_mutex_t Mutex;
typedef pthread_cond_t Condition;
typedef pthread_once_t Once;

typedef struct {
    pthread_t handle;
    pid_t process;
    void (*run)(void *argument);
    void *argument;
} Thread;
#endif

/* A lock that its holder may take again. Multithreaded devices take one in every API call, so the uncontended case is a
 * single atomic operation. The system's mutex, which costs far more, is used only to wait. */
typedef struct {
    _Atomic uintptr_t holder;
    uint32_t depth;
    _Atomic uint32_t waiters;
    Mutex mutex;
    Condition freed;
} RecursiveMutex;

/* Starts a thread, or returns false. The Thread struct must not move until the thread is joined. */
bool thread_start(Thread *thread, void (*run)(void *argument), void *argument);
/* Waits for the thread's function to return. On Windows, a function that has not been called yet never will be. */
void thread_join(Thread *thread);
/* Whether the process is exiting and has ended all other threads, wherever they were. Windows does that before it lets
 * DLLs clean up. */
bool thread_is_last_survivor(void);
/* Returns a number that no other running thread has, and that is never 0. */
uintptr_t thread_identity(void);
void thread_sleep(uint64_t nanoseconds);
void thread_once(Once *once, void (*run)(void));

void mutex_lock(Mutex *mutex);
void mutex_unlock(Mutex *mutex);
void recursive_mutex_lock(RecursiveMutex *lock);
void recursive_mutex_unlock(RecursiveMutex *lock);
void condition_wait(Condition *condition, Mutex *mutex);
/* Waits as condition_wait does, but for no longer than about the given time. */
void condition_wait_for(Condition *condition, Mutex *mutex, uint32_t milliseconds);
void condition_wake_one(Condition *condition);
void condition_wake_all(Condition *condition);

/* Reads a steady clock, which starts at an arbitrary time. */
uint64_t clock_nanoseconds(void);
/* Returns how long the calling thread has run on a processor. */
uint64_t thread_processor_nanoseconds(void);
