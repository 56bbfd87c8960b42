/* The general path of pixels_copy. Each row of the source is decoded to RGBA floats, the filter mixes those rows, and
 * each mixed row is encoded to the destination's format. */
#pragma once
#include "image/pixels.h"

/* Adding this to a float from 0 to 255 leaves the nearest integer in the sum's low byte. A tie goes to the even one. */
#define ROUND_TO_EVEN 0x1p23f

/* The state for decoding a box of Pixels to rows of floats, or for encoding such rows to it. */
typedef struct {
    const Pixels *pixels;
    uint32_t filter, key;
    F32x4 scale, bias; /* When decoding, these map each channel to the range of the destination's channel. */

    /* The members below are used only for compressed and subsampled formats. */
    Pixels blocks;                 /* A copy of `*pixels`, with the box grown to whole blocks. */
    F32x4 *block_row;              /* One row of blocks, as floats. */
    const uint8_t *decoded_blocks; /* The blocks that block_row was decoded from. */
} RowCodec;

/* rows.c */

/* Whether format_convert does all that D3DX would do between the two formats. */
bool rows_are_plain(PixelFormat to, PixelFormat from);
/* Sets the `scale` and `bias` of `from`, which map each channel to the signed or unsigned range of the format `to`. */
void rows_match_ranges(RowCodec *from, PixelFormat to);
void rows_read(RowCodec *codec, uint32_t y, uint32_t z, F32x4 *row);
/* Encodes a row of floats to row `y` of slice `z` of the codec's box, and may modify `row`. Rows must be written from
 * the top down. */
void rows_write(RowCodec *codec, uint32_t y, uint32_t z, F32x4 *row);

/* The value of a colour channel that the format lacks. */
static inline float rows_absent_colour(uint32_t filter) { return filter & FILTER_DXGI_RULES ? 0 : 1; }

/* block_rows.c */

/* Whether each edge of the box lies between blocks, or on the edge of the image. */
bool box_is_block_aligned(const Pixels *pixels);
/* Allocates the codec's `block_row` if the format has blocks. Returns false if memory ran out. The caller frees
 * `block_row` with memory_free_aligned. */
bool block_rows_open(RowCodec *codec);
void block_rows_read(RowCodec *codec, uint32_t y, uint32_t z, F32x4 *row);
void block_rows_write(RowCodec *codec, uint32_t y, uint32_t z, const F32x4 *row);

/* gamma.c: these two convert a row's colours to linear light and back, and leave alpha as it is. */
void gamma_to_linear(F32x4 *row, uint32_t count, uint32_t filter);
void gamma_from_linear(F32x4 *row, uint32_t count, uint32_t filter);

/* Whether the box filter can shrink a side from one size to the other. It can only make the next mip level. D3DX 9
 * also does that from an odd size, by leaving out the last pixel. */
static inline bool box_filter_fits(uint32_t to, uint32_t from, uint32_t filter) {
    bool may_be_odd = (filter & (FILTER_KIND | FILTER_DXGI_RULES)) == FILTER_BOX;
    return to == level_size(from, 1) && (may_be_odd || from % 2 == 0 || from == 1);
}

/* halve.c: makes the next mip level without rows of floats, or returns false if it cannot. */
bool halve_pixels(const Pixels *to, const Pixels *from, uint32_t filter);

/* resample.c: filters all of one box into the other. */
HRESULT resample_rows(RowCodec *to, RowCodec *from);
