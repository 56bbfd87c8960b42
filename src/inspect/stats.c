/* Implements --stats: frame times, and the costliest commands of the frame that the settings choose. That frame is
 * rendered one command at a time, so it is left out of the frame times. */
#include "base/system/thread.h"
#include "inspect/inspector.h"
#include <stdio.h>

enum { FRAMES_IN_SUMMARY = 300 };

void stats_add(Inspector *inspector, const RenderState *state, const Command *command, uint64_t nanoseconds) {
    inspector->timed_dispatches += command->kind == COMMAND_DISPATCH;
    inspector->timed_copies += command->kind >= COMMAND_COPY;

    CommandCost *costliest = inspector->costliest;
    size_t rank = COSTLIEST;
    while (rank && costliest[rank - 1].nanoseconds < nanoseconds) rank--;
    if (rank == COSTLIEST) return;

    memmove(costliest + rank + 1, costliest + rank, (COSTLIEST - rank - 1) * sizeof *costliest);
    Text summary = {0};
    summary_add_command(inspector, state, command, inspector->draw, &summary);
    costliest[rank].nanoseconds = nanoseconds;
    snprintf(costliest[rank].summary, sizeof costliest->summary, "%s", text_string(&summary));
    text_free(&summary);
}

static void print_costliest(Inspector *inspector) {
    uint32_t dispatches = inspector->timed_dispatches, copies = inspector->timed_copies;
    fprintf(stderr, "rhw: the costliest of the %u draws", inspector->draw);
    if (dispatches) fprintf(stderr, "%s %u dispatch%s", copies ? "," : " and", dispatches, dispatches > 1 ? "es" : "");
    if (copies) fprintf(stderr, " and %u cop%s", copies, copies > 1 ? "ies" : "y");
    fprintf(stderr, " in frame %u, each run alone:\n", inspector->frame);

    for (const CommandCost *cost = inspector->costliest; cost < inspector->costliest + COSTLIEST && cost->nanoseconds;
         cost++)
        fprintf(stderr, "  %8.3f ms  %s\n", (double)cost->nanoseconds / 1e6, cost->summary);
    memset(inspector->costliest, 0, sizeof inspector->costliest);
}

/* Ends a frame for --stats, and prints the costliest commands or the frame times when they are due. A frame is timed
 * from its first clear or draw until rendering has finished, without saving or showing it. */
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
    fprintf(stderr, "rhw: %u frame%s took %.2f ms on average, and %.2f ms at most\n", inspector->timed_frames,
            inspector->timed_frames > 1 ? "s" : "", (double)inspector->frame_total / inspector->timed_frames / 1e6,
            (double)inspector->slowest_frame / 1e6);
    inspector->frame_total = inspector->slowest_frame = inspector->timed_frames = 0;
}
