/* IDXGISwapChain4: its buffers, its window and its description. */
#include "d3d11/swap_chain.h"

/* These flags need the flip model, and ResizeBuffers cannot change them. */
enum { FLIP_MODEL_FLAGS = DXGI_SWAP_CHAIN_FLAG_FRAME_LATENCY_WAITABLE_OBJECT | DXGI_SWAP_CHAIN_FLAG_ALLOW_TEARING };

static HRESULT check_desc(const D3d11Device *device, const DXGI_SWAP_CHAIN_DESC1 *desc) {
    if (!(d3d11_format_support(device->level, desc->Format) & D3D11_FORMAT_SUPPORT_DISPLAY))
        return INVALID_ARGUMENT("a swap chain cannot have the format %s", api_name_of_dxgi_format(desc->Format).text);
    bool is_known_effect = (UINT)desc->SwapEffect <= DXGI_SWAP_EFFECT_SEQUENTIAL ||
                           desc->SwapEffect == DXGI_SWAP_EFFECT_FLIP_SEQUENTIAL ||
                           desc->SwapEffect == DXGI_SWAP_EFFECT_FLIP_DISCARD;
    if (!is_known_effect || desc->Stereo) return INVALID_CALL("a swap chain has an unknown effect, or is stereo");
    bool flips = d3d11_is_flip_model(desc->SwapEffect);
    if (desc->BufferCount < (flips ? 2u : 1u) || desc->BufferCount > DXGI_MAX_SWAP_CHAIN_BUFFERS)
        return INVALID_CALL("a swap chain has 1 to 16 buffers, and at least 2 in the flip model");
    if (flips && desc->SampleDesc.Count != 1)
        return INVALID_CALL("in the flip model, a swap chain cannot be multisampled");
    if (flips && format_from_dxgi(desc->Format)->srgb)
        return INVALID_CALL("in the flip model, only a view of the buffer can be sRGB");
    if (flips && desc->Format == DXGI_FORMAT_R10G10B10_XR_BIAS_A2_UNORM)
        return INVALID_CALL("the flip model has no biased format");
    if (!flips && (desc->Flags & FLIP_MODEL_FLAGS || desc->Scaling == DXGI_SCALING_NONE))
        return INVALID_CALL("only the flip model can be waitable, allow tearing or have DXGI_SCALING_NONE");
    return S_OK;
}

static void drop_buffers(D3d11Resource **buffers) {
    for (uint32_t i = 0; i < DXGI_MAX_SWAP_CHAIN_BUFFERS; i++) d3d11_bind(&buffers[i], NULL);
}

/* Replaces the buffers with new ones. A width or height of 0 means the window's. A failure leaves the old buffers. */
static HRESULT make_buffers(D3d11SwapChain *chain, DXGI_SWAP_CHAIN_DESC1 desc) {
    enum { SIDE_WITHOUT_WINDOW = 8 };
    D3d11Device *device = chain->object.device;
    HRESULT hr = check_desc(device, &desc);
    if (FAILED(hr)) return hr;

    uint32_t width, height;
    window_client_size(chain->window, &width, &height);
    if (!desc.Width) desc.Width = width ? width : SIDE_WITHOUT_WINDOW;
    if (!desc.Height) desc.Height = height ? height : SIDE_WITHOUT_WINDOW;

    bool is_biased = desc.Format == DXGI_FORMAT_R10G10B10_XR_BIAS_A2_UNORM;
    DXGI_SURFACE_DESC surface = {desc.Width, desc.Height, is_biased ? DXGI_FORMAT_R10G10B10A2_UNORM : desc.Format,
                                 desc.SampleDesc};

    bool discards = desc.SwapEffect == DXGI_SWAP_EFFECT_DISCARD || desc.SwapEffect == DXGI_SWAP_EFFECT_FLIP_DISCARD;
    D3d11Resource *buffers[DXGI_MAX_SWAP_CHAIN_BUFFERS] = {0};
    for (UINT i = 0; i < (discards ? 1 : desc.BufferCount); i++) {
        HRESULT status =
            d3d11_create_resource(device, d3d11_surface_desc(&surface, desc.BufferUsage), NULL, &buffers[i]);
        if (FAILED(status)) {
            drop_buffers(buffers);
            return status;
        }
        buffers[i]->desc.format = desc.Format;
        buffers[i]->swap_chain_usage =
            DXGI_USAGE_BACK_BUFFER | (discards ? DXGI_USAGE_DISCARD_ON_PRESENT : 0) | (i ? DXGI_USAGE_READ_ONLY : 0);
        if (desc.Flags & DXGI_SWAP_CHAIN_FLAG_GDI_COMPATIBLE && buffers[i]->format == FORMAT_B8G8R8A8_UNORM)
            buffers[i]->desc.misc = D3D11_RESOURCE_MISC_GDI_COMPATIBLE;
        d3d11_adopt(buffers[i]);
    }

    drop_buffers(chain->buffers);
    presenter_forget_buffers(&chain->presenter);
    render_image_release(chain->composed);
    chain->composed = NULL;
    chain->has_previous_frame = false;
    memcpy(chain->buffers, buffers, sizeof buffers);
    chain->desc = desc;
    chain->source_width = desc.Width;
    chain->source_height = desc.Height;
    return S_OK;
}

