/* Shows a frame: crops it, applies the gamma ramp, and hands it to the window system and to frames.c. */
#include "window/system.h"
#include "window/frames.h"

static const uint32_t *frame_row(const WindowFrame *frame, int32_t y) {
    return (const uint32_t *)((const char *)frame->pixels + (size_t)y * frame->pitch);
}

/* Turns a 16-bit gamma ramp into a lookup table for each byte of a BGRA8 pixel. Returns false if the ramp changes
 * nothing, as in most programs. */
static bool make_gamma_table(const WindowGamma *gamma, uint32_t table[3][256]) {
    const uint16_t *channels[] = {gamma->blue, gamma->green, gamma->red};
    bool changes = false;
    for (uint32_t channel = 0; channel < 3; channel++) {
        for (uint32_t level = 0; level < 256; level++) {
            uint32_t value = channels[channel][level] >> 8;
            table[channel][level] = value << 8 * channel;
            changes |= value != level;
        }
    }
    return changes;
}

/* Points `frame` at a gamma-corrected copy, unless its ramp changes nothing. Returns false when memory runs out. */
static bool apply_gamma(WindowOutput *output, WindowFrame *frame, WindowRect area) {
    uint32_t table[3][256];
    if (!frame->gamma || !make_gamma_table(frame->gamma, table)) return true;
    if (!ARRAY_RESERVE(output->corrected, (size_t)frame->width * frame->height)) return false;

    for (int32_t y = area.top; y < area.bottom; y++) {
        const uint32_t *from = frame_row(frame, y);
        uint32_t *to = output->corrected.items + (size_t)y * frame->width;
        for (int32_t x = area.left; x < area.right; x++)
            to[x] = table[0][from[x] & 255] | table[1][from[x] >> 8 & 255] | table[2][from[x] >> 16 & 255];
    }

    frame->pixels = output->corrected.items;
    frame->pitch = frame->width * sizeof(uint32_t);
    return true;
}

static WindowRect source_area(const WindowFrame *frame) {
    WindowRect whole = {0, 0, (int32_t)frame->width, (int32_t)frame->height};
    const WindowRect *asked = frame->source ? frame->source : &whole;
    return (WindowRect){MAX(asked->left, 0), MAX(asked->top, 0), MIN(asked->right, whole.right),
                        MIN(asked->bottom, whole.bottom)};
}

/* Whether the rectangle is not empty, and is small enough that the window system's widths and heights cannot
 * overflow. */
static bool is_drawable(WindowRect rect) {
    int64_t width = (int64_t)rect.right - rect.left, height = (int64_t)rect.bottom - rect.top;
    return width > 0 && height > 0 && width <= INT16_MAX && height <= INT16_MAX;
}

bool window_wants_frames(void *window) {
    uint32_t width, height;
    return frames_are_wanted() || window_client_size(window, &width, &height);
}

/* Returns where in the window the frame goes, or an empty rectangle if the window does not exist. */
static WindowRect destination_area(void *window, const WindowFrame *frame) {
    uint32_t width, height;
    if (!window_client_size(window, &width, &height)) return (WindowRect){0};
    return frame->destination ? *frame->destination : (WindowRect){0, 0, (int32_t)width, (int32_t)height};
}

bool window_present(WindowOutput *output, void *window, const WindowFrame *frame) {
    WindowFrame shown = *frame;
    WindowRect source = source_area(frame), destination = destination_area(window, frame);
    if (!is_drawable(source)) return true;
    if (!apply_gamma(output, &shown, source)) return false;

    if (is_drawable(destination)) window_system_show(output, window, &shown, source, destination);
    return frames_add(&shown, source);
}

bool window_prepare_for_later(WindowOutput *output, void *window, const WindowFrame *frame) {
    WindowRect source = source_area(frame);
    output->later_destination = destination_area(window, frame);
    return !frames_are_wanted() && is_drawable(source) && is_drawable(output->later_destination) &&
           window_system_prepare(output, window, source, output->later_destination);
}

bool window_present_later(WindowOutput *output, void *window, const WindowFrame *frame) {
    WindowFrame shown = *frame;
    WindowRect source = source_area(frame);
    if (!apply_gamma(output, &shown, source)) return false;
    window_system_show_prepared(output, window, &shown, source, output->later_destination);
    return true;
}

void window_output_release(WindowOutput *output) {
    window_restore_mode(output);
    window_leave_fullscreen(output);
    window_system_release(output);
    ARRAY_FREE(output->corrected);
}
