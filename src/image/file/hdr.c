/* Radiance HDR files. A pixel is three mantissas and their shared exponent, and a row may hold each of those four
 * channels apart, as runs. */
#include "image/file/file.h"
#include <math.h>
#include <stdio.h>

typedef uint8_t Rgbe[4];

/* Takes the next line from the file, and keeps as much of it as fits. */
static bool take_line(ImageFile *file, char *line, size_t room) {
    const uint8_t *end = memchr(file->bytes, '\n', file->size);
    if (!end) return false;

    size_t length = (size_t)(end - file->bytes), kept = MIN(length, room - 1);
    memcpy(line, file->bytes, kept);
    line[kept] = '\0';
    line[strcspn(line, "\r")] = '\0';
    file->bytes += length + 1;
    file->size -= length + 1;
    return true;
}

static HRESULT read_header(Image *image, ImageFile *file, bool *from_bottom, bool *from_right) {
    char line[64];
    do {
        if (!take_line(file, line, sizeof line)) return INVALID_DATA("the HDR file's header is cut short");
        if (strstr(line, "FORMAT=") == line && !strstr(line, "32-bit_rle_rgbe"))
            return INVALID_DATA("the HDR file's pixels are not RGBE");
    } while (*line);

    char y_sign, x_sign;
    unsigned width, height;
    if (!take_line(file, line, sizeof line) || sscanf(line, "%cY %9u %cX %9u", &y_sign, &height, &x_sign, &width) != 4)
        return INVALID_DATA("the HDR file has no size, or is stored by columns");
    *from_bottom = y_sign == '+';
    *from_right = x_sign == '-';
    return image_set_shape(image, IMAGE_HDR, FORMAT_R32G32B32A32_FLOAT, width, height);
}

static bool take_channel(ImageFile *file, Rgbe *row, uint32_t width, uint32_t channel) {
    for (uint32_t x = 0; x < width;) {
        if (!file->size) return false;
        bool repeats = file->bytes[0] > 128;
        uint32_t count = file->bytes[0] - (repeats ? 128 : 0), stored = 1 + (repeats ? 1 : count);
        if (!count || count > width - x || stored > file->size) return false;

        for (uint32_t i = 0; i < count; i++) row[x++][channel] = file->bytes[repeats ? 1 : 1 + i];
        file->bytes += stored;
        file->size -= stored;
    }
    return true;
}

static bool take_row(ImageFile *file, Rgbe *row, uint32_t width) {
    bool has_runs =
        width >= 8 && width < 0x8000 && file->size >= 4 && big_endian_32(file->bytes) == (0x02020000 | width);
    size_t size = has_runs ? 4 : width * sizeof *row;
    if (size > file->size) return false;

    memcpy(row, file->bytes, size);
    file->bytes += size;
    file->size -= size;
    for (uint32_t channel = 0; has_runs && channel < 4; channel++)
        if (!take_channel(file, row, width, channel)) return false;
    return true;
}

/* A mantissa stands for the middle of its step. */
static void store_pixel(float *to, const Rgbe from) {
    enum { LOWEST_NORMAL = 10 }; /* The first exponent whose step is a normal float. */
    float step = from[3] >= LOWEST_NORMAL ? float_of_bits((uint32_t)(from[3] - LOWEST_NORMAL + 1) << 23) : 0;
    for (uint32_t c = 0; c < 3; c++) to[c] = ((float)from[c] + 0.5f) * step;
    to[3] = 1;
}

HRESULT hdr_read(Image *image, ImageFile file) {
    bool from_bottom, from_right;
    TRY(read_header(image, &file, &from_bottom, &from_right));
    if (!file.with_pixels) return S_OK;

    enum { MOST_PIXELS_PER_BYTE = 16 }; /* A run of 127 pixels takes two bytes in each channel. */
    uint32_t width = image->shape.width, height = image->shape.height;
    if ((uint64_t)width * height / MOST_PIXELS_PER_BYTE > file.size) return INVALID_DATA("the HDR file is cut short");
    TRY(image_allocate(image));
    Rgbe *row = memory_allocate(width * sizeof *row);
    if (!row) return E_OUTOFMEMORY;

    uint32_t y = 0;
    for (; y < height && take_row(&file, row, width); y++) {
        float *floats = (float *)pixels_at(&image->first, 0, from_bottom ? height - 1 - y : y, 0);
        for (size_t x = 0; x < width; x++) store_pixel(floats + 4 * x, row[from_right ? width - 1 - x : x]);
    }
    memory_free(row);
    return y == height ? S_OK : INVALID_DATA("the HDR file's rows are cut short or damaged");
}

void hdr_write(Text *file, const float *rgba, int width, int height) {
    text_print(file, "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y %d +X %d\n", height, width);
    for (size_t i = 0; i < (size_t)width * height; i++, rgba += 4) {
        int exponent;
        frexpf(fminf(fmaxf(fmaxf(rgba[0], rgba[1]), fmaxf(rgba[2], 1e-32f)), 1e38f), &exponent);

        Rgbe bytes = {[3] = exponent + 128};
        for (int c = 0; c < 3; c++) bytes[c] = (uint8_t)fminf(fmaxf(ldexpf(rgba[c], 8 - exponent), 0), 255);
        text_add_bytes(file, bytes, sizeof bytes);
    }
}
