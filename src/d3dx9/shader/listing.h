/* Listings of shaders and effects, as plain text or as HTML. */
#pragma once
#include "d3dx9/d3dx.h"
#include "base/text.h"

/* Adds a shader with its preshader, or a texture shader. */
HRESULT listing_add_shader(const DWORD *code, Text *listing);
/* Frees the listing, and if `result` is a success, gives it to the program as a string. */
HRESULT listing_finish(HRESULT result, Text *listing, bool as_html, ID3DXBuffer **buffer);
