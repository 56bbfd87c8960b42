/* Creates and maps images, and lays out their mip levels, layers and samples in memory. */
#include "render/renderer.h"

ResourceStorage *image_create_storage(const RenderImageDesc *desc) {
    TextureLayout layout = {0};
    Format format = desc->format;
    void *borrowed = desc->memory;
    uint64_t size = 0;

    /* The layout's entries past the last mip level repeat that level, so that kernels can use any index safely. */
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

    /* storage_create refuses INT32_MAX bytes, so a layout that has overflowed is never used. */
    ResourceStorage *storage = storage_create((size_t)MIN(size * desc->layers, INT32_MAX), borrowed);
    if (storage) storage->layout = layout;
    return storage;
}

static bool is_within_limits(const RenderImageDesc *desc) {
    bool has_format = desc->format != FORMAT_NONE && desc->format < FORMAT_COUNT;
    bool has_size = desc->width && desc->height && MAX(MAX(desc->width, desc->height), desc->depth) <= RENDER_MAX_SIZE;
    bool has_samples = desc->samples <= RENDER_MAX_SAMPLES && __builtin_popcount(desc->samples) == 1 &&
                       (desc->samples == 1 || (desc->depth == 1 && desc->levels == 1));
    return has_format && has_size && has_samples && desc->layers <= RENDER_MAX_LAYERS &&
           desc->levels <= RENDER_MAX_LEVELS;
}

/* Finishes an image that shares a buffer's storage, and returns a copy on the heap. */
static RenderImage *create_in_buffer(RenderImage *image) {
    const RenderImageDesc *desc = &image->desc;
    image->storage = desc->buffer->storage;
    desc->buffer->is_target = true;

    bool is_one_row = (desc->height | desc->depth | desc->layers | desc->levels | desc->samples) == 1;
    uint64_t end = desc->buffer_offset + (uint64_t)format_row_bytes(desc->format, desc->width);
    if (is_one_row && end <= image->storage->size) return memory_duplicate(image, sizeof *image);
    log_error("a target does not fit in its buffer");
    return NULL;
}

RenderImage *render_image_create(Renderer *renderer, const RenderImageDesc *desc) {
    RenderImage image = {.renderer = renderer, .desc = *desc};
    image.desc.depth = MAX(desc->depth, 1);
    image.desc.layers = MAX(desc->layers, 1);
    image.desc.levels = MAX(desc->levels, 1);
    image.desc.samples = MAX(desc->samples, 1);
    if (!is_within_limits(&image.desc)) {
        log_error("an image of %u by %u is beyond the renderer's limits", desc->width, desc->height);
        return NULL;
    }

    if (desc->buffer) return create_in_buffer(&image);

    if (!TRY_WITH_MORE_ROOM(renderer, image.storage = image_create_storage(&image.desc)))
        log_error("there is no memory for an image of %u by %u", desc->width, desc->height);
    RenderImage *created = image.storage ? memory_duplicate(&image, sizeof image) : NULL;
    if (!created) storage_release(renderer, image.storage);
    return created;
}

bool render_image_share(RenderImage *image, void **memory) { return storage_share(&image->storage, memory); }

void render_image_release(RenderImage *image) {
    if (!image) return;

    if (!image->desc.buffer) storage_release(image->renderer, image->storage);
    shadow_copy_drop(image);
    memory_free(image->notes.name);
    memory_free(image);
}

const RenderImageDesc *render_image_desc(const RenderImage *image) { return &image->desc; }

RenderPixels image_pixels(const RenderImage *image, const ResourceStorage *storage, uint32_t level, uint32_t layer) {
    if (image->desc.buffer)
        return (RenderPixels){storage->bytes + image->desc.buffer_offset, image->desc.width, .height = 1, .depth = 1};

    const TextureLayout *layout = &storage->layout;
    level = MIN(level, image->desc.levels - 1);
    uint32_t slice = image->desc.depth > 1 ? MIN(layer, (uint32_t)layout->size[2][level] - 1) : 0;
    size_t offset = (size_t)layout->offset[level] + (size_t)slice * (size_t)layout->slice_pitch[level] +
                    (size_t)MIN(layer, image->desc.layers - 1) * (size_t)layout->layer_pitch;
    return (RenderPixels){.bytes = storage->bytes + offset,
                          .width = (uint32_t)layout->size[0][level],
                          .height = (uint32_t)layout->size[1][level],
                          .depth = (uint32_t)layout->size[2][level] - slice,
                          .row_pitch = (uint32_t)layout->row_pitch[level],
                          .slice_pitch = (uint32_t)layout->slice_pitch[level]};
}

