/* Refused calls are explained in Direct3D 9's own words, and questions about what there is are not mistakes. */
#include "support/d3d9.h"
#include "support/warnings.h"

static void a_refusal_names_the_method_the_values_and_the_result(void **state) {
    (void)state;
    IDirect3DTexture9 *texture;
    warnings_listen();

    REFUSED(device, CreateTexture, 16, 16, 1, D3DUSAGE_RENDERTARGET | D3DUSAGE_AUTOGENMIPMAP, D3DFMT_DXT1,
            D3DPOOL_DEFAULT, &texture, NULL);
    assert_string_equal(warnings_take(), "CreateTexture: D3DFMT_DXT1 is not supported for D3DRTYPE_TEXTURE with usage "
                                         "D3DUSAGE_RENDERTARGET | D3DUSAGE_AUTOGENMIPMAP (D3DERR_INVALIDCALL)");
    REFUSED(device, CreateTexture, 16, 16, 1, 0, (D3DFORMAT)0x1234, D3DPOOL_DEFAULT, &texture, NULL);
    assert_string_equal(warnings_take(), "CreateTexture: the format 0x1234 is not supported (D3DERR_INVALIDCALL)");
    REFUSED(device, SetTransform, D3DTS_VIEW, NULL);
    assert_string_equal(warnings_take(), "SetTransform: pMatrix is null (D3DERR_INVALIDCALL)");
    REFUSED(device, SetPixelShaderConstantF, 224, (float[4]){0}, 1);
    assert_non_null(strstr(warnings_take(), "SetPixelShaderConstantF: 1 constants from register 224"));
}

static void the_method_that_the_program_called_is_named(void **state) {
    (void)state;
    IDirect3DSurface9 *surface;
    warnings_listen();

    REFUSED(device, CreateOffscreenPlainSurface, 16, 16, D3DFMT_A8R8G8B8, D3DPOOL_MANAGED, &surface, NULL);
    assert_string_equal(warnings_take(), "CreateOffscreenPlainSurface: a plain surface cannot be in D3DPOOL_MANAGED "
                                         "(D3DERR_INVALIDCALL)");
    REFUSED(device, EndScene);
    assert_string_equal(warnings_take(), "EndScene: no scene has begun (D3DERR_INVALIDCALL)");
}

static void probes_of_the_adapter_are_quiet(void **state) {
    (void)state;
    IDirect3D9 *direct3d;
    OK(device, GetDirect3D, &direct3d);
    warnings_listen();

    REFUSED(direct3d, GetAdapterIdentifier, 1, 0, &(D3DADAPTER_IDENTIFIER9){0});
    REFUSED(direct3d, GetDeviceCaps, 0, (D3DDEVTYPE)9, &(D3DCAPS9){0});
    REFUSED(direct3d, CheckDeviceFormat, 0, D3DDEVTYPE_HAL, D3DFMT_UNKNOWN, 0, D3DRTYPE_TEXTURE, D3DFMT_DXT1);
    REFUSED(direct3d, CheckDeviceMultiSampleType, 0, D3DDEVTYPE_HAL, D3DFMT_UNKNOWN, TRUE, D3DMULTISAMPLE_NONE, NULL);
    REFUSED(direct3d, EnumAdapterModes, 0, D3DFMT_X8R8G8B8, 9999, &(D3DDISPLAYMODE){0});
    assert_string_equal(warnings_take(), "");

    IDirect3DDevice9 *second;
    D3DPRESENT_PARAMETERS parameters = fixture_parameters();
    REFUSED(direct3d, CreateDevice, 1, D3DDEVTYPE_HAL, NULL, D3DCREATE_HARDWARE_VERTEXPROCESSING, &parameters, &second);
    assert_string_equal(warnings_take(), "CreateDevice: there is only adapter 0 (D3DERR_INVALIDCALL)");
    RELEASE(direct3d);
}

static void enumerating_until_failure_is_quiet(void **state) {
    (void)state;
    IDirect3DTexture9 *texture;
    IDirect3DSurface9 *surface;
    void *other;
    OK(device, CreateTexture, 4, 4, 0, 0, D3DFMT_A8R8G8B8, D3DPOOL_MANAGED, &texture, NULL);
    warnings_listen();

    REFUSED(texture, GetSurfaceLevel, 3, &surface);
    REFUSED(device, GetRenderTarget, 4, &surface);
    REFUSED(device, GetBackBuffer, 0, 1, D3DBACKBUFFER_TYPE_MONO, &surface);
    REFUSED(device, GetSwapChain, 1, (void *)&other);
    REFUSED(device, GetStreamSource, 16, (void *)&other, NULL, NULL);
    REFUSED(device, GetRenderState, 256, &(DWORD){0});
    GIVES(D3DERR_NOTAVAILABLE, device, CreateQuery, D3DQUERYTYPE_VCACHE, NULL);
    GIVES(E_NOINTERFACE, device, QueryInterface, &IID_IDirect3DDevice9Ex, &other);
    GIVES(D3DERR_NOTFOUND, texture, GetPrivateData, &IID_IUnknown, NULL, &(DWORD){0});
    assert_string_equal(warnings_take(), "");

    REFUSED(texture, GetSurfaceLevel, 7, &surface);
    assert_non_null(strstr(warnings_take(), "GetSurfaceLevel: the texture has no level 7"));
    RELEASE(texture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(a_refusal_names_the_method_the_values_and_the_result),
        DEVICE_TEST(the_method_that_the_program_called_is_named),
        DEVICE_TEST(probes_of_the_adapter_are_quiet),
        DEVICE_TEST(enumerating_until_failure_is_quiet),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
