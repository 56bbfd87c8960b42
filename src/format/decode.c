/* Decodes compressed and subsampled blocks to pixels, in integers. This is what the renderer samples. BC6H and BC7 are
 * in partitioned.c. */
#include "format/internal.h"

#define OPAQUE_BLACK 0xff000000u

/* Widens R5G6B5 to 8 bits a channel, and puts blue, green and red 21 bits apart, so that one multiplication works on
 * all three. */
ALWAYS_INLINE uint64_t spread_565(uint32_t colour) {
    uint64_t blue = ((colour & 31) * 527 + 23) >> 6, red = ((colour >> 11) * 527 + 23) >> 6;
    uint64_t green = ((colour >> 5 & 63) * 259 + 33) >> 6;
    return blue | green << 21 | red << 42;
}

ALWAYS_INLINE uint32_t pack_bgra(uint64_t spread) {
    return (spread & 0xff) | (spread >> 13 & 0xff00) | (spread >> 26 & 0xff0000) | OPAQUE_BLACK;
}

/* The four colours of a block. In BC1, the order of the endpoints can select three colours and transparent black. */
ALWAYS_INLINE void colour_palette(uint32_t endpoints, bool always_opaque, uint32_t palette[4]) {
    const uint64_t ones = 1 | 1ull << 21 | 1ull << 42;
    uint64_t first = spread_565(endpoints & 0xffff), second = spread_565(endpoints >> 16), sum = first + second + ones;
    bool has_four_colours = always_opaque || (endpoints & 0xffff) > endpoints >> 16;
    palette[0] = pack_bgra(first);
    palette[1] = pack_bgra(second);
    palette[2] = pack_bgra(has_four_colours ? (sum + first) * 683 >> 11
                                            : sum >> 1); /* 683 / 2048 is a third, for sums below 768. */
    palette[3] = has_four_colours ? pack_bgra((sum + second) * 683 >> 11) : 0;
}

/* Decodes the sixteen values of a BC4 block. BC3's alpha has the same layout. */
ALWAYS_INLINE void decode_ramp(const uint8_t *block, uint8_t values[16]) {
    uint32_t first = block[0], second = block[1];
    uint8_t ramp[8] = {first, second, 0, 0, 0, 0, 0, 255};
    if (first > second)
        for (uint32_t i = 1; i < 7; i++) ramp[i + 1] = (first * (7 - i) + second * i + 3) / 7;
    else
        for (uint32_t i = 1; i < 5; i++) ramp[i + 1] = (first * (5 - i) + second * i + 2) / 5;

    uint64_t indices;
    memcpy(&indices, block, sizeof indices);
#pragma GCC unroll 16
    for (uint32_t i = 0; i < 16; i++) values[i] = ramp[indices >> (16 + 3 * i) & 7];
}

ALWAYS_INLINE void store_pixel(uint8_t *pixels, size_t pitch, uint32_t index, uint32_t pixel) {
    memcpy(pixels + index / 4 * pitch + index % 4 * 4, &pixel, sizeof pixel);
}

ALWAYS_INLINE void decode_colour_blocks(Format format, uint8_t *pixels, size_t pitch, const uint8_t *block,
                                        uint32_t count) {
    uint32_t colours_at = format == FORMAT_BC1 ? 0 : 8;
    for (; count; count--, block += colours_at + 8, pixels += 16) {
        uint32_t palette[4], indices = format_load32(block + colours_at + 4);
        uint8_t alpha[16];
        colour_palette(format_load32(block + colours_at), format != FORMAT_BC1, palette);
        if (format == FORMAT_BC3) decode_ramp(block, alpha);
#pragma GCC unroll 16
        for (uint32_t i = 0; i < 16; i++) {
            uint32_t pixel = palette[indices >> 2 * i & 3];
            if (format == FORMAT_BC2) alpha[i] = (block[i / 2] >> i % 2 * 4 & 15) * 17;
            if (format != FORMAT_BC1) pixel = (pixel & ~OPAQUE_BLACK) | (uint32_t)alpha[i] << 24;
            store_pixel(pixels, pitch, i, pixel);
        }
    }
}

static void decode_ramp_blocks(Format format, uint8_t *pixels, size_t pitch, const uint8_t *block, uint32_t count,
                               uint8_t absent) {
    uint8_t red[16], green[16];
    memset(green, absent, sizeof green);
    for (; count; count--, block += format_info(format)->bytes, pixels += 16) {
        decode_ramp(block + (format == FORMAT_ATI2 ? 8 : 0), red);
        if (format != FORMAT_BC4_UNORM) decode_ramp(block + (format == FORMAT_ATI2 ? 0 : 8), green);
        for (uint32_t i = 0; i < 16; i++)
            store_pixel(pixels, pitch, i, OPAQUE_BLACK | red[i] << 16 | green[i] << 8 | absent);
    }
}

