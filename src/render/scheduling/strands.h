/* Gives appends, counters and atomic operations a fixed order, while the work between them runs on all cores.
 *
 * The work of a dispatch, or of a draw within one tile, is dealt out to a number of strands, which does not depend on
 * the number of workers. A strand is a coroutine: it runs its batches one after another, and is suspended when a batch
 * comes to an access whose order matters. The strands take turns at those accesses, round robin, so the order follows
 * from the shader and its data alone. Any worker may run any strand that has had its turn, until it needs the next. */
#pragma once
#include "render/scheduling/worker.h"

enum { MOST_STRANDS = 64 };

typedef struct {
    _Alignas(CACHE_LINE) void *memory; /* For the strand's executors and registers. Its first contents are arbitrary. */
    bool has_started;
    uint64_t next, end; /* The thread groups or fragments that are still to be started. */
    Executor *waiting;  /* The batch that waits for the strand's turn, or null if the turn is to pass unused. */
} Strand;

/* Runs a strand until it must wait for its turn, and returns true, or until its end, and returns false. */
typedef bool StrandFunction(const void *context, Strand *strand, Worker *worker);

/* A renderer runs one set of strands at a time. The masks have a bit for each strand. */
typedef struct {
    Strand strands[MOST_STRANDS];
    _Alignas(CACHE_LINE) atomic_uint_least64_t ready, waiting, unfinished;
    atomic_bool is_locked; /* Held by the worker that carries out the turns. */
    uint32_t turn;         /* The strand whose turn comes next, unless it has finished. */

    _Alignas(CACHE_LINE) StrandFunction *run;
    const void *context;
    uint32_t count;
    uint8_t *memory;
    size_t capacity;
} StrandSet;

/* Prepares `count` strands, each with `bytes` of memory. Returns false when memory runs out. */
bool strands_prepare(StrandSet *set, uint32_t count, size_t bytes);
/* Runs the prepared strands to their ends, together with any workers that call strands_help_until meanwhile. */
void strands_run(Renderer *renderer, Worker *worker, StrandFunction *run, const void *context);
/* Works on whatever strands other workers start, until `is_over` returns true. */
void strands_help_until(Renderer *renderer, Worker *worker, bool (*is_over)(const void *context), const void *context);

/* Runs a suspended batch on to its next barrier or to its end. The batches that one worker runs by turns share the
 * watchdog's allowance, so that an endless shader is caught as soon as it would be in a single batch. */
void batch_resume(Executor *batch, Worker *worker);

static inline bool batch_awaits_turn(const Executor *batch) {
    return batch->after_barrier && batch->after_barrier[-1].imm.ir.barrier == BARRIER_AWAIT_TURN;
}
