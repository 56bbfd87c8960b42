/* The adapter: its identity, its modes, and that CheckDeviceFormat agrees with the Create methods. */
#include "base/settings.h"
#include "d3d9/objects.h"
#include "format/d3d9.h"
#include <stdlib.h>

/* Adds no reference: the device keeps the result alive. */
static IDirect3D9 *direct3d(void) {
    IDirect3D9 *result;
    OK(device, GetDirect3D, &result);
    RELEASE(result);
    return result;
}

TEST(identity_follows_the_settings) {
    setenv("RHW_VENDOR_ID", "0x10de", 1);
    setenv("RHW_DEVICE_ID", "0x0290", 1);
    setenv("RHW_ADAPTER", "Some card", 1);
    settings_reload();
    D3DADAPTER_IDENTIFIER9 identity;
    OK(direct3d(), GetAdapterIdentifier, 0, 0, &identity);
    assert_int_equal(identity.VendorId, 0x10de);
    assert_int_equal(identity.DeviceId, 0x290);
    assert_string_equal(identity.Description, "Some card");
    REFUSED(direct3d(), GetAdapterIdentifier, 1, 0, &identity);
}

TEST(listed_modes_go_full_screen_and_others_do_not) {
    UINT count = CALL(direct3d(), GetAdapterModeCount, 0, D3DFMT_R5G6B5);
    D3DDISPLAYMODE mode, current;
    assert_true(count > 1);
    assert_int_equal(CALL(direct3d(), GetAdapterModeCount, 0, D3DFMT_A8R8G8B8), 0);
    REFUSED(direct3d(), EnumAdapterModes, 0, D3DFMT_R5G6B5, count, &mode);
    OK(direct3d(), EnumAdapterModes, 0, D3DFMT_R5G6B5, 0, &mode);
    D3DPRESENT_PARAMETERS parameters = {mode.Width, mode.Height, mode.Format, .SwapEffect = D3DSWAPEFFECT_FLIP};
    OK(device, Reset, &parameters);
    OK(device, GetDisplayMode, 0, &current);
    assert_memory_equal(&current, &mode, sizeof mode);
    OK(direct3d(), GetAdapterDisplayMode, 0, &current);
    assert_memory_equal(&current, &mode, sizeof mode);
    parameters.BackBufferWidth++;
    REFUSED(device, Reset, &parameters);
    parameters.Windowed = TRUE;
    OK(device, Reset, &parameters);
    OK(device, GetDisplayMode, 0, &current);
    assert_int_equal(current.Format, D3DFMT_X8R8G8B8);
}

static HRESULT try_to_create(D3DRESOURCETYPE type, DWORD usage, D3DFORMAT format) {
    IUnknown *object = NULL;
    void *result = &object;
    HRESULT status;
    if (type == D3DRTYPE_TEXTURE)
        status = CALL(device, CreateTexture, 8, 8, 0, usage, format, D3DPOOL_DEFAULT, result, NULL);
    else if (type == D3DRTYPE_CUBETEXTURE)
        status = CALL(device, CreateCubeTexture, 8, 0, usage, format, D3DPOOL_DEFAULT, result, NULL);
    else if (type == D3DRTYPE_VOLUMETEXTURE)
        status = CALL(device, CreateVolumeTexture, 8, 8, 8, 0, usage, format, D3DPOOL_DEFAULT, result, NULL);
    else if (usage == D3DUSAGE_RENDERTARGET)
        status = CALL(device, CreateRenderTarget, 8, 8, format, 0, 0, FALSE, result, NULL);
    else if (usage == D3DUSAGE_DEPTHSTENCIL)
        status = CALL(device, CreateDepthStencilSurface, 8, 8, format, 0, 0, FALSE, result, NULL);
    else
        status = CALL(device, CreateOffscreenPlainSurface, 8, 8, format, D3DPOOL_DEFAULT, result, NULL);
    if (object) RELEASE(object);
    return status;
}

static uint32_t count_agreed_uses(D3DFORMAT format) {
    static const D3DRESOURCETYPE types[] = {D3DRTYPE_SURFACE, D3DRTYPE_TEXTURE, D3DRTYPE_CUBETEXTURE,
                                            D3DRTYPE_VOLUMETEXTURE};
    static const DWORD usages[] = {0, D3DUSAGE_RENDERTARGET, D3DUSAGE_DEPTHSTENCIL};
    uint32_t count = 0;
    for (size_t t = 0; t < COUNT_OF(types); t++) {
        for (size_t u = 0; u < COUNT_OF(usages); u++) {
            HRESULT said =
                CALL(direct3d(), CheckDeviceFormat, 0, D3DDEVTYPE_HAL, D3DFMT_X8R8G8B8, usages[u], types[t], format);
            if (SUCCEEDED(said) != SUCCEEDED(try_to_create(types[t], usages[u], format)))
                fail_msg("format %#x, type %d, usage %#x", format, types[t], usages[u]);
            count += SUCCEEDED(said);
        }
    }
    return count;
}

