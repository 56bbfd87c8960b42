/* Loading, saving, copying and filtering textures. */
#include "common.h"
#include <d3d9.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#define RED 0xff0000ffu
#define GREEN 0xff00ff00u
#define BLUE 0xffff0000u

static D3DX11_IMAGE_LOAD_INFO defaults(void) {
    D3DX11_IMAGE_LOAD_INFO info;
    memset(&info, 0xff, sizeof info);
    info.pSrcInfo = NULL;
    return info;
}

static ID3D11Resource *create_2d(DXGI_FORMAT format, UINT side, UINT levels, UINT layers, UINT misc) {
    D3D11_TEXTURE2D_DESC desc = {
        side, side, levels, layers, format, {1, 0}, .BindFlags = D3D11_BIND_SHADER_RESOURCE, .MiscFlags = misc};
    ID3D11Resource *texture;
    assert_ok(CALL(device, CreateTexture2D, &desc, NULL, (ID3D11Texture2D **)&texture));
    return texture;
}

static D3D11_TEXTURE2D_DESC desc_of(ID3D11Resource *texture) {
    D3D11_TEXTURE2D_DESC desc;
    CALL((ID3D11Texture2D *)texture, GetDesc, &desc);
    return desc;
}

/* Fills a subresource of at most 8 x 8 pixels of four bytes. Columns from 4 on get the second value. */
static void paint(ID3D11Resource *texture, UINT subresource, uint32_t left, uint32_t right) {
    uint32_t pixels[8 * 8];
    for (size_t i = 0; i < COUNT_OF(pixels); i++) pixels[i] = i % 8 < 4 ? left : right;
    CALL(context, UpdateSubresource, texture, subresource, NULL, pixels, 8 * 4, 0);
}

/* Reads four bytes of a 2D texture, without D3DX. */
static uint32_t word_at(ID3D11Resource *texture, UINT subresource, UINT x, UINT y) {
    D3D11_TEXTURE2D_DESC desc = desc_of(texture);
    desc.Usage = D3D11_USAGE_STAGING;
    desc.BindFlags = 0;
    desc.CPUAccessFlags = D3D11_CPU_ACCESS_READ;
    ID3D11Resource *staging;
    assert_ok(CALL(device, CreateTexture2D, &desc, NULL, (ID3D11Texture2D **)&staging));
    CALL(context, CopyResource, staging, texture);

    D3D11_MAPPED_SUBRESOURCE mapped;
    assert_ok(CALL(context, Map, staging, subresource, D3D11_MAP_READ, 0, &mapped));
    uint32_t word = ((uint32_t *)mapped.pData)[y * mapped.RowPitch / 4 + x];
    CALL(context, Unmap, staging, subresource);
    com_release(staging);
    return word;
}

static void assert_colour(uint32_t actual, uint32_t expected, int tolerance) {
    for (int shift = 0; shift < 32; shift += 8)
        if (abs((uint8_t)(actual >> shift) - (uint8_t)(expected >> shift)) > tolerance)
            fail_msg("%08x is not %08x", actual, expected);
}

/* Releases the texture. */
static ID3DBlob *save(ID3D11Resource *texture, D3DX11_IMAGE_FILE_FORMAT type) {
    ID3DBlob *file;
    assert_ok(D3DX11SaveTextureToMemory(context, texture, type, &file, 0));
    com_release(texture);
    return file;
}

/* Releases the file. */
static ID3D11Resource *load(ID3DBlob *file, D3DX11_IMAGE_LOAD_INFO *info) {
    ID3D11Resource *texture;
    assert_ok(D3DX11CreateTextureFromMemory(device, BYTES_OF(file), SIZE_OF(file), info, NULL, &texture, NULL));
    com_release(file);
    return texture;
}

static ID3D11Resource *red_and_blue(DXGI_FORMAT format) {
    ID3D11Resource *texture = create_2d(format, 8, 1, 1, 0);
    paint(texture, 0, RED, BLUE);
    return texture;
}

