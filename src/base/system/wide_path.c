/* Converts paths between wide strings and the narrow form that wide_path.h describes. */
#include "base/system/wide_path.h"
#include "base/memory.h"
#include <stdlib.h>

#ifdef _WIN32
#include <windows.h>

#define UTF8_MARK "\xef\xbb\xbf"

static bool code_page_can_spell(const wchar_t *wide) {
    BOOL is_lossy = FALSE;
    if (GetACP() != CP_UTF8) WideCharToMultiByte(CP_ACP, WC_NO_BEST_FIT_CHARS, wide, -1, NULL, 0, NULL, &is_lossy);
    return !is_lossy;
}

static void add_converted(Text *path, UINT code_page, const wchar_t *wide, size_t length) {
    int size = length ? WideCharToMultiByte(code_page, 0, wide, (int)length, NULL, 0, NULL, NULL) : 0;
    char *narrow = memory_allocate((size_t)size + 1);
    if (!narrow) {
        path->failed = true;
        return;
    }
    WideCharToMultiByte(code_page, 0, wide, (int)length, narrow, size, NULL, NULL);
    text_add_bytes(path, narrow, (size_t)size);
    memory_free(narrow);
}

void text_add_wide(Text *text, const wchar_t *wide) { add_converted(text, CP_UTF8, wide, wcslen(wide)); }

static bool is_ascii(const wchar_t *wide, size_t length) {
    for (size_t i = 0; i < length; i++)
        if (wide[i] > 0x7f) return false;
    return true;
}

void path_from_wide(Text *path, const wchar_t *wide) {
    if (code_page_can_spell(wide)) {
        add_converted(path, CP_ACP, wide, wcslen(wide));
        return;
    }
    while (*wide) {
        size_t length = MAX(wcscspn(wide, L"/\\"), 1);
        if (!is_ascii(wide, length)) text_add(path, UTF8_MARK);
        add_converted(path, CP_UTF8, wide, length);
        wide += length;
    }
}

wchar_t *path_to_wide(const char *path) {
    size_t room = strlen(path) + 1, used = 0;
    wchar_t *wide = memory_zeroed(room, sizeof *wide);
    while (wide && *path) {
        const char *mark = strstr(path, UTF8_MARK);
        bool is_utf8 = mark == path;
        if (is_utf8) path += strlen(UTF8_MARK);

        size_t length = is_utf8 ? strcspn(path, "/\\") : mark ? (size_t)(mark - path) : strlen(path);
        used += (size_t)MultiByteToWideChar(is_utf8 ? CP_UTF8 : CP_ACP, 0, path, (int)length, wide + used,
                                            (int)(room - used));
        path += length;
    }
    return wide;
}

bool path_from_variable(Text *path, const char *name) {
    wchar_t wide_name[64] = L"";
    MultiByteToWideChar(CP_ACP, 0, name, -1, wide_name, COUNT_OF(wide_name) - 1);
    DWORD room = GetEnvironmentVariableW(wide_name, NULL, 0);
    wchar_t *value = room > 1 ? memory_zeroed(room, sizeof *value) : NULL;
    if (!value) return false;

    GetEnvironmentVariableW(wide_name, value, room);
    path_from_wide(path, value);
    memory_free(value);
    return !path->failed;
}
#else
/* wcstombs would give UTF-8 only if the program had chosen such a locale. */
void text_add_wide(Text *text, const wchar_t *wide) {
    for (; *wide; wide++) {
        uint32_t code = (uint32_t)*wide, more = (code > 0x7f) + (code > 0x7ff) + (code > 0xffff);
        uint8_t bytes[4] = {more ? 0xff80 >> more | code >> 6 * more : code};
        for (uint32_t i = 1; i <= more; i++) bytes[i] = 0x80 | (code >> 6 * (more - i) & 0x3f);
        text_add_bytes(text, bytes, more + 1);
    }
}

void path_from_wide(Text *path, const wchar_t *wide) { text_add_wide(path, wide); }

bool path_from_variable(Text *path, const char *name) {
    const char *value = getenv(name);
    if (!value || !*value) return false;
    text_add(path, value);
    return !path->failed;
}
#endif
