/* Draws add to the counter of the stretch between two query calls. When a pass is done its counters are summed in
 * order, and each begin or end notes the total so far, so any number of queries may overlap. */
#include "render/renderer.h"

struct RenderQuery {
    Epilogue release;
    Renderer *renderer;
    uint64_t last_pass;
    uint64_t at_begin, at_end;
    bool is_open;
};

typedef struct {
    Epilogue epilogue;
    _Alignas(8) atomic_uint_least64_t passed_samples;
    uint64_t *total; /* Where to note the sum, if anywhere. */
} Stretch;

static void add_up(Epilogue *epilogue, Renderer *renderer) {
    Stretch *stretch = CONTAINER_OF(epilogue, Stretch, epilogue);
    renderer->passed_samples += atomic_load_explicit(&stretch->passed_samples, memory_order_relaxed);
    if (stretch->total) *stretch->total = renderer->passed_samples;
}

static Stretch *add_stretch(Renderer *renderer) {
    Stretch *stretch = ARENA_NEW(&renderer->pass->arena, Stretch, 1);
    if (!stretch) return NULL;
    stretch->epilogue.run = add_up;
    pass_add_epilogue(renderer->pass, &stretch->epilogue);
    return stretch;
}

atomic_uint_least64_t *query_counter(Renderer *renderer) {
    Stretch *stretch = renderer->sample_counter ? NULL : add_stretch(renderer);
    if (stretch) renderer->sample_counter = &stretch->passed_samples;
    return renderer->sample_counter;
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

static bool note_total(RenderQuery *query, uint64_t *total) {
    Stretch *stretch = add_stretch(query->renderer);
    if (!stretch) return renderer_out_of_memory("a query");
    stretch->total = total;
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
    return query->at_end - query->at_begin;
}