Format image_view_format(const RenderImage *image, Format asked) {
    if (!asked || asked >= FORMAT_COUNT) return image->desc.format;

    const FormatInfo *own = format_info(image->desc.format), *other = format_info(asked);
    bool is_alike = own->bytes == other->bytes && own->block_width == other->block_width &&
                    own->block_height == other->block_height;
    return is_alike ? asked : image->desc.format;
}

/* Limits a view's count of levels or layers to those present. A count of 0 asks for all. */
static uint32_t clamp_count(uint32_t asked, uint32_t present) { return asked ? MIN(asked, present) : present; }

ImageRange image_view_range(const RenderView *view, bool is_uav) {
    const RenderImageDesc *desc = &view->image->desc;
    uint32_t level = MIN(view->first_level, desc->levels - 1);
    uint32_t layers = is_uav && desc->depth > 1 ? MAX(desc->depth >> level, 1) : desc->layers;
    uint32_t layer = MIN(view->first_layer, layers - 1);
    return (ImageRange){.first_level = level,
                        .level_count = is_uav ? 1 : clamp_count(view->level_count, desc->levels - level),
                        .first_layer = layer,
                        .layer_count = clamp_count(view->layer_count, layers - layer)};
}

uint32_t image_version(RenderImage *image, Format format) {
    Renderer *renderer = image->renderer;
    bool is_current = image->version && image->version >> 32 == renderer->last_image_version >> 32;
    if (is_current && image->versioned_format == format) return (uint32_t)image->version;

    image->versioned_format = format;
    image->version = ++renderer->last_image_version;
    return (uint32_t)image->version;
}

void image_renew_versions(Renderer *renderer) {
    pass_wait(renderer, renderer->pass->number);
    for (uint32_t i = 0; i < renderer->worker_count; i++)
        memset(renderer->workers[i]->block_cache.tags, 0, sizeof renderer->workers[i]->block_cache.tags);
    renderer->last_image_version = ALIGN_UP(renderer->last_image_version, 1ull << 32);
}

void render_image_note_change(RenderSurface surface, Rect rect) {
    uint32_t layer = MIN(surface.layer, surface.image->desc.layers - 1);
    surface.image->notes.was_changed = true;
    image_note_change(surface.image, surface.level, &(ImagePart){rect, layer, layer});
}

RenderPixels render_image_map(RenderSurface surface, RenderMapMode mode) {
    RenderImage *image = surface.image;
    const ResourceStorage *before = image->storage;
    bool must_stay = image->maps;
    image->maps++;

    storage_map(image->renderer, &image->storage, mode, must_stay);
    if (image->storage != before) image->renderer->stale = RENDER_DIRTY_ALL;

    /* A discard may change all of the image, not just the mapped surface. */
    for (uint32_t level = 0; mode == RENDER_MAP_DISCARD && level < image->desc.levels; level++)
        image_note_change(image, level, &image_whole_level);
    if (mode != RENDER_MAP_READ) image->written_levels |= 1u << surface.level;
    return image_pixels(image, image->storage, surface.level, surface.layer);
}

void render_image_unmap(RenderSurface surface) { render_image_unmap_part(surface, image_whole_level.rect); }

void render_image_unmap_part(RenderSurface surface, Rect written) {
    RenderImage *image = surface.image;
    if (image->written_levels >> surface.level & 1) render_image_note_change(surface, written);

    if (image->maps) image->maps--;
    if (!image->maps) image->written_levels = 0;
}

bool render_image_is_busy(const RenderImage *image) { return storage_has_writers(image->renderer, image->storage); }

static void run_reading(void *context, uint32_t item, uint32_t worker) {
    (void)item, (void)worker;
    RenderReading *reading = context;
    reading->read(reading);
}

void render_image_read_later(RenderSurface surface, RenderReading *reading) {
    RenderImage *image = surface.image;
    assert(!reading->job);
    reading->pixels = image_pixels(image, image->storage, surface.level, surface.layer);
    reading->renderer = image->renderer;
    reading->job = submit_reader(image->renderer, (Job){"read", run_reading, reading, .end = 1}, image->storage).last;
}

void render_wait_for_reading(RenderReading *reading) {
    if (reading->job) pool_wait(&reading->renderer->pool, job_set_of(reading->job));
    reading->job = 0;
}
