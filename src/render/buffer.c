#include "render/renderer.h"

RenderBuffer *render_buffer_create(Renderer *renderer, size_t size) {
    RenderBuffer *buffer = memory_allocate(sizeof *buffer);
    Storage *storage = buffer ? storage_create(size, NULL) : NULL;
    if (!storage) {
        memory_free(buffer);
        return NULL;
    }
    *buffer = (RenderBuffer){renderer, storage, 0};
    return buffer;
}

void render_buffer_release(RenderBuffer *buffer) {
    if (buffer) storage_release(buffer->renderer, buffer->storage);
    memory_free(buffer);
}

void *render_buffer_map(RenderBuffer *buffer, RenderMapMode mode) {
    storage_map(buffer->renderer, &buffer->storage, mode, buffer->maps++);
    return buffer->storage->bytes;
}

void render_buffer_unmap(RenderBuffer *buffer) { buffer->maps -= buffer->maps > 0; }

bool render_buffer_is_busy(const RenderBuffer *buffer) {
    return !pass_is_done(buffer->renderer, buffer->storage->last_use);
}
