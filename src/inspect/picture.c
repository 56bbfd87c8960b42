/* Reads images for the debugger: single texels, and the thumbnails of targets for the HTML report. */
#include "inspect/inspector.h"
#include "base/stb/write.h"

enum { LONGEST_SIDE = 320 };

void picture_read_texel(RenderPixels pixels, Format format, uint32_t x, uint32_t y, float value[4]) {
    enum { LARGEST_BLOCK = 4 };
    const FormatInfo *info = format_info(format);
    const uint8_t *block = pixels.bytes + (size_t)(y / info->block_height) * pixels.row_pitch +
                           (size_t)(x / info->block_width) * info->bytes;
    float texels[LARGEST_BLOCK][LARGEST_BLOCK][4];
    format_convert(FORMAT_R32G32B32A32_FLOAT, texels, sizeof *texels, format, block, 0, info->block_width,
                   info->block_height, 0);
    memcpy(value, texels[y % info->block_height][x % info->block_width], sizeof **texels);
}

static void add_base64(Text *text, const uint8_t *bytes, size_t size) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < size; at += 3) {
        uint32_t group = 0;
        char word[4];
        for (size_t i = 0; i < 3; i++) group = group << 8 | (at + i < size ? bytes[at + i] : 0);
        for (size_t i = 0; i < 4; i++) word[i] = at + i <= size ? digits[group >> (18 - 6 * i) & 63] : '=';
        text_add_bytes(text, word, sizeof word);
    }
}

/* Shrinks an image with a box filter: each pixel of `means` becomes the mean of a square of `step` by `step` pixels.
 * Returns false when memory runs out. */
static bool shrink(float (*means)[4], uint32_t columns, RenderPixels pixels, Format format, uint32_t step) {
    float(*row)[4] = memory_zeroed(pixels.width, sizeof *row);
    for (uint32_t y = 0; row && y < pixels.height; y++) {
        format_convert(FORMAT_R32G32B32A32_FLOAT, row, 0, format, pixels.bytes + (size_t)y * pixels.row_pitch, 0,
                       pixels.width, 1, 0);
        for (uint32_t x = 0; x < pixels.width; x++) {
            float count =
                (float)(MIN(step, pixels.width - x / step * step) * MIN(step, pixels.height - y / step * step));
            for (uint32_t i = 0; i < 3; i++) means[y / step * columns + x / step][i] += row[x][i] / count;
        }
    }
    memory_free(row);
    return row;
}

static void spread_depths(float (*means)[4], size_t count) {
    float nearest = 1, furthest = 0;
    for (size_t i = 0; i < count; i++) {
        nearest = MIN(nearest, means[i][0]);
        furthest = MAX(furthest, means[i][0]);
    }
    for (size_t i = 0; i < count; i++)
        means[i][0] = means[i][1] = means[i][2] =
            furthest - nearest > 1e-5f ? (means[i][0] - nearest) / (furthest - nearest) : furthest;
}

void picture_add_thumbnail(Text *text, RenderSurface surface, Format format) {
    RenderPixels pixels = render_image_map(surface, RENDER_MAP_READ);
    uint32_t step = DIVIDE_UP(MAX(pixels.width, pixels.height), LONGEST_SIDE);
    uint32_t width = DIVIDE_UP(pixels.width, step), height = DIVIDE_UP(pixels.height, step);
    float(*means)[4] = memory_zeroed((size_t)width * height, sizeof *means);
    uint8_t *rgb = memory_zeroed((size_t)width * height, 3);
    Text png = {0};

    if (means && rgb && shrink(means, width, pixels, format, step)) {
        if (format_info(format)->is_depth) spread_depths(means, (size_t)width * height);
        for (size_t i = 0; i < 3 * (size_t)width * height; i++) rgb[i] = format_byte_from_float(means[i / 3][i % 3]);
        if (stb_write_png(&png, rgb, (int)width, (int)height, 3))
            add_base64(text, (const uint8_t *)png.characters, png.length);
    }

    render_image_unmap(surface);
    text_free(&png);
    memory_free(rgb);
    memory_free(means);
}
