/* The queries that show a resource after an event: `picture`, `range`, `texel` and `buffer`. */
#include "replay/overlay.h"
#include "replay/query.h"
#include <math.h>

enum { STRIP_ROWS = 4 /* The height of the largest block. */, LARGEST_READ = 1 << 20 };

/* One slice or sample of a surface, which is read as floats, a strip of rows at a time. */
typedef struct {
    uint32_t event, slice;
    RenderSurface surface;
    Format format;
    uint32_t channels; /* A bit for each that is asked for. */
    RenderPixels pixels;
    float (*strip)[4];
    uint32_t strip_top;
} Sheet;

static uint32_t read_channels(Asking *asking) {
    static const char letters[] = "rgba";
    const char *text = asking_has(asking, "channels") ? asking_text(asking, "channels") : "rgb";
    uint32_t channels = 0;
    for (; *text && strchr(letters, *text); text++) channels |= 1u << (strchr(letters, *text) - letters);
    if (*text) asking_refuse(asking, "channels must be some of the letters rgba");
    return channels;
}

static Sheet read_sheet(Asking *asking) {
    Sheet sheet = {asking_event(asking, UINT32_MAX), .surface = asking_surface(asking),
                   .channels = read_channels(asking)};
    if (!sheet.surface.image) return sheet;

    const RenderImageDesc *desc = render_image_desc(sheet.surface.image);
    uint32_t slices =
        desc->depth > 1 ? MAX(desc->depth >> sheet.surface.level, 1) - sheet.surface.layer : desc->samples;
    sheet.slice = asking_number(asking, "slice", slices);
    sheet.format = desc->format;
    if (format_info(sheet.format)->is_depth && !asking_has(asking, "channels")) sheet.channels = 1;
    return sheet;
}

/* Makes the replay's kept slice a copy of the sheet, unless it is one. Returns false if memory runs out. */
static bool keep_slice(Replay *replay, const Sheet *sheet) {
    KeptSlice *kept = &replay->kept;
    RenderSurface surface = sheet->surface;
    if (kept->surface.image == surface.image && kept->surface.level == surface.level &&
        kept->surface.layer == surface.layer && kept->slice == sheet->slice && kept->event == sheet->event)
        return true;

    bool is_changed = replay->capture.resources.items[replay_image_index(surface.image)].is_changed;
    if (is_changed) replay_seek(replay, sheet->event + 1);
    memory_free(kept->pixels.bytes);
    RenderPixels pixels = render_image_map(surface, RENDER_MAP_READ);
    pixels.bytes = memory_duplicate(pixels.bytes + (size_t)sheet->slice * pixels.slice_pitch, pixels.slice_pitch);
    render_image_unmap(surface);

    *kept = (KeptSlice){sheet->event, sheet->slice, surface, pixels};
    if (!pixels.bytes || render_is_lost(replay->renderer)) kept->surface.image = NULL;
    return pixels.bytes;
}

/* Finds the sheet's pixels after its event. Call close_sheet if this returns true. */
static bool open_sheet(Asking *asking, Sheet *sheet) {
    if (status_failed(asking->status)) return false;
    size_t width = (size_t)inspect_surface_rect(sheet->surface).right;
    if (keep_slice(asking->replay, sheet)) sheet->strip = memory_zeroed(STRIP_ROWS * width, sizeof *sheet->strip);
    if (!sheet->strip) {
        asking->status = status_out_of_memory();
        return false;
    }

    sheet->pixels = asking->replay->kept.pixels;
    sheet->strip_top = UINT32_MAX;
    return true;
}

static void close_sheet(Sheet *sheet) { memory_free(sheet->strip); }

/* Returns a row of the sheet, as four floats for each texel. */
static const float *read_row(Sheet *sheet, uint32_t y) {
    const RenderPixels *pixels = &sheet->pixels;
    uint32_t rows = format_info(sheet->format)->block_height, top = y / rows * rows;
    if (top != sheet->strip_top)
        format_convert(FORMAT_R32G32B32A32_FLOAT, sheet->strip, pixels->width * sizeof *sheet->strip, sheet->format,
                       pixels->bytes + (size_t)(y / rows) * pixels->row_pitch, pixels->row_pitch, pixels->width,
                       MIN(rows, pixels->height - top), 0);
    sheet->strip_top = top;
    return sheet->strip[(size_t)(y - top) * pixels->width];
}

static Overlay read_overlay(Asking *asking) {
    static const char *const names[OVERLAY_COUNT] = {"none", "draw", "wireframe", "overdraw", "special"};
    const char *name = asking_text(asking, "overlay");
    for (Overlay overlay = 0; name && overlay < OVERLAY_COUNT; overlay++)
        if (!strcmp(name, names[overlay])) return overlay;
    if (name && *name) asking_refuse(asking, "there is no such overlay");
    return OVERLAY_NONE;
}

/* How texels become a picture's bytes. */
typedef struct {
    float low, high;
    uint32_t step; /* The picture shows every so many texels. */
    Overlay overlay;
    RenderPixels marks;
} Display;

