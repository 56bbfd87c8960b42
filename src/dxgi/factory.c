/* IDXGIFactory, up to version 7, and the exported CreateDXGIFactory functions. */
#include "base/settings.h"
#include "dxgi/shared_state.h"

const IID dxgi_own_factory_iid = {0x31776872, 0x5c02, 0x4d11, {'f', 'a', 'c', 't', 'o', 'r', 'y', ' '}};
const IID dxgi_swap_chain_maker_iid = {0x31776872, 0x5c01, 0x4d11, {'s', 'w', 'a', 'p', 'p', 'i', 'n', 'g'}};

static HRESULT adapter_at(DxgiFactory *factory, UINT index, REFIID iid, void **result) {
    if (!index || !result) return dxgi_create_adapter(factory, iid, result);
    *result = NULL;
    return DXGI_ERROR_NOT_FOUND;
}

static HRESULT WINAPI enum_adapters(DxgiFactory *factory, UINT index, void **result) {
    return adapter_at(factory, index, &IID_IDXGIAdapter1, result);
}

static HRESULT WINAPI enum_by_luid(DxgiFactory *factory, LUID luid, REFIID iid, void **result) {
    bool is_ours = luid.LowPart == ADAPTER_LUID && !luid.HighPart;
    return adapter_at(factory, is_ours ? 0 : UINT32_MAX, iid, result);
}

static HRESULT WINAPI enum_by_preference(DxgiFactory *factory, UINT index, IGNORED DXGI_GPU_PREFERENCE preference,
                                         REFIID iid, void **result) {
    return adapter_at(factory, index, iid, result);
}

static HRESULT WINAPI enum_warp(DxgiFactory *factory, REFIID iid, void **result) {
    return adapter_at(factory, 0, iid, result);
}

static HRESULT WINAPI create_software_adapter(DxgiFactory *factory, IGNORED HMODULE module, void **result) {
    return enum_adapters(factory, 0, result);
}

/* Implements MakeWindowAssociation. Each window keeps its own flags, and a null window resets them all. */
static HRESULT WINAPI make_window_association(DxgiFactory *factory, HWND window, UINT flags) {
    if (flags > DXGI_MWA_VALID) return INVALID_CALL("MakeWindowAssociation: unknown flags %#x", flags);

    mutex_lock(&factory->mutex);
    size_t kept = 0;
    for (size_t i = 0; window && i < factory->associations.count; i++)
        if (factory->associations.items[i].window != window)
            factory->associations.items[kept++] = factory->associations.items[i];
    factory->associations.count = kept;
    bool is_stored = !window || !flags || ARRAY_PUSH(factory->associations, ((DxgiAssociation){window, flags}));
    mutex_unlock(&factory->mutex);
    return is_stored ? S_OK : out_of_memory("a window association");
}

UINT dxgi_association_flags(DxgiFactory *factory, HWND window) {
    UINT flags = 0;
    mutex_lock(&factory->mutex);
    for (size_t i = 0; i < factory->associations.count; i++)
        if (factory->associations.items[i].window == window) flags = factory->associations.items[i].flags;
    mutex_unlock(&factory->mutex);
    return flags;
}

/* As on Windows, this gives null whatever was associated. */
static HRESULT WINAPI get_window_association(IGNORED DxgiFactory *factory, HWND *window) {
    if (!window) return INVALID_CALL("GetWindowAssociation: there is nowhere to put the window");
    *window = NULL;
    return S_OK;
}

static HRESULT make_swap_chain(IDXGIFactory *factory, IUnknown *device, HWND window, const DXGI_SWAP_CHAIN_DESC1 *desc,
                               const DXGI_SWAP_CHAIN_FULLSCREEN_DESC *fullscreen, IDXGISwapChain1 **result) {
    if (result) *result = NULL;
    if (!device || !desc || !result) return INVALID_CALL("a swap chain needs a device, a description and a result");

    SwapChainMaker *maker;
    if (FAILED(com_query(device, &dxgi_swap_chain_maker_iid, (void **)&maker)))
        return UNSUPPORTED("a swap chain for a device that is not from rhw's d3d11.dll");

    static const DXGI_SWAP_CHAIN_FULLSCREEN_DESC windowed = {.Windowed = TRUE};
    HRESULT status = maker->lpVtbl->Create(maker, factory, window, desc, fullscreen ? fullscreen : &windowed, result);
    com_release(maker);
    return status;
}

static HRESULT WINAPI create_for_window(IDXGIFactory *factory, IUnknown *device, HWND window,
                                        const DXGI_SWAP_CHAIN_DESC1 *desc,
                                        const DXGI_SWAP_CHAIN_FULLSCREEN_DESC *fullscreen, IGNORED IDXGIOutput *output,
                                        IDXGISwapChain1 **result) {
    NAME_CALL("CreateSwapChainForHwnd");
#ifdef _WIN32
    if (result) *result = NULL;
    if (!window) return INVALID_CALL("only CreateSwapChainForComposition makes a swap chain without a window");
#endif
    return make_swap_chain(factory, device, window, desc, fullscreen, result);
}

