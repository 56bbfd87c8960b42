/* Implements --stats: frame times, and the costliest draws of the frame that the settings choose. That frame is
 * rendered one draw at a time, so it is left out of the frame times. */
#include "base/system/thread.h"
#include "inspect/inspector.h"
#include <stdio.h>

enum { FRAMES_IN_SUMMARY = 300 };

void stats_add_draw(Inspector *inspector, const RenderState *state, const RenderDraw *call, uint64_t nanoseconds) {
    DrawCost *costliest = inspector->costliest;
    size_t rank = COSTLIEST;
    while (rank && costliest[rank - 1].nanoseconds < nanoseconds) rank--;
    if (rank == COSTLIEST) return;

    memmove(costliest + rank + 1, costliest + rank, (COSTLIEST - rank - 1) * sizeof *costliest);
    Text summary = {0};
    subject_summarize(inspector, state, call, &summary);
    costliest[rank] = (DrawCost){nanoseconds, .draw = inspector->draw};
    snprintf(costliest[rank].summary, sizeof costliest->summary, "%s", text_string(&summary));
    text_free(&summary);
}

static void print_costliest(Inspector *inspector) {
    fprintf(stderr, "rhw: the costliest of the %u draws in frame %u, each drawn alone:\n", inspector->draw,
            inspector->frame);
    for (const DrawCost *cost = inspector->costliest; cost < inspector->costliest + COSTLIEST && cost->nanoseconds;
         cost++)
        fprintf(stderr, "  %8.3f ms  draw %u: %s\n", (double)cost->nanoseconds / 1e6, cost->draw, cost->summary);
    memset(inspector->costliest, 0, sizeof inspector->costliest);
}

/* Ends a frame for --stats, and prints the costliest draws or the frame times when they are due. A frame is timed from
 * its first clear or draw until rendering has finished, without saving or showing it. */
void stats_end_frame(Inspector *inspector, bool is_last) {
    render_finish(inspector->renderer);

    if (inspector->costliest[0].nanoseconds) {
        print_costliest(inspector);
    } else if (inspector->has_work) {
        uint64_t time = clock_nanoseconds() - inspector->frame_start;
        inspector->frame_total += time;
        inspector->slowest_frame = MAX(inspector->slowest_frame, time);
        inspector->timed_frames++;
    }

    if (!inspector->timed_frames || (!is_last && inspector->timed_frames < FRAMES_IN_SUMMARY)) return;
    fprintf(stderr, "rhw: %u frames took %.2f ms on average, and %.2f ms at most\n", inspector->timed_frames,
            (double)inspector->frame_total / inspector->timed_frames / 1e6, (double)inspector->slowest_frame / 1e6);
    inspector->frame_total = inspector->slowest_frame = inspector->timed_frames = 0;
}
