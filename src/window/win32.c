/* Windows and displays through Win32 and GDI. */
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

void window_system_show(void *window, const WindowFrame *frame, WindowRect source, WindowRect destination) {
    HDC context = GetDC(window);
    if (!context) return;
    /* The bitmap is made of just the rows that are shown, as Windows and Wine count a source's y in different ways. */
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
}

bool window_system_mode(uint32_t index, WindowMode *mode) {
    DEVMODEW found = {.dmSize = sizeof found};
    if (!EnumDisplaySettingsW(NULL, index, &found)) return false;
    *mode = (WindowMode){found.dmPelsWidth, found.dmPelsHeight, found.dmDisplayFrequency};
    return true;
}

bool window_system_current_mode(WindowMode *mode) { return window_system_mode(ENUM_CURRENT_SETTINGS, mode); }

static bool change_mode(WindowMode mode) {
    WindowMode current = window_current_mode();
    if (mode.width == current.width && mode.height == current.height) return false;
    DEVMODEW wanted = {.dmSize = sizeof wanted,
                       .dmFields = DM_PELSWIDTH | DM_PELSHEIGHT,
                       .dmPelsWidth = mode.width,
                       .dmPelsHeight = mode.height};
    return ChangeDisplaySettingsW(&wanted, CDS_FULLSCREEN) == DISP_CHANGE_SUCCESSFUL;
}

/* A display that can't change its mode, such as a virtual one, gets a borderless window of that size in its corner. */
void window_enter_fullscreen(WindowOutput *output, void *window, WindowMode mode) {
    if (output->fullscreen_window != window) {
        RECT rect;
        window_leave_fullscreen(output);
        if (!GetWindowRect(window, &rect)) return;
        output->fullscreen_window = window;
        output->windowed_rect = (WindowRect){rect.left, rect.top, rect.right, rect.bottom};
        output->windowed_style = (uint32_t)GetWindowLongW(window, GWL_STYLE);
        output->windowed_extended_style = (uint32_t)GetWindowLongW(window, GWL_EXSTYLE);
    }
    if (!window) return;
    output->changed_mode |= change_mode(mode);
    SetWindowLongW(window, GWL_STYLE, (LONG)((output->windowed_style | WS_POPUP) & ~(WS_CAPTION | WS_THICKFRAME)));
    SetWindowLongW(window, GWL_EXSTYLE,
                   (LONG)(output->windowed_extended_style & ~(WS_EX_WINDOWEDGE | WS_EX_CLIENTEDGE)));
    SetWindowPos(window, HWND_TOPMOST, 0, 0, (int)mode.width, (int)mode.height,
                 SWP_FRAMECHANGED | SWP_SHOWWINDOW | SWP_NOACTIVATE);
}

void window_leave_fullscreen(WindowOutput *output) {
    HWND window = output->fullscreen_window;
    WindowRect rect = output->windowed_rect;
    if (!window) return;
    output->fullscreen_window = NULL;
    if (output->changed_mode) ChangeDisplaySettingsW(NULL, 0);
    output->changed_mode = false;
    LONG visible = GetWindowLongW(window, GWL_STYLE) & WS_VISIBLE;
    SetWindowLongW(window, GWL_STYLE, (LONG)(output->windowed_style & ~WS_VISIBLE) | visible);
    SetWindowLongW(window, GWL_EXSTYLE, (LONG)output->windowed_extended_style);
    SetWindowPos(window, output->windowed_extended_style & WS_EX_TOPMOST ? HWND_TOPMOST : HWND_NOTOPMOST, rect.left,
                 rect.top, rect.right - rect.left, rect.bottom - rect.top, SWP_FRAMECHANGED | SWP_NOACTIVATE);
}
#endif
