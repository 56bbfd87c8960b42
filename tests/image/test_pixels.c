/* pixels_copy: its fast paths against its general one, and the rules in which D3DX 9 and D3DX 11 differ. */
#include "image/pixels.h"
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))
#define FLOATS FORMAT_R32G32B32A32_FLOAT

static Pixels allocated(PixelFormat format, uint32_t width, uint32_t height) {
    Pixels pixels = pixels_packed(format, NULL, width, height, 1);
    assert_int_equal(pixels_allocate(&pixels), S_OK);
    for (size_t i = 0; i < pixels_size(&pixels); i++) pixels.bytes[i] = (uint8_t)lrand48();
    return pixels;
}

/* A colour key forces the general path. This one matches no pixel of these tests. */
static void compare_paths(PixelFormat to_format, uint32_t width, uint32_t height, const Pixels *from, uint32_t filter,
                          int tolerance) {
    Pixels fast = allocated(to_format, width, height), general = allocated(to_format, width, height);
    assert_int_equal(pixels_copy(&fast, from, filter, 0), S_OK);
    assert_int_equal(pixels_copy(&general, from, filter, 0x01020304), S_OK);

    for (size_t i = 0; i < pixels_size(&fast); i++)
        assert_in_range(abs(fast.bytes[i] - general.bytes[i]), 0, tolerance);
    memory_free(fast.bytes);
    memory_free(general.bytes);
}

/* The box filter's floats may put an exact tie on either side. */
TEST(halving_agrees_with_the_general_path) {
    for (uint32_t width = 1; width <= 20; width++)
        for (uint32_t height = 1; height <= 4; height++) {
            Pixels from = allocated(FORMAT_R8G8B8A8_UNORM, width, height);
            uint32_t half_width = level_size(width, 1), half_height = level_size(height, 1);
            compare_paths(from.format, half_width, half_height, &from, FILTER_BOX, 1);
            compare_paths(from.format, half_width, half_height, &from, FILTER_LINEAR | FILTER_DXGI_RULES, 0);
            memory_free(from.bytes);
        }
}

TEST(looking_up_indices_agrees_with_the_general_path) {
    Pixels from = allocated(PIXELS_INDEXED, 37, 7), palette = allocated(FORMAT_R8G8B8A8_UNORM, 256, 1);
    from.palette = (const PALETTEENTRY *)palette.bytes;
    compare_paths(FORMAT_B8G8R8A8_UNORM, 37, 7, &from, FILTER_TRIANGLE | FILTER_DITHER, 0);
    compare_paths(FORMAT_R8G8B8X8_UNORM, 37, 7, &from, FILTER_NONE, 0);
    memory_free(from.bytes);
    memory_free(palette.bytes);
}

static void convert_one(PixelFormat to_format, void *to, PixelFormat from_format, const void *from, uint32_t flags) {
    Pixels target = pixels_packed(to_format, to, 1, 1, 1), source = pixels_packed(from_format, from, 1, 1, 1);
    assert_int_equal(pixels_copy(&target, &source, FILTER_NONE | flags, 0), S_OK);
}

TEST(the_two_versions_convert_by_their_own_rules) {
    for (int is_dxgi = 0; is_dxgi < 2; is_dxgi++) {
        uint32_t rules = is_dxgi ? FILTER_DXGI_RULES : 0;
        float rgba[4];
        convert_one(FLOATS, rgba, FORMAT_R16_FLOAT, &(uint16_t){0x7c00}, rules);
        assert_true(rgba[0] == (is_dxgi ? INFINITY : 65536) && rgba[1] == (is_dxgi ? 0 : 1));

        int8_t signed_bytes[2];
        convert_one(FORMAT_R8G8_SNORM, signed_bytes, FLOATS, (float[4]){-1, 1}, rules);
        assert_int_equal(signed_bytes[0], is_dxgi ? -127 : -126);
    }
}

TEST(srgb_is_a_power_of_2_2) {
    float rgba[4];
    convert_one(FLOATS, rgba, FLOATS, (float[]){0.5f, 0, 1, 0.5f}, FILTER_SRGB_IN);
    assert_true(fabsf(rgba[0] - powf(0.5f, 2.2f)) < 1e-4f && rgba[1] == 0 && rgba[2] == 1 && rgba[3] == 0.5f);
    convert_one(FLOATS, rgba, FLOATS, (float[]){0.5f, 0, 4, 0.5f}, FILTER_SRGB_OUT);
    assert_true(fabsf(rgba[0] - powf(0.5f, 1 / 2.2f)) < 1e-4f && fabsf(rgba[2] - powf(4, 1 / 2.2f)) < 1e-4f);
}

