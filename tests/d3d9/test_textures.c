/* Dirty regions, managed textures, generated levels and the level of detail. */
#include "d3d9/objects.h"

static const RECT corner = {0, 0, 4, 4}, far_corner = {12, 12, 16, 16};

TEST(update_texture_copies_just_what_is_dirty) {
    IDirect3DTexture9 *from = make_texture(16, 1, 0, D3DPOOL_SYSTEMMEM), *to = make_texture(16, 1, 0, D3DPOOL_DEFAULT);
    REFUSED(device, UpdateTexture, BASE(to), BASE(from));
    fixture_fill_level(from, 0, NULL, D3DLOCK_NO_DIRTY_UPDATE, RED);
    OK(device, UpdateTexture, BASE(from), BASE(to));
    fixture_fill_level(from, 0, NULL, D3DLOCK_NO_DIRTY_UPDATE, GREEN);
    fixture_fill_level(from, 0, &corner, 0, BLUE);
    OK(from, AddDirtyRect, &far_corner);
    REFUSED(from, AddDirtyRect, &(RECT){0, 0, 17, 1});
    OK(device, UpdateTexture, BASE(from), BASE(to));
    show_level(to, 0);
    assert_color(fixture_pixel(2, 2), BLUE, 0);
    assert_color(fixture_pixel(32, 32), RED, 0);
    assert_color(fixture_pixel(60, 60), GREEN, 0);
    RELEASE(from);
    RELEASE(to);
}

TEST(no_dirty_rectangle_is_lost_among_many) {
    IDirect3DTexture9 *from = make_texture(16, 1, 0, D3DPOOL_SYSTEMMEM), *to = make_texture(16, 1, 0, D3DPOOL_DEFAULT);
    OK(device, UpdateTexture, BASE(from), BASE(to));
    for (LONG i = 0; i < 16; i++) fixture_fill_level(from, 0, &(RECT){i, i, i + 1, i + 1}, 0, GREEN);
    OK(device, UpdateTexture, BASE(from), BASE(to));
    for (uint32_t i = 0; i < 16; i++) assert_color(fixture_surface_pixel(level_of(to, 0), i, i), GREEN, 0);
    RELEASE(from);
    RELEASE(to);
}

TEST(update_texture_matches_levels_by_size) {
    IDirect3DTexture9 *from = make_texture(16, 0, 0, D3DPOOL_SYSTEMMEM), *to = make_texture(4, 0, 0, D3DPOOL_DEFAULT);
    for (UINT level = 0; level < 5; level++) fixture_fill_level(from, level, NULL, 0, RED + level);
    OK(device, UpdateTexture, BASE(from), BASE(to));
    for (UINT level = 0; level < 3; level++)
        assert_color(fixture_surface_pixel(level_of(to, level), 0, 0), RED + level + 2, 0);
    RELEASE(from);
    RELEASE(to);
}

TEST(update_texture_keeps_cube_faces_apart) {
    IDirect3DCubeTexture9 *from, *to;
    OK(device, CreateCubeTexture, 1, 1, 0, D3DFMT_A8R8G8B8, D3DPOOL_SYSTEMMEM, &from, NULL);
    OK(device, CreateCubeTexture, 1, 1, D3DUSAGE_DYNAMIC, D3DFMT_A8R8G8B8, D3DPOOL_DEFAULT, &to, NULL);
    D3DLOCKED_RECT locked;
    for (D3DCUBEMAP_FACES face = 0; face < 6; face++) {
        OK(from, LockRect, face, 0, &locked, NULL, 0);
        *(D3DCOLOR *)locked.pBits = face + 1;
        OK(from, UnlockRect, face, 0);
    }
    OK(device, UpdateTexture, BASE(from), BASE(to));
    for (D3DCUBEMAP_FACES face = 0; face < 6; face++) {
        OK(to, LockRect, face, 0, &locked, NULL, D3DLOCK_READONLY);
        assert_int_equal(*(D3DCOLOR *)locked.pBits, face + 1);
    }
    RELEASE(from);
    RELEASE(to);
}

TEST(a_managed_texture_shows_only_what_is_dirty_until_evicted) {
    IDirect3DTexture9 *texture = make_texture(16, 1, 0, D3DPOOL_MANAGED);
    fixture_fill_level(texture, 0, NULL, D3DLOCK_NO_DIRTY_UPDATE, RED);
    show_level(texture, 0);
    fixture_fill_level(texture, 0, NULL, D3DLOCK_NO_DIRTY_UPDATE, GREEN);
    OK(texture, AddDirtyRect, &corner);
    show_level(texture, 0);
    assert_color(fixture_pixel(2, 2), GREEN, 0);
    assert_color(fixture_pixel(32, 32), RED, 0);
    OK(device, EvictManagedResources);
    show_level(texture, 0);
    assert_color(fixture_pixel(32, 32), GREEN, 0);
    RELEASE(texture);
}

TEST(levels_are_generated_after_a_lock) {
    IDirect3DTexture9 *texture = make_texture(8, 0, D3DUSAGE_AUTOGENMIPMAP, D3DPOOL_MANAGED);
    assert_int_equal(CALL(texture, GetLevelCount), 1);
    fixture_fill_level(texture, 0, NULL, 0, RED);
    show_level(texture, 3);
    assert_color(fixture_pixel(9, 9), RED, 0);
    fixture_fill_level(texture, 0, &(RECT){0, 0, 4, 8}, 0, BLUE);
    show_level(texture, 3);
    assert_color(fixture_pixel(9, 9), 0xff800080, 1);
    RELEASE(texture);
}

TEST(levels_are_generated_after_each_use_as_a_target) {
    IDirect3DTexture9 *texture = make_texture(8, 0, D3DUSAGE_AUTOGENMIPMAP | D3DUSAGE_RENDERTARGET, D3DPOOL_DEFAULT);
    for (D3DCOLOR color = GREEN; color < GREEN + 2; color++) {
        OK(device, SetTexture, 0, NULL);
        OK(device, SetRenderTarget, 0, level_of(texture, 0));
        fixture_draw_quad(RED, 0);
        CALL(texture, GenerateMipSubLevels);
        fixture_draw_quad(color, 0);
        OK(device, SetRenderTarget, 0, back_buffer(0));
        show_level(texture, 2);
        assert_color(fixture_pixel(9, 9), color, 0);
    }
    RELEASE(texture);
}

TEST(the_level_of_detail_of_a_bound_texture_takes_effect) {
    IDirect3DTexture9 *texture = make_texture(2, 0, 0, D3DPOOL_MANAGED);
    fixture_fill_level(texture, 0, NULL, 0, RED);
    fixture_fill_level(texture, 1, NULL, 0, GREEN);
    show_level(texture, 0);
    assert_int_equal(CALL(texture, SetLOD, 9), 0);
    assert_int_equal(CALL(texture, GetLOD), 1);
    show_level(texture, 0);
    assert_color(fixture_pixel(9, 9), GREEN, 0);
    RELEASE(texture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(update_texture_copies_just_what_is_dirty),
        DEVICE_TEST(no_dirty_rectangle_is_lost_among_many),
        DEVICE_TEST(update_texture_matches_levels_by_size),
        DEVICE_TEST(update_texture_keeps_cube_faces_apart),
        DEVICE_TEST(a_managed_texture_shows_only_what_is_dirty_until_evicted),
        DEVICE_TEST(levels_are_generated_after_a_lock),
        DEVICE_TEST(levels_are_generated_after_each_use_as_a_target),
        DEVICE_TEST(the_level_of_detail_of_a_bound_texture_takes_effect),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
