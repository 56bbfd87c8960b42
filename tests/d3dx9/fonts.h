/* What the tests of text share. */
#pragma once
#include "common.h"
#include "support/font_leaks.h"

static inline ID3DXFont *create_font(const char *name, INT height, UINT levels) {
    ID3DXFont *font;
    assert_ok(D3DXCreateFontA(device, height, 0, FW_NORMAL, levels, FALSE, DEFAULT_CHARSET, OUT_DEFAULT_PRECIS,
                              DEFAULT_QUALITY, DEFAULT_PITCH, name, &font));
    return font;
}

/* For a test of exact shapes, which version 2 of the Liberation fonts changed. That version has far wider glyphs too.
 */
static inline void skip_without_liberation_1(void) {
    ID3DXFont *font = create_font("Liberation Sans", 12, 1);
    TEXTMETRICA metrics;
    CALL(font, GetTextMetricsA, &metrics);
    RELEASE(font);
    if (metrics.tmMaxCharWidth != 14) skip();
}
