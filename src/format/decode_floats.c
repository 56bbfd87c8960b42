/* Decodes BC1 to BC5 blocks to floats, as D3DX does. Unlike block_lanes.h, it does not round the values that are
 * interpolated between a block's endpoints. */
#include "format/internal.h"

static F32x4 colour_of_endpoint(uint32_t endpoint) {
    return (F32x4){endpoint >> 11, endpoint >> 5 & 63, endpoint & 31, 1} * (F32x4){1.f / 31, 1.f / 63, 1.f / 31, 1};
}

static void decode_colours(F32x4 pixels[16], const uint8_t *block, bool is_bc1) {
    uint32_t endpoints = format_load32(block), indices = format_load32(block + 4);
    F32x4 first = colour_of_endpoint(endpoints & 0xffff), second = colour_of_endpoint(endpoints >> 16),
          span = second - first;
    bool has_transparency = is_bc1 && (endpoints & 0xffff) <= endpoints >> 16;
    F32x4 palette[4] = {first, second, first + span * (has_transparency ? 0.5f : 1.f / 3),
                        has_transparency ? (F32x4){0} : first + span * (2.f / 3)};

    for (uint32_t i = 0; i < 16; i++) pixels[i] = palette[indices >> 2 * i & 3];
}

ALWAYS_INLINE void look_up_in_ramp(F32x4 pixels[16], uint32_t channel, const uint8_t *block, const float ramp[8]) {
    uint64_t indices;
    memcpy(&indices, block, sizeof indices);
    for (uint32_t i = 0; i < 16; i++) pixels[i][channel] = ramp[indices >> (16 + 3 * i) & 7];
}

/* Decodes a BC3 block's alpha. D3DX multiplies by reciprocals here, whereas for BC4 it divides, and the results can
 * differ in the last bit. */
static void decode_alpha_ramp(F32x4 pixels[16], const uint8_t *block) {
    uint32_t last = block[0] > block[1] ? 7 : 5;
    float ramp[8] = {format_float_from_byte_by_reciprocal(block[0]),
                     format_float_from_byte_by_reciprocal(block[1]), [7] = 1};
    float reciprocal = 1 / (float)last;
    for (uint32_t step = 1; step < last; step++)
        ramp[step + 1] = (ramp[0] * (float)(last - step) + ramp[1] * (float)step) * reciprocal;
    look_up_in_ramp(pixels, 3, block, ramp);
}

static void decode_ramp(F32x4 pixels[16], uint32_t channel, const uint8_t *block, bool is_signed) {
    int32_t first = is_signed ? (int8_t)block[0] : block[0], second = is_signed ? (int8_t)block[1] : block[1];
    uint32_t last = first > second ? 7 : 5;
    float largest = is_signed ? 127 : 255;
    float ramp[8] = {(float)MAX(first, -127) / largest, (float)MAX(second, -127) / largest, [6] = is_signed ? -1 : 0,
                     1};
    for (uint32_t step = 1; step < last; step++)
        ramp[step + 1] = (ramp[0] * (float)(last - step) + ramp[1] * (float)step) / (float)last;

    look_up_in_ramp(pixels, channel, block, ramp);
}

/* Decodes a BC1 to BC5 or ATI2 block to floats. Returns false for any other format, which format_convert decodes
 * without loss. */
static bool decode_block(Format format, F32x4 pixels[16], const uint8_t *block, float absent) {
    switch (format) {
    case FORMAT_BC1: decode_colours(pixels, block, true); return true;
    case FORMAT_BC2:
        decode_colours(pixels, block + 8, false);
        for (uint32_t i = 0; i < 16; i++) pixels[i][3] = (float)(block[i / 2] >> i % 2 * 4 & 15) * (1.f / 15);
        return true;
    case FORMAT_BC3:
        decode_colours(pixels, block + 8, false);
        decode_alpha_ramp(pixels, block);
        return true;
    case FORMAT_BC4_UNORM:
    case FORMAT_BC4_SNORM:
    case FORMAT_BC5_UNORM:
    case FORMAT_BC5_SNORM:
    case FORMAT_ATI2:
        for (uint32_t i = 0; i < 16; i++) pixels[i] = (F32x4){0, absent, absent, 1};
        for (uint32_t half = 0; half < format_info(format)->bytes / 8u; half++)
            decode_ramp(pixels, format == FORMAT_ATI2 ? 1 - half : half, block + 8 * half,
                        format_info(format)->channels[0].type == CHANNEL_SNORM);
        return true;
    default: return false;
    }
}

void format_decompress(Format format, float *pixels, size_t pitch, const uint8_t *blocks, uint32_t width,
                       float absent) {
    const FormatInfo *info = format_info(format);
    for (size_t x = 0; x < width; x += 4, blocks += info->bytes) {
        F32x4 block[16];
        if (!decode_block(format, block, blocks, absent)) {
            format_convert(FORMAT_R32G32B32A32_FLOAT, pixels, pitch, format, blocks, 0, width, info->block_height,
                           absent);
            return;
        }
        for (size_t y = 0; y < 4; y++)
            memcpy((uint8_t *)(pixels + 4 * x) + y * pitch, block + 4 * y, 4 * sizeof *block);
    }
}
