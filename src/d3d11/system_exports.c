/* The exports of d3d11.dll that serve Windows itself, its tools and Direct3D 12, rather than programs. */
#include "base/missing.h"

WITHOUT_EFFECT(D3D11CoreGetLayeredDeviceSize, 2)
WITHOUT_EFFECT(D3DPerformance_BeginEvent, 2)
WITHOUT_EFFECT(D3DPerformance_EndEvent, 1)
WITHOUT_EFFECT(D3DPerformance_GetStatus, 1)
WITHOUT_EFFECT(D3DPerformance_SetMarker, 2)
WITHOUT_EFFECT(EnableFeatureLevelUpgrade, 0)
MISSING(CreateDirect3D11DeviceFromDXGIDevice, 2)
MISSING(CreateDirect3D11SurfaceFromDXGISurface, 2)
MISSING(D3D11CoreCreateLayeredDevice, 5)
MISSING(D3D11CoreRegisterLayers, 2)
MISSING(D3D11CreateDeviceForD3D12, 9)
MISSING(D3D11On12CreateDevice, 10)

/* Windows' own Direct3D 10 creates its devices through this export, whose parameters are not documented. */
HRESULT WINAPI D3D11CoreCreateDevice(WORDS_10);
HRESULT WINAPI D3D11CoreCreateDevice(WORDS_10) {
    log_error("Direct3D 10 needs rhw's d3d10.dll and d3d10_1.dll beside its d3d11.dll");
    return E_NOTIMPL;
}
