/* rhw_run.dll, which `rhw run` makes the first import of each process of a Windows program. */
#include "preload/hooks.h"
#ifdef _WIN32
#include "base/system/run_state.h"
#include "preload/inject.h"

/* A loader skips a DLL from which nothing is imported, so this export exists only to be imported. */
__declspec(dllexport) const int rhw_preloaded = 1;

BOOL WINAPI DllMain(HINSTANCE module, DWORD reason, void *reserved);
BOOL WINAPI DllMain(HINSTANCE module, DWORD reason, void *reserved) {
    (void)module;
    (void)reserved;
    if (reason != DLL_PROCESS_ATTACH) return TRUE;

    inject_restore_settings();
    children_send_messages_to_waiter();
    libraries_add_hooks();
    children_add_hooks();
    if (run_state()->clock_rate) clocks_add_hooks();
    if (run_state()->is_unattended) message_boxes_add_hooks();
    hooks_install();
    return TRUE;
}
#endif
