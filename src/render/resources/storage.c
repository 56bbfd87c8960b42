#include "render/renderer.h"

enum {
    SLACK = CACHE_LINE, /* Kernels read whole vectors. */
    LARGEST_COPIED = 256 << 10,
    MOST_QUEUED = 64 << 20,
    PASSES_KEPT = 64, /* How long replaced storage waits to be used again. */
    MOST_SEARCHED = 16,
};

ResourceStorage *storage_create(size_t size, void *borrowed) {
    size_t header = ALIGN_UP(sizeof(ResourceStorage), CACHE_LINE);
    ResourceStorage *storage =
        size > INT32_MAX - 2 * header ? NULL : memory_zeroed_aligned(header + (borrowed ? 0 : size + SLACK));
    if (!storage) {
        log_error("there is no memory for a resource of %lu KiB", (unsigned long)(size >> 10));
        return NULL;
    }
    storage->size = size;
    storage->is_borrowed = borrowed;
    storage->bytes = borrowed ? borrowed : (uint8_t *)storage + header;
    return storage;
}

static void enqueue(Renderer *renderer, ResourceStorage *storage) {
    StorageQueue *queue = &renderer->old_storage;
    storage->next = NULL;
    storage->last_use = renderer->pass->number; /* So that the queue is in order. */
    *(queue->last ? &queue->last->next : &queue->first) = storage;
    queue->last = storage;
    queue->size += storage->size;
}

static ResourceStorage *dequeue(StorageQueue *queue, ResourceStorage *before) {
    ResourceStorage **link = before ? &before->next : &queue->first, *storage = *link;
    *link = storage->next;
    if (queue->last == storage) queue->last = before;
    queue->size -= storage->size;
    return storage;
}

void storage_collect(Renderer *renderer, bool everything) {
    StorageQueue *queue = &renderer->old_storage;
    for (ResourceStorage *before = NULL, *storage = queue->first; storage;
         storage = before ? before->next : queue->first) {
        if (!everything && storage->last_use > renderer->finished_pass) break;
        if (!everything && storage->is_reusable && queue->size <= MOST_QUEUED &&
            storage->last_use + PASSES_KEPT > renderer->finished_pass)
            before = storage;
        else
            memory_free_aligned(dequeue(queue, before));
    }
}

static void bound_queue(Renderer *renderer) {
    if (renderer->old_storage.size > MOST_QUEUED) storage_collect(renderer, false);
    if (renderer->old_storage.size > MOST_QUEUED) pass_wait(renderer, renderer->old_storage.first->last_use);
}

void storage_release(Renderer *renderer, ResourceStorage *storage) {
    if (!storage) return;
    renderer->stale = RENDER_DIRTY_ALL;
    if (pass_is_done(renderer, storage->last_use)) {
        memory_free_aligned(storage);
        return;
    }
    storage->is_reusable = false;
    enqueue(renderer, storage);
    bound_queue(renderer);
}

static ResourceStorage *find_replacement(Renderer *renderer, size_t size) {
    StorageQueue *queue = &renderer->old_storage;
    ResourceStorage *before = NULL, *storage = queue->first;
    for (int i = 0; storage && storage->last_use <= renderer->finished_pass && i < MOST_SEARCHED; i++) {
        if (storage->is_reusable && storage->size == size) return dequeue(queue, before);
        before = storage;
        storage = storage->next;
    }
    /* What stands in the way of the search makes room. */
    if (before) memory_free_aligned(dequeue(queue, NULL));
    return storage_create(size, NULL);
}

static bool replace(Renderer *renderer, ResourceStorage **storage, bool keeps_contents) {
    ResourceStorage *old = *storage, *fresh = find_replacement(renderer, old->size);
    if (!fresh) return false;
    fresh->layout = old->layout;
    if (keeps_contents) memcpy(fresh->bytes, old->bytes, old->size);
    old->is_reusable = true;
    enqueue(renderer, old);
    *storage = fresh;
    bound_queue(renderer);
    return true;
}

void storage_map(Renderer *renderer, ResourceStorage **storage, RenderMapMode mode, bool must_stay) {
    if (mode != RENDER_MAP_DISCARD) pass_wait(renderer, (*storage)->last_write);
    if (mode == RENDER_MAP_READ || mode == RENDER_MAP_NO_OVERWRITE || pass_is_done(renderer, (*storage)->last_use))
        return;
    bool may_move =
        !must_stay && !(*storage)->is_borrowed && (mode == RENDER_MAP_DISCARD || (*storage)->size <= LARGEST_COPIED);
    if (!may_move || !replace(renderer, storage, mode != RENDER_MAP_DISCARD)) pass_wait(renderer, (*storage)->last_use);
}
