/* Checks the clocks of `rhw run --fixed-clock=50` from the inside: each gives 20 milliseconds a frame, waiting loops
 * end, and the system's waits take real time. The frames that it presents depend on the time and on
 * srand(time(0)), and must be the same in every run. */
#include "kit.h"

#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

enum { STEP = 20, START_DATE = 1577880000, WAIT = 60 };

static void expect(int is_true, const char *what) { check(is_true ? S_OK : E_FAIL, what); }

static atomic_int is_loaded;
static void load(void);

#ifdef _WIN32
#include <mmsystem.h>
#include <sys/timeb.h>

time_t plugin_start_date(void);
DWORD plugin_ticks(void);

static int64_t now(void) {
    LARGE_INTEGER count, frequency;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&frequency);
    return count.QuadPart * 1000 / frequency.QuadPart;
}

/* Each in milliseconds. Returns how many there are. */
static int read_clocks(int64_t *times) {
    FILETIME file_time;
    SYSTEMTIME universal, local;
    struct _timeb runtime;
    GetSystemTimeAsFileTime(&file_time);
    GetSystemTime(&universal);
    GetLocalTime(&local);
    _ftime(&runtime);
    DWORD(WINAPI * found)(void) = (void *)GetProcAddress(GetModuleHandleA("winmm.dll"), "timeGetTime");
    clock_t (*newer_clock)(void) = (void *)GetProcAddress(LoadLibraryA("ucrtbase.dll"), "clock");
    int64_t all[] = {now(),
                     timeGetTime(),
                     GetTickCount(),
                     (int64_t)GetTickCount64(),
                     found(),
                     plugin_ticks(),
                     clock(),
                     newer_clock(),
                     ((int64_t)file_time.dwHighDateTime << 32 | file_time.dwLowDateTime) / 10000,
                     universal.wSecond * 1000 + universal.wMilliseconds,
                     local.wSecond * 1000 + local.wMilliseconds,
                     (int64_t)runtime.time * 1000 + runtime.millitm};
    memcpy(times, all, sizeof all);
    return sizeof all / sizeof *all;
}

/* Windows keeps the uptime, in units of 100 nanoseconds, at a fixed address too. On a busy machine Wine may be slow to
 * update it, so this waits for a fresh value. */
static int64_t real_now(void) {
    const volatile uint32_t *uptime = (const volatile uint32_t *)0x7ffe0008;
    for (uint32_t stale = *uptime; *uptime == stale;) YieldProcessor();
    return *uptime / 10000;
}

static void sleep_for(int milliseconds) { Sleep((DWORD)milliseconds); }

static void wait_in_vain(void) {
    HANDLE event = CreateEventA(NULL, FALSE, FALSE, NULL);
    expect(WaitForSingleObject(event, WAIT) == WAIT_TIMEOUT, "A wait's timeout");
    CloseHandle(event);
}

static void sleep_until_date(void) {
    LARGE_INTEGER due;
    HANDLE timer = CreateWaitableTimerA(NULL, TRUE, NULL);
    GetSystemTimeAsFileTime((FILETIME *)&due);
    due.QuadPart += WAIT * 10000;
    SetWaitableTimer(timer, &due, 0, NULL, NULL, FALSE);
    WaitForSingleObject(timer, INFINITE);
    CloseHandle(timer);
}

static DWORD WINAPI run_loader(void *unused) {
    (void)unused;
    load();
    return 0;
}

static void start_loader(void) { CloseHandle(CreateThread(NULL, 0, run_loader, NULL, 0, NULL)); }
#else
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

static int64_t milliseconds_of(struct timespec time) { return time.tv_sec * 1000 + time.tv_nsec / 1000000; }

static int64_t read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return milliseconds_of(time);
}

static int64_t now(void) { return read_clock(CLOCK_MONOTONIC); }

/* Each in milliseconds. Returns how many there are. */
static int read_clocks(int64_t *times) {
    struct timeval day;
    gettimeofday(&day, NULL);
    int64_t all[] = {now(), read_clock(CLOCK_MONOTONIC_RAW), read_clock(CLOCK_REALTIME),
                     day.tv_sec * 1000 + day.tv_usec / 1000, clock() / (CLOCKS_PER_SEC / 1000)};
    memcpy(times, all, sizeof all);
    return sizeof all / sizeof *all;
}