static void paint_row(uint8_t *pixel, const float *texels, uint32_t y, const Sheet *sheet, const Display *display) {
    static const uint8_t no_marks[4];
    const float low = display->low, scale = 1 / (display->high - low);
    bool is_grey = __builtin_popcount(sheet->channels) == 1;
    uint32_t sources[4], kept[4];
    for (uint32_t i = 0; i < 4; i++) {
        sources[i] = is_grey ? (uint32_t)__builtin_ctz(sheet->channels) : i;
        kept[i] = (is_grey ? i < 3 : sheet->channels >> i & 1) ? UINT8_MAX : 0;
    }

    for (uint32_t x = 0; x < sheet->pixels.width; x += display->step, pixel += 4) {
        const float *texel = texels + 4 * (size_t)x;
        for (uint32_t i = 0; i < 3; i++)
            pixel[i] = (uint8_t)(format_byte_from_float((texel[sources[i]] - low) * scale) & kept[i]);
        pixel[3] = kept[3] ? format_byte_from_float(texel[3]) : UINT8_MAX;
        if (!display->overlay) continue;
        const uint8_t *marks = display->marks.bytes;
        overlay_tint(display->overlay, pixel, texel,
                     marks ? marks + (size_t)y * display->marks.row_pitch + 4 * (size_t)x : no_marks);
    }
}

static void add_picture(Text *to, Sheet *sheet, const Display *display) {
    const uint32_t size[2] = {DIVIDE_UP(sheet->pixels.width, display->step),
                              DIVIDE_UP(sheet->pixels.height, display->step)};
    uint8_t *row = memory_zeroed(size[0], 4);
    to->failed |= !row;
    text_add_bytes(to, size, sizeof size);
    for (uint32_t y = 0; row && y < sheet->pixels.height; y += display->step) {
        paint_row(row, read_row(sheet, y), y, sheet, display);
        text_add_bytes(to, row, 4 * (size_t)size[0]);
    }
    memory_free(row);
}

void answer_picture(Asking *asking) {
    Sheet sheet = read_sheet(asking);
    Display display = {asking_float(asking, "low", 0), asking_float(asking, "high", 1),
                       .overlay = read_overlay(asking)};
    uint32_t longest = asking_number(asking, "size", RENDER_MAX_SIZE + 1);
    if (status_failed(asking->status)) return;

    Rect whole = inspect_surface_rect(sheet.surface);
    display.step = longest ? DIVIDE_UP((uint32_t)MAX(whole.right, whole.bottom), longest) : 1;
    RenderSurface marks = {.image = overlay_draw(asking->replay, display.overlay, sheet.event, sheet.surface)};
    if (open_sheet(asking, &sheet)) {
        if (marks.image) display.marks = render_image_map(marks, RENDER_MAP_READ);
        asking->answer->is_binary = true;
        add_picture(&asking->json->text, &sheet, &display);
        if (marks.image) render_image_unmap(marks);
        close_sheet(&sheet);
    }
    render_image_release(marks.image);
}

void answer_range(Asking *asking) {
    Sheet sheet = read_sheet(asking);
    if (!open_sheet(asking, &sheet)) return;

    float low = INFINITY, high = -INFINITY;
    for (uint32_t y = 0; y < sheet.pixels.height; y++) {
        const float *row = read_row(&sheet, y);
        FOR_EACH_BIT (channel, sheet.channels) {
            for (size_t x = 0; x < sheet.pixels.width; x++) {
                float value = row[4 * x + channel];
                if (!isfinite(value)) continue;
                low = MIN(low, value);
                high = MAX(high, value);
            }
        }
    }
    close_sheet(&sheet);

    json_open(asking->json, NULL, '{');
    json_float(asking->json, "low", low <= high ? low : 0);
    json_float(asking->json, "high", low <= high ? high : 1);
    json_close(asking->json, '}');
}

void answer_texel(Asking *asking) {
    Sheet sheet = read_sheet(asking);
    Rect whole = sheet.surface.image ? inspect_surface_rect(sheet.surface) : (Rect){0};
    uint32_t x = asking_number(asking, "x", (uint64_t)whole.right),
             y = asking_number(asking, "y", (uint64_t)whole.bottom);
    if (!open_sheet(asking, &sheet)) return;

    const FormatInfo *info = format_info(sheet.format);
    float values[4];
    picture_read_texel(sheet.pixels, sheet.format, x, y, values);
    json_open(asking->json, NULL, '{');
    json_open(asking->json, "values", '[');
    for (uint32_t i = 0; i < (info->is_depth ? 2u : 4u); i++) {
        /* A float cannot hold every integer of 32 bits. */
        FormatChannel channel = info->channels[i];
        if (channel.bits < 32 || channel.type == CHANNEL_FLOAT) {
            json_float(asking->json, NULL, values[i]);
            continue;
        }
        uint32_t word;
        memcpy(&word,
               sheet.pixels.bytes + (size_t)y * sheet.pixels.row_pitch + (size_t)x * info->bytes + channel.offset / 8,
               sizeof word);
        json_integer(asking->json, NULL, channel.type == CHANNEL_SINT ? (int64_t)(int32_t)word : (int64_t)word);
    }
    json_close(asking->json, ']');
    json_close(asking->json, '}');
    close_sheet(&sheet);
}

void answer_buffer(Asking *asking) {
    uint32_t event = asking_event(asking, UINT32_MAX);
    const CapturedResource *resource = asking_resource(asking, false);
    size_t total = resource ? render_buffer_size(resource->buffer) : 0;
    size_t offset = asking_number(asking, "offset", total + 1), size = asking_number(asking, "size", LARGEST_READ + 1);
    if (!resource || status_failed(asking->status)) return;

    replay_seek(asking->replay, event + 1);
    const uint8_t *bytes = render_buffer_map(resource->buffer, RENDER_MAP_READ);
    text_add_bytes(&asking->json->text, bytes + offset, MIN(size, total - offset));
    render_buffer_unmap(resource->buffer);
    asking->answer->is_binary = true;
}
