/* format_convert against references in long arithmetic, and against blocks worked out on paper. */
#include "format/d3d9.h"
#include <fenv.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <cmocka.h>

#define BGRA FORMAT_B8G8R8A8_UNORM
enum { WIDTH = 301 };

static void fill_randomly(uint8_t *bytes, size_t size) {
    static uint64_t seed = 1;
    for (size_t i = 0; i < size; i++) bytes[i] = (seed = seed * 6364136223846793005u + 1442695040888963407u) >> 56;
}

static int64_t raw_channel(const uint8_t *pixel, FormatChannel channel) {
    int64_t value = 0;
    for (uint32_t i = 0; i < channel.bits; i++)
        value |= (int64_t)(pixel[(channel.offset + i) / 8] >> (channel.offset + i) % 8 & 1) << i;
    bool is_signed = channel.type == CHANNEL_SNORM || channel.type == CHANNEL_SSCALED;
    return is_signed && value >> (channel.bits - 1) ? value - ((int64_t)1 << channel.bits) : value;
}

static double range_of(FormatChannel channel) { return low_bits(channel.bits - (channel.type == CHANNEL_SNORM)); }

static double channel_value(const uint8_t *pixel, FormatChannel channel, double absent) {
    int64_t raw = raw_channel(pixel, channel);
    switch (channel.type) {
    case CHANNEL_ABSENT: return absent;
    case CHANNEL_UNORM:
    case CHANNEL_SNORM: return fmax((double)raw / range_of(channel), -1);
    case CHANNEL_FLOAT: return channel.bits == 16 ? format_float_from_half(raw) : float_of_bits(raw);
    default: return (double)raw;
    }
}

static void check_pixel(Format to_format, const uint8_t *to, Format from_format, const uint8_t *from, float absent) {
    for (uint32_t c = 0; c < 4; c++) {
        if (format_is_luminance(to_format) && (c == 1 || c == 2)) continue;
        FormatChannel channel = format_info(to_format)->channels[c];
        double value = channel_value(from, format_info(from_format)->channels[c], c == 3 ? 1 : absent);
        if (channel.type == CHANNEL_UNORM || channel.type == CHANNEL_SNORM) {
            double low = channel.type == CHANNEL_UNORM ? 0 : -1, range = range_of(channel);
            double expected = isnan(value) ? 0 : round(CLAMP(value, low, 1) * range);
            assert_int_equal((int64_t)fmax((double)raw_channel(to, channel), -range), (int64_t)expected);
        } else if (channel.type == CHANNEL_FLOAT && channel.bits == 32 && !isnan(value)) {
            assert_true(channel_value(to, channel, 0) == (float)value);
        }
    }
}

static void every_pair_rounds_to_nearest_in_any_mode(void **state) {
    (void)state;
    uint8_t from[WIDTH * 16], to[WIDTH * 16 + 1];
    for (Format source = FORMAT_B8G8R8A8_UNORM; source < FORMAT_D16_UNORM; source++)
        for (Format target = FORMAT_B8G8R8A8_UNORM; target < FORMAT_D16_UNORM; target++) {
            size_t to_bytes = format_info(target)->bytes, from_bytes = format_info(source)->bytes;
            float absent = (float)((source + target) % 2);
            fill_randomly(from, sizeof from);
            to[WIDTH * to_bytes] = 77;
            fesetround(FE_UPWARD);
            format_convert(target, to, 0, source, from, 0, WIDTH, 1, absent);
            fesetround(FE_TONEAREST);
            for (size_t x = 0; x < WIDTH; x++)
                check_pixel(target, to + x * to_bytes, source, from + x * from_bytes, absent);
            assert_int_equal(to[WIDTH * to_bytes], 77);
        }
}

static void halves_survive_and_round_to_even(void **state) {
    (void)state;
    for (uint32_t half = 0; half < 0x7c00; half++) {
        float value = format_float_from_half(half), next = half == 0x7bff ? 65536 : format_float_from_half(half + 1);
        assert_true(value == (half < 0x400 ? ldexpf(half, -24) : ldexpf(0x400 + half % 0x400, (int)(half >> 10) - 25)));
        assert_int_equal(format_half_from_float(-value), half | 0x8000);
        assert_int_equal(format_half_from_float((value + next) / 2), half + half % 2);
    }
    assert_true(isinf(format_float_from_half(0x7c00)) && isnan(format_float_from_half(format_half_from_float(NAN))));
}

