/* D3DX 10's functions for devices and versions, and those that are D3DX 11's under another name. */
#include "d3dx10/internal.h"

DEFINE_LOADERS(10)
DEFINE_SHADER_FORMS(10)
DEFINE_CALL(D3DX10CreateThreadPump, (UINT io_threads, UINT processing_threads, ID3DX10ThreadPump **pump),
            D3DX11CreateThreadPump(io_threads, processing_threads, (ID3DX11ThreadPump **)pump))

HRESULT WINAPI D3DX10CheckVersion(UINT d3d_version, UINT d3dx_version) {
    NAME_CALL("D3DX10CheckVersion");
    if (d3d_version == D3D10_SDK_VERSION && d3dx_version == D3DX10_SDK_VERSION) return S_OK;
    return FAILURE("the program was built for Direct3D 10 version %u and D3DX 10 version %u", d3d_version,
                   d3dx_version);
}

/* rhw's math is the same either way. Windows' name for plain x86 is 0xffff, though the enumeration lacks it. */
D3DX_CPU_OPTIMIZATION WINAPI D3DXCpuOptimizations(BOOL enable) { return enable ? D3DX_SSE2_OPTIMIZED : 0xffff; }

typedef __typeof__(D3D10CreateDeviceAndSwapChain1) CreateDevice1;

static CreateDevice1 *find_direct3d_10_1(void) {
#ifdef _WIN32
    /* The DLL stays loaded, since its devices may outlive this one. */
    HMODULE module = LoadLibraryW(L"d3d10_1.dll");
    return module ? (CreateDevice1 *)(void *)GetProcAddress(module, "D3D10CreateDeviceAndSwapChain1") : NULL;
#else
    return D3D10CreateDeviceAndSwapChain1;
#endif
}

HRESULT WINAPI D3DX10CreateDeviceAndSwapChain(IDXGIAdapter *adapter, D3D10_DRIVER_TYPE type, HMODULE software,
                                              UINT flags, DXGI_SWAP_CHAIN_DESC *desc, IDXGISwapChain **chain,
                                              ID3D10Device **device) {
    NAME_CALL(chain ? "D3DX10CreateDeviceAndSwapChain" : "D3DX10CreateDevice");
    CreateDevice1 *create = find_direct3d_10_1();
    if (!create)
        return D3D10CreateDeviceAndSwapChain(adapter, type, software, flags, D3D10_SDK_VERSION, desc, chain, device);
    return create(adapter, type, software, flags, D3D10_FEATURE_LEVEL_10_1, D3D10_1_SDK_VERSION, desc, chain,
                  (ID3D10Device1 **)device);
}

HRESULT WINAPI D3DX10CreateDevice(IDXGIAdapter *adapter, D3D10_DRIVER_TYPE type, HMODULE software, UINT flags,
                                  ID3D10Device **device) {
    return D3DX10CreateDeviceAndSwapChain(adapter, type, software, flags, NULL, NULL, device);
}

HRESULT WINAPI D3DX10GetFeatureLevel1(ID3D10Device *device, ID3D10Device1 **newer) {
    NAME_CALL("D3DX10GetFeatureLevel1");
    if (!device || !newer) return WRONG_ARGUMENT("the device or the pointer for the result is null");
    if (FAILED(com_query(device, &IID_ID3D10Device1, (void **)newer))) return E_FAIL;
    if (CALL(*newer, GetFeatureLevel) != D3D10_FEATURE_LEVEL_10_1) RELEASE(*newer);
    return *newer ? S_OK : E_FAIL;
}
