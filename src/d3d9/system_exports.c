/* The exports of d3d9.dll that serve Windows itself and its tools, rather than programs. */
#include "base/com.h"
#include "base/missing.h"
#include <d3d9.h>

WITHOUT_EFFECT(DebugSetLevel, 0)
WITHOUT_EFFECT(Direct3D9EnableMaximizedWindowedModeShim, 1)
WITHOUT_EFFECT(Direct3D9Force9On12, 1)
WITHOUT_EFFECT(Direct3D9ForceHybridEnumeration, 1)
WITHOUT_EFFECT(Direct3D9SetMaximizedWindowedModeShim, 2)
WITHOUT_EFFECT(Direct3D9SetMaximizedWindowHwndOverride, 1)
WITHOUT_EFFECT(Direct3D9SetSwapEffectUpgradeShim, 1)
WITHOUT_EFFECT(Direct3D9SetVendorIDLieFor9On12, 1)
MISSING(PSGPError, 3)
MISSING(PSGPSampleTexture, 5)

/* Direct3DCreate9On12 and its Ex form ask for Direct3D 9 layered on Direct3D 12. They return rhw's usual Direct3D
 * object. A program that wants to share resources with Direct3D 12 then finds that the device has no
 * IDirect3DDevice9On12. */
IDirect3D9 *WINAPI Direct3DCreate9On12(UINT sdk_version, void *overrides, UINT count);
HRESULT WINAPI Direct3DCreate9On12Ex(UINT sdk_version, void *overrides, UINT count, IDirect3D9Ex **result);

IDirect3D9 *WINAPI Direct3DCreate9On12(UINT sdk_version, IGNORED void *overrides, IGNORED UINT count) {
    return Direct3DCreate9(sdk_version);
}

HRESULT WINAPI Direct3DCreate9On12Ex(UINT sdk_version, IGNORED void *overrides, IGNORED UINT count,
                                     IDirect3D9Ex **result) {
    return Direct3DCreate9Ex(sdk_version, result);
}
