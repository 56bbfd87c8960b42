/* The entry point of the older DLLs. They have nothing to set up, so they leave out the C runtime's start-up code,
 * which would triple their size. */
#include <windows.h>

BOOL WINAPI DllMainCRTStartup(HINSTANCE module, DWORD reason, void *reserved);

BOOL WINAPI DllMainCRTStartup(HINSTANCE module, DWORD reason, void *reserved) {
    (void)module;
    (void)reason;
    (void)reserved;
    return TRUE;
}
