/* The factory, the adapter, its output, and swap chains. */
#include "rig.h"
#include "support/saved_frames.h"
#include <dxgi1_6.h>

static IDXGIFactory2 *make_factory(void) {
    IDXGIFactory2 *factory;
    assert_int_equal(CreateDXGIFactory1(&IID_IDXGIFactory2, (void **)&factory), S_OK);
    rig_keep(factory);
    return factory;
}

static IDXGISwapChain1 *make_chain(DXGI_FORMAT format, UINT samples, DXGI_SWAP_EFFECT effect) {
    DXGI_SWAP_CHAIN_DESC1 desc = {
        SIDE, SIDE, format, .SampleDesc = {samples, 0}, DXGI_USAGE_RENDER_TARGET_OUTPUT, 2, .SwapEffect = effect};
    IDXGIFactory2 *factory = make_factory();
    IDXGISwapChain1 *chain;
    OK(factory, CreateSwapChainForHwnd, (IUnknown *)gpu, NULL, &desc, NULL, NULL, &chain);
    rig_keep(chain);
    return chain;
}

static ID3D11RenderTargetView *bind_back_buffer(IDXGISwapChain1 *chain) {
    ID3D11RenderTargetView *view;
    void *buffer;
    OK(chain, GetBuffer, 0, &IID_ID3D11Texture2D, &buffer);

    /* Nothing can be drawn in the biased format itself, so its buffer is viewed as plain UNORM. */
    DXGI_SWAP_CHAIN_DESC1 desc;
    OK(chain, GetDesc1, &desc);
    D3D11_RENDER_TARGET_VIEW_DESC unbiased = {.Format = DXGI_FORMAT_R10G10B10A2_UNORM,
                                              .ViewDimension = D3D11_RTV_DIMENSION_TEXTURE2D};
    bool is_biased = desc.Format == DXGI_FORMAT_R10G10B10_XR_BIAS_A2_UNORM;
    OK(gpu, CreateRenderTargetView, buffer, is_biased ? &unbiased : NULL, &view);
    com_release(buffer);
    DO(OMSetRenderTargets, 1, &view, NULL);
    return view;
}

static void there_is_one_adapter_with_one_output(IGNORED void **state) {
    IDXGIFactory2 *factory = make_factory();
    IDXGIAdapter1 *adapter;
    IDXGIOutput *output;
    GIVES(DXGI_ERROR_NOT_FOUND, factory, EnumAdapters1, 1, &adapter);
    OK(factory, EnumAdapters1, 0, &adapter);
    rig_keep(adapter);
    GIVES(DXGI_ERROR_NOT_FOUND, adapter, EnumOutputs, 1, &output);
    OK(adapter, EnumOutputs, 0, &output);
    rig_keep(output);
    DXGI_MODE_DESC mode;
    GIVES(DXGI_ERROR_MORE_DATA, output, GetDisplayModeList, DXGI_FORMAT_R8G8B8A8_UNORM, 0, &(UINT){1}, &mode);
    OK(output, FindClosestMatchingMode, &(DXGI_MODE_DESC){.Width = 1270, .Height = 715}, &mode, (IUnknown *)gpu);
    assert_true(mode.Width == 1280 && mode.Height == 720);
}

static void a_flip_moves_the_buffers_and_unbinds_the_first(IGNORED void **state) {
    IDXGISwapChain1 *chain = make_chain(DXGI_FORMAT_R8G8B8A8_UNORM, 1, DXGI_SWAP_EFFECT_FLIP_SEQUENTIAL);
    ID3D11RenderTargetView *view = bind_back_buffer(chain), *bound;
    rig_keep(view);
    for (int frame = 0; frame < 2; frame++) {
        DO(OMSetRenderTargets, 1, &view, NULL);
        rig_set_color(context, frame ? GREEN : RED);
        DO(Draw, 3, 0);
        OK(chain, Present, 0, 0);
    }
    DO(OMGetRenderTargets, 1, &bound, NULL);
    assert_null(bound);
    for (UINT i = 0; i < 2; i++) {
        void *buffer;
        OK(chain, GetBuffer, i, &IID_ID3D11Texture2D, &buffer);
        assert_int_equal(rig_pixel(buffer, 0, 0), i ? GREEN : RED);
        com_release(buffer);
    }
}

