/* Full screen and the watching of windows, as DXGI does them. */
#include "window/takeover.h"
#include "base/system/thread.h"

#ifdef _WIN32
#include <windows.h>

#define FRAME_STYLES (WS_POPUP | WS_CAPTION | WS_SYSMENU | WS_THICKFRAME | WS_MINIMIZEBOX | WS_MAXIMIZEBOX)
#define FRAME_EXTENDED_STYLES \
    (WS_EX_DLGMODALFRAME | WS_EX_TOOLWINDOW | WS_EX_WINDOWEDGE | WS_EX_CLIENTEDGE | WS_EX_CONTEXTHELP)

/* Replaces the bits of one of a window's styles that make its frame. */
static void set_frame(HWND window, int which, uint32_t mask, uint32_t bits) {
    SetWindowLongW(window, which, (LONG)(((uint32_t)GetWindowLongW(window, which) & ~mask) | (bits & mask)));
}

static void place(HWND window, bool is_topmost, WindowRect rect) {
    SetWindowPos(window, is_topmost ? HWND_TOPMOST : HWND_NOTOPMOST, rect.left, rect.top, rect.right - rect.left,
                 rect.bottom - rect.top, SWP_FRAMECHANGED | SWP_NOACTIVATE);
}

void window_take_over(WindowTakeover *takeover, WindowOutput *output, void *window) {
    (void)output;
    WindowRect rect;
    if (!GetWindowRect(window, (RECT *)&rect)) return;

    /* A program that has moved its window during full screen wants it back there. */
    if (!takeover->is_covering || memcmp(&rect, &takeover->covering, sizeof rect) != 0)
        *takeover = (WindowTakeover){.windowed = rect,
                                     .style = (uint32_t)GetWindowLongW(window, GWL_STYLE),
                                     .extended_style = (uint32_t)GetWindowLongW(window, GWL_EXSTYLE),
                                     .is_covering = true};

    WindowMode mode = window_current_mode();
    set_frame(window, GWL_STYLE, FRAME_STYLES, 0);
    set_frame(window, GWL_EXSTYLE, FRAME_EXTENDED_STYLES, 0);
    place(window, true, (WindowRect){0, 0, (int32_t)mode.width, (int32_t)mode.height});
    GetWindowRect(window, (RECT *)&takeover->covering);
}

void window_give_back(WindowTakeover *takeover, WindowOutput *output, void *window) {
    window_restore_mode(output);
    if (!takeover->is_covering) return;
    takeover->is_covering = false;

    /* A frame that the program has set meanwhile stays. */
    if (!((uint32_t)GetWindowLongW(window, GWL_STYLE) & FRAME_STYLES)) {
        set_frame(window, GWL_STYLE, FRAME_STYLES, takeover->style);
        set_frame(window, GWL_EXSTYLE, FRAME_EXTENDED_STYLES, takeover->extended_style);
    }
    place(window, takeover->extended_style & WS_EX_TOPMOST, takeover->windowed);
}

bool window_stay_in_front(WindowTakeover *takeover, void *window) {
    if (!IsWindowVisible(window)) ShowWindowAsync(window, SW_SHOW);

    /* Without a window manager, the program may never get the focus at all. */
    DWORD process;
    if (!GetWindowThreadProcessId(GetForegroundWindow(), &process)) return true;
    bool has_focus = process == GetCurrentProcessId();
    takeover->has_had_focus |= has_focus;
    return has_focus || !takeover->has_had_focus;
}

bool window_is_minimized(void *window) { return IsIconic(window); }

static Mutex watches_mutex;
static WindowWatch *watches;

/* Finds a watch that has an event to handle, and retains it. `pressed_in` is the window that got Alt+Enter, or null. */
static WindowWatch *find_event(HWND pressed_in, WindowEvent *event) {
    mutex_lock(&watches_mutex);
    WindowWatch *watch = watches;
    for (; watch; watch = watch->next) {
        if (GetWindowThreadProcessId(watch->window, NULL) != GetCurrentThreadId()) continue;
        bool is_pressed = pressed_in && (pressed_in == watch->window || IsChild(watch->window, pressed_in));
        if (!is_pressed && watch->is_minimized == window_is_minimized(watch->window)) continue;

        if (!is_pressed) watch->is_minimized = !watch->is_minimized;
        *event = is_pressed ? WINDOW_ALT_ENTER : WINDOW_MINIMIZED_OR_RESTORED;
        if (watch->retain(watch)) break;
    }
    mutex_unlock(&watches_mutex);
    return watch;
}

static LRESULT CALLBACK see_message(int code, WPARAM removal, LPARAM argument) {
    MSG *message = (MSG *)argument;
    if (code == HC_ACTION && removal & PM_REMOVE) {
        bool is_alt_enter = message->message == WM_SYSKEYDOWN && message->wParam == VK_RETURN &&
                            (HIWORD(message->lParam) & (KF_ALTDOWN | KF_REPEAT)) == KF_ALTDOWN;
        WindowEvent event;
        WindowWatch *watch = find_event(is_alt_enter ? message->hwnd : NULL, &event);

        /* A thread has a hook for each of its watches, and only one of them may act on the key. */
        if (watch && watch->handle(watch, event) && event == WINDOW_ALT_ENTER) message->message = WM_NULL;
    }
    return CallNextHookEx(NULL, code, removal, argument);
}

void window_watch(WindowWatch *watch, void *window) {
    DWORD process, thread = GetWindowThreadProcessId(window, &process);
    if (!thread || process != GetCurrentProcessId()) return;
    watch->hook = SetWindowsHookExW(WH_GETMESSAGE, see_message, NULL, thread);
    if (!watch->hook) return;

    watch->window = window;
    watch->is_minimized = window_is_minimized(window);
    mutex_lock(&watches_mutex);
    watch->next = watches;
    watches = watch;
    mutex_unlock(&watches_mutex);
}

void window_unwatch(WindowWatch *watch) {
    if (!watch->hook) return;
    UnhookWindowsHookEx(watch->hook);
    watch->hook = NULL;

    mutex_lock(&watches_mutex);
    WindowWatch **link = &watches;
    while (*link != watch) link = &(*link)->next;
    *link = watch->next;
    mutex_unlock(&watches_mutex);
}

#else

void window_take_over(WindowTakeover *takeover, WindowOutput *output, void *window) {
    (void)takeover;
    window_enter_fullscreen(output, window, window_current_mode());
}

void window_give_back(WindowTakeover *takeover, WindowOutput *output, void *window) {
    (void)takeover, (void)window;
    window_leave_fullscreen(output);
}

bool window_stay_in_front(WindowTakeover *takeover, void *window) {
    (void)takeover, (void)window;
    return true;
}

bool window_is_minimized(void *window) {
    (void)window;
    return false;
}

void window_watch(WindowWatch *watch, void *window) { (void)watch, (void)window; }
void window_unwatch(WindowWatch *watch) { (void)watch; }
#endif
