/* Gives a new Windows process rhw's DLLs, without copying anything to its folder or to the system's.
 *
 * Two means are used. rhw's folders go on the DLL search path, which a child inherits, after the program's own folder
 * and before the system's. So any of the DLLs is found when it is asked for, unless the program brings its own. And
 * while the process is still suspended, four DLLs are put first among its imports, by their full paths: rhw_run.dll,
 * which replaces some of Windows' functions for the program, and the renderer's three, which nothing may displace. */
#pragma once
#include "base/text.h"
#ifdef _WIN32
#include <windows.h>

enum { OWN_BITS = 8 * sizeof(void *), LONGEST_PATH = 1024 };

/* Returns the folder of rhw's DLLs and rhw.exe for 32 or 64 bits. The folder may not exist. */
const WCHAR *inject_folder(int bits);
/* Whether `name` is one of the DLLs that create devices, which every process gets. */
bool inject_is_renderer(const WCHAR *name);

/* Sets the search path of this process and its children, as SetDllDirectory does, with rhw's folders after `folder`. */
bool inject_set_search_path(const WCHAR *folder);
/* Adds rhw's DLLs to the imports of a suspended process of either word size. A failure is logged, and the process can
 * still run. */
void inject_into(HANDLE process);
/* Does the work of inject_into for a process of the caller's own word size. For the other word size, inject_into starts
 * `rhw.exe run --inject ID`, which calls this. */
bool inject_directly(HANDLE process);
/* In the new process: restores the RHW_ variables, in case its parent gave it an environment without them. */
void inject_restore_settings(void);

/* Returns the first import descriptor of a mapped EXE or DLL of either word size, or null if it has none. */
const IMAGE_IMPORT_DESCRIPTOR *image_imports(const void *image);

/* Returns the file name at the end of a path. */
static inline const WCHAR *path_file_name(const WCHAR *path) {
    const WCHAR *name = path + wcslen(path);
    while (name > path && name[-1] != L'\\' && name[-1] != L'/') name--;
    return name;
}
#endif
