/* Making objects: what is refused and why, who keeps whom alive, and running out of memory. */
#include "base/memory.h"
#include "rig.h"
#include <pthread.h>

static ULONG references(void *object) {
    com_retain(object);
    return CALL((IUnknown *)object, Release);
}

static void the_first_level_on_offer_is_chosen(IGNORED void **state) {
    D3D_FEATURE_LEVEL levels[] = {D3D_FEATURE_LEVEL_12_0, D3D_FEATURE_LEVEL_9_3, D3D_FEATURE_LEVEL_11_0}, level;
    for (D3D_DRIVER_TYPE type = D3D_DRIVER_TYPE_HARDWARE; type <= D3D_DRIVER_TYPE_WARP; type++) {
        assert_int_equal(D3D11CreateDevice(NULL, type, NULL, 0, levels, 3, D3D11_SDK_VERSION, NULL, &level, NULL),
                         S_FALSE);
        assert_int_equal(level, D3D_FEATURE_LEVEL_9_3);
    }
    assert_true(D3D11CreateDevice(NULL, D3D_DRIVER_TYPE_WARP, NULL, 0, levels, 1, D3D11_SDK_VERSION, NULL, &level,
                                  NULL) == DXGI_ERROR_UNSUPPORTED);
    assert_logged("above D3D_FEATURE_LEVEL_11_1");
}

static void a_binding_keeps_a_view_and_its_texture(IGNORED void **state) {
    ULONG before = references(gpu);
    D3D11_TEXTURE2D_DESC desc = rig_texture_desc(DXGI_FORMAT_R8_UNORM, D3D11_BIND_SHADER_RESOURCE);
    ID3D11Resource *texture, *found;
    ID3D11ShaderResourceView *view, *bound;
    OK(gpu, CreateTexture2D, &desc, NULL, (void *)&texture);
    OK(gpu, CreateShaderResourceView, texture, NULL, &view);
    DO(HSSetShaderResources, 127, 1, &view);
    GIVES(0, texture, Release);
    GIVES(0, view, Release);
    assert_int_equal(references(gpu), before);
    DO(HSGetShaderResources, 127, 1, &bound);
    CALL(bound, GetResource, &found);
    assert_ptr_equal(found, texture);
    assert_int_equal(references(gpu), before + 2);
    com_release(found);
    com_release(bound);
}

static void private_data_keeps_an_interface(IGNORED void **state) {
    ID3D11Buffer *buffer = rig_buffer(0, 0, 0, NULL, 4);
    IDXGIResource *same;
    OK(buffer, SetPrivateDataInterface, &IID_IUnknown, (IUnknown *)canvas_view);
    assert_int_equal(references(canvas_view), 2);
    OK(buffer, QueryInterface, &IID_IDXGIResource, (void **)&same);
    OK(same, SetPrivateData, &IID_IUnknown, 3, "ab");
    assert_int_equal(references(canvas_view), 1);
    char text[8];
    UINT size = 2;
    GIVES(DXGI_ERROR_MORE_DATA, buffer, GetPrivateData, &IID_IUnknown, &size, text);
    OK(buffer, GetPrivateData, &IID_IUnknown, &size, text);
    assert_string_equal(text, "ab");
    com_release(same);
}

