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

    chain->has_previous_frame = chain->buffers[1];

    /* In the flip model, Present unbinds the back buffer. */
    for (uint32_t i = 0; d3d11_is_flip_model(chain->desc.SwapEffect) && i < OUTPUT_SLOTS; i++) {
        D3d11View **slot = &context->state.outputs.all[i];
        if (*slot && (*slot)->resource == chain->buffers[0]) d3d11_set_object(context, GROUP_OUTPUTS, slot, NULL);
    }
}

/* Whether a rectangle lies in the buffers after it is moved back by `offset`. */
static bool lies_in_buffers(const D3d11SwapChain *chain, const RECT *rect, POINT offset) {
    return rect->left <= rect->right && rect->top <= rect->bottom && rect->left >= offset.x && rect->top >= offset.y &&
           (int64_t)rect->right - offset.x <= chain->desc.Width &&
           (int64_t)rect->bottom - offset.y <= chain->desc.Height;
}

/* Returns null if Present1 can take these dirty and scroll rectangles, or else the reason why not. */
static const char *check_changes(const D3d11SwapChain *chain, const DXGI_PRESENT_PARAMETERS *changes) {
    const POINT in_place = {0, 0};
    if (changes->DirtyRectsCount && !changes->pDirtyRects) return "pDirtyRects is null";
    for (UINT i = 0; i < changes->DirtyRectsCount; i++)
        if (!lies_in_buffers(chain, &changes->pDirtyRects[i], in_place))
            return "a dirty rectangle is not inside the buffer";

    if (!changes->pScrollRect) return NULL;
    if (chain->desc.SwapEffect != DXGI_SWAP_EFFECT_FLIP_SEQUENTIAL)
        return "scrolling needs DXGI_SWAP_EFFECT_FLIP_SEQUENTIAL";
    if (!changes->pScrollOffset) return "pScrollRect comes with pScrollOffset";
    return lies_in_buffers(chain, changes->pScrollRect, in_place) &&
                   lies_in_buffers(chain, changes->pScrollRect, *changes->pScrollOffset)
               ? NULL
               : "the scroll rectangle, or where it comes from, is not inside the buffer";
}

/* Fills a rectangle of the composed frame from `image`, where it lies `offset` further up and left. */
static void compose_rect(const D3d11SwapChain *chain, RenderImage *image, const RECT *rect, POINT offset) {
    RenderBox box = {(uint32_t)(rect->left - offset.x),    (uint32_t)(rect->top - offset.y),     0,
                     (uint32_t)(rect->right - rect->left), (uint32_t)(rect->bottom - rect->top), 1};
    d3d11_render(
        chain->object.device,
        &(Command){
            COMMAND_COPY,
            .copy = {{.image = chain->composed}, {.image = image}, (uint32_t)rect->left, (uint32_t)rect->top, 0, box}});
}

/* Completes a back buffer of which the program has drawn only the dirty rectangles. The rest comes from the previous
 * frame, moved within the scroll rectangle. Returns false when memory runs out. */
static bool compose_frame(D3d11SwapChain *chain, const DXGI_PRESENT_PARAMETERS *changes) {
    RenderImage *drawn = chain->buffers[0]->image, *previous = chain->buffers[chain->desc.BufferCount - 1]->image;
    if (!chain->composed)
        chain->composed = render_image_create(chain->object.device->renderer, render_image_desc(drawn));
    if (!chain->composed) return false;

    const POINT in_place = {0, 0};
    const RECT whole = {0, 0, (LONG)chain->desc.Width, (LONG)chain->desc.Height};
    compose_rect(chain, previous, &whole, in_place);
    if (changes->pScrollRect) compose_rect(chain, previous, changes->pScrollRect, *changes->pScrollOffset);
    for (UINT i = 0; i < changes->DirtyRectsCount; i++) compose_rect(chain, drawn, &changes->pDirtyRects[i], in_place);

    chain->buffers[0]->image = chain->composed;
    chain->composed = drawn;
    chain->object.device->immediate->changed = ALL_GROUPS;
    return true;
}

void d3d11_allow_frames(IGNORED D3d11SwapChain *chain, IGNORED UINT count) {
#ifdef _WIN32
    if (chain->latency_semaphore) ReleaseSemaphore(chain->latency_semaphore, (LONG)count, NULL);
#endif
}

