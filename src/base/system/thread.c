/* Threads, locks and the steady clock, on Win32 and on POSIX. */
#include "base/system/thread.h"
#include <stdatomic.h>

#ifdef _WIN32
#include "base/memory.h"
#include <windows.h>

/* A thread needs the loader lock both to begin and to end, and the thread that joins it may hold that lock, as when a
 * DLL releases its device in DllMain. So a join waits only for the thread's function to return, or cancels a function
 * that has not been called yet. The thread may outlive the join, which is why the two share this on the heap. */
struct ThreadState {
    void (*run)(void *argument);
    void *argument;
    HANDLE has_returned, thread;
    atomic_bool is_claimed; /* By the thread when it calls the function, or by the join that cancels the call. */
    atomic_uint references;
};

static void release_state(ThreadState *state) {
    if (atomic_fetch_sub(&state->references, 1) > 1) return;
    CloseHandle(state->has_returned);
    memory_free(state);
}

static DWORD WINAPI enter(void *argument) {
    ThreadState *state = argument;
    if (!atomic_exchange(&state->is_claimed, true)) state->run(state->argument);
    SetEvent(state->has_returned);
    release_state(state);
    return 0;
}

bool thread_start(Thread *thread, void (*run)(void *argument), void *argument) {
    /* The DLL is never unloaded from now on, since the thread runs its code even after the join. */
    static const WCHAR inside_dll;
    HMODULE dll;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN, &inside_dll, &dll);

    ThreadState *state = thread->state = memory_allocate(sizeof *state);
    if (!state) return false;
    *state = (ThreadState){run, argument, CreateEventW(NULL, TRUE, FALSE, NULL), .references = 2};
    state->thread = state->has_returned ? CreateThread(NULL, 0, enter, state, 0, NULL) : NULL;
    if (state->thread) return true;

    if (state->has_returned) CloseHandle(state->has_returned);
    memory_free(state);
    return false;
}

/* Wine may crash if a process exits while one of its threads is beginning or ending, so a join gives the thread some
 * time to end. If that runs out, the loader lock is probably held, and the joins that follow at once don't wait. */
static void let_thread_end(HANDLE thread) {
    enum { PATIENCE = 250 }; /* In milliseconds. */
    static _Atomic(ULONGLONG) waits_again_at;
    if (GetTickCount64() >= atomic_load(&waits_again_at) && WaitForSingleObject(thread, PATIENCE) == WAIT_TIMEOUT)
        atomic_store(&waits_again_at, GetTickCount64() + PATIENCE);
}

void thread_join(Thread *thread) {
    ThreadState *state = thread->state;
    bool has_begun = atomic_exchange(&state->is_claimed, true);
    if (!thread_is_last_survivor()) {
        if (has_begun) WaitForSingleObject(state->has_returned, INFINITE);
        let_thread_end(state->thread);
    }
    CloseHandle(state->thread);
    release_state(state);
}

static BOOLEAN(WINAPI *is_shutting_down)(void);

static void find_shutdown_test(void) {
    is_shutting_down = (void *)GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "RtlDllShutdownInProgress");
}

bool thread_is_last_survivor(void) {
    static Once once;
    thread_once(&once, find_shutdown_test);
    return is_shutting_down && is_shutting_down();
}

uintptr_t thread_identity(void) { return GetCurrentThreadId(); }
void thread_sleep(uint64_t nanoseconds) { Sleep((DWORD)(nanoseconds / 1000000)); }

void thread_once(Once *once, void (*run)(void)) {
    BOOL pending;
    if (!InitOnceBeginInitialize((INIT_ONCE *)once, 0, &pending, NULL) || !pending) return;
    run();
    InitOnceComplete((INIT_ONCE *)once, 0, NULL);
}

void mutex_lock(Mutex *mutex) { AcquireSRWLockExclusive((SRWLOCK *)mutex); }
void mutex_unlock(Mutex *mutex) { ReleaseSRWLockExclusive((SRWLOCK *)mutex); }
void condition_wait(Condition *condition, Mutex *mutex) {
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex, INFINITE, 0);
}
void condition_wait_for(Condition *condition, Mutex *mutex, uint32_t milliseconds) {
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex, milliseconds, 0);
}
void condition_wake_one(Condition *condition) { WakeConditionVariable((CONDITION_VARIABLE *)condition); }
void condition_wake_all(Condition *condition) { WakeAllConditionVariable((CONDITION_VARIABLE *)condition); }

