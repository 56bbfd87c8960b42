/* Implements windows and displays for native programs, through the SDL2 or SDL3 that the program has loaded. */
#include "window/sdl.h"
#include "window/system.h"

#ifndef _WIN32
#include "base/log.h"

bool window_client_size(void *window, uint32_t *width, uint32_t *height) {
    Sdl sdl;
    int size[2] = {0, 0};
    if (window && sdl_find(&sdl)) sdl.version->window_size(&sdl, window, &size[0], &size[1]);

    *width = (uint32_t)size[0];
    *height = (uint32_t)size[1];
    return size[0] > 0;
}

void window_resize(void *window, uint32_t width, uint32_t height) {
    Sdl sdl;
    if (window && sdl_find(&sdl)) SDL_CALL(&sdl, SDL_SetWindowSize, window, (int)width, (int)height);
}

void *window_monitor(void) {
    static char monitor;
    return &monitor;
}

static SdlRect to_sdl(WindowRect rect) {
    return (SdlRect){rect.left, rect.top, rect.right - rect.left, rect.bottom - rect.top};
}

void window_system_show(WindowOutput *output, void *window, const WindowFrame *frame, WindowRect source,
                        WindowRect destination) {
    enum { SDL_HINT_DEFAULT = 0 };
    Sdl sdl;
    if (!sdl_find(&sdl)) return;
    x11_wait(output->x11);

    /* By default SDL sends frames through OpenGL, which without a GPU means drawing each frame a second time. */
    if (strcmp(SDL_CALL(&sdl, SDL_GetCurrentVideoDriver), "x11") == 0)
        SDL_CALL(&sdl, SDL_SetHintWithPriority, "SDL_FRAMEBUFFER_ACCELERATION", "0", SDL_HINT_DEFAULT);
    if (!sdl.version->show(&sdl, window, frame, to_sdl(source), to_sdl(destination)))
        log_error("SDL cannot show the frame: %s", SDL_CALL(&sdl, SDL_GetError));
}

/* Frames that must be stretched are left to SDL. */
bool window_system_prepare(WindowOutput *output, void *window, WindowRect source, WindowRect destination) {
    Sdl sdl;
    X11Window native;
    SdlRect from = to_sdl(source), to = to_sdl(destination);
    return from.width == to.width && from.height == to.height && sdl_find(&sdl) &&
           sdl.version->find_x11_window(&sdl, window, &native) &&
           SDL_CALL(&sdl, SDL_GetWindowPixelFormat, window) == SDL_PIXELFORMAT_XRGB8888 &&
           x11_prepare(&output->x11, native, source, destination);
}

void window_system_show_prepared(WindowOutput *output, void *window, const WindowFrame *frame, WindowRect source,
                                 WindowRect destination) {
    (void)window, (void)source, (void)destination;
    x11_show(output->x11, frame);
}

void window_system_release(WindowOutput *output) {
    x11_release(output->x11);
    output->x11 = NULL;
}

bool window_system_current_mode(WindowMode *mode) {
    Sdl sdl;
    return sdl_find(&sdl) && sdl.version->current_mode(&sdl, mode);
}

bool window_system_mode(uint32_t index, WindowMode *mode) {
    Sdl sdl;
    return sdl_find(&sdl) && sdl.version->mode(&sdl, index, mode);
}

void window_change_mode(WindowOutput *output, WindowMode mode) { (void)output, (void)mode; }
void window_restore_mode(WindowOutput *output) { (void)output; }

void window_enter_fullscreen(WindowOutput *output, void *window, WindowMode mode) {
    Sdl sdl;
    if (output->fullscreen_window != window) window_leave_fullscreen(output);
    if (!window || !sdl_find(&sdl)) return;

    if (!output->fullscreen_window)
        SDL_CALL(&sdl, SDL_GetWindowSize, window, &output->windowed_rect.right, &output->windowed_rect.bottom);
    output->fullscreen_window = window;
    if (!sdl.version->set_fullscreen(&sdl, window, &mode))
        log_error("SDL cannot go full-screen: %s", SDL_CALL(&sdl, SDL_GetError));
}

void window_leave_fullscreen(WindowOutput *output) {
    Sdl sdl;
    void *window = output->fullscreen_window;
    output->fullscreen_window = NULL;
    if (!window || !sdl_find(&sdl)) return;

    sdl.version->set_fullscreen(&sdl, window, NULL);

    /* SDL relies on the window manager to restore the size, and a virtual display has no window manager. */
    SDL_CALL(&sdl, SDL_SetWindowSize, window, output->windowed_rect.right, output->windowed_rect.bottom);
}
#endif
