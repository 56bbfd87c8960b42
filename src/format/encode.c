/* From floats to compressed and subsampled blocks: gathers each block's pixels and hands them to its encoder. */
#include "base/system/cpu.h"
#include "format/encode.h"

typedef struct {
    const uint8_t *bytes;
    size_t pitch;
    uint32_t width, height;
} Strip;

/* A place past the edge repeats a pixel of its own block, so that it does not pull at the block's colours. */
static uint32_t within(uint32_t place, uint32_t size) {
    if (place < size) return place;
    uint32_t start = (size - 1) / 4 * 4;
    return start + (place % 4 == 3 && size - start > 1 ? 1 : 0);
}

static Floats pixel_at(const Strip *strip, uint32_t x, uint32_t y) {
    Floats pixel;
    memcpy(&pixel, strip->bytes + y * strip->pitch + x * sizeof pixel, sizeof pixel);
    return pixel;
}

static void gather_block(const Strip *strip, uint32_t left, Floats pixels[16]) {
    for (uint32_t y = 0; y < 4; y++)
        for (uint32_t x = 0; x < 4; x++)
            pixels[4 * y + x] = pixel_at(strip, within(left + x, strip->width), within(y, strip->height));
}

static void gather_group(const Strip *strip, uint32_t left, float lowest, BlockGroup *group) {
    Floats blocks[GROUP][16];
    for (uint32_t lane = 0; lane < GROUP; lane++) gather_block(strip, left + 4 * lane, blocks[lane]);

    for (uint32_t i = 0; i < 16; i++)
        for (uint32_t c = 0; c < 4; c++)
            group->channels[c][i] =
                clamp((Floats){blocks[0][i][c], blocks[1][i][c], blocks[2][i][c], blocks[3][i][c]}, lowest, 1);
}

/* Each block gets one or two halves of 64 bits. */
static void encode_group(Format format, const BlockGroup *group, bool dithers, uint64_t halves[2][GROUP]) {
    bool is_signed = format == FORMAT_BC4_SNORM || format == FORMAT_BC5_SNORM;
    switch (format) {
    case FORMAT_BC1: encode_colours(halves[0], group, true, dithers); break;
    case FORMAT_BC2:
    case FORMAT_BC3:
        (format == FORMAT_BC2 ? encode_explicit_alpha : encode_alpha_ramp)(halves[0], group->channels[ALPHA], dithers);
        encode_colours(halves[1], group, false, dithers);
        break;
    default:
        encode_channel_ramp(halves[0], group->channels[format == FORMAT_ATI2 ? GREEN : RED], is_signed);
        if (format_info(format)->bytes == 16)
            encode_channel_ramp(halves[1], group->channels[format == FORMAT_ATI2 ? RED : GREEN], is_signed);
    }
}

static void encode_groups(Format format, uint8_t *to, const Strip *strip, bool dithers) {
    const FormatInfo *info = format_info(format);
    for (uint32_t left = 0; left < strip->width; left += 4 * GROUP) {
        BlockGroup group;
        uint64_t halves[2][GROUP];
        gather_group(strip, left, info->channels[RED].type == CHANNEL_SNORM ? -1 : 0, &group);
        encode_group(format, &group, dithers, halves);

        for (uint32_t lane = 0; lane < GROUP && left + 4 * lane < strip->width; lane++)
            for (uint32_t half = 0; half < info->bytes / 8u; half++, to += 8) memcpy(to, &halves[half][lane], 8);
    }
}

static void encode_partitioned(Format format, uint8_t *to, const Strip *strip) {
    for (uint32_t left = 0; left < strip->width; left += 4, to += 16) {
        Floats pixels[16];
        gather_block(strip, left, pixels);
        if (format == FORMAT_BC7)
            encode_bc7(to, pixels);
        else
            encode_bc6(to, pixels, format == FORMAT_BC6H_SFLOAT);
    }
}

static void encode_shared_exponents(uint8_t *to, const Strip *strip) {
    enum { MANTISSA_BITS = 9, LARGEST = 511 << 7, FLOAT_BIAS = 127, BIAS = 15 };
    for (uint32_t x = 0; x < strip->width; x++, to += 4) {
        Floats pixel = clamp(pixel_at(strip, x, 0), 0, LARGEST);
        float greatest = MAX(MAX(pixel[RED], pixel[GREEN]), pixel[BLUE]);

        /* Adding half of the last place first lets a mantissa that would round up to 512 raise the exponent. */
        int32_t float_exponent = (int32_t)((bits_of_float(greatest) + (1u << (23 - MANTISSA_BITS))) >> 23);
        int32_t exponent = MAX(float_exponent - FLOAT_BIAS + BIAS + 1, 0);
        Integers mantissas =
            round_up(pixel * float_of_bits((uint32_t)(FLOAT_BIAS + BIAS + MANTISSA_BITS - exponent) << 23));

        uint32_t word = (uint32_t)exponent << 27;
        for (uint32_t c = RED; c <= BLUE; c++) word |= (uint32_t)mantissas[c] << MANTISSA_BITS * c;
        memcpy(to, &word, sizeof word);
    }
}

/* These two take two pixels of B8G8R8A8. This one is BT.601 with video levels. */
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
    to[green_at] = pair[1];
    to[green_at + 2] = pair[5];
    to[1 - green_at] = (pair[2] + pair[6] + 1) / 2;
    to[3 - green_at] = (pair[0] + pair[4] + 1) / 2;
}

static void encode_pairs(Format format, uint8_t *to, const Strip *strip) {
    bool is_yuv = format == FORMAT_YUY2 || format == FORMAT_UYVY;
    for (uint32_t left = 0; left < strip->width; left += 2, to += 4) {
        uint8_t pair[8];
        for (uint32_t i = 0; i < 2; i++) {
            Integers bytes = round_up(clamp(pixel_at(strip, MIN(left + i, strip->width - 1), 0), 0, 1) * 255);
            memcpy(pair + 4 * i, (uint8_t[]){bytes[BLUE], bytes[GREEN], bytes[RED], bytes[ALPHA]}, 4);
        }
        (is_yuv ? encode_yuv : encode_pair)(to, pair, format == FORMAT_UYVY || format == FORMAT_R8G8_B8G8);
    }
}

void format_compress(Format format, uint8_t *blocks, const float *pixels, size_t pitch, uint32_t width, uint32_t height,
                     bool dithers) {
    Strip strip = {(const uint8_t *)pixels, pitch, width, height};
    uint32_t mode = cpu_enter_float_mode();

    if (format == FORMAT_R9G9B9E5)
        encode_shared_exponents(blocks, &strip);
    else if (format_info(format)->block_height == 1)
        encode_pairs(format, blocks, &strip);
    else if (format == FORMAT_BC6H_UFLOAT || format == FORMAT_BC6H_SFLOAT || format == FORMAT_BC7)
        encode_partitioned(format, blocks, &strip);
    else
        encode_groups(format, blocks, &strip, dithers);
    cpu_restore_float_mode(mode);
}
