/* The frames that Present shows: for every format of back buffer, while buffers rotate, and through the gamma ramp. */
#include "d3d9/objects.h"
#include "support/saved_frames.h"

static uint32_t show(D3DCOLOR color) {
    OK(device, Clear, 0, NULL, D3DCLEAR_TARGET, color, 1, 0);
    OK(device, Present, NULL, NULL, NULL, NULL);
    return saved_frames_take_pixel();
}

TEST(the_buffer_just_drawn_is_shown) {
    static const D3DFORMAT formats[] = {D3DFMT_X8R8G8B8, D3DFMT_A8R8G8B8, D3DFMT_R5G6B5, D3DFMT_X1R5G5B5,
                                        D3DFMT_A2R10G10B10};
    saved_frames_begin();

    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        for (UINT buffers = 1; buffers <= 3; buffers++) {
            D3DPRESENT_PARAMETERS parameters = fixture_parameters();
            parameters.BackBufferFormat = formats[i];
            parameters.BackBufferCount = buffers;
            parameters.BackBufferWidth = 16 * buffers;
            parameters.MultiSampleType = buffers == 2 ? D3DMULTISAMPLE_4_SAMPLES : D3DMULTISAMPLE_NONE;
            OK(device, Reset, &parameters);

            assert_int_equal(show(RED), 0xff0000);
            assert_int_equal(show(BLUE), 0x0000ff);
        }
    }
    saved_frames_end();
}

TEST(the_gamma_ramp_applies_only_in_full_screen) {
    D3DGAMMARAMP inverse;
    for (int i = 0; i < 256; i++) inverse.red[i] = inverse.green[i] = inverse.blue[i] = (WORD)((255 - i) * 0x101);
    saved_frames_begin();

    CALL(device, SetGammaRamp, 0, 0, &inverse);
    assert_int_equal(show(RED), 0xff0000);

    D3DPRESENT_PARAMETERS parameters = fixture_parameters();
    parameters.Windowed = FALSE;
    parameters.BackBufferWidth = 640;
    parameters.BackBufferHeight = 480;
    OK(device, Reset, &parameters);
    CALL(device, SetGammaRamp, 0, 0, &inverse);
    assert_int_equal(show(RED), 0x00ffff);
    saved_frames_end();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(the_buffer_just_drawn_is_shown),
        DEVICE_TEST(the_gamma_ramp_applies_only_in_full_screen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
