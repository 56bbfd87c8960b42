/* The D3DPERF functions, with which programs annotate their work. Their markers go into a capture, if one is being
 * made. */
#include "d3d9/object.h"
#include "inspect/inspect.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static atomic_int nesting;

static void add_marker(CommandKind kind, const WCHAR *label) {
    if (!inspect_wants_markers()) return;
    inspect_add_marker(kind, label);
#ifdef _WIN32
    /* Direct3D 10 and 11 programs call these functions too, and their device's debugger is in another DLL. */
    HMODULE other = GetModuleHandleA("d3d11.dll");
    FARPROC add = other ? GetProcAddress(other, "inspect_add_marker") : NULL;
    if (add) ((void (*)(CommandKind, const wchar_t *))(void (*)(void))add)(kind, label);
#endif
}

int WINAPI D3DPERF_BeginEvent(D3DCOLOR color, const WCHAR *name) {
    add_marker(COMMAND_BEGIN_EVENT, name);
    return atomic_fetch_add(&nesting, 1);
}

int WINAPI D3DPERF_EndEvent(void) {
    add_marker(COMMAND_END_EVENT, NULL);
    return atomic_fetch_sub(&nesting, 1) - 1;
}

DWORD WINAPI D3DPERF_GetStatus(void) { return 0; }
BOOL WINAPI D3DPERF_QueryRepeatFrame(void) { return FALSE; }
void WINAPI D3DPERF_SetMarker(D3DCOLOR color, const WCHAR *name) { add_marker(COMMAND_MARKER, name); }
void WINAPI D3DPERF_SetOptions(DWORD options) {}
void WINAPI D3DPERF_SetRegion(D3DCOLOR color, const WCHAR *name) {}
