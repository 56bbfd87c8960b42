/* Implements format_convert. The commonest pairs of formats have loops of their own here, and the others go to
 * channels.c. Formats with blocks are decoded or encoded through a small buffer of pixels. */
#include "base/system/cpu.h"
#include "format/internal.h"

typedef struct {
    Format format;
    uint8_t *bytes;
    size_t pitch;
} PixelRows;

static bool is_bgra(Format format) { return format == FORMAT_B8G8R8A8_UNORM || format == FORMAT_B8G8R8X8_UNORM; }
static bool is_rgba(Format format) { return format == FORMAT_R8G8B8A8_UNORM || format == FORMAT_R8G8B8X8_UNORM; }
static bool has_alpha(Format format) { return format_stores(&format_info(format)->channels[3]); }

/* Copies 8-bit RGB or RGBA pixels. `swap` exchanges red and blue, `alpha` has the bits to set, and `keep` masks the
 * result. */
ALWAYS_INLINE void shuffle_row(uint8_t *to, const uint8_t *from, size_t count, size_t from_bytes, bool swap,
                               uint32_t keep, uint32_t alpha) {
    for (size_t i = 0; i < count; i++) {
        uint32_t pixel = format_load32(from + i * from_bytes);
        if (swap) pixel = (pixel & 0xff00ff00) | (pixel >> 16 & 0xff) | (pixel & 0xff) << 16;
        pixel = (pixel | alpha) & keep;
        memcpy(to + i * 4, &pixel, 4);
    }
}

/* Whether the format has one or two bytes a pixel, and only UNORM channels of up to 8 bits, as widen_row needs. */
static bool is_narrow(const FormatInfo *info) {
    for (uint32_t c = 0; c < 4; c++)
        if (info->channels[c].type > CHANNEL_UNORM || info->channels[c].bits > 8) return false;
    return info->bytes <= 2;
}

/* Converts pixels of one or two bytes to B8G8R8A8, eight at a time. Returns how many it has converted. */
static uint32_t widen_row(uint8_t *to, const FormatInfo *info, const uint8_t *from, uint32_t count, uint8_t absent) {
    U16x8 mask[4], factor[4], bias[4];
    uint16_t shift[4];
    for (uint32_t c = 0; c < 4; c++) {
        FormatChannel channel = info->channels[c];
        uint16_t constant = channel.type != CHANNEL_ABSENT ? format_byte_scales[channel.bits].bias
                            : c == 3                       ? 0xff00
                                                           : absent << 8;
        shift[c] = channel.offset;
        mask[c] = (U16x8){0} + (uint16_t)low_bits(channel.bits);
        factor[c] = (U16x8){0} + format_byte_scales[channel.bits].factor;
        bias[c] = (U16x8){0} + constant;
    }

    uint32_t done = 0;
    for (size_t bytes = info->bytes; done + 8 <= count; done += 8, from += 8 * bytes, to += 32) {
        U16x8 pixels, wide[4];
        U8x8 small;
        memcpy(&small, from, sizeof small);
        if (bytes == 2)
            memcpy(&pixels, from, sizeof pixels);
        else
            pixels = __builtin_convertvector(small, U16x8);
        for (uint32_t c = 0; c < 4; c++) wide[c] = (pixels >> shift[c] & mask[c]) * factor[c] + bias[c];
        U16x8 low = wide[2] >> 8 | (wide[1] & 0xff00), high = wide[0] >> 8 | (wide[3] & 0xff00);
        U16x8 result[2] = {__builtin_shufflevector(low, high, 0, 8, 1, 9, 2, 10, 3, 11),
                           __builtin_shufflevector(low, high, 4, 12, 5, 13, 6, 14, 7, 15)};
        memcpy(to, result, sizeof result);
    }
    return done;
}

/* Converts the start of a row, or all of it, if this pair of formats has a fast path. Returns how many pixels it
 * converted, which may be 0. */
static uint32_t convert_directly(Format to_format, uint8_t *to, Format from_format, const uint8_t *from, uint32_t count,
                                 float absent) {
    if (to_format == FORMAT_R32G32B32A32_FLOAT && from_format == FORMAT_R16G16B16A16_FLOAT) {
        format_widen_rgba_halves(to, from, count);
        return count;
    }
    if (to_format == FORMAT_R16G16B16A16_FLOAT && from_format == FORMAT_R32G32B32A32_FLOAT) {
        format_narrow_to_rgba_halves(to, from, count);
        return count;
    }

    if (!is_bgra(to_format) && !is_rgba(to_format)) return 0;
    uint32_t alpha = has_alpha(from_format) ? 0 : 0xff000000, keep = has_alpha(to_format) ? UINT32_MAX : 0xffffff;

    if (from_format == FORMAT_B8G8R8_UNORM) { /* Reading the last pixel as four bytes would overrun the row. */
        shuffle_row(to, from, count - 1, 3, is_rgba(to_format), keep, alpha);
        return count - 1;
    }

    if (is_bgra(from_format) || is_rgba(from_format)) {
        if (is_bgra(from_format) == is_bgra(to_format))
            shuffle_row(to, from, count, 4, false, keep, alpha);
        else
            shuffle_row(to, from, count, 4, true, keep, alpha);
        return count;
    }

    if (to_format != FORMAT_B8G8R8A8_UNORM || !is_narrow(format_info(from_format))) return 0;
    return widen_row(to, format_info(from_format), from, count, format_byte_from_float(absent));
}