static void wrong_textures_are_refused_with_a_reason(IGNORED void **state) {
    enum { READ = D3D11_BIND_SHADER_RESOURCE, RGBA = DXGI_FORMAT_R8G8B8A8_UNORM };
    static const struct {
        UINT width, levels, format, samples, usage, bind, misc;
        const char *reason;
    } cases[] = {{0, 1, RGBA, 1, 0, READ, 0, "empty"},
                 {16385, 1, RGBA, 1, 0, READ, 0, "too large"},
                 {16, 6, RGBA, 1, 0, READ, 0, "too many MipLevels"},
                 {18, 1, DXGI_FORMAT_BC7_UNORM, 1, 0, READ, 0, "whole blocks"},
                 {16, 1, DXGI_FORMAT_D32_FLOAT, 1, 0, READ, 0, "format"},
                 {16, 1, 9999, 1, 0, READ, 0, "format"},
                 {16, 1, RGBA, 3, 0, READ, 0, "samples"},
                 {16, 1, RGBA, 1, D3D11_USAGE_IMMUTABLE, READ, 0, "needs pInitialData"},
                 {16, 1, RGBA, 1, 0, READ, D3D11_RESOURCE_MISC_TEXTURECUBE, "six square faces"},
                 {16, 1, RGBA, 1, 0, READ, D3D11_RESOURCE_MISC_GDI_COMPATIBLE, "GDI"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        D3D11_TEXTURE2D_DESC desc = {cases[i].width,        SIDE,           cases[i].levels, 1, cases[i].format,
                                     {cases[i].samples, 0}, cases[i].usage, cases[i].bind,   0, cases[i].misc};
        ID3D11Texture2D *texture = (void *)&desc;
        GIVES(E_INVALIDARG, gpu, CreateTexture2D, &desc, NULL, &texture);
        assert_null(texture);
        assert_logged(cases[i].reason);
    }
}

static void a_view_s_open_counts_are_filled_in(IGNORED void **state) {
    D3D11_TEXTURE2D_DESC desc = rig_texture_desc(DXGI_FORMAT_R16G16_TYPELESS, D3D11_BIND_SHADER_RESOURCE);
    desc.MipLevels = 0, desc.ArraySize = 20, desc.MiscFlags = D3D11_RESOURCE_MISC_TEXTURECUBE;
    D3D11_SHADER_RESOURCE_VIEW_DESC wanted = {DXGI_FORMAT_R16G16_SNORM, D3D11_SRV_DIMENSION_TEXTURECUBEARRAY,
                                              .TextureCubeArray = {2, ~0u, 6, ~0u}};
    ID3D11Resource *texture;
    ID3D11ShaderResourceView *view;
    MAKE(Texture2D, &texture, &desc, NULL);
    MAKE(ShaderResourceView, &view, texture, &wanted);
    CALL(view, GetDesc, &wanted);
    assert_memory_equal(&wanted.TextureCubeArray, ((UINT[]){2, 3, 6, 2}), 4 * sizeof(UINT));
    GIVES(S_FALSE, gpu, CreateShaderResourceView, texture, &wanted, NULL);
    wanted.TextureCubeArray.NumCubes = 3;
    GIVES(E_INVALIDARG, gpu, CreateShaderResourceView, texture, &wanted, NULL);
    assert_logged("layers");
    GIVES(E_INVALIDARG, gpu, CreateShaderResourceView, texture, NULL, NULL);
    assert_logged("format");
}

static void wrong_shaders_and_layouts_are_refused(IGNORED void **state) {
    ID3DBlob *code =
        rig_compile("float4 main(float4 p : POSITION, float4 c : COLOR1) : SV_Position { return p + c; }", "vs_5_0");
    uint8_t *bytes = CALL(code, GetBufferPointer);
    size_t size = CALL(code, GetBufferSize);
    D3D11_INPUT_ELEMENT_DESC elements[] = {{.SemanticName = "position", .Format = DXGI_FORMAT_R32_FLOAT},
                                           {.SemanticName = "COLOR", .Format = DXGI_FORMAT_R8_UNORM}};
    GIVES(E_INVALIDARG, gpu, CreateInputLayout, elements, 2, bytes, size, NULL);
    assert_logged("COLOR1");
    GIVES(E_INVALIDARG, gpu, CreatePixelShader, bytes, size, NULL, NULL);
    assert_logged("another stage");
    for (size_t cut = 0; cut < size; cut++) GIVES(E_INVALIDARG, gpu, CreateVertexShader, bytes, cut, NULL, NULL);
    bytes[size - 1] ^= 1;
    GIVES(E_INVALIDARG, gpu, CreateVertexShader, bytes, size, NULL, NULL);
    assert_logged("checksum");
}

static void states_with_one_effect_are_one_object(IGNORED void **state) {
    D3D11_DEPTH_STENCIL_DESC desc = {.DepthFunc = D3D11_COMPARISON_GREATER};
    void *first, *second, *third;
    MAKE(DepthStencilState, &first, &desc);
    desc.DepthFunc = D3D11_COMPARISON_EQUAL;
    MAKE(DepthStencilState, &second, &desc);
    desc.DepthEnable = TRUE;
    MAKE(DepthStencilState, &third, &desc);
    assert_ptr_equal(first, second);
    assert_ptr_not_equal(first, third);
}

static void *make_and_release(void *failures) {
    D3D11_RASTERIZER_DESC rasterizer = {.FillMode = D3D11_FILL_SOLID, .CullMode = D3D11_CULL_NONE};
    D3D11_BUFFER_DESC desc = {.ByteWidth = 64, .BindFlags = D3D11_BIND_VERTEX_BUFFER};
    for (int i = 0; i < 2000; i++) {
        void *objects[2];
        *(int *)failures += FAILED(CALL(gpu, CreateRasterizerState, &rasterizer, (void *)&objects[0]));
        *(int *)failures += FAILED(CALL(gpu, CreateBuffer, &desc, NULL, (void *)&objects[1]));
        com_release(objects[0]);
        com_release(objects[1]);
    }
    return NULL;
}

static void threads_make_objects_while_one_draws(IGNORED void **state) {
    pthread_t threads[2];
    int failures[2] = {0};
    rig_set_color(context, GREEN);
    for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, make_and_release, &failures[i]);
    for (int i = 0; i < 200; i++) DO(Draw, 3, 0), DO(Flush);
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
    assert_int_equal(failures[0] + failures[1], 0);
    assert_int_equal(rig_pixel(canvas, 3, 3), GREEN);
}

