/* Direct3D 10 over Direct3D 11: creation, the translation of descriptions and bindings, and state blocks. */
#include "fixture.h"

static ID3D10Blob *compile(const char *source, const char *profile) {
    ID3D10Blob *code;
    GIVES(S_OK, D3D10CompileShader(source, strlen(source), NULL, NULL, NULL, "main", profile, 0, &code, NULL));
    return keep(code);
}

static void creation_checks_its_arguments_and_survives_want_of_memory(IGNORED void **state) {
    ID3D10Device *device = (void *)gpu;
    GIVES(E_INVALIDARG, D3D10CreateDevice(NULL, D3D10_DRIVER_TYPE_HARDWARE, NULL, 0, D3D10_SDK_VERSION + 1, &device));
    assert_null(device);
    GIVES(E_INVALIDARG, D3D10CreateDevice(NULL, 4, NULL, 0, D3D10_SDK_VERSION, &device));
    GIVES(E_INVALIDARG, D3D10CreateDevice(NULL, D3D10_DRIVER_TYPE_HARDWARE, NULL, 0, D3D10_SDK_VERSION, NULL));
    GIVES(E_INVALIDARG, D3D10CreateDevice1(NULL, D3D10_DRIVER_TYPE_HARDWARE, NULL, 0, (int)D3D_FEATURE_LEVEL_11_0,
                                           D3D10_1_SDK_VERSION, (void *)&device));

    DXGI_SWAP_CHAIN_DESC desc = {{SIDE, SIDE, .Format = DXGI_FORMAT_R8G8B8A8_UNORM},
                                 {1, 0},
                                 DXGI_USAGE_RENDER_TARGET_OUTPUT,
                                 1,
                                 .Windowed = TRUE};
    for (size_t nth = 1, left = 0; !left; nth++) {
        IDXGISwapChain *chain;
        memory_fail_nth(nth);
        HRESULT status =
            D3D10CreateDeviceAndSwapChain(NULL, D3D10_DRIVER_TYPE_HARDWARE, NULL, D3D10_CREATE_DEVICE_SINGLETHREADED,
                                          D3D10_SDK_VERSION, &desc, &chain, &device);
        left = memory_fail_nth(0);
        assert_true(status == S_OK ? chain && device : !left && !chain && !device);
        if (FAILED(status)) continue;

        void *buffer, *multithread;
        GIVES(S_OK, CALL(chain, GetBuffer, 0, &IID_ID3D10Texture2D, &buffer));
        GIVES(S_OK, com_query(device, &IID_ID3D10Multithread, &multithread));
        assert_false(CALL((ID3D10Multithread *)multithread, GetMultithreadProtected));
        assert_int_equal(CALL((ID3D10Device1 *)device, GetFeatureLevel), D3D10_FEATURE_LEVEL_10_0);
        com_release(multithread);
        com_release(buffer);
        com_release(chain);
        assert_int_equal(CALL(device, Release), 0);
    }
    assert_true(CALL((ID3D10Multithread *)query(gpu, &IID_ID3D10Multithread), GetMultithreadProtected));
}

