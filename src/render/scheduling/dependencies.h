/* Orders jobs by the storages that they touch. A job that reads a storage waits for its last writer, and a job that
 * writes it waits for the readers since then too. Nothing else orders jobs.
 *
 * The tiles of the current pass are not a job yet. So the pass lists the storages that its draws use, and those learn
 * of the job when the pass ends. */
#pragma once
#include "render/resources/storage.h"
#include "render/scheduling/thread_pool.h"

/* The ways in which the current pass can use a storage. */
typedef enum {
    USE_IN_GEOMETRY = 1, /* Read before the rasterizer, by jobs that are submitted while the pass is recorded. */
    USE_IN_TILES = 2,    /* Read by the pass's tiles, or by a dispatch. */
    USE_WRITTEN = 4,     /* Written by the same. */
} StorageUse;

void storage_add_use(Renderer *renderer, ResourceStorage *storage, StorageUse use);

/* Notes that the draw or the dispatch that is being recorded uses the storage. */
static inline void record_use(Renderer *renderer, ResourceStorage *storage, StorageUse use) {
    if (!(storage->uses & use)) storage_add_use(renderer, storage, use);
}

/* Submits the job that makes all the uses that the current pass has listed: its tiles, or a dispatch. `is_ordered` says
 * that it runs strands. If the job has no items, the pass's geometry has made all the uses. */
void submit_listed_uses(Renderer *renderer, Job job, bool is_ordered);

/* Ends the current pass if a job that writes `to` and reads `from` cannot run before its tiles, or if it is full. The
 * job's context can then be allocated from the current pass's arena. `from` may be null. */
void prepare_for_copy(Renderer *renderer, const ResourceStorage *to, const ResourceStorage *from);
void submit_copy(Renderer *renderer, Job job, ResourceStorage *to, ResourceStorage *from);
/* The same for a job that writes just a range of a buffer's bytes, from its own context. */
void submit_write(Renderer *renderer, Job job, ResourceStorage *to, uint32_t first, uint32_t end);
/* Submits a job that only reads a storage, after all that has been recorded to write it. */
JobSet submit_reader(Renderer *renderer, Job job, ResourceStorage *storage);

/* Whether recorded work has yet to write the storage, and whether it has yet to use it in any way. */
bool storage_has_writers(const Renderer *renderer, const ResourceStorage *storage);
bool storage_has_users(const Renderer *renderer, const ResourceStorage *storage);
/* These two wait for that work. They end the current pass only if its tiles are among that work. */
void storage_wait_for_writers(Renderer *renderer, const ResourceStorage *storage);
void storage_wait_for_users(Renderer *renderer, const ResourceStorage *storage);
