/* Resources, keyed mutexes and fences that two devices share. The rig's device draws, and `other` looks. */
#include "rig.h"
#include <pthread.h>

enum { LEGACY = D3D11_RESOURCE_MISC_SHARED, KEYED = D3D11_RESOURCE_MISC_SHARED_KEYEDMUTEX };
enum { NT = D3D11_RESOURCE_MISC_SHARED_NTHANDLE };

static ID3D11Device5 *other;
static ID3D11DeviceContext4 *other_context;

static int set_up(void **state) {
    assert_int_equal(D3D11CreateDevice(NULL, D3D_DRIVER_TYPE_HARDWARE, NULL, 0, NULL, 0, D3D11_SDK_VERSION,
                                       (void *)&other, NULL, (void *)&other_context),
                     S_OK);
    return rig_set_up(state);
}

static int tear_down(void **state) {
    int left = rig_tear_down(state);
    com_release(other_context);
    return left + (int)CALL(other, Release);
}

/* Creates a shared render target, and binds it. The caller releases it. */
static ID3D11Resource *create_target(UINT misc) {
    D3D11_TEXTURE2D_DESC desc = rig_texture_desc(DXGI_FORMAT_R8G8B8A8_UNORM, D3D11_BIND_RENDER_TARGET);
    desc.MiscFlags = misc;
    ID3D11Resource *texture;
    ID3D11RenderTargetView *view;
    OK(gpu, CreateTexture2D, &desc, NULL, (void *)&texture);
    OK(gpu, CreateRenderTargetView, texture, NULL, &view);
    DO(OMSetRenderTargets, 1, &view, NULL);
    com_release(view);
    return texture;
}

static HANDLE handle_of(void *resource, UINT misc, const WCHAR *name) {
    IDXGIResource1 *dxgi;
    HANDLE handle;
    assert_int_equal(com_query(resource, &IID_IDXGIResource1, (void **)&dxgi), S_OK);
    if (misc & NT)
        OK(dxgi, CreateSharedHandle, NULL, 0, name, &handle);
    else
        OK(dxgi, GetSharedHandle, &handle);
    com_release(dxgi);
    return handle;
}

static void *open_on_other(void *resource) {
    void *opened;
    OK(other, OpenSharedResource, handle_of(resource, LEGACY, NULL), &IID_ID3D11Resource, &opened);
    rig_keep(opened);
    return opened;
}

/* Reads a resource's first word through the other device. */
static uint32_t first_word(void *resource) {
    ID3D11Device1 *own = gpu;
    ID3D11DeviceContext1 *own_context = context;
    gpu = (void *)other;
    context = (void *)other_context;
    uint32_t word;
    rig_read(resource, 0, 0, &word, sizeof word);
    gpu = own;
    context = own_context;
    return word;
}

static void draw(uint32_t color) {
    rig_set_color(context, color);
    DO(Draw, 3, 0);
}

static void a_flush_shows_a_draw_to_the_other_device_which_then_outlives_it(IGNORED void **state) {
    ID3D11Resource *texture = create_target(LEGACY), *opened = open_on_other(texture);
    draw(RED);
    DO(Flush);
    assert_int_equal(first_word(opened), RED);

    draw(GREEN);
    DO(ClearState);
    com_release(texture);
    assert_int_equal(first_word(opened), GREEN);
}

static void buffers_of_every_kind_are_never_renamed(IGNORED void **state) {
    static const UINT binds[] = {D3D11_BIND_VERTEX_BUFFER, D3D11_BIND_CONSTANT_BUFFER};
    for (size_t i = 0; i < COUNT_OF(binds); i++) {
        ID3D11Resource *buffer = rig_buffer(binds[i], LEGACY, 0, (uint32_t[4]){1}, 16), *opened = open_on_other(buffer);
        assert_int_equal(first_word(opened), 1);

        /* A draw has the vertex buffer in use when it is rewritten. */
        ID3DBlob *code = rig_compile("float4 main(float4 p : P) : SV_Position { return p; }", "vs_4_0");
        ID3D11InputLayout *layout;
        MAKE(InputLayout, &layout, &(D3D11_INPUT_ELEMENT_DESC){.SemanticName = "P", .Format = DXGI_FORMAT_R32_FLOAT}, 1,
             CALL(code, GetBufferPointer), CALL(code, GetBufferSize));
        DO(VSSetShader, rig_shader("float4 main(float4 p : P) : SV_Position { return p; }", "vs_4_0"), NULL, 0);
        DO(IASetInputLayout, layout);
        if (i == 0) DO(IASetVertexBuffers, 0, 1, (void *)&buffer, &(UINT){4}, &(UINT){0});
        draw(RED);
        DO(UpdateSubresource, buffer, 0, NULL, (uint32_t[4]){2}, 0, 0);
        DO(Flush);
        assert_int_equal(first_word(opened), 2);
    }
}

