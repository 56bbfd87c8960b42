/* A typeface in the DLLs. */
#pragma once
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
    void *script_cache;        /* Uniscribe's. */
};

void uniscribe_close(Typeface *typeface);
