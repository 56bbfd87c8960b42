/* system.h on Windows: the display's rotation, the x87 mode, cursors, and watching the focus window. */
#include "base/memory.h"
#include "d3d9/display/system.h"

#ifdef _WIN32
D3DDISPLAYROTATION system_rotation(void) {
    DEVMODEW mode = {.dmSize = sizeof mode};
    EnumDisplaySettingsExW(NULL, ENUM_CURRENT_SETTINGS, &mode, EDS_ROTATEDMODE);
    return D3DDISPLAYROTATION_IDENTITY + mode.dmDisplayOrientation;
}

POINT system_client_origin(HWND window) {
    POINT origin = {0, 0};
    if (window) ClientToScreen(window, &origin);
    return origin;
}

void system_use_single_precision(void) {
#ifdef __i386__
    enum { PRECISION_AND_ROUNDING = 0xf00, EXCEPTION_MASKS = 0x3f };
    uint16_t control;
    __asm__ volatile("fnstcw %0" : "=m"(control));
    control = (control & ~PRECISION_AND_ROUNDING) | EXCEPTION_MASKS;
    __asm__ volatile("fldcw %0" : : "m"(control));
#endif
}

bool system_is_in_d3dx(const void *address) {
    DWORD flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
    HMODULE module;
    WCHAR path[MAX_PATH + 1] = {0};
    if (!GetModuleHandleExW(flags, address, &module) || !GetModuleFileNameW(module, path, MAX_PATH)) return false;

    const WCHAR *last_slash = wcsrchr(path, L'\\');
    return last_slash && !_wcsnicmp(last_slash + 1, L"d3dx9", wcslen(L"d3dx9"));
}

void *system_create_cursor(RenderPixels pixels, UINT hot_x, UINT hot_y) {
    /* Windows uses the mask only if the picture is fully transparent. The cursor must then be invisible, so set all
     * bits. */
    size_t mask_size = (size_t)DIVIDE_UP(pixels.width, 16) * 2 * pixels.height;
    uint8_t *mask = memory_allocate(mask_size);
    if (!mask) return NULL;
    memset(mask, 0xff, mask_size);

    ICONINFO icon = {FALSE, hot_x, hot_y, CreateBitmap((int)pixels.width, (int)pixels.height, 1, 1, mask),
                     CreateBitmap((int)pixels.width, (int)pixels.height, 1, 32, pixels.bytes)};
    HCURSOR cursor = CreateIconIndirect(&icon);
    DeleteObject(icon.hbmMask);
    DeleteObject(icon.hbmColor);
    memory_free(mask);
    return cursor;
}

void system_destroy_cursor(void *cursor) { DestroyCursor(cursor); }
void system_show_cursor(void *cursor) { SetCursor(cursor); }

/* Moves the mouse pointer, unless it is already there. A needless move would still send WM_MOUSEMOVE, which a program
 * may answer by moving the pointer again. */
void system_move_cursor(int x, int y) {
    POINT now;
    if (!GetCursorPos(&now) || now.x != x || now.y != y) SetCursorPos(x, y);
}

struct FocusWatch {
    HWND window;
    WNDPROC original;
    bool is_unicode, is_muted;
    /* Null after the device has stopped watching, if the original window procedure could not be restored. */
    FocusListener *listener;
    void *context;
};

static const WCHAR focus_property[] = L"rhw focus";

static LRESULT call_default(bool is_unicode, HWND window, UINT message, WPARAM first, LPARAM second) {
    return (is_unicode ? DefWindowProcW : DefWindowProcA)(window, message, first, second);
}

static LRESULT CALLBACK focus_procedure(HWND window, UINT message, WPARAM first, LPARAM second) {
    const FocusWatch *found = GetPropW(window, focus_property);
    if (!found) return DefWindowProcW(window, message, first, second);

    /* Work on a copy of the FocusWatch, since the program may release the device, and so free the original, within any
     * call below. */
    FocusWatch focus = *found;
    if (focus.is_muted && message != WM_DISPLAYCHANGE)
        return call_default(focus.is_unicode, window, message, first, second);
    if (focus.listener && !focus.is_muted) {
        if (message == WM_ACTIVATEAPP) focus.listener(focus.context, first ? FOCUS_GAINED : FOCUS_LOST);
        if (message == WM_DISPLAYCHANGE) focus.listener(focus.context, FOCUS_MODE_CHANGED);

        /* Direct3D restores a minimized window itself. Programs that swallow this message rely on that. */
        if (message == WM_SYSCOMMAND && first == SC_RESTORE)
            call_default(focus.is_unicode, window, message, first, second);
    }
    return (focus.is_unicode ? CallWindowProcW : CallWindowProcA)(focus.original, window, message, first, second);
}

static WNDPROC exchange_procedure(const FocusWatch *focus, WNDPROC procedure) {
    return (WNDPROC)(focus->is_unicode ? SetWindowLongPtrW : SetWindowLongPtrA)(focus->window, GWLP_WNDPROC,
                                                                                (LONG_PTR)procedure);
}

FocusWatch *system_watch_focus(HWND window, FocusListener *listener, void *context) {
    DWORD process = 0;
    if (!GetWindowThreadProcessId(window, &process) || process != GetCurrentProcessId()) return NULL;

    FocusWatch *focus = GetPropW(window, focus_property);
    if (focus && focus->listener) return NULL;

    if (!focus) {
        if (!(focus = memory_zeroed(1, sizeof *focus))) return NULL;
        *focus = (FocusWatch){.window = window, .is_unicode = IsWindowUnicode(window)};
        SetPropW(window, focus_property, focus);
        focus->original = exchange_procedure(focus, focus_procedure);
    }

    if (GetForegroundWindow() != window) SetWindowPos(window, HWND_TOP, 0, 0, 0, 0, SWP_NOMOVE | SWP_NOSIZE);
    focus->context = context;
    focus->listener = listener;
    return focus;
}

void system_unwatch_focus(FocusWatch *focus) {
    if (!focus) return;
    focus->listener = NULL;
    focus->is_muted = false;
    LONG_PTR current = (focus->is_unicode ? GetWindowLongPtrW : GetWindowLongPtrA)(focus->window, GWLP_WNDPROC);

    /* If the program has subclassed the window since, its procedure still calls focus_procedure, which must then
     * stay. */
    if (current && current != (LONG_PTR)focus_procedure) return;
    if (current) exchange_procedure(focus, focus->original);
    RemovePropW(focus->window, focus_property);
    memory_free(focus);
}

bool system_mute_focus(FocusWatch *focus, bool muted) {
    if (!focus) return false;
    bool previous = focus->is_muted;
    focus->is_muted = muted;
    return previous;
}

void system_minimize(HWND window) {
    if (IsWindowVisible(window)) ShowWindow(window, SW_MINIMIZE);
}
#endif
