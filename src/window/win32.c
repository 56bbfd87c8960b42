/* Implements windows and displays on Windows, through Win32 and GDI. */
#include "window/system.h"

#ifdef _WIN32
#include <windows.h>

bool window_client_size(void *window, uint32_t *width, uint32_t *height) {
    RECT client = {0};
    bool exists = window && GetClientRect(window, &client);
    *width = (uint32_t)client.right;
    *height = (uint32_t)client.bottom;
    return exists;
}

void window_resize(void *window, uint32_t width, uint32_t height) {
    RECT outer = {0, 0, (LONG)width, (LONG)height};
    if (!window) return;

    AdjustWindowRectEx(&outer, (DWORD)GetWindowLongW(window, GWL_STYLE), FALSE,
                       (DWORD)GetWindowLongW(window, GWL_EXSTYLE));
    SetWindowPos(window, NULL, 0, 0, outer.right - outer.left, outer.bottom - outer.top,
                 SWP_NOMOVE | SWP_NOZORDER | SWP_NOACTIVATE);
}

void *window_monitor(void) { return MonitorFromPoint((POINT){0, 0}, MONITOR_DEFAULTTOPRIMARY); }

void window_system_show(WindowOutput *output, void *window, const WindowFrame *frame, WindowRect source,
                        WindowRect destination) {
    (void)output;
    HDC context = GetDC(window);
    if (!context) return;

    /* The bitmap holds only the rows to show, because Windows and Wine disagree on where a source's y counts from. */
    int32_t rows = source.bottom - source.top;
    BITMAPINFO bitmap = {.bmiHeader = {.biSize = sizeof(BITMAPINFOHEADER),
                                       .biWidth = (LONG)(frame->pitch / 4),
                                       .biHeight = -rows,
                                       .biPlanes = 1,
                                       .biBitCount = 32,
                                       .biCompression = BI_RGB}};

    SetStretchBltMode(context, COLORONCOLOR);
    StretchDIBits(context, destination.left, destination.top, destination.right - destination.left,
                  destination.bottom - destination.top, source.left, 0, source.right - source.left, rows,
                  (const char *)frame->pixels + source.top * frame->pitch, &bitmap, DIB_RGB_COLORS, SRCCOPY);
    ReleaseDC(window, context);

    /* Wine sends what GDI has drawn to the display when some thread waits for messages, and the program's own thread
     * may be asleep by now. */
    if (GetWindowThreadProcessId(window, NULL) != GetCurrentThreadId()) MsgWaitForMultipleObjects(0, NULL, FALSE, 0, 0);
}

/* GDI takes any thread. */
bool window_system_prepare(WindowOutput *output, void *window, WindowRect source, WindowRect destination) {
    (void)output, (void)window, (void)source, (void)destination;
    return true;
}

void window_system_show_prepared(WindowOutput *output, void *window, const WindowFrame *frame, WindowRect source,
                                 WindowRect destination) {
    window_system_show(output, window, frame, source, destination);
}

void window_system_release(WindowOutput *output) { (void)output; }

bool window_system_mode(uint32_t index, WindowMode *mode) {
    DEVMODEW found = {.dmSize = sizeof found};
    if (!EnumDisplaySettingsW(NULL, index, &found)) return false;
    *mode = (WindowMode){found.dmPelsWidth, found.dmPelsHeight, found.dmDisplayFrequency};
    return true;
}

bool window_system_current_mode(WindowMode *mode) { return window_system_mode(ENUM_CURRENT_SETTINGS, mode); }

static bool is_current(WindowMode mode) {
    WindowMode current = window_current_mode();
    return mode.width == current.width && mode.height == current.height;
}

void window_change_mode(WindowOutput *output, WindowMode mode) {
    DEVMODEW wanted = {.dmSize = sizeof wanted,
                       .dmFields = DM_PELSWIDTH | DM_PELSHEIGHT,
                       .dmPelsWidth = mode.width,
                       .dmPelsHeight = mode.height};
    output->changed_mode = true;
    if (!is_current(mode)) ChangeDisplaySettingsW(&wanted, CDS_FULLSCREEN);
}

/* Restores the display mode that is saved in the registry, as Direct3D does, and not the mode from before
 * window_change_mode. */
void window_restore_mode(WindowOutput *output) {
    WindowMode saved;
    if (output->changed_mode && window_system_mode(ENUM_REGISTRY_SETTINGS, &saved) && !is_current(saved))
        ChangeDisplaySettingsW(NULL, 0);
    output->changed_mode = false;
}

enum { FRAME_STYLES = WS_CAPTION | WS_THICKFRAME, FRAME_EXTENDED_STYLES = WS_EX_WINDOWEDGE | WS_EX_CLIENTEDGE };

/* Clears and sets bits of a window's style. Returns which of the `removed` bits the window had. */
static uint32_t change_style(HWND window, int which, uint32_t removed, uint32_t added) {
    uint32_t style = (uint32_t)GetWindowLongW(window, which), wanted = (style & ~removed) | added;
    if (wanted != style) SetWindowLongW(window, which, (LONG)wanted);
    return style & removed;
}

/* Makes the window borderless and topmost, at the mode's size. If the display could not change its mode, as a virtual
 * one can't, the window lies in its top left corner. */
void window_enter_fullscreen(WindowOutput *output, void *window, WindowMode mode) {
    if (output->fullscreen_window != window) window_leave_fullscreen(output);
    if (!window) return;

    output->fullscreen_window = window;
    output->windowed_extended_style |= change_style(window, GWL_EXSTYLE, FRAME_EXTENDED_STYLES, 0);
    output->windowed_style |= change_style(window, GWL_STYLE, FRAME_STYLES, 0);

    SetWindowPos(window, HWND_TOPMOST, 0, 0, (int)mode.width, (int)mode.height, SWP_FRAMECHANGED | SWP_NOACTIVATE);
    ShowWindow(window, SW_SHOW);
}

/* Restores the window's frame. As in Direct3D, its position and size are left to the program, which has often set them
 * already. */
void window_leave_fullscreen(WindowOutput *output) {
    HWND window = output->fullscreen_window;
    if (!window) return;

    change_style(window, GWL_STYLE, 0, output->windowed_style);
    change_style(window, GWL_EXSTYLE, 0, output->windowed_extended_style);
    SetWindowPos(window, HWND_NOTOPMOST, 0, 0, 0, 0, SWP_NOMOVE | SWP_NOSIZE | SWP_FRAMECHANGED | SWP_NOACTIVATE);

    output->fullscreen_window = NULL;
    output->windowed_style = output->windowed_extended_style = 0;
}
#endif
