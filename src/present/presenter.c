/* The steps from a back buffer to a frame that src/window can show: pacing, resolving and converting. */
#include "present/presenter.h"
#include "base/settings.h"
#include "base/system/thread.h"
#include "kernels/channel.h"
#include "window/frames.h"
#include <assert.h>

/* A program that presents frame after frame is let run ahead of the window and of the files. Its first frames, and
 * those of a program that presents only now and then, are there when Present returns. */
enum { FRAMES_UNTIL_STEADY = 8, LONGEST_STEADY_MILLISECONDS = 250 };

static void finish_frames(Presenter *presenter) {
    render_wait_for_reading(&presenter->queued.reading);
    frames_finish_saving();
}

void presenter_forget_buffers(Presenter *presenter) {
    finish_frames(presenter);
    presenter->steady_frames = 0;
    render_image_release(presenter->resolved);
    render_image_release(presenter->converted);
    memory_free(presenter->transfer_table);
    presenter->resolved = presenter->converted = NULL;
    presenter->transfer_table = NULL;
}

void presenter_release(Presenter *presenter) {
    presenter_forget_buffers(presenter);
    window_output_release(&presenter->output);
}

/* Returns a surface for the image in `*cached`, creating that at the buffer's size if needed. The surface's image is
 * null if that fails. */
static RenderSurface scratch_surface(Renderer *renderer, RenderImage **cached, const RenderImageDesc *buffer,
                                     Format format) {
    RenderImageDesc desc = {.format = format, .width = buffer->width, .height = buffer->height};
    if (!*cached) *cached = render_image_create(renderer, &desc);

    assert(!*cached ||
           (render_image_desc(*cached)->width == desc.width && render_image_desc(*cached)->height == desc.height));
    return (RenderSurface){.image = *cached};
}

static uint8_t *make_transfer_table(PresentEncoding encoding) {
    enum { XR_BLACK = 384, XR_RANGE = 510 };
    uint8_t *table = memory_allocate(UINT16_MAX + 1);

    for (uint32_t stored = 0; table && stored <= UINT16_MAX; stored++) {
        float shown = encoding == PRESENT_LINEAR_HALVES ? channel_to_srgb(v_float(format_float_from_half(stored)))[0]
                                                        : ((float)stored - XR_BLACK) / XR_RANGE;
        table[stored] = format_byte_from_float(shown);
    }
    return table;
}

/* Converts a PRESENT_LINEAR_HALVES or PRESENT_XR_BIAS buffer to 8-bit BGR through a lookup table, since a blit can't.
 * Returns false when memory runs out. */
static bool convert_by_table(Presenter *presenter, PresentEncoding encoding, RenderSurface to, RenderSurface from) {
    if (!presenter->transfer_table) presenter->transfer_table = make_transfer_table(encoding);
    const uint8_t *table = presenter->transfer_table;
    if (!table) return false;

    const FormatInfo *info = format_info(render_image_desc(from.image)->format);
    uint32_t bits = info->channels[0].bits;
    RenderPixels source = render_image_map(from, RENDER_MAP_READ), target = render_image_map(to, RENDER_MAP_DISCARD);
    for (size_t i = 0; i < (size_t)source.width * source.height; i++) {
        uint64_t pixel = word_load(source.bytes + i * info->bytes);
        if (bits == 16) pixel |= (uint64_t)word_load(source.bytes + i * 8 + 4) << 32;
        for (uint32_t c = 0; c < 3; c++) target.bytes[4 * i + 2 - c] = table[pixel >> c * bits & low_bits(bits)];
    }

    render_image_unmap(to);
    render_image_unmap(from);
    return true;
}

RenderImage *presenter_make_displayable(Presenter *presenter, Renderer *renderer, PresentBuffer buffer) {
    assert(buffer.resolves_first || buffer.encoding == PRESENT_DISPLAY_VALUES);
    const RenderImageDesc *desc = render_image_desc(buffer.image);
    RenderSurface frame = {.image = buffer.image};

    if (desc->samples > 1 && buffer.resolves_first) {
        RenderSurface resolved = scratch_surface(renderer, &presenter->resolved, desc, desc->format);
        bool is_srgb = buffer.encoding == PRESENT_SRGB;
        if (!resolved.image || !render_resolve(renderer, resolved, frame, desc->format, is_srgb)) return NULL;
        frame = resolved;
    }

    bool is_bgr = desc->format == FORMAT_B8G8R8A8_UNORM || desc->format == FORMAT_B8G8R8X8_UNORM;
    if (is_bgr && render_image_desc(frame.image)->samples <= 1) return frame.image;

    RenderSurface converted = scratch_surface(renderer, &presenter->converted, desc, FORMAT_B8G8R8X8_UNORM);
    if (!converted.image) return NULL;
    if (buffer.encoding == PRESENT_LINEAR_HALVES || buffer.encoding == PRESENT_XR_BIAS)
        return convert_by_table(presenter, buffer.encoding, converted, frame) ? converted.image : NULL;

    RenderRect all = {0, 0, (int32_t)desc->width, (int32_t)desc->height};
    RenderBlit blit = {.to = converted, .from = frame, .to_rect = all, .from_rect = all};
    return render_blit(renderer, &blit) ? converted.image : NULL;
}

