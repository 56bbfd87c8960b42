#include "base/wide_path.h"

#ifdef _WIN32
#include <windows.h>

void path_from_wide(Text *path, const wchar_t *wide) {
    char narrow[4096] = "";
    wchar_t short_form[MAX_PATH];
    BOOL lossy = FALSE;
    bool exact = GetACP() == CP_UTF8;
    WideCharToMultiByte(CP_ACP, exact ? 0 : WC_NO_BEST_FIT_CHARS, wide, -1, narrow, sizeof narrow - 1, NULL,
                        exact ? NULL : &lossy);
    /* A file whose name the code page cannot spell can still be opened by its short name. */
    if (lossy && GetShortPathNameW(wide, short_form, MAX_PATH) - 1 < MAX_PATH - 1)
        WideCharToMultiByte(CP_ACP, 0, short_form, -1, narrow, sizeof narrow - 1, NULL, NULL);
    text_add(path, narrow);
}
#else
/* Not wcstombs, which gives UTF-8 only if the program has chosen such a locale. */
void path_from_wide(Text *path, const wchar_t *wide) {
    for (; *wide; wide++) {
        uint32_t code = (uint32_t)*wide, more = (code > 0x7f) + (code > 0x7ff) + (code > 0xffff);
        uint8_t bytes[4] = {more ? 0xff80 >> more | code >> 6 * more : code};
        for (uint32_t i = 1; i <= more; i++) bytes[i] = 0x80 | (code >> 6 * (more - i) & 0x3f);
        text_add_bytes(path, bytes, more + 1);
    }
}
#endif