HRESULT WINAPI dxgi_create_swap_chain(IDXGIFactory *factory, IUnknown *device, const DXGI_SWAP_CHAIN_DESC *desc,
                                      IDXGISwapChain **result) {
    NAME_CALL("CreateSwapChain");
    if (!desc) return make_swap_chain(factory, device, NULL, NULL, NULL, (IDXGISwapChain1 **)result);

    const DXGI_MODE_DESC *mode = &desc->BufferDesc;
    DXGI_SWAP_CHAIN_DESC1 newer = {.Width = mode->Width,
                                   .Height = mode->Height,
                                   .Format = mode->Format,
                                   .SampleDesc = desc->SampleDesc,
                                   .BufferUsage = desc->BufferUsage,
                                   .BufferCount = desc->BufferCount,
                                   .SwapEffect = desc->SwapEffect,
                                   .AlphaMode = DXGI_ALPHA_MODE_IGNORE,
                                   .Flags = desc->Flags};
    DXGI_SWAP_CHAIN_FULLSCREEN_DESC fullscreen = {mode->RefreshRate, mode->ScanlineOrdering, mode->Scaling,
                                                  desc->Windowed};

    return create_for_window(factory, device, desc->OutputWindow, &newer, &fullscreen, NULL,
                             (IDXGISwapChain1 **)result);
}

static HRESULT WINAPI create_for_composition(IDXGIFactory *factory, IUnknown *device, const DXGI_SWAP_CHAIN_DESC1 *desc,
                                             IGNORED IDXGIOutput *output, IDXGISwapChain1 **result) {
    NAME_CALL("CreateSwapChainForComposition");
    return make_swap_chain(factory, device, NULL, desc, NULL, result);
}

static HRESULT WINAPI create_for_core_window(IGNORED DxgiFactory *factory, IGNORED IUnknown *device,
                                             IGNORED IUnknown *window, IGNORED const void *desc,
                                             IGNORED IDXGIOutput *output, IGNORED void **result) {
    return UNSUPPORTED("CreateSwapChainForCoreWindow: a swap chain for a CoreWindow");
}

static HRESULT WINAPI get_shared_luid(IGNORED DxgiFactory *factory, IGNORED HANDLE resource, IGNORED LUID *luid) {
    return UNSUPPORTED("GetSharedResourceAdapterLuid: sharing resources");
}

static HRESULT add_listener(DxgiFactory *factory, DxgiOcclusionListener listener, DWORD *cookie) {
    if (!cookie || (!listener.window && !listener.event))
        return INVALID_CALL("a notice needs a window or an event, and a cookie");

    mutex_lock(&factory->mutex);
    *cookie = listener.cookie = ++factory->last_cookie;
    bool is_stored = ARRAY_PUSH(factory->listeners, listener);
    mutex_unlock(&factory->mutex);
    return is_stored ? S_OK : out_of_memory("an occlusion notice");
}

static HRESULT WINAPI listen_by_event(DxgiFactory *factory, HANDLE event, DWORD *cookie) {
    return add_listener(factory, (DxgiOcclusionListener){.event = event}, cookie);
}

static HRESULT WINAPI listen_by_window(DxgiFactory *factory, HWND window, UINT message, DWORD *cookie) {
    return add_listener(factory, (DxgiOcclusionListener){.window = window, .message = message}, cookie);
}

static void WINAPI stop_listening(DxgiFactory *factory, DWORD cookie) {
    mutex_lock(&factory->mutex);
    for (size_t i = 0; i < factory->listeners.count; i++)
        if (factory->listeners.items[i].cookie == cookie)
            factory->listeners.items[i] = factory->listeners.items[--factory->listeners.count];
    mutex_unlock(&factory->mutex);
}

void dxgi_announce_occlusion(IGNORED DxgiFactory *factory) {
#ifdef _WIN32
    mutex_lock(&factory->mutex);
    for (size_t i = 0; i < factory->listeners.count; i++) {
        const DxgiOcclusionListener *listener = &factory->listeners.items[i];
        if (listener->event)
            SetEvent(listener->event);
        else
            PostMessageW(listener->window, listener->message, 0, 0);
    }
    mutex_unlock(&factory->mutex);
#endif
}

/* These register for notices about stereo or about the list of adapters. None is ever due, since neither changes. */
static HRESULT WINAPI register_event(IGNORED DxgiFactory *factory, HANDLE event, DWORD *cookie) {
    if (!event || !cookie) return INVALID_CALL("a notice needs a window or an event, and a cookie");
    *cookie = 1;
    return S_OK;
}

static HRESULT WINAPI register_window(DxgiFactory *factory, HWND window, IGNORED UINT message, DWORD *cookie) {
    return register_event(factory, window, cookie);
}

static void WINAPI unregister(IGNORED DxgiFactory *factory, IGNORED DWORD cookie) {}
static HRESULT WINAPI unregister_adapters(IGNORED DxgiFactory *factory, IGNORED DWORD cookie) { return S_OK; }
static BOOL WINAPI is_current(IGNORED DxgiFactory *factory) { return TRUE; }
static BOOL WINAPI is_stereo(IGNORED DxgiFactory *factory) { return FALSE; }
static UINT WINAPI get_creation_flags(DxgiFactory *factory) { return factory->flags; }

