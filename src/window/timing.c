/* The display's timing: pacing frames, and the vertical blank. There is no real scanout to follow, so it is simulated
 * from the clock. The last twentieth of each refresh counts as the vertical blank. */
#include "base/settings.h"
#include "base/system/thread.h"
#include "window/frames.h"

#define SECOND UINT64_C(1000000000)

/* Clamps a refresh rate to the range of real monitors, since displays and programs can name any rate. */
static uint32_t sane_rate(uint32_t refresh_rate) { return CLAMP(refresh_rate, 24, 1000); }

uint32_t window_scan_line(uint32_t height, uint32_t refresh_rate) {
    uint64_t period = SECOND / sane_rate(refresh_rate);
    return (uint32_t)(clock_nanoseconds() % period * (height + height / 19) / period);
}

void window_wait_for_vertical_blank(uint32_t refresh_rate) {
    uint64_t period = SECOND / sane_rate(refresh_rate);
    thread_sleep(period - (clock_nanoseconds() + period / 20) % period);
}

/* The least time from this frame to the next, in nanoseconds. */
static uint64_t frame_period(WindowOutput *output, void *window, uint32_t interval, uint64_t now) {
    uint64_t period = settings()->frame_rate ? SECOND / settings()->frame_rate : 0;
    uint32_t width, height;
    if (!interval || !settings()->honours_interval || frames_are_counted()) return period;
    if (!window_client_size(window, &width, &height)) return period;

    /* The refresh rate is cached for a second, since asking the display for it can take longer than drawing a frame. */
    if (now >= output->refresh_rate_expiry) {
        output->refresh_rate = sane_rate(window_current_mode().refresh_rate);
        output->refresh_rate_expiry = now + SECOND;
    }
    return MAX(period, interval * SECOND / output->refresh_rate);
}

/* Waits until the next frame is due. A late frame is shown at once, not at the next refresh, and the time lost is not
 * made up by hurrying later frames. */
bool window_pace_frame(WindowOutput *output, void *window, uint32_t interval, bool may_wait) {
    enum { QUEUED_FRAMES = 2 };
    uint64_t now = clock_nanoseconds(), period = frame_period(output, window, interval, now);
    if (!period) return true;

    uint64_t due = MAX(now, output->next_frame_time);
    if (!may_wait && due - now > QUEUED_FRAMES * period) return false;
    if (may_wait && due > now) thread_sleep(due - now);
    output->next_frame_time = due + period;
    return true;
}
