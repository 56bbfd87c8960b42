/* Every interface of every object of Direct3D, DXGI and the compiler has all its methods. */
#include "com/vtables.h"
#include <d3d11_4.h>
#include <d3dcompiler.h>
#include <dxgi1_6.h>

#define INTERFACE_ENTRY(name) {&IID_##name, sizeof(name##Vtbl), #name}
static const struct {
    const IID *iid;
    size_t size;
    const char *name;
} interfaces[] = {
    INTERFACE_ENTRY(IDirect3D9),
    INTERFACE_ENTRY(IDirect3D9Ex),
    INTERFACE_ENTRY(IDirect3DDevice9),
    INTERFACE_ENTRY(IDirect3DDevice9Ex),
    INTERFACE_ENTRY(IDirect3DSwapChain9),
    INTERFACE_ENTRY(IDirect3DSwapChain9Ex),
    INTERFACE_ENTRY(IDirect3DResource9),
    INTERFACE_ENTRY(IDirect3DBaseTexture9),
    INTERFACE_ENTRY(IDirect3DTexture9),
    INTERFACE_ENTRY(IDirect3DCubeTexture9),
    INTERFACE_ENTRY(IDirect3DVolumeTexture9),
    INTERFACE_ENTRY(IDirect3DSurface9),
    INTERFACE_ENTRY(IDirect3DVolume9),
    INTERFACE_ENTRY(IDirect3DVertexBuffer9),
    INTERFACE_ENTRY(IDirect3DIndexBuffer9),
    INTERFACE_ENTRY(IDirect3DVertexDeclaration9),
    INTERFACE_ENTRY(IDirect3DVertexShader9),
    INTERFACE_ENTRY(IDirect3DPixelShader9),
    INTERFACE_ENTRY(IDirect3DStateBlock9),
    INTERFACE_ENTRY(IDirect3DQuery9),
    INTERFACE_ENTRY(ID3D10Asynchronous),
    INTERFACE_ENTRY(ID3D10BlendState1),
    INTERFACE_ENTRY(ID3D10Buffer),
    INTERFACE_ENTRY(ID3D10Debug),
    INTERFACE_ENTRY(ID3D10DepthStencilState),
    INTERFACE_ENTRY(ID3D10DepthStencilView),
    INTERFACE_ENTRY(ID3D10Device1),
    INTERFACE_ENTRY(ID3D10InfoQueue),
    INTERFACE_ENTRY(ID3D10InputLayout),
    INTERFACE_ENTRY(ID3D10Predicate),
    INTERFACE_ENTRY(ID3D10RasterizerState),
    INTERFACE_ENTRY(ID3D10RenderTargetView),
    INTERFACE_ENTRY(ID3D10SamplerState),
    INTERFACE_ENTRY(ID3D10ShaderResourceView1),
    INTERFACE_ENTRY(ID3D10Texture1D),
    INTERFACE_ENTRY(ID3D10Texture2D),
    INTERFACE_ENTRY(ID3D10Texture3D),
    INTERFACE_ENTRY(ID3D10VertexShader),
    INTERFACE_ENTRY(ID3D11Asynchronous),
    INTERFACE_ENTRY(ID3D11BlendState),
    INTERFACE_ENTRY(ID3D11BlendState1),
    INTERFACE_ENTRY(ID3D11ClassLinkage),
    INTERFACE_ENTRY(ID3D11CommandList),
    INTERFACE_ENTRY(ID3D11Debug),
    INTERFACE_ENTRY(ID3D11DepthStencilState),
    INTERFACE_ENTRY(ID3D11Device),
    INTERFACE_ENTRY(ID3D11Device1),
    INTERFACE_ENTRY(ID3D11Device5),
    INTERFACE_ENTRY(ID3D11DeviceChild),
    INTERFACE_ENTRY(ID3D11DeviceContext),
    INTERFACE_ENTRY(ID3D11DeviceContext1),
    INTERFACE_ENTRY(ID3D11DeviceContext4),
    INTERFACE_ENTRY(ID3D11Fence),
    INTERFACE_ENTRY(ID3D11InfoQueue),
    INTERFACE_ENTRY(ID3D11InputLayout),
    INTERFACE_ENTRY(ID3D11Multithread),
    INTERFACE_ENTRY(ID3D11Predicate),
    INTERFACE_ENTRY(ID3D11Query),
    INTERFACE_ENTRY(ID3D11Query1),
    INTERFACE_ENTRY(ID3D11RasterizerState),
    INTERFACE_ENTRY(ID3D11RasterizerState1),
    INTERFACE_ENTRY(ID3D11RasterizerState2),
    INTERFACE_ENTRY(ID3D11RenderTargetView1),
    INTERFACE_ENTRY(ID3D11Resource),
    INTERFACE_ENTRY(ID3D11SamplerState),
    INTERFACE_ENTRY(ID3D11ShaderResourceView1),
    INTERFACE_ENTRY(ID3D11Texture2D1),
    INTERFACE_ENTRY(ID3D11Texture3D1),
    INTERFACE_ENTRY(ID3D11UnorderedAccessView1),
    INTERFACE_ENTRY(ID3D11View),
    INTERFACE_ENTRY(ID3DDeviceContextState),
    INTERFACE_ENTRY(ID3DUserDefinedAnnotation),
    INTERFACE_ENTRY(IDXGIAdapter),
    INTERFACE_ENTRY(IDXGIAdapter1),
    INTERFACE_ENTRY(IDXGIAdapter2),
    INTERFACE_ENTRY(IDXGIAdapter3),
    INTERFACE_ENTRY(IDXGIAdapter4),
    INTERFACE_ENTRY(IDXGIDevice),
    INTERFACE_ENTRY(IDXGIDevice1),
    INTERFACE_ENTRY(IDXGIDevice2),
    INTERFACE_ENTRY(IDXGIDevice3),
    INTERFACE_ENTRY(IDXGIDevice4),
    INTERFACE_ENTRY(IDXGIDeviceSubObject),
    INTERFACE_ENTRY(IDXGIFactory),
    INTERFACE_ENTRY(IDXGIFactory1),
    INTERFACE_ENTRY(IDXGIFactory2),
    INTERFACE_ENTRY(IDXGIFactory3),
    INTERFACE_ENTRY(IDXGIFactory4),
    INTERFACE_ENTRY(IDXGIFactory5),
    INTERFACE_ENTRY(IDXGIFactory6),
    INTERFACE_ENTRY(IDXGIFactory7),
    INTERFACE_ENTRY(IDXGIKeyedMutex),
    INTERFACE_ENTRY(IDXGIObject),
    INTERFACE_ENTRY(IDXGIOutput),
    INTERFACE_ENTRY(IDXGIOutput1),
    INTERFACE_ENTRY(IDXGIOutput2),
    INTERFACE_ENTRY(IDXGIOutput3),
    INTERFACE_ENTRY(IDXGIOutput4),
    INTERFACE_ENTRY(IDXGIOutput5),
    INTERFACE_ENTRY(IDXGIOutput6),
    INTERFACE_ENTRY(IDXGIResource),
    INTERFACE_ENTRY(IDXGIResource1),
    INTERFACE_ENTRY(IDXGISurface),
    INTERFACE_ENTRY(IDXGISurface1),
    INTERFACE_ENTRY(IDXGISurface2),
    INTERFACE_ENTRY(IDXGISwapChain),
    INTERFACE_ENTRY(IDXGISwapChain1),
    INTERFACE_ENTRY(IDXGISwapChain2),
    INTERFACE_ENTRY(IDXGISwapChain3),
    INTERFACE_ENTRY(IDXGISwapChain4),
};

