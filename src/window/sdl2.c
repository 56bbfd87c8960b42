/* The SDL2 side of SdlVersion. SDL2's functions return 0 for success. */
#include "window/sdl.h"

#ifndef _WIN32
typedef struct {
    uint32_t format;
    int width, height, refresh_rate;
    void *driver_data;
} Sdl2DisplayMode;

typedef struct {
    uint8_t version[3];
    int system;
    union {
        X11Window x11;
        uint8_t others[64];
    };
} Sdl2WindowInfo;

typedef void *SDL_CreateRGBSurfaceWithFormatFrom_type(const void *pixels, int width, int height, int bits, int pitch,
                                                      uint32_t format);
typedef int SDL_UpperBlitScaled_type(void *source, const SdlRect *from, void *destination, SdlRect *to);
typedef int SDL_UpdateWindowSurface_type(void *window);
typedef void SDL_FreeSurface_type(void *surface);
typedef int SDL_GetCurrentDisplayMode_type(int display, Sdl2DisplayMode *mode);
typedef int SDL_GetDisplayMode_type(int display, int index, Sdl2DisplayMode *mode);
typedef int SDL_SetWindowDisplayMode_type(void *window, const Sdl2DisplayMode *mode);
typedef int SDL_SetWindowFullscreen_type(void *window, uint32_t flags);
typedef int SDL_GetWindowWMInfo_type(void *window, Sdl2WindowInfo *info);

static void window_size(const Sdl *sdl, void *window, int *width, int *height) {
    SDL_CALL(sdl, SDL_GetWindowSize, window, width, height);
}

static bool show(const Sdl *sdl, void *window, const WindowFrame *frame, SdlRect source, SdlRect destination) {
    void *screen = SDL_CALL(sdl, SDL_GetWindowSurface, window);
    void *picture = SDL_CALL(sdl, SDL_CreateRGBSurfaceWithFormatFrom, frame->pixels, (int)frame->width,
                             (int)frame->height, 32, (int)frame->pitch, SDL_PIXELFORMAT_XRGB8888);

    bool is_copied =
        screen && picture && SDL_CALL(sdl, SDL_UpperBlitScaled, picture, &source, screen, &destination) == 0;
    SDL_CALL(sdl, SDL_FreeSurface, picture);
    return is_copied && SDL_CALL(sdl, SDL_UpdateWindowSurface, window) == 0;
}

static bool from_sdl(const Sdl2DisplayMode *found, WindowMode *mode) {
    *mode = (WindowMode){(uint32_t)found->width, (uint32_t)found->height, (uint32_t)found->refresh_rate};
    return true;
}

static bool current_mode(const Sdl *sdl, WindowMode *mode) {
    Sdl2DisplayMode found;
    return SDL_CALL(sdl, SDL_GetCurrentDisplayMode, 0, &found) == 0 && from_sdl(&found, mode);
}

static bool mode_at(const Sdl *sdl, uint32_t index, WindowMode *mode) {
    Sdl2DisplayMode found;
    return SDL_CALL(sdl, SDL_GetDisplayMode, 0, (int)index, &found) == 0 && from_sdl(&found, mode);
}

static bool set_fullscreen(const Sdl *sdl, void *window, const WindowMode *mode) {
    enum { SDL_WINDOW_FULLSCREEN = 1 };
    if (!mode) return SDL_CALL(sdl, SDL_SetWindowFullscreen, window, 0) == 0;

    Sdl2DisplayMode wanted = {0, (int)mode->width, (int)mode->height, (int)mode->refresh_rate, NULL};
    return SDL_CALL(sdl, SDL_SetWindowDisplayMode, window, &wanted) == 0 &&
           SDL_CALL(sdl, SDL_SetWindowFullscreen, window, SDL_WINDOW_FULLSCREEN) == 0;
}

static bool find_x11_window(const Sdl *sdl, void *window, X11Window *native) {
    enum { SDL_SYSWM_X11 = 2 };
    Sdl2WindowInfo info = {.version = {2, 0, 6}};
    bool is_known = SDL_CALL(sdl, SDL_GetWindowWMInfo, window, &info);
    *native = info.x11;
    return is_known && info.system == SDL_SYSWM_X11;
}

const SdlVersion sdl_version_2 = {"SDL_UpperBlitScaled", window_size,    show, current_mode, mode_at,
                                  set_fullscreen,        find_x11_window};
#endif
