/* What the conversion files share. */
#pragma once
#include "format/format.h"

/* The most pixels of a row that are converted at once. */
enum { FORMAT_RUN = 128 };
enum { FORMAT_HALF_ONE = 0x3c00 };

/* Converts up to FORMAT_RUN pixels between formats that have no blocks. */
void format_convert_run(const FormatInfo *to_info, uint8_t *to, const FormatInfo *from_info, const uint8_t *from,
                        uint32_t count, float absent);

/* Both work on `count` whole blocks in a row, and on their pixels in format_decoded's format, `pitch` bytes from row
 * to row. */
void format_decode_blocks(Format format, uint8_t *pixels, size_t pitch, const uint8_t *blocks, uint32_t count,
                          uint8_t absent);
void format_encode_blocks(Format format, uint8_t *blocks, const uint8_t *pixels, size_t pitch, uint32_t count);

/* One block each. */
void format_decode_bc6(uint8_t *pixels, size_t pitch, const uint8_t *block, bool is_signed);
void format_decode_bc7(uint8_t *pixels, size_t pitch, const uint8_t *block);

/* The four colours that a BC1 block with these ends picks from. */
void format_bc1_palette(uint32_t ends, bool always_opaque, uint32_t palette[4]);

static inline uint32_t format_load32(const uint8_t *bytes) {
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}