static bool has_dx10_header(ID3DBlob *file) { return !memcmp((char *)BYTES_OF(file) + 84, "DX10", 4); }

TEST(every_type_of_file_comes_back_with_mip_levels) {
    static const D3DX11_IMAGE_FILE_FORMAT types[] = {D3DX11_IFF_BMP, D3DX11_IFF_JPG, D3DX11_IFF_PNG, D3DX11_IFF_DDS,
                                                     D3DX11_IFF_TIFF};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        D3DX11_IMAGE_INFO found;
        D3DX11_IMAGE_LOAD_INFO info = defaults();
        info.pSrcInfo = &found;
        ID3D11Resource *texture = load(save(red_and_blue(RGBA), types[i]), &info);

        assert_true(found.ImageFileFormat == types[i] && found.MipLevels == 1 && found.Format == RGBA);
        assert_int_equal(desc_of(texture).MipLevels, 4);
        int tolerance = types[i] == D3DX11_IFF_JPG ? 6 : 0;
        assert_colour(word_at(texture, 0, 1, 7), RED, tolerance);
        assert_colour(word_at(texture, 2, 1, 0), BLUE, tolerance);
        assert_colour(word_at(texture, 3, 0, 0), 0xff800080, tolerance);
        com_release(texture);
    }
}

TEST(an_array_of_cubes_keeps_its_layers_and_levels) {
    ID3D11Resource *cubes = create_2d(RGBA, 4, 3, 12, D3D11_RESOURCE_MISC_TEXTURECUBE);
    for (UINT i = 0; i < 36; i++) paint(cubes, i, i, i);
    ID3DBlob *file = save(cubes, D3DX11_IFF_DDS);
    assert_true(has_dx10_header(file));

    ID3D11ShaderResourceView *view;
    D3D11_SHADER_RESOURCE_VIEW_DESC desc;
    assert_ok(D3DX11CreateShaderResourceViewFromMemory(device, BYTES_OF(file), SIZE_OF(file), NULL, NULL, &view, NULL));
    CALL(view, GetDesc, &desc);
    assert_true(desc.ViewDimension == D3D11_SRV_DIMENSION_TEXTURECUBEARRAY && desc.TextureCubeArray.NumCubes == 2);

    CALL(view, GetResource, &cubes);
    for (UINT i = 0; i < 36; i++) assert_int_equal(word_at(cubes, i, 0, 0), i);
    com_release(cubes);
    com_release(view);
    com_release(file);
}

TEST(a_volume_is_filtered_through_its_slices_and_a_1d_texture_stays_one) {
    const float values[4] = {1, 2, 3, 6};
    D3D11_SUBRESOURCE_DATA data = {values, sizeof *values, sizeof *values};
    ID3D11Resource *textures[2];
    assert_ok(CALL(device, CreateTexture1D, &(D3D11_TEXTURE1D_DESC){4, 1, 1, .Format = DXGI_FORMAT_R32_FLOAT}, &data,
                   (void *)&textures[0]));
    assert_ok(CALL(device, CreateTexture3D, &(D3D11_TEXTURE3D_DESC){1, 1, 4, 1, .Format = DXGI_FORMAT_R32_FLOAT}, &data,
                   (void *)&textures[1]));

    for (int i = 0; i < 2; i++) {
        ID3DBlob *file = save(load(save(textures[i], D3DX11_IFF_DDS), NULL), D3DX11_IFF_DDS);
        D3DX11_IMAGE_INFO info;
        assert_ok(D3DX11GetImageInfoFromMemory(BYTES_OF(file), SIZE_OF(file), NULL, &info, NULL));
        assert_int_equal(info.ResourceDimension,
                         i ? D3D11_RESOURCE_DIMENSION_TEXTURE3D : D3D11_RESOURCE_DIMENSION_TEXTURE1D);

        const float all_levels[] = {1, 2, 3, 6, 1.5f, 4.5f, 3};
        assert_memory_equal((char *)BYTES_OF(file) + SIZE_OF(file) - sizeof all_levels, all_levels, sizeof all_levels);
        com_release(file);
    }
}

