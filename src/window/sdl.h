/* SDL gives native programs their windows. rhw links with neither SDL2 nor SDL3 and needs no SDL headers: it uses
 * whichever version the program has loaded and started, and finds the functions by name. */
#pragma once
#include "window/x11.h"

typedef struct Sdl Sdl;

typedef struct {
    int x, y, width, height;
} SdlRect;

enum { SDL_PIXELFORMAT_XRGB8888 = 0x16161804 };

/* The operations that SDL2 and SDL3 do differently. Those that return bool give false if SDL fails. */
typedef struct {
    const char *own_function; /* The name of a function that only this version exports. */
    void (*window_size)(const Sdl *sdl, void *window, int *width, int *height);
    bool (*show)(const Sdl *sdl, void *window, const WindowFrame *frame, SdlRect source, SdlRect destination);
    bool (*current_mode)(const Sdl *sdl, WindowMode *mode);
    bool (*mode)(const Sdl *sdl, uint32_t index, WindowMode *mode);
    /* Makes the window full-screen in `mode`, or leaves full screen if `mode` is null. */
    bool (*set_fullscreen)(const Sdl *sdl, void *window, const WindowMode *mode);
    /* Returns false if the window is not an X11 one. */
    bool (*find_x11_window)(const Sdl *sdl, void *window, X11Window *native);
} SdlVersion;

extern const SdlVersion sdl_version_2, sdl_version_3;

struct Sdl {
    void *library; /* A handle from dlopen, or null if the program was linked with SDL. */
    const SdlVersion *version;
};

/* Finds the loaded SDL whose video subsystem is running, if there is one. The search is repeated on every call, since
 * programs may load and unload SDL at any time. */
bool sdl_find(Sdl *sdl);

/* Looks up one of SDL's functions. Returns null if this version does not export it. */
void *sdl_function(const Sdl *sdl, const char *name);

/* Calls an SDL function by name. The calling file must declare the function's type as NAME_type. */
#define SDL_CALL(sdl, name, ...) ((name##_type *)sdl_function(sdl, #name))(__VA_ARGS__)

/* SDL2 and SDL3 both have these functions. Their signatures differ only in results that rhw ignores. */
typedef uint32_t SDL_WasInit_type(uint32_t subsystems);
typedef const char *SDL_GetError_type(void);
typedef const char *SDL_GetCurrentVideoDriver_type(void);
typedef void SDL_SetHintWithPriority_type(const char *name, const char *value, int priority);
typedef void SDL_GetWindowSize_type(void *window, int *width, int *height);
typedef void SDL_SetWindowSize_type(void *window, int width, int height);
typedef void *SDL_GetWindowSurface_type(void *window);
typedef uint32_t SDL_GetWindowPixelFormat_type(void *window);
