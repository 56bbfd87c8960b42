/* The memory behind buffers and images. Recorded work points straight into it, so instead of being counted it notes
 * the last pass that uses it, and is kept until that pass is done. */
#pragma once
#include "kernels/texture.h"
#include "render/render.h"

typedef struct ResourceStorage {
    struct ResourceStorage *next;
    size_t size;
    /* The numbers of passes. A draw's use is carried out at the pass's end, but a copy's where it is recorded. */
    uint64_t last_use, last_write, last_draw, last_target;
    bool is_reusable, is_borrowed;
    uint8_t *bytes;
    TextureLayout layout;
} ResourceStorage;

/* Storage that a pass may still use, or that waits to be used again, oldest first. */
typedef struct {
    ResourceStorage *first, *last;
    size_t size;
} StorageQueue;

/* `borrowed` is null, or the caller's own memory. */
ResourceStorage *storage_create(size_t size, void *borrowed);
void storage_release(Renderer *renderer, ResourceStorage *storage);
/* Makes it safe for the caller to use, by waiting or by putting other storage in its place. */
void storage_map(Renderer *renderer, ResourceStorage **storage, RenderMapMode mode, bool must_stay);
/* Frees what no pass uses and no map is likely to want. */
void storage_collect(Renderer *renderer, bool everything);

struct RenderBuffer {
    Renderer *renderer;
    ResourceStorage *storage;
    uint32_t maps, filled;
    bool is_target; /* An image has lain in it, so its storage must stay. */
    bool is_viewed; /* A draw has had it as a texture. */
};

/* Waits for the bytes to be written, and copies them. False if they are not all there. */
bool buffer_read(RenderBuffer *buffer, uint32_t offset, void *to, size_t size);
/* The draw's first index. It cuts `count` to those that the buffer has. */
const uint8_t *buffer_find_indices(const RenderDraw *call, uint32_t *count);

/* As much of a view as its resource has. */
typedef struct {
    uint8_t *bytes;
    uint32_t count, stride;
} BufferRange;

typedef struct {
    uint32_t first_level, level_count, first_layer, layer_count;
} ImageRange;

BufferRange buffer_view_range(const RenderView *view);
ImageRange image_view_range(const RenderView *view, bool is_written);

typedef struct {
    Rect rect;
    uint32_t first_layer, last_layer;
} ImagePart;

struct RenderImage {
    Renderer *renderer;
    RenderImageDesc desc;
    ResourceStorage *storage;
    /* What samplers read if they cannot read the image: its texels decoded, or as they were before the draw. */
    ResourceStorage *stand_in;
    RenderImage *next_with_stand_in, **link_to_stand_in; /* The list of the images that have one. */
    uint32_t stale_levels;                               /* Of the stand-in. */
    uint32_t partly_stale_levels;                        /* Those of the others in which a part is stale. */
    ImagePart stale_parts[RENDER_MAX_LEVELS];
    Format decoded_as; /* What the stand-in took the texels for, or none if it is a plain copy. */
    uint32_t maps, written_levels;
};

/* Lays out and allocates an image of the same shape in the given format. */
ResourceStorage *image_create_storage(const RenderImageDesc *desc, Format format);
/* For a volume, the slices from the one that `layer` picks. */
RenderPixels image_pixels(const RenderImage *image, const ResourceStorage *storage, uint32_t level, uint32_t layer);
/* The format that a view asks for, or the image's own if it asks for none or for one of another shape. */
Format image_view_format(const RenderImage *image, Format asked);
/* Replaces the image's stand-in with one whose every level is stale, or with null. */
void image_set_shadow_copy(RenderImage *image, ResourceStorage *stand_in);
/* Drops the stand-ins that were used longest ago, if there are too many. Not while a draw is being recorded. */
void image_trim_stand_ins(Renderer *renderer);
/* To be called when a write to the level is recorded or done. */
void image_note_write(RenderImage *image, uint32_t level);
