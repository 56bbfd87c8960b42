/* A Typeface is one of the system's fonts at one size. This header has all that D3DX needs from the system's fonts. The
 * Windows DLLs implement it in gdi.c and uniscribe.c, and the native library in freetype.c and fribidi.c. */
#pragma once
#include "base/rect.h"
#include "d3dx9/font/characters.h"

typedef struct Typeface Typeface;

/* A glyph's index in the font. A character that the font lacks is taken from another font, and is then known as
 * FALLBACK_GLYPHS plus its code point. */
typedef uint32_t GlyphId;
enum { FALLBACK_GLYPHS = 0x10000 };

/* The limit on a font's height and width, and on the sides of a glyph's image, in pixels. */
enum { MAX_GLYPH_SIZE = 16384 };

HRESULT typeface_open(const D3DXFONT_DESCW *desc, Typeface **typeface);
void typeface_close(Typeface *typeface);

/* Returns the HDC for ID3DXFont::GetDC. In the native library, that is a pointer to the Typeface. */
HDC typeface_dc(Typeface *typeface);
bool typeface_metrics_a(Typeface *typeface, TEXTMETRICA *metrics);
bool typeface_metrics_w(Typeface *typeface, TEXTMETRICW *metrics);

GlyphId typeface_find_glyph(Typeface *typeface, uint32_t character);
int32_t typeface_advance(Typeface *typeface, GlyphId glyph);

typedef struct {
    const uint8_t *alpha; /* Rows of `width` bytes, which are valid until the next call on the typeface. */
    int32_t width, height;
    int32_t left, top; /* The image's offset from the pen, which is at the top of the line. */
    Rect black_box;    /* The glyph's bounds in the image, as the font states them. They may be empty or inexact. */
} GlyphImage;

/* Draws a glyph, and describes the result in `image`, which may have blank margins. A glyph that the font lacks is
 * blank. */
HRESULT typeface_render(Typeface *typeface, GlyphId glyph, GlyphImage *image);

typedef struct {
    GlyphId glyph;
    int32_t advance;
    int32_t x_offset, y_offset;
} ShapedGlyph;
typedef ARRAY_OF(ShapedGlyph) ShapedGlyphs;

/* Replaces `glyphs` with those of a run of text, from left to right, joined and kerned as the font says. */
HRESULT typeface_shape(Typeface *typeface, const uint32_t *characters, size_t count, bool right_to_left,
                       ShapedGlyphs *glyphs);

/* A glyph's outline is a list of steps, in font units, with y pointing up. Contours run clockwise around ink. */
typedef enum {
    STEP_MOVE,
    STEP_LINE,
    STEP_CURVE,
    STEP_INNER_CURVE, /* A curve that the next one continues smoothly. */
} OutlineStepKind;

typedef struct {
    OutlineStepKind kind;
    D3DXVECTOR2 control; /* The control point of a quadratic Bézier curve. Other steps have none. */
    D3DXVECTOR2 end;
} OutlineStep;

typedef struct {
    ARRAY_OF(OutlineStep) steps;
    GLYPHMETRICSFLOAT metrics;
} Outline;

/* Opens a device context's font at a large size, for taking outlines. `*em` gets the number of font units in an em. */
HRESULT typeface_open_for_outlines(HDC dc, Typeface **typeface, float *em);
/* Fills `outline` with the character's outline, in place of what it held. */
HRESULT typeface_outline(Typeface *typeface, uint32_t character, Outline *outline);
