/* Opens, ends and retires render passes, and submits their jobs. All of this runs on the recording thread. */
#include "render/geometry/piece.h"
#include "render/raster/ordered_shading.h"
#include "render/raster/tile.h"
#include "render/renderer.h"

enum {
    /* The two limits on bytes bound a pass's memory, and keep its shaded vertices in the cache until its tiles read
       them. */
    MOST_GEOMETRY_BYTES = 24 << 20,
    MOST_RECORDED_BYTES = 8 << 20,
    /* The recording thread waits while the passes that have ended hold more than this of both kinds together. */
    MOST_BYTES_IN_FLIGHT = 56 << 20,
    /* Geometry is handed to the workers in jobs of about JOB_WORK vertices for every four workers. The fixed cost of a
     * piece counts as PIECE_WORK vertices. */
    JOB_WORK = 16384,
    PIECE_WORK = 64,
};

bool pass_is_full(const RenderPass *pass) {
    return pass->piece_count == PASS_PIECES || pass->geometry_bytes > MOST_GEOMETRY_BYTES ||
           pass->arena.size + pass->dropped_bytes > MOST_RECORDED_BYTES;
}

void pass_attach(Renderer *renderer, const RenderTargets *targets, const Framebuffer *framebuffer) {
    const RenderPass *old = renderer->pass;
    if (pass_is_full(old) || (old->piece_count && memcmp(&old->framebuffer, framebuffer, sizeof *framebuffer) != 0))
        pass_end(renderer);

    RenderPass *pass = renderer->pass;
    if (!pass->piece_count) pass->framebuffer = *framebuffer;
    for (uint32_t i = 0; i < ATTACHMENTS; i++) {
        if (!framebuffer->attachments[i].bytes) continue;
        ResourceStorage *storage = attachment_surface(targets, i).image->storage;
        storage->last_use = storage->last_target = pass->number;
    }
}

JobSet pass_submit(Renderer *renderer, const Job *job) {
    JobSet submitted = pool_submit(&renderer->pool, job);
    job_set_add(&renderer->pass->jobs, submitted);
    return submitted;
}

static uint32_t pass_bit(const RenderPass *pass) { return 1u << pass->number % MOST_PASSES; }

void pass_submit_geometry(Renderer *renderer) {
    RenderPass *pass = renderer->pass;
    if (pass->submitted_pieces == pass->piece_count) return;
    if (!pass->submitted_pieces) atomic_fetch_or(&renderer->undrawn_passes, pass_bit(pass));

    /* Pieces don't depend on each other, but each worker must bin its own in order. */
    Job job = {"geometry",
               piece_shade_and_bin,
               pass,
               pass->submitted_pieces,
               pass->piece_count,
               .after = pass->before_geometry,
               .behind = pass->last_binning_job};
    job_set_add(&job.after, renderer->deferred_rounds);
    pass->last_binning_job = pass_submit(renderer, &job);
    job_set_add(&pass->geometry_jobs, pass->last_binning_job);
    pass->submitted_pieces = pass->piece_count;
    pass->unsubmitted_work = 0;
}

void pass_add_piece(Renderer *renderer, Piece piece, uint32_t work) {
    RenderPass *pass = renderer->pass;
    assert(pass->piece_count < PASS_PIECES);
    if (pass->unsubmitted_work >= JOB_WORK * MAX(renderer->worker_count / 4, 1)) pass_submit_geometry(renderer);

    pass->pieces[pass->piece_count++] = piece;
    pass->unsubmitted_work += work + PIECE_WORK;
}

bool pass_has_binned(Renderer *renderer, uint32_t pieces) {
    RenderPass *pass = renderer->pass;
    while (pass->binned_pieces < MIN(pieces, pass->submitted_pieces) &&
           pool_has_done(&renderer->pool, pass->watched_jobs)) {
        pass->binned_pieces = pass->watched_pieces;
        pass->watched_pieces = pass->submitted_pieces;
        pass->watched_jobs = pass->geometry_jobs;
    }
    return pieces <= pass->binned_pieces;
}

void pass_add_epilogue(RenderPass *pass, Epilogue *epilogue) {
    epilogue->next = NULL;
    if (pass->last_epilogue)
        pass->last_epilogue->next = epilogue;
    else
        pass->first_epilogue = epilogue;
    pass->last_epilogue = epilogue;
}

static size_t bytes_of(const RenderPass *pass) { return pass->geometry_bytes + pass->arena.size + pass->dropped_bytes; }

