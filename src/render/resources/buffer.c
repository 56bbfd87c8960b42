/* Creates and maps buffers, and finds the bytes that a view or a draw's indices stand for. */
#include "render/renderer.h"

RenderBuffer *render_buffer_create(Renderer *renderer, size_t size) {
    RenderBuffer *buffer = memory_allocate(sizeof *buffer);
    ResourceStorage *storage = NULL;
    if (!buffer || !TRY_WITH_MORE_ROOM(renderer, storage = storage_create(size, NULL))) {
        log_error("there is no memory for a buffer of %lu KiB", (unsigned long)(size >> 10));
        memory_free(buffer);
        return NULL;
    }

    *buffer = (RenderBuffer){.renderer = renderer, .storage = storage};
    return buffer;
}

bool render_buffer_share(RenderBuffer *buffer, void **memory) { return storage_share(&buffer->storage, memory); }

void render_buffer_release(RenderBuffer *buffer) {
    if (!buffer) return;

    storage_release(buffer->renderer, buffer->storage);
    memory_free(buffer->notes.name);
    memory_free(buffer);
}

void *render_buffer_map(RenderBuffer *buffer, RenderMapMode mode) {
    const ResourceStorage *before = buffer->storage;
    bool must_stay = buffer->maps || buffer->is_target;
    buffer->maps++;
    buffer->notes.was_changed |= mode != RENDER_MAP_READ;

    storage_map(buffer->renderer, &buffer->storage, mode, must_stay);
    if (buffer->is_viewed && buffer->storage != before) buffer->renderer->stale |= DIRTY_ALL_TEXTURES;
    return buffer->storage->bytes;
}

void render_buffer_unmap(RenderBuffer *buffer) {
    if (buffer->maps) buffer->maps--;
}

bool render_buffer_is_busy(const RenderBuffer *buffer) { return storage_has_users(buffer->renderer, buffer->storage); }

uint32_t render_buffer_filled(const RenderBuffer *buffer) { return buffer->filled; }
void render_buffer_set_filled(RenderBuffer *buffer, uint32_t bytes) { buffer->filled = bytes; }

bool buffer_read(RenderBuffer *buffer, uint32_t offset, void *to, size_t size) {
    const ResourceStorage *storage = buffer->storage;
    if (offset > storage->size || size > storage->size - offset) return false;

    storage_wait_for_writers(buffer->renderer, storage);
    memcpy(to, storage->bytes + offset, size);
    return true;
}

const uint8_t *buffer_find_indices(const RenderDraw *call, uint32_t *count) {
    assert(call->index_size == 2 || call->index_size == 4);
    const ResourceStorage *storage = call->indices->storage;
    size_t offset = MIN(call->index_offset, storage->size);

    /* For the sizes 2 and 4, shifting by half the size divides by it. */
    size_t present = (storage->size - offset) >> call->index_size / 2, first = MIN(call->first, present);
    *count = (uint32_t)MIN(*count, present - first);
    return storage->bytes + offset + first * call->index_size;
}

/* Returns the size in bytes of one element of a typed, structured or raw buffer. */
static uint32_t element_size(const RenderView *view) {
    if (view->format) return format_info(view->format)->bytes;
    return view->stride ? view->stride : 4;
}

BufferRange buffer_view_range(const RenderView *view) {
    const ResourceStorage *storage = view->buffer->storage;
    uint32_t stride = element_size(view);
    size_t present = storage->size / stride, first = MIN(view->first_element, present);
    return (BufferRange){storage->bytes + first * stride, (uint32_t)MIN(view->element_count, present - first), stride};
}
