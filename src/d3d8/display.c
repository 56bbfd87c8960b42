/* Presentation parameters, Reset, IDirect3DSwapChain8, and the device's methods for its implicit swap chain. */
#include "d3d8/methods.h"

HRESULT d3d8_convert_parameters(D3DPRESENT_PARAMETERS8 *given, D3DPRESENT_PARAMETERS *result) {
    if (!given) return REFUSE("pPresentationParameters is null");
    if (!given->BackBufferFormat) return REFUSE("BackBufferFormat must be given, even in a window");
    if (given->Windowed && given->FullScreen_PresentationInterval != D3DPRESENT_INTERVAL_DEFAULT)
        return REFUSE("in a window, FullScreen_PresentationInterval must be D3DPRESENT_INTERVAL_DEFAULT");
    given->BackBufferCount = MAX(given->BackBufferCount, 1);

    /* A window waits for the display's refresh only with D3DSWAPEFFECT_COPY_VSYNC. */
    bool waits = given->SwapEffect == D3DSWAPEFFECT_COPY_VSYNC;
    UINT windowed_interval = waits ? D3DPRESENT_INTERVAL_ONE : D3DPRESENT_INTERVAL_IMMEDIATE;
    UINT rate = given->FullScreen_RefreshRateInHz;
    *result = (D3DPRESENT_PARAMETERS){
        .BackBufferWidth = given->BackBufferWidth,
        .BackBufferHeight = given->BackBufferHeight,
        .BackBufferFormat = given->BackBufferFormat,
        .BackBufferCount = given->BackBufferCount,
        .MultiSampleType = given->MultiSampleType,
        .SwapEffect = waits ? D3DSWAPEFFECT_COPY : given->SwapEffect,
        .hDeviceWindow = given->hDeviceWindow,
        .Windowed = given->Windowed,
        .EnableAutoDepthStencil = given->EnableAutoDepthStencil,
        .AutoDepthStencilFormat = given->AutoDepthStencilFormat,
        /* Games ask for a lockable back buffer whatever their settings, and a multisampled one cannot be locked. */
        .Flags = given->MultiSampleType ? 0 : given->Flags & D3DPRESENTFLAG_LOCKABLE_BACKBUFFER,
        .FullScreen_RefreshRateInHz = given->Windowed || rate == D3DPRESENT_RATE_UNLIMITED ? 0 : rate,
        .PresentationInterval = given->Windowed ? windowed_interval : given->FullScreen_PresentationInterval,
    };
    return D3D_OK;
}

static HRESULT WINAPI reset(IDirect3DDevice8 *self, D3DPRESENT_PARAMETERS8 *given) {
    NAME_CALL("Reset");
    ENTER_DEVICE8(self);
    D3DPRESENT_PARAMETERS parameters;
    HRESULT status = d3d8_convert_parameters(given, &parameters);
    if (FAILED(status)) return status;

    status = CALL9(self, Reset, &parameters);
    return FAILED(status) && device->reset_blockers ? D3DERR_DEVICELOST : status;
}

static HRESULT WINAPI chain_query_interface(IDirect3DSwapChain8 *self, REFIID iid, void **result) {
    return com_find_interface(self, (const IID *const[]){&IID_IDirect3DSwapChain8, NULL}, iid, result);
}

static HRESULT WINAPI chain_present(IDirect3DSwapChain8 *self, const RECT *source, const RECT *destination, HWND window,
                                    const RGNDATA *dirty) {
    return CALL((IDirect3DSwapChain9 *)as9(self), Present, source, destination, window, dirty, 0);
}

static HRESULT WINAPI chain_get_back_buffer(IDirect3DSwapChain8 *self, UINT index, D3DBACKBUFFER_TYPE type,
                                            IDirect3DSurface8 **result) {
    return d3d8_give_resource(CALL((IDirect3DSwapChain9 *)as9(self), GetBackBuffer, index, type, (void *)result),
                              result);
}

static IDirect3DSwapChain8Vtbl chain_methods = {
    UNKNOWN8_METHODS(IDirect3DSwapChain8, chain_query_interface),
    .Present = chain_present,
    .GetBackBuffer = chain_get_back_buffer,
};

static HRESULT WINAPI create_swap_chain(IDirect3DDevice8 *self, D3DPRESENT_PARAMETERS8 *given,
                                        IDirect3DSwapChain8 **result) {
    NAME_CALL("CreateAdditionalSwapChain");
    if (!result) return REFUSE("pSwapChain is null");

    D3DPRESENT_PARAMETERS parameters;
    IDirect3DSwapChain9 *chain = NULL;
    HRESULT status = d3d8_convert_parameters(given, &parameters);
    if (SUCCEEDED(status)) status = CALL9(self, CreateAdditionalSwapChain, &parameters, &chain);
    *result = as8(chain, &chain_methods);
    return status;
}

static HRESULT WINAPI get_back_buffer(IDirect3DDevice8 *self, UINT index, D3DBACKBUFFER_TYPE type,
                                      IDirect3DSurface8 **result) {
    return d3d8_give_resource(CALL9(self, GetBackBuffer, 0, index, type, (void *)result), result);
}

static HRESULT WINAPI get_front_buffer(IDirect3DDevice8 *self, IDirect3DSurface8 *destination) {
    return CALL9(self, GetFrontBufferData, 0, as9(destination));
}

static HRESULT WINAPI get_display_mode(IDirect3DDevice8 *self, D3DDISPLAYMODE *mode) {
    return CALL9(self, GetDisplayMode, 0, mode);
}

static HRESULT WINAPI get_raster_status(IDirect3DDevice8 *self, D3DRASTER_STATUS *status) {
    return CALL9(self, GetRasterStatus, 0, status);
}

static void WINAPI set_gamma(IDirect3DDevice8 *self, DWORD flags, const D3DGAMMARAMP *ramp) {
    CALL9(self, SetGammaRamp, 0, flags, ramp);
}

static void WINAPI get_gamma(IDirect3DDevice8 *self, D3DGAMMARAMP *ramp) { CALL9(self, GetGammaRamp, 0, ramp); }

static HRESULT WINAPI set_cursor(IDirect3DDevice8 *self, UINT hot_x, UINT hot_y, IDirect3DSurface8 *picture) {
    return CALL9(self, SetCursorProperties, hot_x, hot_y, as9(picture));
}

void d3d8_add_display_methods(D3d8DeviceMethods *methods) {
    methods->Reset = reset;
    methods->CreateAdditionalSwapChain = create_swap_chain;
    methods->GetBackBuffer = get_back_buffer;
    methods->GetFrontBuffer = get_front_buffer;
    methods->GetDisplayMode = get_display_mode;
    methods->GetRasterStatus = get_raster_status;
    methods->SetGammaRamp = set_gamma;
    methods->GetGammaRamp = get_gamma;
    methods->SetCursorProperties = set_cursor;
}