uint64_t clock_nanoseconds(void) {
    LARGE_INTEGER count, frequency;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&frequency);
    uint64_t ticks = (uint64_t)count.QuadPart, per_second = (uint64_t)frequency.QuadPart;
    return ticks / per_second * 1000000000u + ticks % per_second * 1000000000u / per_second;
}

static uint64_t nanoseconds_of(FILETIME time) {
    return ((uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime) * 100;
}

uint64_t thread_processor_nanoseconds(void) {
    FILETIME created, ended, kernel, user;
    GetThreadTimes(GetCurrentThread(), &created, &ended, &kernel, &user);
    return nanoseconds_of(kernel) + nanoseconds_of(user);
}

#else
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static void *enter(void *argument) {
    Thread *thread = argument;
    thread->run(thread->argument);
    return NULL;
}

/* Starts a thread with most signals blocked, because the program's handlers expect to run on its own threads. */
bool thread_start(Thread *thread, void (*run)(void *argument), void *argument) {
    sigset_t blocked, before;
    *thread = (Thread){.run = run, .argument = argument, .process = getpid()};
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGPROF);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int error = pthread_create(&thread->handle, NULL, enter, thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return !error;
}

/* The child of a fork has none of its parent's threads to wait for. */
void thread_join(Thread *thread) {
    if (thread->process == getpid()) pthread_join(thread->handle, NULL);
}

bool thread_is_last_survivor(void) { return false; }
uintptr_t thread_identity(void) { return (uintptr_t)pthread_self(); }
void thread_sleep(uint64_t nanoseconds) {
    nanosleep(&(struct timespec){(time_t)(nanoseconds / 1000000000u), (long)(nanoseconds % 1000000000u)}, NULL);
}
void thread_once(Once *once, void (*run)(void)) { pthread_once(once, run); }
void mutex_lock(Mutex *mutex) { pthread_mutex_lock(mutex); }
void mutex_unlock(Mutex *mutex) { pthread_mutex_unlock(mutex); }
void condition_wait(Condition *condition, Mutex *mutex) { pthread_cond_wait(condition, mutex); }
void condition_wake_one(Condition *condition) { pthread_cond_signal(condition); }
void condition_wake_all(Condition *condition) { pthread_cond_broadcast(condition); }

/* Reads a clock straight from the kernel, since `rhw run --fixed-clock` replaces the C library's
 * clock_gettime. */
static uint64_t read_clock(clockid_t clock) {
    struct timespec now;
    syscall(SYS_clock_gettime, clock, &now);
    return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
}

void condition_wait_for(Condition *condition, Mutex *mutex, uint32_t milliseconds) {
    uint64_t end = read_clock(CLOCK_REALTIME) + (uint64_t)milliseconds * 1000000;
    pthread_cond_timedwait(condition, mutex,
                           &(struct timespec){(time_t)(end / 1000000000u), (long)(end % 1000000000u)});
}

uint64_t clock_nanoseconds(void) { return read_clock(CLOCK_MONOTONIC); }
uint64_t thread_processor_nanoseconds(void) { return read_clock(CLOCK_THREAD_CPUTIME_ID); }
#endif

static bool try_to_take(RecursiveMutex *lock, uintptr_t thread) {
    return atomic_compare_exchange_strong(&lock->holder, &(uintptr_t){0}, thread);
}

static void wait_to_take(RecursiveMutex *lock, uintptr_t thread) {
    if (thread_is_last_survivor()) {
        *lock = (RecursiveMutex){.holder = thread};
        return;
    }

    mutex_lock(&lock->mutex);
    atomic_fetch_add(&lock->waiters, 1);
    while (!try_to_take(lock, thread)) condition_wait(&lock->freed, &lock->mutex);
    atomic_fetch_sub(&lock->waiters, 1);
    mutex_unlock(&lock->mutex);
}

void recursive_mutex_lock(RecursiveMutex *lock) {
    uintptr_t thread = thread_identity();
    if (atomic_load_explicit(&lock->holder, memory_order_relaxed) != thread && UNLIKELY(!try_to_take(lock, thread)))
        wait_to_take(lock, thread);
    lock->depth++;
}

void recursive_mutex_unlock(RecursiveMutex *lock) {
    if (--lock->depth) return;
    atomic_store(&lock->holder, 0);
    if (LIKELY(!atomic_load(&lock->waiters))) return;
    mutex_lock(&lock->mutex);
    condition_wake_one(&lock->freed);
    mutex_unlock(&lock->mutex);
}
