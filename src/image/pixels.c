/* Implements Pixels, and chooses how to copy them. A plain conversion goes to format_convert, the usual mip level to
 * halve.c, and everything else through rows of floats. */
#include "image/rows.h"

/* The limit on each side of a copy, which keeps sizes exact in floats and bounds the filter's tables. */
enum { MAX_EXTENT = 1 << 20 };

Pixels pixels_packed(PixelFormat format, const void *bytes, uint32_t width, uint32_t height, uint32_t depth) {
    Format layout = pixels_layout(format);
    size_t pitch = format_row_bytes(layout, width);
    return (Pixels){format, (uint8_t *)bytes, pitch, (ptrdiff_t)(pitch * format_row_count(layout, height)),
                    width,  height,           depth, .box = {.right = width, .bottom = height, .back = depth}};
}

HRESULT pixels_allocate(Pixels *pixels) {
    uint64_t rows = format_row_count(pixels_layout(pixels->format), pixels->height) * (uint64_t)pixels->depth;
    size_t size;
    pixels->bytes = __builtin_mul_overflow(rows, pixels->pitch, &size) ? NULL : memory_allocate(size);
    return pixels->bytes ? S_OK : E_OUTOFMEMORY;
}

HRESULT pixels_duplicate(Pixels *copy, PixelFormat format, const Pixels *from, uint32_t filter_flags) {
    *copy = pixels_packed(format, NULL, box_width(from->box), box_height(from->box), box_depth(from->box));
    copy->palette = from->palette;
    HRESULT result = pixels_allocate(copy);
    if (FAILED(result)) return result;
    return pixels_copy(copy, from, FILTER_NONE | filter_flags, 0);
}

uint8_t *pixels_at(const Pixels *pixels, uint32_t x, uint32_t y, uint32_t z) {
    const FormatInfo *info = pixels_info(pixels->format);
    /* The coordinates are signed, since a program's source rectangle may start before the memory that it points to. */
    ptrdiff_t column = (int32_t)(pixels->box.left + x) / info->block_width,
              row = (int32_t)(pixels->box.top + y) / info->block_height;
    return pixels->bytes + (ptrdiff_t)(pixels->box.front + z) * pixels->slice_pitch + row * pixels->pitch +
           column * info->bytes;
}

HRESULT pixels_select(Pixels *pixels, const PixelBox *box) {
    if (!box) return S_OK;
    if (box->left > box->right || box->right > pixels->width || box->top > box->bottom ||
        box->bottom > pixels->height || box->front > box->back || box->back > pixels->depth)
        return INVALID_CALL("a rectangle or box is inside out, or leaves its %u by %u image", pixels->width,
                            pixels->height);
    pixels->box = *box;
    return S_OK;
}

HRESULT pixels_check_filter(uint32_t filter) {
    uint32_t kind = filter & ~(uint32_t)(FILTER_MIRROR | FILTER_DITHER | FILTER_SRGB);
    return kind >= FILTER_NONE && kind <= FILTER_BOX ? S_OK : INVALID_CALL("0x%x is no D3DX filter", filter);
}

static void convert(const Pixels *to, const Pixels *from, float absent) {
    for (uint32_t z = 0; z < box_depth(to->box); z++) {
        /* format_convert takes no negative pitch, so an image that is stored bottom up is converted a row at a time. */
        uint32_t height = box_height(to->box), step = from->pitch < 0 ? pixels_info(to->format)->block_height : height;
        for (uint32_t y = 0; y < height; y += step)
            format_convert(pixels_layout(to->format), pixels_at(to, 0, y, z), to->pitch, pixels_layout(from->format),
                           pixels_at(from, 0, y, z), from->pitch < 0 ? 0 : from->pitch, box_width(to->box),
                           MIN(step, height - y), absent);
    }
}

static bool same_palette(const Pixels *a, const Pixels *b) {
    return !is_indexed(a->format) || !a->palette || !b->palette ||
           !memcmp(a->palette, b->palette, 256 * sizeof *a->palette);
}

/* Copies P8 pixels to a format of four bytes. It converts the palette once, and then looks each pixel up. */
static void expand_indices(const Pixels *to, const Pixels *from) {
    uint32_t colours[256];
    format_convert(pixels_layout(to->format), colours, 0, FORMAT_R8G8B8A8_UNORM, from->palette, 0, 256, 1, 1);

    uint32_t width = box_width(to->box);
    for (uint32_t z = 0; z < box_depth(to->box); z++)
        for (uint32_t y = 0; y < box_height(to->box); y++) {
            uint8_t *row = pixels_at(to, 0, y, z);
            const uint8_t *indices = pixels_at(from, 0, y, z);
            for (size_t x = 0; x < width; x++) memcpy(row + 4 * x, &colours[indices[x]], 4);
        }
}

/* Copies the pixels without converting them to floats, and returns true, if that gives the same result. Otherwise it
 * does nothing and returns false. */
static bool copy_directly(const Pixels *to, const Pixels *from, uint32_t filter) {
    if (filter & FILTER_SRGB) return false;

    const FormatInfo *info = pixels_info(to->format);
    bool dithers = filter & FILTER_DITHER && info->channels[0].bits < 8;
    bool is_plain = rows_are_plain(to->format, from->format) && !dithers;
    if (!box_same_size(to->box, from->box)) return is_plain && halve_pixels(to, from, filter);

    if (from->format == PIXELS_INDEXED && from->palette && info->bytes == 4 &&
        layout_has_bytes(pixels_layout(to->format))) {
        expand_indices(to, from);
        return true;
    }

    bool is_same = to->format == from->format && same_palette(to, from);
    bool flips_blocks = from->pitch < 0 && pixels_info(from->format)->block_height > 1;
    if ((!is_same && !is_plain) || flips_blocks || !box_is_block_aligned(to) || !box_is_block_aligned(from))
        return false;

    convert(to, from, rows_absent_colour(filter));
    return true;
}

static HRESULT check_copyable(const Pixels *pixels) {
    if (pixels->format == FORMAT_NONE) return NOT_IMPLEMENTED("converting this pixel format");
    if ((box_width(pixels->box) | box_height(pixels->box) | box_depth(pixels->box)) >= MAX_EXTENT)
        return INVALID_CALL("each side of a rectangle or box must be less than %d pixels", MAX_EXTENT);
    return S_OK;
}

HRESULT pixels_copy(const Pixels *to, const Pixels *from, uint32_t filter, uint32_t key) {
    HRESULT result = check_copyable(to);
    if (SUCCEEDED(result)) result = check_copyable(from);
    if (FAILED(result)) return result;

    if (box_is_empty(to->box) || box_is_empty(from->box)) return S_OK;

    /* Where no pixels are mixed, going to linear light and back would change nothing. */
    bool mixes = (filter & FILTER_KIND) > FILTER_POINT && !box_same_size(to->box, from->box);
    if (!mixes && (filter & FILTER_SRGB) == FILTER_SRGB) filter &= ~(uint32_t)FILTER_SRGB;
    if (!key && copy_directly(to, from, filter)) return S_OK;

    RowCodec target = {.pixels = to, .filter = filter}, source = {.pixels = from, .filter = filter, .key = key};
    rows_match_ranges(&source, to->format);
    result = block_rows_open(&target) && block_rows_open(&source) ? resample_rows(&target, &source) : E_OUTOFMEMORY;
    memory_free_aligned(target.block_row);
    memory_free_aligned(source.block_row);
    return result;
}
