/* The functions that create a Direct3D 10 or 10.1 device. That is a Direct3D 11 device which also answers to
 * ID3D10Device1 (see d3d11/d3d10/d3d10.h), and this file reaches it only through Direct3D 11's public calls. Every
 * driver type gives the same software device. */
#include "base/com.h"
#include <d3d11_4.h>

#define REFUSE(...) LOG_FAILURE(LOG_WARNING, E_INVALIDARG, __VA_ARGS__)

/* Creating a context state makes a device's Direct3D 10 interfaces available. Unlike Direct3D 11's, they are safe for
 * several threads by default. */
static HRESULT enable_d3d10(ID3D11Device *device, UINT flags, D3D_FEATURE_LEVEL level, void **result) {
    ID3D11Device1 *newer = NULL;
    ID3DDeviceContextState *state = NULL;
    ID3D10Multithread *multithread = NULL;
    HRESULT status = com_query(device, &IID_ID3D11Device1, (void **)&newer);
    if (SUCCEEDED(status))
        status =
            CALL(newer, CreateDeviceContextState, 0, &level, 1, D3D11_SDK_VERSION, &IID_ID3D10Device1, NULL, &state);
    if (SUCCEEDED(status)) status = com_query(device, &IID_ID3D10Multithread, (void **)&multithread);
    if (SUCCEEDED(status)) {
        CALL(multithread, SetMultithreadProtected, !(flags & D3D10_CREATE_DEVICE_SINGLETHREADED));
        status = com_query(device, &IID_ID3D10Device1, result);
    }

    com_release(multithread);
    com_release(state);
    com_release(newer);
    return status;
}

/* The one export of d3d10core.dll that does anything. Other vendors' d3d10.dll create their devices through it. */
HRESULT WINAPI D3D10CoreCreateDevice(IDXGIFactory *factory, IDXGIAdapter *adapter, UINT flags, D3D_FEATURE_LEVEL level,
                                     void **result);
HRESULT WINAPI D3D10CoreCreateDevice(IGNORED IDXGIFactory *factory, IDXGIAdapter *adapter, UINT flags,
                                     D3D_FEATURE_LEVEL level, void **result) {
    NAME_CALL("D3D10CoreCreateDevice");
    if (!result) return REFUSE("ppDevice is null");
    *result = NULL;

    bool is_known = level == D3D_FEATURE_LEVEL_10_1 || level == D3D_FEATURE_LEVEL_10_0 ||
                    level == D3D_FEATURE_LEVEL_9_3 || level == D3D_FEATURE_LEVEL_9_2 || level == D3D_FEATURE_LEVEL_9_1;
    if (!is_known) return REFUSE("%#x is no D3D10_FEATURE_LEVEL1", level);

    ID3D11Device *device;
    HRESULT status = D3D11CreateDevice(adapter, adapter ? D3D_DRIVER_TYPE_UNKNOWN : D3D_DRIVER_TYPE_HARDWARE, NULL,
                                       flags, &level, 1, D3D11_SDK_VERSION, &device, NULL, NULL);
    if (SUCCEEDED(status)) status = enable_d3d10(device, flags, level, result);
    com_release(device);
    return status;
}

/* Gives new references to the adapter, or to the first if that is null, and to its factory. */
static HRESULT find_adapter(IDXGIAdapter *given, IDXGIAdapter **adapter, IDXGIFactory **factory) {
    *adapter = com_retain(given);
    if (given) return CALL(given, GetParent, &IID_IDXGIFactory, (void **)factory);
    HRESULT status = CreateDXGIFactory(&IID_IDXGIFactory, (void **)factory);
    return FAILED(status) ? status : CALL(*factory, EnumAdapters, 0, adapter);
}

static HRESULT create(IDXGIAdapter *given, D3D10_DRIVER_TYPE type, UINT flags, D3D10_FEATURE_LEVEL1 level,
                      bool has_right_version, DXGI_SWAP_CHAIN_DESC *desc, IDXGISwapChain **chain, void **device) {
    if (chain) *chain = NULL;
    if (!device) return REFUSE("ppDevice is null");
    *device = NULL;
    if (!has_right_version) return REFUSE("SDKVersion is not that of this function's header");
    if ((UINT)type > D3D10_DRIVER_TYPE_SOFTWARE && type != D3D10_DRIVER_TYPE_WARP)
        return REFUSE("%u is no D3D10_DRIVER_TYPE", type);

    IDXGIAdapter *adapter;
    IDXGIFactory *factory = NULL;
    HRESULT status = find_adapter(given, &adapter, &factory);
    if (SUCCEEDED(status)) status = D3D10CoreCreateDevice(factory, adapter, flags, (D3D_FEATURE_LEVEL)level, device);
    if (SUCCEEDED(status) && chain) status = CALL(factory, CreateSwapChain, *device, desc, chain);
    if (FAILED(status)) {
        com_release(*device);
        *device = NULL;
    }

    com_release(adapter);
    com_release(factory);
    return status;
}

HRESULT WINAPI D3D10CreateDeviceAndSwapChain(IDXGIAdapter *adapter, D3D10_DRIVER_TYPE type, IGNORED HMODULE software,
                                             UINT flags, UINT version, DXGI_SWAP_CHAIN_DESC *desc,
                                             IDXGISwapChain **chain, ID3D10Device **device) {
    NAME_CALL(chain ? "D3D10CreateDeviceAndSwapChain" : "D3D10CreateDevice");
    return create(adapter, type, flags, D3D10_FEATURE_LEVEL_10_0, version == D3D10_SDK_VERSION, desc, chain,
                  (void **)device);
}

HRESULT WINAPI D3D10CreateDevice(IDXGIAdapter *adapter, D3D10_DRIVER_TYPE type, HMODULE software, UINT flags,
                                 UINT version, ID3D10Device **device) {
    return D3D10CreateDeviceAndSwapChain(adapter, type, software, flags, version, NULL, NULL, device);
}

/* Programs also pass Direct3D 10.0's version number here. */
HRESULT WINAPI D3D10CreateDeviceAndSwapChain1(IDXGIAdapter *adapter, D3D10_DRIVER_TYPE type, IGNORED HMODULE software,
                                              UINT flags, D3D10_FEATURE_LEVEL1 level, UINT version,
                                              DXGI_SWAP_CHAIN_DESC *desc, IDXGISwapChain **chain,
                                              ID3D10Device1 **device) {
    NAME_CALL(chain ? "D3D10CreateDeviceAndSwapChain1" : "D3D10CreateDevice1");
    bool has_right_version = version == D3D10_1_SDK_VERSION || version == D3D10_SDK_VERSION;
    return create(adapter, type, flags, level, has_right_version, desc, chain, (void **)device);
}

HRESULT WINAPI D3D10CreateDevice1(IDXGIAdapter *adapter, D3D10_DRIVER_TYPE type, HMODULE software, UINT flags,
                                  D3D10_FEATURE_LEVEL1 level, UINT version, ID3D10Device1 **device) {
    return D3D10CreateDeviceAndSwapChain1(adapter, type, software, flags, level, version, NULL, NULL, device);
}
