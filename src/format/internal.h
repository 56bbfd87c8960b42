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
void format_decode_blocks(Format format, uint8_t *pixels, size_t pitch, const uint8_t *blocks, uint32_t count,
                          uint8_t absent);

/* These two decode one block to 4 x 4 pixels: R16G16B16A16_FLOAT for BC6H, and B8G8R8A8_UNORM for BC7. */
void format_decode_bc6(uint8_t *pixels, size_t pitch, const uint8_t *block, bool is_signed);
void format_decode_bc7(uint8_t *pixels, size_t pitch, const uint8_t *block);

static inline uint32_t format_load32(const uint8_t *bytes) {
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}
