/* Windows and displays through SDL2. A program that has a window has linked SDL2, so its functions are weak symbols
 * here: rhw needs neither the library nor its headers. */
#include "window/system.h"

#ifndef _WIN32
#include "base/log.h"

typedef struct {
    int x, y, width, height;
} SdlRect;

typedef struct {
    uint32_t format;
    int width, height, refresh_rate;
    void *driver_data;
} SdlDisplayMode;

enum { SDL_INIT_VIDEO = 0x20, SDL_WINDOW_FULLSCREEN = 1, SDL_HINT_DEFAULT = 0, SDL_PIXELFORMAT_XRGB8888 = 0x16161804 };

#define WEAK __attribute__((weak))
WEAK uint32_t SDL_WasInit(uint32_t subsystems);
WEAK const char *SDL_GetError(void);
WEAK const char *SDL_GetCurrentVideoDriver(void);
WEAK int SDL_SetHintWithPriority(const char *name, const char *value, int priority);
WEAK void SDL_GetWindowSize(void *window, int *width, int *height);
WEAK void SDL_SetWindowSize(void *window, int width, int height);
WEAK void *SDL_GetWindowSurface(void *window);
WEAK int SDL_UpdateWindowSurface(void *window);
WEAK void *SDL_CreateRGBSurfaceWithFormatFrom(const void *pixels, int width, int height, int bits, int pitch,
                                              uint32_t format);
WEAK int SDL_UpperBlitScaled(void *source, const SdlRect *source_rect, void *destination, SdlRect *destination_rect);
WEAK void SDL_FreeSurface(void *surface);
WEAK int SDL_GetCurrentDisplayMode(int display, SdlDisplayMode *mode);
WEAK int SDL_GetDisplayMode(int display, int index, SdlDisplayMode *mode);
WEAK int SDL_SetWindowDisplayMode(void *window, const SdlDisplayMode *mode);
WEAK int SDL_SetWindowFullscreen(void *window, uint32_t flags);

/* SDL3 has most of these names too, with other arguments, but not SDL_UpperBlitScaled. */
static bool has_video(void) { return SDL_UpperBlitScaled && SDL_WasInit(SDL_INIT_VIDEO); }

bool window_client_size(void *window, uint32_t *width, uint32_t *height) {
    int size[2] = {0, 0};
    if (window && has_video()) SDL_GetWindowSize(window, &size[0], &size[1]);
    *width = (uint32_t)size[0];
    *height = (uint32_t)size[1];
    return size[0] > 0;
}

void window_resize(void *window, uint32_t width, uint32_t height) {
    if (window && has_video()) SDL_SetWindowSize(window, (int)width, (int)height);
}

void *window_monitor(void) {
    static char monitor;
    return &monitor;
}

static SdlRect to_sdl(WindowRect rect) {
    return (SdlRect){rect.left, rect.top, rect.right - rect.left, rect.bottom - rect.top};
}

void window_system_show(void *window, const WindowFrame *frame, WindowRect source, WindowRect destination) {
    /* Left to itself SDL sends frames through OpenGL, which with no GPU means drawing each of them a second time. */
    if (strcmp(SDL_GetCurrentVideoDriver(), "x11") == 0)
        SDL_SetHintWithPriority("SDL_FRAMEBUFFER_ACCELERATION", "0", SDL_HINT_DEFAULT);
    SdlRect from = to_sdl(source), to = to_sdl(destination);
    void *screen = SDL_GetWindowSurface(window);
    void *picture = SDL_CreateRGBSurfaceWithFormatFrom(frame->pixels, (int)frame->width, (int)frame->height, 32,
                                                       (int)frame->pitch, SDL_PIXELFORMAT_XRGB8888);
    if (!screen || !picture || SDL_UpperBlitScaled(picture, &from, screen, &to) || SDL_UpdateWindowSurface(window))
        log_error("SDL cannot show the frame: %s", SDL_GetError());
    SDL_FreeSurface(picture);
}

static bool from_sdl(const SdlDisplayMode *found, WindowMode *mode) {
    *mode = (WindowMode){(uint32_t)found->width, (uint32_t)found->height, (uint32_t)found->refresh_rate};
    return true;
}

bool window_system_current_mode(WindowMode *mode) {
    SdlDisplayMode found;
    return has_video() && SDL_GetCurrentDisplayMode(0, &found) == 0 && from_sdl(&found, mode);
}

bool window_system_mode(uint32_t index, WindowMode *mode) {
    SdlDisplayMode found;
    return has_video() && SDL_GetDisplayMode(0, (int)index, &found) == 0 && from_sdl(&found, mode);
}

void window_change_mode(WindowOutput *output, WindowMode mode) { (void)output, (void)mode; }
void window_restore_mode(WindowOutput *output) { (void)output; }

void window_enter_fullscreen(WindowOutput *output, void *window, WindowMode mode) {
    if (output->fullscreen_window != window) window_leave_fullscreen(output);
    if (!window || !has_video()) return;
    SdlDisplayMode wanted = {0, (int)mode.width, (int)mode.height, (int)mode.refresh_rate, NULL};
    if (!output->fullscreen_window)
        SDL_GetWindowSize(window, &output->windowed_rect.right, &output->windowed_rect.bottom);
    output->fullscreen_window = window;
    if (SDL_SetWindowDisplayMode(window, &wanted) || SDL_SetWindowFullscreen(window, SDL_WINDOW_FULLSCREEN))
        log_error("SDL cannot go full-screen: %s", SDL_GetError());
}

void window_leave_fullscreen(WindowOutput *output) {
    void *window = output->fullscreen_window;
    output->fullscreen_window = NULL;
    if (!window || !has_video()) return;
    SDL_SetWindowFullscreen(window, 0);
    /* SDL leaves this to the window manager, and a virtual display has none. */
    SDL_SetWindowSize(window, output->windowed_rect.right, output->windowed_rect.bottom);
}
#endif