static void an_object_is_one_in_both_apis(IGNORED void **state) {
    ID3D10Texture2D *texture =
        make_texture(DXGI_FORMAT_B8G8R8A8_UNORM, D3D10_BIND_RENDER_TARGET, D3D10_RESOURCE_MISC_GDI_COMPATIBLE);
    ID3D11Texture2D *newer = query(texture, &IID_ID3D11Texture2D);
    assert_ptr_equal(query(texture, &IID_IUnknown), query(newer, &IID_IUnknown));
    assert_ptr_equal(query(query(newer, &IID_IDXGISurface), &IID_ID3D10Resource), texture);
    assert_null(query(texture, &IID_ID3D10Texture3D));

    D3D10_TEXTURE2D_DESC desc;
    D3D11_TEXTURE2D_DESC newer_desc;
    CALL(texture, GetDesc, &desc);
    CALL(newer, GetDesc, &newer_desc);
    assert_true(desc.MiscFlags == D3D10_RESOURCE_MISC_GDI_COMPATIBLE &&
                newer_desc.MiscFlags == D3D11_RESOURCE_MISC_GDI_COMPATIBLE);
    desc.BindFlags = D3D11_BIND_UNORDERED_ACCESS;
    GIVES(E_INVALIDARG, DO(CreateTexture2D, &desc, NULL, NULL));

    uint32_t tag = 7, size = sizeof tag, read;
    GIVES(S_OK, CALL(texture, SetPrivateData, &IID_IUnknown, size, &tag));
    GIVES(S_OK, CALL(newer, GetPrivateData, &IID_IUnknown, &size, &read));
    assert_int_equal(read, tag);
    ID3D10Device *device;
    CALL(texture, GetDevice, &device);
    assert_ptr_equal(keep(device), gpu);
}

static void a_direct3d_11_device_lends_only_its_children(IGNORED void **state) {
    ID3D11Device *newer;
    ID3D11Buffer *plain, *structured;
    GIVES(S_OK,
          D3D11CreateDevice(NULL, D3D_DRIVER_TYPE_HARDWARE, NULL, 0, NULL, 0, D3D11_SDK_VERSION, &newer, NULL, NULL));
    D3D11_BUFFER_DESC desc = {64, .BindFlags = D3D11_BIND_SHADER_RESOURCE, .StructureByteStride = 4};
    GIVES(S_OK, CALL(newer, CreateBuffer, &desc, NULL, &plain));
    desc.MiscFlags = D3D11_RESOURCE_MISC_BUFFER_STRUCTURED;
    GIVES(S_OK, CALL(newer, CreateBuffer, &desc, NULL, &structured));
    assert_null(query(keep(newer), &IID_ID3D10Device));
    assert_null(query(keep(structured), &IID_ID3D10Buffer));

    ID3D10Buffer *buffer = query(keep(plain), &IID_ID3D10Buffer);
    ID3D10Device *device;
    CALL(buffer, GetDevice, &device);
    assert_null(device);
}

static void descriptions_come_back_as_they_were_given(IGNORED void **state) {
    D3D10_BLEND_DESC blend = {FALSE,
                              {FALSE, TRUE},
                              D3D10_BLEND_SRC_ALPHA,
                              D3D10_BLEND_DEST_COLOR,
                              D3D10_BLEND_OP_SUBTRACT,
                              D3D10_BLEND_ZERO,
                              D3D10_BLEND_ONE,
                              D3D10_BLEND_OP_MAX,
                              {1, 2, 3, 4, 5, 6, 7, 8}},
                     blend_again;
    ID3D10BlendState *blend_state;
    MAKE(BlendState, &blend_state, &blend);
    CALL(blend_state, GetDesc, &blend_again);
    assert_memory_equal(&blend, &blend_again, sizeof blend);

    D3D10_DEPTH_STENCIL_VIEW_DESC depth = {DXGI_FORMAT_D32_FLOAT, D3D10_DSV_DIMENSION_TEXTURE2DARRAY,
                                           .Texture2DArray = {0, 0, 1}},
                                  depth_again;
    ID3D10Resource *texture = (void *)make_texture(DXGI_FORMAT_R32_TYPELESS, D3D10_BIND_DEPTH_STENCIL, 0), *viewed;
    ID3D10DepthStencilView *view;
    MAKE(DepthStencilView, &view, texture, &depth);
    CALL(view, GetDesc, &depth_again);
    CALL(view, GetResource, &viewed);
    assert_memory_equal(&depth, &depth_again, sizeof depth);
    assert_ptr_equal(keep(viewed), texture);

    D3D10_VIEWPORT viewports[3] = {{-5, 6, 70, 80, 0.25f, 0.5f}}, viewports_again[3];
    UINT count = COUNT_OF(viewports);
    DO(RSSetViewports, 1, viewports);
    DO(RSGetViewports, &count, viewports_again);
    assert_int_equal(count, 1);
    assert_memory_equal(viewports, viewports_again, sizeof viewports);
    GIVES(E_INVALIDARG, DO(CreateQuery, &(D3D10_QUERY_DESC){(int)D3D11_QUERY_SO_STATISTICS_STREAM0, 0}, NULL));
}

