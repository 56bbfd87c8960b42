/* Listings of shaders and effects, as plain text or as HTML. */
#pragma once
#include "d3dx9/d3dx.h"
#include "base/text.h"

/* Appends the assembly text of a texture shader, or of a vertex or pixel shader and its preshader. */
HRESULT listing_add_shader(const DWORD *code, Text *listing);
/* If `result` is a success, copies the listing to a buffer for the program. It frees the listing in any case. */
HRESULT listing_finish(HRESULT result, Text *listing, bool as_html, ID3DXBuffer **buffer);
