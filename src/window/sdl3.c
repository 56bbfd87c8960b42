/* The SDL3 side of SdlVersion. SDL3's functions return true for success. */
#include "window/sdl.h"

#ifndef _WIN32
typedef struct {
    uint32_t display, format;
    int width, height;
    float pixel_density, refresh_rate;
    int refresh_numerator, refresh_denominator;
    void *driver_data;
} Sdl3DisplayMode;

typedef bool SDL_GetWindowSizeInPixels_type(void *window, int *width, int *height);
typedef void *SDL_CreateSurfaceFrom_type(int width, int height, uint32_t format, const void *pixels, int pitch);
typedef bool SDL_BlitSurfaceScaled_type(void *source, const SdlRect *from, void *destination, const SdlRect *to,
                                        int filter);
typedef bool SDL_UpdateWindowSurface_type(void *window);
typedef void SDL_DestroySurface_type(void *surface);
typedef uint32_t SDL_GetPrimaryDisplay_type(void);
typedef const Sdl3DisplayMode *SDL_GetCurrentDisplayMode_type(uint32_t display);
typedef Sdl3DisplayMode **SDL_GetFullscreenDisplayModes_type(uint32_t display, int *count);
typedef void SDL_free_type(void *memory);
typedef bool SDL_GetClosestFullscreenDisplayMode_type(uint32_t display, int width, int height, float refresh_rate,
                                                      bool with_high_density, Sdl3DisplayMode *closest);
typedef bool SDL_SetWindowFullscreenMode_type(void *window, const Sdl3DisplayMode *mode);
typedef bool SDL_SetWindowFullscreen_type(void *window, bool is_fullscreen);
typedef bool SDL_SyncWindow_type(void *window);
typedef uint32_t SDL_GetWindowProperties_type(void *window);
typedef void *SDL_GetPointerProperty_type(uint32_t properties, const char *name, void *otherwise);
typedef int64_t SDL_GetNumberProperty_type(uint32_t properties, const char *name, int64_t otherwise);

static void window_size(const Sdl *sdl, void *window, int *width, int *height) {
    SDL_CALL(sdl, SDL_GetWindowSizeInPixels, window, width, height);
}

static bool show(const Sdl *sdl, void *window, const WindowFrame *frame, SdlRect source, SdlRect destination) {
    enum { SDL_SCALEMODE_NEAREST = 0 };

    void *screen = SDL_CALL(sdl, SDL_GetWindowSurface, window);
    void *picture = SDL_CALL(sdl, SDL_CreateSurfaceFrom, (int)frame->width, (int)frame->height,
                             SDL_PIXELFORMAT_XRGB8888, frame->pixels, (int)frame->pitch);

    bool is_copied =
        screen && picture &&
        SDL_CALL(sdl, SDL_BlitSurfaceScaled, picture, &source, screen, &destination, SDL_SCALEMODE_NEAREST);
    SDL_CALL(sdl, SDL_DestroySurface, picture);
    return is_copied && SDL_CALL(sdl, SDL_UpdateWindowSurface, window);
}

static bool from_sdl(const Sdl3DisplayMode *found, WindowMode *mode) {
    if (!found) return false;
    *mode =
        (WindowMode){(uint32_t)found->width, (uint32_t)found->height, (uint32_t)__builtin_lroundf(found->refresh_rate)};
    return true;
}

static bool current_mode(const Sdl *sdl, WindowMode *mode) {
    return from_sdl(SDL_CALL(sdl, SDL_GetCurrentDisplayMode, SDL_CALL(sdl, SDL_GetPrimaryDisplay)), mode);
}

static bool mode_at(const Sdl *sdl, uint32_t index, WindowMode *mode) {
    int count = 0;
    Sdl3DisplayMode **modes =
        SDL_CALL(sdl, SDL_GetFullscreenDisplayModes, SDL_CALL(sdl, SDL_GetPrimaryDisplay), &count);

    bool exists = modes && index < (uint32_t)count && from_sdl(modes[index], mode);
    SDL_CALL(sdl, SDL_free, (void *)modes);
    return exists;
}

static bool set_fullscreen(const Sdl *sdl, void *window, const WindowMode *mode) {
    if (mode) {
        /* If the display has no such mode, the window covers the desktop and frames are stretched over it. */
        Sdl3DisplayMode closest;
        bool has_mode = SDL_CALL(sdl, SDL_GetClosestFullscreenDisplayMode, SDL_CALL(sdl, SDL_GetPrimaryDisplay),
                                 (int)mode->width, (int)mode->height, (float)mode->refresh_rate, false, &closest);
        if (!SDL_CALL(sdl, SDL_SetWindowFullscreenMode, window, has_mode ? &closest : NULL)) return false;
    }
    if (!SDL_CALL(sdl, SDL_SetWindowFullscreen, window, mode != NULL)) return false;

    /* SDL3 changes the window asynchronously. Wait, so that the next frame finds the window at its new size. */
    SDL_CALL(sdl, SDL_SyncWindow, window);
    return true;
}

static bool find_x11_window(const Sdl *sdl, void *window, X11Window *native) {
    uint32_t properties = SDL_CALL(sdl, SDL_GetWindowProperties, window);
    native->display = SDL_CALL(sdl, SDL_GetPointerProperty, properties, "SDL.window.x11.display", NULL);
    native->id = (unsigned long)SDL_CALL(sdl, SDL_GetNumberProperty, properties, "SDL.window.x11.window", 0);
    return native->display && native->id;
}

const SdlVersion sdl_version_3 = {"SDL_CreateSurfaceFrom", window_size,    show, current_mode, mode_at,
                                  set_fullscreen,          find_x11_window};
#endif
