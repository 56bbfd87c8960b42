/* Buffers and images, as front ends see them. An image is any texture, render target or depth buffer. Releasing or
 * rewriting a resource never disturbs the draws that are already recorded. */
#pragma once
#include "base/rect.h"
#include "format/format.h"

typedef struct Renderer Renderer;
typedef struct RenderBuffer RenderBuffer;
typedef struct RenderImage RenderImage;

enum { RENDER_MAX_SIZE = 16384, RENDER_MAX_LEVELS = 15, RENDER_MAX_LAYERS = 2048, RENDER_MAX_SAMPLES = 8 };

typedef enum {
    RENDER_MAP_READ,
    RENDER_MAP_WRITE,        /* The caller may read too. */
    RENDER_MAP_DISCARD,      /* The whole resource's contents may be lost. */
    RENDER_MAP_NO_OVERWRITE, /* The caller promises not to change what recorded draws use. */
} RenderMapMode;

/* Creates a buffer full of zeros. Returns null when memory runs out. */
RenderBuffer *render_buffer_create(Renderer *renderer, size_t size);
void render_buffer_release(RenderBuffer *buffer);
/* Returns the address of the buffer's bytes. Mapping never fails, but it may wait for recorded work. Each map may
 * return a new address, unless an earlier map is still open. A buffer may be drawn from while it is mapped. */
void *render_buffer_map(RenderBuffer *buffer, RenderMapMode mode);
void render_buffer_unmap(RenderBuffer *buffer);
/* Writes to a range inside the buffer, after the work that is recorded so far and without waiting for it. */
void render_buffer_write(RenderBuffer *buffer, uint32_t offset, const void *bytes, uint32_t size);
/* Whether recorded work has yet to read or write the buffer. */
bool render_buffer_is_busy(const RenderBuffer *buffer);
/* Get and set the byte offset at which stream output appends to the buffer. */
uint32_t render_buffer_filled(const RenderBuffer *buffer);
void render_buffer_set_filled(RenderBuffer *buffer, uint32_t bytes);

typedef struct {
    Format format;
    uint32_t width, height;
    uint32_t depth, layers, levels, samples; /* 0 means 1. A cube has six layers: +x, -x, +y, -y, +z, -z. */
    /* If this is set, the image has one mip level, which lies in the caller's own memory. The caller may touch that
     * memory at any time, so every call that uses the image finishes its work before it returns. */
    void *memory;
    uint32_t memory_pitch;
    /* If this is set, the image is one row of pixels inside the buffer, and can only be a render target. The buffer
     * must outlive the image. */
    RenderBuffer *buffer;
    uint32_t buffer_offset;
} RenderImageDesc;

/* One mip level of one layer, in memory. A layer's levels follow each other. Rows are padded to 4 bytes, and layers to
 * 16. The samples of a multisampled image are stored like the slices of a volume. */
typedef struct {
    uint8_t *bytes;
    uint32_t width, height, depth;
    uint32_t row_pitch, slice_pitch;
} RenderPixels;

typedef struct {
    RenderImage *image;
    uint32_t level, layer; /* In a render target or a blit, `layer` picks a volume's slice. */
} RenderSurface;

/* Creates an image full of zeros. Returns null when memory runs out, or if the image would take 2 GiB or more. */
RenderImage *render_image_create(Renderer *renderer, const RenderImageDesc *desc);
void render_image_release(RenderImage *image);
/* Returns the image's description, with 1 for each count that was given as 0. */
const RenderImageDesc *render_image_desc(const RenderImage *image);
/* Maps one surface, by the rules of render_buffer_map. Draws are sure to see what the caller wrote only after the
 * unmap. */
RenderPixels render_image_map(RenderSurface surface, RenderMapMode mode);
void render_image_unmap(RenderSurface surface);
/* Unmaps a surface of which the caller changed only the rectangle `written`, in every slice if it is a volume. */
void render_image_unmap_part(RenderSurface surface, Rect written);
/* Tells the renderer that the texels in a rectangle have changed. Unmapping does this by itself. */
void render_image_note_change(RenderSurface surface, Rect rect);
/* A call to `read` that a worker makes once recorded work has drawn a surface. Later work does not disturb the pixels
 * until it returns. */
typedef struct RenderReading {
    void (*read)(struct RenderReading *reading);
    RenderPixels pixels;
    Renderer *renderer;
    uint64_t job;
} RenderReading;

/* Starts a reading, which must have `read` set and must not be under way. */
void render_image_read_later(RenderSurface surface, RenderReading *reading);
/* Waits for a reading, if it is under way. */
void render_wait_for_reading(RenderReading *reading);
/* Whether recorded work has yet to write the image. */
bool render_image_is_busy(const RenderImage *image);

/* These two move a new resource into memory that resources of other renderers can share, if they have the same
 * description. A null `*memory` is allocated first. The caller orders the renderers' work with render_finish, and calls
 * memory_free_aligned when none is left. Both return false when memory runs out. */
bool render_buffer_share(RenderBuffer *buffer, void **memory);
bool render_image_share(RenderImage *image, void **memory);
