/* IDirect3D8: the adapter, its modes and capabilities, and the creation of devices. */
#include "d3d9/adapter.h"
#include "base/missing.h"
#include "d3d8/handles.h"
#include "d3d8/methods.h"
#include "d3d8/shader_code.h"

void d3d8_get_caps(D3DDEVTYPE type, bool in_software, D3DCAPS8 *caps) {
    /* D3DCAPS9 starts with the members of D3DCAPS8. What is left to do is to clear the bits that came later. */
    D3DCAPS9 later;
    adapter_get_caps(type, in_software, &later);
    memcpy(caps, &later, sizeof *caps);

    caps->Caps2 = (caps->Caps2 & ~D3DCAPS2_CANAUTOGENMIPMAP) | D3DCAPS2_CANRENDERWINDOWED;
    caps->Caps3 &= D3DCAPS3_ALPHA_FULLSCREEN_FLIP_OR_DISCARD;
    caps->PrimitiveMiscCaps &= (D3DPMISCCAPS_BLENDOP << 1) - 1;
    caps->RasterCaps = (caps->RasterCaps & (D3DPRASTERCAPS_SCISSORTEST - 1)) | D3DPRASTERCAPS_ZBIAS;
    caps->SrcBlendCaps &= ~D3DPBLENDCAPS_BLENDFACTOR;
    caps->DestBlendCaps &= ~D3DPBLENDCAPS_BLENDFACTOR;
    caps->LineCaps &= ~D3DLINECAPS_ANTIALIAS;
    caps->StencilCaps &= ~D3DSTENCILCAPS_TWOSIDED;
    caps->VertexProcessingCaps &= ~D3DVTXPCAPS_TEXGEN_SPHEREMAP;
    caps->VertexShaderVersion = D3DVS_VERSION(1, 1);
    caps->MaxVertexShaderConst = D3D8_VERTEX_CONSTANTS;
    caps->PixelShaderVersion = D3DPS_VERSION(1, 4);
}

bool d3d8_has_format(D3DFORMAT format) {
    switch (format) {
    case D3DFMT_A8B8G8R8:
    case D3DFMT_X8B8G8R8:
    case D3DFMT_A2R10G10B10:
    case D3DFMT_A16B16G16R16: return false;
    default: return (UINT)format <= D3DFMT_D16 || (UINT)format > UINT8_MAX;
    }
}

static IDirect3D9 *factory_of(IDirect3D8 *self) { return as9(self); }

static HRESULT WINAPI query_interface(IDirect3D8 *self, REFIID iid, void **result) {
    return com_find_interface(self, (const IID *const[]){&IID_IDirect3D8, NULL}, iid, result);
}

static HRESULT WINAPI get_identifier(IDirect3D8 *self, UINT adapter, DWORD flags, D3DADAPTER_IDENTIFIER8 *result) {
    D3DADAPTER_IDENTIFIER9 found;
    DWORD flags9 = flags & D3DENUM_NO_WHQL_LEVEL ? 0 : D3DENUM_WHQL_LEVEL;
    HRESULT status = CALL(factory_of(self), GetAdapterIdentifier, adapter, flags9, result ? &found : NULL);
    if (FAILED(status) || !result) return status;

    *result = (D3DADAPTER_IDENTIFIER8){.DriverVersion = found.DriverVersion,
                                       .VendorId = found.VendorId,
                                       .DeviceId = found.DeviceId,
                                       .DeviceIdentifier = found.DeviceIdentifier,
                                       .WHQLLevel = found.WHQLLevel};
    memcpy(result->Driver, found.Driver, sizeof result->Driver);
    memcpy(result->Description, found.Description, sizeof result->Description);
    return D3D_OK;
}

/* Direct3D 8 has one list of modes. As on Windows, those of 16 bits come first. */
static const D3DFORMAT display_formats[] = {D3DFMT_R5G6B5, D3DFMT_X8R8G8B8};

static UINT WINAPI count_modes(IDirect3D8 *self, UINT adapter) {
    return COUNT_OF(display_formats) * CALL(factory_of(self), GetAdapterModeCount, adapter, DESKTOP_FORMAT);
}

static HRESULT WINAPI get_mode(IDirect3D8 *self, UINT adapter, UINT index, D3DDISPLAYMODE *mode) {
    UINT count = count_modes(self, adapter), each = count / COUNT_OF(display_formats);
    if (!each || index >= count) return DECLINE("EnumAdapterModes: there is no mode %u", index);
    return CALL(factory_of(self), EnumAdapterModes, adapter, display_formats[index / each], index % each, mode);
}