/* Waits for the oldest pass that has ended, runs its Epilogues, and keeps its memory for a later pass. */
static void retire_oldest(Renderer *renderer) {
    RenderPass *pass = renderer->first_running;
    assert(pass && pass->number == renderer->finished_pass + 1);
    pool_wait(&renderer->pool, pass->jobs);

    /* An epilogue may free the object that it is part of. */
    for (Epilogue *epilogue = pass->first_epilogue, *next; epilogue; epilogue = next) {
        next = epilogue->next;
        epilogue->run(epilogue, renderer);
    }

    renderer->bytes_in_flight -= bytes_of(pass);
    arena_reset(&pass->arena);
    arena_take_spare_blocks(&renderer->pass->arena, &pass->arena);

    renderer->finished_pass = pass->number;
    renderer->first_running = pass->next;
    if (!pass->next) renderer->last_running = NULL;
    pass->next = renderer->spare_passes;
    renderer->spare_passes = pass;
    storage_collect(renderer, false);
}

static void retire_finished(Renderer *renderer) {
    while (renderer->first_running && pool_has_done(&renderer->pool, renderer->first_running->jobs))
        retire_oldest(renderer);
}

/* Returns an unused RenderPass. This never fails: if there is no memory for a new pass, it waits for an old one to
 * finish. */
static RenderPass *take_spare_pass(Renderer *renderer) {
    retire_finished(renderer);
    while (renderer->bytes_in_flight > MOST_BYTES_IN_FLIGHT) retire_oldest(renderer);

    if (!renderer->spare_passes && renderer->pass_count < MOST_PASSES) {
        renderer->spare_passes = memory_zeroed(1, sizeof(RenderPass));
        if (renderer->spare_passes) renderer->pass_count++;
    }
    if (!renderer->spare_passes) retire_oldest(renderer);

    RenderPass *pass = renderer->spare_passes;
    renderer->spare_passes = pass->next;
    return pass;
}

static void open_pass(Renderer *renderer, uint64_t number) {
    RenderPass *pass = take_spare_pass(renderer);
    Arena arena = pass->arena;
    memset(pass, 0, offsetof(RenderPass, pieces));
    pass->renderer = renderer;
    pass->number = number;
    pass->arena = arena;
    arena_take_spare_blocks(&pass->arena, &renderer->pass->arena);

    /* The recording cache and the query counters pointed into the last pass's arena. */
    renderer->pass = pass;
    renderer->stale = RENDER_DIRTY_ALL;
    renderer->counters = NULL;
}

/* Draws the pass if its tiles could not, and lets the workers reuse the memory of its bins. */
static void finish_tiles(void *context, uint32_t worker) {
    const RenderPass *pass = context;
    if (atomic_load(&pass->is_short_of_memory)) draw_pass_in_parts(pass, worker);
    atomic_fetch_and(&pass->renderer->undrawn_passes, ~pass_bit(pass));
}

static void end_even_if_empty(Renderer *renderer) {
    RenderPass *pass = renderer->pass;
    pass_submit_geometry(renderer);
    uint32_t tiles = framebuffer_tiles(&pass->framebuffer) * pass->framebuffer.layers;
    Job job = {"tiles", pass->is_ordered ? tile_draw_in_order : tile_draw, pass, .end = pass->piece_count ? tiles : 0,
               .finish = finish_tiles};
    submit_listed_uses(renderer, job, pass->is_ordered);

    renderer->bytes_in_flight += bytes_of(pass);
    if (renderer->last_running)
        renderer->last_running->next = pass;
    else
        renderer->first_running = pass;
    renderer->last_running = pass;
    open_pass(renderer, pass->number + 1);
}

void pass_end(Renderer *renderer) {
    const RenderPass *pass = renderer->pass;
    if (pass->arena.size || pass->first_epilogue || pass->first_used || pass->jobs.last) end_even_if_empty(renderer);
}

bool pass_is_done(Renderer *renderer, uint64_t number) {
    if (number > renderer->finished_pass) retire_finished(renderer);
    return number <= renderer->finished_pass;
}

void pass_wait(Renderer *renderer, uint64_t number) {
    assert(number <= renderer->pass->number);
    if (number == renderer->pass->number) end_even_if_empty(renderer);
    while (renderer->finished_pass < number) retire_oldest(renderer);
}

void pass_free_spares(Renderer *renderer) {
    if (renderer->pass) arena_free_spare_blocks(&renderer->pass->arena);
    while (renderer->spare_passes) {
        RenderPass *pass = renderer->spare_passes;
        renderer->spare_passes = pass->next;
        renderer->pass_count--;
        arena_free(&pass->arena);
        memory_free(pass);
    }
}
