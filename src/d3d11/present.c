/* Present: from the back buffer to 8 bits each of blue, green and red, and on to the next buffer. */
#include "d3d11/swap_chain.h"
#include "kernels/channel.h"

void d3d11_forget_frames(D3d11SwapChain *chain) {
    render_image_release(chain->resolved);
    render_image_release(chain->converted);
    memory_free(chain->curve);
    chain->resolved = chain->converted = NULL;
    chain->curve = NULL;
}

static RenderSurface scratch(const D3d11SwapChain *chain, RenderImage **image, Format format) {
    RenderImageDesc desc = {.format = format, .width = chain->desc.Width, .height = chain->desc.Height};
    if (!*image) *image = render_image_create(chain->object.device->renderer, &desc);
    return (RenderSurface){.image = *image};
}

/* Half floats hold linear light, and the biased format has 0 at 384 and 1 at 894. */
static uint8_t *make_curve(bool is_half) {
    uint8_t *curve = memory_allocate(UINT16_MAX + 1);
    for (uint32_t stored = 0; curve && stored <= UINT16_MAX; stored++) {
        float shown =
            is_half ? channel_to_srgb(v_float(format_float_from_half(stored)))[0] : ((float)stored - 384) / 510;
        curve[stored] = format_byte_from_float(shown);
    }
    return curve;
}

static bool apply_curve(D3d11SwapChain *chain, RenderSurface to, RenderSurface from) {
    const FormatInfo *info = format_info(chain->buffers[0]->format);
    uint32_t bits = info->channels[0].bits;
    if (!chain->curve && !(chain->curve = make_curve(bits == 16))) return false;
    RenderPixels source = render_image_map(from, RENDER_MAP_READ), target = render_image_map(to, RENDER_MAP_DISCARD);
    for (size_t i = 0; i < (size_t)source.width * source.height; i++) {
        uint64_t pixel = word_load(source.bytes + i * info->bytes);
        if (bits == 16) pixel |= (uint64_t)word_load(source.bytes + i * 8 + 4) << 32;
        for (uint32_t c = 0; c < 3; c++) target.bytes[4 * i + 2 - c] = chain->curve[pixel >> c * bits & low_bits(bits)];
    }
    render_image_unmap(to);
    render_image_unmap(from);
    return true;
}

/* It has no image when memory runs out. */
static RenderSurface displayable_frame(D3d11SwapChain *chain) {
    Renderer *renderer = chain->object.device->renderer;
    const DxgiFormat *format = format_from_dxgi(chain->desc.Format);
    RenderSurface frame = d3d11_surface(chain->buffers[0], 0);
    if (chain->desc.SampleDesc.Count > 1) {
        RenderSurface resolved = scratch(chain, &chain->resolved, format->format);
        if (!resolved.image || !render_resolve(renderer, resolved, frame, format->format, format->srgb))
            return (RenderSurface){0};
        frame = resolved;
    }
    if (format->format == FORMAT_B8G8R8A8_UNORM) return frame;
    RenderRect all = {0, 0, (int32_t)chain->desc.Width, (int32_t)chain->desc.Height};
    RenderBlit blit = {.to = scratch(chain, &chain->converted, FORMAT_B8G8R8X8_UNORM),
                       .from = frame,
                       .to_rect = all,
                       .from_rect = all};
    bool needs_curve =
        format->format == FORMAT_R16G16B16A16_FLOAT || chain->desc.Format == DXGI_FORMAT_R10G10B10_XR_BIAS_A2_UNORM;
    bool is_made = blit.to.image && (needs_curve ? apply_curve(chain, blit.to, frame) : render_blit(renderer, &blit));
    return is_made ? blit.to : (RenderSurface){0};
}

static bool show(D3d11SwapChain *chain) {
    RenderSurface surface = displayable_frame(chain);
    if (!surface.image) return false;
    RenderPixels pixels = render_image_map(surface, RENDER_MAP_READ);
    WindowRect source = {0, 0, (int32_t)chain->source_width, (int32_t)chain->source_height};
    WindowFrame frame = {pixels.bytes,  pixels.width,
                         pixels.height, pixels.row_pitch,
                         &source,       chain->desc.Scaling == DXGI_SCALING_NONE ? &source : NULL,
                         NULL};
    bool shown = window_present(&chain->output, chain->window, &frame);
    render_image_unmap(surface);
    return shown;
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
    if (!window_pace_frame(&chain->output, chain->window, interval, !(flags & DXGI_PRESENT_DO_NOT_WAIT)))
        return DXGI_ERROR_WAS_STILL_DRAWING;

    render_flush(device->renderer);
    inspect_end_frame(device->inspector);
    if (window_wants_frames(chain->window) && !show(chain)) return out_of_memory("a frame");
    if (!(flags & DXGI_PRESENT_DO_NOT_SEQUENCE)) rotate_buffers(chain);
    chain->present_count++;
    return d3d11_device_status(device);
}
