/* Loading, converting, filtering and saving pixels. */
#include "common.h"
#include <stdio.h>
#include <unistd.h>

#define ARGB D3DFMT_A8R8G8B8
static const D3DCOLOR colours[] = {0xffff0000, 0xff00ff00, 0xff0000ff, 0xff102030, 0xffffffff, 0xff000000};

static IDirect3DSurface9 *surface_of(D3DFORMAT format, UINT width, UINT height) {
    IDirect3DSurface9 *surface;
    OK(device, CreateOffscreenPlainSurface, width, height, format, D3DPOOL_SCRATCH, &surface, NULL);
    return surface;
}

static void load(IDirect3DSurface9 *surface, const void *pixels, D3DFORMAT format, UINT pitch, RECT rect, DWORD filter,
                 D3DCOLOR key) {
    assert_ok(D3DXLoadSurfaceFromMemory(surface, NULL, NULL, pixels, format, pitch, NULL, &rect, filter, key));
}

/* One row in `from_format`, loaded into another of `width` pixels. */
static void expect_row(D3DFORMAT from_format, const void *from, LONG count, DWORD filter, D3DCOLOR key,
                       D3DFORMAT format, UINT width, const void *expected, size_t size) {
    IDirect3DSurface9 *surface = surface_of(format, width, 1);
    D3DLOCKED_RECT locked;
    load(surface, from, from_format, 0, (RECT){0, 0, count, 1}, filter, key);
    OK(surface, LockRect, &locked, NULL, D3DLOCK_READONLY);
    assert_memory_equal(locked.pBits, expected, size);
    OK(surface, UnlockRect);
    RELEASE(surface);
}

