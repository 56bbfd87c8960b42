/* Paths that arrive as wide strings.
 *
 * base/system/file.h takes narrow paths: UTF-8 natively, and on Windows the program's code page, as the calls that end
 * in A do. A code page spells only some scripts. So on Windows a name within a path may also be in UTF-8, and then it
 * starts with a byte-order mark. Paths of both kinds can be joined and cut at their slashes like any others. */
#pragma once
#include "base/text.h"

/* Appends a wide string as UTF-8. */
void text_add_wide(Text *text, const wchar_t *wide);

/* Appends a wide path to `path`, converted to the narrow form that base/system/file.h takes. */
void path_from_wide(Text *path, const wchar_t *wide);

#ifdef _WIN32
/* Converts a narrow path to a wide one, for calls into Windows. Returns null if memory runs out. Free the result with
 * memory_free. */
wchar_t *path_to_wide(const char *path);
#endif

/* Appends an environment variable's value to `path`, as a narrow path that base/system/file.h takes. Returns false if
 * the variable is unset or empty. */
bool path_from_variable(Text *path, const char *name);
