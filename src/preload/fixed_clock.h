/* The time that a program sees under `rhw run --fixed-clock`.
 *
 * It starts at 0 and advances one step at each Present, so it depends on nothing but what the program does. A clock
 * that did only that would hang every loop that waits for it. So a thread that is plainly waiting gets a time of its
 * own, ahead of the frame's:
 *
 * - A sleep between two readings in one frame counts as time that has passed.
 * - After a few thousand readings in one frame, each further one is a little later than the last.
 * - A thread that has polled for half a minute of real time without a frame sees real time pass. This last resort is
 *   the only rule that two runs may not follow alike.
 *
 * What the presenting thread has waited carries over into the next frame, for all threads. The waits of other threads,
 * whose number depends on the machine, change nothing that it sees. Times are in nanoseconds. */
#pragma once
#include "base/macros.h"

#define NANOSECONDS_PER_SECOND INT64_C(1000000000)
/* What the calendar and monotonic clocks read at the start: noon UTC on 1 January 2020, and 100 seconds of uptime. */
#define FIXED_CALENDAR_START (1577880000 * NANOSECONDS_PER_SECOND)
#define FIXED_STEADY_START (100 * NANOSECONDS_PER_SECOND)

/* Returns the time for a program that reads a clock, and counts the reading as a possible sign of waiting. */
int64_t fixed_clock_read(void);
/* Returns the calling thread's time on the fixed clock, for rhw's own use. The call is not counted as a sign of
 * waiting. */
int64_t fixed_clock_peek(void);
/* Tells the clock that the calling thread has slept for this long, or that a wait of this length has timed out. */
void fixed_clock_note_sleep(int64_t duration);
/* Tells the clock that the calling thread has slept until this time. */
void fixed_clock_note_deadline(int64_t time);
