#include "render/renderer.h"

ResourceStorage *image_create_storage(const RenderImageDesc *desc, Format format) {
    TextureLayout layout = {0};
    void *borrowed = format == desc->format ? desc->memory : NULL;
    uint64_t size = 0;
    /* Levels past the last repeat it, so that any index is safe. */
    for (uint32_t entry = 0; entry < TEXTURE_LEVELS; entry++) {
        uint32_t level = MIN(entry, desc->levels - 1);
        uint32_t width = MAX(desc->width >> level, 1), height = MAX(desc->height >> level, 1);
        uint32_t slices = desc->samples * MAX(desc->depth >> level, 1);
        uint64_t row_pitch = borrowed ? desc->memory_pitch : ALIGN_UP(format_row_bytes(format, width), 4);
        uint64_t slice_pitch = row_pitch * format_row_count(format, height);
        layout.offset[entry] = entry == level ? (int32_t)size : layout.offset[level];
        layout.row_pitch[entry] = (int32_t)row_pitch;
        layout.slice_pitch[entry] = (int32_t)slice_pitch;
        layout.size[0][entry] = (int32_t)width;
        layout.size[1][entry] = (int32_t)height;
        layout.size[2][entry] = (int32_t)slices;
        if (entry == level) size += slice_pitch * slices;
    }
    if (desc->layers > 1) size = ALIGN_UP(size, 16);
    layout.layer_pitch = (int32_t)size;
    ResourceStorage *storage = storage_create((size_t)MIN(size * desc->layers, INT32_MAX), borrowed);
    if (storage) storage->layout = layout;
    return storage;
}

static bool is_possible(const RenderImageDesc *desc) {
    return desc->format != FORMAT_NONE && desc->format < FORMAT_COUNT && desc->width - 1 < RENDER_MAX_SIZE &&
           desc->height - 1 < RENDER_MAX_SIZE && desc->depth <= RENDER_MAX_SIZE && desc->layers <= RENDER_MAX_LAYERS &&
           desc->levels <= RENDER_MAX_LEVELS && desc->samples <= RENDER_MAX_SAMPLES &&
           !(desc->samples & (desc->samples - 1)) && (desc->samples == 1 || (desc->depth | desc->levels) == 1);
}

static RenderImage *create_in_buffer(RenderImage *image) {
    const RenderImageDesc *desc = &image->desc;
    image->storage = desc->buffer->storage;
    desc->buffer->is_target = true;
    if (desc->buffer_offset + (uint64_t)format_row_bytes(desc->format, desc->width) <= image->storage->size &&
        (desc->height | desc->depth | desc->layers | desc->levels | desc->samples) == 1)
        return memory_duplicate(image, sizeof *image);
    log_error("a target does not fit in its buffer");
    return NULL;
}

RenderImage *render_image_create(Renderer *renderer, const RenderImageDesc *desc) {
    RenderImage image = {.renderer = renderer, .desc = *desc, .stale_levels = UINT32_MAX};
    image.desc.depth = MAX(desc->depth, 1);
    image.desc.layers = MAX(desc->layers, 1);
    image.desc.levels = MAX(desc->levels, 1);
    image.desc.samples = MAX(desc->samples, 1);
    if (!is_possible(&image.desc)) {
        log_error("an image of %u by %u is beyond the renderer's limits", desc->width, desc->height);
        return NULL;
    }
    renderer->has_halves |= desc->samples > MAX_SAMPLES;
    if (desc->buffer) return create_in_buffer(&image);
    image.storage = image_create_storage(&image.desc, desc->format);
    RenderImage *created = image.storage ? memory_duplicate(&image, sizeof image) : NULL;
    if (!created) storage_release(renderer, image.storage);
    return created;
}

void render_image_release(RenderImage *image) {
    if (!image) return;
    if (!image->desc.buffer) storage_release(image->renderer, image->storage);
    image_set_shadow_copy(image, NULL);
    memory_free(image);
}

const RenderImageDesc *render_image_desc(const RenderImage *image) { return &image->desc; }

RenderPixels image_pixels(const RenderImage *image, const ResourceStorage *storage, uint32_t level, uint32_t layer) {
    const TextureLayout *layout = &storage->layout;
    if (image->desc.buffer)
        return (RenderPixels){storage->bytes + image->desc.buffer_offset, image->desc.width, 1, 1, 0, 0};
    level = MIN(level, image->desc.levels - 1);
    uint32_t slice = image->desc.depth > 1 ? MIN(layer, (uint32_t)layout->size[2][level] - 1) : 0;
    size_t offset = (size_t)layout->offset[level] + (size_t)slice * (size_t)layout->slice_pitch[level] +
                    (size_t)MIN(layer, image->desc.layers - 1) * (size_t)layout->layer_pitch;
    return (RenderPixels){storage->bytes + offset,
                          (uint32_t)layout->size[0][level],
                          (uint32_t)layout->size[1][level],
                          (uint32_t)layout->size[2][level] - slice,
                          (uint32_t)layout->row_pitch[level],
                          (uint32_t)layout->slice_pitch[level]};
}

