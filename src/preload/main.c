/* librhw_run.so, which `rhw run --fixed-clock` preloads into a Linux program. It replaces the C library's clocks with
 * the one in fixed_clock.h, and tells that clock of calls that wait, which still take real time. A deadline on the
 * fixed clock is converted to one equally far ahead on the real clock. */
#undef _FORTIFY_SOURCE /* It would make the headers define some of the replaced functions inline. */
#include "base/system/run_state.h"
#include "preload/fixed_clock.h"
#include <dlfcn.h>
#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdarg.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

/* Evaluates to the C library's own function called `name`, bypassing this file's replacement. */
#define REAL(name) \
    ({ \
        static void *_Atomic address; \
        if (!address) address = dlsym(RTLD_NEXT, #name); \
        (__typeof__(&name))address; \
    })

enum { MICROSECOND = 1000, MILLISECOND = 1000000, NOT_FIXED = -1 };

/* Converts a timespec to nanoseconds. The value is clamped, since programs write "never" as the greatest time there is,
 * which would overflow. */
static int64_t nanoseconds_of(const struct timespec *time) {
    return CLAMP(time->tv_sec, 0, INT64_MAX / 2 / NANOSECONDS_PER_SECOND) * NANOSECONDS_PER_SECOND +
           CLAMP(time->tv_nsec, 0, NANOSECONDS_PER_SECOND);
}

static struct timespec timespec_of(int64_t time) {
    return (struct timespec){time / NANOSECONDS_PER_SECOND, time % NANOSECONDS_PER_SECOND};
}

/* Returns what a clock reads at the start of the run, or NOT_FIXED if it stays real. All clocks stay real in a process
 * that has lost the shared RunState, as by clearing its environment. */
static int64_t start_of(clockid_t clock) {
    if (!run_state()->clock_rate) return NOT_FIXED;
    switch (clock) {
    case CLOCK_REALTIME:
    case CLOCK_REALTIME_COARSE:
    case CLOCK_TAI: return FIXED_CALENDAR_START;
    case CLOCK_MONOTONIC:
    case CLOCK_MONOTONIC_COARSE:
    case CLOCK_MONOTONIC_RAW:
    case CLOCK_BOOTTIME: return FIXED_STEADY_START;
    default: return NOT_FIXED;
    }
}

/* Clocks */

static int read_clock(clockid_t clock, struct timespec *time) {
    int64_t start = start_of(clock);
    if (start == NOT_FIXED) return REAL(clock_gettime)(clock, time);
    *time = timespec_of(start + fixed_clock_read());
    return 0;
}

EXPORTED int clock_gettime(clockid_t clock, struct timespec *time) { return read_clock(clock, time); }

EXPORTED int timespec_get(struct timespec *time, int base) {
    return base == TIME_UTC && !read_clock(CLOCK_REALTIME, time) ? base : 0;
}

EXPORTED int gettimeofday(struct timeval *restrict time, void *restrict zone) {
    /* The header says that `time` is never null, but the kernel allows that, so the compiler must not assume it. */
    struct timeval *volatile wanted = time;
    struct timespec now;
    read_clock(CLOCK_REALTIME, &now);
    if (zone) REAL(gettimeofday)(&(struct timeval){0}, zone);
    if (wanted) *wanted = (struct timeval){now.tv_sec, now.tv_nsec / MICROSECOND};
    return 0;
}

EXPORTED time_t time(time_t *copy) {
    struct timespec now;
    read_clock(CLOCK_REALTIME, &now);
    if (copy) *copy = now.tv_sec;
    return now.tv_sec;
}

EXPORTED clock_t clock(void) {
    return run_state()->clock_rate ? fixed_clock_read() / (NANOSECONDS_PER_SECOND / CLOCKS_PER_SEC) : REAL(clock)();
}

/* Calls that wait for a duration. */

/* Returns a waiting call's `result`, after counting the wait as a sleep if `result` is 0, which means that its time ran
 * out. */
static int after_wait(int result, int64_t duration) {
    if (!result) fixed_clock_note_sleep(duration);
    return result;
}

EXPORTED int nanosleep(const struct timespec *duration, struct timespec *rest) {
    int64_t asked = duration ? nanoseconds_of(duration) : 0;
    return after_wait(REAL(nanosleep)(duration, rest), asked);
}

EXPORTED int thrd_sleep(const struct timespec *duration, struct timespec *rest) {
    int64_t asked = nanoseconds_of(duration);
    return after_wait(REAL(thrd_sleep)(duration, rest), asked);
}

EXPORTED int usleep(useconds_t duration) { return after_wait(REAL(usleep)(duration), (int64_t)duration * MICROSECOND); }

EXPORTED unsigned sleep(unsigned seconds) {
    return (unsigned)after_wait((int)REAL(sleep)(seconds), seconds * NANOSECONDS_PER_SECOND);
}

EXPORTED int poll(struct pollfd *files, nfds_t count, int timeout) {
    return after_wait(REAL(poll)(files, count, timeout), (int64_t)timeout * MILLISECOND);
}

EXPORTED int epoll_wait(int set, struct epoll_event *events, int most, int timeout) {
    return after_wait(REAL(epoll_wait)(set, events, most, timeout), (int64_t)timeout * MILLISECOND);
}

EXPORTED int select(int count, fd_set *restrict reading, fd_set *restrict writing, fd_set *restrict failing,
                    struct timeval *restrict timeout) {
    int64_t asked = timeout ? nanoseconds_of(&(struct timespec){timeout->tv_sec, timeout->tv_usec * MICROSECOND}) : 0;
    return after_wait(REAL(select)(count, reading, writing, failing, timeout), asked);
}

/* Calls that wait until a deadline. */

typedef struct {
    bool is_fixed;
    int64_t fixed;        /* The deadline on the fixed clock, in nanoseconds. */
    struct timespec real; /* The deadline on the real clock, for the C library. */
} Deadline;

static Deadline move_deadline(clockid_t clock, const struct timespec *asked) {
    int64_t start = start_of(clock);
    if (start == NOT_FIXED || asked->tv_nsec < 0 || asked->tv_nsec >= NANOSECONDS_PER_SECOND)
        return (Deadline){.real = *asked};

    struct timespec now;
    REAL(clock_gettime)(clock, &now);
    int64_t fixed = nanoseconds_of(asked) - start, rest = fixed - fixed_clock_peek();
    return (Deadline){true, fixed, timespec_of(nanoseconds_of(&now) + MAX(rest, 0))};
}

/* Notes a wait that ran until its deadline, for the calls that report that by returning ETIMEDOUT. */
static int after_deadline(int error, const Deadline *deadline) {
    if (error == ETIMEDOUT && deadline->is_fixed) fixed_clock_note_deadline(deadline->fixed);
    return error;
}

EXPORTED int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time, struct timespec *rest) {
    if (!time || !(flags & TIMER_ABSTIME)) {
        int64_t asked = time ? nanoseconds_of(time) : 0;
        return after_wait(REAL(clock_nanosleep)(clock, flags, time, rest), asked);
    }
    Deadline deadline = move_deadline(clock, time);
    int error = REAL(clock_nanosleep)(clock, flags, &deadline.real, rest);
    if (!error) after_deadline(ETIMEDOUT, &deadline);
    return error;
}