static void a_compressed_texture_that_the_other_device_changes_is_decoded_again(IGNORED void **state) {
    D3D11_TEXTURE2D_DESC desc = rig_texture_desc(DXGI_FORMAT_BC1_UNORM, D3D11_BIND_SHADER_RESOURCE);
    desc.MiscFlags = LEGACY;
    ID3D11Resource *texture;
    ID3D11ShaderResourceView *view;
    MAKE(Texture2D, &texture, &desc, NULL);
    MAKE(ShaderResourceView, &view, texture, NULL);
    DO(PSSetShaderResources, 0, 1, &view);
    DO(PSSetShader,
       rig_shader("Texture2D t; SamplerState s; float4 main(float4 p : SV_Position) : SV_Target {"
                  "return t.Sample(s, p.xy / 16); }",
                  "ps_4_0"),
       NULL, 0);

    ID3D11Resource *opened = open_on_other(texture);
    static const uint32_t colors[][2] = {{0xf800, RED}, {0x07e0, GREEN}};
    for (size_t i = 0; i < COUNT_OF(colors); i++) {
        uint64_t row[SIDE / 4] = {colors[i][0]};
        CALL(other_context, UpdateSubresource, opened, 0, NULL, row, 0, 0);
        CALL(other_context, Flush);
        DO(Draw, 3, 0);
        assert_int_equal(rig_pixel(canvas, 0, 0), colors[i][1]);
    }
}

static void each_kind_of_handle_opens_only_its_own_way(IGNORED void **state) {
    ID3D11Resource *legacy = create_target(LEGACY), *named = create_target(LEGACY | NT), *opened;
    HANDLE legacy_handle = handle_of(legacy, LEGACY, NULL), nt_handle = handle_of(named, NT, L"frame"), unused;
    const IID *iid = &IID_ID3D11Texture2D;
    assert_null(handle_of(canvas, 0, NULL));
    GIVES(E_INVALIDARG, other, OpenSharedResource, nt_handle, iid, (void **)&opened);
    GIVES(E_INVALIDARG, other, OpenSharedResource1, legacy_handle, iid, (void **)&opened);
    GIVES(E_INVALIDARG, other, OpenSharedResource1, NULL, iid, (void **)&opened);
    GIVES(E_INVALIDARG, other, OpenSharedResourceByName, L"Frame", 0, iid, (void **)&opened);
    GIVES(E_INVALIDARG, other, OpenSharedResourceByName, NULL, 0, iid, (void **)&opened);
    GIVES(E_INVALIDARG, other, OpenSharedFence, nt_handle, &IID_ID3D11Fence, (void **)&opened);
    GIVES(E_NOINTERFACE, other, OpenSharedResource1, nt_handle, &IID_ID3D11Buffer, (void **)&opened);

    IDXGIResource1 *dxgi;
    assert_int_equal(com_query(named, &IID_IDXGIResource1, (void **)&dxgi), S_OK);
    GIVES(DXGI_ERROR_NAME_ALREADY_EXISTS, dxgi, CreateSharedHandle, NULL, 0, L"frame", &unused);
    GIVES(E_INVALIDARG, dxgi, GetSharedHandle, &unused);
    com_release(dxgi);

    draw(GREEN);
    DO(Flush);
    OK(other, OpenSharedResourceByName, L"frame", 0, iid, (void **)&opened);
    assert_int_equal(first_word(opened), GREEN);

    DO(ClearState);
    void *resources[] = {opened, named, legacy};
    for (size_t i = 0; i < COUNT_OF(resources); i++) com_release(resources[i]);
    GIVES(E_INVALIDARG, other, OpenSharedResource, legacy_handle, iid, (void **)&opened);
    GIVES(E_INVALIDARG, other, OpenSharedResourceByName, L"frame", 0, iid, (void **)&opened);
}