TEST(pixels_survive_other_formats_and_their_dds_files) {
    static const struct {
        DXGI_FORMAT format;
        bool needs_dx10;
    } formats[] = {
        {DXGI_FORMAT_BC1_UNORM, false},          {DXGI_FORMAT_BC3_UNORM, false},
        {DXGI_FORMAT_R16G16B16A16_FLOAT, false}, {DXGI_FORMAT_BC6H_UF16, true},
        {DXGI_FORMAT_BC6H_SF16, true},           {DXGI_FORMAT_BC7_UNORM, true},
        {DXGI_FORMAT_BC7_UNORM_SRGB, true},      {DXGI_FORMAT_R11G11B10_FLOAT, true},
        {DXGI_FORMAT_R9G9B9E5_SHAREDEXP, true},
    };
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        D3DX11_IMAGE_LOAD_INFO info = defaults();
        info.Format = formats[i].format;
        ID3D11Resource *texture = load(save(red_and_blue(RGBA), D3DX11_IFF_PNG), &info);
        assert_int_equal(desc_of(texture).Format, formats[i].format);
        ID3DBlob *file = save(texture, D3DX11_IFF_DDS);
        assert_int_equal(has_dx10_header(file), formats[i].needs_dx10);

        info.Format = RGBA;
        texture = load(file, &info);
        assert_colour(word_at(texture, 0, 3, 5), RED, 3);
        assert_colour(word_at(texture, 0, 4, 5), BLUE, 3);
        com_release(texture);
    }
}

TEST(the_load_info_sets_the_size_the_levels_and_the_usage) {
    ID3D11Resource *texture = create_2d(RGBA, 8, 2, 1, 0);
    paint(texture, 0, RED, RED);
    paint(texture, 1, GREEN, GREEN);
    D3DX11_IMAGE_LOAD_INFO info = defaults();
    info.Width = 6;
    info.FirstMipLevel = 1;
    info.MipLevels = 2;
    info.Usage = D3D11_USAGE_IMMUTABLE;

    texture = load(save(texture, D3DX11_IFF_DDS), &info);
    D3D11_TEXTURE2D_DESC desc = desc_of(texture);
    assert_true(desc.Width == 6 && desc.Height == 8 && desc.MipLevels == 2 && desc.Usage == D3D11_USAGE_IMMUTABLE);
    assert_int_equal(word_at(texture, 0, 5, 7), GREEN);
    assert_refused(D3DX11FilterTexture(context, texture, 0, D3DX11_DEFAULT), D3DERR_INVALIDCALL,
                   "D3DX11FilterTexture: D3DX cannot write to an immutable");
    com_release(texture);
}

/* The mean of 0 and 255 in linear light, with D3DX's gamma of 2, is 255 / sqrt(2). */
TEST(an_srgb_texture_is_filtered_in_linear_light) {
    ID3D11Resource *texture = create_2d(DXGI_FORMAT_R8G8B8A8_UNORM_SRGB, 8, 0, 2, 0);
    paint(texture, 0, GREEN, GREEN);
    paint(texture, 4, RED, 0x00ff0000);
    assert_ok(D3DX11FilterTexture(context, texture, 0, D3DX11_FILTER_BOX));
    assert_int_equal(word_at(texture, 3, 0, 0), GREEN);
    assert_int_equal(word_at(texture, 7, 0, 0), 0x80b400b4);
    com_release(texture);
}

