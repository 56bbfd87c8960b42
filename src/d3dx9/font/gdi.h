/* What a Typeface is in the DLLs. gdi.c and uniscribe.c share it. */
#pragma once
#include "base/arena.h"
#include "d3dx9/font/typeface.h"

struct Typeface {
    HDC dc;
    HFONT font;
    TEXTMETRICW metrics;

    /* GDI draws each glyph here, white on black. */
    HBITMAP bitmap;
    uint32_t *pixels;
    int32_t bitmap_width, bitmap_height;

    ARRAY_OF(uint8_t) scratch; /* The last glyph's image or outline. */
    void *script_cache;        /* Uniscribe's SCRIPT_CACHE for this font. */
    Arena shaping;             /* For the arrays that Uniscribe fills. */
};

/* These two return the advance of, and draw, a character that the font lacks. Uniscribe finds another font that has it.
 */
int32_t uniscribe_measure_fallback(Typeface *typeface, uint32_t character);
void uniscribe_draw_fallback(Typeface *typeface, uint32_t character, int32_t x, int32_t y, const RECT *clip);

void uniscribe_close(Typeface *typeface);
