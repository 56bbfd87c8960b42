/* Times the thread pool's events, and prints them. trace.h has the format. */
#include "render/scheduling/trace.h"
#include "base/system/thread.h"
#include <inttypes.h>
#include <stdio.h>

static void begin_line(Trace *trace, const char *event) {
    uint64_t time = thread_processor_nanoseconds() - trace->last_time;
    text_print(&trace->lines, "trace %s %" PRIu64, event, time);
}

static void end_line(Trace *trace) {
    text_print(&trace->lines, "\n");
    trace->last_time = thread_processor_nanoseconds();
}

void trace_submit(Trace *trace, uint64_t submitted, const char *name, JobSet after, JobSet behind) {
    begin_line(trace, "submit");
    text_print(&trace->lines, " %s %" PRIx64 " %" PRIx64, name, job_set_bits_up_to(after, submitted),
               job_set_bits_up_to(behind, submitted));
    end_line(trace);
}

void trace_wait(Trace *trace, uint64_t submitted, JobSet jobs) {
    begin_line(trace, "wait");
    text_print(&trace->lines, " %" PRIx64, job_set_bits_up_to(jobs, submitted));
    end_line(trace);
}

void trace_run(Trace *trace, uint64_t job) {
    begin_line(trace, "run");
    text_print(&trace->lines, " %" PRIu64, job);
    end_line(trace);
}

void trace_print(Trace *trace) {
    fputs(text_string(&trace->lines), stderr);
    text_free(&trace->lines);
    trace->last_time = thread_processor_nanoseconds();
}
