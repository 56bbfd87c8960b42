/* The D3DPERF functions, with which programs annotate their work for a profiler. rhw has no profiler, so it only tracks
 * the nesting depth that they return. */
#include "d3d9/object.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static atomic_int nesting;

int WINAPI D3DPERF_BeginEvent(D3DCOLOR color, const WCHAR *name) { return atomic_fetch_add(&nesting, 1); }
int WINAPI D3DPERF_EndEvent(void) { return atomic_fetch_sub(&nesting, 1) - 1; }
DWORD WINAPI D3DPERF_GetStatus(void) { return 0; }
BOOL WINAPI D3DPERF_QueryRepeatFrame(void) { return FALSE; }
void WINAPI D3DPERF_SetMarker(D3DCOLOR color, const WCHAR *name) {}
void WINAPI D3DPERF_SetOptions(DWORD options) {}
void WINAPI D3DPERF_SetRegion(D3DCOLOR color, const WCHAR *name) {}