TEST(a_copy_between_boxes_leaves_the_rest) {
    ID3D11Resource *from = red_and_blue(RGBA), *to = create_2d(DXGI_FORMAT_B8G8R8A8_UNORM, 8, 1, 2, 0);
    paint(to, 0, GREEN, GREEN);
    paint(to, 1, GREEN, GREEN);
    D3DX11_TEXTURE_LOAD_INFO info = {.pSrcBox = &(D3D11_BOX){3, 0, 0, 5, 1, 1},
                                     .pDstBox = &(D3D11_BOX){2, 2, 0, 6, 4, 1},
                                     .DstFirstElement = 1,
                                     .Filter = D3DX11_FILTER_POINT};
    assert_ok(D3DX11LoadTextureFromTexture(context, from, &info, to));

    const uint32_t row[] = {GREEN, GREEN, 0xffff0000, 0xffff0000, 0xff0000ff, 0xff0000ff, GREEN, GREEN};
    for (UINT x = 0; x < 8; x++) assert_int_equal(word_at(to, 1, x, 3), row[x]);
    assert_int_equal(word_at(to, 1, 3, 4), GREEN);
    assert_int_equal(word_at(to, 0, 3, 3), GREEN);
    com_release(from);
    com_release(to);
}

TEST(normals_lean_away_from_higher_ground) {
    ID3D11Resource *heights = red_and_blue(RGBA), *normals = create_2d(RGBA, 8, 1, 1, 0);
    assert_ok(D3DX11ComputeNormalMap(context, (void *)heights, 0, D3DX11_CHANNEL_BLUE, 2, (void *)normals));
    assert_colour(word_at(normals, 0, 3, 0), 0xffda8025, 1);
    assert_colour(word_at(normals, 0, 1, 0), 0xffff8080, 1);
    com_release(heights);
    com_release(normals);
}

/* The first basis function is the constant 1 / sqrt(4 pi), and the third grows with z. */
TEST(a_cube_is_projected_onto_spherical_harmonics) {
    ID3D11Resource *cube = create_2d(RGBA, 8, 1, 6, D3D11_RESOURCE_MISC_TEXTURECUBE);
    for (UINT face = 0; face < 6; face++)
        paint(cube, face, face == 4 ? RED | GREEN : RED, face == 4 ? RED | GREEN : RED);

    float red[4], green[4];
    assert_ok(D3DX11SHProjectCubeMap(context, 2, (void *)cube, red, green, NULL));
    assert_true(fabsf(red[0] - 3.5449f) < 1e-3f && fabsf(red[2]) < 1e-5f);
    assert_true(fabsf(green[0] - 3.5449f / 6) < 1e-3f && green[2] > 0.8f);
    assert_refused(D3DX11SHProjectCubeMap(context, 7, (void *)cube, red, NULL, NULL), D3DERR_INVALIDCALL, "order is 7");
    com_release(cube);
}

TEST(a_file_can_be_saved_into_the_programs_own_blob) {
    ID3D11Resource *texture = red_and_blue(RGBA);
    ID3DBlob *blob = save(create_2d(RGBA, 4, 1, 1, 0), D3DX11_IFF_DDS);
    assert_refused(D3DX11SaveTextureToMemory(context, texture, D3DX11_IFF_DDS, &blob, D3DX11_STF_USEINPUTBLOB),
                   E_INVALIDARG, "needs 384 bytes");
    com_release(blob);

    blob = save(create_2d(RGBA, 8, 1, 1, 0), D3DX11_IFF_DDS);
    assert_ok(D3DX11SaveTextureToMemory(context, texture, D3DX11_IFF_DDS, &blob, D3DX11_STF_USEINPUTBLOB));
    com_release(texture);
    texture = load(blob, NULL);
    assert_int_equal(word_at(texture, 0, 7, 7), BLUE);
    com_release(texture);
}

