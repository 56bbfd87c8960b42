/* IDXGISwapChain::Present: hands the back buffer to the presenter, and moves on to the next buffer. */
#include "d3d11/swap_chain.h"

static PresentEncoding encoding_of(DXGI_FORMAT format) {
    if (format == DXGI_FORMAT_R16G16B16A16_FLOAT) return PRESENT_LINEAR_HALVES;
    if (format == DXGI_FORMAT_R10G10B10_XR_BIAS_A2_UNORM) return PRESENT_XR_BIAS;
    return format_from_dxgi(format)->srgb ? PRESENT_SRGB : PRESENT_DISPLAY_VALUES;
}

/* Rotates the buffers after Present. Each texture keeps its identity, and takes over the next texture's image. */
static void rotate_buffers(D3d11SwapChain *chain) {
    D3d11Context *context = chain->object.device->immediate;
    for (UINT i = 1; i < chain->desc.BufferCount && chain->buffers[i]; i++) {
        RenderImage *image = chain->buffers[i]->image;
        chain->buffers[i]->image = chain->buffers[i - 1]->image;
        chain->buffers[i - 1]->image = image;
        context->changed = ALL_GROUPS;
    }

    /* In the flip model, Present unbinds the back buffer. */
    for (uint32_t i = 0; d3d11_is_flip_model(chain->desc.SwapEffect) && i < OUTPUT_SLOTS; i++) {
        D3d11View **slot = &context->state.outputs.all[i];
        if (*slot && (*slot)->resource == chain->buffers[0]) d3d11_set_object(context, GROUP_OUTPUTS, slot, NULL);
    }
}

HRESULT WINAPI d3d11_present(D3d11SwapChain *chain, UINT interval, UINT flags) {
    D3d11Device *device = chain->object.device;
    LOCK_DEVICE(device);
    if (interval > 4) return INVALID_CALL("Present: the interval is at most 4");
    if (chain->buffers[0]->dc.dc) return INVALID_CALL("Present: GDI still has the back buffer");

    HRESULT hr = d3d11_device_status(device);
    if (FAILED(hr)) return hr;
    if (flags & DXGI_PRESENT_TEST) return S_OK;

    WindowRect source = {0, 0, (int32_t)chain->source_width, (int32_t)chain->source_height};
    PresentRequest request = {
        .buffer = {chain->buffers[0]->image, encoding_of(chain->desc.Format), .resolves_first = true},
        .window = chain->window,
        .source = &source,
        .destination = chain->desc.Scaling == DXGI_SCALING_NONE ? &source : NULL,
        .sync_interval = interval,
        .may_wait = !(flags & DXGI_PRESENT_DO_NOT_WAIT),
    };
    PresentResult result = presenter_present(&chain->presenter, device->renderer, device->inspector, &request);
    if (result == PRESENT_TOO_SOON) return DXGI_ERROR_WAS_STILL_DRAWING;
    if (result == PRESENT_OUT_OF_MEMORY) return out_of_memory("a frame");

    if (!(flags & DXGI_PRESENT_DO_NOT_SEQUENCE)) rotate_buffers(chain);
    return d3d11_device_status(device);
}