Format image_view_format(const RenderImage *image, Format asked) {
    if (!asked || asked >= FORMAT_COUNT) return image->desc.format;
    const FormatInfo *own = format_info(image->desc.format), *other = format_info(asked);
    bool is_alike = own->bytes == other->bytes && own->block_width == other->block_width &&
                    own->block_height == other->block_height;
    return is_alike ? asked : image->desc.format;
}

static uint32_t cut_count(uint32_t asked, uint32_t present) { return asked ? MIN(asked, present) : present; }

ImageRange image_view_range(const RenderView *view, bool is_written) {
    const RenderImageDesc *desc = &view->image->desc;
    uint32_t level = MIN(view->first_level, desc->levels - 1);
    uint32_t layers = is_written && desc->depth > 1 ? MAX(desc->depth >> level, 1) : desc->layers;
    uint32_t layer = MIN(view->first_layer, layers - 1);
    return (ImageRange){level, is_written ? 1 : cut_count(view->level_count, desc->levels - level), layer,
                        cut_count(view->layer_count, layers - layer)};
}

void image_set_shadow_copy(RenderImage *image, ResourceStorage *stand_in) {
    Renderer *renderer = image->renderer;
    if (image->stand_in) {
        renderer->shadow_copy_bytes -= image->stand_in->size;
        *image->link_to_stand_in = image->next_with_stand_in;
        if (image->next_with_stand_in) image->next_with_stand_in->link_to_stand_in = image->link_to_stand_in;
        storage_release(renderer, image->stand_in);
    }
    image->stale_levels = UINT32_MAX;
    if (!(image->stand_in = stand_in)) return;
    renderer->shadow_copy_bytes += stand_in->size;
    image->link_to_stand_in = &renderer->first_with_stand_in;
    image->next_with_stand_in = renderer->first_with_stand_in;
    if (image->next_with_stand_in) image->next_with_stand_in->link_to_stand_in = &image->next_with_stand_in;
    renderer->first_with_stand_in = image;
}

/* Of those that were last used in the same pass the newest goes, so a frame that does not fit keeps most of its own. */
void image_trim_stand_ins(Renderer *renderer) {
    while (renderer->shadow_copy_bytes > renderer->shadow_copy_budget) {
        RenderImage *oldest = renderer->first_with_stand_in;
        for (RenderImage *image = oldest; image; image = image->next_with_stand_in)
            if (image->stand_in->last_use < oldest->stand_in->last_use) oldest = image;
        image_set_shadow_copy(oldest, NULL);
    }
}

void image_note_write(RenderImage *image, uint32_t level) {
    image->stale_levels |= 1u << level;
    image->renderer->stale |= DIRTY_ALL_TEXTURES;
}

void render_image_note_change(RenderSurface surface, Rect rect) {
    RenderImage *image = surface.image;
    uint32_t level = MIN(surface.level, image->desc.levels - 1), layer = MIN(surface.layer, image->desc.layers - 1);
    ImagePart *part = &image->stale_parts[level];
    *part = image->partly_stale_levels >> level & 1
                ? (ImagePart){rect_union(part->rect, rect), MIN(part->first_layer, layer), MAX(part->last_layer, layer)}
                : (ImagePart){rect, layer, layer};
    image->partly_stale_levels |= 1u << level;
    image->renderer->stale |= DIRTY_ALL_TEXTURES;
}

RenderPixels render_image_map(RenderSurface surface, RenderMapMode mode) {
    RenderImage *image = surface.image;
    const ResourceStorage *before = image->storage;
    storage_map(image->renderer, &image->storage, mode, image->maps++);
    if (image->storage != before) image->renderer->stale = RENDER_DIRTY_ALL;
    if (mode == RENDER_MAP_DISCARD) image->stale_levels = UINT32_MAX;
    if (mode != RENDER_MAP_READ) image->written_levels |= 1u << surface.level;
    return image_pixels(image, image->storage, surface.level, surface.layer);
}

void render_image_unmap(RenderSurface surface) {
    render_image_unmap_part(surface, (Rect){0, 0, RENDER_MAX_SIZE, RENDER_MAX_SIZE});
}

void render_image_unmap_part(RenderSurface surface, Rect written) {
    RenderImage *image = surface.image;
    if (image->written_levels >> surface.level & 1) render_image_note_change(surface, written);
    image->maps -= image->maps > 0;
    if (!image->maps) image->written_levels = 0;
}

bool render_image_is_busy(const RenderImage *image) {
    return !pass_is_done(image->renderer, image->storage->last_write);
}
