/* Paths that arrive as wide strings. */
#pragma once
#include "base/text.h"

/* Adds the path in the form that base/file.h takes. */
void path_from_wide(Text *path, const wchar_t *wide);