TEST(a_windows_path_finds_its_file) {
    char folder[] = "/tmp/rhw-XXXXXX", path[64];
    wchar_t wide[64];
    assert_non_null(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/Stone.dds", folder);
    swprintf(wide, COUNT_OF(wide), L"%s\\STONE.DDS", folder);

    ID3D11Resource *texture = red_and_blue(RGBA), *loaded;
    assert_ok(D3DX11SaveTextureToFileA(context, texture, D3DX11_IFF_DDS, path));
    assert_ok(D3DX11CreateTextureFromFileW(device, wide, NULL, NULL, &loaded, NULL));
    assert_int_equal(word_at(loaded, 0, 7, 7), BLUE);
    com_release(texture);
    com_release(loaded);

    assert_int_equal(unlink(path) | rmdir(folder), 0);
    assert_refused(D3DX11CreateTextureFromFileA(device, path, NULL, NULL, &loaded, NULL), D3D11_ERROR_FILE_NOT_FOUND,
                   "D3DX11CreateTextureFromFileA: cannot read");
}

TEST(what_cannot_be_done_is_refused_with_a_reason) {
    ID3D11Resource *texture;
    HRESULT result = S_OK;
    assert_refused(
        D3DX11CreateTextureFromMemory(device, small_bmp, sizeof small_bmp - 4, NULL, NULL, &texture, &result), E_FAIL,
        "cut short");
    assert_int_equal(result, E_FAIL);
    assert_refused(D3DX11CreateTextureFromMemory(device, "P5 1 1 255 x", 12, NULL, NULL, &texture, NULL), E_FAIL,
                   "PPM");

    D3DX11_IMAGE_LOAD_INFO info = defaults();
    info.Width = 1 << 20;
    assert_refused(D3DX11CreateTextureFromMemory(device, small_bmp, sizeof small_bmp, &info, NULL, &texture, NULL),
                   E_INVALIDARG, "too large");

    ID3DBlob *file;
    texture = red_and_blue(RGBA);
    assert_refused(D3DX11SaveTextureToMemory(context, texture, D3DX11_IFF_WMP, &file, 0), E_NOTIMPL, "not implemented");
    com_release(texture);
}

static HRESULT load_compressed_and_save(void) {
    D3DX11_IMAGE_LOAD_INFO info = defaults();
    info.Width = info.Height = 8;
    info.Format = DXGI_FORMAT_BC3_UNORM;
    ID3D11Resource *texture = NULL;
    ID3DBlob *file = NULL;

    HRESULT result = D3DX11CreateTextureFromMemory(device, small_bmp, sizeof small_bmp, &info, NULL, &texture, NULL);
    if (SUCCEEDED(result)) result = D3DX11FilterTexture(context, texture, 0, D3DX11_DEFAULT);
    if (SUCCEEDED(result)) result = D3DX11SaveTextureToMemory(context, texture, D3DX11_IFF_PNG, &file, 0);
    com_release(texture);
    com_release(file);
    return result;
}

TEST(memory_may_run_out_anywhere) { survive_failed_allocations(load_compressed_and_save); }

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(every_type_of_file_comes_back_with_mip_levels),
        DEVICE_TEST(an_array_of_cubes_keeps_its_layers_and_levels),
        DEVICE_TEST(a_volume_is_filtered_through_its_slices_and_a_1d_texture_stays_one),
        DEVICE_TEST(pixels_survive_other_formats_and_their_dds_files),
        DEVICE_TEST(the_load_info_sets_the_size_the_levels_and_the_usage),
        DEVICE_TEST(an_srgb_texture_is_filtered_in_linear_light),
        DEVICE_TEST(a_copy_between_boxes_leaves_the_rest),
        DEVICE_TEST(normals_lean_away_from_higher_ground),
        DEVICE_TEST(a_cube_is_projected_onto_spherical_harmonics),
        DEVICE_TEST(a_file_can_be_saved_into_the_programs_own_blob),
        DEVICE_TEST(a_windows_path_finds_its_file),
        DEVICE_TEST(what_cannot_be_done_is_refused_with_a_reason),
        DEVICE_TEST(memory_may_run_out_anywhere),

    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
