/* With RHW_TRACE, the submitting thread does all the work, in the shares that the workers would have taken, and prints
 * what each share cost and what it depended on. bench/simulate.py replays that on any number of cores. The lines are:
 *
 *     trace submit TIME NAME AFTER BEHIND     the next job, with two masks whose top bit is the job before it
 *     trace wait TIME JOBS                    the submitting thread waits for a mask of jobs
 *     trace run TIME JOB                      a run of a job's items
 *
 * A TIME is nanoseconds of processor time: of the run, or of what the program did since the line before. */
#pragma once
#include "base/text.h"
#include "render/scheduling/job_set.h"

typedef struct {
    bool is_on;
    uint32_t runs;
    uint64_t last_time;
    Text lines; /* They are printed together, so that printing seldom disturbs the processor's caches. */
} Trace;

/* `submitted` is the number of the last job so far. */
void trace_submit(Trace *trace, uint64_t submitted, const char *name, JobSet after, JobSet behind);
void trace_wait(Trace *trace, uint64_t submitted, JobSet jobs);
void trace_run(Trace *trace, uint64_t job);
void trace_print(Trace *trace);
