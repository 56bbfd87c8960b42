/* Finds the jobs that a new job, or the program, must wait for. dependencies.h describes the scheme. */
#include "render/renderer.h"
#include "render/scheduling/range_uses.h"

static JobSet users_of(const ResourceStorage *storage) {
    JobSet jobs = storage->writer;
    job_set_add(&jobs, storage->readers);
    return jobs;
}

static void set_writer(ResourceStorage *storage, JobSet job) {
    storage->writer = job;
    storage->readers = (JobSet){0};
}

void storage_add_use(Renderer *renderer, ResourceStorage *storage, StorageUse use) {
    RenderPass *pass = renderer->pass;
    if (!storage->uses) {
        storage->next_used = pass->first_used;
        pass->first_used = storage;
    }
    storage->uses |= use;
    storage->last_use = pass->number;
    storage->was_written |= use == USE_WRITTEN;
    storage->was_drawn |= use == USE_WRITTEN;

    job_set_add(use == USE_IN_GEOMETRY ? &pass->before_geometry : &pass->before_tiles,
                use == USE_WRITTEN ? users_of(storage) : storage->writer);
}

void submit_listed_uses(Renderer *renderer, Job job, bool is_ordered) {
    RenderPass *pass = renderer->pass;
    bool has_items = job.first < job.end;
    JobSet submitted = pass->geometry_jobs;
    if (has_items) {
        job.after = pass->before_tiles;
        job_set_add(&job.after, pass->geometry_jobs);
        if (is_ordered) job_set_add(&job.after, renderer->last_ordered_job);
        submitted = pass_submit(renderer, &job);
        if (is_ordered) renderer->last_ordered_job = submitted;
    }

    for (ResourceStorage *storage = pass->first_used; storage; storage = storage->next_used) {
        if (has_items && storage->uses & USE_WRITTEN)
            set_writer(storage, submitted);
        else
            job_set_add(&storage->readers, submitted);
        storage->uses = 0;
    }

    /* The next draw must list its uses again. */
    pass->first_used = NULL;
    pass->before_geometry = pass->before_tiles = (JobSet){0};
    renderer->stale = RENDER_DIRTY_ALL;
}

/* Submits the geometry that the current pass has so far, if that reads the storage. Returns all the jobs that use the
 * storage, which the pass's tiles must not be among. */
static JobSet submit_users(Renderer *renderer, const ResourceStorage *storage) {
    assert(!(storage->uses & ~USE_IN_GEOMETRY));
    JobSet jobs = users_of(storage);
    if (!storage->uses) return jobs;

    pass_submit_geometry(renderer);
    job_set_add(&jobs, renderer->pass->geometry_jobs);
    return jobs;
}

void prepare_for_copy(Renderer *renderer, const ResourceStorage *to, const ResourceStorage *from) {
    if (to->uses & ~USE_IN_GEOMETRY || (from && from->uses & USE_WRITTEN) || pass_is_full(renderer->pass))
        pass_end(renderer);
}

static JobSet submit_writer(Renderer *renderer, Job job, ResourceStorage *to, ResourceStorage *from) {
    RenderPass *pass = renderer->pass;
    job.after = submit_users(renderer, to);
    pass->has_stale_inputs |= to->uses != 0;
    if (from) job_set_add(&job.after, from->writer);
    JobSet submitted = pass_submit(renderer, &job);

    if (from) {
        job_set_add(&from->readers, submitted);
        from->last_use = from->last_whole_use = pass->number;
    }
    set_writer(to, submitted);
    to->last_use = pass->number;
    to->was_written = true;

    /* Later draws find the use already listed, and so don't look at the writer again. */
    if (to->uses) job_set_add(&pass->before_geometry, submitted);
    return submitted;
}

void submit_copy(Renderer *renderer, Job job, ResourceStorage *to, ResourceStorage *from) {
    submit_writer(renderer, job, to, from);
    to->last_whole_use = renderer->pass->number;
}

void submit_write(Renderer *renderer, Job job, ResourceStorage *to, uint32_t first, uint32_t end) {
    JobSet submitted = submit_writer(renderer, job, to, NULL);
    if (to->range_uses) range_uses_note_write(renderer, to, first, end, submitted);
}

JobSet submit_reader(Renderer *renderer, Job job, ResourceStorage *storage) {
    if (storage->uses & USE_WRITTEN) pass_end(renderer);
    job_set_add(&job.after, storage->writer);
    JobSet submitted = pass_submit(renderer, &job);

    job_set_add(&storage->readers, submitted);
    storage->last_use = storage->last_whole_use = renderer->pass->number;
    return submitted;
}

bool storage_has_writers(const Renderer *renderer, const ResourceStorage *storage) {
    return storage->uses & USE_WRITTEN || !pool_has_done(&renderer->pool, storage->writer);
}

bool storage_has_users(const Renderer *renderer, const ResourceStorage *storage) {
    return storage->last_use > renderer->finished_pass &&
           (storage->uses || !pool_has_done(&renderer->pool, users_of(storage)));
}

void storage_wait_for_writers(Renderer *renderer, const ResourceStorage *storage) {
    if (storage->uses & USE_WRITTEN) pass_end(renderer);
    pool_wait(&renderer->pool, storage->writer);
}

void storage_wait_for_users(Renderer *renderer, const ResourceStorage *storage) {
    if (storage->uses & ~USE_IN_GEOMETRY) pass_end(renderer);
    pool_wait(&renderer->pool, submit_users(renderer, storage));

    /* A pass that is short of memory will run its geometry again. */
    if (storage->uses && atomic_load(&renderer->pass->is_short_of_memory)) render_finish(renderer);
    renderer->pass->has_stale_inputs |= storage->uses != 0;
}
