/* Draws add to the counter of the stretch between two query calls. When a pass is done its counters are summed in
 * order, and each begin or end notes the total so far, so any number of queries may overlap. */
#include "render/renderer.h"

typedef struct {
    uint64_t passed_samples;
    RenderStatistics statistics;
} Totals;

struct RenderQuery {
    Epilogue release;
    Renderer *renderer;
    uint64_t last_pass;
    Totals at_begin, at_end;
    bool is_open;
};

typedef struct {
    Epilogue epilogue;
    _Alignas(8) atomic_uint_least64_t passed_samples[2]; /* By draws without a pixel shader, and with one. */
    uint32_t samples;                                    /* In a pixel. */
    Totals *total;                                       /* Where to note the sums, if anywhere. */
} Stretch;

static void add_up(Epilogue *epilogue, Renderer *renderer) {
    Stretch *stretch = CONTAINER_OF(epilogue, Stretch, epilogue);
    uint64_t shaded = atomic_load_explicit(&stretch->passed_samples[1], memory_order_relaxed);
    renderer->passed_samples += shaded + atomic_load_explicit(&stretch->passed_samples[0], memory_order_relaxed);
    renderer->shaded_pixels += DIVIDE_UP(shaded, stretch->samples);
    if (!stretch->total) return;
    stretch->total->passed_samples = renderer->passed_samples;
    stretch->total->statistics.pixel_invocations = renderer->shaded_pixels;
}

static Stretch *add_stretch(Renderer *renderer) {
    Stretch *stretch = ARENA_NEW(&renderer->pass->arena, Stretch, 1);
    if (!stretch) return NULL;
    stretch->epilogue.run = add_up;
    stretch->samples = MAX(renderer->pass->framebuffer.samples, 1);
    pass_add_epilogue(renderer->pass, &stretch->epilogue);
    return stretch;
}

atomic_uint_least64_t *query_counter(Renderer *renderer, bool is_shaded) {
    Stretch *stretch = renderer->sample_counter ? NULL : add_stretch(renderer);
    if (stretch) renderer->sample_counter = stretch->passed_samples;
    return renderer->sample_counter ? renderer->sample_counter + is_shaded : NULL;
}

RenderQuery *render_query_create(Renderer *renderer) {
    RenderQuery *query = memory_zeroed(1, sizeof *query);
    if (query) query->renderer = renderer;
    return query;
}

static void set_open(RenderQuery *query, bool is_open) {
    Renderer *renderer = query->renderer;
    renderer->open_queries += (uint32_t)is_open - query->is_open;
    renderer->stale |= RENDER_DIRTY_RASTER;
    renderer->sample_counter = NULL;
    query->is_open = is_open;
}

static void free_query(Epilogue *epilogue, Renderer *renderer) {
    (void)renderer;
    memory_free(CONTAINER_OF(epilogue, RenderQuery, release));
}

void render_query_release(RenderQuery *query) {
    if (!query) return;
    set_open(query, false);
    query->release.run = free_query;
    if (pass_is_done(query->renderer, query->last_pass))
        memory_free(query);
    else
        pass_add_epilogue(query->renderer->pass, &query->release);
}

static bool note_total(RenderQuery *query, Totals *total) {
    Stretch *stretch = add_stretch(query->renderer);
    if (!stretch) return renderer_out_of_memory("a query");
    stretch->total = total;
    total->statistics = query->renderer->statistics;
    query->last_pass = query->renderer->pass->number;
    return true;
}

bool render_query_begin(RenderQuery *query) {
    if (pass_is_full(query->renderer->pass)) pass_end(query->renderer);
    set_open(query, true);
    return note_total(query, &query->at_begin);
}

bool render_query_end(RenderQuery *query) {
    bool has_begun = query->is_open || render_query_begin(query);
    set_open(query, false);
    return has_begun && note_total(query, &query->at_end);
}

uint64_t render_query_result(RenderQuery *query) {
    pass_wait(query->renderer, query->last_pass);
    return query->at_end.passed_samples - query->at_begin.passed_samples;
}

RenderStatistics render_query_statistics(RenderQuery *query) {
    union {
        RenderStatistics statistics;
        uint64_t counts[sizeof(RenderStatistics) / sizeof(uint64_t)];
    } before, after;
    pass_wait(query->renderer, query->last_pass);
    before.statistics = query->at_begin.statistics;
    after.statistics = query->at_end.statistics;
    for (size_t i = 0; i < COUNT_OF(after.counts); i++) after.counts[i] -= before.counts[i];
    /* The guard band spares the clipper nearly all cutting, and rejecting is left to the binner. */
    after.statistics.clipper_outputs = after.statistics.clipper_inputs;
    return after.statistics;
}
