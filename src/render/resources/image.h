/* An image, as the renderer sees it.
 *
 * Shaders read an image's own storage, whatever its format. If a draw also renders to the image, they read its shadow
 * copy instead, which holds the texels as they were before the draw.
 *
 * A shadow copy has nothing to do with shadow maps. */
#pragma once
#include "render/probe.h"
#include "render/resources/storage.h"

/* A rectangle in a range of layers of one mip level. In a volume it covers every slice. */
typedef struct {
    Rect rect;
    uint32_t first_layer, last_layer;
} ImagePart;

/* The part that covers a whole mip level of any image. */
extern const ImagePart image_whole_level;

typedef struct {
    ResourceStorage *storage;                 /* Null if the image has no shadow copy. */
    uint32_t stale_levels;                    /* A bit for each mip level in which the copy is out of date. */
    ImagePart stale_parts[RENDER_MAX_LEVELS]; /* For each stale level, a part that holds all that has changed. */
} ShadowCopy;

struct RenderImage {
    Renderer *renderer;
    RenderImageDesc desc;
    ResourceStorage *storage;
    uint32_t maps;           /* How many maps are open. */
    uint32_t written_levels; /* A bit for each mip level that one of the open maps may write. */
    uint64_t version;        /* See image_version. It is 0 if the contents have changed since that was last called. */
    Format versioned_format;
    ShadowCopy shadow_copy;
    RenderNotes notes;
};

/* The mip levels and layers of a view, as far as its image has them. */
typedef struct {
    uint32_t first_level, level_count, first_layer, layer_count;
} ImageRange;

/* Returns the mip levels and layers that a view covers. A UAV has one level, and takes a volume's slices as layers. */
ImageRange image_view_range(const RenderView *view, bool is_uav);
/* Returns the format that a view asks for, or the image's own if it asks for none or for one with another block size.
 */
Format image_view_format(const RenderImage *image, Format asked);

/* Lays out and allocates storage for an image. */
ResourceStorage *image_create_storage(const RenderImageDesc *desc);
/* Finds one mip level of one layer in the image's storage, or in that of its shadow copy. For a volume, it gives the
 * slices from `layer` on. */
RenderPixels image_pixels(const RenderImage *image, const ResourceStorage *storage, uint32_t level, uint32_t layer);

/* Marks part of an image as changed, so that no later draw reads it from a cache or from a stale shadow copy. Whatever
 * writes to an image, or records work that will, must call this. */
void image_note_change(RenderImage *image, uint32_t level, const ImagePart *part);

/* Returns the number by which the workers' BlockCaches know the image's present contents, decoded from `format`. The
 * caches keep only its low 32 bits. Before those run out, image_renew_versions must be called, which waits for all work
 * and empties the caches. */
uint32_t image_version(RenderImage *image, Format format);
void image_renew_versions(Renderer *renderer);

/* Brings the mip levels in the mask `levels` of the image's shadow copy up to date, and creates the copy if need be.
 * This may end the current pass. Returns false when memory runs out. */
bool shadow_copy_refresh(RenderImage *image, uint32_t levels);
void shadow_copy_drop(RenderImage *image);
