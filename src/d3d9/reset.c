/* Reset, and the methods that report a lost device: TestCooperativeLevel and CheckDeviceState. */
#include "d3d9/methods.h"
#include "d3d9/resources/surface.h"
#include "d3d9/display/swap_chain.h"

static HRESULT create_depth(D3d9Device *device, const D3DPRESENT_PARAMETERS *parameters, D3d9Surface **result) {
    *result = NULL;
    if (!parameters->EnableAutoDepthStencil) return D3D_OK;

    if (parameters->AutoDepthStencilFormat &&
        !d3d9_format_has(d3d9_format_traits(parameters->AutoDepthStencilFormat), TRAIT_DEPTH))
        return LOG_FAILURE(LOG_WARNING, D3DERR_NOTAVAILABLE, "a depth buffer cannot have the format %s",
                           api_name_of_d3d9_format(parameters->AutoDepthStencilFormat).text);

    ImageRequest request = {.width = parameters->BackBufferWidth,
                            .height = parameters->BackBufferHeight,
                            .usage = D3DUSAGE_DEPTHSTENCIL,
                            .format = parameters->AutoDepthStencilFormat,
                            .multisample = parameters->MultiSampleType,
                            .quality = parameters->MultiSampleQuality};
    HRESULT status = surface_create(device, &request, result);
    if (SUCCEEDED(status)) object_adopt(&(*result)->resource.object);
    return status;
}

static void reset_state(D3d9Device *device) {
    object_drop(device->recording);
    device->recording = NULL;
    device->in_scene = false;
    state_release(&device->state);
    state_set_defaults(&device->state, device->automatic_depth);
    device->state.software_processing = device->creation.BehaviorFlags & D3DCREATE_SOFTWARE_VERTEXPROCESSING;
    device->state.direct3d8[STATE8_SOFTWARE_PROCESSING] = device->state.software_processing;
    if (device->is_direct3d8) device->state.render[D3DRS_POINTSIZE_MIN] = 0;
    device->state.viewport.MaxZ = 1;
}

static void bind_implicit_targets(D3d9Device *device) {
    D3DVIEWPORT9 previous = device->state.viewport;
    for (uint32_t i = 0; i < STATE_TARGETS; i++)
        target_bind_color(device, i, i ? NULL : device->swap_chain->buffers[0]);
    target_bind_depth(device, device->automatic_depth);
    device->state.viewport.MinZ = previous.MinZ;
    device->state.viewport.MaxZ = previous.MaxZ;
}

HRESULT device_reset(D3d9Device *device, D3DPRESENT_PARAMETERS *parameters, const D3DDISPLAYMODEEX *mode) {
    HRESULT status = swap_chain_check_parameters(device, parameters);
    if (FAILED(status)) return status;
    if (mode && (parameters->Windowed || mode->Width != parameters->BackBufferWidth ||
                 mode->Height != parameters->BackBufferHeight))
        return REFUSE("a display mode goes with a full-screen back buffer of its size");
    if (!device->is_ex && device->reset_blockers)
        return REFUSE("%u resources in D3DPOOL_DEFAULT, back buffers or swap chains are not released",
                      device->reset_blockers);

    D3d9Surface *depth;
    if (FAILED(status = create_depth(device, parameters, &depth))) return status;
    status = swap_chain_make_buffers(device->swap_chain, parameters);
    object_drop(SUCCEEDED(status) ? device->automatic_depth : depth);
    if (FAILED(status)) return status;
    device->automatic_depth = depth;

    /* Direct3D 9Ex keeps its state across Reset. A device with no render target is new, and needs the defaults. */
    if (!device->is_ex || !device->state.colors[0]) reset_state(device);
    bind_implicit_targets(device);
    if (render_is_lost(device->renderer)) render_recover(device->renderer);

    fullscreen_update(device->swap_chain);
    atomic_store(&device->status, DEVICE_READY);
    return D3D_OK;
}

static HRESULT WINAPI reset(IDirect3DDevice9Ex *self, D3DPRESENT_PARAMETERS *parameters) {
    NAME_CALL("Reset");
    ENTER_DEVICE(self);
    if (device->is_ex) return device_reset(device, parameters, NULL);
    if (atomic_load(&device->status) == DEVICE_LOST) return D3DERR_DEVICELOST;

    HRESULT status = device_reset(device, parameters, NULL);
    if (FAILED(status)) atomic_store(&device->status, DEVICE_NOT_RESET);
    return status;
}

static HRESULT WINAPI reset_ex(IDirect3DDevice9Ex *self, D3DPRESENT_PARAMETERS *parameters, D3DDISPLAYMODEEX *mode) {
    NAME_CALL("ResetEx");
    ENTER_DEVICE(self);
    if (!parameters) return REFUSE("pPresentationParameters is null");
    if (!mode && !parameters->Windowed) return REFUSE("pFullscreenDisplayMode is null");
    return device_reset(device, parameters, mode);
}

HRESULT device_present_status(D3d9Device *device) {
    DeviceStatus status = atomic_load(&device->status);
    if (render_is_lost(device->renderer)) return device->is_ex ? D3DERR_DEVICEHUNG : D3DERR_DEVICELOST;
    if (status == DEVICE_READY) return D3D_OK;
    return !device->is_ex ? D3DERR_DEVICELOST : status == DEVICE_LOST ? S_PRESENT_OCCLUDED : S_PRESENT_MODE_CHANGED;
}

static HRESULT WINAPI test_cooperative_level(IDirect3DDevice9Ex *self) {
    ENTER_DEVICE(self);
    if (device->is_ex || device_present_status(device) == D3D_OK) return D3D_OK;
    return atomic_load(&device->status) == DEVICE_LOST ? D3DERR_DEVICELOST : D3DERR_DEVICENOTRESET;
}

static HRESULT WINAPI check_device_state(IDirect3DDevice9Ex *self, HWND window) {
    ENTER_DEVICE(self);
    HRESULT status = device_present_status(device);
    const D3DPRESENT_PARAMETERS *parameters = &device->swap_chain->parameters;
    if (FAILED(status) || parameters->Windowed || window == parameters->hDeviceWindow) return status;

    /* The window is not the full-screen one, so it is occluded exactly when the full-screen window is not. */
    return status == S_PRESENT_OCCLUDED ? D3D_OK : S_PRESENT_OCCLUDED;
}

void reset_add_methods(D3d9DeviceMethods *methods) {
    methods->Reset = reset;
    methods->ResetEx = reset_ex;
    methods->TestCooperativeLevel = test_cooperative_level;
    methods->CheckDeviceState = check_device_state;
}