/* Creates most kinds of object, draws through a command list, and presents. Returns the first failure. */
static HRESULT run_program(const void *bytes, size_t size, void **objects) {
#define STEP(...) \
    if (FAILED(status = (__VA_ARGS__))) return status
    DXGI_SWAP_CHAIN_DESC desc = {.BufferDesc = {8, 8, .Format = DXGI_FORMAT_R8G8B8A8_UNORM},
                                 .SampleDesc.Count = 1,
                                 .BufferUsage = DXGI_USAGE_RENDER_TARGET_OUTPUT,
                                 .BufferCount = 2,
                                 .Windowed = TRUE,
                                 .SwapEffect = DXGI_SWAP_EFFECT_FLIP_SEQUENTIAL};
    HRESULT status;
    STEP(D3D11CreateDeviceAndSwapChain(NULL, D3D_DRIVER_TYPE_HARDWARE, NULL, 0, NULL, 0, D3D11_SDK_VERSION, &desc,
                                       (void *)&objects[0], (void *)&objects[1], NULL, (void *)&objects[2]));
    ID3D11Device *own = objects[1];
    STEP(CALL((IDXGISwapChain *)objects[0], GetBuffer, 0, &IID_ID3D11Resource, &objects[3]));
    STEP(CALL(own, CreateRenderTargetView, objects[3], NULL, (void *)&objects[4]));
    STEP(CALL(own, CreateVertexShader, bytes, size, NULL, (void *)&objects[5]));
    STEP(CALL(own, CreateDepthStencilState, &(D3D11_DEPTH_STENCIL_DESC){0}, (void *)&objects[6]));
    STEP(CALL(own, CreateQuery, &(D3D11_QUERY_DESC){0}, (void *)&objects[7]));
    STEP(CALL(own, CreateDeferredContext, 0, (void *)&objects[8]));
    ID3D11DeviceContext *deferred = objects[8];
    CALL(deferred, OMSetRenderTargets, 1, (void *)&objects[4], NULL);
    CALL(deferred, VSSetShader, objects[5], NULL, 0);
    CALL(deferred, IASetPrimitiveTopology, D3D11_PRIMITIVE_TOPOLOGY_POINTLIST);
    CALL(deferred, RSSetViewports, 1, &(D3D11_VIEWPORT){0, 0, 8, 8, 0, 1});
    CALL(deferred, Draw, 4, 0);
    CALL(deferred, End, objects[7]);
    STEP(CALL(deferred, FinishCommandList, FALSE, (void *)&objects[9]));
    CALL((ID3D11DeviceContext *)objects[2], ExecuteCommandList, objects[9], FALSE);
    return CALL((IDXGISwapChain *)objects[0], Present, 0, 0);
}

static void any_allocation_may_fail(IGNORED void **state) {
    ID3DBlob *code = rig_compile("static const float4 t[2] = { float4(0, 0, 0, 1), float4(1, 0, 0, 2) };\n"
                                 "float4 main(uint i : SV_VertexID) : SV_Position { return t[i % 2]; }",
                                 "vs_4_0");
    size_t failures = 0;
    for (size_t nth = 1, left = 0; !left; nth++) {
        void *objects[10] = {0};
        memory_fail_nth(nth);
        HRESULT status = run_program(CALL(code, GetBufferPointer), CALL(code, GetBufferSize), objects);
        for (size_t i = 0; i < COUNT_OF(objects); i++) com_release(objects[i]);
        left = memory_fail_nth(0);
        assert_true(status == S_OK || (status == E_OUTOFMEMORY && !left));
        failures += FAILED(status);
    }
    assert_true(failures > 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(the_first_level_on_offer_is_chosen),
        RIG_TEST(a_binding_keeps_a_view_and_its_texture),
        RIG_TEST(private_data_keeps_an_interface),
        RIG_TEST(wrong_textures_are_refused_with_a_reason),
        RIG_TEST(a_view_s_open_counts_are_filled_in),
        RIG_TEST(wrong_shaders_and_layouts_are_refused),
        RIG_TEST(states_with_one_effect_are_one_object),
        RIG_TEST(threads_make_objects_while_one_draws),
        RIG_TEST(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
