/* Full screen: taking the display, and giving it up while the program is in the background. */
#include "d3d9/adapter.h"
#include "d3d9/display/swap_chain.h"

static bool may_change_window(const D3d9SwapChain *chain) {
    return !(chain->object.device->creation.BehaviorFlags & D3DCREATE_NOWINDOWCHANGES);
}

static WindowMode mode_of(const D3d9SwapChain *chain) {
    const D3DPRESENT_PARAMETERS *parameters = &chain->parameters;
    return (WindowMode){parameters->BackBufferWidth, parameters->BackBufferHeight,
                        parameters->FullScreen_RefreshRateInHz};
}

static void take_display(D3d9SwapChain *chain, bool changes_mode) {
    HWND window = chain->parameters.hDeviceWindow;
    WindowMode mode = mode_of(chain);
    D3DFORMAT format = adapter_display_format(chain->parameters.BackBufferFormat);

    bool was_muted = system_mute_focus(chain->focus, true);
    if (changes_mode) adapter_take_display(chain, (D3DDISPLAYMODE){mode.width, mode.height, mode.refresh_rate, format});
    if (changes_mode && window) window_change_mode(&chain->presenter.output, mode);
    if (may_change_window(chain)) window_enter_fullscreen(&chain->presenter.output, window, mode);
    system_mute_focus(chain->focus, was_muted);
}

static void restore_mode(D3d9SwapChain *chain) {
    adapter_give_back_display(chain);
    window_restore_mode(&chain->presenter.output);
}

static void give_up_display(D3d9SwapChain *chain) {
    D3d9Device *device = chain->object.device;
    bool was_muted = system_mute_focus(chain->focus, true);
    atomic_store(&device->status, DEVICE_NOT_RESET);
    restore_mode(chain);
    if (may_change_window(chain)) system_minimize(chain->parameters.hDeviceWindow);
    atomic_store(&device->status, DEVICE_LOST);
    system_mute_focus(chain->focus, was_muted);
}

/* Handles the focus window's events, on the window's thread. It must not lock the device: the thread that has the lock
 * may be waiting for the window's thread. */
static void follow_focus(void *context, FocusEvent event) {
    D3d9SwapChain *chain = context;
    D3d9Device *device = chain->object.device;
    bool is_lost = atomic_load(&device->status) == DEVICE_LOST;
    if (event == FOCUS_LOST && !is_lost) {
        give_up_display(chain);
    } else if (event == FOCUS_GAINED && is_lost) {
        take_display(chain, device->is_ex);
        atomic_store(&device->status, device->is_ex ? DEVICE_READY : DEVICE_NOT_RESET);
    } else if (event == FOCUS_MODE_CHANGED && !is_lost) {
        WindowMode now = window_current_mode(), wanted = mode_of(chain);
        if (now.width != wanted.width || now.height != wanted.height) atomic_store(&device->status, DEVICE_NOT_RESET);
    }
}

void fullscreen_leave(D3d9SwapChain *chain) {
    system_mute_focus(chain->focus, true);
    restore_mode(chain);
    window_leave_fullscreen(&chain->presenter.output);
    system_unwatch_focus(chain->focus);
    chain->focus = NULL;
}

void fullscreen_update(D3d9SwapChain *chain) {
    if (chain->parameters.Windowed) {
        fullscreen_leave(chain);
        return;
    }

    HWND window = chain->object.device->creation.hFocusWindow;
    if (!chain->focus)
        chain->focus = system_watch_focus(window ? window : chain->parameters.hDeviceWindow, follow_focus, chain);
    take_display(chain, true);
}