static void the_factory_is_of_dxgi_1_0(IGNORED void **state) {
    IDXGIDevice *device = query(gpu, &IID_IDXGIDevice);
    IDXGIAdapter *adapter;
    void *factory;
    GIVES(S_OK, CALL(device, GetAdapter, &adapter));
    keep(adapter);
    GIVES(E_NOINTERFACE, CALL(adapter, GetParent, &IID_IDXGIFactory1, &factory));
    GIVES(S_OK, CALL(adapter, GetParent, &IID_IDXGIFactory, &factory));
    keep(factory);
}

/* A geometry shader turns one point into a triangle over the viewport, and streams its corners out too. */
static void a_frame_is_drawn_counted_and_streamed_out(IGNORED void **state) {
    ID3D10Blob *vs = compile("float4 main(float4 p : P) : P { return p; }", D3D10GetVertexShaderProfile(NULL));
    ID3D10Blob *gs =
        compile("struct V { float4 p : SV_Position; }; [maxvertexcount(3)]"
                "void main(point float4 p[1] : P, inout TriangleStream<V> s) {"
                "    for (int i = 0; i < 3; i++) s.Append((V)(p[0] + float4(i / 2 * 4, i % 2 * 4, 0, 0))); }",
                "gs_4_0");
    ID3D10Blob *ps = compile("float4 color; float4 main() : SV_Target { color.a = 1; return color; }", "ps_4_0");
    const D3D10_SO_DECLARATION_ENTRY entry = {"SV_Position", 0, 0, 2, 0};
    void *vertex_shader, *geometry_shader, *pixel_shader, *layout;
    MAKE(VertexShader, &vertex_shader, BYTES(vs));
    GIVES(E_INVALIDARG, DO(CreateGeometryShaderWithStreamOutput, BYTES(gs), &entry, 1, 0, NULL));
    MAKE(GeometryShaderWithStreamOutput, &geometry_shader, BYTES(gs), &entry, 1, 8);
    MAKE(PixelShader, &pixel_shader, BYTES(ps));
    MAKE(InputLayout, &layout, &(D3D10_INPUT_ELEMENT_DESC){.SemanticName = "P", .Format = DXGI_FORMAT_R32G32_FLOAT}, 1,
         BYTES(vs));

    ID3D10Buffer *vertices = make_buffer(D3D10_USAGE_DYNAMIC, D3D10_BIND_VERTEX_BUFFER, D3D10_CPU_ACCESS_WRITE),
                 *constants = make_buffer(D3D10_USAGE_DEFAULT, D3D10_BIND_CONSTANT_BUFFER, 0),
                 *streamed = make_buffer(D3D10_USAGE_DEFAULT, D3D10_BIND_STREAM_OUTPUT, 0),
                 *staging = make_buffer(D3D10_USAGE_STAGING, 0, D3D10_CPU_ACCESS_READ);
    float *floats;
    GIVES(S_OK, CALL(vertices, Map, D3D10_MAP_WRITE_DISCARD, 0, (void **)&floats));
    floats[0] = floats[1] = -1;
    CALL(vertices, Unmap);
    DO(UpdateSubresource, (void *)constants, 0, NULL, (const float[16]){0, 1}, 0, 0);

    ID3D10Texture2D *target = make_texture(DXGI_FORMAT_R8G8B8A8_UNORM, D3D10_BIND_RENDER_TARGET, 0),
                    *copy = make_texture(DXGI_FORMAT_R8G8B8A8_UNORM, 0, 0);
    ID3D10RenderTargetView *view;
    ID3D10Query *statistics;
    MAKE(RenderTargetView, &view, (void *)target, NULL);
    MAKE(Query, &statistics, &(D3D10_QUERY_DESC){D3D10_QUERY_PIPELINE_STATISTICS, 0});
    DO(OMSetRenderTargets, 1, &view, NULL);
    DO(ClearRenderTargetView, view, (const float[4]){1, 0, 0, 1});
    DO(RSSetViewports, 1, &(D3D10_VIEWPORT){2, 0, 3, SIDE, 0, 1});
    DO(IASetInputLayout, layout);
    DO(IASetPrimitiveTopology, D3D10_PRIMITIVE_TOPOLOGY_POINTLIST);
    DO(IASetVertexBuffers, 0, 1, &vertices, &(UINT){8}, &(UINT){0});
    DO(SOSetTargets, 1, &streamed, &(UINT){0});
    DO(VSSetShader, vertex_shader);
    DO(GSSetShader, geometry_shader);
    DO(PSSetShader, pixel_shader);
    DO(PSSetConstantBuffers, 0, 1, &constants);
    CALL(statistics, Begin);
    DO(Draw, 1, 0);
    CALL(statistics, End);

    D3D10_QUERY_DATA_PIPELINE_STATISTICS counts;
    GIVES(E_INVALIDARG, CALL(statistics, GetData, &counts, sizeof(D3D11_QUERY_DATA_PIPELINE_STATISTICS), 0));
    while (CALL(statistics, GetData, NULL, 0, 0) == S_FALSE) continue;
    GIVES(S_OK, CALL(statistics, GetData, &counts, sizeof counts, 0));
    assert_int_equal(CALL(statistics, GetDataSize), sizeof counts);
    assert_true(counts.GSPrimitives == 1 && counts.PSInvocations >= 3 * SIDE);

    D3D10_MAPPED_TEXTURE2D mapped;
    DO(CopyResource, (void *)copy, (void *)target);
    GIVES(S_OK, CALL(copy, Map, 0, D3D10_MAP_READ, 0, &mapped));
    const uint32_t *row = (void *)((char *)mapped.pData + 3 * (size_t)mapped.RowPitch);
    assert_true(row[1] == 0xff0000ff && row[2] == 0xff00ff00 && row[4] == 0xff00ff00 && row[5] == 0xff0000ff);
    CALL(copy, Unmap, 0);
    DO(CopyResource, (void *)staging, (void *)streamed);
    GIVES(S_OK, CALL(staging, Map, D3D10_MAP_READ, 0, (void **)&floats));
    assert_memory_equal(floats, ((const float[]){-1, -1, -1, 3, 3, -1}), 6 * sizeof *floats);

    ID3D10ShaderReflection *reflection;
    D3D10_SHADER_DESC desc;
    GIVES(S_OK, D3D10ReflectShader(BYTES(gs), &reflection));
    keep(reflection);
    GIVES(S_OK, CALL(reflection, GetDesc, &desc));
    assert_int_equal(desc.GSMaxOutputVertexCount, 3);
}

