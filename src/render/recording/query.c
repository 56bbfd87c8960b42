/* Occlusion queries and pipeline statistics. Each begin or end of any query starts a new interval, and draws add their
 * samples to the counters of the interval that they lie in. When a pass is retired, its intervals are added to the
 * renderer's totals in order, and each begin or end takes a snapshot of the totals so far. A query's result is the
 * difference of its two snapshots, so any number of queries may overlap. */
#include "base/system/run_state.h"
#include "render/recording/record.h"

typedef struct {
    uint64_t passed_samples;
    RenderStatistics statistics;
} QuerySnapshot;

struct RenderQuery {
    Epilogue release;
    Renderer *renderer;
    uint64_t last_pass; /* The pass that holds the query's latest begin or end. */
    QuerySnapshot at_begin, at_end;
    bool is_open, gathers_statistics;
    uint64_t time;

    /* How far recording had come when the query was last polled, and how often it has been polled since to no avail. */
    uint64_t polled_at;
    uint32_t idle_polls;
};

/* Either the draws between two begins or ends of queries, which count into `counters`, or one begin or end, which
 * has a `snapshot` to fill in. */
typedef struct {
    Epilogue epilogue;
    DrawCounters counters;
    QuerySnapshot *snapshot;
} QueryInterval;

static void add_to_totals(Epilogue *epilogue, Renderer *renderer) {
    QueryInterval *interval = CONTAINER_OF(epilogue, QueryInterval, epilogue);
    renderer->passed_samples += interval->counters.passed_samples;
    renderer->pixel_invocations += interval->counters.pixel_invocations;
    renderer->clipper_surplus += interval->counters.clipper_surplus;

    if (!interval->snapshot) return;
    interval->snapshot->passed_samples = renderer->passed_samples;
    RenderStatistics *statistics = &interval->snapshot->statistics;
    statistics->pixel_invocations = renderer->pixel_invocations;
    statistics->clipper_outputs = statistics->clipper_inputs + renderer->clipper_surplus;
}

static QueryInterval *add_interval(Renderer *renderer) {
    QueryInterval *interval = ARENA_NEW(&renderer->pass->arena, QueryInterval, 1);
    if (!interval) return NULL;

    interval->epilogue.run = add_to_totals;
    pass_add_epilogue(renderer->pass, &interval->epilogue);
    return interval;
}

DrawCounters *record_counters(Renderer *renderer) {
    if (!renderer->counters) {
        QueryInterval *interval = add_interval(renderer);
        if (interval) renderer->counters = &interval->counters;
    }
    return renderer->counters;
}

RenderQuery *render_query_create(Renderer *renderer) {
    RenderQuery *query = memory_zeroed(1, sizeof *query);
    if (query) query->renderer = renderer;
    return query;
}

void render_query_gather_statistics(RenderQuery *query) {
    assert(!query->is_open);
    query->gathers_statistics = true;
}

static void set_open(RenderQuery *query, bool is_open) {
    Renderer *renderer = query->renderer;
    assert(renderer->open_queries || !query->is_open);
    uint32_t change = (uint32_t)is_open - (uint32_t)query->is_open;
    renderer->open_queries += change;
    if (query->gathers_statistics) renderer->open_statistics += change;
    query->is_open = is_open;

    /* A DrawSetup depends on whether a query is open, and later draws belong to a new interval. */
    renderer->stale |= RENDER_DIRTY_RASTER;
    renderer->counters = NULL;
}

static void free_query(Epilogue *epilogue, Renderer *renderer) {
    (void)renderer;
    memory_free(CONTAINER_OF(epilogue, RenderQuery, release));
}

void render_query_release(RenderQuery *query) {
    if (!query) return;
    set_open(query, false);

    /* A pass that is not retired yet will still write to the query's snapshots. */
    query->release.run = free_query;
    if (pass_is_done(query->renderer, query->last_pass))
        memory_free(query);
    else
        pass_add_epilogue(query->renderer->pass, &query->release);
}

/* Copies the renderer's statistics so far to `snapshot`. Its counts of samples and pixels are filled in later, when the
 * current pass is retired. */
