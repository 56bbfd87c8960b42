/* IDirect3DSwapChain9Ex and its buffers, and the device's methods that forward to its implicit swap chain. */
#include "d3d9/display/swap_chain.h"
#include "d3d9/adapter.h"
#include "d3d9/methods.h"
#include "d3d9/resources/surface.h"

static bool is_valid_interval(UINT interval) {
    return interval == D3DPRESENT_INTERVAL_IMMEDIATE ||
           (interval <= D3DPRESENT_INTERVAL_FOUR && !(interval & (interval - 1)));
}

static HRESULT check_swapping(const D3d9Device *device, const D3DPRESENT_PARAMETERS *parameters) {
    D3DSWAPEFFECT effect = parameters->SwapEffect;
    if ((effect < D3DSWAPEFFECT_DISCARD || effect > D3DSWAPEFFECT_COPY) &&
        !(device->is_ex && effect == D3DSWAPEFFECT_FLIPEX))
        return REFUSE("the swap effect %s is not supported", api_name_of_d3d9_swap_effect(effect).text);

    UINT most = effect == D3DSWAPEFFECT_COPY ? 1 : device->is_ex ? MAX_BACK_BUFFERS_EX : MAX_BACK_BUFFERS;
    if (parameters->BackBufferCount > most) return REFUSE("BackBufferCount can be at most %u", most);
    if (!is_valid_interval(parameters->PresentationInterval))
        return REFUSE("%#x is no D3DPRESENT_INTERVAL", parameters->PresentationInterval);
    if (parameters->MultiSampleType && effect != D3DSWAPEFFECT_DISCARD)
        return REFUSE("multisampling needs D3DSWAPEFFECT_DISCARD");
    return D3D_OK;
}

static HWND window_of(const D3d9Device *device, const D3DPRESENT_PARAMETERS *parameters) {
    return parameters->hDeviceWindow ? parameters->hDeviceWindow : device->creation.hFocusWindow;
}

static HRESULT fill_in_windowed(const D3d9Device *device, D3DPRESENT_PARAMETERS *parameters) {
    if (parameters->FullScreen_RefreshRateInHz) return REFUSE("in a window, FullScreen_RefreshRateInHz must be 0");
    if (!parameters->BackBufferFormat) parameters->BackBufferFormat = DESKTOP_FORMAT;
    if (parameters->BackBufferWidth && parameters->BackBufferHeight) return D3D_OK;

    uint32_t width, height;
    if (!window_client_size(window_of(device, parameters), &width, &height))
        return REFUSE("with no window, BackBufferWidth and BackBufferHeight must be given");
    if (!parameters->BackBufferWidth) parameters->BackBufferWidth = MAX(width, 1);
    if (!parameters->BackBufferHeight) parameters->BackBufferHeight = MAX(height, 1);
    return D3D_OK;
}

HRESULT swap_chain_check_parameters(const D3d9Device *device, D3DPRESENT_PARAMETERS *parameters) {
    if (!parameters) return REFUSE("pPresentationParameters is null");
    HRESULT status = check_swapping(device, parameters);
    if (SUCCEEDED(status) && parameters->Windowed) status = fill_in_windowed(device, parameters);
    if (FAILED(status)) return status;

    if (!parameters->Windowed && !adapter_has_mode(parameters->BackBufferWidth, parameters->BackBufferHeight))
        return REFUSE("there is no display mode of %u by %u", parameters->BackBufferWidth,
                      parameters->BackBufferHeight);
    if (!d3d9_format_has(d3d9_format_traits(parameters->BackBufferFormat), TRAIT_BACK_BUFFER))
        return REFUSE("a back buffer cannot have the format %s",
                      api_name_of_d3d9_format(parameters->BackBufferFormat).text);
    parameters->BackBufferCount = MAX(parameters->BackBufferCount, 1);
    return D3D_OK;
}

/* Lets go of the back buffers. One that is still referenced or bound lives on as an ordinary render target. */
static void release_buffers(D3d9SwapChain *chain) {
    for (size_t i = 0; i < COUNT_OF(chain->buffers) && chain->buffers[i]; i++) {
        chain->buffers[i]->swap_chain = NULL;
        chain->buffers[i]->is_on_display = false;
        object_drop(chain->buffers[i]);
    }
    if (chain->front) render_image_release(chain->front);
    presenter_forget_buffers(&chain->presenter);
}

