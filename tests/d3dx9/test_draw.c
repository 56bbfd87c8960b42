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

static DWORD render_state(D3DRENDERSTATETYPE type) {
    DWORD value;
    OK(device, GetRenderState, type, &value);
    return value;
}

static float transform_scale(D3DTRANSFORMSTATETYPE type) {
    D3DMATRIX matrix;
    OK(device, GetTransform, type, &matrix);
    return matrix._11;
}

/* Whether each group of states is the sprite's, and no longer what `set_own_states` made it. */
static void assert_sprite_states(bool drawing, bool blending, bool world_and_view, bool projection) {
    assert_int_equal(render_state(D3DRS_FILLMODE), drawing ? D3DFILL_SOLID : D3DFILL_POINT);
    assert_int_equal(render_state(D3DRS_SRCBLEND), blending ? D3DBLEND_SRCALPHA : D3DBLEND_DESTCOLOR);
    assert_true(render_state(D3DRS_ALPHABLENDENABLE) && render_state(D3DRS_ALPHATESTENABLE));
    assert_true(transform_scale(D3DTS_WORLD) == (world_and_view ? 1 : 7));
    assert_true((transform_scale(D3DTS_PROJECTION) != 7) == projection);
}

static void set_own_states(void) {
    D3DXMATRIX matrix;
    OK(device, SetTransform, D3DTS_WORLD, D3DXMatrixScaling(&matrix, 7, 7, 7));
    OK(device, SetTransform, D3DTS_PROJECTION, &matrix);
    OK(device, SetRenderState, D3DRS_FILLMODE, D3DFILL_POINT);
    OK(device, SetRenderState, D3DRS_SRCBLEND, D3DBLEND_DESTCOLOR);
    OK(device, SetRenderState, D3DRS_ALPHABLENDENABLE, TRUE);
    OK(device, SetRenderState, D3DRS_ALPHATESTENABLE, TRUE);
}

TEST(each_sprite_flag_sets_its_own_group_of_states) {
    ID3DXSprite *sprite;
    assert_ok(D3DXCreateSprite(device, &sprite));
    for (DWORD flags = 0; flags < D3DXSPRITE_SORT_TEXTURE; flags++) {
        bool drawing = !(flags & D3DXSPRITE_DONOTMODIFY_RENDERSTATE), blending = flags & D3DXSPRITE_ALPHABLEND;
        bool on_screen = !(flags & (D3DXSPRITE_OBJECTSPACE | D3DXSPRITE_BILLBOARD));
        bool world_and_view = on_screen || flags & D3DXSPRITE_BILLBOARD, stay = flags & D3DXSPRITE_DONOTSAVESTATE;
        set_own_states();
        OK(sprite, Begin, flags);
        assert_sprite_states(drawing, blending, world_and_view, on_screen);
        OK(sprite, End);
        assert_sprite_states(drawing && stay, blending && stay, world_and_view && stay, on_screen && stay);
    }
    RELEASE(sprite);
}

TEST(a_billboard_faces_the_camera_and_keeps_its_scale) {
    IDirect3DTexture9 *texture = fixture_create_texture(1, 1, (D3DCOLOR[]){0xffffffff});
    ID3DXSprite *sprite;
    D3DXMATRIX world, view, projection;
    assert_ok(D3DXCreateSprite(device, &sprite));
    D3DXMatrixLookAtLH(&view, &(D3DXVECTOR3){5, 0, 0}, &(D3DXVECTOR3){0, 0, 0}, &(D3DXVECTOR3){0, 1, 0});
    OK(device, SetTransform, D3DTS_PROJECTION, D3DXMatrixOrthoLH(&projection, 64, 64, 0, 10));
    OK(sprite, SetWorldViewLH, D3DXMatrixScaling(&world, 8, 8, 8), &view);
    OK(sprite, Begin, D3DXSPRITE_BILLBOARD | D3DXSPRITE_OBJECTSPACE);
    OK(sprite, Draw, texture, NULL, NULL, &(D3DXVECTOR3){0, 0, 2}, 0xffffffff);
    OK(sprite, End);
    assert_int_equal(fixture_pixel(49, 25) & fixture_pixel(55, 31), 0xffffffff);
    assert_int_equal(fixture_pixel(47, 28) | fixture_pixel(57, 28) | fixture_pixel(52, 23) | fixture_pixel(52, 33), 0);
    RELEASE(sprite);
    RELEASE(texture);
}

TEST(a_line_fades_at_its_edges_and_puts_the_state_back) {
    ID3DXLine *line;
    assert_ok(D3DXCreateLine(device, &line));
    OK(line, SetWidth, 4);
    OK(line, SetAntialias, TRUE);
    set_own_states();
    OK(line, Begin);
    REFUSED(line, SetWidth, 1);
    OK(line, Draw, (D3DXVECTOR2[]){{60, 10}, {0, 10}}, 2, 0xffffffff);
    OK(line, End);

    assert_sprite_states(false, false, false, false);
    assert_int_equal(fixture_pixel(30, 10), 0xffffffff);
    assert_in_range(fixture_pixel(30, 8) & 0xff, 64, 192);
    assert_in_range(fixture_pixel(30, 12) & 0xff, 64, 192);
    assert_int_equal(fixture_pixel(30, 7) | fixture_pixel(30, 13), 0);
    RELEASE(line);
}

