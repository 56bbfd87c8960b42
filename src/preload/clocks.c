/* Replaces Windows' clocks with the one in fixed_clock.h, and tells that clock of calls that wait, which still take
 * real time. The C and C++ runtimes are hooked too, so time(), _ftime() and std::chrono follow. */
#include "preload/hooks.h"
#ifdef _WIN32
#include "preload/fixed_clock.h"
#include <mmsystem.h>
#include <time.h>

/* Windows counts time in ticks of 100 nanoseconds, and its calendar starts in 1601. */
enum { TICK = 100, MILLISECOND = 1000000 };
#define TICKS_BEFORE_1970 INT64_C(116444736000000000)

static int64_t steady_time(void) { return FIXED_STEADY_START + fixed_clock_read(); }
static int64_t calendar_ticks(int64_t time) { return TICKS_BEFORE_1970 + (FIXED_CALENDAR_START + time) / TICK; }

static BOOL WINAPI query_performance_counter(LARGE_INTEGER *count) {
    count->QuadPart = steady_time() / TICK;
    return TRUE;
}

static BOOL WINAPI query_performance_frequency(LARGE_INTEGER *frequency) {
    frequency->QuadPart = NANOSECONDS_PER_SECOND / TICK;
    return TRUE;
}

static LONG NTAPI nt_query_performance_counter(LARGE_INTEGER *count, LARGE_INTEGER *frequency) {
    query_performance_counter(count);
    if (frequency) query_performance_frequency(frequency);
    return 0;
}

static BOOL WINAPI query_interrupt_time(ULONGLONG *ticks) {
    *ticks = (ULONGLONG)(steady_time() / TICK);
    return TRUE;
}

static ULONGLONG WINAPI get_tick_count_64(void) { return (ULONGLONG)(steady_time() / MILLISECOND); }
static DWORD WINAPI get_tick_count(void) { return (DWORD)get_tick_count_64(); }

static MMRESULT WINAPI time_get_system_time(MMTIME *time, UINT size) {
    if (size >= sizeof *time) *time = (MMTIME){.wType = TIME_MS, .u.ms = get_tick_count()};
    return TIMERR_NOERROR;
}

static void WINAPI get_system_time_as_file_time(FILETIME *time) {
    int64_t ticks = calendar_ticks(fixed_clock_read());
    *time = (FILETIME){(DWORD)ticks, (DWORD)(ticks >> 32)};
}

static LONG NTAPI nt_query_system_time(LARGE_INTEGER *time) {
    time->QuadPart = calendar_ticks(fixed_clock_read());
    return 0;
}

static void WINAPI get_system_time(SYSTEMTIME *time) {
    FILETIME now;
    get_system_time_as_file_time(&now);
    FileTimeToSystemTime(&now, time);
}

static void WINAPI get_local_time(SYSTEMTIME *time) {
    SYSTEMTIME universal;
    get_system_time(&universal);
    SystemTimeToTzSpecificLocalTime(NULL, &universal, time);
}

/* Replaces clock(). A C runtime's own would count from the real time at which that runtime was loaded. */
static clock_t runtime_clock(void) { return (clock_t)(fixed_clock_read() / (NANOSECONDS_PER_SECOND / CLOCKS_PER_SEC)); }

static void note_sleep(DWORD milliseconds) { fixed_clock_note_sleep((int64_t)milliseconds * MILLISECOND); }

static DWORD after_wait(DWORD result, DWORD milliseconds) {
    if (result == WAIT_TIMEOUT) note_sleep(milliseconds);
    return result;
}

static DWORD WINAPI sleep_ex(DWORD milliseconds, BOOL is_alertable) {
    DWORD result = SleepEx(milliseconds, is_alertable);
    if (!result) note_sleep(milliseconds);
    return result;
}

static void WINAPI sleep_plainly(DWORD milliseconds) { sleep_ex(milliseconds, FALSE); }

static DWORD WINAPI wait_for_one_ex(HANDLE object, DWORD milliseconds, BOOL is_alertable) {
    return after_wait(WaitForSingleObjectEx(object, milliseconds, is_alertable), milliseconds);
}

static DWORD WINAPI wait_for_one(HANDLE object, DWORD milliseconds) {
    return wait_for_one_ex(object, milliseconds, FALSE);
}

static DWORD WINAPI wait_for_many_ex(DWORD count, const HANDLE *objects, BOOL wants_all, DWORD milliseconds,
                                     BOOL is_alertable) {
    return after_wait(WaitForMultipleObjectsEx(count, objects, wants_all, milliseconds, is_alertable), milliseconds);
}

static DWORD WINAPI wait_for_many(DWORD count, const HANDLE *objects, BOOL wants_all, DWORD milliseconds) {
    return wait_for_many_ex(count, objects, wants_all, milliseconds, FALSE);
}