static void copy_rows(PixelRows to, PixelRows from, size_t bytes, uint32_t rows) {
    if (to.pitch == bytes && from.pitch == bytes)
        memmove(to.bytes, from.bytes, bytes * rows);
    else
        for (size_t y = 0; y < rows; y++) memmove(to.bytes + y * to.pitch, from.bytes + y * from.pitch, bytes);
}

static void convert_pixels(PixelRows to, PixelRows from, uint32_t width, uint32_t height, float absent) {
    const FormatInfo *to_info = format_info(to.format), *from_info = format_info(from.format);
    for (size_t y = 0; y < height; y++) {
        uint8_t *target = to.bytes + y * to.pitch;
        const uint8_t *source = from.bytes + y * from.pitch;
        for (size_t x = convert_directly(to.format, target, from.format, source, width, absent); x < width;
             x += FORMAT_RUN)
            format_convert_run(to_info, target + x * to_info->bytes, from_info, source + x * from_info->bytes,
                               MIN(width - x, FORMAT_RUN), absent);
    }
}

static PixelRows rows_at(PixelRows rows, uint32_t x, uint32_t y) {
    rows.bytes += format_row_count(rows.format, y) * rows.pitch + format_row_bytes(rows.format, x);
    return rows;
}

static void decode_rows(PixelRows to, PixelRows from, uint32_t width, uint32_t height) {
    const FormatInfo *info = format_info(from.format);
    for (uint32_t y = 0; y < height; y += info->block_height)
        format_decode_blocks(from.format, to.bytes + y * to.pitch, to.pitch, rows_at(from, 0, y).bytes,
                             DIVIDE_UP(width, info->block_width));
}

/* Converts a rectangle of at most FORMAT_RUN by 4 pixels, where one format or both have blocks. */
static void convert_block_run(PixelRows to, PixelRows from, uint32_t width, uint32_t height, float absent) {
    uint64_t decoded[4][FORMAT_RUN];
    if (format_has_blocks(from.format)) {
        PixelRows rows = {format_decoded(from.format), (uint8_t *)decoded, sizeof *decoded};
        decode_rows(rows, from, width, height);
        from = rows;
    }

    if (!format_has_blocks(to.format)) {
        convert_pixels(to, from, width, height, absent);
        return;
    }

    F32x4 pixels[4][FORMAT_RUN];
    PixelRows floats = {FORMAT_R32G32B32A32_FLOAT, (uint8_t *)pixels, sizeof *pixels};
    convert_pixels(floats, from, width, height, absent);
    for (uint32_t y = 0, step = format_info(to.format)->block_height; y < height; y += step)
        format_compress(to.format, rows_at(to, 0, y).bytes, (float *)pixels[y], floats.pitch, width,
                        MIN(step, height - y), false);
}

static void convert_blocks(PixelRows to, PixelRows from, uint32_t width, uint32_t height, float absent) {
    bool decodes_in_place = to.format == format_decoded(from.format);
    for (uint32_t y = 0; y < height; y += 4) {
        uint32_t rows = MIN(height - y, 4), x = decodes_in_place && rows == 4 ? width / 4 * 4 : 0;
        if (x) decode_rows(rows_at(to, 0, y), rows_at(from, 0, y), x, rows);
        for (; x < width; x += FORMAT_RUN)
            convert_block_run(rows_at(to, x, y), rows_at(from, x, y), MIN(width - x, FORMAT_RUN), rows, absent);
    }
}

void format_convert(Format to_format, void *to, size_t to_pitch, Format from_format, const void *from,
                    size_t from_pitch, uint32_t width, uint32_t height, float absent) {
    if (!width || !height || to_format == FORMAT_NONE || from_format == FORMAT_NONE) return;

    PixelRows target = {to_format, to, to_pitch}, source = {from_format, (uint8_t *)from, from_pitch};
    if (to_format == from_format) {
        copy_rows(target, source, format_row_bytes(to_format, width), format_row_count(to_format, height));
        return;
    }

    uint32_t mode = cpu_enter_float_mode();
    bool has_blocks = format_has_blocks(to_format) || format_has_blocks(from_format);
    (has_blocks ? convert_blocks : convert_pixels)(target, source, width, height, absent);
    cpu_restore_float_mode(mode);
}
