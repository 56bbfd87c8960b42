/* Sprites, lines, and drawing to surfaces. */
#include "common.h"

TEST(sprites_put_texels_on_pixels_and_leave_the_state) {
    IDirect3DTexture9 *texture =
        fixture_create_texture(2, 2, (D3DCOLOR[]){0xffff0000, 0xff00ff00, 0xff0000ff, 0x00ffffff});
    ID3DXSprite *sprite;
    DWORD blends;
    assert_ok(D3DXCreateSprite(device, &sprite));
    OK(sprite, Begin, D3DXSPRITE_ALPHABLEND);
    OK(sprite, Draw, texture, NULL, &(D3DXVECTOR3){1, 1, 0}, &(D3DXVECTOR3){11, 21, 0}, 0xffffffff);
    OK(sprite, End);
    assert_color(fixture_pixel(10, 20), 0xffff0000, 0);
    assert_color(fixture_pixel(11, 20), 0xff00ff00, 0);
    assert_int_equal(fixture_pixel(11, 21) | fixture_pixel(12, 20) | fixture_pixel(9, 20), 0);
    OK(device, GetRenderState, D3DRS_ALPHABLENDENABLE, &blends);
    assert_false(blends);
    RELEASE(sprite), RELEASE(texture);
}

TEST(sprites_are_sorted_by_depth) {
    IDirect3DTexture9 *texture = fixture_create_texture(1, 1, (D3DCOLOR[]){0xffffffff});
    ID3DXSprite *sprite;
    assert_ok(D3DXCreateSprite(device, &sprite));
    OK(device, SetRenderState, D3DRS_ZENABLE, FALSE);
    OK(sprite, SetWorldViewLH, NULL, NULL);
    OK(sprite, Begin, D3DXSPRITE_SORT_DEPTH_BACKTOFRONT | D3DXSPRITE_SORT_TEXTURE);
    for (DWORD i = 1; i < 600; i++) OK(sprite, Draw, texture, NULL, NULL, &(D3DXVECTOR3){0, 0, (float)i / 600}, i);
    OK(sprite, End);
    assert_int_equal(fixture_pixel(0, 0), 1);
    RELEASE(sprite), RELEASE(texture);
}

TEST(lines_have_a_width_and_a_pattern) {
    ID3DXLine *line;
    assert_ok(D3DXCreateLine(device, &line));
    assert_ok(CALL(line, SetWidth, 3) | CALL(line, SetPattern, 0x55555555) | CALL(line, SetPatternScale, 4));
    OK(line, Draw, (D3DXVECTOR2[]){{0, 10}, {60, 10}}, 2, 0xffffffff);
    assert_int_equal(fixture_pixel(1, 9) & fixture_pixel(1, 11) & fixture_pixel(8, 10), 0xffffffff);
    assert_int_equal(fixture_pixel(1, 8) | fixture_pixel(1, 12) | fixture_pixel(4, 10), 0);
    RELEASE(line);
}

TEST(a_scene_reaches_a_texture_that_is_no_target) {
    IDirect3DTexture9 *texture;
    IDirect3DSurface9 *levels[2];
    ID3DXRenderToSurface *target;
    assert_ok(D3DXCreateTexture(device, 8, 8, 0, 0, D3DFMT_A8R8G8B8, D3DPOOL_MANAGED, &texture));
    assert_ok(CALL(texture, GetSurfaceLevel, 0, levels) | CALL(texture, GetSurfaceLevel, 3, levels + 1));
    assert_ok(D3DXCreateRenderToSurface(device, 8, 8, D3DFMT_A8R8G8B8, TRUE, D3DFMT_D16, &target));
    CALL(device, EndScene);
    OK(target, BeginScene, levels[0], NULL);
    OK(device, Clear, 0, NULL, D3DCLEAR_TARGET | D3DCLEAR_ZBUFFER, 0xff336699, 1, 0);
    OK(target, EndScene, D3DX_FILTER_BOX);
    assert_color(fixture_surface_pixel(levels[1], 0, 0), 0xff336699, 0);
    assert_color(fixture_pixel(63, 63), 0, 0);
    RELEASE(target), RELEASE(levels[0]), RELEASE(levels[1]), RELEASE(texture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(sprites_put_texels_on_pixels_and_leave_the_state),
        DEVICE_TEST(sprites_are_sorted_by_depth),
        DEVICE_TEST(lines_have_a_width_and_a_pattern),
        DEVICE_TEST(a_scene_reaches_a_texture_that_is_no_target),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
