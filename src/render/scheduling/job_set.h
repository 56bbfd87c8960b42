/* Sets of the thread pool's jobs, which are how work names what it must wait for. */
#pragma once
#include "base/macros.h"

/* Jobs are numbered from 1. A job is submitted only once the job POOL_JOBS before it is done. */
enum { POOL_JOBS = 64 };

/* The top bit stands for the job `last`, and each lower bit for the job before. Older jobs drop out of the set, since
 * they are done. A zeroed set is empty. */
typedef struct {
    uint64_t last, bits;
} JobSet;

static inline JobSet job_set_of(uint64_t job) { return (JobSet){job, (uint64_t)1 << (POOL_JOBS - 1)}; }

/* Returns the set's bits, moved so that the top bit stands for a job that is no older than its own last. */
static inline uint64_t job_set_bits_up_to(JobSet set, uint64_t last) {
    return last - set.last < POOL_JOBS ? set.bits >> (last - set.last) : 0;
}

static inline void job_set_add(JobSet *set, JobSet other) {
    uint64_t last = MAX(set->last, other.last);
    *set = (JobSet){last, job_set_bits_up_to(*set, last) | job_set_bits_up_to(other, last)};
}
