/* Reads the bytes of resources for a capture, and writes them for a replay. */
#include "capture/contents.h"
#include "render/probe.h"

uint32_t contents_span_count(Resource resource) {
    const RenderImageDesc *desc = resource.image ? render_image_desc(resource.image) : NULL;
    return !desc ? 1 : desc->buffer ? 0 : desc->layers * desc->levels;
}

static size_t row_bytes(const RenderImageDesc *desc, uint32_t level) {
    return format_row_bytes(desc->format, MAX(desc->width >> level, 1));
}

static uint64_t level_bytes(const RenderImageDesc *desc, uint32_t level) {
    return (uint64_t)ALIGN_UP(row_bytes(desc, level), 4) *
           format_row_count(desc->format, MAX(desc->height >> level, 1)) * desc->samples * MAX(desc->depth >> level, 1);
}

uint64_t contents_image_bytes(const RenderImageDesc *desc) {
    uint64_t size = 0;
    for (uint32_t level = 0; level < desc->levels; level++) size += level_bytes(desc, level);
    return size * desc->layers;
}

Patch contents_span(Resource resource, uint32_t index) {
    if (resource.buffer) return (Patch){.size = (uint32_t)render_buffer_size(resource.buffer)};
    const RenderImageDesc *desc = render_image_desc(resource.image);
    uint32_t level = index % desc->levels;
    return (Patch){level, index / desc->levels, .size = (uint32_t)level_bytes(desc, level)};
}

const uint8_t *contents_read(Resource resource, const Patch *span, Text *room) {
    if (resource.buffer) {
        const uint8_t *bytes = render_buffer_map(resource.buffer, RENDER_MAP_READ);
        render_buffer_unmap(resource.buffer);
        return bytes;
    }

    RenderSurface surface = {resource.image, span->level, span->layer};
    RenderPixels pixels = render_image_map(surface, RENDER_MAP_READ);
    render_image_unmap(surface);
    const RenderImageDesc *desc = render_image_desc(resource.image);
    if (!desc->memory) return pixels.bytes;

    /* The program's own memory has a pitch of its choice, and may end with the last pixel. */
    size_t size = row_bytes(desc, span->level), pitch = ALIGN_UP(size, 4);
    room->length = 0;
    for (size_t row = 0; row < span->size / pitch; row++) {
        text_add_bytes(room, pixels.bytes + row * pixels.row_pitch, size);
        text_add_bytes(room, "\0\0\0", pitch - size);
    }
    return room->failed ? NULL : (const uint8_t *)room->characters;
}

/* Writes a patch, or zeros if it has no bytes. */
static void write_patch(const CapturedResource *resource, const Patch *patch) {
    if (resource->buffer && patch->bytes) {
        render_buffer_write(resource->buffer, patch->offset, patch->bytes, patch->size);
        return;
    }

    RenderSurface surface = {resource->image, patch->level, patch->layer};
    uint8_t *bytes = resource->buffer ? render_buffer_map(resource->buffer, RENDER_MAP_WRITE)
                                      : render_image_map(surface, RENDER_MAP_WRITE).bytes;
    if (patch->bytes)
        memcpy(bytes + patch->offset, patch->bytes, patch->size);
    else
        memset(bytes + patch->offset, 0, patch->size);

    if (resource->buffer)
        render_buffer_unmap(resource->buffer);
    else
        render_image_unmap(surface);
}

void capture_apply_patches(const Capture *capture, const CapturedResource *resource, uint32_t first, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) write_patch(resource, &capture->patches.items[first + i]);
}

void capture_reset_resource(const Capture *capture, const CapturedResource *resource) {
    Resource whole = {resource->buffer, resource->image};
    for (uint32_t i = 0; i < contents_span_count(whole); i++) {
        Patch zeros = contents_span(whole, i);
        write_patch(resource, &zeros);
    }
    capture_apply_patches(capture, resource, resource->first_patch, resource->patch_count);
}