static bool take_snapshot(RenderQuery *query, QuerySnapshot *snapshot) {
    QueryInterval *interval;
    if (!TRY_WITH_MORE_ROOM(query->renderer, interval = add_interval(query->renderer)))
        return renderer_leave_out(query->renderer, "a query");

    interval->snapshot = snapshot;
    snapshot->statistics = query->renderer->statistics;
    query->last_pass = query->renderer->pass->number;
    query->polled_at = 0;
    return true;
}

bool render_query_begin(RenderQuery *query) {
    if (pass_is_full(query->renderer->pass)) pass_end(query->renderer);
    set_open(query, true);
    return take_snapshot(query, &query->at_begin);
}

bool render_query_end(RenderQuery *query) {
    bool has_begun = query->is_open || render_query_begin(query);
    set_open(query, false);
    return has_begun && take_snapshot(query, &query->at_end);
}

static void read_clock(void *context, uint32_t item, uint32_t worker) {
    (void)item, (void)worker;
    ((RenderQuery *)context)->time = clock_nanoseconds();
}

void render_query_stamp(RenderQuery *query) {
    Renderer *renderer = query->renderer;
    if (renderer->pass->piece_count) pass_end(renderer);
    pass_submit(renderer, &(Job){"timestamp", read_clock, query, .end = 1, .after = pool_all_jobs(&renderer->pool)});
    query->last_pass = renderer->pass->number;
    query->polled_at = 0;
}

uint64_t render_query_time(RenderQuery *query) {
    pass_wait(query->renderer, query->last_pass);
    return query->time;
}

/* What a program draws can depend on when its queries are ready, which must not change frames that are kept. */
static bool must_be_repeatable(void) {
    const Settings *wanted = settings();
    return wanted->out || wanted->expect || run_state()->clock_rate || settings_ask_to_inspect();
}

static void run_notice(void *context, uint32_t item, uint32_t worker) {
    (void)item, (void)worker;
    RenderNotice *notice = context;
    notice->notify(notice);
}

void render_notify_when_done(Renderer *renderer, RenderNotice *notice) {
    pass_end(renderer);
    pass_submit(renderer, &(Job){"notice", run_notice, notice, .end = 1, .after = pool_all_jobs(&renderer->pool)});

    /* With no other worker, the job would wait until this thread next waits for the renderer. */
    if (must_be_repeatable() || renderer->pool.wanted_workers == 1) render_finish(renderer);
}

/* Returns a number that rises with each draw, clear, copy or dispatch. */
static uint64_t recording_position(const Renderer *renderer) {
    return renderer->pass->number * (PASS_PIECES + 1) + renderer->pass->piece_count + renderer->pool.submitted;
}

bool render_query_poll(RenderQuery *query, bool may_flush) {
    enum { POLLS_BEFORE_SLEEP = 2000, SLEEP_NANOSECONDS = 50000 };
    Renderer *renderer = query->renderer;
    if (pass_is_done(renderer, query->last_pass)) return true;

    /* A program that has recorded nothing since its last poll has nothing better to do than to help. */
    bool is_spinning = query->polled_at == recording_position(renderer);
    if (query->last_pass == renderer->pass->number && (may_flush || is_spinning)) pass_end(renderer);

    if (must_be_repeatable() || (is_spinning && renderer->pool.wanted_workers == 1))
        pass_wait(renderer, query->last_pass);
    else if (!is_spinning || pool_help(&renderer->pool))
        query->idle_polls = 0;
    else if (++query->idle_polls > POLLS_BEFORE_SLEEP)
        thread_sleep(SLEEP_NANOSECONDS);

    query->polled_at = recording_position(renderer);
    return pass_is_done(renderer, query->last_pass);
}

uint64_t render_query_result(RenderQuery *query) {
    pass_wait(query->renderer, query->last_pass);
    return query->at_end.passed_samples - query->at_begin.passed_samples;
}

RenderStatistics render_query_statistics(RenderQuery *query) {
    pass_wait(query->renderer, query->last_pass);

    union {
        RenderStatistics statistics;
        uint64_t counts[sizeof(RenderStatistics) / sizeof(uint64_t)];
    } before = {query->at_begin.statistics}, result = {query->at_end.statistics};
    for (size_t i = 0; i < COUNT_OF(result.counts); i++) result.counts[i] -= before.counts[i];
    return result.statistics;
}
