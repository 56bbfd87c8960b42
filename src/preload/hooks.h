/* Replaces functions of Windows for the modules of a process, in rhw_run.dll.
 *
 * No code is patched. A module calls other DLLs through its table of imported addresses, and the entries in that table
 * are changed: at the start for the modules that are there, and for later ones before their own start-up code runs.
 * GetProcAddress is replaced likewise. rhw_run.dll's own table is left alone, so a replacement reaches the real
 * function by calling it. */
#pragma once
#include "base/macros.h"
#ifdef _WIN32
#include <windows.h>

typedef struct {
    const char *name;
    void *replacement;
} Hook;

typedef enum {
    FOR_ALL_MODULES,
    FOR_THE_PROGRAM, /* The program's modules and the C and C++ runtimes, but not other system DLLs or the renderer. */
} HookScope;

/* Registers a table of hooks, which must stay valid for the life of the process. Call this before hooks_install. */
void hooks_add(const Hook *table, size_t count, HookScope scope);
void hooks_install(void);
/* Whether the file is in one of the folders of Windows' own DLLs. */
bool hooks_is_system_path(const WCHAR *path);

/* Each of these adds the hooks of one file in this folder. */
void libraries_add_hooks(void);
void children_add_hooks(void);
void clocks_add_hooks(void);
void message_boxes_add_hooks(void);

/* In a child process, redirects rhw's messages to the waiting rhw.exe if they would otherwise be lost. */
void children_send_messages_to_waiter(void);
/* Notes in the RunState if a module's file name is that of a graphics API which rhw lacks. hooks.c calls this for each
 * module in the process. */
void libraries_note_module(const WCHAR *name);
#endif