static WindowFrame describe_frame(WindowFrame frame, RenderPixels pixels) {
    frame.pixels = pixels.bytes;
    frame.pitch = pixels.row_pitch;
    return frame;
}

static void show_queued_frame(RenderReading *reading) {
    Presenter *presenter = CONTAINER_OF(reading, Presenter, queued.reading);
    WindowFrame frame = describe_frame(presenter->queued.frame, reading->pixels);
    if (!window_present_later(&presenter->output, presenter->queued.window, &frame))
        log_error("there is no memory to show a frame");
}

static void queue_frame(QueuedFrame *queued, RenderSurface surface, void *window, WindowFrame frame) {
    queued->window = window;
    queued->frame = frame;
    if (frame.source) queued->frame.source = memcpy(&queued->source, frame.source, sizeof queued->source);
    queued->frame.destination = NULL;
    if (frame.gamma) queued->frame.gamma = memcpy(&queued->gamma, frame.gamma, sizeof queued->gamma);

    queued->reading.read = show_queued_frame;
    render_image_read_later(surface, &queued->reading);
}

/* Converts the request's buffer to 8-bit BGR, and hands it to window_present. Returns false when memory runs out. */
static bool show_frame(Presenter *presenter, Renderer *renderer, const PresentRequest *request) {
    RenderSurface surface = {.image = presenter_make_displayable(presenter, renderer, request->buffer)};
    if (!surface.image) return false;

    const RenderImageDesc *desc = render_image_desc(surface.image);
    WindowFrame frame = {.width = desc->width,
                         .height = desc->height,
                         .source = request->source,
                         .destination = request->destination,
                         .gamma = request->gamma,
                         .is_steady = presenter->steady_frames == FRAMES_UNTIL_STEADY && settings()->threads > 1};
    render_wait_for_reading(&presenter->queued.reading);
    if (frame.is_steady && window_prepare_for_later(&presenter->output, request->window, &frame)) {
        queue_frame(&presenter->queued, surface, request->window, frame);
        return true;
    }

    frame = describe_frame(frame, render_image_map(surface, RENDER_MAP_READ));
    bool is_shown = window_present(&presenter->output, request->window, &frame);
    render_image_unmap(surface);
    return is_shown;
}

static void end_inspected_frame(Inspector *inspector, const PresentRequest *request) {
    const PresentBuffer *buffer = &request->buffer;
    const WindowRect *source = request->source;
    Command command = {COMMAND_PRESENT,
                       .present = {buffer->image, frames_presented(), (uint8_t)buffer->encoding, buffer->resolves_first,
                                   .has_source = source, .gamma = (const uint16_t *)request->gamma}};
    if (source) command.present.source = (Rect){source->left, source->top, source->right, source->bottom};
    inspect_end_frame(inspector, &command);
}

PresentResult presenter_present(Presenter *presenter, Renderer *renderer, Inspector *inspector,
                                const PresentRequest *request) {
    if (!window_pace_frame(&presenter->output, request->window, request->sync_interval, request->may_wait))
        return PRESENT_TOO_SOON;

    bool follows_closely = clock_nanoseconds() - presenter->last_time < LONGEST_STEADY_MILLISECONDS * UINT64_C(1000000);
    presenter->steady_frames = follows_closely ? MIN(presenter->steady_frames + 1, FRAMES_UNTIL_STEADY) : 0;
    render_end_frame(renderer);
    if (inspector) end_inspected_frame(inspector, request);

    /* If nobody will see the frame, the program need not wait for it to be rendered. */
    if (window_wants_frames(request->window) && !show_frame(presenter, renderer, request)) return PRESENT_OUT_OF_MEMORY;

    presenter->frame_count++;
    presenter->last_time = clock_nanoseconds();
    return PRESENT_DONE;
}
