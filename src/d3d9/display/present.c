/* Present, GetFrontBufferData, and the display's timing.
 *
 * A swap chain's only back buffer keeps its contents after Present, as it does in a window on Windows. To avoid a copy,
 * the back buffer's image doubles as the front buffer until the back buffer next changes. That change is usually a full
 * clear, in which case the two buffers just swap images. */
#include "d3d9/adapter.h"
#include "d3d9/methods.h"
#include "d3d9/resources/surface.h"
#include "d3d9/display/swap_chain.h"

static void swap_with_front(D3d9SwapChain *chain, D3d9Surface *buffer) {
    RenderImage *image = buffer->view.image;
    buffer->view.image = chain->front;
    chain->front = image;
}

void swap_chain_keep_front(D3d9SwapChain *chain, bool whole) {
    D3d9Device *device = chain->object.device;
    D3d9Surface *buffer = chain->buffers[0];
    buffer->is_on_display = false;
    if (whole && !buffer->locked) {
        swap_with_front(chain, buffer);
        target_refresh(device);
    } else {
        d3d9_run(device, &(Command){COMMAND_COPY, .copy = {{.image = chain->front},
                                                           buffer->view,
                                                           .box = d3d9_render_box(surface_box(buffer))}});
    }
}

static bool flips(const D3d9SwapChain *chain) {
    D3DSWAPEFFECT effect = chain->parameters.SwapEffect;
    return chain->parameters.BackBufferCount > 1 || effect == D3DSWAPEFFECT_FLIP || effect == D3DSWAPEFFECT_FLIPEX;
}

/* Rotates the buffers for Present. Each surface keeps its identity, and takes over the next surface's image. */
static void rotate_buffers(D3d9SwapChain *chain) {
    if (flips(chain))
        for (UINT i = chain->parameters.BackBufferCount; i--;) swap_with_front(chain, chain->buffers[i]);
    else
        chain->buffers[0]->is_on_display = true;
    target_refresh(chain->object.device);
}

/* Returns for how many refreshes of the display a frame is shown, or 0 if Present is not to wait. */
static uint32_t sync_interval(const D3d9SwapChain *chain, DWORD flags) {
    enum { FORCE_IMMEDIATE = 0x100 }; /* D3DPRESENT_FORCEIMMEDIATE, which the headers lack. */
    if (flags & FORCE_IMMEDIATE) return 0;
    switch (chain->parameters.PresentationInterval) {
    case D3DPRESENT_INTERVAL_IMMEDIATE: return 0;
    case D3DPRESENT_INTERVAL_TWO: return 2;
    case D3DPRESENT_INTERVAL_THREE: return 3;
    case D3DPRESENT_INTERVAL_FOUR: return 4;
    default: return 1;
    }
}

HRESULT WINAPI swap_chain_present(void *self, const RECT *source, const RECT *destination, HWND window,
                                  const RGNDATA *dirty, DWORD flags) {
    D3d9SwapChain *chain = self;
    ENTER_DEVICE(chain->object.device);
    (void)dirty; /* The dirty region is only a hint. */
    HRESULT status = device_present_status(device);
    if (status != D3D_OK && status != S_PRESENT_MODE_CHANGED) return status;

    for (UINT i = 0; flips(chain) && i < chain->parameters.BackBufferCount; i++)
        if (chain->buffers[i]->locked) return REFUSE("Present: a back buffer is locked");

    PresentRequest request = {
        .buffer = {.image = chain->buffers[0]->view.image},
        .window = window ? window : chain->parameters.hDeviceWindow,
        .source = (const WindowRect *)source,
        .destination = (const WindowRect *)destination,
        .gamma = chain->parameters.Windowed ? NULL : &chain->gamma,
        .sync_interval = sync_interval(chain, flags),
        .may_wait = !(flags & D3DPRESENT_DONOTWAIT),
    };
    PresentResult result = presenter_present(&chain->presenter, device->renderer, device->inspector, &request);
    if (result == PRESENT_TOO_SOON) return D3DERR_WASSTILLDRAWING;
    if (result == PRESENT_OUT_OF_MEMORY) return out_of_memory("a frame");

    rotate_buffers(chain);
    return device_present_status(device);
}

HRESULT WINAPI swap_chain_get_front_buffer(void *self, IDirect3DSurface9 *destination) {
    D3d9SwapChain *chain = self;
    ENTER_DEVICE(chain->object.device);
    if (!destination) return REFUSE("GetFrontBufferData: pDestSurface is null");
    if (object_is_foreign(device, destination))
        return REFUSE("GetFrontBufferData: pDestSurface belongs to another device");
    D3d9Surface *surface = (D3d9Surface *)destination;
    if (surface->format->name != D3DFMT_A8R8G8B8 || surface->resource.pool == D3DPOOL_DEFAULT)
        return REFUSE("GetFrontBufferData needs a D3DFMT_A8R8G8B8 surface in D3DPOOL_SYSTEMMEM");

    const D3d9Surface *back = chain->buffers[0];
    PresentBuffer presented = {.image = back->is_on_display ? back->view.image : chain->front};
    RenderSurface front = {.image = presenter_make_displayable(&chain->presenter, device->renderer, presented)};
    if (!front.image) return out_of_memory("a frame");

    /* Programs that pass a surface of the desktop's size expect a screenshot, so the frame goes where the window is. */
    D3DDISPLAYMODE display = adapter_display_mode();
    bool is_desktop =
        chain->parameters.Windowed && surface->width == display.Width && surface->height == display.Height;
    POINT origin = is_desktop ? system_client_origin(chain->parameters.hDeviceWindow) : (POINT){0, 0};

    D3DLOCKED_RECT to;
    HRESULT status = surface_lock_rect(surface, &to, NULL, 0);
    if (FAILED(status)) return status;

    RenderPixels from = render_image_map(front, RENDER_MAP_READ);
    LONG left = MAX(origin.x, 0), right = MIN(origin.x + (LONG)from.width, (LONG)surface->width);
    LONG top = MAX(origin.y, 0), bottom = MIN(origin.y + (LONG)from.height, (LONG)surface->height);
    if (left < right && top < bottom)
        format_convert(FORMAT_B8G8R8A8_UNORM, (char *)to.pBits + (size_t)top * to.Pitch + (size_t)left * 4,
                       (size_t)to.Pitch, FORMAT_B8G8R8X8_UNORM,
                       from.bytes + (size_t)(top - origin.y) * from.row_pitch + (size_t)(left - origin.x) * 4,
                       from.row_pitch, (uint32_t)(right - left), (uint32_t)(bottom - top), 1);

    render_image_unmap(front);
    return surface_unlock(surface);
}

HRESULT WINAPI swap_chain_get_raster_status(void *self, D3DRASTER_STATUS *status) {
    (void)self;
    if (!status) return REFUSE("GetRasterStatus: pRasterStatus is null");

    D3DDISPLAYMODE mode = adapter_display_mode();
    uint32_t line = window_scan_line(mode.Height, mode.RefreshRate);
    *status = (D3DRASTER_STATUS){line >= mode.Height, line < mode.Height ? line : 0};
    return D3D_OK;
}
