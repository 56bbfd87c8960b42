/* Finds the installed font files, in the native library. */
#pragma once
#include "base/text.h"
#include "d3dx9/d3dx.h"

typedef struct {
    Text path;
    int index; /* A file may hold several faces, and this says which one. */
} FontFile;

/* Finds the installed font that is nearest to the description. If `character` is not 0, the font must have that
 * character, and the result is S_FALSE if no font does. The caller frees `file->path`, whatever the result. */
HRESULT fontconfig_find(const D3DXFONT_DESCW *desc, uint32_t character, FontFile *file);
