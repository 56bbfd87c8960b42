/* D3D11CreateDevice and D3D11CreateDeviceAndSwapChain. Every driver type gives the same software device. */
#include "d3d11/context/context.h"

static const D3D_FEATURE_LEVEL all_levels[] = {D3D_FEATURE_LEVEL_11_1, D3D_FEATURE_LEVEL_11_0, D3D_FEATURE_LEVEL_10_1,
                                               D3D_FEATURE_LEVEL_10_0, D3D_FEATURE_LEVEL_9_3,  D3D_FEATURE_LEVEL_9_2,
                                               D3D_FEATURE_LEVEL_9_1};

D3D_FEATURE_LEVEL d3d11_choose_level(const D3D_FEATURE_LEVEL *levels, UINT count) {
    for (UINT i = 0; i < count; i++)
        for (size_t known = 0; known < COUNT_OF(all_levels); known++)
            if (levels[i] == all_levels[known]) return levels[i];
    return 0;
}

static HRESULT create_device(IDXGIAdapter *given, D3D_FEATURE_LEVEL level, UINT flags, D3d11Device **result) {
    if (given) return d3d11_create_device(given, level, flags, result);

    void *factory, *adapter;
    HRESULT hr = CreateDXGIFactory1(&IID_IDXGIFactory, &factory);
    if (FAILED(hr)) return hr;

    HRESULT status = dxgi_create_adapter(factory, &IID_IDXGIAdapter, &adapter);
    if (SUCCEEDED(status)) status = d3d11_create_device(adapter, level, flags, result);
    com_release(adapter);
    com_release(factory);
    return status;
}

static HRESULT create_swap_chain(D3d11Device *device, const DXGI_SWAP_CHAIN_DESC *desc, IDXGISwapChain **result) {
    void *factory;
    HRESULT hr = device->adapter->lpVtbl->GetParent(device->adapter, &IID_IDXGIFactory, &factory);
    if (FAILED(hr)) return hr;
    HRESULT status = dxgi_create_swap_chain(factory, (IUnknown *)device, desc, result);
    com_release(factory);
    return status;
}

HRESULT WINAPI D3D11CreateDeviceAndSwapChain(IDXGIAdapter *adapter, D3D_DRIVER_TYPE type, IGNORED HMODULE software,
                                             UINT flags, const D3D_FEATURE_LEVEL *levels, UINT level_count,
                                             IGNORED UINT sdk_version, const DXGI_SWAP_CHAIN_DESC *desc,
                                             IDXGISwapChain **chain, ID3D11Device **device_result,
                                             D3D_FEATURE_LEVEL *level_result, ID3D11DeviceContext **context) {
    NAME_CALL(chain ? "D3D11CreateDeviceAndSwapChain" : "D3D11CreateDevice",
              .is_probe = !chain && !device_result && !context);

    if (chain) *chain = NULL;
    if (device_result) *device_result = NULL;
    if (level_result) *level_result = 0;
    if (context) *context = NULL;

    bool needs_adapter = type == D3D_DRIVER_TYPE_UNKNOWN;
    if ((UINT)type > D3D_DRIVER_TYPE_WARP || needs_adapter != (adapter != NULL))
        return INVALID_ARGUMENT("DriverType must be D3D_DRIVER_TYPE_UNKNOWN with an adapter, and another without");

    /* As on Windows, level 11_1 is only for a program that asks for it. */
    D3D_FEATURE_LEVEL level = levels && level_count ? d3d11_choose_level(levels, level_count) : D3D_FEATURE_LEVEL_11_0;
    if (!level) return LOG_FAILURE(LOG_INFO, DXGI_ERROR_UNSUPPORTED, "there is no level above D3D_FEATURE_LEVEL_11_1");

    bool wants_device = device_result || context || chain;
    if (wants_device) {
        D3d11Device *device;
        HRESULT hr = create_device(adapter, level, flags, &device);
        if (FAILED(hr)) return hr;
        HRESULT status = chain ? create_swap_chain(device, desc, chain) : S_OK;
        if (SUCCEEDED(status) && device_result) *device_result = com_retain(device);
        if (SUCCEEDED(status) && context) *context = com_retain(device->immediate);
        com_release(device);
        if (FAILED(status)) return status;
    }

    if (level_result) *level_result = level;
    return wants_device ? S_OK : S_FALSE;
}

HRESULT WINAPI D3D11CreateDevice(IDXGIAdapter *adapter, D3D_DRIVER_TYPE type, HMODULE software, UINT flags,
                                 const D3D_FEATURE_LEVEL *levels, UINT level_count, UINT sdk_version,
                                 ID3D11Device **device, D3D_FEATURE_LEVEL *level, ID3D11DeviceContext **context) {
    return D3D11CreateDeviceAndSwapChain(adapter, type, software, flags, levels, level_count, sdk_version, NULL, NULL,
                                         device, level, context);
}
