/* An image, as the renderer sees it.
 *
 * Shaders normally read an image's own storage. In two cases they read its shadow copy instead:
 *
 * - The format is compressed, or has small texels that are faster to filter once decoded. The copy holds the decoded
 *   texels.
 * - The draw also renders to the image. The copy holds the texels as they were before the draw.
 *
 * A shadow copy has nothing to do with shadow maps. */
#pragma once
#include "render/resources/storage.h"

/* A rectangle in a range of layers of one mip level. In a volume it covers every slice. */
typedef struct {
    Rect rect;
    uint32_t first_layer, last_layer;
} ImagePart;

/* The part that covers a whole mip level of any image. */
extern const ImagePart image_whole_level;

typedef struct {
    ResourceStorage *storage; /* Null if the image has no shadow copy. */
    Format decoded_from;      /* The view format that the texels were decoded from, or none for a plain copy. */
    uint32_t stale_levels;    /* A bit for each mip level in which the copy is out of date. */
    ImagePart stale_parts[RENDER_MAX_LEVELS]; /* For each stale level, a part that holds all that has changed. */
    RenderImage *next, **link;                /* The list of images with a copy. `link` is what points at this image. */
} ShadowCopy;

struct RenderImage {
    Renderer *renderer;
    RenderImageDesc desc;
    ResourceStorage *storage;
    uint32_t maps;           /* How many maps are open. */
    uint32_t written_levels; /* A bit for each mip level that one of the open maps may write. */
    ShadowCopy shadow_copy;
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

/* Lays out and allocates storage for an image of the described size, but in the given format. */
ResourceStorage *image_create_storage(const RenderImageDesc *desc, Format format);
/* Finds one mip level of one layer in the image's storage, or in that of its shadow copy. For a volume, it gives the
 * slices from `layer` on. */
RenderPixels image_pixels(const RenderImage *image, const ResourceStorage *storage, uint32_t level, uint32_t layer);

/* Marks part of an image as changed, so that its shadow copy is refreshed before a draw next reads that part. Whatever
 * writes to an image, or records work that will, must call this. */
void image_note_change(RenderImage *image, uint32_t level, const ImagePart *part);

/* Brings the mip levels in the mask `levels` of the image's shadow copy up to date, and creates the copy if need be.
 * The texels are read as `format` and converted to `decoded`, or copied as they are if `decoded` is none. This may end
 * the current pass. Returns false when memory runs out. */
bool shadow_copy_refresh(RenderImage *image, Format format, Format decoded, uint32_t levels);
void shadow_copy_drop(RenderImage *image);
/* Drops the least recently used shadow copies until the rest fit the renderer's budget. It must not be called while a
 * draw is being recorded. */
void shadow_copy_trim(Renderer *renderer);
