/* Keeps a program finding rhw's DLLs when it changes the search path, or asks for the system's by their full paths. */
#include "preload/hooks.h"
#ifdef _WIN32
#include "base/memory.h"
#include "base/system/run_state.h"
#include "base/system/wide_path.h"
#include "preload/inject.h"
#include <stdio.h>

void libraries_note_module(const WCHAR *name) {
    static const struct {
        const WCHAR *file;
        const char *api;
    } apis[] = {{L"ddraw.dll", "DirectDraw"},
                {L"d3d12.dll", "Direct3D 12"},
                {L"d2d1.dll", "Direct2D"},
                {L"vulkan-1.dll", "Vulkan"},
                {L"opengl32.dll", "OpenGL"}};

    /* Wine implements its other graphics APIs on OpenGL, so OpenGL is noted only if no other API has been loaded. */
    for (size_t i = 0; i < COUNT_OF(apis); i++) {
        bool is_redundant = i == COUNT_OF(apis) - 1 && *run_state()->notes[NOTE_OTHER_API];
        if (!_wcsicmp(name, apis[i].file) && !is_redundant) run_state_note(NOTE_OTHER_API, apis[i].api);
    }
}

/* If `path` names a system DLL that rhw replaces, writes the path of rhw's DLL to `ours` and returns that. Otherwise
 * returns `path`. */
static const WCHAR *redirect(const WCHAR *path, WCHAR ours[LONGEST_PATH]) {
    WCHAR full[LONGEST_PATH];
    const WCHAR *name = path_file_name(path);
    if (name == path || GetFullPathNameW(path, LONGEST_PATH, full, NULL) - 1 >= LONGEST_PATH - 1) return path;
    if (!hooks_is_system_path(full)) return path;

    _snwprintf(ours, LONGEST_PATH - 1, L"%ls\\%ls%ls", inject_folder(OWN_BITS), name,
               wcschr(name, L'.') ? L"" : L".dll");
    return GetFileAttributesW(ours) == INVALID_FILE_ATTRIBUTES ? path : ours;
}

/* Adds LOAD_LIBRARY_SEARCH_USER_DIRS to flags that search System32, so that rhw's folder, which AddDllDirectory added,
 * is searched too. */
static DWORD with_added_folders(DWORD flags) {
    return flags & LOAD_LIBRARY_SEARCH_SYSTEM32 ? flags | LOAD_LIBRARY_SEARCH_USER_DIRS : flags;
}

static void note_failed_load(const WCHAR *path) {
    char name[RUN_NOTE_SIZE] = "";
    const WCHAR *file = path_file_name(path);
    /* Runtimes probe for parts of newer versions of Windows all the time. */
    if (!_wcsnicmp(file, L"api-ms-", 7) || !_wcsnicmp(file, L"ext-ms-", 7)) return;
    WideCharToMultiByte(CP_UTF8, 0, file, -1, name, sizeof name - 1, NULL, NULL);
    run_state_note(NOTE_FAILED_LOAD, name);
}

static HMODULE WINAPI load_library_ex_w(const WCHAR *path, HANDLE file, DWORD flags) {
    if (!path) return LoadLibraryExW(path, file, flags);
    WCHAR ours[LONGEST_PATH] = L"";
    HMODULE module = LoadLibraryExW(redirect(path, ours), file, with_added_folders(flags));
    DWORD error = GetLastError();
    if (!module && error == ERROR_MOD_NOT_FOUND) note_failed_load(path);
    SetLastError(error);
    return module;
}

static HMODULE WINAPI load_library_ex_a(const char *path, HANDLE file, DWORD flags) {
    WCHAR wide[LONGEST_PATH];
    if (!path || !MultiByteToWideChar(AreFileApisANSI() ? CP_ACP : CP_OEMCP, 0, path, -1, wide, LONGEST_PATH))
        return LoadLibraryExA(path, file, flags);
    return load_library_ex_w(wide, file, flags);
}

static HMODULE WINAPI load_library_w(const WCHAR *path) { return load_library_ex_w(path, NULL, 0); }
static HMODULE WINAPI load_library_a(const char *path) { return load_library_ex_a(path, NULL, 0); }

static BOOL WINAPI set_dll_directory_w(const WCHAR *folder) { return inject_set_search_path(folder); }

static BOOL WINAPI set_dll_directory_a(const char *folder) {
    WCHAR *wide = folder ? path_to_wide(folder) : NULL;
    bool is_set = inject_set_search_path(wide);
    memory_free(wide);
    return is_set;
}

static BOOL WINAPI set_default_dll_directories(DWORD flags) {
    return SetDefaultDllDirectories(with_added_folders(flags));
}

void libraries_add_hooks(void) {
    static const Hook hooks[] = {
        {"LoadLibraryA", (void *)load_library_a},
        {"LoadLibraryW", (void *)load_library_w},
        {"LoadLibraryExA", (void *)load_library_ex_a},
        {"LoadLibraryExW", (void *)load_library_ex_w},
        {"SetDllDirectoryA", (void *)set_dll_directory_a},
        {"SetDllDirectoryW", (void *)set_dll_directory_w},
        {"SetDefaultDllDirectories", (void *)set_default_dll_directories},
    };
    inject_set_search_path(NULL);
    AddDllDirectory(inject_folder(OWN_BITS));
    hooks_add(hooks, COUNT_OF(hooks), FOR_THE_PROGRAM);
}
#endif
