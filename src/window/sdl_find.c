/* Finds the program's SDL and its functions. */
#include "window/sdl.h"

#ifndef _WIN32
#include "base/text.h"
#include <dlfcn.h>
#include <link.h>

/* Every SDL function that rhw calls. A program that links SDL statically exports only the symbols that some shared
 * library refers to, so dlsym alone would miss them. rhw therefore has a weak reference to each. */
/* clang-format off */
#define FOR_EACH_FUNCTION(X) \
    X(SDL_BlitSurfaceScaled) \
    X(SDL_CreateRGBSurfaceWithFormatFrom) \
    X(SDL_CreateSurfaceFrom) \
    X(SDL_DestroySurface) \
    X(SDL_FreeSurface) \
    X(SDL_GetClosestFullscreenDisplayMode) \
    X(SDL_GetCurrentDisplayMode) \
    X(SDL_GetCurrentVideoDriver) \
    X(SDL_GetDisplayMode) \
    X(SDL_GetError) \
    X(SDL_GetFullscreenDisplayModes) \
    X(SDL_GetNumberProperty) \
    X(SDL_GetPointerProperty) \
    X(SDL_GetPrimaryDisplay) \
    X(SDL_GetWindowPixelFormat) \
    X(SDL_GetWindowProperties) \
    X(SDL_GetWindowSize) \
    X(SDL_GetWindowSizeInPixels) \
    X(SDL_GetWindowSurface) \
    X(SDL_GetWindowWMInfo) \
    X(SDL_SetHintWithPriority) \
    X(SDL_SetWindowDisplayMode) \
    X(SDL_SetWindowFullscreen) \
    X(SDL_SetWindowFullscreenMode) \
    X(SDL_SetWindowSize) \
    X(SDL_SyncWindow) \
    X(SDL_UpdateWindowSurface) \
    X(SDL_UpperBlitScaled) \
    X(SDL_WasInit) \
    X(SDL_free)
/* clang-format on */

#define DECLARE(name) __attribute__((weak, visibility("default"))) extern const char linked_##name __asm__(#name);
FOR_EACH_FUNCTION(DECLARE)

void *sdl_function(const Sdl *sdl, const char *name) {
    if (sdl->library) return dlsym(sdl->library, name);

#define ENTRY(name) {#name, &linked_##name},
    static const struct {
        const char *name, *address;
    } linked[] = {FOR_EACH_FUNCTION(ENTRY)};
    for (size_t i = 0; i < COUNT_OF(linked); i++)
        if (!strcmp(linked[i].name, name)) return (void *)linked[i].address;
    return NULL;
}

static bool has_video(Sdl *sdl, void *library, const SdlVersion *version) {
    enum { SDL_INIT_VIDEO = 0x20 };
    *sdl = (Sdl){library, version};
    return sdl_function(sdl, version->own_function) && SDL_CALL(sdl, SDL_WasInit, SDL_INIT_VIDEO);
}

/* A dl_iterate_phdr callback that collects the paths of libraries with "SDL" in their file names. The match is loose
 * because programs rename the copy of SDL that they ship. */
static int list_library(struct dl_phdr_info *library, size_t size, void *paths) {
    (void)size;
    const char *slash = strrchr(library->dlpi_name, '/');
    if (strstr(slash ? slash : library->dlpi_name, "SDL"))
        text_add_bytes(paths, library->dlpi_name, strlen(library->dlpi_name) + 1);
    return 0;
}

static bool find_loaded(Sdl *sdl, const Text *paths, const SdlVersion *version) {
    for (size_t at = 0; at < paths->length; at += strlen(paths->characters + at) + 1) {
        void *library = dlopen(paths->characters + at, RTLD_LAZY | RTLD_NOLOAD);
        if (!library) continue;
        bool is_found = has_video(sdl, library, version);

        /* The handle stays valid after dlclose, because the program still has the library open. */
        dlclose(library);
        if (is_found) return true;
    }
    return false;
}

/* Finds the program's running SDL, trying SDL2 first. Where SDL2 is emulated over SDL3, both are running, but the
 * program's windows are SDL2's. */
bool sdl_find(Sdl *sdl) {
    if (has_video(sdl, NULL, &sdl_version_2) || has_video(sdl, NULL, &sdl_version_3)) return true;

    Text paths = {0};
    dl_iterate_phdr(list_library, &paths);
    bool is_found = find_loaded(sdl, &paths, &sdl_version_2) || find_loaded(sdl, &paths, &sdl_version_3);
    text_free(&paths);
    return is_found;
}
#endif
