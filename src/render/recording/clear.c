/* Records clears of render targets and depth buffers. A clear is binned like a primitive, and each tile does its own
 * part. So a tile that starts with a clear is never loaded from its image. */
#include "kernels/channel.h"
#include "render/raster/tile.h"
#include "render/renderer.h"

static void pack_color(uint32_t words[4], Format format, const RenderClear *clear) {
    float color[4];
    for (uint32_t i = 0; i < 4; i++)
        color[i] = clear->srgb && i < 3 ? channel_to_srgb(v_float(clear->color[i]))[0] : clear->color[i];
    format_convert(format, words, 0, FORMAT_R32G32B32A32_FLOAT, color, 0, 1, 1, 0);
}

/* Packs a clear's depth and stencil into `words`, and the masks of the bits to write into `bits`. The masks take in a
 * format's unused bits too, so that clearing all its channels covers whole words. */
static void pack_depth_and_stencil(uint32_t words[4], uint32_t bits[4], Format format, const RenderClear *clear) {
    const FormatChannel *depth = &format_info(format)->channels[FORMAT_DEPTH_CHANNEL];
    const FormatChannel *stencil = &format_info(format)->channels[FORMAT_STENCIL_CHANNEL];
    bool has_stencil = format_stores(stencil);

    words[0] = channel_pack_depth(v_clamp(v_float(clear->depth), 0, 1), channel_depth_scale(depth))[0];
    if (clear->clears_depth) bits[0] = has_stencil ? low_bits(depth->bits) : UINT32_MAX;
    if (!has_stencil) return;

    words[stencil->offset / 32] |= (uint32_t)clear->stencil << stencil->offset % 32;
    if (clear->clears_stencil) bits[stencil->offset / 32] |= UINT32_MAX << stencil->offset % 32;
}

/* Packs the clear's values in the format of each attachment that it affects. */
static void pack_values(RecordedClear *packed, const Framebuffer *framebuffer, const RenderClear *clear) {
    uint32_t mode = cpu_enter_float_mode();
    for (uint32_t i = 0; i < ATTACHMENTS; i++) {
        Format format = framebuffer->attachments[i].format;
        if (format && i == DEPTH_ATTACHMENT) {
            pack_depth_and_stencil(packed->values[i], packed->bits[i], format, clear);
        } else if (format && (clear->color_mask >> i & 1)) {
            pack_color(packed->values[i], format, clear);
            memset(packed->bits[i], 0xff, sizeof packed->bits[i]);
        }
        if (packed->bits[i][0] || packed->bits[i][1]) packed->attachments |= 1u << i;
    }
    cpu_restore_float_mode(mode);
}

/* Adds the clear to the current pass. Returns false when memory runs out, and some tiles may then lack it. */
static bool bin_clear(Renderer *renderer, const RenderTargets *targets, const Framebuffer *framebuffer,
                      const RecordedClear *packed) {
    /* The next draw must check that the pass still has its own targets. */
    pass_attach(renderer, targets, framebuffer);
    renderer->stale |= RENDER_DIRTY_TARGETS;
    FOR_EACH_BIT (i, packed->attachments)
        record_use(renderer, attachment_surface(targets, i).image->storage, USE_WRITTEN);

    RenderPass *pass = renderer->pass;
    Binner *binner = &pass->clears;
    const RecordedClear *recorded = arena_duplicate(&pass->arena, packed, sizeof *packed);
    if (!recorded) return false;
    if (!binner->bins && !bins_start(binner, &pass->arena, pass->framebuffer.width, pass->framebuffer.height))
        return false;

    /* The clear takes a piece of its own, whose number gives it its position among the draws. */
    Rect rect = packed->rect;
    Rect tiles = {rect.left / TILE_SIZE, rect.top / TILE_SIZE, DIVIDE_UP(rect.right, TILE_SIZE),
                  DIVIDE_UP(rect.bottom, TILE_SIZE)};
    BinEntry entry = {(const uint8_t *)recorded, .tag = pass->piece_count << TAG_PIECE_SHIFT};
    binner->failed = false;
    bins_add_to_tiles(binner, entry, tiles);
    pass_add_piece(renderer, (Piece){0}, 0);
    return !binner->failed;
}

bool render_clear(Renderer *renderer, const RenderTargets *targets, const RenderClear *clear) {
    Framebuffer framebuffer;
    framebuffer_describe(&framebuffer, targets);
    if (clear->clears_depth) framebuffer.depth_is_fixed = false;

    Rect whole = {0, 0, (int32_t)framebuffer.width, (int32_t)framebuffer.height};
    RecordedClear packed = {.rect = rect_intersection(clear->rect, whole)};
    pack_values(&packed, &framebuffer, clear);
    if (!packed.attachments || rect_is_empty(packed.rect)) return true;

    bool succeeded = TRY_WITH_MORE_ROOM(renderer, bin_clear(renderer, targets, &framebuffer, &packed)) ||
                     renderer_leave_out(renderer, "a clear");

    bool must_finish = false;
    FOR_EACH_BIT (i, packed.attachments) {
        RenderSurface surface = attachment_surface(targets, i);
        image_note_change(surface.image, surface.level, &image_whole_level);
        must_finish |= surface.image->storage->is_borrowed;
    }
    if (must_finish) render_finish(renderer);
    return succeeded;
}