static void expect_row(Format format, const uint8_t *block, const uint32_t expected[4]) {
    uint32_t pixels[16];
    format_convert(BGRA, pixels, 16, format, block, 0, 4, format_info(format)->block_height, 1);
    assert_memory_equal(pixels, expected, 16);
}

static void blocks_decode(void **state) {
    (void)state;
    expect_row(FORMAT_BC1, (uint8_t[8]){0x00, 0xf8, 0x1f, 0x00, 0xe4},
               (uint32_t[]){0xffff0000, 0xff0000ff, 0xffaa0055, 0xff5500aa});
    expect_row(FORMAT_BC1, (uint8_t[8]){0x1f, 0x00, 0x00, 0xf8, 0xe4},
               (uint32_t[]){0xff0000ff, 0xffff0000, 0xff800080, 0});
    expect_row(FORMAT_BC2, (uint8_t[16]){0x10, 0xf8, [8] = 0, 0, 0xe0, 0x07, 0xe4},
               (uint32_t[]){0x00000000, 0x1100ff00, 0x88005500, 0xff00aa00});
    expect_row(FORMAT_BC3, (uint8_t[16]){70, 0, 0x88, 0x0e}, (uint32_t[]){70u << 24, 0, 60u << 24, 10u << 24});
    expect_row(FORMAT_BC4_UNORM, (uint8_t[8]){0, 50, 0x91, 0x0f},
               (uint32_t[]){0xff32ffff, 0xff0affff, 0xff00ffff, 0xffffffff});
    expect_row(FORMAT_ATI2, (uint8_t[16]){1, [8] = 2}, (uint32_t[]){0xff0201ff, 0xff0201ff, 0xff0201ff, 0xff0201ff});
    expect_row(FORMAT_YUY2, (uint8_t[]){16, 128, 235, 128, 81, 90, 81, 240},
               (uint32_t[]){0xff000000, 0xffffffff, 0xfffe0000, 0xfffe0000});
}

static void blocks_of_any_size_come_back(void **state) {
    (void)state;
    enum { HEIGHT = 7 };
    static uint8_t from[HEIGHT][WIDTH][4], blocks[HEIGHT][WIDTH * 8], back[HEIGHT][WIDTH][4];
    for (uint32_t y = 0; y < HEIGHT; y++)
        for (uint32_t x = 0; x < WIDTH; x++) memcpy(from[y][x], (uint8_t[]){255, x / 2, 9 + y, 255}, 4);
    for (Format format = FORMAT_BC1; format <= FORMAT_G8R8_G8B8; format++) {
        format_convert(format, blocks, sizeof *blocks, BGRA, from, sizeof *from, WIDTH, HEIGHT, 1);
        format_convert(BGRA, back, sizeof *back, format, blocks, sizeof *blocks, WIDTH, HEIGHT, 1);
        for (size_t i = 0; i < sizeof from; i++)
            if (format != FORMAT_BC4_UNORM || i % 4 != 1)
                assert_in_range(((uint8_t *)back)[i] - ((uint8_t *)from)[i] + 6, 0, 12);
    }
}

static void bc1_keeps_holes(void **state) {
    (void)state;
    uint32_t pixels[4] = {0xffff0000, 0x7fff0000, 0xff0000ff, 0x000000ff};
    uint8_t block[8];
    format_convert(FORMAT_BC1, block, 0, BGRA, pixels, 0, 4, 1, 0);
    expect_row(FORMAT_BC1, block, (uint32_t[]){0xffff0000, 0, 0xff0000ff, 0});
}

static void direct3d_names_run_from_the_top_bit(void **state) {
    (void)state;
    assert_int_equal(format_info(format_from_d3d9(D3DFMT_A2R10G10B10))->channels[0].offset, 20);
    assert_int_equal(format_info(format_from_d3d9(D3DFMT_D24S8))->channels[FORMAT_STENCIL_CHANNEL].offset, 24);
    assert_int_equal(format_from_d3d9(D3DFMT_P8), FORMAT_NONE);
    assert_int_equal(format_from_declaration_type(D3DDECLTYPE_UNUSED), FORMAT_NONE);
    for (Format format = 0; format < FORMAT_COUNT; format++) assert_non_null(format_info(format)->name);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pair_rounds_to_nearest_in_any_mode),
        cmocka_unit_test(halves_survive_and_round_to_even),
        cmocka_unit_test(blocks_decode),
        cmocka_unit_test(blocks_of_any_size_come_back),
        cmocka_unit_test(bc1_keeps_holes),
        cmocka_unit_test(direct3d_names_run_from_the_top_bit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