static HRESULT WINAPI check_feature(IGNORED DxgiFactory *factory, DXGI_FEATURE feature, BOOL *supported, UINT size) {
    if (feature != DXGI_FEATURE_PRESENT_ALLOW_TEARING || !supported || size != sizeof *supported)
        return LOG_FAILURE(LOG_INFO, DXGI_ERROR_INVALID_CALL,
                           "CheckFeatureSupport: there is no DXGI_FEATURE %u of %u bytes", feature, size);
    *supported = TRUE;
    return S_OK;
}

static const IDXGIFactory7Vtbl vtable = {
    DXGI_OBJECT_METHODS(IDXGIFactory7),
    METHOD(IDXGIFactory7, EnumAdapters, enum_adapters),
    METHOD(IDXGIFactory7, MakeWindowAssociation, make_window_association),
    METHOD(IDXGIFactory7, GetWindowAssociation, get_window_association),
    METHOD(IDXGIFactory7, CreateSwapChain, dxgi_create_swap_chain),
    METHOD(IDXGIFactory7, CreateSoftwareAdapter, create_software_adapter),
    METHOD(IDXGIFactory7, EnumAdapters1, enum_adapters),
    METHOD(IDXGIFactory7, IsCurrent, is_current),
    METHOD(IDXGIFactory7, IsWindowedStereoEnabled, is_stereo),
    METHOD(IDXGIFactory7, CreateSwapChainForHwnd, create_for_window),
    METHOD(IDXGIFactory7, CreateSwapChainForCoreWindow, create_for_core_window),
    METHOD(IDXGIFactory7, GetSharedResourceAdapterLuid, get_shared_luid),
    METHOD(IDXGIFactory7, RegisterStereoStatusWindow, register_window),
    METHOD(IDXGIFactory7, RegisterStereoStatusEvent, register_event),
    METHOD(IDXGIFactory7, UnregisterStereoStatus, unregister),
    METHOD(IDXGIFactory7, RegisterOcclusionStatusWindow, listen_by_window),
    METHOD(IDXGIFactory7, RegisterOcclusionStatusEvent, listen_by_event),
    METHOD(IDXGIFactory7, UnregisterOcclusionStatus, stop_listening),
    METHOD(IDXGIFactory7, CreateSwapChainForComposition, create_for_composition),
    METHOD(IDXGIFactory7, GetCreationFlags, get_creation_flags),
    METHOD(IDXGIFactory7, EnumAdapterByLuid, enum_by_luid),
    METHOD(IDXGIFactory7, EnumWarpAdapter, enum_warp),
    METHOD(IDXGIFactory7, CheckFeatureSupport, check_feature),
    METHOD(IDXGIFactory7, EnumAdapterByGpuPreference, enum_by_preference),
    METHOD(IDXGIFactory7, RegisterAdaptersChangedEvent, register_event),
    METHOD(IDXGIFactory7, UnregisterAdaptersChangedEvent, unregister_adapters),
};

static void clean_up(void *self) {
    DxgiFactory *factory = self;
    ARRAY_FREE(factory->associations);
    ARRAY_FREE(factory->listeners);
}

static const IID *const interfaces[] = {&IID_IDXGIFactory1,
                                        &IID_IDXGIObject,
                                        &IID_IDXGIFactory,
                                        &IID_IDXGIFactory2,
                                        &IID_IDXGIFactory3,
                                        &IID_IDXGIFactory4,
                                        &IID_IDXGIFactory5,
                                        &IID_IDXGIFactory6,
                                        &IID_IDXGIFactory7,
                                        &dxgi_own_factory_iid,
                                        NULL};

static HRESULT create_factory(const IID *const *offered, UINT flags, REFIID iid, void **result) {
    DxgiObject start = {.vtable = &vtable, .interfaces = offered, .clean_up = clean_up};
    HRESULT status = dxgi_create(&start, sizeof(DxgiFactory), iid, result);
    if (SUCCEEDED(status)) ((DxgiFactory *)*result)->flags = flags;
    return status;
}

HRESULT WINAPI CreateDXGIFactory2(UINT flags, REFIID iid, void **result) {
    return create_factory(interfaces, flags, iid, result);
}
HRESULT WINAPI CreateDXGIFactory1(REFIID iid, void **result) { return create_factory(interfaces, 0, iid, result); }

/* As on Windows, a factory from the oldest function has every interface but IDXGIFactory1. */
HRESULT WINAPI CreateDXGIFactory(REFIID iid, void **result) { return create_factory(interfaces + 1, 0, iid, result); }

/* There is no debug interface, as on a Windows without the Graphics Tools installed. */
HRESULT WINAPI DXGIGetDebugInterface1(IGNORED UINT flags, IGNORED REFIID iid, void **result) {
    if (!result) return INVALID_ARGUMENT("DXGIGetDebugInterface1: pDebug is null");
    *result = NULL;
    return E_NOINTERFACE;
}