static void present1_takes_the_rest_from_the_previous_frame(IGNORED void **state) {
    IDXGISwapChain1 *chain = make_chain(DXGI_FORMAT_R8G8B8A8_UNORM, 1, DXGI_SWAP_EFFECT_FLIP_SEQUENTIAL);
    ID3D11RenderTargetView *view = bind_back_buffer(chain);
    void *shown;
    OK(chain, GetBuffer, 1, &IID_ID3D11Texture2D, &shown);
    rig_keep(view);
    rig_keep(shown);
    DO(ClearRenderTargetView, view, (float[]){1, 0, 0, 1});
    OK(chain, Present, 0, 0);

    RECT dirty = {2, 2, 4, 4}, scrolled = {3, 0, SIDE, SIDE};
    DO(ClearRenderTargetView, view, (float[]){0, 1, 0, 1});
    OK(chain, Present1, 0, 0, &(DXGI_PRESENT_PARAMETERS){.DirtyRectsCount = 1, .pDirtyRects = &dirty});
    DO(ClearRenderTargetView, view, (float[4]){0});
    OK(chain, Present1, 0, 0, &(DXGI_PRESENT_PARAMETERS){1, &(RECT){6, 0, 8, SIDE}, &scrolled, &(POINT){3, 0}});
    const uint32_t row[] = {RED, RED, GREEN, RED, RED, GREEN, BLACK, BLACK, RED};
    for (UINT x = 0; x < COUNT_OF(row); x++) assert_int_equal(rig_pixel(shown, x, 3), row[x]);

    GIVES(DXGI_ERROR_INVALID_CALL, chain, Present1, 0, 0,
          &(DXGI_PRESENT_PARAMETERS){1, &dirty, &scrolled, &(POINT){4, 0}});
    dirty.right = SIDE + 1;
    GIVES(DXGI_ERROR_INVALID_CALL, chain, Present1, 0, 0,
          &(DXGI_PRESENT_PARAMETERS){.DirtyRectsCount = 1, .pDirtyRects = &dirty});
    assert_logged("dirty rectangle");
}

static void full_screen_owns_the_output_and_its_gamma(IGNORED void **state) {
    static DXGI_GAMMA_CONTROL gamma;
    IDXGISwapChain1 *chain = make_chain(DXGI_FORMAT_R8G8B8A8_UNORM, 1, DXGI_SWAP_EFFECT_DISCARD);
    ID3D11RenderTargetView *view = bind_back_buffer(chain);
    rig_keep(view);
    DO(ClearRenderTargetView, view, (float[]){1, 1, 0, 1});
    IDXGIOutput *output, *covered;
    OK(chain, GetContainingOutput, &output);
    rig_keep(output);
    GIVES(DXGI_ERROR_INVALID_CALL, output, SetGammaControl, &gamma);

    OK(chain, SetFullscreenState, TRUE, output);
    OK(chain, GetFullscreenState, NULL, &covered);
    assert_ptr_equal(covered, output);
    com_release(covered);
    gamma.GammaCurve[255] = (DXGI_RGB){0.25f, 2, 1};
    OK(output, SetGammaControl, &gamma);
    saved_frames_begin();
    OK(chain, Present, 1, 0);
    assert_int_equal(saved_frames_take_pixel(), 0x40ff00);
    DXGI_FRAME_STATISTICS statistics;
    OK(output, GetFrameStatistics, &statistics);
    assert_int_equal(statistics.PresentCount, 1);

    /* Without the output, the next frame is in a window again, and has no gamma ramp. */
    BOOL is_fullscreen;
    CALL(output, ReleaseOwnership);
    OK(chain, Present, 0, 0);
    assert_int_equal(saved_frames_take_pixel(), 0xffff00);
    saved_frames_end();
    OK(chain, GetFullscreenState, &is_fullscreen, NULL);
    assert_false(is_fullscreen);
}

