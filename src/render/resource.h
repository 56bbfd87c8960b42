/* Buffers and images. Releasing or rewriting one never disturbs draws that are already recorded. */
#pragma once
#include "format/format.h"

typedef struct Renderer Renderer;
typedef struct RenderBuffer RenderBuffer;
typedef struct RenderImage RenderImage;

enum { RENDER_MAX_SIZE = 16384, RENDER_MAX_LEVELS = 15, RENDER_MAX_LAYERS = 2048, RENDER_MAX_SAMPLES = 8 };

typedef enum {
    RENDER_MAP_READ,
    RENDER_MAP_WRITE,        /* And read. */
    RENDER_MAP_DISCARD,      /* The whole resource's contents may be lost. */
    RENDER_MAP_NO_OVERWRITE, /* The caller promises not to change what recorded draws use. */
} RenderMapMode;

/* Null when memory runs out. The contents start as zeros. */
RenderBuffer *render_buffer_create(Renderer *renderer, size_t size);
void render_buffer_release(RenderBuffer *buffer);
/* Never fails: it waits if it must. The address may differ from the last, except while a map is still open. A buffer
 * may be drawn from while mapped. */
void *render_buffer_map(RenderBuffer *buffer, RenderMapMode mode);
void render_buffer_unmap(RenderBuffer *buffer);
/* Whether recorded work has yet to read the buffer. */
bool render_buffer_is_busy(const RenderBuffer *buffer);
/* The byte at which stream output goes on writing. */
uint32_t render_buffer_filled(const RenderBuffer *buffer);
void render_buffer_set_filled(RenderBuffer *buffer, uint32_t bytes);

typedef struct {
    Format format;
    uint32_t width, height;
    uint32_t depth, layers, levels, samples; /* 0 means 1. A cube has six layers: +x, -x, +y, -y, +z, -z. */
    /* If set, the caller's own memory holds the one level, with this pitch. Work on it is done before a call returns.
     */
    void *memory;
    uint32_t memory_pitch;
    /* If set, the image is one row in this buffer, which must outlive it. It can only be a target. */
    RenderBuffer *buffer;
    uint32_t buffer_offset;
} RenderImageDesc;

/* A layer's levels follow each other in memory, rows are padded to 4 bytes, and layers to 16. Each sample is a slice.
 */
typedef struct {
    uint8_t *bytes;
    uint32_t width, height, depth;
    uint32_t row_pitch, slice_pitch;
} RenderPixels;

typedef struct {
    RenderImage *image;
    uint32_t level, layer; /* As a target or in a blit, `layer` picks a volume's slice. */
} RenderSurface;

/* Null when memory runs out or the image would take 2 GiB. The contents start as zeros. */
RenderImage *render_image_create(Renderer *renderer, const RenderImageDesc *desc);
void render_image_release(RenderImage *image);
/* With the zeros filled in. */
const RenderImageDesc *render_image_desc(const RenderImage *image);
/* As for buffers. What is written counts from the unmap on. */
RenderPixels render_image_map(RenderSurface surface, RenderMapMode mode);
void render_image_unmap(RenderSurface surface);
/* For a caller that wrote only within a rectangle, in any of a volume's slices. */
void render_image_unmap_part(RenderSurface surface, Rect written);
/* Says that such a rectangle has changed. */
void render_image_note_change(RenderSurface surface, Rect rect);
/* Whether recorded work has yet to write the image. */
bool render_image_is_busy(const RenderImage *image);
