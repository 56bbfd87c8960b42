/* A swap chain's full screen: entering and leaving it, at the program's request or the user's. */
#include "d3d11/swap_chain.h"

HRESULT WINAPI d3d11_get_containing_output(D3d11SwapChain *chain, IDXGIOutput **result) {
    LOCK_DEVICE(chain->object.device);
    if (!result || !chain->output) return CALL(chain->object.device->adapter, EnumOutputs, 0, result);
    *result = com_retain(chain->output);
    return S_OK;
}

HRESULT WINAPI d3d11_get_fullscreen(D3d11SwapChain *chain, BOOL *is_fullscreen, IDXGIOutput **output) {
    LOCK_DEVICE(chain->object.device);
    if (is_fullscreen) *is_fullscreen = !chain->fullscreen.Windowed;
    if (output) *output = com_retain(chain->output);
    return S_OK;
}

/* Covers the display, after switching it to the mode that is closest to `mode` if the swap chain may. */
static void cover_display(D3d11SwapChain *chain, DXGI_MODE_DESC mode) {
    mode.Format = chain->desc.Format;
    if (chain->desc.Flags & DXGI_SWAP_CHAIN_FLAG_ALLOW_MODE_SWITCH &&
        SUCCEEDED(CALL((IDXGIOutput *)chain->output, FindClosestMatchingMode, &mode, &mode, NULL)))
        window_change_mode(&chain->presenter.output, (WindowMode){mode.Width, mode.Height, 0});
    window_take_over(&chain->takeover, &chain->presenter.output, chain->window);
}

/* Replaces the swap chain's output, and returns the old one. This comes before the window changes, because the
 * program's window procedure may ask about it. */
static DxgiOutput *exchange_output(D3d11SwapChain *chain, DxgiOutput *output) {
    LOCK_DEVICE(chain->object.device);
    DxgiOutput *old = chain->output;
    chain->output = output;
    chain->fullscreen.Windowed = !output;
    return old;
}

static HRESULT enter_fullscreen(D3d11SwapChain *chain, IDXGIOutput *wanted) {
    uint32_t width, height;
    if (chain->window && !window_client_size(chain->window, &width, &height))
        return LOG_FAILURE(LOG_WARNING, DXGI_ERROR_NOT_CURRENTLY_AVAILABLE, "SetFullscreenState: the window is gone");

    IDXGIOutput *chosen = com_retain(wanted);
    HRESULT status = chosen ? S_OK : d3d11_get_containing_output(chain, &chosen);
    if (FAILED(status)) return status;
    DxgiOutput *output;
    status = com_query(chosen, &dxgi_own_output_iid, (void **)&output);
    com_release(chosen);
    if (FAILED(status)) return INVALID_CALL("SetFullscreenState: the output is not from rhw's dxgi.dll");

    exchange_output(chain, output);
    dxgi_set_display_owner(output->display, chain);
    cover_display(chain, (DXGI_MODE_DESC){.Width = chain->desc.Width, .Height = chain->desc.Height});
    return S_OK;
}

static bool owns_display(const D3d11SwapChain *chain, DxgiDisplay *display) {
    mutex_lock(&display->mutex);
    bool owns = display->owner == chain;
    mutex_unlock(&display->mutex);
    return owns;
}

static void leave_fullscreen(D3d11SwapChain *chain) {
    DxgiOutput *output = exchange_output(chain, NULL);
    if (owns_display(chain, output->display)) dxgi_set_display_owner(output->display, NULL);
    window_give_back(&chain->takeover, &chain->presenter.output, chain->window);
    com_release(output);
}

HRESULT WINAPI d3d11_set_fullscreen(D3d11SwapChain *chain, BOOL is_fullscreen, IDXGIOutput *output) {
    if (!is_fullscreen && output) return INVALID_CALL("SetFullscreenState: a window has no output");
    if (!chain->output == !is_fullscreen) return S_OK;
    if (atomic_exchange(&chain->is_changing_mode, true)) return DXGI_STATUS_MODE_CHANGE_IN_PROGRESS;

    HRESULT status = S_OK;
    if (is_fullscreen && !chain->output) status = enter_fullscreen(chain, output);
    if (!is_fullscreen && chain->output) leave_fullscreen(chain);
    chain->is_changing_mode = false;
    return status;
}

HRESULT WINAPI d3d11_resize_target(D3d11SwapChain *chain, const DXGI_MODE_DESC *mode) {
    if (!mode) return INVALID_CALL("ResizeTarget needs a mode");
    if (!chain->output) {
        window_resize(chain->window, mode->Width, mode->Height);
        return S_OK;
    }

    if (!mode->Width || !mode->Height) return S_OK;
    if (atomic_exchange(&chain->is_changing_mode, true)) return DXGI_STATUS_MODE_CHANGE_IN_PROGRESS;
    if (chain->output) cover_display(chain, *mode);
    chain->is_changing_mode = false;
    return S_OK;
}

static UINT association_flags(const D3d11SwapChain *chain) {
    return chain->own_factory ? dxgi_association_flags(chain->own_factory, chain->window) : 0;
}

bool d3d11_keep_fullscreen(D3d11SwapChain *chain) {
    if (!chain->output || atomic_exchange(&chain->is_changing_mode, true)) return true;

    bool has_focus =
        window_stay_in_front(&chain->takeover, chain->window) || association_flags(chain) & DXGI_MWA_NO_WINDOW_CHANGES;
    if (chain->output && !(has_focus && owns_display(chain, chain->output->display))) leave_fullscreen(chain);
    chain->is_changing_mode = false;
    return has_focus;
}

/* Adds a reference for handle_event, unless the program has released its last. */
static bool retain_chain(WindowWatch *watch) {
    atomic_uint *references = &CONTAINER_OF(watch, D3d11SwapChain, watch)->object.references;
    unsigned count = *references;
    while (count && !atomic_compare_exchange_weak(references, &count, count + 1)) continue;
    return count;
}

static bool handle_event(WindowWatch *watch, WindowEvent event) {
    D3d11SwapChain *chain = CONTAINER_OF(watch, D3d11SwapChain, watch);
    bool is_used =
        event != WINDOW_ALT_ENTER || !(association_flags(chain) & (DXGI_MWA_NO_WINDOW_CHANGES | DXGI_MWA_NO_ALT_ENTER));
    if (event == WINDOW_ALT_ENTER && is_used) d3d11_set_fullscreen(chain, !chain->output, NULL);
    if (event == WINDOW_MINIMIZED_OR_RESTORED && chain->own_factory) dxgi_announce_occlusion(chain->own_factory);
    com_release(chain);
    return is_used;
}

void d3d11_watch_window(D3d11SwapChain *chain) {
    chain->watch = (WindowWatch){.retain = retain_chain, .handle = handle_event};
    window_watch(&chain->watch, chain->window);
}