static void waiting_and_tearing_need_the_flip_model(IGNORED void **state) {
    enum { FLAGS = DXGI_SWAP_CHAIN_FLAG_FRAME_LATENCY_WAITABLE_OBJECT | DXGI_SWAP_CHAIN_FLAG_ALLOW_TEARING };
    DXGI_SWAP_CHAIN_DESC1 desc = {
        SIDE, SIDE, DXGI_FORMAT_R8G8B8A8_UNORM, .SampleDesc = {1, 0}, .BufferCount = 2, .Flags = FLAGS};
    IDXGIFactory2 *factory = make_factory();
    IDXGISwapChain4 *chain;
    GIVES(DXGI_ERROR_INVALID_CALL, factory, CreateSwapChainForHwnd, (IUnknown *)gpu, NULL, &desc, NULL, NULL,
          (void *)&chain);
    desc.SwapEffect = DXGI_SWAP_EFFECT_FLIP_DISCARD;
    OK(factory, CreateSwapChainForHwnd, (IUnknown *)gpu, NULL, &desc, NULL, NULL, (void *)&chain);
    rig_keep(chain);

    UINT latency;
    OK(chain, SetMaximumFrameLatency, 3);
    OK(chain, GetMaximumFrameLatency, &latency);
    assert_int_equal(latency, 3);
    GIVES(E_INVALIDARG, chain, ResizeBuffers, 0, SIDE, SIDE, DXGI_FORMAT_UNKNOWN, 0);
    OK(chain, ResizeBuffers, 0, SIDE, SIDE, DXGI_FORMAT_UNKNOWN, FLAGS);
    GIVES(DXGI_ERROR_INVALID_CALL, chain, Present, 1, DXGI_PRESENT_ALLOW_TEARING);
    OK(chain, Present, 0, DXGI_PRESENT_ALLOW_TEARING);
}

static void the_newest_interfaces_answer(IGNORED void **state) {
    IDXGIFactory7 *factory;
    IDXGIAdapter4 *adapter;
    IDXGIOutput *older;
    IDXGIOutput6 *output;
    assert_int_equal(CreateDXGIFactory(&IID_IDXGIFactory1, (void **)&factory), E_NOINTERFACE);
    assert_int_equal(CreateDXGIFactory(&IID_IDXGIFactory7, (void **)&factory), S_OK);
    rig_keep(factory);
    OK(factory, EnumWarpAdapter, &IID_IDXGIAdapter4, (void **)&adapter);
    rig_keep(adapter);
    OK(adapter, EnumOutputs, 0, &older);
    rig_keep(older);
    OK(older, QueryInterface, &IID_IDXGIOutput6, (void **)&output);
    rig_keep(output);

    DXGI_QUERY_VIDEO_MEMORY_INFO memory;
    OK(adapter, SetVideoMemoryReservation, 0, DXGI_MEMORY_SEGMENT_GROUP_LOCAL, 4096);
    OK(adapter, QueryVideoMemoryInfo, 0, DXGI_MEMORY_SEGMENT_GROUP_LOCAL, &memory);
    assert_true(memory.CurrentReservation == 4096 && memory.Budget >= memory.AvailableForReservation);
    DXGI_OUTPUT_DESC1 desc;
    OK(output, GetDesc1, &desc);
    assert_true(desc.AttachedToDesktop && desc.BitsPerColor == 8);
}