EXPORTED int pthread_cond_clockwait(pthread_cond_t *restrict condition, pthread_mutex_t *restrict mutex,
                                    clockid_t clock, const struct timespec *restrict time) {
    Deadline deadline = move_deadline(clock, time);
    return after_deadline(REAL(pthread_cond_clockwait)(condition, mutex, clock, &deadline.real), &deadline);
}

/* A condition variable doesn't reveal which clock it uses, so the deadline decides: CLOCK_REALTIME reads fifty years
 * more than CLOCK_MONOTONIC. */
EXPORTED int pthread_cond_timedwait(pthread_cond_t *restrict condition, pthread_mutex_t *restrict mutex,
                                    const struct timespec *restrict time) {
    clockid_t clock = nanoseconds_of(time) > FIXED_CALENDAR_START / 2 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
    return pthread_cond_clockwait(condition, mutex, clock, time);
}

EXPORTED int cnd_timedwait(cnd_t *restrict condition, mtx_t *restrict mutex, const struct timespec *restrict time) {
    Deadline deadline = move_deadline(CLOCK_REALTIME, time);
    int result = REAL(cnd_timedwait)(condition, mutex, &deadline.real);
    if (result == thrd_timedout) after_deadline(ETIMEDOUT, &deadline);
    return result;
}

