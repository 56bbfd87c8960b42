/* What the files that implement format_convert share. */
#pragma once
#include "format/format.h"
#include "format/vectors.h"

/* The most pixels of a row that are converted at once. */
enum { FORMAT_RUN = 128 };
enum { FORMAT_HALF_ONE = 0x3c00 };

/* Converts up to FORMAT_RUN pixels between formats that have no blocks. */
void format_convert_run(const FormatInfo *to_info, uint8_t *to, const FormatInfo *from_info, const uint8_t *from,
                        uint32_t count, float absent);

/* Convert `count` pixels between R16G16B16A16_FLOAT and R32G32B32A32_FLOAT. */
void format_widen_rgba_halves(uint8_t *to, const uint8_t *from, size_t count);
void format_narrow_to_rgba_halves(uint8_t *to, const uint8_t *from, size_t count);

/* Decodes `count` whole blocks of one row to pixels in the format that format_decoded names. The rows of pixels are
 * `pitch` bytes apart. */
void format_decode_blocks(Format format, uint8_t *pixels, size_t pitch, const uint8_t *blocks, uint32_t count);

/* Indexed by a UNORM channel's bits. (value * factor + bias) >> 8 equals value * 255 / largest, rounded to nearest. */
static const struct {
    uint16_t factor, bias;
} format_byte_scales[9] = {{0, 0},     {65280, 0},  {21760, 0}, {9326, 128}, {4352, 0},
                           {2108, 92}, {1036, 132}, {514, 128}, {256, 0}};

static inline uint32_t format_load32(const uint8_t *bytes) {
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}
