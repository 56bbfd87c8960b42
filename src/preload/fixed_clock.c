/* Implements the clock of `rhw run --fixed-clock`, for both Linux and Windows. fixed_clock.h explains its rules. */
#include "preload/fixed_clock.h"
#include "base/system/run_state.h"
#include "base/system/thread.h"

enum {
    FREE_READINGS = 4096, /* Readings in a frame before a thread counts as spinning. Profilers take fewer. */
    SPIN_STEP = 20000,
    SPIN_GROWTH = 1024, /* Each reading of a spin also adds its wait so far divided by this, so long spins end soon. */
    POLLING_READINGS = 32,
};
#define LONGEST_POLLING (30 * NANOSECONDS_PER_SECOND)
/* The longest wait that is taken for a frame limiter's. A longer one is a pause, such as a splash screen's. */
#define LONGEST_LIMITER_WAIT (NANOSECONDS_PER_SECOND / 4)

typedef struct {
    uint32_t frame;
    uint64_t readings;         /* How often the thread has read the clock during `frame`. */
    int64_t time, last_sleep;  /* The thread's time, and its latest sleep, which is not yet part of it. */
    int64_t real_polling_from; /* The real time from which LONGEST_POLLING is counted. */
} ThreadClock;

static _Thread_local ThreadClock own;
/* The total time that presenting threads have waited on top of their frames' fixed steps. */
static _Atomic int64_t carried;

static int64_t frame_time(uint32_t frame) {
    return frame * NANOSECONDS_PER_SECOND / MAX(run_state()->clock_rate, 1) + carried;
}

/* Adds the presenting thread's wait in the last frame to every thread's clock. A frame limiter's wait replaces the
 * fixed step. A long pause, or a wait before the first frame, is added to the step. */
static void carry_wait_over(void) {
    int64_t start = frame_time(own.frame), end = frame_time(own.frame + 1);
    if (own.time <= end) return;
    bool is_pause = !own.frame || own.time - start > LONGEST_LIMITER_WAIT;
    carried += own.time - (is_pause ? start : end);
}

int64_t fixed_clock_peek(void) {
    uint32_t frame = run_state()->frames;
    if (frame != own.frame) {
        if (run_state()->presenting_thread == run_state_thread()) carry_wait_over();
        own.frame = frame;
        own.readings = 0;
    }
    int64_t start = frame_time(frame);
    own.time = MAX(own.time, start);
    return own.time;
}

/* Lets real time pass for a thread that has polled the clock for too long. This ends loops that wait between readings
 * by some call that we don't replace. */
static void follow_real_time_if_stuck(void) {
    int64_t now = (int64_t)clock_nanoseconds();
    if (own.readings == POLLING_READINGS) own.real_polling_from = now;
    int64_t excess = now - own.real_polling_from - LONGEST_POLLING;
    if (excess <= 0) return;
    own.time += excess;
    own.real_polling_from += excess;
}

int64_t fixed_clock_read(void) {
    fixed_clock_peek();
    if (own.readings) own.time += own.last_sleep;
    own.last_sleep = 0;
    own.readings++;

    if (own.readings > FREE_READINGS) {
        int64_t waited = own.time - frame_time(own.frame);
        own.time += SPIN_STEP + CLAMP(waited, 0, NANOSECONDS_PER_SECOND) / SPIN_GROWTH;
    }
    if (own.readings >= POLLING_READINGS) follow_real_time_if_stuck();
    return own.time;
}

/* Records the thread's latest sleep, replacing any earlier one since it last read the clock. Repeated sleeps without a
 * reading wait for something else, such as a loading thread, and their number differs from run to run. */
void fixed_clock_note_sleep(int64_t duration) {
    if (duration > 0) own.last_sleep = duration;
}

void fixed_clock_note_deadline(int64_t time) {
    int64_t now = fixed_clock_peek();
    own.time = MAX(now, time);
    own.last_sleep = 0;
}
