/* What native shaping needs of a typeface, beyond typeface.h. */
#pragma once
#include "d3dx9/font/typeface.h"

/* What to add to the left glyph's advance, in pixels. */
int32_t freetype_kerning(Typeface *typeface, GlyphId left, GlyphId right);
