/* A shader that would run without end loses the device, and Reset brings it back. */
#include "d3d9_draw/scene.h"
#include <stdlib.h>

static void an_endless_shader_loses_the_device_until_reset(void **state) {
    (void)state;
    D3DPRESENT_PARAMETERS parameters = fixture_parameters();
    use_shader("ps_3_0\n defi i0, 255, 0, 0, 0\n dcl vPos.xy\n mov r0, vPos.x\n"
               "rep i0\n rep i0\n rep i0\n rep i0\n mad r0, r0, r0, vPos.y\n endrep\n endrep\n endrep\n endrep\n"
               "mov oC0, r0");
    fixture_draw_quad(0, 0);
    fixture_pixel(0, 0);
    GIVES(D3DERR_DEVICELOST, device, Present, NULL, NULL, NULL, NULL);
    GIVES(D3DERR_DEVICENOTRESET, device, TestCooperativeLevel);
    OK(device, Reset, &parameters);
    OK(device, Clear, 0, NULL, D3DCLEAR_TARGET, 0xff00ff00, 0, 0);
    OK(device, Present, NULL, NULL, NULL, NULL);
    assert_color(fixture_pixel(0, 0), 0xff00ff00, 0);
}

int main(void) {
    setenv("RHW_SHADER_TIMEOUT", "1", 1);
    const struct CMUnitTest tests[] = {DEVICE_TEST(an_endless_shader_loses_the_device_until_reset)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