#define EXPECT_GREYS(filter, ...) \
    expect_row(D3DFMT_L8, (uint8_t[]){0, 80, 160, 240}, 4, filter, 0, D3DFMT_L8, sizeof((uint8_t[]){__VA_ARGS__}), \
               (uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

TEST(filters_weigh_and_wrap) {
    EXPECT_GREYS(D3DX_FILTER_NONE, 0, 80, 160, 240, 0);
    EXPECT_GREYS(D3DX_FILTER_POINT, 0, 160);
    EXPECT_GREYS(D3DX_FILTER_BOX, 40, 200);
    EXPECT_GREYS(D3DX_FILTER_LINEAR, 60, 20, 60, 100, 140, 180, 220, 180);
    EXPECT_GREYS(D3DX_FILTER_TRIANGLE, 60, 180);
    EXPECT_GREYS(D3DX_FILTER_TRIANGLE | D3DX_FILTER_MIRROR_U, 45, 195);
}

TEST(halving_in_integers_rounds_each_channel) {
    const uint16_t from[10] = {0xffff, 0, 0x0821, 0, 0xf800, 0x001f, 0, 0, 0x1234, 0x1234};
    expect_row(D3DFMT_R5G6B5, from, 10, D3DX_FILTER_BOX, 0, D3DFMT_R5G6B5, 5,
               (uint16_t[]){0x8410, 0x0821, 0x8010, 0, 0x1234}, 10);
}

TEST(conversions_follow_d3dx) {
    expect_row(ARGB, colours, 3, D3DX_FILTER_NONE, 0, D3DFMT_L8, 3, (uint8_t[]){54, 182, 18}, 3);
    expect_row(ARGB, colours, 1, D3DX_FILTER_NONE, 0, D3DFMT_V8U8, 1, (int8_t[]){127, -126}, 2);
    expect_row(ARGB, colours, 1, D3DX_FILTER_NONE, 0, D3DFMT_X8R8G8B8, 1, (D3DCOLOR[]){0xff0000}, 4);
    expect_row(D3DFMT_R32F, (float[]){NAN, -1}, 2, D3DX_FILTER_NONE, 0, ARGB, 2, (D3DCOLOR[]){0xffffffff, 0xff00ffff},
               8);
    expect_row(D3DFMT_R16F, (uint16_t[]){0x7c00}, 1, D3DX_FILTER_NONE, 0, D3DFMT_R32F, 1, (float[]){65536}, 4);
    expect_row(D3DFMT_DXT4, (uint8_t[16]){0x88, [8] = 0x10, 0x84}, 1, D3DX_FILTER_NONE, 0, ARGB, 1,
               (D3DCOLOR[]){0x88f7f3f7}, 4);
    expect_row(D3DFMT_R5G6B5, (uint16_t[]){0xf81f, 0xf800}, 2, D3DX_FILTER_NONE, 0xffff00ff, ARGB, 2,
               (D3DCOLOR[]){0, 0xffff0000}, 8);
}

TEST(part_of_a_block_leaves_the_rest) {
    IDirect3DSurface9 *blocks = surface_of(D3DFMT_DXT5, 8, 8), *plain = surface_of(ARGB, 8, 8);
    load(blocks, colours, ARGB, 0, (RECT){0, 0, 1, 1}, D3DX_FILTER_POINT, 0);
    assert_ok(D3DXLoadSurfaceFromMemory(blocks, NULL, &(RECT){2, 2, 6, 6}, colours + 2, ARGB, 0, NULL,
                                        &(RECT){0, 0, 1, 1}, D3DX_FILTER_POINT, 0));
    assert_ok(D3DXLoadSurfaceFromSurface(plain, NULL, NULL, blocks, NULL, NULL, D3DX_FILTER_NONE, 0));
    assert_color(fixture_surface_pixel(plain, 1, 2), 0xffff0000, 0);
    assert_color(fixture_surface_pixel(plain, 5, 5), 0xff0000ff, 0);
    RELEASE(blocks), RELEASE(plain);
}

static ID3DXBuffer *file_of(D3DXIMAGE_FILEFORMAT kind, D3DFORMAT format) {
    IDirect3DSurface9 *surface = surface_of(format, 3, 2);
    ID3DXBuffer *file;
    load(surface, colours, ARGB, 12, (RECT){0, 0, 3, 2}, D3DX_FILTER_NONE, 0);
    assert_ok(D3DXSaveSurfaceToFileInMemory(&file, kind, surface, NULL, NULL));
    RELEASE(surface);
    return file;
}

TEST(every_kind_of_file_comes_back_and_is_refused_when_cut) {
    static const D3DFORMAT formats[] = {ARGB, D3DFMT_R8G8B8, D3DFMT_A2R10G10B10, D3DFMT_A16B16G16R16};
    IDirect3DSurface9 *surface = surface_of(ARGB, 3, 2);
    for (D3DXIMAGE_FILEFORMAT kind = D3DXIFF_BMP; kind <= D3DXIFF_PFM; kind++)
        for (size_t f = 0; f < COUNT_OF(formats); f++) {
            ID3DXBuffer *file = file_of(kind, formats[f]);
            D3DXIMAGE_INFO info;
            assert_ok(D3DXLoadSurfaceFromFileInMemory(surface, NULL, NULL, BYTES_OF(file), SIZE_OF(file), NULL,
                                                      D3DX_FILTER_NONE, 0, &info));
            assert_int_equal(info.ImageFileFormat, kind == D3DXIFF_DIB ? D3DXIFF_BMP : kind);
            for (uint32_t i = 0; i < 6; i++)
                assert_color(fixture_surface_pixel(surface, i % 3, i / 3), colours[i],
                             kind == D3DXIFF_JPG ? 24 : kind == D3DXIFF_HDR);
            UINT cut = SIZE_OF(file) - (kind == D3DXIFF_PNG ? 24 : 5);
            assert_fails(D3DXLoadSurfaceFromFileInMemory(surface, NULL, NULL, BYTES_OF(file), cut, NULL,
                                                         D3DX_FILTER_NONE, 0, NULL),
                         D3DXERR_INVALIDDATA);
            RELEASE(file);
        }
    RELEASE(surface);
}

TEST(runs_and_palettes_are_expanded) {
    static const uint8_t tga[] = {0, 1, 9, 0,    0, 2, 0,   24, 0,   0, 0,    0, 3, 0,
                                  1, 0, 8, 0x10, 0, 0, 255, 0,  255, 0, 0x81, 1, 0, 0};
    static const uint8_t dib[] = {40, 0,        0,        0, 3,   0, 0, 0,   1, 0, 0, 0, 1, 0, 8, 0,
                                  1,  [32] = 2, [40] = 0, 0, 255, 0, 0, 255, 0, 0, 1, 0, 2, 1, 0, 1};
    IDirect3DSurface9 *surface = surface_of(ARGB, 3, 1);
    for (int i = 0; i < 2; i++) {
        assert_ok(D3DXLoadSurfaceFromFileInMemory(surface, NULL, NULL, i ? dib : tga, i ? sizeof dib : sizeof tga, NULL,
                                                  D3DX_DEFAULT, 0, NULL));
        assert_color(fixture_surface_pixel(surface, 0, 0), 0xffff0000, 0);
        assert_color(fixture_surface_pixel(surface, 2, 0), 0xff00ff00, 0);
    }
    RELEASE(surface);
}

TEST(a_header_that_asks_for_too_much_is_refused) {
    ID3DXBuffer *file = file_of(D3DXIFF_DDS, ARGB);
    uint32_t *header = BYTES_OF(file);
    header[3] = header[4] = 0x80000000;
    assert_fails(D3DXGetImageInfoFromFileInMemory(header, SIZE_OF(file), &(D3DXIMAGE_INFO){0}), D3DXERR_INVALIDDATA);
    assert_logged("too large");
    static const char jpeg[] = "\xff\xd8\xff\xc4\0\x20\0\xff\xff";
    assert_fails(D3DXGetImageInfoFromFileInMemory(jpeg, sizeof jpeg, &(D3DXIMAGE_INFO){0}), D3DXERR_INVALIDDATA);
    assert_logged("too many codes");
    assert_fails(D3DXGetImageInfoFromFileInMemory("P5 4294967297 1 255 x", 21, &(D3DXIMAGE_INFO){0}),
                 D3DXERR_INVALIDDATA);
    RELEASE(file);
}

TEST(a_windows_path_finds_its_file) {
    char folder[] = "/tmp/rhw-XXXXXX", path[64];
    wchar_t wide[64];
    assert_non_null(mkdtemp(folder));
    IDirect3DTexture9 *texture = fixture_create_texture(3, 2, colours), *loaded;
    snprintf(path, sizeof path, "%s/St\xc3\xa9in.png", folder);
    assert_ok(D3DXSaveTextureToFileA(path, D3DXIFF_PNG, (IDirect3DBaseTexture9 *)texture, NULL));
    swprintf(wide, COUNT_OF(wide), L"%s\\st\u00e9IN.PNG", folder);
    assert_ok(D3DXCreateTextureFromFileW(device, wide, &loaded));
    assert_int_equal(CALL(loaded, GetLevelCount), 3);
    RELEASE(loaded), RELEASE(texture);
    assert_int_equal(unlink(path) | rmdir(folder), 0);
    assert_fails(D3DXCreateTextureFromFileA(device, path, &loaded), D3DXERR_INVALIDDATA);
    assert_logged("No such file");
}

TEST(a_keyed_texture_in_the_default_pool_gets_alpha_and_draws) {
    ID3DXBuffer *file = file_of(D3DXIFF_BMP, D3DFMT_R8G8B8);
    IDirect3DTexture9 *texture;
    assert_ok(D3DXCreateTextureFromFileInMemoryEx(device, BYTES_OF(file), SIZE_OF(file), D3DX_DEFAULT_NONPOW2,
                                                  D3DX_DEFAULT_NONPOW2, 0, 0, D3DFMT_UNKNOWN, D3DPOOL_DEFAULT,
                                                  D3DX_DEFAULT, D3DX_DEFAULT, 0xffff0000, NULL, NULL, &texture));
    OK(device, SetTexture, 0, (IDirect3DBaseTexture9 *)texture);
    fixture_draw_quad(0xffffffff, 0);
    assert_color(fixture_pixel(5, 5), 0, 0);
    assert_color(fixture_pixel(5, 50), colours[3], 0);
    RELEASE(texture), RELEASE(file);
}

static void WINAPI show_direction(D3DXVECTOR4 *colour, const D3DXVECTOR3 *at, const D3DXVECTOR3 *size, void *data) {
    (void)size, (void)data;
    *colour = (D3DXVECTOR4){at->x == 1, at->y == 1, at->z == 1, 1};
}

TEST(a_cube_keeps_its_faces_and_levels) {
    IDirect3DCubeTexture9 *cube, *loaded;
    IDirect3DSurface9 *face;
    ID3DXBuffer *file;
    assert_ok(D3DXCreateCubeTexture(device, 8, 0, 0, D3DFMT_DXT1, D3DPOOL_MANAGED, &cube));
    assert_ok(D3DXFillCubeTexture(cube, show_direction, NULL));
    assert_ok(D3DXSaveTextureToFileInMemory(&file, D3DXIFF_DDS, (IDirect3DBaseTexture9 *)cube, NULL));
    assert_ok(D3DXCreateCubeTextureFromFileInMemoryEx(
        device, BYTES_OF(file), SIZE_OF(file), 0, 0, 0, ARGB, D3DPOOL_MANAGED, D3DX_DEFAULT,
        D3DX_SKIP_DDS_MIP_LEVELS(1, D3DX_DEFAULT), 0, NULL, NULL, &loaded));
    assert_int_equal(CALL(loaded, GetLevelCount), 3);
    OK(loaded, GetCubeMapSurface, D3DCUBEMAP_FACE_POSITIVE_Y, 2, &face);
    assert_color(fixture_surface_pixel(face, 0, 0), 0xff00ff00, 0);
    RELEASE(face), RELEASE(loaded), RELEASE(cube), RELEASE(file);
}

static void WINAPI show_depth(D3DXVECTOR4 *colour, const D3DXVECTOR3 *at, const D3DXVECTOR3 *size, void *data) {
    (void)data;
    *colour = (D3DXVECTOR4){size->z < 1 ? at->z * 4 : -1, 0, 0, 0};
}

TEST(a_volume_is_filtered_through_its_slices) {
    IDirect3DVolumeTexture9 *volume;
    D3DLOCKED_BOX locked;
    assert_ok(D3DXCreateVolumeTexture(device, 2, 2, 4, 0, 0, D3DFMT_R32F, D3DPOOL_MANAGED, &volume));
    assert_ok(D3DXFillVolumeTexture(volume, show_depth, NULL));
    assert_ok(D3DXFilterTexture((IDirect3DBaseTexture9 *)volume, NULL, 0, D3DX_DEFAULT));
    OK(volume, LockBox, 2, &locked, NULL, D3DLOCK_READONLY);
    assert_true(*(float *)locked.pBits == 2);
    OK(volume, UnlockBox, 2);
    RELEASE(volume);
}

TEST(normals_lean_away_from_higher_ground) {
    IDirect3DTexture9 *heights = fixture_create_texture(3, 1, (D3DCOLOR[]){0, 0x800000, 0xff0000}),
                      *normals = fixture_create_texture(3, 1, colours);
    IDirect3DSurface9 *level;
    assert_ok(D3DXComputeNormalMap(normals, heights, NULL, 0, D3DX_CHANNEL_RED, 2));
    OK(normals, GetSurfaceLevel, 0, &level);
    assert_color(fixture_surface_pixel(level, 1, 0), 0xff2580da, 1);
    RELEASE(level), RELEASE(normals), RELEASE(heights);
}

static ID3DXBuffer *picture;

static HRESULT load_compressed_and_save(void) {
    IDirect3DTexture9 *texture;
    ID3DXBuffer *saved;
    HRESULT result =
        D3DXCreateTextureFromFileInMemoryEx(device, BYTES_OF(picture), SIZE_OF(picture), 8, 8, 0, 0, D3DFMT_DXT5,
                                            D3DPOOL_MANAGED, D3DX_DEFAULT, D3DX_DEFAULT, 0, NULL, NULL, &texture);
    if (FAILED(result)) return result;
    result = D3DXSaveTextureToFileInMemory(&saved, D3DXIFF_DDS, (IDirect3DBaseTexture9 *)texture, NULL);
    if (SUCCEEDED(result)) RELEASE(saved);
    RELEASE(texture);
    return result;
}

TEST(memory_may_run_out_anywhere) {
    picture = file_of(D3DXIFF_PNG, ARGB);
    survive_failed_allocations(load_compressed_and_save);
    RELEASE(picture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(filters_weigh_and_wrap),
        DEVICE_TEST(halving_in_integers_rounds_each_channel),
        DEVICE_TEST(conversions_follow_d3dx),
        DEVICE_TEST(part_of_a_block_leaves_the_rest),
        DEVICE_TEST(every_kind_of_file_comes_back_and_is_refused_when_cut),
        DEVICE_TEST(runs_and_palettes_are_expanded),
        DEVICE_TEST(a_header_that_asks_for_too_much_is_refused),
        DEVICE_TEST(a_windows_path_finds_its_file),
        DEVICE_TEST(a_keyed_texture_in_the_default_pool_gets_alpha_and_draws),
        DEVICE_TEST(a_cube_keeps_its_faces_and_levels),
        DEVICE_TEST(a_volume_is_filtered_through_its_slices),
        DEVICE_TEST(normals_lean_away_from_higher_ground),
        DEVICE_TEST(memory_may_run_out_anywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