/* Copies the gamma ramp that applies in full screen. Returns null if there is none. */
static const WindowGamma *find_gamma(const D3d11SwapChain *chain, WindowGamma *copy) {
    if (!chain->output) return NULL;
    DxgiDisplay *display = chain->output->display;
    mutex_lock(&display->mutex);
    bool has_gamma = display->has_gamma;
    if (has_gamma) *copy = display->gamma;
    mutex_unlock(&display->mutex);
    return has_gamma ? copy : NULL;
}

/* Notes that a frame has been shown. Frames are never late or dropped, so each takes just the refreshes it asks for. */
static void note_frame(D3d11SwapChain *chain, UINT interval) {
    DXGI_FRAME_STATISTICS *statistics = &chain->statistics;
    statistics->PresentCount = chain->presenter.frame_count;
    statistics->SyncRefreshCount = statistics->PresentRefreshCount += MAX(interval, 1);
#ifdef _WIN32
    QueryPerformanceCounter(&statistics->SyncQPCTime);
#else
    statistics->SyncQPCTime.QuadPart = (LONGLONG)clock_nanoseconds();
#endif
    d3d11_allow_frames(chain, 1);
    if (!chain->output) return;

    mutex_lock(&chain->output->display->mutex);
    chain->output->display->statistics = *statistics;
    mutex_unlock(&chain->output->display->mutex);
}

HRESULT WINAPI d3d11_present(D3d11SwapChain *chain, UINT interval, UINT flags, const DXGI_PRESENT_PARAMETERS *changes) {
    bool has_lost_focus = !(flags & DXGI_PRESENT_TEST) && !d3d11_keep_fullscreen(chain);

    D3d11Device *device = chain->object.device;
    LOCK_DEVICE(device);
    if (flags & DXGI_PRESENT_ALLOW_TEARING &&
        (interval || chain->output || !(chain->desc.Flags & DXGI_SWAP_CHAIN_FLAG_ALLOW_TEARING)))
        return INVALID_CALL("Present: tearing needs a window, an interval of 0 and DXGI_SWAP_CHAIN_FLAG_ALLOW_TEARING");
    if (interval > 4) return INVALID_CALL("Present: the interval is at most 4");
    if (chain->buffers[0]->dc.dc) return INVALID_CALL("Present: GDI still has the back buffer");
    const char *error = changes ? check_changes(chain, changes) : NULL;
    if (error) return INVALID_CALL("Present1: %s", error);

    HRESULT hr = d3d11_device_status(device);
    if (FAILED(hr)) return hr;

    d3d11_flush_shared(device);

    /* In the flip model, frames go on whether or not they can be seen. */
    if (!d3d11_is_flip_model(chain->desc.SwapEffect) && (has_lost_focus || window_is_minimized(chain->window))) {
        render_flush(device->renderer);
        return DXGI_STATUS_OCCLUDED;
    }
    if (flags & DXGI_PRESENT_TEST) return S_OK;

    bool is_partial = changes && (changes->DirtyRectsCount || changes->pScrollRect);
    if (is_partial && chain->has_previous_frame && !compose_frame(chain, changes)) return out_of_memory("a frame");

    WindowGamma gamma;
    WindowRect source = {0, 0, (int32_t)chain->source_width, (int32_t)chain->source_height};
    PresentRequest request = {
        .buffer = {chain->buffers[0]->image, encoding_of(chain->desc.Format), .resolves_first = true},
        .window = chain->window,
        .source = &source,
        .destination = chain->desc.Scaling == DXGI_SCALING_NONE ? &source : NULL,
        .gamma = find_gamma(chain, &gamma),
        .sync_interval = interval,
        .may_wait = !(flags & DXGI_PRESENT_DO_NOT_WAIT),
    };
    PresentResult result = presenter_present(&chain->presenter, device->renderer, device->inspector, &request);
    if (result == PRESENT_TOO_SOON) return DXGI_ERROR_WAS_STILL_DRAWING;
    if (result == PRESENT_OUT_OF_MEMORY) return out_of_memory("a frame");

    note_frame(chain, interval);
    if (!(flags & DXGI_PRESENT_DO_NOT_SEQUENCE)) rotate_buffers(chain);
    return d3d11_device_status(device);
}
