/* Decodes rows of compressed and subsampled blocks for format_convert, with the decoders of block_lanes.h. */
#include "format/block_lanes.h"

ALWAYS_INLINE void decode_as(Format format, uint8_t *pixels, size_t pitch, const uint8_t *blocks, uint32_t count) {
    const FormatInfo *info = format_info(format);
    const size_t pixel_bytes = format_decoded_bytes(format), block_row_bytes = info->block_width * pixel_bytes;
    for (uint32_t first = 0; first < count; first += LANES, pixels += LANES * block_row_bytes) {
        uint32_t present = MIN(count - first, LANES);
        V_SPILL(offsets, v_umin(BLOCK_OF_LANE, v_uint(present - 1)) * info->bytes);
        BlockLanes block;
        block_lanes_open(&block, format, blocks + (size_t)first * info->bytes, &offsets.vector);

        uint32_t rows[4][4 * LANES * 2];
        if (format_is_compressed(format)) {
            bool is_whole = present == LANES;
            block_lanes_store(&block, format, is_whole ? pixels : (uint8_t *)rows, is_whole ? pitch : sizeof *rows,
                              LANES);
            if (is_whole) continue;
        } else {
            for (uint32_t x = 0; x < info->block_width; x++) {
                VUint pixel[2];
                block_lanes_texel(&block, format, v_uint(x), pixel);
                for (size_t words = pixel_bytes / 4, i = 0; i < words * LANES; i++)
                    rows[0][(BLOCK_OF_LANE[i / words] * info->block_width + x) * words + i % words] =
                        pixel[i % words][i / words];
            }
        }
        for (size_t y = 0; y < info->block_height; y++) memcpy(pixels + y * pitch, rows[y], present * block_row_bytes);
    }
}

void format_decode_blocks(Format format, uint8_t *pixels, size_t pitch, const uint8_t *blocks, uint32_t count) {
#define DECODE(name) \
    if (format == (name)) decode_as(name, pixels, pitch, blocks, count);
    EACH_BLOCK_FORMAT(DECODE)
}