static bool is_seen[COUNT_OF(interfaces)];

/* Checks each interface that the object answers to. */
static void check(void *object) {
    assert_non_null(object);
    for (size_t i = 0; i < COUNT_OF(interfaces); i++) {
        void *found;
        if (FAILED(com_query(object, interfaces[i].iid, &found))) continue;
        assert_slots_filled(found, interfaces[i].size, interfaces[i].name);
        is_seen[i] = true;
        com_release(found);
    }
}

static void *made;

/* Checks the object that a method puts in `made`, and releases it. */
#define CHECK_MADE(...) \
    do { \
        made = NULL; \
        CALL(__VA_ARGS__); \
        check(made); \
        com_release(made); \
    } while (0)
#define MADE ((void *)&made)

static ID3DBlob *compile(const char *source, const char *profile) {
    ID3DBlob *code;
    assert_int_equal(D3DCompile(source, strlen(source), NULL, NULL, NULL, "main", profile, 0, 0, &code, NULL), S_OK);
    assert_full(code);
    return code;
}

#define BYTES(blob) CALL(blob, GetBufferPointer), CALL(blob, GetBufferSize)

static const char vertex_source[] = "float4 main(float4 p : POSITION) : SV_Position { return p; }";
static const char pixel_source[] = "float4 tint; float4 main() : SV_Target { return tint; }";