static void *acquire_key_1(void *mutex) {
    return CALL((IDXGIKeyedMutex *)mutex, AcquireSync, 1, INFINITE) == S_OK ? mutex : NULL;
}

static void a_keyed_mutex_hands_a_texture_over(IGNORED void **state) {
    ID3D11Resource *texture = create_target(KEYED), *opened = open_on_other(texture);
    IDXGIKeyedMutex *own, *others = rig_query(opened, &IID_IDXGIKeyedMutex);
    GIVES(E_NOINTERFACE, canvas, QueryInterface, &IID_IDXGIKeyedMutex, (void **)&own);
    OK(texture, QueryInterface, &IID_IDXGIKeyedMutex, (void **)&own);
    GIVES(DXGI_ERROR_INVALID_CALL, own, ReleaseSync, 0);
    GIVES(WAIT_TIMEOUT, own, AcquireSync, 1, 2);
    OK(own, AcquireSync, 0, 0);
    GIVES(DXGI_ERROR_INVALID_CALL, own, AcquireSync, 0, 0);
    GIVES(WAIT_TIMEOUT, others, AcquireSync, 0, 0);

    pthread_t thread;
    void *acquired;
    assert_int_equal(pthread_create(&thread, NULL, acquire_key_1, others), 0);
    draw(RED);
    OK(own, ReleaseSync, 1);
    pthread_join(thread, &acquired);
    assert_non_null(acquired);
    assert_int_equal(first_word(opened), RED);

    OK(others, ReleaseSync, 2);
    OK(own, AcquireSync, 2, 0);
    DO(ClearState);
    com_release(own);
    com_release(texture);
    GIVES(WAIT_ABANDONED, others, AcquireSync, 2, INFINITE);
}

static void a_fence_orders_two_devices(IGNORED void **state) {
    ID3D11Device5 *device = rig_query(gpu, &IID_ID3D11Device5);
    ID3D11DeviceContext4 *own_context = rig_query(context, &IID_ID3D11DeviceContext4), *deferred;
    ID3D11Resource *texture = create_target(LEGACY), *opened = open_on_other(texture);
    ID3D11Fence *fence, *private, *others;
    HANDLE handle;
    rig_keep(texture);
    GIVES(E_INVALIDARG, device, CreateFence, 0, (D3D11_FENCE_FLAG)16, &IID_ID3D11Fence, (void **)&fence);
    OK(device, CreateFence, 5, D3D11_FENCE_FLAG_SHARED, &IID_ID3D11Fence, (void **)&fence);
    OK(device, CreateFence, 0, D3D11_FENCE_FLAG_NONE, &IID_ID3D11Fence, (void **)&private);
    GIVES(E_INVALIDARG, private, CreateSharedHandle, NULL, 0, NULL, &handle);
    OK(fence, CreateSharedHandle, NULL, 0, NULL, &handle);
    OK(other, OpenSharedFence, handle, &IID_ID3D11Fence, (void **)&others);
    OK(device, CreateDeferredContext3, 0, (void *)&deferred);
    GIVES(DXGI_ERROR_INVALID_CALL, deferred, Signal, fence, 6);
    GIVES(E_INVALIDARG, own_context, Signal, others, 6);
    GIVES(E_INVALIDARG, own_context, Wait, NULL, 6);
    GIVES(5, others, GetCompletedValue);

    draw(RED);
    OK(own_context, Signal, fence, 6);
    OK(other_context, Wait, others, 6);
    assert_int_equal(first_word(opened), RED);

    draw(GREEN);
    OK(own_context, Signal, fence, 9);
    OK(others, SetEventOnCompletion, 8, NULL);
    GIVES(9, others, GetCompletedValue);
    assert_int_equal(first_word(opened), GREEN);

    /* A signal may outlive its fence. */
    draw(RED);
    OK(own_context, Signal, private, 1);
    void *objects[] = {private, fence, others, deferred};
    for (size_t i = 0; i < COUNT_OF(objects); i++) com_release(objects[i]);
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_flush_shows_a_draw_to_the_other_device_which_then_outlives_it),
        TEST(buffers_of_every_kind_are_never_renamed),
        TEST(a_compressed_texture_that_the_other_device_changes_is_decoded_again),
        TEST(each_kind_of_handle_opens_only_its_own_way),
        TEST(a_keyed_mutex_hands_a_texture_over),
        TEST(a_fence_orders_two_devices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
