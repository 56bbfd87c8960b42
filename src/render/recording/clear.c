/* Clears are binned like primitives, so a tile that starts with one is never loaded. */
#include "kernels/channel.h"
#include "render/renderer.h"

static void pack_color(uint32_t words[4], Format format, const RenderClear *clear) {
    float color[4];
    for (uint32_t i = 0; i < 4; i++)
        color[i] = clear->srgb && i < 3 ? channel_to_srgb(v_float(clear->color[i]))[0] : clear->color[i];
    format_convert(format, words, 0, FORMAT_R32G32B32A32_FLOAT, color, 0, 1, 1, 0);
}

static void pack_depth(uint32_t words[4], uint32_t bits[4], Format format, const RenderClear *clear) {
    const FormatChannel *depth = &format_info(format)->channels[FORMAT_DEPTH_CHANNEL];
    const FormatChannel *stencil = &format_info(format)->channels[FORMAT_STENCIL_CHANNEL];
    bool has_stencil = format_stores(stencil);
    words[0] = channel_pack_depth(v_clamp(v_float(clear->depth), 0, 1), channel_depth_scale(depth))[0];
    if (clear->clears_depth) bits[0] = has_stencil ? low_bits(depth->bits) : UINT32_MAX;
    if (!has_stencil) return;
    words[stencil->offset / 32] |= (uint32_t)clear->stencil << stencil->offset % 32;
    if (clear->clears_stencil) bits[stencil->offset / 32] |= UINT32_MAX << stencil->offset % 32;
}

static void describe(RecordedClear *command, const Framebuffer *framebuffer, const RenderClear *clear) {
    uint32_t mode = cpu_enter_float_mode();
    for (uint32_t i = 0; i < ATTACHMENTS; i++) {
        Format format = framebuffer->attachments[i].format;
        if (format && i == DEPTH_ATTACHMENT) {
            pack_depth(command->values[i], command->bits[i], format, clear);
        } else if (format && (clear->color_mask >> i & 1)) {
            pack_color(command->values[i], format, clear);
            memset(command->bits[i], 0xff, sizeof command->bits[i]);
        }
        command->attachments |= (uint32_t)(command->bits[i][0] || command->bits[i][1]) << i;
    }
    cpu_restore_float_mode(mode);
}

bool render_clear(Renderer *renderer, const RenderTargets *targets, const RenderClear *clear) {
    Framebuffer framebuffer;
    framebuffer_describe(&framebuffer, targets);
    framebuffer.depth_is_fixed &= !clear->clears_depth;
    RecordedClear command = {
        .rect = rect_intersection(clear->rect, (Rect){0, 0, (int32_t)framebuffer.width, (int32_t)framebuffer.height})};
    describe(&command, &framebuffer, clear);
    if (!command.attachments || rect_is_empty(command.rect)) return true;

    pass_attach(renderer, targets, &framebuffer);
    renderer->stale |= RENDER_DIRTY_TARGETS;
    RenderPass *pass = renderer->pass;
    const RecordedClear *recorded = arena_duplicate(&pass->arena, &command, sizeof command);
    if (!recorded ||
        (!pass->clears.bins && !bins_start(&pass->clears, &pass->arena, framebuffer.width, framebuffer.height)))
        return renderer_out_of_memory("a clear");
    Rect tiles = {command.rect.left / TILE_SIZE, command.rect.top / TILE_SIZE, DIVIDE_UP(command.rect.right, TILE_SIZE),
                  DIVIDE_UP(command.rect.bottom, TILE_SIZE)};
    pass->clears.failed = false;
    bins_add_to_tiles(&pass->clears, (BinEntry){(const uint8_t *)recorded, {0}, pass->piece_count << TAG_PIECE_SHIFT},
                      tiles);
    pass_add_piece(renderer, (Piece){0}, 0);
    bool is_recorded = !pass->clears.failed || renderer_out_of_memory("a clear"), must_finish = false;
    FOR_EACH_BIT (i, command.attachments) {
        RenderSurface surface = target_surface(targets, i);
        image_note_write(surface.image, surface.level);
        must_finish |= surface.image->storage->is_borrowed;
    }
    if (must_finish) render_finish(renderer);
    return is_recorded;
}