static HRESULT WINAPI resize_buffers(D3d11SwapChain *chain, UINT count, UINT width, UINT height, DXGI_FORMAT format,
                                     UINT flags) {
    NAME_CALL("ResizeBuffers");
    LOCK_DEVICE(chain->object.device);
    HRESULT hr = d3d11_device_status(chain->object.device);
    if (FAILED(hr)) return hr;
    if ((flags ^ chain->desc.Flags) & FLIP_MODEL_FLAGS)
        return INVALID_ARGUMENT("a swap chain cannot start or stop being waitable or allowing tearing");

    for (UINT i = 0; i < chain->desc.BufferCount && chain->buffers[i]; i++) {
        d3d11_unbind(chain->object.device->immediate, chain->buffers[i], NULL);

        /* No reference to the buffer may remain but the swap chain's own internal one. */
        if (chain->buffers[i]->object.holds > 1)
            return INVALID_CALL("buffer %u, or a view of it, has not been released", i);
    }

    DXGI_SWAP_CHAIN_DESC1 desc = chain->desc;
    desc.Width = width;
    desc.Height = height;
    desc.Flags = flags;
    if (count) desc.BufferCount = count;
    if (format) desc.Format = format;
    return make_buffers(chain, desc);
}

static HRESULT WINAPI resize_buffers1(IGNORED D3d11SwapChain *chain, IGNORED UINT count, IGNORED UINT width,
                                      IGNORED UINT height, IGNORED DXGI_FORMAT format, IGNORED UINT flags,
                                      IGNORED const UINT *nodes, IGNORED IUnknown *const *queues) {
    return INVALID_CALL("ResizeBuffers1 is only for Direct3D 12");
}

static HRESULT WINAPI get_buffer(D3d11SwapChain *chain, UINT index, REFIID iid, void **result) {
    LOCK_DEVICE(chain->object.device);
    if (result) *result = NULL;
    if (index >= chain->desc.BufferCount || !chain->buffers[index])
        return LOG_FAILURE(LOG_INFO, DXGI_ERROR_INVALID_CALL, "GetBuffer: there is no buffer %u to get", index);
    return com_query(chain->buffers[index], iid, result);
}

static HRESULT WINAPI get_desc(D3d11SwapChain *chain, DXGI_SWAP_CHAIN_DESC *result) {
    const DXGI_SWAP_CHAIN_DESC1 *desc = &chain->desc;
    const DXGI_SWAP_CHAIN_FULLSCREEN_DESC *fullscreen = &chain->fullscreen;
    if (!result) return INVALID_ARGUMENT("GetDesc: pDesc is null");
    *result = (DXGI_SWAP_CHAIN_DESC){{desc->Width, desc->Height, fullscreen->RefreshRate, desc->Format,
                                      fullscreen->ScanlineOrdering, fullscreen->Scaling},
                                     desc->SampleDesc,
                                     desc->BufferUsage,
                                     desc->BufferCount,
                                     chain->window,
                                     fullscreen->Windowed,
                                     desc->SwapEffect,
                                     desc->Flags};
    return S_OK;
}

#define GETTER(name, method, Type, ...) \
    static HRESULT WINAPI name(IGNORED D3d11SwapChain *chain, Type *result) { \
        if (!result) return INVALID_ARGUMENT(method ": the pointer for the result is null"); \
        *result = __VA_ARGS__; \
        return S_OK; \
    }
