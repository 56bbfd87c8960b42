/* Occlusion queries and pipeline statistics. Each begin or end of any query starts a new interval, and draws add their
 * samples to the counters of the interval that they lie in. When a pass is retired, its intervals are added to the
 * renderer's totals in order, and each begin or end takes a snapshot of the totals so far. A query's result is the
 * difference of its two snapshots, so any number of queries may overlap. */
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
    bool is_open;
};

/* Only the samples of draws with a pixel shader count towards the pixel invocations. */
enum { WITHOUT_PIXEL_SHADER, WITH_PIXEL_SHADER, COUNTERS };

/* Either the draws between two begins or ends of queries, which count into `passed_samples`, or one begin or end, which
 * has a `snapshot` to fill in. */
typedef struct {
    Epilogue epilogue;
    _Alignas(8) atomic_uint_least64_t passed_samples[COUNTERS];
    uint32_t samples_per_pixel;
    QuerySnapshot *snapshot;
} QueryInterval;

static void add_to_totals(Epilogue *epilogue, Renderer *renderer) {
    QueryInterval *interval = CONTAINER_OF(epilogue, QueryInterval, epilogue);
    uint64_t unshaded = atomic_load_explicit(&interval->passed_samples[WITHOUT_PIXEL_SHADER], memory_order_relaxed);
    uint64_t shaded = atomic_load_explicit(&interval->passed_samples[WITH_PIXEL_SHADER], memory_order_relaxed);
    renderer->passed_samples += unshaded + shaded;
    renderer->shaded_pixels += DIVIDE_UP(shaded, interval->samples_per_pixel);

    if (!interval->snapshot) return;
    interval->snapshot->passed_samples = renderer->passed_samples;
    interval->snapshot->statistics.pixel_invocations = renderer->shaded_pixels;
}

static QueryInterval *add_interval(Renderer *renderer) {
    QueryInterval *interval = ARENA_NEW(&renderer->pass->arena, QueryInterval, 1);
    if (!interval) return NULL;

    interval->epilogue.run = add_to_totals;
    interval->samples_per_pixel = MAX(renderer->pass->framebuffer.samples, 1);
    pass_add_epilogue(renderer->pass, &interval->epilogue);
    return interval;
}

atomic_uint_least64_t *record_counter(Renderer *renderer, bool has_pixel_shader) {
    if (!renderer->sample_counters) {
        QueryInterval *interval = add_interval(renderer);
        if (!interval) return NULL;
        renderer->sample_counters = interval->passed_samples;
    }
    return &renderer->sample_counters[has_pixel_shader ? WITH_PIXEL_SHADER : WITHOUT_PIXEL_SHADER];
}

RenderQuery *render_query_create(Renderer *renderer) {
    RenderQuery *query = memory_zeroed(1, sizeof *query);
    if (query) query->renderer = renderer;
    return query;
}

static void set_open(RenderQuery *query, bool is_open) {
    Renderer *renderer = query->renderer;
    assert(renderer->open_queries || !query->is_open);
    if (query->is_open) renderer->open_queries--;
    if (is_open) renderer->open_queries++;
    query->is_open = is_open;

    /* A DrawSetup depends on whether a query is open, and later draws belong to a new interval. */
    renderer->stale |= RENDER_DIRTY_RASTER;
    renderer->sample_counters = NULL;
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

    /* Thanks to the guard band the clipper seldom splits a primitive, and rejecting them counts as part of binning. */
    result.statistics.clipper_outputs = result.statistics.clipper_inputs;
    return result.statistics;
}
