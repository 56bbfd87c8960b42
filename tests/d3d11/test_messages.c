/* Refused calls are explained in Direct3D 11's own words, and questions about what there is are not mistakes. */
#include "rig.h"
#include "base/missing.h"
#include "support/warnings.h"
#include <dxgi1_5.h>

static void a_refusal_names_the_method_the_values_and_the_result(IGNORED void **state) {
    D3D11_TEXTURE2D_DESC desc = rig_texture_desc(DXGI_FORMAT_BC1_UNORM, D3D11_BIND_RENDER_TARGET);
    ID3D11Texture2D *texture;
    warnings_listen();

    GIVES(E_INVALIDARG, gpu, CreateTexture2D, &desc, NULL, &texture);
    assert_string_equal(warnings_take(),
                        "CreateTexture2D: a texture of 16 by 16 in DXGI_FORMAT_BC1_UNORM with BindFlags "
                        "D3D11_BIND_RENDER_TARGET is refused: its format does not allow its dimension or its "
                        "BindFlags (E_INVALIDARG)");
    GIVES(E_INVALIDARG, gpu, CreateTexture2D, NULL, NULL, &texture);
    assert_string_equal(warnings_take(), "CreateTexture2D: pDesc is null (E_INVALIDARG)");
    DO(GSSetSamplers, 16, 1, (ID3D11SamplerState *[]){NULL});
    assert_string_equal(warnings_take(), "GSSetSamplers: a stage has 16 slots");
    DO(DrawIndexed, 3, 0, 0);
    assert_string_equal(warnings_take(), "DrawIndexed: there is no index buffer, so all indices are 0");
}

static void a_shader_is_told_which_level_it_needs(IGNORED void **state) {
    ID3DBlob *code =
        rig_compile("RWBuffer<uint> b : register(u8); [numthreads(1, 1, 1)] void main() { b[0] = 1; }", "cs_5_0");
    ID3D11ComputeShader *shader;

    GIVES(E_INVALIDARG, gpu, CreateComputeShader, CALL(code, GetBufferPointer), CALL(code, GetBufferSize), NULL,
          &shader);
    assert_logged("CreateComputeShader: a shader is refused: a register above u7 needs D3D_FEATURE_LEVEL_11_1");
}

static void creating_with_a_null_result_is_quiet(IGNORED void **state) {
    D3D11_TEXTURE2D_DESC desc = rig_texture_desc(DXGI_FORMAT_BC1_UNORM, D3D11_BIND_RENDER_TARGET);
    warnings_listen();

    GIVES(E_INVALIDARG, gpu, CreateTexture2D, &desc, NULL, NULL);
    GIVES(E_INVALIDARG, gpu, CreateDepthStencilView, canvas, NULL, NULL);
    GIVES(E_INVALIDARG, gpu, CreateVertexShader, "junk", 4, NULL, NULL);
    GIVES(E_INVALIDARG, gpu, CreateSamplerState, &(D3D11_SAMPLER_DESC){0}, NULL);
    assert_string_equal(warnings_take(), "");

    DO(End, NULL);
    assert_string_equal(warnings_take(), "End needs a query");
}

static void probes_are_quiet(IGNORED void **state) {
    const D3D_FEATURE_LEVEL level = D3D_FEATURE_LEVEL_12_0;
    void *object;
    UINT answer;
    IDXGIFactory5 *factory;
    assert_int_equal(CreateDXGIFactory1(&IID_IDXGIFactory5, (void **)&factory), S_OK);
    rig_keep(factory);
    warnings_listen();

    assert_true(FAILED(D3D11CreateDevice(NULL, D3D_DRIVER_TYPE_HARDWARE, NULL, 0, &level, 1, D3D11_SDK_VERSION,
                                         (void *)&object, NULL, NULL)));
    GIVES(E_INVALIDARG, gpu, CheckFeatureSupport, (D3D11_FEATURE)99, &answer, sizeof answer);
    GIVES(E_INVALIDARG, gpu, CheckMultisampleQualityLevels, (DXGI_FORMAT)999, 4, &answer);
    GIVES(E_FAIL, gpu, CheckFormatSupport, DXGI_FORMAT_NV11, &answer);
    GIVES(E_INVALIDARG, gpu, CreateQuery, &(D3D11_QUERY_DESC){.Query = (D3D11_QUERY)99}, (void *)&object);
    GIVES(E_INVALIDARG, gpu, CreateCounter, &(D3D11_COUNTER_DESC){0}, (void *)&object);
    GIVES(E_NOINTERFACE, gpu, QueryInterface, &IID_IDXGIOutput, &object);
    GIVES(DXGI_ERROR_NOT_FOUND, gpu, GetPrivateData, &IID_IUnknown, &answer, NULL);
    GIVES(DXGI_ERROR_NOT_FOUND, factory, EnumAdapters, 1, (void *)&object);
    GIVES(DXGI_ERROR_INVALID_CALL, factory, CheckFeatureSupport, (DXGI_FEATURE)9, &answer, sizeof answer);
    assert_string_equal(warnings_take(), "");
}

/* The exports through which Wine's and Windows' Direct3D 10 ask for a device. No header declares them. */
HRESULT WINAPI DXGID3D10CreateDevice(WORDS_7);
HRESULT WINAPI D3D11CoreCreateDevice(WORDS_10);

static void another_direct3d_10_is_told_which_dlls_to_use(IGNORED void **state) {
    assert_int_equal(DXGID3D10CreateDevice(0, 0, 0, 0, 0, 0, 0), DXGI_ERROR_UNSUPPORTED);
    assert_logged("rhw's d3d10core.dll");
    assert_int_equal(D3D11CoreCreateDevice(0, 0, 0, 0, 0, 0, 0, 0, 0, 0), E_NOTIMPL);
    assert_logged("rhw's d3d10.dll");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_refusal_names_the_method_the_values_and_the_result),
        RIG_TEST(creating_with_a_null_result_is_quiet),
        RIG_TEST(a_shader_is_told_which_level_it_needs),
        RIG_TEST(probes_are_quiet),
        RIG_TEST(another_direct3d_10_is_told_which_dlls_to_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