/* Decodes a signed BC4 block to one channel of R16G16B16A16_SNORM pixels. */
static void decode_signed_ramp(uint8_t *channel, size_t pitch, const uint8_t *block) {
    int32_t first = MAX((int8_t)block[0], -127), second = MAX((int8_t)block[1], -127);
    int32_t steps = (int8_t)block[0] > (int8_t)block[1] ? 7 : 5;
    int16_t ramp[8] = {[6] = -INT16_MAX, INT16_MAX};
    for (int32_t i = 0; i <= steps; i++) {
        int32_t sum = (first * (steps - i) + second * i) * INT16_MAX, whole = 127 * steps;
        ramp[i == 0 ? 0 : i == steps ? 1 : i + 1] = (sum + (sum < 0 ? -whole : whole) / 2) / whole;
    }

    uint64_t indices;
    memcpy(&indices, block, sizeof indices);
    for (uint32_t i = 0; i < 16; i++)
        memcpy(channel + i / 4 * pitch + i % 4 * 8, &ramp[indices >> (16 + 3 * i) & 7], 2);
}

static void decode_signed_blocks(Format format, uint8_t *pixels, size_t pitch, const uint8_t *block, uint32_t count) {
    for (; count; count--, block += format_info(format)->bytes, pixels += 32) {
        for (uint32_t i = 0; i < 16; i++) memcpy(pixels + i / 4 * pitch + i % 4 * 8, (int16_t[4]){[3] = INT16_MAX}, 8);
        decode_signed_ramp(pixels, pitch, block);
        if (format == FORMAT_BC5_SNORM) decode_signed_ramp(pixels + 2, pitch, block + 8);
    }
}

static void decode_shared_exponents(uint8_t *pixels, const uint8_t *block, uint32_t count) {
    for (; count; count--, block += 4, pixels += 8) {
        uint32_t word = format_load32(block);
        float unit = float_of_bits(((word >> 27) + 127 - 24) << 23);
        uint16_t halves[4] = {[3] = FORMAT_HALF_ONE};
        for (uint32_t c = 0; c < 3; c++) halves[c] = format_half_from_float((float)(word >> 9 * c & 511) * unit);
        memcpy(pixels, halves, sizeof halves);
    }
}

/* Rounds and clamps a value that has 16 fractional bits. */
static uint32_t byte_of_fixed(int32_t value) { return (uint32_t)CLAMP(value + 0x8000, 0, 0xffffff) >> 16; }

/* Decodes YUY2 or UYVY, by BT.601 with video levels. */
static void decode_yuv(uint8_t *pixels, const uint8_t *block, uint32_t count, uint32_t luma_at) {
    for (; count; count--, block += 4, pixels += 8) {
        int32_t u = block[1 - luma_at] - 128, v = block[3 - luma_at] - 128;
        for (uint32_t i = 0; i < 2; i++) {
            int32_t y = (block[luma_at + 2 * i] - 16) * 76309;
            store_pixel(pixels, 0, i,
                        OPAQUE_BLACK | byte_of_fixed(y + 104597 * v) << 16 |
                            byte_of_fixed(y - 25675 * u - 53279 * v) << 8 | byte_of_fixed(y + 132201 * u));
        }
    }
}

/* Decodes R8G8_B8G8 or G8R8_G8B8. */
static void decode_pairs(uint8_t *pixels, const uint8_t *block, uint32_t count, uint32_t green_at) {
    for (; count; count--, block += 4, pixels += 8)
        for (uint32_t i = 0; i < 2; i++)
            store_pixel(pixels, 0, i,
                        OPAQUE_BLACK | block[1 - green_at] << 16 | block[green_at + 2 * i] << 8 | block[3 - green_at]);
}

void format_decode_blocks(Format format, uint8_t *pixels, size_t pitch, const uint8_t *blocks, uint32_t count,
                          uint8_t absent) {
    switch (format) {
    case FORMAT_BC1: decode_colour_blocks(FORMAT_BC1, pixels, pitch, blocks, count); break;
    case FORMAT_BC2: decode_colour_blocks(FORMAT_BC2, pixels, pitch, blocks, count); break;
    case FORMAT_BC3: decode_colour_blocks(FORMAT_BC3, pixels, pitch, blocks, count); break;
    case FORMAT_YUY2:
    case FORMAT_UYVY: decode_yuv(pixels, blocks, count, format == FORMAT_UYVY); break;
    case FORMAT_R8G8_B8G8:
    case FORMAT_G8R8_G8B8: decode_pairs(pixels, blocks, count, format == FORMAT_R8G8_B8G8); break;
    case FORMAT_BC4_SNORM:
    case FORMAT_BC5_SNORM: decode_signed_blocks(format, pixels, pitch, blocks, count); break;
    case FORMAT_BC6H_UFLOAT:
    case FORMAT_BC6H_SFLOAT:
        for (size_t i = 0; i < count; i++)
            format_decode_bc6(pixels + 32 * i, pitch, blocks + 16 * i, format == FORMAT_BC6H_SFLOAT);
        break;
    case FORMAT_BC7:
        for (size_t i = 0; i < count; i++) format_decode_bc7(pixels + 16 * i, pitch, blocks + 16 * i);
        break;
    case FORMAT_R9G9B9E5: decode_shared_exponents(pixels, blocks, count); break;
    default: decode_ramp_blocks(format, pixels, pitch, blocks, count, absent);
    }
}