static void direct3d_9(IGNORED void **state) {
    IDirect3D9Ex *direct3d;
    IDirect3DDevice9Ex *ex;
    D3DPRESENT_PARAMETERS parameters = fixture_parameters();
    assert_int_equal(Direct3DCreate9Ex(D3D_SDK_VERSION, &direct3d), D3D_OK);
    OK(direct3d, CreateDeviceEx, 0, D3DDEVTYPE_HAL, NULL, D3DCREATE_HARDWARE_VERTEXPROCESSING, &parameters, NULL, &ex);
    check(direct3d);
    check(ex);

    CHECK_MADE(ex, GetSwapChain, 0, MADE);
    CHECK_MADE(ex, GetRenderTarget, 0, MADE);
    CHECK_MADE(ex, CreateTexture, 4, 4, 1, 0, D3DFMT_A8R8G8B8, D3DPOOL_DEFAULT, MADE, NULL);
    CHECK_MADE(ex, CreateCubeTexture, 4, 1, 0, D3DFMT_A8R8G8B8, D3DPOOL_DEFAULT, MADE, NULL);
    CHECK_MADE(ex, CreateVertexBuffer, 4, 0, 0, D3DPOOL_DEFAULT, MADE, NULL);
    CHECK_MADE(ex, CreateIndexBuffer, 4, 0, D3DFMT_INDEX16, D3DPOOL_DEFAULT, MADE, NULL);
    CHECK_MADE(ex, CreateVertexDeclaration, (D3DVERTEXELEMENT9[]){D3DDECL_END()}, MADE);
    CHECK_MADE(ex, CreateStateBlock, D3DSBT_ALL, MADE);
    CHECK_MADE(ex, CreateQuery, D3DQUERYTYPE_EVENT, MADE);

    IDirect3DVolumeTexture9 *volume;
    OK(ex, CreateVolumeTexture, 4, 4, 4, 1, 0, D3DFMT_A8R8G8B8, D3DPOOL_DEFAULT, &volume, NULL);
    check(volume);
    CHECK_MADE(volume, GetVolumeLevel, 0, MADE);

    ID3DBlob *vertex = compile(vertex_source, "vs_2_0"), *pixel = compile(pixel_source, "ps_2_0");
    CHECK_MADE(ex, CreateVertexShader, CALL(vertex, GetBufferPointer), MADE);
    CHECK_MADE(ex, CreatePixelShader, CALL(pixel, GetBufferPointer), MADE);

    void *objects[] = {vertex, pixel, volume, ex, direct3d};
    for (size_t i = 0; i < COUNT_OF(objects); i++) com_release(objects[i]);
}

static void check_resources(ID3D11Device1 *gpu) {
    const DXGI_FORMAT format = DXGI_FORMAT_R32_FLOAT;
    const UINT bind = D3D11_BIND_SHADER_RESOURCE | D3D11_BIND_RENDER_TARGET | D3D11_BIND_UNORDERED_ACCESS;
    CHECK_MADE(gpu, CreateBuffer, &(D3D11_BUFFER_DESC){.ByteWidth = 16}, NULL, MADE);
    CHECK_MADE(gpu, CreateTexture1D, (&(D3D11_TEXTURE1D_DESC){4, 1, 1, format, .BindFlags = bind}), NULL, MADE);
    CHECK_MADE(gpu, CreateTexture3D, (&(D3D11_TEXTURE3D_DESC){4, 4, 4, 1, format, .BindFlags = bind}), NULL, MADE);

    ID3D11Resource *color, *depth;
    D3D11_TEXTURE2D_DESC desc = {
        4, 4, 1, 1, format, {1, 0}, .BindFlags = bind, .MiscFlags = D3D11_RESOURCE_MISC_SHARED_KEYEDMUTEX};
    OK(gpu, CreateTexture2D, &desc, NULL, (void *)&color);
    check(color);
    CHECK_MADE(gpu, CreateShaderResourceView, color, NULL, MADE);
    CHECK_MADE(gpu, CreateRenderTargetView, color, NULL, MADE);
    CHECK_MADE(gpu, CreateUnorderedAccessView, color, NULL, MADE);

    desc.Format = DXGI_FORMAT_D32_FLOAT;
    desc.BindFlags = D3D11_BIND_DEPTH_STENCIL;
    OK(gpu, CreateTexture2D, &desc, NULL, (void *)&depth);
    CHECK_MADE(gpu, CreateDepthStencilView, depth, NULL, MADE);
    com_release(color);
    com_release(depth);
}