/* Direct3D 8 cannot convert a back buffer for a window, so the rules for full screen apply there too. */
static HRESULT WINAPI check_type(IDirect3D8 *self, UINT adapter, D3DDEVTYPE type, D3DFORMAT display,
                                 D3DFORMAT back_buffer, IGNORED BOOL windowed) {
    return CALL(factory_of(self), CheckDeviceType, adapter, type, display, back_buffer, FALSE);
}

static HRESULT WINAPI check_format(IDirect3D8 *self, UINT adapter, D3DDEVTYPE type, D3DFORMAT display, DWORD usage,
                                   D3DRESOURCETYPE resource, D3DFORMAT format) {
    HRESULT status = CALL(factory_of(self), CheckDeviceFormat, adapter, type, display, usage, resource, format);
    return SUCCEEDED(status) && !d3d8_has_format(format) ? D3DERR_NOTAVAILABLE : status;
}

static HRESULT WINAPI check_multisample(IDirect3D8 *self, UINT adapter, D3DDEVTYPE type, D3DFORMAT format,
                                        BOOL windowed, D3DMULTISAMPLE_TYPE samples) {
    HRESULT status = CALL(factory_of(self), CheckDeviceMultiSampleType, adapter, type, format, windowed, samples, NULL);
    return SUCCEEDED(status) && samples == D3DMULTISAMPLE_NONMASKABLE ? D3DERR_NOTAVAILABLE : status;
}

static HRESULT WINAPI get_caps(IDirect3D8 *self, UINT adapter, D3DDEVTYPE type, D3DCAPS8 *caps) {
    if (!caps) return REFUSE("GetDeviceCaps: pCaps is null");
    HRESULT status = CALL(factory_of(self), GetDeviceCaps, adapter, type, &(D3DCAPS9){0});
    if (SUCCEEDED(status)) d3d8_get_caps(type, false, caps);
    return status;
}

static HRESULT WINAPI create_device(IDirect3D8 *self, UINT adapter, D3DDEVTYPE type, HWND focus, DWORD flags,
                                    D3DPRESENT_PARAMETERS8 *given, IDirect3DDevice8 **result) {
    NAME_CALL("CreateDevice");
    if (!result) return REFUSE("ppReturnedDeviceInterface is null");
    *result = NULL;

    D3DPRESENT_PARAMETERS parameters;
    D3d9Device *device = NULL;
    HRESULT status = d3d8_convert_parameters(given, &parameters);
    if (SUCCEEDED(status))
        status = CALL(factory_of(self), CreateDevice, adapter, type, focus, flags, &parameters,
                      (IDirect3DDevice9 **)&device);
    if (FAILED(status)) return status;

    if (!d3d8_create_handles(device)) {
        device_release(device);
        return out_of_memory("a device");
    }
    *result = d3d8_device(device);
    return D3D_OK;
}

FORWARD(IDirect3D9, HRESULT, RegisterSoftwareDevice, void *)
FORWARD(IDirect3D9, UINT, GetAdapterCount)
FORWARD(IDirect3D9, HRESULT, GetAdapterDisplayMode, UINT, D3DDISPLAYMODE *)
FORWARD(IDirect3D9, HRESULT, CheckDepthStencilMatch, UINT, D3DDEVTYPE, D3DFORMAT, D3DFORMAT, D3DFORMAT)
FORWARD(IDirect3D9, HMONITOR, GetAdapterMonitor, UINT)
#define SAME(Method) METHOD(IDirect3D8, Method, FORWARDED(IDirect3D9, Method))

static IDirect3D8Vtbl methods = {
    UNKNOWN8_METHODS(IDirect3D8, query_interface),
    SAME(RegisterSoftwareDevice),
    SAME(GetAdapterCount),
    SAME(GetAdapterDisplayMode),
    SAME(CheckDepthStencilMatch),
    SAME(GetAdapterMonitor),
    .GetAdapterIdentifier = get_identifier,
    .GetAdapterModeCount = count_modes,
    .EnumAdapterModes = get_mode,
    .CheckDeviceType = check_type,
    .CheckDeviceFormat = check_format,
    .CheckDeviceMultiSampleType = check_multisample,
    .GetDeviceCaps = get_caps,
    .CreateDevice = create_device,
};

void *d3d8_factory(IDirect3D9Ex *factory) { return as8(factory, &methods); }

IDirect3D8 *WINAPI Direct3DCreate8(IGNORED UINT sdk_version) { return d3d8_factory(adapter_create_factory(VERSION_8)); }

WITHOUT_EFFECT(Direct3D8EnableMaximizedWindowedModeShim, 1)
