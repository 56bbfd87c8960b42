/* Reads and writes single rows of a compressed or subsampled image. One row of blocks is kept as floats. It is decoded
 * when one of its rows is first read, and encoded when its last row has been written. */
#include "image/rows.h"

/* Returns the pixels' box, grown to whole blocks but not past the image's edge. */
static PixelBox whole_blocks(const Pixels *pixels) {
    const FormatInfo *info = pixels_info(pixels->format);
    PixelBox box = pixels->box;
    if (info->block_width == 1) return box;

    box.left -= box.left % info->block_width;
    box.top -= box.top % info->block_height;
    box.right = MIN(ALIGN_UP(box.right, info->block_width), pixels->width);
    box.bottom = MIN(ALIGN_UP(box.bottom, info->block_height), pixels->height);
    return box;
}

bool box_is_block_aligned(const Pixels *pixels) { return box_same_size(whole_blocks(pixels), pixels->box); }

/* Returns the distance between the rows of `codec->block_row`, in pixels. */
static size_t block_row_pitch(const RowCodec *codec) { return ALIGN_UP((size_t)box_width(codec->blocks.box), 4); }

bool block_rows_open(RowCodec *codec) {
    if (!format_has_blocks(pixels_layout(codec->pixels->format))) return true;

    codec->blocks = *codec->pixels;
    codec->blocks.box = whole_blocks(codec->pixels);
    codec->block_row = memory_allocate_aligned(block_row_pitch(codec) * 4 * sizeof(F32x4));
    return codec->block_row;
}

/* Where one row of pixels is: in the image's blocks, and among the floats of RowCodec.block_row. */
typedef struct {
    uint8_t *blocks;
    uint32_t height; /* How many rows of pixels the blocks hold, which may be fewer at the image's bottom. */
    uint32_t line;   /* The row's index within its blocks. */
    F32x4 *pixels;
} RowInBlocks;

static RowInBlocks locate_row(const RowCodec *codec, uint32_t y, uint32_t z) {
    PixelBox part = codec->pixels->box, whole = codec->blocks.box;
    uint32_t block_height = pixels_info(codec->blocks.format)->block_height;
    y += part.top - whole.top;

    uint32_t line = y % block_height;
    return (RowInBlocks){pixels_at(&codec->blocks, 0, y - line, z), MIN(block_height, box_height(whole) - (y - line)),
                         line, codec->block_row + line * block_row_pitch(codec) + (part.left - whole.left)};
}

static void decode_block_row(RowCodec *codec, const RowInBlocks *row) {
    if (codec->decoded_blocks == row->blocks) return;

    codec->decoded_blocks = row->blocks;
    format_decompress(pixels_layout(codec->blocks.format), (float *)codec->block_row,
                      block_row_pitch(codec) * sizeof(F32x4), row->blocks, box_width(codec->blocks.box),
                      rows_absent_colour(codec->filter));
}

void block_rows_read(RowCodec *codec, uint32_t y, uint32_t z, F32x4 *row) {
    RowInBlocks found = locate_row(codec, y, z);
    decode_block_row(codec, &found);
    memcpy(row, found.pixels, box_width(codec->pixels->box) * sizeof *row);
}

void block_rows_write(RowCodec *codec, uint32_t y, uint32_t z, const F32x4 *row) {
    RowInBlocks found = locate_row(codec, y, z);
    PixelBox part = codec->pixels->box;
    if (!box_same_size(part, codec->blocks.box)) decode_block_row(codec, &found);
    memcpy(found.pixels, row, box_width(part) * sizeof *row);

    if (found.line + 1 == found.height || y + 1 == box_height(part))
        format_compress(pixels_layout(codec->blocks.format), found.blocks, (const float *)codec->block_row,
                        block_row_pitch(codec) * sizeof(F32x4), box_width(codec->blocks.box), found.height,
                        codec->filter & FILTER_DITHER);
}
