/* Creates device contexts over the caller's pixels through GDI's D3DKMT functions. Outside Windows it fails. */
#include "window/gdi.h"
#include "base/com.h"

#ifdef _WIN32
/* This is D3DKMT_CREATEDCFROMMEMORY from the driver kit's d3dkmthk.h, which mingw-w64 lacks. */
typedef struct {
    void *memory;
    UINT format, width, height, pitch;
    HDC device_dc;
    PALETTEENTRY *colors;
    WindowDc result;
} MemoryDc;

static bool call_gdi(const char *name, void *arguments) {
    LONG(WINAPI * function)(void *) = (void *)GetProcAddress(GetModuleHandleW(L"gdi32.dll"), name);
    return function && function(arguments) == 0;
}

WindowDc window_open_dc(void *pixels, uint32_t format, uint32_t width, uint32_t height, uint32_t pitch) {
    MemoryDc request = {pixels, format, width, height, pitch, .device_dc = CreateCompatibleDC(NULL)};
    bool created = call_gdi("D3DKMTCreateDCFromMemory", &request);
    DeleteDC(request.device_dc);
    if (!created) log_error("GetDC: GDI gave no device context");
    return created ? request.result : (WindowDc){0};
}

void window_close_dc(WindowDc dc) {
    GdiFlush();
    call_gdi("D3DKMTDestroyDCFromMemory", &dc);
}
#else
WindowDc window_open_dc(IGNORED void *pixels, IGNORED uint32_t format, IGNORED uint32_t width, IGNORED uint32_t height,
                        IGNORED uint32_t pitch) {
    log_error("GetDC needs GDI, which only Windows has");
    return (WindowDc){0};
}

void window_close_dc(IGNORED WindowDc dc) {}
#endif
