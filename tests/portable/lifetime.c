/* A plug-in that releases its device in DllMain, as a global smart pointer does, and the program that loads it. A fault
 * shows as a hang or a crash. Windows only. */
#include "expect.h"

#ifdef PLUGIN
/* Makes a device, and leaves it with a pass that takes a while to draw. */
__declspec(dllexport) void start_drawing(void);
void start_drawing(void) {
    static const float corners[3][4] = {{0, 0, 0, 1}, {2000, 0, 0, 1}, {0, 2000, 0, 1}};
    open_device(512, 512);
    DEV(SetFVF, D3DFVF_XYZRHW);
    set_blend(D3DBLEND_ONE, D3DBLEND_ONE);
    DEV(BeginScene);
    for (int i = 0; i < 200; i++) DEV(DrawPrimitiveUP, D3DPT_TRIANGLELIST, 1, corners, sizeof *corners);
    DEV(EndScene);
    DEV(Present, NULL, NULL, NULL, NULL);
}

BOOL WINAPI DllMain(HINSTANCE module, DWORD reason, void *reserved);
BOOL WINAPI DllMain(HINSTANCE module, DWORD reason, void *reserved) {
    (void)module, (void)reserved;

    /* This device's threads cannot even begin, since that takes the loader lock. */
    if (reason == DLL_PROCESS_ATTACH) start_drawing();
    if (reason == DLL_PROCESS_ATTACH || reason == DLL_PROCESS_DETACH) close_device();
    if (reason == DLL_PROCESS_DETACH) puts("released");
    fflush(stdout);
    return TRUE;
}
#else
static HMODULE start_plugin(void) {
    HMODULE plugin = LoadLibraryA("lifetime_plugin.dll");
    check(plugin ? S_OK : E_FAIL, "Loading the plug-in");
    ((void (*)(void))(void *)GetProcAddress(plugin, "start_drawing"))();
    return plugin;
}

int main(void) {
    SetEnvironmentVariableA("RHW_THREADS", "4");
    FreeLibrary(start_plugin());

    /* The plug-in is unloaded again as the process exits, after Windows has ended the workers. */
    start_plugin();
    return 0;
}
#endif