TEST(a_plain_line_may_have_many_segments) {
    static D3DXVECTOR2 points[5000];
    for (size_t i = 0; i < COUNT_OF(points); i++) points[i] = (D3DXVECTOR2){(float)i - 4950, 20};
    ID3DXLine *line;
    assert_ok(D3DXCreateLine(device, &line));
    OK(line, Draw, points, COUNT_OF(points), 0xff00ff00);
    assert_int_equal(fixture_pixel(0, 20) & fixture_pixel(48, 20), 0xff00ff00);
    assert_int_equal(fixture_pixel(20, 19) | fixture_pixel(20, 21) | fixture_pixel(50, 20), 0);
    RELEASE(line);
}

enum { MAP_SIZE = 32, PLUS_X = 1, MINUS_X, PLUS_Y, MINUS_Y, PLUS_Z, MINUS_Z };

/* Fills each face whose bit is set with an opaque blue of its own, and ends the map. */
static void draw_faces(ID3DXRenderToEnvMap *map, uint32_t faces) {
    FOR_EACH_BIT (face, faces) {
        OK(map, Face, face, D3DX_FILTER_LINEAR);
        OK(device, Clear, 0, NULL, D3DCLEAR_TARGET, 0xff000000 | (face + PLUS_X) * 32, 1, 0);
    }
    OK(map, End, D3DX_FILTER_BOX);
}

static D3DCOLOR texel_of(IDirect3DTexture9 *texture, uint32_t x, uint32_t y) {
    IDirect3DSurface9 *surface;
    OK(texture, GetSurfaceLevel, 0, &surface);
    D3DCOLOR texel = fixture_surface_pixel(surface, x, y);
    RELEASE(surface);
    return texel;
}

static void assert_faces(IDirect3DTexture9 *texture, uint32_t middle, uint32_t margin) {
    assert_color(texel_of(texture, 16, 16), 0xff000000 | middle * 32, 0);
    assert_color(texel_of(texture, MAP_SIZE - 1 - margin, 16), 0xff000000 | PLUS_X * 32, 0);
    assert_color(texel_of(texture, margin, 16), 0xff000000 | MINUS_X * 32, 0);
    assert_color(texel_of(texture, 16, margin), 0xff000000 | PLUS_Y * 32, 0);
    assert_color(texel_of(texture, 16, MAP_SIZE - 1 - margin), 0xff000000 | MINUS_Y * 32, 0);
}

TEST(flat_environment_maps_have_the_faces_where_windows_puts_them) {
    ID3DXRenderToEnvMap *map;
    IDirect3DTexture9 *target, *managed;
    assert_ok(D3DXCreateRenderToEnvMap(device, MAP_SIZE, 0, D3DFMT_A8R8G8B8, TRUE, D3DFMT_D16, &map));
    OK(device, CreateTexture, MAP_SIZE, MAP_SIZE, 0, D3DUSAGE_RENDERTARGET, D3DFMT_A8R8G8B8, D3DPOOL_DEFAULT, &target,
       NULL);
    OK(device, CreateTexture, MAP_SIZE, MAP_SIZE, 0, 0, D3DFMT_A8R8G8B8, D3DPOOL_MANAGED, &managed, NULL);
    CALL(device, EndScene);
    set_own_states();

    OK(map, BeginSphere, target);
    draw_faces(map, 0x3f);
    assert_faces(target, MINUS_Z, 4);
    assert_color(texel_of(target, 0, 0), 0xff000000 | PLUS_Z * 32, 0);

    OK(map, BeginHemisphere, target, managed);
    draw_faces(map, 0x3f);
    assert_faces(target, MINUS_Z, 1);
    assert_faces(managed, PLUS_Z, 1);

    OK(map, BeginParabolic, managed, NULL);
    draw_faces(map, 0x3f);
    assert_faces(managed, MINUS_Z, 6);
    assert_int_equal(texel_of(managed, 1, 0) >> 24, 0);

    /* One face changes only its own part. */
    OK(map, BeginParabolic, NULL, managed);
    draw_faces(map, 1 << D3DCUBEMAP_FACE_POSITIVE_Z);
    assert_faces(managed, PLUS_Z, 6);

    assert_sprite_states(false, false, false, false);
    REFUSED(map, BeginParabolic, NULL, NULL);
    REFUSED(map, Face, D3DCUBEMAP_FACE_POSITIVE_X, 0);
    RELEASE(map);
    RELEASE(target);
    RELEASE(managed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(sprites_put_texels_on_pixels_and_leave_the_state),
        DEVICE_TEST(sprites_are_sorted_by_depth),
        DEVICE_TEST(lines_have_a_width_and_a_pattern),
        DEVICE_TEST(a_scene_reaches_a_texture_that_is_no_target),
        DEVICE_TEST(each_sprite_flag_sets_its_own_group_of_states),
        DEVICE_TEST(a_billboard_faces_the_camera_and_keeps_its_scale),
        DEVICE_TEST(a_line_fades_at_its_edges_and_puts_the_state_back),
        DEVICE_TEST(a_plain_line_may_have_many_segments),
        DEVICE_TEST(flat_environment_maps_have_the_faces_where_windows_puts_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