GETTER(get_desc1, "GetDesc1", DXGI_SWAP_CHAIN_DESC1, chain->desc)
GETTER(get_fullscreen_desc, "GetFullscreenDesc", DXGI_SWAP_CHAIN_FULLSCREEN_DESC, chain->fullscreen)
GETTER(get_window, "GetHwnd", HWND, chain->window)
GETTER(get_present_count, "GetLastPresentCount", UINT, chain->presenter.frame_count)
GETTER(get_background, "GetBackgroundColor", DXGI_RGBA, chain->background)
GETTER(get_rotation, "GetRotation", DXGI_MODE_ROTATION, DXGI_MODE_ROTATION_IDENTITY)
GETTER(get_restriction, "GetRestrictToOutput", void *, NULL)

static HRESULT WINAPI get_parent(D3d11SwapChain *chain, REFIID iid, void **result) {
    return com_query(chain->factory, iid, result);
}
static HRESULT WINAPI get_device(D3d11SwapChain *chain, REFIID iid, void **result) {
    return com_query(chain->object.device, iid, result);
}

static HRESULT WINAPI present(D3d11SwapChain *chain, UINT interval, UINT flags) {
    return d3d11_present(chain, interval, flags, NULL);
}

/* As on Windows, a window has frame statistics only in the flip model. */
static HRESULT WINAPI get_statistics(D3d11SwapChain *chain, DXGI_FRAME_STATISTICS *statistics) {
    if (!statistics) return INVALID_ARGUMENT("GetFrameStatistics: pStats is null");
    LOCK_DEVICE(chain->object.device);
    if (!chain->statistics.PresentCount || !(chain->output || d3d11_is_flip_model(chain->desc.SwapEffect)))
        return DXGI_ERROR_FRAME_STATISTICS_DISJOINT;
    *statistics = chain->statistics;
    return S_OK;
}

static HRESULT WINAPI get_core_window(IGNORED D3d11SwapChain *chain, IGNORED REFIID iid, void **result) {
    if (result) *result = NULL;
    return LOG_FAILURE(LOG_INFO, DXGI_ERROR_INVALID_CALL, "GetCoreWindow: the swap chain has none");
}

static HRESULT WINAPI set_background(D3d11SwapChain *chain, const DXGI_RGBA *color) {
    if (!color) return INVALID_ARGUMENT("SetBackgroundColor: pColor is null");
    chain->background = *color;
    return S_OK;
}

static HRESULT WINAPI set_rotation(IGNORED D3d11SwapChain *chain, DXGI_MODE_ROTATION rotation) {
    return rotation == DXGI_MODE_ROTATION_IDENTITY ? S_OK : UNSUPPORTED("SetRotation: rotating a swap chain");
}

static HRESULT WINAPI use_transform(IGNORED D3d11SwapChain *chain, IGNORED void *matrix) {
    return UNSUPPORTED("SetMatrixTransform or GetMatrixTransform: a swap chain's transform");
}

static HRESULT WINAPI set_source_size(D3d11SwapChain *chain, UINT width, UINT height) {
    if (!width || !height || width > chain->desc.Width || height > chain->desc.Height)
        return INVALID_ARGUMENT("SetSourceSize: the size does not lie in the buffers");
    chain->source_width = width;
    chain->source_height = height;
    return S_OK;
}

static HRESULT WINAPI get_source_size(D3d11SwapChain *chain, UINT *width, UINT *height) {
    if (!width || !height) return INVALID_ARGUMENT("GetSourceSize: pWidth or pHeight is null");
    *width = chain->source_width;
    *height = chain->source_height;
    return S_OK;
}

static bool is_waitable(const D3d11SwapChain *chain) {
    return chain->desc.Flags & DXGI_SWAP_CHAIN_FLAG_FRAME_LATENCY_WAITABLE_OBJECT;
}

static HRESULT WINAPI set_latency(D3d11SwapChain *chain, UINT frames) {
    if (!is_waitable(chain) || !frames || frames > DXGI_MAX_SWAP_CHAIN_BUFFERS)
        return INVALID_CALL("SetMaximumFrameLatency needs a waitable swap chain, and 1 to 16 frames");
    if (frames > chain->frame_latency) d3d11_allow_frames(chain, frames - chain->frame_latency);
    chain->frame_latency = frames;
    return S_OK;
}