EXPORTED int sem_clockwait(sem_t *restrict semaphore, clockid_t clock, const struct timespec *restrict time) {
    Deadline deadline = move_deadline(clock, time);
    int result = REAL(sem_clockwait)(semaphore, clock, &deadline.real);
    if (result) after_deadline(errno, &deadline);
    return result;
}

EXPORTED int sem_timedwait(sem_t *restrict semaphore, const struct timespec *restrict time) {
    return sem_clockwait(semaphore, CLOCK_REALTIME, time);
}

/* Defines the two timed calls that take one kind of lock: `by_clock` is given a clock, and `by_calendar` uses
 * CLOCK_REALTIME. */
#define TIMED_LOCKS(Lock, by_clock, by_calendar) \
    EXPORTED int by_clock(Lock *restrict lock, clockid_t clock, const struct timespec *restrict time) { \
        Deadline deadline = move_deadline(clock, time); \
        return after_deadline(REAL(by_clock)(lock, clock, &deadline.real), &deadline); \
    } \
    EXPORTED int by_calendar(Lock *restrict lock, const struct timespec *restrict time) { \
        return by_clock(lock, CLOCK_REALTIME, time); \
    }

TIMED_LOCKS(pthread_mutex_t, pthread_mutex_clocklock, pthread_mutex_timedlock)
TIMED_LOCKS(pthread_rwlock_t, pthread_rwlock_clockrdlock, pthread_rwlock_timedrdlock)
TIMED_LOCKS(pthread_rwlock_t, pthread_rwlock_clockwrlock, pthread_rwlock_timedwrlock)

EXPORTED int pthread_timedjoin_np(pthread_t thread, void **result, const struct timespec *time) {
    if (!time) return pthread_join(thread, result);
    Deadline deadline = move_deadline(CLOCK_REALTIME, time);
    return after_deadline(REAL(pthread_timedjoin_np)(thread, result, &deadline.real), &deadline);
}

/* Replaces timerfd_settime, to convert an absolute time to the real clock. A time of zero stops the timer, and is left
 * alone. */
EXPORTED int timerfd_settime(int timer, int flags, const struct itimerspec *setting, struct itimerspec *old) {
    int64_t time = setting ? nanoseconds_of(&setting->it_value) : 0;
    if (!time || !(flags & TFD_TIMER_ABSTIME)) return REAL(timerfd_settime)(timer, flags, setting, old);
    clockid_t clock = time > FIXED_CALENDAR_START / 2 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
    struct itimerspec moved = {setting->it_interval, move_deadline(clock, &setting->it_value).real};
    return REAL(timerfd_settime)(timer, flags, &moved, old);
}

/* Replaces syscall, to convert a futex's deadline to the real clock. C++'s futures and semaphores, and Rust's locks,
 * call the futex directly. */
EXPORTED long syscall(long number, ...) {
    enum { OPERATION = 1, TIME = 3, ARGUMENTS = 6 };
    void *words[ARGUMENTS];
    va_list list;
    va_start(list, number);
    for (int i = 0; i < ARGUMENTS; i++) words[i] = va_arg(list, void *);
    va_end(list);

    Deadline deadline = {0};
    int operation = (int)(intptr_t)words[OPERATION];
    if (number == SYS_futex && (operation & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET && words[TIME]) {
        deadline = move_deadline(operation & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC, words[TIME]);
        words[TIME] = &deadline.real;
    }
    long result = REAL(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    if (result < 0) after_deadline(errno, &deadline);
    return result;
}