static void a_subresource_can_be_a_surface(IGNORED void **state) {
    ID3D11Resource *texture;
    IDXGIResource1 *resource;
    IDXGISurface2 *surface;
    MAKE(Texture2D, &texture,
         &(D3D11_TEXTURE2D_DESC){
             SIDE, SIDE, 2, 2, DXGI_FORMAT_R8G8B8A8_UNORM, {1, 0}, D3D11_USAGE_STAGING, 0, D3D11_CPU_ACCESS_WRITE, 0},
         NULL);
    OK(texture, QueryInterface, &IID_IDXGIResource1, (void **)&resource);
    rig_keep(resource);
    GIVES(E_INVALIDARG, resource, CreateSubresourceSurface, 4, &surface);
    OK(resource, CreateSubresourceSurface, 3, &surface);
    rig_keep(surface);

    DXGI_SURFACE_DESC desc;
    DXGI_MAPPED_RECT mapped;
    OK(surface, GetDesc, &desc);
    assert_int_equal(desc.Width, SIDE / 2);
    OK(surface, Map, &mapped, DXGI_MAP_WRITE);
    mapped.pBits[0] = 7;
    OK(surface, Unmap);
    uint8_t first;
    rig_read(texture, 3, 0, &first, 1);
    assert_int_equal(first, 7);
}

static void resizing_waits_for_views_to_be_released(IGNORED void **state) {
    IDXGISwapChain1 *chain = make_chain(DXGI_FORMAT_B8G8R8A8_UNORM, 1, DXGI_SWAP_EFFECT_DISCARD);
    ID3D11RenderTargetView *view = bind_back_buffer(chain);
    GIVES(DXGI_ERROR_INVALID_CALL, chain, ResizeBuffers, 0, 40, 30, DXGI_FORMAT_UNKNOWN, 0);
    assert_logged("has not been released");
    DO(OMSetRenderTargets, 1, &view, NULL);
    com_release(view);
    GIVES(E_INVALIDARG, chain, ResizeBuffers, 0, 40, 30, DXGI_FORMAT_BC1_UNORM, 0);
    OK(chain, ResizeBuffers, 0, 40, 30, DXGI_FORMAT_UNKNOWN, 0);
    DXGI_SWAP_CHAIN_DESC1 desc;
    OK(chain, GetDesc1, &desc);
    assert_true(desc.Width == 40 && desc.Height == 30 && desc.Format == DXGI_FORMAT_B8G8R8A8_UNORM);
}

static void every_display_format_is_shown(IGNORED void **state) {
    static const struct {
        DXGI_FORMAT format;
        UINT samples, quarter;
    } cases[] = {{DXGI_FORMAT_R8G8B8A8_UNORM, 1, 64},
                 {DXGI_FORMAT_B8G8R8A8_UNORM, 4, 64},
                 {DXGI_FORMAT_R8G8B8A8_UNORM_SRGB, 4, 137},
                 {DXGI_FORMAT_R10G10B10A2_UNORM, 1, 64},
                 {DXGI_FORMAT_R10G10B10_XR_BIAS_A2_UNORM, 1, 0},
                 {DXGI_FORMAT_R16G16B16A16_FLOAT, 1, 137}};
    saved_frames_begin();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        IDXGISwapChain1 *chain = make_chain(cases[i].format, cases[i].samples, DXGI_SWAP_EFFECT_DISCARD);
        ID3D11RenderTargetView *view = bind_back_buffer(chain);
        rig_keep(view);
        DO(ClearRenderTargetView, view, (float[]){1, .25f, 0, 1});
        OK(chain, Present, 0, 0);
        assert_int_equal(saved_frames_take_pixel(), 0xff0000 | cases[i].quarter << 8);
    }
    saved_frames_end();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(there_is_one_adapter_with_one_output),
        RIG_TEST(a_flip_moves_the_buffers_and_unbinds_the_first),
        RIG_TEST(present1_takes_the_rest_from_the_previous_frame),
        RIG_TEST(full_screen_owns_the_output_and_its_gamma),
        RIG_TEST(waiting_and_tearing_need_the_flip_model),
        RIG_TEST(the_newest_interfaces_answer),
        RIG_TEST(a_subresource_can_be_a_surface),
        RIG_TEST(resizing_waits_for_views_to_be_released),
        RIG_TEST(every_display_format_is_shown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