static int64_t real_now(void) {
    struct timespec time;
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &time);
    return milliseconds_of(time);
}

static void sleep_for(int milliseconds) { usleep((useconds_t)milliseconds * 1000); }

static struct timespec deadline(clockid_t clock) {
    int64_t time = read_clock(clock) + WAIT + 1;
    return (struct timespec){time / 1000, time % 1000 * 1000000};
}

/* As std::future::wait_for does. */
static void wait_in_vain(void) {
    uint32_t word = 0;
    struct timespec end = deadline(CLOCK_MONOTONIC);
    long result = syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, 0, &end, NULL, FUTEX_BITSET_MATCH_ANY);
    expect(result < 0 && errno == ETIMEDOUT, "A futex's timeout");
}

static void sleep_until_date(void) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
    struct timespec end = deadline(CLOCK_REALTIME);
    pthread_mutex_lock(&mutex);
    while (pthread_cond_timedwait(&condition, &mutex, &end) != ETIMEDOUT) {
    }
    pthread_mutex_unlock(&mutex);
}

static void *run_loader(void *unused) {
    load();
    return unused;
}

static void start_loader(void) {
    pthread_t thread;
    expect(!pthread_create(&thread, NULL, run_loader, NULL), "Starting a thread");
    pthread_detach(thread);
}
#endif

static void load(void) {
    for (int64_t end = now() + WAIT; now() < end;) sleep_for(5);
    is_loaded = 1;
}

static void present(void) {
    DEV(Clear, 0, NULL, D3DCLEAR_TARGET, (DWORD)(rand() + now()), 1, 0);
    DEV(Present, NULL, NULL, NULL, NULL);
}

static void every_clock_takes_one_step_a_frame(void) {
    int64_t before[16], after[16];
    for (int frame = 0; frame < 3; frame++) {
        int count = read_clocks(before);
        for (int i = 0; i < 500; i++) expect(now() == before[0], "Time standing still within a frame");
        present();
        sleep_for(frame * STEP);
        read_clocks(after);
        for (int i = 0; i < count; i++) {
            if (after[i] - before[i] != STEP) fprintf(stderr, "clock %d moved by %d\n", i, (int)(after[i] - before[i]));
            expect(after[i] - before[i] == STEP, "One step a frame");
        }
    }
}

/* One that is faster than the step changes nothing, and a slower one sets the pace. */
static void limit_frames(int period, int sleeps) {
    for (int frame = 0; frame < 3; frame++) {
        int64_t start = now();
        while (now() - start < period)
            if (sleeps) sleep_for(1);
        present();
        expect(now() - start == (period > STEP ? period : STEP), "A limited frame's length");
    }
}

static void a_wait_takes_real_time(void (*wait)(void)) {
    int64_t start = now(), real_start = real_now();
    wait();
    expect(real_now() - real_start >= WAIT / 2, "A wait in real time");
    expect(now() - start >= WAIT, "A wait in fixed time");
    present();
}

static void a_loader_leaves_the_frames_alone(void) {
    int64_t start = now();
    start_loader();
    while (!is_loaded) sleep_for(1);
    present();
    expect(now() - start == STEP, "The frame after loading");
}

int main(void) {
    IDirect3DSurface9 *back_buffer;
    expect(time(NULL) == START_DATE, "The date at the start");
#ifdef _WIN32
    expect(plugin_start_date() == START_DATE, "The date in a DLL's start-up code");
#endif
    srand((unsigned)time(NULL));
    open_device(64, 64);
    DEV(GetBackBuffer, 0, 0, D3DBACKBUFFER_TYPE_MONO, &back_buffer);
    DEV(SetRenderTarget, 0, back_buffer);
    RELEASE(back_buffer);

    every_clock_takes_one_step_a_frame();
    for (int sleeps = 0; sleeps < 2; sleeps++) {
        limit_frames(10, sleeps);
        limit_frames(33, sleeps);
    }
    a_wait_takes_real_time(wait_in_vain);
    a_wait_takes_real_time(sleep_until_date);
    a_loader_leaves_the_frames_alone();

    /* A splash screen that spins for a minute. */
    for (time_t end = time(NULL) + 60; time(NULL) < end;) {
    }
    present();
    close_device();
    return 0;
}