static HRESULT WINAPI get_latency(D3d11SwapChain *chain, UINT *frames) {
    if (!is_waitable(chain) || !frames)
        return INVALID_CALL("GetMaximumFrameLatency needs a waitable swap chain, and a result");
    *frames = chain->frame_latency;
    return S_OK;
}

/* Each call returns a handle of its own, which the program closes. */
static HANDLE WINAPI get_waitable(IGNORED D3d11SwapChain *chain) {
    HANDLE copy = NULL;
#ifdef _WIN32
    if (chain->latency_semaphore)
        DuplicateHandle(GetCurrentProcess(), chain->latency_semaphore, GetCurrentProcess(), &copy, 0, FALSE,
                        DUPLICATE_SAME_ACCESS);
#endif
    return copy;
}

/* Serves GetCurrentBackBufferIndex, which is always 0 in Direct3D 11, and IsTemporaryMonoSupported, which is FALSE. */
static UINT WINAPI get_zero(IGNORED D3d11SwapChain *chain) { return 0; }

static bool supports_color_space(const D3d11SwapChain *chain, DXGI_COLOR_SPACE_TYPE space) {
    bool is_linear = chain->desc.Format == DXGI_FORMAT_R16G16B16A16_FLOAT;
    return space == (is_linear ? DXGI_COLOR_SPACE_RGB_FULL_G10_NONE_P709 : DXGI_COLOR_SPACE_RGB_FULL_G22_NONE_P709);
}

static HRESULT WINAPI check_color_space(D3d11SwapChain *chain, DXGI_COLOR_SPACE_TYPE space, UINT *support) {
    if (!support) return INVALID_ARGUMENT("CheckColorSpaceSupport: pColorSpaceSupport is null");
    *support = supports_color_space(chain, space) ? DXGI_SWAP_CHAIN_COLOR_SPACE_SUPPORT_FLAG_PRESENT : 0;
    return S_OK;
}

static HRESULT WINAPI set_color_space(D3d11SwapChain *chain, DXGI_COLOR_SPACE_TYPE space) {
    return supports_color_space(chain, space)
               ? S_OK
               : INVALID_ARGUMENT("SetColorSpace1: the buffers are not shown in space %u", space);
}

/* The display has no high dynamic range, so valid metadata changes nothing. */
static HRESULT WINAPI set_hdr_metadata(IGNORED D3d11SwapChain *chain, DXGI_HDR_METADATA_TYPE type, UINT size,
                                       void *data) {
    bool is_valid = type == DXGI_HDR_METADATA_TYPE_NONE ||
                    (type == DXGI_HDR_METADATA_TYPE_HDR10 && data && size == sizeof(DXGI_HDR_METADATA_HDR10));
    return is_valid ? S_OK : INVALID_ARGUMENT("SetHDRMetaData: the type is unknown, or the data is not of its size");
}

static const IDXGISwapChain4Vtbl vtable = {
    OBJECT_METHODS(IDXGISwapChain4),
    METHOD(IDXGISwapChain4, GetParent, get_parent),
    METHOD(IDXGISwapChain4, GetDevice, get_device),
    METHOD(IDXGISwapChain4, Present, present),
    METHOD(IDXGISwapChain4, GetBuffer, get_buffer),
    METHOD(IDXGISwapChain4, SetFullscreenState, d3d11_set_fullscreen),
    METHOD(IDXGISwapChain4, GetFullscreenState, d3d11_get_fullscreen),
    METHOD(IDXGISwapChain4, GetDesc, get_desc),
    METHOD(IDXGISwapChain4, ResizeBuffers, resize_buffers),
    METHOD(IDXGISwapChain4, ResizeTarget, d3d11_resize_target),
    METHOD(IDXGISwapChain4, GetContainingOutput, d3d11_get_containing_output),
    METHOD(IDXGISwapChain4, GetFrameStatistics, get_statistics),
    METHOD(IDXGISwapChain4, GetLastPresentCount, get_present_count),
    METHOD(IDXGISwapChain4, GetDesc1, get_desc1),
    METHOD(IDXGISwapChain4, GetFullscreenDesc, get_fullscreen_desc),
    METHOD(IDXGISwapChain4, GetHwnd, get_window),
    METHOD(IDXGISwapChain4, GetCoreWindow, get_core_window),
    METHOD(IDXGISwapChain4, Present1, d3d11_present),
    METHOD(IDXGISwapChain4, IsTemporaryMonoSupported, get_zero),
    METHOD(IDXGISwapChain4, GetRestrictToOutput, get_restriction),
    METHOD(IDXGISwapChain4, SetBackgroundColor, set_background),
    METHOD(IDXGISwapChain4, GetBackgroundColor, get_background),
    METHOD(IDXGISwapChain4, SetRotation, set_rotation),
    METHOD(IDXGISwapChain4, GetRotation, get_rotation),
    METHOD(IDXGISwapChain4, SetSourceSize, set_source_size),
    METHOD(IDXGISwapChain4, GetSourceSize, get_source_size),
    METHOD(IDXGISwapChain4, SetMaximumFrameLatency, set_latency),
    METHOD(IDXGISwapChain4, GetMaximumFrameLatency, get_latency),
    METHOD(IDXGISwapChain4, GetFrameLatencyWaitableObject, get_waitable),
    METHOD(IDXGISwapChain4, SetMatrixTransform, use_transform),
    METHOD(IDXGISwapChain4, GetMatrixTransform, use_transform),
    METHOD(IDXGISwapChain4, GetCurrentBackBufferIndex, get_zero),
    METHOD(IDXGISwapChain4, CheckColorSpaceSupport, check_color_space),
    METHOD(IDXGISwapChain4, SetColorSpace1, set_color_space),
    METHOD(IDXGISwapChain4, ResizeBuffers1, resize_buffers1),
    METHOD(IDXGISwapChain4, SetHDRMetaData, set_hdr_metadata),
};

