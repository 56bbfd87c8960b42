/* BC6H and BC7. */
#include "format/format.h"
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* The sum is that of Pillow 9.4's decoder for the same blocks, which take each mode in turn. */
static void bc7_matches_another_decoder(void **state) {
    (void)state;
    enum { SIDE = 256 };
    static uint8_t blocks[SIDE * SIDE], pixels[4 * SIDE * SIDE];
    uint32_t seed = 1, sum = 0;
    for (size_t i = 0; i < sizeof blocks; i++) {
        seed = seed * 1664525 + 1013904223;
        blocks[i] = (uint8_t)(i % 16 ? seed >> 24 : (seed >> 24 << 1 | 1) << i / 16 % 8);
    }
    format_convert(FORMAT_R8G8B8A8_UNORM, pixels, 4 * SIDE, FORMAT_BC7, blocks, 4 * SIDE, SIDE, SIDE, 0);
    for (size_t i = 0; i < sizeof pixels; i++) sum = sum * 31 + pixels[i];
    assert_int_equal(sum, 0x1273d41b);
}

static uint16_t red_of(Format format, uint64_t low, uint64_t high, uint32_t pixel) {
    uint16_t halves[16][4];
    format_convert(FORMAT_R16G16B16A16_FLOAT, halves, 32, format, (uint64_t[]){low, high}, 16, 4, 4, 0);
    assert_int_equal(halves[pixel][3], 0x3c00);
    return halves[pixel][0];
}

static void bc6_reaches_its_ends_and_keeps_signs(void **state) {
    (void)state;
    const uint64_t last_takes_second_end = 15ull << 60;
    assert_int_equal(red_of(FORMAT_BC6H_UFLOAT, 3 | 1023 << 5, 0, 0), 0x7bff);
    assert_int_equal(red_of(FORMAT_BC6H_SFLOAT, 3 | 513 << 5, 0, 0), 0xfbff);
    /* In 11 bits, 0 and a delta of -1 give the largest unsigned value, or the least negative one. */
    assert_int_equal(red_of(FORMAT_BC6H_UFLOAT, 7 | 511ull << 35, last_takes_second_end, 15), 0x7bff);
    assert_int_equal(red_of(FORMAT_BC6H_SFLOAT, 7 | 511ull << 35, last_takes_second_end, 15), 0x8000 | 46);
    assert_int_equal(red_of(FORMAT_BC6H_UFLOAT, UINT64_MAX, UINT64_MAX, 5), 0); /* A reserved mode. */
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(bc7_matches_another_decoder),
                                       cmocka_unit_test(bc6_reaches_its_ends_and_keeps_signs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