HRESULT swap_chain_make_buffers(D3d9SwapChain *chain, const D3DPRESENT_PARAMETERS *parameters) {
    D3d9Device *device = chain->object.device;
    ImageRequest request = {.width = parameters->BackBufferWidth,
                            .height = parameters->BackBufferHeight,
                            .usage = D3DUSAGE_RENDERTARGET,
                            .format = parameters->BackBufferFormat,
                            .multisample = parameters->MultiSampleType,
                            .quality = parameters->MultiSampleQuality,
                            .lockable = parameters->Flags & D3DPRESENTFLAG_LOCKABLE_BACKBUFFER};

    /* Build the new buffers aside, so that a failure leaves the old ones. */
    D3d9SwapChain made = {0};
    HRESULT status = D3D_OK;
    for (UINT i = 0; i < parameters->BackBufferCount; i++) {
        status = surface_create(device, &request, &made.buffers[i]);
        if (FAILED(status)) break;
        made.buffers[i]->swap_chain = chain;
        object_adopt(&made.buffers[i]->resource.object);
    }

    if (SUCCEEDED(status))
        status = d3d9_image_create(device, &request, render_image_desc(made.buffers[0]->view.image), &made.front);

    release_buffers(SUCCEEDED(status) ? chain : &made);
    if (FAILED(status)) return status;

    memcpy(chain->buffers, made.buffers, sizeof chain->buffers);
    chain->front = made.front;
    chain->parameters = *parameters;
    chain->parameters.hDeviceWindow = window_of(device, parameters);
    return D3D_OK;
}

static void destroy(D3d9Object *object) {
    D3d9SwapChain *chain = (D3d9SwapChain *)object;
    fullscreen_leave(chain);
    presenter_release(&chain->presenter);
    release_buffers(chain);
    memory_free(chain);
}

static HRESULT WINAPI get_back_buffer(void *self, UINT index, D3DBACKBUFFER_TYPE type, IDirect3DSurface9 **result) {
    D3d9SwapChain *chain = self;
    LOCK_DEVICE(chain->object.device);
    (void)type;
    if (!result) return REFUSE("GetBackBuffer: ppBackBuffer is null");
    if (index >= chain->parameters.BackBufferCount) return DECLINE("GetBackBuffer: there is no back buffer %u", index);
    *result = object_share(chain->buffers[index]);
    return D3D_OK;
}

static HRESULT WINAPI get_display_mode(void *self, D3DDISPLAYMODE *mode) {
    (void)self;
    if (!mode) return REFUSE("GetDisplayMode: pMode is null");
    *mode = adapter_display_mode();
    return D3D_OK;
}

static HRESULT WINAPI get_display_mode_ex(void *self, D3DDISPLAYMODEEX *mode, D3DDISPLAYROTATION *rotation) {
    NAME_CALL("GetDisplayModeEx");
    (void)self;
    return adapter_extend_mode(adapter_display_mode(), mode, rotation);
}

static HRESULT WINAPI get_parameters(void *self, D3DPRESENT_PARAMETERS *parameters) {
    const D3d9SwapChain *chain = self;
    LOCK_DEVICE(chain->object.device);
    if (!parameters) return REFUSE("GetPresentParameters: pPresentationParameters is null");
    *parameters = chain->parameters;
    return D3D_OK;
}

static HRESULT WINAPI get_present_count(void *self, UINT *count) {
    const D3d9SwapChain *chain = self;
    LOCK_DEVICE(chain->object.device);
    if (!count) return REFUSE("GetLastPresentCount: pLastPresentCount is null");
    *count = chain->presenter.frame_count;
    return D3D_OK;
}

/* Implements GetPresentStats, filling in only PresentCount. Windows also reports zero refresh counts for frames that it
 * copies to a window. */
