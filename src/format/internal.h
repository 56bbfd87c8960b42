/* What the conversion files share. */
#pragma once
#include "format/format.h"

/* The most pixels of a row that are converted at once. */
enum { FORMAT_RUN = 128 };

/* Converts up to FORMAT_RUN pixels between formats that have no blocks. */
void format_convert_run(const FormatInfo *to_info, uint8_t *to, const FormatInfo *from_info, const uint8_t *from,
                        uint32_t count, float absent);

/* Both work on `count` whole blocks in a row, and on their pixels in B8G8R8A8, `pitch` bytes from row to row. */
void format_decode_blocks(Format format, uint8_t *pixels, size_t pitch, const uint8_t *blocks, uint32_t count,
                          uint8_t absent);
void format_encode_blocks(Format format, uint8_t *blocks, const uint8_t *pixels, size_t pitch, uint32_t count);

/* The four colours that a BC1 block with these ends picks from. */
void format_bc1_palette(uint32_t ends, bool always_opaque, uint32_t palette[4]);

static inline uint32_t format_load32(const uint8_t *bytes) {
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}