static DWORD WINAPI wait_for_message_ex(DWORD count, const HANDLE *objects, DWORD milliseconds, DWORD mask,
                                        DWORD flags) {
    return after_wait(MsgWaitForMultipleObjectsEx(count, objects, milliseconds, mask, flags), milliseconds);
}

static DWORD WINAPI wait_for_message(DWORD count, const HANDLE *objects, BOOL wants_all, DWORD milliseconds,
                                     DWORD mask) {
    return wait_for_message_ex(count, objects, milliseconds, mask, wants_all ? MWMO_WAITALL : 0);
}

static BOOL WINAPI wait_for_condition_cs(CONDITION_VARIABLE *condition, CRITICAL_SECTION *lock, DWORD milliseconds) {
    BOOL is_woken = SleepConditionVariableCS(condition, lock, milliseconds);
    if (!is_woken) note_sleep(milliseconds);
    return is_woken;
}

static BOOL WINAPI wait_for_condition_srw(CONDITION_VARIABLE *condition, SRWLOCK *lock, DWORD milliseconds,
                                          ULONG flags) {
    BOOL is_woken = SleepConditionVariableSRW(condition, lock, milliseconds, flags);
    if (!is_woken) note_sleep(milliseconds);
    return is_woken;
}

/* Converts a waitable timer's due time, which is a date on the fixed clock if it is positive, to a delay. A delay of
 * under a second counts as a sleep, since precise frame limiters set a timer and then wait for it with no timeout. */
static LARGE_INTEGER due_time_as_delay(const LARGE_INTEGER *due) {
    int64_t delay = due->QuadPart;
    if (delay > 0) delay = calendar_ticks(fixed_clock_peek()) - delay;
    delay = MIN(delay, 0);
    if (delay > -NANOSECONDS_PER_SECOND / TICK) fixed_clock_note_sleep(-delay * TICK);
    return (LARGE_INTEGER){.QuadPart = delay};
}

static BOOL WINAPI set_timer(HANDLE timer, const LARGE_INTEGER *due, LONG period, PTIMERAPCROUTINE routine,
                             void *argument, BOOL resumes) {
    LARGE_INTEGER delay = due_time_as_delay(due);
    return SetWaitableTimer(timer, &delay, period, routine, argument, resumes);
}

static BOOL WINAPI set_timer_ex(HANDLE timer, const LARGE_INTEGER *due, LONG period, PTIMERAPCROUTINE routine,
                                void *argument, REASON_CONTEXT *reason, ULONG tolerance) {
    LARGE_INTEGER delay = due_time_as_delay(due);
    return SetWaitableTimerEx(timer, &delay, period, routine, argument, reason, tolerance);
}

void clocks_add_hooks(void) {
    static const Hook hooks[] = {
        {"QueryPerformanceCounter", (void *)query_performance_counter},
        {"QueryPerformanceFrequency", (void *)query_performance_frequency},
        {"NtQueryPerformanceCounter", (void *)nt_query_performance_counter},
        {"QueryInterruptTime", (void *)query_interrupt_time},
        {"QueryInterruptTimePrecise", (void *)query_interrupt_time},
        {"QueryUnbiasedInterruptTime", (void *)query_interrupt_time},
        {"QueryUnbiasedInterruptTimePrecise", (void *)query_interrupt_time},
        {"GetTickCount", (void *)get_tick_count},
        {"GetTickCount64", (void *)get_tick_count_64},
        {"timeGetTime", (void *)get_tick_count},
        {"timeGetSystemTime", (void *)time_get_system_time},
        {"GetSystemTimeAsFileTime", (void *)get_system_time_as_file_time},
        {"GetSystemTimePreciseAsFileTime", (void *)get_system_time_as_file_time},
        {"NtQuerySystemTime", (void *)nt_query_system_time},
        {"GetSystemTime", (void *)get_system_time},
        {"GetLocalTime", (void *)get_local_time},
        {"clock", (void *)runtime_clock},
        {"Sleep", (void *)sleep_plainly},
        {"SleepEx", (void *)sleep_ex},
        {"WaitForSingleObject", (void *)wait_for_one},
        {"WaitForSingleObjectEx", (void *)wait_for_one_ex},
        {"WaitForMultipleObjects", (void *)wait_for_many},
        {"WaitForMultipleObjectsEx", (void *)wait_for_many_ex},
        {"MsgWaitForMultipleObjects", (void *)wait_for_message},
        {"MsgWaitForMultipleObjectsEx", (void *)wait_for_message_ex},
        {"SleepConditionVariableCS", (void *)wait_for_condition_cs},
        {"SleepConditionVariableSRW", (void *)wait_for_condition_srw},
        {"SetWaitableTimer", (void *)set_timer},
        {"SetWaitableTimerEx", (void *)set_timer_ex},
    };
    hooks_add(hooks, COUNT_OF(hooks), FOR_THE_PROGRAM);
}
#endif
