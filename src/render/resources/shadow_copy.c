/* Keeps track of what changes in an image, and refreshes just that part of its shadow copy. image.h says what shadow
 * copies are for. */
#include "render/resources/transfer.h"

const ImagePart image_whole_level = {{0, 0, RENDER_MAX_SIZE, RENDER_MAX_SIZE}, 0, RENDER_MAX_LAYERS - 1};

void image_note_change(RenderImage *image, uint32_t level, const ImagePart *part) {
    ShadowCopy *copy = &image->shadow_copy;
    image->renderer->stale |= DIRTY_ALL_TEXTURES;
    image->version = 0;
    if (!copy->storage) return;

    level = MIN(level, image->desc.levels - 1);
    ImagePart *stale = &copy->stale_parts[level];
    if (copy->stale_levels >> level & 1)
        *stale = (ImagePart){rect_union(stale->rect, part->rect), MIN(stale->first_layer, part->first_layer),
                             MAX(stale->last_layer, part->last_layer)};
    else
        *stale = *part;
    copy->stale_levels |= 1u << level;
}

void shadow_copy_drop(RenderImage *image) {
    storage_release(image->renderer, image->shadow_copy.storage);
    image->shadow_copy.storage = NULL;
}

/* Gives the image a shadow copy, in which everything is stale. */
static bool create_copy(RenderImage *image) {
    RenderImageDesc desc = image->desc;
    desc.memory = NULL;
    image->shadow_copy.storage = image_create_storage(&desc);
    if (!image->shadow_copy.storage) return false;

    for (uint32_t level = 0; level < desc.levels; level++) image_note_change(image, level, &image_whole_level);
    return true;
}

/* Records the transfers that refresh the stale part of one mip level. An image with a shadow copy has no blocks. */
static void refresh_level(const RenderImage *image, uint32_t level) {
    const ShadowCopy *copy = &image->shadow_copy;
    const ImagePart *part = &copy->stale_parts[level];
    uint32_t last_layer = MIN(part->last_layer, image->desc.layers - 1);
    for (uint32_t layer = part->first_layer; layer <= last_layer; layer++) {
        RenderPixels to = image_pixels(image, copy->storage, level, layer);
        RenderPixels from = image_pixels(image, image->storage, level, layer);
        Rect rect = rect_intersection(part->rect, (Rect){0, 0, (int32_t)to.width, (int32_t)to.height});
        if (rect_is_empty(rect)) break;

        uint32_t x = (uint32_t)rect.left, y = (uint32_t)rect.top;
        Transfer transfer = {.to = transfer_side(copy->storage, image->desc.format, to, x, y, 0),
                             .from = transfer_side(image->storage, image->desc.format, from, x, y, 0),
                             .width = (uint32_t)rect.right - x,
                             .height = (uint32_t)rect.bottom - y,
                             .slices = to.depth};
        transfer_record(image->renderer, &transfer);
    }
}

bool shadow_copy_refresh(RenderImage *image, uint32_t levels) {
    ShadowCopy *copy = &image->shadow_copy;
    if (!copy->storage && !create_copy(image)) return false;

    /* The smallest level goes first. A small transfer is done on the spot, but only as long as no job is waiting to
     * write the copy. */
    while (levels & copy->stale_levels) {
        uint32_t level = 31 - (uint32_t)__builtin_clz(levels & copy->stale_levels);
        refresh_level(image, level);
        copy->stale_levels &= ~(1u << level);
    }
    return true;
}