/* A slanted gradient, whose size is not a whole number of blocks. Each limit is a few steps of the format. */
TEST(every_block_format_keeps_a_gradient) {
    static const struct {
        Format format;
        float limit;
    } formats[] = {
        {FORMAT_BC1, 0.04f},         {FORMAT_BC2, 0.04f},        {FORMAT_BC3, 0.04f},
        {FORMAT_BC4_UNORM, 0.015f},  {FORMAT_BC4_SNORM, 0.015f}, {FORMAT_BC5_UNORM, 0.015f},
        {FORMAT_BC5_SNORM, 0.015f},  {FORMAT_ATI2, 0.015f},      {FORMAT_BC6H_UFLOAT, 0.02f},
        {FORMAT_BC6H_SFLOAT, 0.02f}, {FORMAT_BC7, 0.01f},        {FORMAT_R9G9B9E5, 0.002f},
        {FORMAT_YUY2, 0.03f},        {FORMAT_R8G8_B8G8, 0.015f},
    };
    enum { WIDTH = 22, HEIGHT = 7 };
    float gradient[HEIGHT * WIDTH][4];
    for (uint32_t i = 0; i < COUNT_OF(gradient); i++) {
        uint32_t steps = i % WIDTH + i / WIDTH;
        float along = (float)steps / 64;
        memcpy(gradient[i], (float[]){0.2f + along, 0.8f - along, 0.3f + along / 2, 1 - along}, sizeof *gradient);
    }

    for (size_t f = 0; f < COUNT_OF(formats); f++) {
        Pixels source = pixels_packed(FLOATS, gradient, WIDTH, HEIGHT, 1), blocks, decoded;
        assert_int_equal(pixels_duplicate(&blocks, formats[f].format, &source, FILTER_DXGI_RULES), S_OK);
        assert_int_equal(pixels_duplicate(&decoded, FLOATS, &blocks, FILTER_DXGI_RULES), S_OK);

        for (uint32_t i = 0; i < 4 * COUNT_OF(gradient); i++) {
            bool is_one_bit = formats[f].format == FORMAT_BC1 && i % 4 == 3;
            float error = fabsf(((float *)decoded.bytes)[i] - (is_one_bit ? 1 : gradient[i / 4][i % 4]));
            if (format_stores(&format_info(formats[f].format)->channels[i % 4]) && error > formats[f].limit)
                fail_msg("%s is off by %g at %u", format_info(formats[f].format)->name, error, i);
        }
        memory_free(blocks.bytes);
        memory_free(decoded.bytes);
    }
}

/* Two subsets are the only way to hold four colours that lie on no line. */
TEST(bc6h_and_bc7_split_a_block_of_two_materials) {
    float block[16][4];
    for (uint32_t i = 0; i < 16; i++) {
        float shade = i / 4 % 2 ? 0.9f : 0.6f;
        memcpy(block[i], i % 4 < 2 ? (float[]){shade, 0.5f, 0.5f, 1} : (float[]){0.5f, shade, 1.5f - shade, 1}, 16);
    }

    for (Format format = FORMAT_BC6H_UFLOAT; format <= FORMAT_BC7; format++) {
        uint8_t encoded[16];
        float decoded[16][4];
        format_compress(format, encoded, *block, 4 * sizeof *block, 4, 4, false);
        format_decompress(format, *decoded, 4 * sizeof *block, encoded, 4, 0);
        for (uint32_t i = 0; i < 64; i++) assert_true(fabsf(decoded[i / 4][i % 4] - block[i / 4][i % 4]) < 0.05f);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(halving_agrees_with_the_general_path),
        cmocka_unit_test(looking_up_indices_agrees_with_the_general_path),
        cmocka_unit_test(the_two_versions_convert_by_their_own_rules),
        cmocka_unit_test(srgb_is_a_power_of_2_2),
        cmocka_unit_test(every_block_format_keeps_a_gradient),
        cmocka_unit_test(bc6h_and_bc7_split_a_block_of_two_materials),

    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
