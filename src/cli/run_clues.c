/* Gathers clues about a Windows program that has failed: which DLL it lacks, and what is on its screen. */
#include "cli/run_win32.h"
#ifdef _WIN32
#include "base/system/run_state.h"
#include "preload/inject.h"
#include <stdio.h>

enum { DEEPEST_IMPORT = 4, MOST_SEARCHED_FILES = 256 };

/* The state of a search for a missing DLL among the imports of a program and of the DLLs beside it. */
typedef struct {
    WCHAR folder[LONGEST_PATH];
    uint32_t searched_files;
    char missing[MAX_PATH];
} ImportSearch;

static void search_imports(ImportSearch *search, const WCHAR *path, int depth) {
    if (depth > DEEPEST_IMPORT || ++search->searched_files > MOST_SEARCHED_FILES) return;
    HMODULE module = LoadLibraryExW(path, NULL, LOAD_LIBRARY_AS_IMAGE_RESOURCE);
    if (!module) return;

    /* With LOAD_LIBRARY_AS_IMAGE_RESOURCE, the handle is the file's address, with a flag in the low bits. */
    const char *image = (const char *)module - (uintptr_t)module % 4;
    for (const IMAGE_IMPORT_DESCRIPTOR *import = image_imports(image); import && import->Name; import++) {
        const char *name = image + import->Name;
        WCHAR wide[MAX_PATH] = L"", found[LONGEST_PATH];
        MultiByteToWideChar(CP_ACP, 0, name, -1, wide, MAX_PATH - 1);
        if (SearchPathW(search->folder, wide, NULL, LONGEST_PATH, found, NULL) - 1 < LONGEST_PATH - 1)
            search_imports(search, found, depth + 1);
        else if (!*search->missing && _strnicmp(name, "api-ms-", 7) != 0 &&
                 !SearchPathW(NULL, wide, NULL, 0, NULL, NULL))
            snprintf(search->missing, sizeof search->missing, "%s", name);
    }
    FreeLibrary(module);
}

static void explain_missing_dll(const WCHAR *program, const char *name) {
    ImportSearch search = {0};
    _snwprintf(search.folder, LONGEST_PATH - 1, L"%.*ls", (int)(path_file_name(program) - program), program);
    search_imports(&search, program, 0);
    const char *missing = *search.missing ? search.missing : "under Wine, WINEDEBUG=err+module names it";
    fprintf(stderr, "rhw: %s needs a DLL that is missing: %s\n", name, missing);
    run_state_note(NOTE_MISSING_IMPORT, missing);
}

void run_explain_status(const WCHAR *program, DWORD status) {
    const DWORD wine_stub = 0x80000100;
    char name[MAX_PATH] = "", note[RUN_NOTE_SIZE];
    WideCharToMultiByte(CP_UTF8, 0, path_file_name(program), -1, name, sizeof name - 1, NULL, NULL);
    if (status == STATUS_DLL_NOT_FOUND) {
        explain_missing_dll(program, name);
        return;
    }

    /* In hexadecimal, the code of an exception starts with C, and a program's own negative status with F. */
    bool is_exception = status >> 28 == 0xc || status == STATUS_BREAKPOINT || status == wine_stub;
    if (!is_exception || status == CONTROL_C_EXIT) return;
    snprintf(note, sizeof note, "%s crashed, with exception 0x%08lx%s", name, status,
             status == wine_stub ? ": it called a function that its DLL lacks" : "");
    fprintf(stderr, "rhw: %s\n", note);
    run_state_note(NOTE_CRASH, note);
}

void run_keep_screen(RECT area) {
    RECT screen = {GetSystemMetrics(SM_XVIRTUALSCREEN), GetSystemMetrics(SM_YVIRTUALSCREEN), 0, 0};
    screen.right = screen.left + GetSystemMetrics(SM_CXVIRTUALSCREEN);
    screen.bottom = screen.top + GetSystemMetrics(SM_CYVIRTUALSCREEN);
    if (!IntersectRect(&area, &area, &screen)) area = screen;

    int width = area.right - area.left, height = area.bottom - area.top;
    BITMAPINFO format = {.bmiHeader = {sizeof(BITMAPINFOHEADER), width, -height, .biPlanes = 1, .biBitCount = 32}};
    void *pixels;
    HDC from = GetDC(NULL), to = CreateCompatibleDC(from);
    HBITMAP bitmap = CreateDIBSection(to, &format, DIB_RGB_COLORS, &pixels, NULL, 0);
    if (bitmap && SelectObject(to, bitmap) && BitBlt(to, 0, 0, width, height, from, area.left, area.top, SRCCOPY)) {
        GdiFlush();
        run_state_keep_frame(pixels, (uint32_t)width, (uint32_t)height, (size_t)width * sizeof(uint32_t));
    }
    DeleteDC(to);
    DeleteObject(bitmap);
    ReleaseDC(NULL, from);
}
#endif
