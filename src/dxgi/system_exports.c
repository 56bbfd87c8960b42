/* The exports of dxgi.dll that serve Windows itself, its tools and Direct3D 10, rather than programs. */
#include "base/missing.h"

WITHOUT_EFFECT(ApplyCompatResolutionQuirking, 2)
WITHOUT_EFFECT(CompatString, 4)
WITHOUT_EFFECT(CompatValue, 2)
WITHOUT_EFFECT(DXGID3D10ETWRundown, 0)
WITHOUT_EFFECT(DXGID3D10GetLayeredDeviceSize, 2)
WITHOUT_EFFECT(DXGIDumpJournal, 1)
WITHOUT_EFFECT(DXGIRevertToSxS, 0)
WITHOUT_EFFECT(PIXGetCaptureState, 0)
WITHOUT_EFFECT(SetAppCompatStringPointer, 2)
WITHOUT_EFFECT(UpdateHMDEmulationStatus, 1)
MISSING(DXGID3D10CreateLayeredDevice, 5)
MISSING(DXGID3D10RegisterLayers, 2)
MISSING(DXGIReportAdapterConfiguration, 1)
MISSING(OpenAdapter10, 1)
MISSING(OpenAdapter10_2, 1)
MISSING(PIXBeginCapture, 2)
MISSING(PIXEndCapture, 1)

/* The next two exports do nothing and succeed, since the adapter is never removed and its refresh rate never varies. */
WITHOUT_EFFECT(DXGIDeclareAdapterRemovalSupport, 0)
WITHOUT_EFFECT(DXGIDisableVBlankVirtualization, 0)

/* Wine's own d3d10core.dll creates its devices through this export. The seven parameters are Wine's:
 * Windows 7 passed one fewer, and later versions of Windows don't call it. */
HRESULT WINAPI DXGID3D10CreateDevice(WORDS_7);
HRESULT WINAPI DXGID3D10CreateDevice(WORDS_7) {
    log_error("Direct3D 10 needs rhw's d3d10core.dll beside its dxgi.dll");
    return DXGI_ERROR_UNSUPPORTED;
}

/* The D3DKMT functions talk to a display driver, and rhw has none. They return an NTSTATUS, and E_NOTIMPL counts as a
 * failure there too. */
MISSING(D3DKMTCloseAdapter, 1)
MISSING(D3DKMTCreateAllocation, 1)
MISSING(D3DKMTCreateContext, 1)
MISSING(D3DKMTCreateDevice, 1)
MISSING(D3DKMTCreateSynchronizationObject, 1)
MISSING(D3DKMTDestroyAllocation, 1)
MISSING(D3DKMTDestroyContext, 1)
MISSING(D3DKMTDestroyDevice, 1)
MISSING(D3DKMTDestroySynchronizationObject, 1)
MISSING(D3DKMTEscape, 1)
MISSING(D3DKMTGetContextSchedulingPriority, 1)
MISSING(D3DKMTGetDeviceState, 1)
MISSING(D3DKMTGetDisplayModeList, 1)
MISSING(D3DKMTGetMultisampleMethodList, 1)
MISSING(D3DKMTGetRuntimeData, 1)
MISSING(D3DKMTGetSharedPrimaryHandle, 1)
MISSING(D3DKMTLock, 1)
MISSING(D3DKMTOpenAdapterFromHdc, 1)
MISSING(D3DKMTOpenResource, 1)
MISSING(D3DKMTPresent, 1)
MISSING(D3DKMTQueryAdapterInfo, 1)
MISSING(D3DKMTQueryAllocationResidency, 1)
MISSING(D3DKMTQueryResourceInfo, 1)
MISSING(D3DKMTRender, 1)
MISSING(D3DKMTSetAllocationPriority, 1)
MISSING(D3DKMTSetContextSchedulingPriority, 1)
MISSING(D3DKMTSetDisplayMode, 1)
MISSING(D3DKMTSetDisplayPrivateDriverFormat, 1)
MISSING(D3DKMTSetGammaRamp, 1)
MISSING(D3DKMTSetVidPnSourceOwner, 1)
MISSING(D3DKMTSignalSynchronizationObject, 1)
MISSING(D3DKMTUnlock, 1)
MISSING(D3DKMTWaitForSynchronizationObject, 1)
MISSING(D3DKMTWaitForVerticalBlankEvent, 1)