TEST(format_checks_agree_with_creation) {
    static const char codes[][5] = {"DXT1", "DXT2", "DXT3", "DXT4", "DXT5", "ATI1", "ATI2", "YUY2",
                                    "UYVY", "YV12", "NV12", "INTZ", "DF16", "DF24", "NULL"};
    uint32_t numbered = 0;
    for (D3DFORMAT format = 0; format < 128; format++) numbered += count_agreed_uses(format) > 0;
    assert_true(numbered >= 40);
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        assert_true(count_agreed_uses(MAKEFOURCC(codes[i][0], codes[i][1], codes[i][2], codes[i][3])));
}

TEST(queries_of_usage_depend_on_the_format) {
    static const struct {
        DWORD usage;
        D3DFORMAT format;
        HRESULT result;
    } cases[] = {
        {D3DUSAGE_QUERY_SRGBREAD, D3DFMT_DXT1, D3D_OK},
        {D3DUSAGE_QUERY_SRGBREAD, D3DFMT_R32F, D3DERR_NOTAVAILABLE},
        {D3DUSAGE_QUERY_SRGBWRITE, D3DFMT_DXT1, D3DERR_NOTAVAILABLE},
        {D3DUSAGE_QUERY_LEGACYBUMPMAP, D3DFMT_V8U8, D3D_OK},
        {D3DUSAGE_QUERY_LEGACYBUMPMAP, D3DFMT_L8, D3DERR_NOTAVAILABLE},
        {D3DUSAGE_AUTOGENMIPMAP, D3DFMT_A16B16G16R16F, D3D_OK},
        {D3DUSAGE_AUTOGENMIPMAP, D3DFMT_DXT5, D3DOK_NOAUTOGEN},
        {D3DUSAGE_AUTOGENMIPMAP, D3DFMT_A1R5G5B5, D3DOK_NOAUTOGEN},
        {D3DUSAGE_DMAP, D3DFMT_L8, D3DERR_NOTAVAILABLE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        GIVES(cases[i].result, direct3d(), CheckDeviceFormat, 0, D3DDEVTYPE_HAL, D3DFMT_X8R8G8B8, cases[i].usage,
              D3DRTYPE_TEXTURE, cases[i].format);
}

TEST(multisample_checks_agree_with_creation) {
    for (D3DMULTISAMPLE_TYPE type = D3DMULTISAMPLE_NONMASKABLE; type <= D3DMULTISAMPLE_16_SAMPLES; type++) {
        DWORD qualities;
        IDirect3DSurface9 *surface;
        HRESULT said =
            CALL(direct3d(), CheckDeviceMultiSampleType, 0, D3DDEVTYPE_HAL, D3DFMT_D24S8, TRUE, type, &qualities);
        assert_int_equal(SUCCEEDED(said), type == 1 || type == 2 || type == 4);
        REFUSED(device, CreateDepthStencilSurface, 8, 8, D3DFMT_D24S8, type, FAILED(said) ? 0 : qualities, FALSE,
                &surface, NULL);
        if (FAILED(said)) continue;
        OK(device, CreateDepthStencilSurface, 8, 8, D3DFMT_D24S8, type, qualities - 1, FALSE, &surface, NULL);
        RELEASE(surface);
    }
}

TEST(bad_devices_are_refused) {
    IDirect3DDevice9 *other = device;
    D3DPRESENT_PARAMETERS good = fixture_parameters(), bad[] = {good, good, good, good, good, good};
    bad[0].SwapEffect = 0;
    bad[1].BackBufferCount = 4;
    bad[2].BackBufferFormat = D3DFMT_DXT1;
    bad[3].PresentationInterval = 3;
    bad[4].BackBufferWidth = 0;
    bad[5].BackBufferHeight = 1 << 20;
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        REFUSED(direct3d(), CreateDevice, 0, D3DDEVTYPE_HAL, NULL, D3DCREATE_MIXED_VERTEXPROCESSING, &bad[i], &other);
    REFUSED(direct3d(), CreateDevice, 0, D3DDEVTYPE_HAL, NULL, 0, &good, &other);
    assert_null(other);
    assert_int_equal(REFERENCES(direct3d()), 1);
}

TEST(profiler_events_nest) {
    assert_int_equal(D3DPERF_BeginEvent(0, L"outer"), 0);
    assert_int_equal(D3DPERF_BeginEvent(0, L"inner"), 1);
    assert_int_equal(D3DPERF_EndEvent(), 1);
    assert_int_equal(D3DPERF_EndEvent(), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(identity_follows_the_settings),
        DEVICE_TEST(listed_modes_go_full_screen_and_others_do_not),
        DEVICE_TEST(format_checks_agree_with_creation),
        DEVICE_TEST(queries_of_usage_depend_on_the_format),
        DEVICE_TEST(multisample_checks_agree_with_creation),
        DEVICE_TEST(bad_devices_are_refused),
        DEVICE_TEST(profiler_events_nest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
