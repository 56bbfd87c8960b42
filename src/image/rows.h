/* The inside of pixels_copy. Unless a shortcut gives the same, each row of the source becomes floats, the filter
 * mixes those, and the result is rounded to a row of the destination. */
#pragma once
#include "image/pixels.h"

typedef int32_t Int4 __attribute__((vector_size(16)));

/* Adding this to a float from 0 to 255 leaves the nearest whole number in the sum's low byte, or the even one on a tie.
 */
#define ROUND_TO_EVEN 0x1p23f

/* Reads or writes the rows of some pixels' box. */
typedef struct {
    const Pixels *pixels;
    uint32_t filter, key;
    Float4 scale, bias; /* When reading: what takes each channel into the range of the destination's. */

    /* For a format with blocks: the box grown to whole blocks, and one row of those blocks as floats. */
    Pixels blocks;
    Float4 *strip;
    const uint8_t *strip_source; /* The blocks that the strip was decoded from. */
} RowCodec;

/* rows.c */
/* Whether format_convert does all that D3DX would between the two. */
bool rows_are_plain(PixelFormat to, PixelFormat from);
void rows_match_ranges(RowCodec *from, PixelFormat to);
void rows_read(RowCodec *codec, uint32_t y, uint32_t z, Float4 *row);
/* Rows must be written in order. This spoils `row`. */
void rows_write(RowCodec *codec, uint32_t y, uint32_t z, Float4 *row);
static inline float rows_absent_colour(uint32_t filter) { return filter & FILTER_DXGI_RULES ? 0 : 1; }

/* strips.c: the same for formats with blocks. */
bool strips_fill_blocks(const Pixels *pixels);
/* Does nothing for other formats. Gives false if memory ran out. The strip goes to memory_free_aligned. */
bool strips_open(RowCodec *codec);
void strips_read(RowCodec *codec, uint32_t y, uint32_t z, Float4 *row);
void strips_write(RowCodec *codec, uint32_t y, uint32_t z, const Float4 *row);

/* gamma.c: these leave alpha as it is. */
void gamma_to_linear(Float4 *row, uint32_t count, uint32_t filter);
void gamma_from_linear(Float4 *row, uint32_t count, uint32_t filter);

/* Whether a filter's box can go from one size to another. It makes the next mip level, and in D3DX 9 also does so from
 * an odd size, by leaving out the last pixel. */
static inline bool box_filter_fits(uint32_t to, uint32_t from, uint32_t filter) {
    bool may_be_odd = (filter & (FILTER_KIND | FILTER_DXGI_RULES)) == FILTER_BOX;
    return to == level_size(from, 1) && (may_be_odd || from % 2 == 0 || from == 1);
}

/* halve.c: makes the next mip level of plain pixels without rows of floats, or gives false. */
bool halve_pixels(const Pixels *to, const Pixels *from, uint32_t filter);

/* resample.c */
HRESULT resample_rows(RowCodec *to, RowCodec *from);
