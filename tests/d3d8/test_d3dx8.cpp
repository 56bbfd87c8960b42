/* D3DX 8, from C++ as ports use it. The work is D3DX 9's, so these check that each shape of call reaches it. */
#include "rig.h"

#include <cstdio>
#include <unistd.h>

#define SUCCEEDS(call) assert_int_equal(call, D3D_OK)

TEST(math_takes_the_types_of_direct3d_8) {
    D3DXMATRIXA16 world;
    D3DXMatrixScaling(&world, 0.5f, 0.5f, 1);
    D3DXMATRIX twice = world * world;
    assert_true(D3DXMatrixfDeterminant(&twice) == 0.0625f);

    D3DVIEWPORT8 viewport;
    D3DXVECTOR3 point(1, 1, 0);
    OK(device8, GetViewport, &viewport);
    D3DXVec3Project(&point, &point, &viewport, NULL, NULL, &world);
    assert_true(point == D3DXVECTOR3(12, 4, 0));
    assert_int_equal(D3DXGetFVFVertexSize(D3DFVF_XYZ | D3DFVF_TEX1), 20);
}

static void fill_green(D3DXVECTOR4 *color, D3DXVECTOR2 *, D3DXVECTOR2 *, void *) { *color = D3DXVECTOR4(0, 1, 0, 1); }

TEST(a_texture_is_filled_saved_and_loaded_again) {
    char path[] = "/tmp/rhw-d3dx8-XXXXXX";
    close(mkstemp(path));
    IDirect3DTexture8 *made, *loaded;
    D3DXIMAGE_INFO info;
    SUCCEEDS(D3DXCreateTexture(device8, 4, 2, 1, 0, D3DFMT_A8R8G8B8, D3DPOOL_MANAGED, &made));
    SUCCEEDS(D3DXFillTexture(made, fill_green, NULL));
    SUCCEEDS(D3DXSaveTextureToFileA(path, D3DXIFF_DDS, (IDirect3DBaseTexture8 *)made, NULL));
    SUCCEEDS(D3DXCreateTextureFromFileExA(device8, path, 8, 16, D3DX_DEFAULT, 0, D3DFMT_DXT1, D3DPOOL_DEFAULT,
                                          D3DX_DEFAULT, D3DX_DEFAULT, 0, &info, NULL, &loaded));
    remove(path);

    D3DSURFACE_DESC desc;
    OK(loaded, GetLevelDesc, 1, &desc);
    assert_true(info.Width == 4 && desc.Width == 4 && desc.Height == 8 && desc.Format == D3DFMT_DXT1);
    OK(device8, SetTexture, 0, (IDirect3DBaseTexture8 *)loaded);
    assert_int_equal(rig_draw(WHITE, 0), GREEN);
    RELEASE(made);
    RELEASE(loaded);
    assert_true(FAILED(D3DXCreateTextureFromFileA(device8, path, &loaded)));
    assert_true(FAILED(D3DXCreateTexture(NULL, 1, 1, 1, 0, D3DFMT_A8R8G8B8, D3DPOOL_MANAGED, &loaded)));
}

TEST(surfaces_and_volumes_are_loaded_and_filtered) {
    const WORD red = 0xf800;
    const RECT one = {0, 0, 1, 1};
    IDirect3DSurface8 *small, *back;
    OK(device8, CreateImageSurface, 2, 2, D3DFMT_X8R8G8B8, &small);
    OK(device8, GetRenderTarget, &back);
    SUCCEEDS(D3DXLoadSurfaceFromMemory(small, NULL, NULL, &red, D3DFMT_R5G6B5, 2, NULL, &one, D3DX_FILTER_POINT, 0));
    SUCCEEDS(D3DXLoadSurfaceFromSurface(back, NULL, NULL, small, NULL, NULL, D3DX_FILTER_POINT, 0));
    assert_int_equal(rig_center(), RED);
    RELEASE(small);
    RELEASE(back);

    const D3DBOX box = {0, 0, 1, 1, 0, 1};
    IDirect3DVolumeTexture8 *texture;
    IDirect3DVolume8 *volume;
    D3DLOCKED_BOX locked;
    SUCCEEDS(D3DXCreateVolumeTexture(device8, 2, 2, 2, 0, 0, D3DFMT_A8R8G8B8, D3DPOOL_MANAGED, &texture));
    OK(texture, GetVolumeLevel, 0, &volume);
    SUCCEEDS(
        D3DXLoadVolumeFromMemory(volume, NULL, NULL, &BLUE, D3DFMT_A8R8G8B8, 4, 4, NULL, &box, D3DX_FILTER_POINT, 0));
    SUCCEEDS(D3DXFilterTexture((IDirect3DBaseTexture8 *)texture, NULL, 0, D3DX_DEFAULT));
    OK(texture, LockBox, 1, &locked, NULL, D3DLOCK_READONLY);
    assert_int_equal(*(D3DCOLOR *)locked.pBits, BLUE);
    RELEASE(volume);
    RELEASE(texture);
}

int main() {
    const CMUnitTest tests[] = {
        DEVICE_TEST(math_takes_the_types_of_direct3d_8),
        DEVICE_TEST(a_texture_is_filled_saved_and_loaded_again),
        DEVICE_TEST(surfaces_and_volumes_are_loaded_and_filtered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