static void a_released_object_is_unbound_but_for_a_rasterizer_state(IGNORED void **state) {
    ID3D10Buffer *buffers[2] = {make_buffer(D3D10_USAGE_DEFAULT, D3D10_BIND_CONSTANT_BUFFER, 0),
                                make_buffer(D3D10_USAGE_DEFAULT, D3D10_BIND_CONSTANT_BUFFER, 0)},
                 *bound[2];
    DO(GSSetConstantBuffers, 3, 2, buffers);
    com_release(kept[--kept_count]);
    DO(GSGetConstantBuffers, 3, 2, bound);
    assert_true(keep(bound[0]) == buffers[0] && !bound[1]);

    ID3D10RasterizerState *rasterizer, *bound_rasterizer;
    MAKE(RasterizerState, &rasterizer,
         &(D3D10_RASTERIZER_DESC){.FillMode = D3D10_FILL_SOLID, .CullMode = D3D10_CULL_NONE, .DepthClipEnable = TRUE});
    DO(RSSetState, rasterizer);
    com_release(kept[--kept_count]);
    DO(RSGetState, &bound_rasterizer);
    assert_ptr_equal(keep(bound_rasterizer), rasterizer);
}

static void a_state_block_restores_what_its_mask_names(IGNORED void **state) {
    D3D10_STATE_BLOCK_MASK mask, all;
    D3D10StateBlockMaskDisableAll(&mask);
    D3D10StateBlockMaskEnableAll(&all);
    GIVES(E_INVALIDARG, D3D10StateBlockMaskEnableCapture(&mask, D3D10_DST_PS_SHADER_RESOURCES, 127, 2));
    GIVES(S_OK, D3D10StateBlockMaskEnableCapture(&mask, D3D10_DST_PS_SHADER_RESOURCES, 125, 3));
    GIVES(S_OK, D3D10StateBlockMaskDisableCapture(&mask, D3D10_DST_PS_SHADER_RESOURCES, 126, 1));
    GIVES(S_OK, D3D10StateBlockMaskEnableCapture(&mask, D3D10_DST_OM_RENDER_TARGETS, 0, 1));
    ID3D10StateBlock *some, *everything;
    GIVES(S_OK, D3D10CreateStateBlock((void *)gpu, &mask, &some));
    GIVES(S_OK, D3D10CreateStateBlock((void *)gpu, &all, &everything));

    void *texture = make_texture(DXGI_FORMAT_R8_UNORM, D3D10_BIND_RENDER_TARGET | D3D10_BIND_SHADER_RESOURCE, 0);
    ID3D10Buffer *buffer = make_buffer(D3D10_USAGE_DEFAULT, D3D10_BIND_VERTEX_BUFFER, 0), *bound_buffer;
    ID3D10ShaderResourceView *view, *bound[3];
    ID3D10RenderTargetView *target;
    MAKE(ShaderResourceView, &view, texture, NULL);
    MAKE(RenderTargetView, &target, texture, NULL);
    DO(PSSetShaderResources, 125, 3, (ID3D10ShaderResourceView *[]){view, view, view});
    DO(IASetVertexBuffers, 15, 1, &buffer, &(UINT){12}, &(UINT){4});
    DO(OMSetDepthStencilState, NULL, 9);
    DO(RSSetScissorRects, 2, (const RECT[2]){{1, 2, 3, 4}});
    keep(some);
    keep(everything);
    GIVES(S_OK, CALL(some, Capture));
    GIVES(S_OK, CALL(everything, Capture));

    DO(ClearState);
    DO(OMSetRenderTargets, 1, &target, NULL);
    GIVES(S_OK, CALL(some, Apply));
    UINT stride, offset, reference, count;
    DO(PSGetShaderResources, 125, 3, bound);
    DO(OMGetDepthStencilState, NULL, &reference);
    assert_true(keep(bound[0]) == view && !bound[1] && keep(bound[2]) == view && !reference);

    GIVES(S_OK, CALL(everything, Apply));
    DO(IAGetVertexBuffers, 15, 1, &bound_buffer, &stride, &offset);
    DO(OMGetDepthStencilState, NULL, &reference);
    DO(RSGetScissorRects, &count, NULL);
    assert_true(keep(bound_buffer) == buffer && stride == 12 && offset == 4 && reference == 9 && count == 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(creation_checks_its_arguments_and_survives_want_of_memory),
                                       TEST(an_object_is_one_in_both_apis),
                                       TEST(a_direct3d_11_device_lends_only_its_children),
                                       TEST(descriptions_come_back_as_they_were_given),
                                       TEST(the_factory_is_of_dxgi_1_0),
                                       TEST(a_frame_is_drawn_counted_and_streamed_out),
                                       TEST(a_released_object_is_unbound_but_for_a_rasterizer_state),
                                       TEST(a_state_block_restores_what_its_mask_names)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
