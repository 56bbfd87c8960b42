/* A program's own DLL, which imports an older D3DX and reads the clocks as it starts. */
#ifdef _WIN32
#include <d3dx9.h>
#include <time.h>

static time_t start_date;

__declspec(dllexport) time_t plugin_start_date(void);
__declspec(dllexport) DWORD plugin_ticks(void);
BOOL WINAPI DllMain(HINSTANCE module, DWORD reason, void *reserved);

time_t plugin_start_date(void) { return start_date; }
DWORD plugin_ticks(void) { return GetTickCount(); }

BOOL WINAPI DllMain(HINSTANCE module, DWORD reason, void *reserved) {
    (void)module;
    (void)reserved;
    if (reason == DLL_PROCESS_ATTACH) start_date = time(NULL);
    return D3DXGetFVFVertexSize(D3DFVF_XYZ) == 12;
}
#endif