static void clean_up(void *self) {
    D3d11SwapChain *chain = self;
    window_unwatch(&chain->watch);
    d3d11_set_fullscreen(chain, FALSE, NULL);
#ifdef _WIN32
    if (chain->latency_semaphore) CloseHandle(chain->latency_semaphore);
#endif
    presenter_release(&chain->presenter);
    render_image_release(chain->composed);
    drop_buffers(chain->buffers);
    com_release(chain->own_factory);
    com_release(chain->factory);
}

static HRESULT WINAPI create(D3d11Interface *maker, IDXGIFactory *factory, HWND window,
                             const DXGI_SWAP_CHAIN_DESC1 *desc, const DXGI_SWAP_CHAIN_FULLSCREEN_DESC *fullscreen,
                             void **result) {
    static const D3d11ObjectClass kind = {&vtable,
                                          {&IID_IDXGIObject, &IID_IDXGIDeviceSubObject, &IID_IDXGISwapChain,
                                           &IID_IDXGISwapChain1, &IID_IDXGISwapChain2, &IID_IDXGISwapChain3,
                                           &IID_IDXGISwapChain4},
                                          clean_up,
                                          .find_interface = NULL};

    BEGIN_CREATION("CreateSwapChain", result);
    HRESULT hr = d3d11_device_status(maker->owner);
    if (FAILED(hr)) return hr;

    D3d11SwapChain *chain = d3d11_create(maker->owner, &kind, sizeof *chain);
    if (!chain) return out_of_memory("a swap chain");
    chain->factory = com_retain(factory);
    if (FAILED(com_query(factory, &dxgi_own_factory_iid, (void **)&chain->own_factory))) chain->own_factory = NULL;
    chain->window = window;
    chain->fullscreen = *fullscreen;
    chain->fullscreen.Windowed = TRUE;
    chain->frame_latency = 1;

    HRESULT status = make_buffers(chain, *desc);
#ifdef _WIN32
    if (SUCCEEDED(status) && is_waitable(chain) &&
        !(chain->latency_semaphore = CreateSemaphoreW(NULL, 1, INT32_MAX, NULL)))
        status = out_of_memory("a waitable object");
#endif
    if (SUCCEEDED(status)) status = d3d11_set_fullscreen(chain, !fullscreen->Windowed, NULL);

    /* A size of 0 means that of the window, which full screen has just changed. */
    if (SUCCEEDED(status) && chain->output && !(desc->Width && desc->Height)) status = make_buffers(chain, *desc);
    if (SUCCEEDED(status)) d3d11_watch_window(chain);
    return d3d11_finish_creation(chain, status, result);
}

const SwapChainMakerVtbl d3d11_swap_chain_maker_vtable = {SECONDARY_METHODS(SwapChainMaker),
                                                          METHOD(SwapChainMaker, Create, create)};
