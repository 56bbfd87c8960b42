/* Finds the memory of the targets that a front end names, and assigns it to a tile's planes. */
#include "render/renderer.h"

/* Fills in `attachment` from a surface. Returns how many layers the image has from the surface's own on. */
static uint32_t describe_attachment(Attachment *attachment, RenderSurface surface, Format format) {
    const RenderImageDesc *desc = &surface.image->desc;
    const ResourceStorage *storage = surface.image->storage;
    RenderPixels pixels = image_pixels(surface.image, storage, surface.level, surface.layer);
    bool is_volume = desc->depth > 1;
    *attachment = (Attachment){.bytes = pixels.bytes,
                               .width = pixels.width,
                               .height = pixels.height,
                               .row_pitch = pixels.row_pitch,
                               .sample_pitch = pixels.slice_pitch,
                               .layer_pitch = is_volume ? pixels.slice_pitch : (uint32_t)storage->layout.layer_pitch,
                               .format = format,
                               .samples = desc->samples,
                               .words = DIVIDE_UP(format_info(format)->bytes, 4u)};
    return is_volume ? pixels.depth : desc->layers - MIN(surface.layer, desc->layers - 1);
}

void framebuffer_describe(Framebuffer *framebuffer, const RenderTargets *targets) {
    *framebuffer = (Framebuffer){.width = MIN(targets->width, RENDER_MAX_SIZE),
                                 .height = MIN(targets->height, RENDER_MAX_SIZE),
                                 .layers = CLAMP(targets->layers, 1, RENDER_MAX_LAYERS),
                                 .depth_is_fixed = targets->depth_is_fixed};

    for (uint32_t i = 0; i < ATTACHMENTS; i++) {
        RenderSurface surface = attachment_surface(targets, i);
        if (!surface.image) continue;

        /* Nothing can be drawn to a compressed image. */
        Format format = image_view_format(surface.image, targets->formats[i]);
        if (format_has_blocks(format)) continue;

        Attachment *attachment = &framebuffer->attachments[i];
        uint32_t layers = describe_attachment(attachment, surface, format);
        attachment->first_plane = framebuffer->plane_count;
        framebuffer->plane_count += attachment->samples * attachment->words;
        framebuffer->width = MAX(framebuffer->width, attachment->width);
        framebuffer->height = MAX(framebuffer->height, attachment->height);
        framebuffer->layers = MIN(framebuffer->layers, layers);
        if (!framebuffer->samples) framebuffer->samples = attachment->samples;
    }

    framebuffer->samples = MAX(framebuffer->samples, 1);
    assert(framebuffer->samples <= MAX_SAMPLES);
}
