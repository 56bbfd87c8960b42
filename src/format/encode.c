/* From B8G8R8A8 to compressed and subsampled blocks. stb_dxt chooses the ends of each block. */
#include "format/internal.h"

#define STB_DXT_STATIC
#define STB_DXT_IMPLEMENTATION
#include <stb/stb_dxt.h>

enum { RED, GREEN, BLUE, ALPHA };
typedef struct {
    uint8_t pixels[16][4];
} Block;

static uint32_t nearest_colour(const uint8_t pixel[4], const uint32_t *palette, uint32_t count) {
    uint32_t best = 0, best_distance = UINT32_MAX;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t distance = 0;
        for (uint32_t c = RED; c <= BLUE; c++) {
            int32_t difference = pixel[c] - (int32_t)(palette[i] >> (16 - 8 * c) & 255);
            distance += (uint32_t)(difference * difference);
        }
        if (distance < best_distance) best = i, best_distance = distance;
    }
    return best;
}

static void encode_colours(uint8_t *to, const Block *block) {
    Block opaque = *block;
    for (uint32_t i = 0; i < 16; i++) opaque.pixels[i][ALPHA] = 255;
    stb_compress_dxt_block(to, (const uint8_t *)opaque.pixels, 0, STB_DXT_NORMAL);
}

/* stb_dxt has no transparent BC1, so a block with holes keeps its ends and has its pixels picked again. */
static void encode_bc1(uint8_t *to, Block *block) {
    uint32_t solid = 0, picks = 0, palette[4];
    for (uint32_t i = 0; i < 16; i++) solid |= (uint32_t)(block->pixels[i][ALPHA] >> 7) << i;
    if (solid)
        FOR_EACH_BIT (i, ~solid & 0xffff) memcpy(block->pixels[i], block->pixels[__builtin_ctz(solid)], 4);
    encode_colours(to, block);
    if (solid == 0xffff) return;
    uint32_t ends = format_load32(to);
    if ((ends & 0xffff) > ends >> 16) ends = ends << 16 | ends >> 16;
    format_bc1_palette(ends, false, palette);
    for (uint32_t i = 0; i < 16; i++)
        picks |= (solid >> i & 1 ? nearest_colour(block->pixels[i], palette, 3) : 3) << 2 * i;
    memcpy(to, (uint32_t[]){ends, picks}, 8);
}

static void encode_ramp(uint8_t *to, const Block *block, uint32_t channel) {
    uint8_t values[16];
    for (uint32_t i = 0; i < 16; i++) values[i] = block->pixels[i][channel];
    stb_compress_bc4_block(to, values);
}

static void encode_block(Format format, uint8_t *to, Block *block) {
    switch (format) {
    case FORMAT_BC1: encode_bc1(to, block); break;
    case FORMAT_BC2:
        for (uint32_t i = 0; i < 8; i++)
            to[i] = (block->pixels[2 * i][ALPHA] + 8) / 17 | (block->pixels[2 * i + 1][ALPHA] + 8) / 17 << 4;
        encode_colours(to + 8, block);
        break;
    case FORMAT_BC3:
        encode_ramp(to, block, ALPHA);
        encode_colours(to + 8, block);
        break;
    default:
        encode_ramp(to, block, format == FORMAT_ATI2 ? GREEN : RED);
        if (format != FORMAT_BC4_UNORM) encode_ramp(to + 8, block, format == FORMAT_ATI2 ? RED : GREEN);
    }
}

/* BT.601 with video levels. */
static void encode_yuv(uint8_t *to, const uint8_t *pair, uint32_t luma_at) {
    for (uint32_t i = 0; i < 2; i++) {
        const uint8_t *pixel = pair + 4 * i;
        to[luma_at + 2 * i] = (16829 * pixel[2] + 33039 * pixel[1] + 6416 * pixel[0] + 0x108000) >> 16;
    }
    int32_t red = pair[2] + pair[6], green = pair[1] + pair[5], blue = pair[0] + pair[4];
    to[1 - luma_at] = (28784 * blue - 9714 * red - 19070 * green + 0x1010000) >> 17;
    to[3 - luma_at] = (28784 * red - 24103 * green - 4681 * blue + 0x1010000) >> 17;
}

static void encode_pair(uint8_t *to, const uint8_t *pair, uint32_t green_at) {
    to[green_at] = pair[1], to[green_at + 2] = pair[5];
    to[1 - green_at] = (pair[2] + pair[6] + 1) / 2, to[3 - green_at] = (pair[0] + pair[4] + 1) / 2;
}

void format_encode_blocks(Format format, uint8_t *blocks, const uint8_t *pixels, size_t pitch, uint32_t count) {
    const FormatInfo *info = format_info(format);
    if (format == FORMAT_BC7 || format_decoded(format) != FORMAT_B8G8R8A8_UNORM) {
        memset(blocks, 0, (size_t)count * info->bytes);
        return;
    }
    for (; count; count--, blocks += info->bytes, pixels += info->block_width * 4) {
        if (info->block_height == 1) {
            bool is_yuv = format == FORMAT_YUY2 || format == FORMAT_UYVY;
            (is_yuv ? encode_yuv : encode_pair)(blocks, pixels, format == FORMAT_UYVY || format == FORMAT_R8G8_B8G8);
            continue;
        }
        Block block;
        for (uint32_t i = 0; i < 16; i++) {
            const uint8_t *pixel = pixels + i / 4 * pitch + i % 4 * 4;
            memcpy(block.pixels[i], (uint8_t[]){pixel[2], pixel[1], pixel[0], pixel[3]}, 4);
        }
        encode_block(format, blocks, &block);
    }
}
