/* IDXGIFactory, up to version 6, and the exported CreateDXGIFactory functions. */
#include "base/settings.h"
#include "dxgi/object.h"

typedef struct {
    DxgiObject object;
    UINT flags;
} DxgiFactory;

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

/* MakeWindowAssociation only validates its flags. They switch off DXGI's watching of a window's messages, which rhw
 * never watches. */
static HRESULT WINAPI make_window_association(IGNORED DxgiFactory *factory, IGNORED HWND window, UINT flags) {
    enum { KNOWN_FLAGS = 7 };
    return flags > KNOWN_FLAGS ? INVALID_CALL("MakeWindowAssociation: unknown flags %#x", flags) : S_OK;
}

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

/* Registers for stereo or occlusion notices. None is ever sent: the display is never stereo, and no window counts as
 * occluded. */
static HRESULT WINAPI register_event(IGNORED DxgiFactory *factory, IGNORED HANDLE event, DWORD *cookie) {
    if (!cookie) return INVALID_ARGUMENT("RegisterOcclusionStatusEvent: pdwCookie is null");
    *cookie = 1;
    return S_OK;
}

static HRESULT WINAPI register_window(DxgiFactory *factory, HWND window, IGNORED UINT message, DWORD *cookie) {
    return register_event(factory, window, cookie);
}

static void WINAPI unregister(IGNORED DxgiFactory *factory, IGNORED DWORD cookie) {}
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

static const IDXGIFactory6Vtbl vtable = {
    DXGI_OBJECT_METHODS(IDXGIFactory6),
    METHOD(IDXGIFactory6, EnumAdapters, enum_adapters),
    METHOD(IDXGIFactory6, MakeWindowAssociation, make_window_association),
    METHOD(IDXGIFactory6, GetWindowAssociation, get_window_association),
    METHOD(IDXGIFactory6, CreateSwapChain, dxgi_create_swap_chain),
    METHOD(IDXGIFactory6, CreateSoftwareAdapter, create_software_adapter),
    METHOD(IDXGIFactory6, EnumAdapters1, enum_adapters),
    METHOD(IDXGIFactory6, IsCurrent, is_current),
    METHOD(IDXGIFactory6, IsWindowedStereoEnabled, is_stereo),
    METHOD(IDXGIFactory6, CreateSwapChainForHwnd, create_for_window),
    METHOD(IDXGIFactory6, CreateSwapChainForCoreWindow, create_for_core_window),
    METHOD(IDXGIFactory6, GetSharedResourceAdapterLuid, get_shared_luid),
    METHOD(IDXGIFactory6, RegisterStereoStatusWindow, register_window),
    METHOD(IDXGIFactory6, RegisterStereoStatusEvent, register_event),
    METHOD(IDXGIFactory6, UnregisterStereoStatus, unregister),
    METHOD(IDXGIFactory6, RegisterOcclusionStatusWindow, register_window),
    METHOD(IDXGIFactory6, RegisterOcclusionStatusEvent, register_event),
    METHOD(IDXGIFactory6, UnregisterOcclusionStatus, unregister),
    METHOD(IDXGIFactory6, CreateSwapChainForComposition, create_for_composition),
    METHOD(IDXGIFactory6, GetCreationFlags, get_creation_flags),
    METHOD(IDXGIFactory6, EnumAdapterByLuid, enum_by_luid),
    METHOD(IDXGIFactory6, EnumWarpAdapter, enum_warp),
    METHOD(IDXGIFactory6, CheckFeatureSupport, check_feature),
    METHOD(IDXGIFactory6, EnumAdapterByGpuPreference, enum_by_preference),
};

HRESULT WINAPI CreateDXGIFactory2(UINT flags, REFIID iid, void **result) {
    static const IID *const interfaces[] = {&IID_IDXGIObject,   &IID_IDXGIFactory,  &IID_IDXGIFactory1,
                                            &IID_IDXGIFactory2, &IID_IDXGIFactory3, &IID_IDXGIFactory4,
                                            &IID_IDXGIFactory5, &IID_IDXGIFactory6, NULL};
    HRESULT status =
        dxgi_create(&(DxgiObject){.vtable = &vtable, .interfaces = interfaces}, sizeof(DxgiFactory), iid, result);
    if (SUCCEEDED(status)) ((DxgiFactory *)*result)->flags = flags;
    return status;
}

HRESULT WINAPI CreateDXGIFactory1(REFIID iid, void **result) { return CreateDXGIFactory2(0, iid, result); }
HRESULT WINAPI CreateDXGIFactory(REFIID iid, void **result) { return CreateDXGIFactory2(0, iid, result); }

/* There is no debug interface, as on a Windows without the Graphics Tools installed. */
HRESULT WINAPI DXGIGetDebugInterface1(IGNORED UINT flags, IGNORED REFIID iid, void **result) {
    if (!result) return INVALID_ARGUMENT("DXGIGetDebugInterface1: pDebug is null");
    *result = NULL;
    return E_NOINTERFACE;
}