static HRESULT WINAPI get_statistics(void *self, D3DPRESENTSTATS *statistics) {
    if (!statistics) return REFUSE("GetPresentStats: pPresentationStatistics is null");
    *statistics = (D3DPRESENTSTATS){0};
    return get_present_count(self, &statistics->PresentCount);
}

static IDirect3DSwapChain9ExVtbl swap_chain_methods = {
    OBJECT_METHODS(IDirect3DSwapChain9Ex),
    METHOD(IDirect3DSwapChain9Ex, Present, swap_chain_present),
    METHOD(IDirect3DSwapChain9Ex, GetFrontBufferData, swap_chain_get_front_buffer),
    METHOD(IDirect3DSwapChain9Ex, GetBackBuffer, get_back_buffer),
    METHOD(IDirect3DSwapChain9Ex, GetRasterStatus, swap_chain_get_raster_status),
    METHOD(IDirect3DSwapChain9Ex, GetDisplayMode, get_display_mode),
    METHOD(IDirect3DSwapChain9Ex, GetPresentParameters, get_parameters),
    METHOD(IDirect3DSwapChain9Ex, GetLastPresentCount, get_present_count),
    METHOD(IDirect3DSwapChain9Ex, GetPresentStats, get_statistics),
    METHOD(IDirect3DSwapChain9Ex, GetDisplayModeEx, get_display_mode_ex),
};
static const D3d9ObjectClass plain_class = {&swap_chain_methods, {&IID_IDirect3DSwapChain9}, destroy};
static const D3d9ObjectClass ex_class = {
    &swap_chain_methods, {&IID_IDirect3DSwapChain9, &IID_IDirect3DSwapChain9Ex}, destroy};

D3d9SwapChain *swap_chain_create(D3d9Device *device) {
    D3d9SwapChain *chain = object_create(device, device->is_ex ? &ex_class : &plain_class, sizeof *chain);
    for (int i = 0; chain && i < 256; i++)
        chain->gamma.red[i] = chain->gamma.green[i] = chain->gamma.blue[i] = (uint16_t)(i * 0x101);
    return chain;
}

static HRESULT WINAPI create_additional(IDirect3DDevice9Ex *self, D3DPRESENT_PARAMETERS *parameters,
                                        IDirect3DSwapChain9 **result) {
    NAME_CALL("CreateAdditionalSwapChain");
    ENTER_DEVICE(self);
    if (!result) return REFUSE("pSwapChain is null");
    *result = NULL;

    HRESULT status = swap_chain_check_parameters(device, parameters);
    if (FAILED(status)) return status;
    if (!parameters->Windowed || !device->swap_chain->parameters.Windowed)
        return REFUSE("an additional swap chain and its device must both be windowed");

    D3d9SwapChain *chain = swap_chain_create(device);
    if (!chain) return out_of_memory("a swap chain");

    object_block_reset(&chain->object);
    if (FAILED(status = swap_chain_make_buffers(chain, parameters)))
        object_release(chain);
    else
        *result = (IDirect3DSwapChain9 *)chain;
    return status;
}

static D3d9SwapChain *implicit_swap_chain(IDirect3DDevice9Ex *self) { return ((D3d9Device *)self)->swap_chain; }

static HRESULT refuse_swap_chain_index(const char *method) {
    return REFUSE("%s: the device has only swap chain 0", method);
}

static UINT WINAPI device_count_swap_chains(IDirect3DDevice9Ex *self) { return implicit_swap_chain(self) != NULL; }

static HRESULT WINAPI device_get_swap_chain(IDirect3DDevice9Ex *self, UINT index, IDirect3DSwapChain9 **result) {
    if (!result) return REFUSE("GetSwapChain: pSwapChain is null");
    *result = NULL;
    if (index) return DECLINE("GetSwapChain: the device has only swap chain 0");
    *result = object_share(implicit_swap_chain(self));
    return D3D_OK;
}

static HRESULT WINAPI device_get_back_buffer(IDirect3DDevice9Ex *self, UINT index, UINT buffer, D3DBACKBUFFER_TYPE type,
                                             IDirect3DSurface9 **result) {
    if (result) *result = NULL;
    if (index) return refuse_swap_chain_index("GetBackBuffer");
    return get_back_buffer(implicit_swap_chain(self), buffer, type, result);
}

