/* Kerning from FreeType, which fribidi.c needs to place glyphs in the native library. */
#pragma once
#include "d3dx9/font/typeface.h"

/* Returns the kerning of a pair of glyphs: the pixels to add to the left one's advance. */
int32_t freetype_kerning(Typeface *typeface, GlyphId left, GlyphId right);
