/* Keeps track of what changes in an image, and refreshes just that part of its shadow copy. image.h says what shadow
 * copies are for. */
#include "render/resources/transfer.h"

/* No format has blocks larger than this on either side. */
enum { LARGEST_BLOCK = 4 };

const ImagePart image_whole_level = {{0, 0, RENDER_MAX_SIZE, RENDER_MAX_SIZE}, 0, RENDER_MAX_LAYERS - 1};

void image_note_change(RenderImage *image, uint32_t level, const ImagePart *part) {
    ShadowCopy *copy = &image->shadow_copy;
    image->renderer->stale |= DIRTY_ALL_TEXTURES;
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
    ShadowCopy *copy = &image->shadow_copy;
    if (!copy->storage) return;

    assert(*copy->link == image && image->renderer->shadow_copy_bytes >= copy->storage->size);
    *copy->link = copy->next;
    if (copy->next) copy->next->shadow_copy.link = copy->link;

    image->renderer->shadow_copy_bytes -= copy->storage->size;
    storage_release(image->renderer, copy->storage);
    copy->storage = NULL;
}

/* Drops the least recently used shadow copies. Of those last used in the same pass, the newest goes first, as it comes
 * first in the list. That way a frame whose textures don't all fit keeps most of them for the next frame. */
void shadow_copy_trim(Renderer *renderer) {
    while (renderer->shadow_copy_bytes > renderer->shadow_copy_budget) {
        RenderImage *oldest = renderer->first_with_shadow_copy;
        for (RenderImage *image = oldest; image; image = image->shadow_copy.next)
            if (image->shadow_copy.storage->last_use < oldest->shadow_copy.storage->last_use) oldest = image;
        shadow_copy_drop(oldest);
    }
}

/* Gives the image a new shadow copy in the given format, in which everything is stale. */
static bool create_copy(RenderImage *image, Format format) {
    Renderer *renderer = image->renderer;
    ShadowCopy *copy = &image->shadow_copy;
    shadow_copy_drop(image);

    RenderImageDesc desc = image->desc;
    desc.memory = NULL;
    copy->storage = image_create_storage(&desc, format);
    if (!copy->storage) return false;
    renderer->shadow_copy_bytes += copy->storage->size;

    copy->link = &renderer->first_with_shadow_copy;
    copy->next = renderer->first_with_shadow_copy;
    if (copy->next) copy->next->shadow_copy.link = &copy->next;
    renderer->first_with_shadow_copy = image;

    for (uint32_t level = 0; level < desc.levels; level++) image_note_change(image, level, &image_whole_level);
    return true;
}

/* Records the transfers that refresh the stale part of one mip level, widened to whole blocks. */
static bool refresh_level(const RenderImage *image, uint32_t level, Format from_format, Format to_format) {
    const ShadowCopy *copy = &image->shadow_copy;
    const ImagePart *part = &copy->stale_parts[level];
    const FormatInfo *info = format_info(from_format);
    uint32_t last_layer = MIN(part->last_layer, image->desc.layers - 1);
    for (uint32_t layer = part->first_layer; layer <= last_layer; layer++) {
        RenderPixels to = image_pixels(image, copy->storage, level, layer);
        RenderPixels from = image_pixels(image, image->storage, level, layer);
        Rect rect = rect_intersection(part->rect, (Rect){0, 0, (int32_t)to.width, (int32_t)to.height});
        if (rect_is_empty(rect)) break;

        uint32_t x = (uint32_t)rect.left / info->block_width * info->block_width;
        uint32_t y = (uint32_t)rect.top / info->block_height * info->block_height;
        Transfer transfer = {.to = transfer_side(copy->storage, to_format, to, x, y, 0),
                             .from = transfer_side(image->storage, from_format, from, x, y, 0),
                             .width = MIN(ALIGN_UP((uint32_t)rect.right, LARGEST_BLOCK), to.width) - x,
                             .height = MIN(ALIGN_UP((uint32_t)rect.bottom, LARGEST_BLOCK), to.height) - y,
                             .slices = to.depth};
        if (!transfer_record(image->renderer, &transfer)) return false;
    }
    return true;
}

bool shadow_copy_refresh(RenderImage *image, Format format, Format decoded, uint32_t levels) {
    ShadowCopy *copy = &image->shadow_copy;
    Format copy_format = decoded ? decoded : format, decoded_from = decoded ? format : FORMAT_NONE;
    if (!copy->storage || copy->decoded_from != decoded_from) {
        if (!create_copy(image, copy_format)) return false;
        copy->decoded_from = decoded_from;
    }

    /* The smallest level goes first. A small transfer is done on the spot, but only as long as no job is waiting to
     * write the copy. */
    while (levels & copy->stale_levels) {
        uint32_t level = 31 - (uint32_t)__builtin_clz(levels & copy->stale_levels);
        if (!refresh_level(image, level, format, copy_format)) return false;
        copy->stale_levels &= ~(1u << level);
    }
    return true;
}
