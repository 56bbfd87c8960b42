/* Decides whether a batch has looped for too long. It goes by the thread's processor time, so a busy machine or a
 * process that is paused in a debugger does not lose its device. Most batches end before they first ask, and so never
 * read the clock. */
#include "base/settings.h"
#include "base/system/thread.h"
#include "kernels/jit/jit.h"

KERNEL_ABI bool watchdog_allows_more(Executor *executor) {
    uint64_t limit = (uint64_t)settings()->shader_timeout * 1000000, now = limit ? thread_processor_nanoseconds() : 0;
    if (!executor->deadline) executor->deadline = now + limit;

    jit_note_work(executor->bound->program, WATCHDOG_STEPS);
    executor->loops_forever |= now > executor->deadline;
    executor->steps_left = executor->loops_forever ? 0 : WATCHDOG_STEPS;
    return !executor->loops_forever;
}
