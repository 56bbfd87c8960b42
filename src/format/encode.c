/* Implements format_compress: gathers each block's pixels, and hands them to the format's encoder. The simple encoders,
 * for shared exponents and subsampled pairs, are here too. */
#include "base/system/cpu.h"
#include "format/encode.h"

typedef struct {
    const uint8_t *bytes;
    size_t pitch;
    uint32_t width, height;
} FloatRows;

/* Maps a coordinate past the image's edge to a pixel of the same block, so that padding adds no colour to the block. */
static uint32_t replicate_edge(uint32_t position, uint32_t size) {
    if (position < size) return position;
    uint32_t start = (size - 1) / 4 * 4;
    return start + (position % 4 == 3 && size - start > 1 ? 1 : 0);
}

static F32x4 pixel_at(const FloatRows *rows, uint32_t x, uint32_t y) {
    F32x4 pixel;
    memcpy(&pixel, rows->bytes + y * rows->pitch + x * sizeof pixel, sizeof pixel);
    return pixel;
}

static void gather_block(const FloatRows *rows, uint32_t left, F32x4 pixels[16]) {
    for (uint32_t y = 0; y < 4; y++)
        for (uint32_t x = 0; x < 4; x++)
            pixels[4 * y + x] = pixel_at(rows, replicate_edge(left + x, rows->width), replicate_edge(y, rows->height));
}

static void gather_group(const FloatRows *rows, uint32_t left, float lowest, BlockGroup *group) {
    F32x4 blocks[GROUP_SIZE][16];
    for (uint32_t lane = 0; lane < GROUP_SIZE; lane++) gather_block(rows, left + 4 * lane, blocks[lane]);

    for (uint32_t i = 0; i < 16; i++)
        for (uint32_t c = 0; c < 4; c++)
            group->channels[c][i] =
                clamp((F32x4){blocks[0][i][c], blocks[1][i][c], blocks[2][i][c], blocks[3][i][c]}, lowest, 1);
}

/* Encodes four BC1 to BC5 blocks. `halves[0]` gets each block's first 64 bits, and `halves[1]` the rest of a 128-bit
 * block. */
static void encode_group(Format format, const BlockGroup *group, bool dithers, uint64_t halves[2][GROUP_SIZE]) {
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

static void encode_groups(Format format, uint8_t *to, const FloatRows *rows, bool dithers) {
    const FormatInfo *info = format_info(format);
    for (uint32_t left = 0; left < rows->width; left += 4 * GROUP_SIZE) {
        BlockGroup group;
        uint64_t halves[2][GROUP_SIZE];
        gather_group(rows, left, info->channels[RED].type == CHANNEL_SNORM ? -1 : 0, &group);
        encode_group(format, &group, dithers, halves);

        for (uint32_t lane = 0; lane < GROUP_SIZE && left + 4 * lane < rows->width; lane++)
            for (uint32_t half = 0; half < info->bytes / 8u; half++, to += 8) memcpy(to, &halves[half][lane], 8);
    }
}

static void encode_partitioned(Format format, uint8_t *to, const FloatRows *rows) {
    for (uint32_t left = 0; left < rows->width; left += 4, to += 16) {
        F32x4 pixels[16];
        gather_block(rows, left, pixels);
        if (format == FORMAT_BC7)
            encode_bc7(to, pixels);
        else
            encode_bc6(to, pixels, format == FORMAT_BC6H_SFLOAT);
    }
}

static void encode_shared_exponents(uint8_t *to, const FloatRows *rows) {
    enum { MANTISSA_BITS = 9, LARGEST = 511 << 7, FLOAT_BIAS = 127, BIAS = 15 };
    for (uint32_t x = 0; x < rows->width; x++, to += 4) {
        F32x4 pixel = clamp(pixel_at(rows, x, 0), 0, LARGEST);
        float greatest = MAX(MAX(pixel[RED], pixel[GREEN]), pixel[BLUE]);

        /* Adding half of the mantissa's last bit first lets a mantissa that would round up to 512 raise the
         * exponent. */
        int32_t float_exponent = (int32_t)((bits_of_float(greatest) + (1u << (23 - MANTISSA_BITS))) >> 23);
        int32_t exponent = MAX(float_exponent - FLOAT_BIAS + BIAS + 1, 0);
        I32x4 mantissas =
            round_half_up(pixel * float_of_bits((uint32_t)(FLOAT_BIAS + BIAS + MANTISSA_BITS - exponent) << 23));

        uint32_t word = (uint32_t)exponent << 27;
        for (uint32_t c = RED; c <= BLUE; c++) word |= (uint32_t)mantissas[c] << MANTISSA_BITS * c;
        memcpy(to, &word, sizeof word);
    }
}

/* Encodes two B8G8R8A8 pixels as YUY2 or UYVY, by BT.601 with video levels. */
static void encode_yuv(uint8_t *to, const uint8_t *pair, uint32_t luma_at) {
    for (uint32_t i = 0; i < 2; i++) {
        const uint8_t *pixel = pair + 4 * i;
        to[luma_at + 2 * i] = (16829 * pixel[2] + 33039 * pixel[1] + 6416 * pixel[0] + 0x108000) >> 16;
    }
    int32_t red = pair[2] + pair[6], green = pair[1] + pair[5], blue = pair[0] + pair[4];
    to[1 - luma_at] = (28784 * blue - 9714 * red - 19070 * green + 0x1010000) >> 17;
    to[3 - luma_at] = (28784 * red - 24103 * green - 4681 * blue + 0x1010000) >> 17;
}

/* Encodes two B8G8R8A8 pixels as R8G8_B8G8 or G8R8_G8B8. */
static void encode_pair(uint8_t *to, const uint8_t *pair, uint32_t green_at) {
    to[green_at] = pair[1];
    to[green_at + 2] = pair[5];
    to[1 - green_at] = (pair[2] + pair[6] + 1) / 2;
    to[3 - green_at] = (pair[0] + pair[4] + 1) / 2;
}

static void encode_pairs(Format format, uint8_t *to, const FloatRows *rows) {
    bool is_yuv = format == FORMAT_YUY2 || format == FORMAT_UYVY;
    for (uint32_t left = 0; left < rows->width; left += 2, to += 4) {
        uint8_t pair[8];
        for (uint32_t i = 0; i < 2; i++) {
            I32x4 bytes = round_half_up(clamp(pixel_at(rows, MIN(left + i, rows->width - 1), 0), 0, 1) * 255);
            memcpy(pair + 4 * i, (uint8_t[]){bytes[BLUE], bytes[GREEN], bytes[RED], bytes[ALPHA]}, 4);
        }
        (is_yuv ? encode_yuv : encode_pair)(to, pair, format == FORMAT_UYVY || format == FORMAT_R8G8_B8G8);
    }
}

void format_compress(Format format, uint8_t *blocks, const float *pixels, size_t pitch, uint32_t width, uint32_t height,
                     bool dithers) {
    FloatRows rows = {(const uint8_t *)pixels, pitch, width, height};
    uint32_t mode = cpu_enter_float_mode();

    if (format == FORMAT_R9G9B9E5)
        encode_shared_exponents(blocks, &rows);
    else if (format_info(format)->block_height == 1)
        encode_pairs(format, blocks, &rows);
    else if (format == FORMAT_BC6H_UFLOAT || format == FORMAT_BC6H_SFLOAT || format == FORMAT_BC7)
        encode_partitioned(format, blocks, &rows);
    else
        encode_groups(format, blocks, &rows, dithers);
    cpu_restore_float_mode(mode);
}
