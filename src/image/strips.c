/* Rows of a format with blocks. A strip is one row of blocks as floats: it is decoded when a row of it is first read,
 * and encoded when its last row has been written. */
#include "image/rows.h"

/* The box grown to whole blocks, but not past the edge. */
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

bool strips_fill_blocks(const Pixels *pixels) { return box_same_size(whole_blocks(pixels), pixels->box); }

/* In pixels. */
static size_t strip_pitch(const RowCodec *codec) { return ALIGN_UP((size_t)box_width(codec->blocks.box), 4); }

bool strips_open(RowCodec *codec) {
    if (!format_has_blocks(pixels_layout(codec->pixels->format))) return true;

    codec->blocks = *codec->pixels;
    codec->blocks.box = whole_blocks(codec->pixels);
    codec->strip = memory_allocate_aligned(strip_pitch(codec) * 4 * sizeof(Float4));
    return codec->strip;
}

/* Where a row of the box lies. */
typedef struct {
    uint8_t *blocks;
    uint32_t height; /* Of its strip, which the last of an image may not fill. */
    uint32_t line;   /* Within the strip. */
    Float4 *pixels;
} StripRow;

static StripRow find_row(const RowCodec *codec, uint32_t y, uint32_t z) {
    PixelBox part = codec->pixels->box, whole = codec->blocks.box;
    uint32_t block_height = pixels_info(codec->blocks.format)->block_height;
    y += part.top - whole.top;

    uint32_t line = y % block_height;
    return (StripRow){pixels_at(&codec->blocks, 0, y - line, z), MIN(block_height, box_height(whole) - (y - line)),
                      line, codec->strip + line * strip_pitch(codec) + (part.left - whole.left)};
}

static void decode_strip(RowCodec *codec, const StripRow *row) {
    if (codec->strip_source == row->blocks) return;

    codec->strip_source = row->blocks;
    format_decompress(pixels_layout(codec->blocks.format), (float *)codec->strip, strip_pitch(codec) * sizeof(Float4),
                      row->blocks, box_width(codec->blocks.box), rows_absent_colour(codec->filter));
}

void strips_read(RowCodec *codec, uint32_t y, uint32_t z, Float4 *row) {
    StripRow found = find_row(codec, y, z);
    decode_strip(codec, &found);
    memcpy(row, found.pixels, box_width(codec->pixels->box) * sizeof *row);
}

void strips_write(RowCodec *codec, uint32_t y, uint32_t z, const Float4 *row) {
    StripRow found = find_row(codec, y, z);
    PixelBox part = codec->pixels->box;
    if (!box_same_size(part, codec->blocks.box)) decode_strip(codec, &found);
    memcpy(found.pixels, row, box_width(part) * sizeof *row);

    if (found.line + 1 == found.height || y + 1 == box_height(part))
        format_compress(pixels_layout(codec->blocks.format), found.blocks, (const float *)codec->strip,
                        strip_pitch(codec) * sizeof(Float4), box_width(codec->blocks.box), found.height,
                        codec->filter & FILTER_DITHER);
}
