/* Turns characters into positioned glyphs in the native library. Where text runs from right to left, FriBidi puts its
 * characters in the order in which they are seen, mirrors brackets, and gives Arabic letters their joined forms. Of the
 * font's own tables only that of kerning pairs is used, so there are no other ligatures, and Indic scripts get no
 * conjuncts. */
#include "d3dx9/font/freetype.h"

#ifndef _WIN32
#include "base/system/shared_library.h"

/* These match fribidi.h. They are declared here so that one function does not make that header a build dependency. */
enum { FRIBIDI_PAR_LTR = 0x110, FRIBIDI_PAR_RTL = 0x111, FRIBIDI_CHAR_FILL = 0xfeff };
int8_t fribidi_log2vis(const uint32_t *logical, int length, uint32_t *direction, uint32_t *visual, int *to_visual,
                       int *to_logical, int8_t *levels);

#define FRIBIDI_CALLS(X) X(fribidi_log2vis)
DEFINE_SHARED_LIBRARY(bidi, "libfribidi.so.0", FRIBIDI_CALLS)

/* Whether the character is not drawn: one that controls breaks or direction, or the filler that FriBidi leaves where a
 * letter has joined a ligature. */
static bool is_invisible(uint32_t character) {
    return character == FRIBIDI_CHAR_FILL || is_between(character, 0x200b, 0x200f) ||
           is_between(character, 0x202a, 0x202e);
}

static void add_glyphs(Typeface *typeface, const uint32_t *characters, size_t count, ShapedGlyphs *glyphs) {
    for (size_t i = 0; i < count; i++) {
        if (is_invisible(characters[i])) continue;
        GlyphId glyph = typeface_find_glyph(typeface, characters[i]);
        ShapedGlyph *next = &glyphs->items[glyphs->count];
        if (glyphs->count++) next[-1].advance += freetype_kerning(typeface, next[-1].glyph, glyph);
        *next = (ShapedGlyph){.glyph = glyph, .advance = typeface_advance(typeface, glyph)};
    }
}

HRESULT typeface_shape(Typeface *typeface, const uint32_t *characters, size_t count, bool right_to_left,
                       ShapedGlyphs *glyphs) {
    glyphs->count = 0;
    if (!ARRAY_RESERVE(*glyphs, count)) return E_OUTOFMEMORY;
    if (!right_to_left && !has_right_to_left(characters, count)) {
        add_glyphs(typeface, characters, count, glyphs);
        return D3D_OK;
    }

    if (!bidi_load("this text")) return D3DERR_NOTAVAILABLE;
    uint32_t *visual = memory_allocate(count * sizeof *visual);
    if (!visual) return E_OUTOFMEMORY;
    uint32_t direction = right_to_left ? FRIBIDI_PAR_RTL : FRIBIDI_PAR_LTR;
    bool ordered = bidi.fribidi_log2vis(characters, (int)count, &direction, visual, NULL, NULL, NULL);
    if (ordered) add_glyphs(typeface, visual, count, glyphs);
    memory_free(visual);
    return ordered ? D3D_OK : E_OUTOFMEMORY;
}

#endif