static void check_states(ID3D11Device1 *gpu) {
    const D3D11_TEXTURE_ADDRESS_MODE wrap = D3D11_TEXTURE_ADDRESS_WRAP;
    CHECK_MADE(gpu, CreateBlendState, &(D3D11_BLEND_DESC){0}, MADE);
    CHECK_MADE(gpu, CreateDepthStencilState, &(D3D11_DEPTH_STENCIL_DESC){0}, MADE);
    CHECK_MADE(gpu, CreateRasterizerState,
               (&(D3D11_RASTERIZER_DESC){.FillMode = D3D11_FILL_SOLID, .CullMode = D3D11_CULL_NONE}), MADE);
    CHECK_MADE(gpu, CreateSamplerState, (&(D3D11_SAMPLER_DESC){.AddressU = wrap, .AddressV = wrap, .AddressW = wrap}),
               MADE);
    CHECK_MADE(gpu, CreatePredicate, &(D3D11_QUERY_DESC){.Query = D3D11_QUERY_OCCLUSION_PREDICATE}, MADE);
    CHECK_MADE(gpu, CreateDeviceContextState, 0, &(D3D_FEATURE_LEVEL){D3D_FEATURE_LEVEL_11_0}, 1, D3D11_SDK_VERSION,
               &IID_ID3D11Device, NULL, MADE);
    CHECK_MADE(gpu, CreateClassLinkage, MADE);
    CHECK_MADE((ID3D11Device5 *)gpu, CreateFence, 0, D3D11_FENCE_FLAG_NONE, &IID_ID3D11Fence, MADE);
}

static void check_shaders(ID3D11Device1 *gpu) {
    ID3DBlob *vertex = compile(vertex_source, "vs_4_0"), *pixel = compile(pixel_source, "ps_4_0");
    const D3D11_INPUT_ELEMENT_DESC element = {.SemanticName = "POSITION", .Format = DXGI_FORMAT_R32_FLOAT};
    CHECK_MADE(gpu, CreateVertexShader, BYTES(vertex), NULL, MADE);
    CHECK_MADE(gpu, CreatePixelShader, BYTES(pixel), NULL, MADE);
    CHECK_MADE(gpu, CreateInputLayout, &element, 1, BYTES(vertex), MADE);

    ID3D11ShaderReflection *reflection;
    assert_int_equal(D3DReflect(BYTES(pixel), &IID_ID3D11ShaderReflection, (void **)&reflection), S_OK);
    ID3D11ShaderReflectionVariable *variable = CALL(reflection, GetVariableByName, "tint");
    assert_full(reflection);
    assert_full(variable);
    assert_full(CALL(variable, GetType));
    assert_full(CALL(variable, GetBuffer));

    com_release(reflection);
    com_release(vertex);
    com_release(pixel);
}

static void check_dxgi(IDXGISwapChain *swap_chain) {
    IDXGIFactory *factory;
    IDXGIAdapter *adapter;
    OK(swap_chain, GetParent, &IID_IDXGIFactory, (void **)&factory);
    OK(factory, EnumAdapters, 0, &adapter);
    check(swap_chain);
    check(factory);
    check(adapter);
    CHECK_MADE(adapter, EnumOutputs, 0, MADE);
    com_release(adapter);
    com_release(factory);
}

static void direct3d_11(IGNORED void **state) {
    const DXGI_SWAP_CHAIN_DESC desc = {.BufferDesc = {.Width = 4, .Height = 4, .Format = DXGI_FORMAT_R8G8B8A8_UNORM},
                                       .SampleDesc = {1, 0},
                                       .BufferCount = 1,
                                       .Windowed = TRUE};
    IDXGISwapChain *swap_chain;
    ID3D11Device1 *gpu;
    assert_int_equal(D3D11CreateDeviceAndSwapChain(NULL, D3D_DRIVER_TYPE_HARDWARE, NULL, D3D11_CREATE_DEVICE_DEBUG,
                                                   NULL, 0, D3D11_SDK_VERSION, &desc, &swap_chain, (void *)&gpu, NULL,
                                                   NULL),
                     S_OK);
    check_dxgi(swap_chain);
    check_resources(gpu);
    check_states(gpu);
    check(gpu); /* Only now that it has created a context state does it answer to Direct3D 10. */
    check_shaders(gpu);

    ID3D11DeviceContext *deferred;
    OK(gpu, CreateDeferredContext, 0, &deferred);
    check(deferred);
    CHECK_MADE(gpu, GetImmediateContext, MADE);
    CHECK_MADE(deferred, FinishCommandList, FALSE, MADE);

    com_release(deferred);
    com_release(swap_chain);
    com_release(gpu);
}

static void no_listed_interface_went_unchecked(IGNORED void **state) {
    for (size_t i = 0; i < COUNT_OF(interfaces); i++)
        if (!is_seen[i]) fail_msg("no object here has %s", interfaces[i].name);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(direct3d_9), cmocka_unit_test(direct3d_11),
                                       cmocka_unit_test(no_listed_interface_went_unchecked)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
