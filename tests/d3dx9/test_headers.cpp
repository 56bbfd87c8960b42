/* What rhw adds to mingw-w64's headers does what the SDK's does. */
#include <csetjmp>
#include <cstdarg>
#include <d3d11.h>
#include <d3dx9.h>

/* Programs that support both versions include both. */
#include <d3dx10.h>

extern "C" {
#include <cmocka.h>
}

static void aligned_matrices_mix_with_plain_ones(void **) {
    struct {
        char before;
        D3DXMATRIXA16 matrix;
    } holder;
    static_assert(alignof(D3DXMATRIXA16) == 16 && sizeof holder == 80, "the matrix is aligned and not padded");

    D3DXMatrixScaling(&holder.matrix, 2, 3, 4);
    D3DXMATRIXA16 product = holder.matrix * holder.matrix;
    holder.matrix = product + product;
    assert_true(holder.matrix._22 == 18);
}

static void halves_convert_both_ways(void **) {
    const D3DXVECTOR4 floats(D3DXVECTOR3(1, -2, 0.5f), 65504);
    const D3DXVECTOR4_16F halves(floats);
    assert_int_equal(halves.y.value, 0xc000);
    assert_true(D3DXVECTOR4(halves) == floats);
    assert_true(D3DXVECTOR4_16F(D3DXVECTOR3_16F(D3DXVECTOR3(1, -2, 0.5f)), D3DXFLOAT16(65504)) == halves);
}

static void planes_scale_and_measure_points(void **) {
    const D3DXVECTOR3 point(1, 2, 3);
    const D3DXPLANE plane = 4 * D3DXPLANE(0, 1, 0, 5) / 2;
    assert_true(D3DXPlaneDotCoord(&plane, &point) == 14);
    assert_true(D3DXPlaneDotNormal(&plane, &point) == 4);
}

static void views_take_what_is_left_out_from_the_texture(void **) {
    ID3D11Device *device;
    ID3D11Texture2D *texture;
    ID3D11RenderTargetView *view;
    D3D11CreateDevice(nullptr, D3D_DRIVER_TYPE_HARDWARE, nullptr, 0, nullptr, 0, D3D11_SDK_VERSION, &device, nullptr,
                      nullptr);
    const CD3D11_TEXTURE2D_DESC desc(DXGI_FORMAT_R32_FLOAT, 64, 16, 14, 6, D3D11_BIND_RENDER_TARGET);
    assert_int_equal(device->CreateTexture2D(&desc, nullptr, &texture), S_OK);

    const CD3D11_SHADER_RESOURCE_VIEW_DESC cubes(texture, D3D11_SRV_DIMENSION_TEXTURECUBEARRAY, DXGI_FORMAT_UNKNOWN, 1,
                                                 ~0u, 2);
    assert_int_equal(cubes.Format, DXGI_FORMAT_R32_FLOAT);
    assert_int_equal(cubes.TextureCubeArray.MipLevels, 5);
    assert_int_equal(cubes.TextureCubeArray.NumCubes, 2);

    const CD3D11_DEPTH_STENCIL_VIEW_DESC depth(texture, D3D11_DSV_DIMENSION_TEXTURE2DMSARRAY, DXGI_FORMAT_D32_FLOAT, 0,
                                               4);
    assert_int_equal(depth.Texture2DMSArray.FirstArraySlice, 4);
    assert_int_equal(depth.Texture2DMSArray.ArraySize, 10);

    const CD3D11_UNORDERED_ACCESS_VIEW_DESC raw(static_cast<ID3D11Buffer *>(nullptr), DXGI_FORMAT_R32_TYPELESS, 3, 7,
                                                D3D11_BUFFER_UAV_FLAG_RAW);
    assert_int_equal(raw.Buffer.NumElements, 7);
    assert_int_equal(raw.Buffer.Flags, D3D11_BUFFER_UAV_FLAG_RAW);

    const CD3D11_RENDER_TARGET_VIEW_DESC target(texture, D3D11_RTV_DIMENSION_TEXTURE2DARRAY, DXGI_FORMAT_UNKNOWN, 5);
    assert_int_equal(device->CreateRenderTargetView(texture, &target, &view), S_OK);
    assert_true(CD3D11_VIEWPORT(texture, view, 0.5f) == CD3D11_VIEWPORT(0.5f, 0, 1.5f, 1));
    view->Release();
    texture->Release();
    device->Release();
}

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(aligned_matrices_mix_with_plain_ones),
        cmocka_unit_test(halves_convert_both_ways),
        cmocka_unit_test(planes_scale_and_measure_points),
        cmocka_unit_test(views_take_what_is_left_out_from_the_texture),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
