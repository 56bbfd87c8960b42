/* Staging copies, for the FOURCC formats that Direct3D's runtime does not know. The runtime lays these out as if each
 * pixel were one byte, whatever the driver makes of them. So a lock shows a copy in that layout:
 * - ATI1, ATI2: the blocks follow each other from the start of each slice, whatever the pitch says.
 * - YV12, NV12: the chroma planes follow the luma plane. The image stores the pixels as YUY2.
 * - NULL: there is no image, and what the program writes is never used. */
#include "base/memory.h"
#include "d3d9/resources/surface.h"
#include <assert.h>

static bool is_planar(const D3d9Surface *surface) {
    return surface->format->name == FOURCC_YV12 || surface->format->name == FOURCC_NV12;
}

static RenderPixels staged_layout(const D3d9Surface *surface) {
    uint32_t pitch = ALIGN_UP(surface->width, 4) * (surface->view.image ? 1 : 4), rows = surface->height;
    if (is_planar(surface)) rows += DIVIDE_UP(rows, 2);
    return (RenderPixels){surface->staging, surface->width, surface->height, surface->depth, pitch, pitch * rows};
}

static bool allocate(D3d9Surface *surface) {
    D3d9Texture *texture = surface->texture;
    D3d9Surface *surfaces = texture ? texture->surfaces : surface;
    uint32_t count = texture ? texture->levels * texture->faces : 1;
    uint64_t offsets[6 * RENDER_MAX_LEVELS], size = 0;
    assert(count <= COUNT_OF(offsets));
    for (uint32_t i = 0; i < count; i++) {
        if (!surfaces[i].view.level) size = ALIGN_UP(size, 16);
        offsets[i] = size;
        size += (uint64_t)staged_layout(&surfaces[i]).slice_pitch * surfaces[i].depth;
    }

    /* Compressed blocks that overhang the surface's edge take more than one byte per pixel, so add some slack. */
    size += 4 * (surfaces->width + surfaces->height) + 16;

    uint8_t *bytes = size <= INT32_MAX ? memory_zeroed(1, (size_t)size) : NULL;
    for (uint32_t i = 0; bytes && i < count; i++) surfaces[i].staging = bytes + offsets[i];
    return bytes;
}

static void exchange_byte(uint8_t *staged, uint8_t *stored, bool to_image) {
    if (to_image)
        *stored = *staged;
    else
        *staged = *stored;
}

static void exchange_planes(const D3d9Surface *surface, RenderPixels staged, RenderPixels stored, bool to_image) {
    bool interleaved = surface->format->name == FOURCC_NV12;
    size_t pitch = interleaved ? staged.row_pitch : staged.row_pitch / 2, step = interleaved ? 2 : 1;
    uint8_t *colors = staged.bytes + (size_t)staged.row_pitch * staged.height;
    uint8_t *blue = interleaved ? colors : colors + pitch * DIVIDE_UP(staged.height, 2);
    uint8_t *red = interleaved ? colors + 1 : colors;

    for (size_t y = 0; y < staged.height; y++) {
        uint8_t *luma = staged.bytes + y * staged.row_pitch, *pair = stored.bytes + y * stored.row_pitch;
        for (size_t x = 0; x < staged.width; x += 2, pair += 4) {
            size_t color = y / 2 * pitch + x / 2 * step;
            exchange_byte(&luma[x], &pair[0], to_image);
            exchange_byte(&blue[color], &pair[1], to_image);
            exchange_byte(&luma[x + 1], &pair[2], to_image);
            exchange_byte(&red[color], &pair[3], to_image);
        }
    }
}

static void exchange_blocks(RenderPixels staged, RenderPixels stored, bool to_image) {
    for (size_t z = 0; z < staged.depth; z++) {
        uint8_t *here = staged.bytes + z * staged.slice_pitch, *there = stored.bytes + z * stored.slice_pitch;
        memcpy(to_image ? there : here, to_image ? here : there, stored.slice_pitch);
    }
}

static void exchange(const D3d9Surface *surface, bool to_image) {
    if (!surface->view.image) return;
    RenderPixels stored = render_image_map(surface->view, to_image ? RENDER_MAP_WRITE : RENDER_MAP_READ);
    if (is_planar(surface))
        exchange_planes(surface, staged_layout(surface), stored, to_image);
    else
        exchange_blocks(staged_layout(surface), stored, to_image);
    render_image_unmap(surface->view);
}

RenderPixels staging_open(D3d9Surface *surface) {
    if (surface->staging || allocate(surface)) exchange(surface, false);
    return staged_layout(surface);
}

void staging_close(D3d9Surface *surface) { exchange(surface, true); }