static HRESULT WINAPI device_present_ex(IDirect3DDevice9Ex *self, const RECT *source, const RECT *destination,
                                        HWND window, const RGNDATA *dirty, DWORD flags) {
    return swap_chain_present(implicit_swap_chain(self), source, destination, window, dirty, flags);
}

static HRESULT WINAPI device_present(IDirect3DDevice9Ex *self, const RECT *source, const RECT *destination, HWND window,
                                     const RGNDATA *dirty) {
    return device_present_ex(self, source, destination, window, dirty, 0);
}

static HRESULT WINAPI device_get_front_buffer(IDirect3DDevice9Ex *self, UINT index, IDirect3DSurface9 *destination) {
    if (index) return refuse_swap_chain_index("GetFrontBufferData");
    return swap_chain_get_front_buffer(implicit_swap_chain(self), destination);
}

static HRESULT WINAPI device_get_display_mode(IDirect3DDevice9Ex *self, UINT index, D3DDISPLAYMODE *mode) {
    if (index) return refuse_swap_chain_index("GetDisplayMode");
    return get_display_mode(implicit_swap_chain(self), mode);
}

static HRESULT WINAPI device_get_display_mode_ex(IDirect3DDevice9Ex *self, UINT index, D3DDISPLAYMODEEX *mode,
                                                 D3DDISPLAYROTATION *rotation) {
    if (index) return refuse_swap_chain_index("GetDisplayModeEx");
    return get_display_mode_ex(implicit_swap_chain(self), mode, rotation);
}

static HRESULT WINAPI device_get_raster_status(IDirect3DDevice9Ex *self, UINT index, D3DRASTER_STATUS *status) {
    if (index) return refuse_swap_chain_index("GetRasterStatus");
    return swap_chain_get_raster_status(implicit_swap_chain(self), status);
}

static HRESULT WINAPI device_wait_for_blank(IDirect3DDevice9Ex *self, UINT index) {
    if (index) return refuse_swap_chain_index("WaitForVBlank");
    (void)self;
    window_wait_for_vertical_blank(adapter_display_mode().RefreshRate);
    return D3D_OK;
}

/* Whether the ramp only rises or only falls. */
static bool is_slope(const WORD ramp[256]) {
    bool rises = false, falls = false;
    for (int i = 1; i < 256; i++) {
        rises |= ramp[i] > ramp[i - 1];
        falls |= ramp[i] < ramp[i - 1];
    }
    return rises != falls;
}

/* Games pass ramps that they never filled in, which would blacken or scramble the picture. Those are ignored. */
static void WINAPI device_set_gamma(IDirect3DDevice9Ex *self, UINT index, DWORD flags, const D3DGAMMARAMP *ramp) {
    ENTER_DEVICE(self);
    (void)flags;
    if (!index && ramp && (is_slope(ramp->red) || is_slope(ramp->green) || is_slope(ramp->blue)))
        memcpy(&device->swap_chain->gamma, ramp, sizeof *ramp);
}

static void WINAPI device_get_gamma(IDirect3DDevice9Ex *self, UINT index, D3DGAMMARAMP *ramp) {
    ENTER_DEVICE(self);
    if (!index && ramp) memcpy(ramp, &device->swap_chain->gamma, sizeof *ramp);
}

void swap_chain_add_methods(D3d9DeviceMethods *methods) {
    methods->CreateAdditionalSwapChain = create_additional;
    methods->GetNumberOfSwapChains = device_count_swap_chains;
    methods->GetSwapChain = device_get_swap_chain;
    methods->GetBackBuffer = device_get_back_buffer;
    methods->Present = device_present;
    methods->PresentEx = device_present_ex;
    methods->GetFrontBufferData = device_get_front_buffer;
    methods->GetDisplayMode = device_get_display_mode;
    methods->GetDisplayModeEx = device_get_display_mode_ex;
    methods->GetRasterStatus = device_get_raster_status;
    methods->WaitForVBlank = device_wait_for_blank;
    methods->SetGammaRamp = device_set_gamma;
    methods->GetGammaRamp = device_get_gamma;
}
