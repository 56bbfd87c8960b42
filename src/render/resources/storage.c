/* Allocates the memory of resources, renames it when a resource in use is mapped, and frees it once no pass needs it.
 * storage.h describes the scheme. */
#include "render/renderer.h"

enum {
    SLACK = CACHE_LINE, /* Spare bytes at the end, because kernels read whole vectors. */
    /* The largest storages that are renamed with their contents. The limit is lower for one that only the current
     * pass's geometry reads, since waiting for that does not end the pass. */
    LARGEST_COPIED = 256 << 10,
    LARGEST_COPIED_FOR_GEOMETRY = 32 << 10,
    MOST_QUEUED = 64 << 20, /* The limit on the queue's size, in bytes. */
    PASSES_KEPT = 64,       /* For how many passes a reusable storage stays in the queue. */
    MOST_SEARCHED = 16,     /* How far into the queue a renaming looks for a storage of the right size. */
};

ResourceStorage *storage_create(size_t size, void *borrowed) {
    /* One allocation holds the struct and then the bytes. Kernels address those with signed 32-bit offsets. */
    size_t header = ALIGN_UP(sizeof(ResourceStorage), CACHE_LINE);
    bool fits = size <= INT32_MAX - 2 * header;
    ResourceStorage *storage = fits ? memory_zeroed_aligned(header + (borrowed ? 0 : size + SLACK)) : NULL;
    if (!storage) return NULL;

    storage->size = size;
    storage->is_borrowed = borrowed;
    storage->bytes = borrowed ? borrowed : (uint8_t *)storage + header;
    return storage;
}

static void free_storage(ResourceStorage *storage) {
    memory_free(storage->range_uses);
    memory_free_aligned(storage);
}

bool storage_share(ResourceStorage **storage, void **memory) {
    ResourceStorage *own = *storage;
    assert(!own->last_use);
    if (!*memory) *memory = memory_zeroed_aligned(own->size + SLACK);
    ResourceStorage *shared = *memory ? storage_create(own->size, *memory) : NULL;
    if (!shared) return false;

    shared->is_borrowed = false;
    shared->is_shared = shared->was_written = true;
    shared->layout = own->layout;
    memory_free_aligned(own);
    *storage = shared;
    return true;
}

static void enqueue(Renderer *renderer, ResourceStorage *storage) {
    StorageQueue *queue = &renderer->old_storage;
    storage->next = NULL;
    storage->last_use = renderer->pass->number; /* This keeps the queue sorted by last use. */

    if (queue->last)
        queue->last->next = storage;
    else
        queue->first = storage;
    queue->last = storage;
    queue->size += storage->size;
}

/* Removes and returns the storage that follows `before`, or the first if `before` is null. */
static ResourceStorage *dequeue(StorageQueue *queue, ResourceStorage *before) {
    ResourceStorage **link = before ? &before->next : &queue->first, *storage = *link;
    assert(queue->size >= storage->size);

    *link = storage->next;
    if (queue->last == storage) queue->last = before;
    queue->size -= storage->size;
    return storage;
}

/* The limit leaves out the last storage that was renamed, so that a resource of any size can be renamed without a wait.
 */
static bool is_over_limit(const StorageQueue *queue) {
    return queue->size > MOST_QUEUED + (queue->last && queue->last->is_reusable ? queue->last->size : 0);
}

void storage_collect(Renderer *renderer, bool everything) {
    StorageQueue *queue = &renderer->old_storage;
    ResourceStorage *last_kept = NULL;
    for (ResourceStorage *storage = queue->first; storage; storage = last_kept ? last_kept->next : queue->first) {
        if (!everything && storage->last_use > renderer->finished_pass) break;

        if (!everything && storage->is_reusable && !is_over_limit(queue) &&
            storage->last_use + PASSES_KEPT > renderer->finished_pass)
            last_kept = storage;
        else
            free_storage(dequeue(queue, last_kept));
    }
}

/* If the queue is over its limit, frees what it can, and then waits for a pass if that was not enough. */
static void limit_queue(Renderer *renderer) {
    if (is_over_limit(&renderer->old_storage)) storage_collect(renderer, false);
    if (is_over_limit(&renderer->old_storage)) pass_wait(renderer, renderer->old_storage.first->last_use);
}

void storage_release(Renderer *renderer, ResourceStorage *storage) {
    if (!storage) return;

    /* The recording cache may point into the storage. */
    renderer->stale = RENDER_DIRTY_ALL;
    if (pass_is_done(renderer, storage->last_use)) {
        free_storage(storage);
        return;
    }

    storage->is_reusable = false;
    enqueue(renderer, storage);
    limit_queue(renderer);
}

/* Takes a storage of the given size from the queue, or else allocates one. */
static ResourceStorage *find_replacement(Renderer *renderer, size_t size) {
    StorageQueue *queue = &renderer->old_storage;
    ResourceStorage *before = NULL, *storage = queue->first;
    for (int i = 0; storage && storage->last_use <= renderer->finished_pass && i < MOST_SEARCHED; i++) {
        if (storage->is_reusable && storage->size == size) return dequeue(queue, before);
        before = storage;
        storage = storage->next;
    }

    /* Free the oldest storage that was passed over, so that unwanted sizes don't block the search for good. */
    if (before) free_storage(dequeue(queue, NULL));
    return storage_create(size, NULL);
}

/* Puts a fresh storage in `*storage`, and queues the old one. Returns false when memory runs out. */
static bool rename_storage(Renderer *renderer, ResourceStorage **storage, bool keeps_contents) {
    ResourceStorage *old = *storage, *fresh = find_replacement(renderer, old->size);
    if (!fresh) return false;

    fresh->layout = old->layout;
    fresh->was_written = keeps_contents && old->was_written;
    if (keeps_contents) memcpy(fresh->bytes, old->bytes, old->size);
    *storage = fresh;

    old->is_reusable = true;
    enqueue(renderer, old);
    limit_queue(renderer);
    return true;
}

bool storage_is_worth_copying(const ResourceStorage *storage) {
    return storage->size <= (storage->uses == USE_IN_GEOMETRY ? LARGEST_COPIED_FOR_GEOMETRY : LARGEST_COPIED);
}

void storage_map(Renderer *renderer, ResourceStorage **storage, RenderMapMode mode, bool must_stay) {
    /* The application must see what recorded work writes. */
    bool keeps_contents = mode != RENDER_MAP_DISCARD;
    if (keeps_contents) storage_wait_for_writers(renderer, *storage);

    /* Recorded work must not see what the application writes. */
    if (mode == RENDER_MAP_READ || mode == RENDER_MAP_NO_OVERWRITE || !storage_has_users(renderer, *storage)) return;
    must_stay |= (*storage)->is_borrowed || (*storage)->is_shared;
    bool may_rename = !must_stay && (!keeps_contents || storage_is_worth_copying(*storage));
    if (!may_rename || !rename_storage(renderer, storage, keeps_contents)) storage_wait_for_users(renderer, *storage);
}
