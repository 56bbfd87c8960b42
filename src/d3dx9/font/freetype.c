/* The native library's Typeface, which uses FreeType. Sizes, metrics, hinting and the weight of antialiased edges
 * follow those of GDI under Wine, so that a program's text is the same in its native build as in its Windows one. */
#include "d3dx9/font/freetype.h"

#ifndef _WIN32
#include "base/system/shared_library.h"
#include "base/table.h"
#include "d3dx9/font/fontconfig.h"
#include <freetype/freetype.h>
#include <freetype/ftgasp.h>
#include <freetype/ftoutln.h>
#include <freetype/tttables.h>
#include <math.h>
#include <stdlib.h>

// clang-format off
#define FREETYPE_CALLS(X) \
    X(FT_Init_FreeType) X(FT_Done_FreeType) X(FT_New_Face) X(FT_Done_Face) X(FT_Set_Pixel_Sizes) \
    X(FT_Get_Sfnt_Table) X(FT_Get_Gasp) X(FT_Get_Char_Index) X(FT_Select_Charmap) X(FT_Load_Glyph) X(FT_Render_Glyph) \
    X(FT_Outline_Transform) X(FT_Outline_EmboldenXY) X(FT_Outline_Reverse) X(FT_Outline_Decompose) X(FT_Get_Kerning)
// clang-format on
DEFINE_SHARED_LIBRARY(ft, "libfreetype.so.6", FREETYPE_CALLS)

/* FreeType's lengths are in 64ths of a pixel, and its factors in 65536ths. */
enum { PIXEL = 64, ONE = 0x10000 };
enum { DEFAULT_HEIGHT = 16, TYPEFACE_TAG = 0x46434654 };

struct Typeface {
    uint32_t tag; /* TYPEFACE_TAG. A native HDC points to a Typeface, and this identifies one. */
    D3DXFONT_DESCW desc;
    TEXTMETRICW metrics;

    FT_Library library; /* Owns the faces. Each typeface has one, since threads may not share an FT_Library. */
    FT_Face face;
    Table faces_by_file, faces_by_character; /* Other fonts' faces, for the characters that `face` lacks. */

    uint32_t em;      /* The size of an em, in pixels. */
    FT_Fixed stretch; /* The horizontal scale, which is 1 unless the description gives a width. */
    bool antialiased;
    int32_t *advances; /* Each glyph's advance, or 0 until it is measured, which runs the slow hinting. */
    ARRAY_OF(uint8_t) image;
};

static int32_t scale(int64_t value, int64_t numerator, int64_t denominator) {
    return (int32_t)((value * numerator + denominator / 2) / denominator);
}

static const TT_OS2 *os2_table(FT_Face face) { return ft.FT_Get_Sfnt_Table(face, FT_SFNT_OS2); }

typedef struct {
    int32_t ascent, descent;
} LineExtent;

/* How far a line of text reaches above and below its baseline, in font units. */
static LineExtent line_extent(FT_Face face) {
    const TT_OS2 *os2 = os2_table(face);
    if (os2 && os2->usWinAscent) return (LineExtent){os2->usWinAscent, abs((int16_t)os2->usWinDescent)};
    return (LineExtent){MAX(face->ascender, 1), abs(face->descender)};
}

/* Returns the size of an em in pixels for a font's Height, which gives an em's size if negative, and a line's if
 * positive. */
static uint32_t em_for_height(FT_Face face, int32_t height) {
    if (height < 0) return (uint32_t)-height;
    if (!height) height = DEFAULT_HEIGHT;
    LineExtent extent = line_extent(face);
    int32_t line = extent.ascent + extent.descent, em = scale(height, face->units_per_EM, line);
    if (scale(em, line, face->units_per_EM) > height) em--;
    return CLAMP(em, 1, MAX_GLYPH_SIZE);
}

/* Whether a bold font was asked for and the face is not bold. As in GDI, its glyphs are then thickened. */
static bool needs_bolding(const Typeface *typeface, FT_Face face) {
    const TT_OS2 *os2 = os2_table(face);
    bool is_bold = face->style_flags & FT_STYLE_FLAG_BOLD || (os2 && os2->usWeightClass > 550);
    return typeface->desc.Weight > 550 && !is_bold;
}

static bool needs_slanting(const Typeface *typeface, FT_Face face) {
    return typeface->desc.Italic && !(face->style_flags & FT_STYLE_FLAG_ITALIC);
}

/* Returns the face's pitch and family for a TEXTMETRIC. Despite its name, TMPF_FIXED_PITCH marks a pitch that varies.
 */
static BYTE pitch_and_family(FT_Face face) {
    enum { FIRST_SERIF_STYLE = 2, FIRST_SANS_STYLE = 11 };
    if (FT_IS_FIXED_WIDTH(face)) return FF_MODERN;
    const TT_OS2 *os2 = os2_table(face);
    int style = os2 ? os2->panose[1] : 0;
    if (style < FIRST_SERIF_STYLE) return TMPF_FIXED_PITCH | FF_DONTCARE;
    return TMPF_FIXED_PITCH | (style < FIRST_SANS_STYLE ? FF_ROMAN : FF_SWISS);
}

static void find_metrics(Typeface *typeface) {
    FT_Face face = typeface->face;
    const TT_OS2 *os2 = os2_table(face);
    int32_t em = (int32_t)typeface->em, units = face->units_per_EM, bolding = needs_bolding(typeface, face);
    LineExtent extent = line_extent(face);

    int32_t average = MAX(scale(os2 && os2->xAvgCharWidth > 0 ? os2->xAvgCharWidth : units / 2, em, units), 1);
    int32_t width = abs((INT)typeface->desc.Width);
    typeface->stretch = width ? scale(width, ONE, average) : ONE;

    TEXTMETRICW *metrics = &typeface->metrics;
    *metrics = (TEXTMETRICW){
        .tmAscent = scale(extent.ascent, em, units),
        .tmDescent = scale(extent.descent, em, units),
        .tmInternalLeading = scale(MAX(extent.ascent + extent.descent - units, 0), em, units),
        .tmExternalLeading = scale(MAX(face->height - extent.ascent - extent.descent, 0), em, units),
        .tmAveCharWidth = (width ? width : average) + bolding,
        .tmMaxCharWidth = scale(scale(face->bbox.xMax - face->bbox.xMin, em, units), typeface->stretch, ONE) + bolding,
        .tmWeight = bolding ? FW_BOLD : (os2 ? os2->usWeightClass : FW_NORMAL),
        .tmDigitizedAspectX = 96,
        .tmDigitizedAspectY = 96,
        .tmFirstChar = os2 ? os2->usFirstCharIndex : ' ',
        .tmLastChar = os2 ? os2->usLastCharIndex : 0xffff,
        .tmDefaultChar = ' ' - 1,
        .tmBreakChar = ' ',
        .tmItalic = typeface->desc.Italic ? 0xff : 0,
        .tmPitchAndFamily = TMPF_VECTOR | TMPF_TRUETYPE | pitch_and_family(face),
        .tmCharSet = typeface->desc.CharSet == DEFAULT_CHARSET ? ANSI_CHARSET : typeface->desc.CharSet,
    };
    metrics->tmHeight = metrics->tmAscent + metrics->tmDescent;
}

/* Sets the typeface's size and metrics, and decides whether to antialias it. A font's gasp table names the sizes that
 * are clearer without antialiasing. */
static void set_size(Typeface *typeface, int32_t height) {
    typeface->em = em_for_height(typeface->face, height);
    ft.FT_Set_Pixel_Sizes(typeface->face, 0, typeface->em);
    find_metrics(typeface);

    FT_Int gasp = ft.FT_Get_Gasp(typeface->face, typeface->em);
    typeface->antialiased =
        typeface->desc.Quality != NONANTIALIASED_QUALITY && (gasp == FT_GASP_NO_TABLE || gasp & FT_GASP_DO_GRAY);
}

/* Opens a face in a font file. Returns null if the file cannot be read, or has no outlines. */
static FT_Face open_face(Typeface *typeface, const FontFile *file) {
    FT_Face face;
    if (ft.FT_New_Face(typeface->library, file->path.characters, file->index, &face)) return NULL;
    if (!FT_IS_SCALABLE(face) || !face->units_per_EM) {
        ft.FT_Done_Face(face);
        return NULL;
    }
    if (!face->charmap) ft.FT_Select_Charmap(face, FT_ENCODING_MS_SYMBOL);
    return face;
}

static HRESULT open_main_face(Typeface *typeface) {
    if (ft.FT_Init_FreeType(&typeface->library)) return E_OUTOFMEMORY;

    FontFile file = {0};
    HRESULT result = fontconfig_find(&typeface->desc, 0, &file);
    if (SUCCEEDED(result)) {
        typeface->face = open_face(typeface, &file);
        if (!typeface->face) result = INVALID_DATA("FreeType cannot read outlines from %s", file.path.characters);
    }
    text_free(&file.path);
    if (FAILED(result)) return result;

    typeface->advances = memory_zeroed(typeface->face->num_glyphs + 1, sizeof *typeface->advances);
    return typeface->advances ? D3D_OK : E_OUTOFMEMORY;
}

HRESULT typeface_open(const D3DXFONT_DESCW *desc, Typeface **result) {
    if (!ft_load("this text")) return D3DERR_NOTAVAILABLE;
    Typeface *typeface = memory_duplicate(&(Typeface){.tag = TYPEFACE_TAG, .desc = *desc}, sizeof *typeface);
    if (!typeface) return E_OUTOFMEMORY;

    HRESULT opened = open_main_face(typeface);
    if (FAILED(opened)) {
        typeface_close(typeface);
        return opened;
    }
    set_size(typeface, desc->Height);
    *result = typeface;
    return D3D_OK;
}

void typeface_close(Typeface *typeface) {
    if (!typeface) return;
    if (typeface->library) ft.FT_Done_FreeType(typeface->library);
    table_free(&typeface->faces_by_file, NULL);
    table_free(&typeface->faces_by_character, NULL);
    ARRAY_FREE(typeface->image);
    memory_free(typeface->advances);
    memory_free(typeface);
}

HDC typeface_dc(Typeface *typeface) { return typeface; }

bool typeface_metrics_w(Typeface *typeface, TEXTMETRICW *metrics) {
    *metrics = typeface->metrics;
    return true;
}

bool typeface_metrics_a(Typeface *typeface, TEXTMETRICA *metrics) {
    const TEXTMETRICW *wide = &typeface->metrics;
    memcpy(metrics, wide, offsetof(TEXTMETRICA, tmFirstChar));
    metrics->tmFirstChar = (BYTE)MIN(wide->tmFirstChar, 0xff);
    metrics->tmLastChar = (BYTE)MIN(wide->tmLastChar, 0xff);
    metrics->tmDefaultChar = (BYTE)wide->tmDefaultChar;
    metrics->tmBreakChar = (BYTE)wide->tmBreakChar;
    metrics->tmItalic = wide->tmItalic;
    metrics->tmUnderlined = metrics->tmStruckOut = 0;
    metrics->tmPitchAndFamily = wide->tmPitchAndFamily;
    metrics->tmCharSet = wide->tmCharSet;
    return true;
}

GlyphId typeface_find_glyph(Typeface *typeface, uint32_t character) {
    FT_Face face = typeface->face;
    FT_UInt index = ft.FT_Get_Char_Index(face, character);

    /* A symbol font has its 256 characters from U+F000 on. */
    if (!index && character < 0x100 && face->charmap && face->charmap->encoding == FT_ENCODING_MS_SYMBOL)
        index = ft.FT_Get_Char_Index(face, 0xf000 + character);
    return index && index < FALLBACK_GLYPHS ? index : FALLBACK_GLYPHS + character;
}

/* Opens a fallback font's file unless it is open already. It gives null on failure. */
static FT_Face open_fallback(Typeface *typeface, FontFile *file) {
    Text key = {0};
    text_print(&key, "%d %s", file->index, file->path.characters);
    FT_Face face = key.failed ? NULL : table_find(&typeface->faces_by_file, key.characters, key.length);
    if (!face && !key.failed) {
        face = open_face(typeface, file);
        if (face) ft.FT_Set_Pixel_Sizes(face, 0, typeface->em);
        if (face) table_set(&typeface->faces_by_file, key.characters, key.length, face);
    }
    text_free(&key);
    return face;
}

/* Finds a face that has the character. If no font does, this returns the typeface's own, which draws a box instead. */
static FT_Face face_with(Typeface *typeface, uint32_t character) {
    FT_Face face = table_find(&typeface->faces_by_character, &character, sizeof character);
    if (face) return face;

    FontFile file = {0};
    if (character >= ' ' && fontconfig_find(&typeface->desc, character, &file) == D3D_OK)
        face = open_fallback(typeface, &file);
    text_free(&file.path);

    if (!face) face = typeface->face;
    table_set(&typeface->faces_by_character, &character, sizeof character, face);
    return face;
}

/* Loads a glyph, and stretches, slants and thickens it as the typeface needs. Returns the slot that holds its outline
 * and advance, or null if it cannot be loaded. */
static FT_GlyphSlot load_glyph(Typeface *typeface, GlyphId glyph, FT_Int32 target) {
    FT_Face face = typeface->face;
    if (glyph >= FALLBACK_GLYPHS) {
        face = face_with(typeface, glyph - FALLBACK_GLYPHS);
        glyph = ft.FT_Get_Char_Index(face, glyph - FALLBACK_GLYPHS);
    }
    if (ft.FT_Load_Glyph(face, glyph, FT_LOAD_NO_BITMAP | target)) return NULL;

    FT_GlyphSlot slot = face->glyph;
    FT_Matrix shape = {.xx = typeface->stretch, .xy = needs_slanting(typeface, face) ? ONE / 4 : 0, .yy = ONE};
    ft.FT_Outline_Transform(&slot->outline, &shape);
    slot->advance.x = scale(slot->advance.x, typeface->stretch, ONE);
    if (needs_bolding(typeface, face)) {
        ft.FT_Outline_EmboldenXY(&slot->outline, MAX(PIXEL, typeface->em * PIXEL / 24), 0);
        if (slot->advance.x) slot->advance.x += PIXEL;
    }
    return slot;
}

int32_t typeface_advance(Typeface *typeface, GlyphId glyph) {
    bool is_own = glyph < MIN(typeface->face->num_glyphs, FALLBACK_GLYPHS);
    if (is_own && typeface->advances[glyph]) return typeface->advances[glyph];

    FT_GlyphSlot slot = load_glyph(typeface, glyph, FT_LOAD_TARGET_NORMAL);
    int32_t advance = slot ? scale(slot->advance.x, 1, PIXEL) : 0;
    if (is_own) typeface->advances[glyph] = advance;
    return advance;
}

int32_t freetype_kerning(Typeface *typeface, GlyphId left, GlyphId right) {
    FT_Vector units;
    if (left >= FALLBACK_GLYPHS || right >= FALLBACK_GLYPHS ||
        ft.FT_Get_Kerning(typeface->face, left, right, FT_KERNING_UNSCALED, &units))
        return 0;
    return (int32_t)lround((double)units.x * typeface->em / typeface->face->units_per_EM);
}

/* Converts FreeType's coverage to the alpha that GDI gives, which has 17 levels, brightened for a display's gamma. */
static uint8_t alpha_of_coverage(uint8_t coverage) {
    static const uint8_t levels[17] = {0, 0, 104, 124, 140, 154, 167, 178, 189, 199, 208, 217, 225, 233, 240, 248, 255};
    return levels[coverage * 17 / 256];
}

HRESULT typeface_render(Typeface *typeface, GlyphId glyph, GlyphImage *image) {
    *image = (GlyphImage){0};
    FT_GlyphSlot slot =
        load_glyph(typeface, glyph, typeface->antialiased ? FT_LOAD_TARGET_NORMAL : FT_LOAD_TARGET_MONO);
    if (!slot || !slot->outline.n_points) return D3D_OK;
    if (ft.FT_Render_Glyph(slot, typeface->antialiased ? FT_RENDER_MODE_NORMAL : FT_RENDER_MODE_MONO))
        return INVALID_DATA("FreeType cannot draw a glyph of %s at this size", slot->face->family_name);

    const FT_Bitmap *bitmap = &slot->bitmap;
    uint32_t width = MIN(bitmap->width, MAX_GLYPH_SIZE), height = MIN(bitmap->rows, MAX_GLYPH_SIZE);
    if (!ARRAY_RESERVE(typeface->image, (size_t)width * height)) return E_OUTOFMEMORY;
    for (size_t y = 0; y < height; y++) {
        const uint8_t *from = bitmap->buffer + y * bitmap->pitch;
        uint8_t *to = typeface->image.items + y * width;
        for (size_t x = 0; x < width; x++)
            to[x] = typeface->antialiased ? alpha_of_coverage(from[x]) : (from[x / 8] >> (7 - x % 8) & 1) * 255;
    }

    *image = (GlyphImage){typeface->image.items,
                          (int32_t)width,
                          (int32_t)height,
                          slot->bitmap_left,
                          typeface->metrics.tmAscent - slot->bitmap_top,
                          {0, 0, (int32_t)width, (int32_t)height}};
    return D3D_OK;
}

HRESULT typeface_open_for_outlines(HDC dc, Typeface **typeface, float *em) {
    const Typeface *source = dc;
    if (source->tag != TYPEFACE_TAG) return INVALID_CALL("natively, an HDC must come from ID3DXFont::GetDC");

    /* In D3DXCreateText's mesh, one unit is the height of a line, not of an em. */
    D3DXFONT_DESCW desc = source->desc;
    desc.Height = source->face->units_per_EM;
    desc.Width = 0;
    *em = (float)desc.Height;
    return typeface_open(&desc, typeface);
}

static D3DXVECTOR2 point_of(const FT_Vector *point) {
    return (D3DXVECTOR2){(float)point->x / PIXEL, (float)point->y / PIXEL};
}

/* The add_ functions are callbacks of FT_Outline_Decompose, so they return 0 for success. */
static int add_step(Outline *outline, OutlineStep step) { return !ARRAY_PUSH(outline->steps, step); }

static int add_move(const FT_Vector *end, void *outline) {
    return add_step(outline, (OutlineStep){STEP_MOVE, .end = point_of(end)});
}

static int add_line(const FT_Vector *end, void *outline) {
    return add_step(outline, (OutlineStep){STEP_LINE, .end = point_of(end)});
}

static int add_quadratic(const FT_Vector *control, const FT_Vector *end, void *context) {
    Outline *outline = context;
    OutlineStep step = {STEP_CURVE, point_of(control), point_of(end)};

    /* If the previous curve ends midway between its control point and this curve's, both are part of one smooth spline.
     */
    OutlineStep *last = &outline->steps.items[outline->steps.count - 1];
    if (last->kind == STEP_CURVE && fabsf(last->control.x + step.control.x - 2 * last->end.x) <= 1.0f / PIXEL &&
        fabsf(last->control.y + step.control.y - 2 * last->end.y) <= 1.0f / PIXEL)
        last->kind = STEP_INNER_CURVE;
    return add_step(outline, step);
}

/* Approximates a cubic curve by two quadratic ones, which meet at its middle and have its tangents at both ends. */
static int add_cubic(const FT_Vector *first, const FT_Vector *second, const FT_Vector *end, void *context) {
    Outline *outline = context;
    D3DXVECTOR2 points[] = {outline->steps.items[outline->steps.count - 1].end, point_of(first), point_of(second)};
    OutlineStep halves[] = {{.kind = STEP_INNER_CURVE}, {STEP_CURVE, .end = point_of(end)}};
    D3DXVec2Lerp(&halves[0].control, &points[0], &points[1], 0.75f);
    D3DXVec2Lerp(&halves[1].control, &halves[1].end, &points[2], 0.75f);
    D3DXVec2Lerp(&halves[0].end, &halves[0].control, &halves[1].control, 0.5f);
    return add_step(outline, halves[0]) || add_step(outline, halves[1]);
}

HRESULT typeface_outline(Typeface *typeface, uint32_t character, Outline *outline) {
    FT_GlyphSlot slot = load_glyph(typeface, typeface_find_glyph(typeface, character), FT_LOAD_TARGET_NORMAL);
    if (!slot) return INVALID_CALL("FreeType has no outline for U+%04X", character);

    const FT_Glyph_Metrics *metrics = &slot->metrics;
    outline->metrics = (GLYPHMETRICSFLOAT){
        .gmfBlackBoxX = (float)metrics->width / PIXEL,
        .gmfBlackBoxY = (float)metrics->height / PIXEL,
        .gmfptGlyphOrigin = {(float)metrics->horiBearingX / PIXEL, (float)metrics->horiBearingY / PIXEL},
        .gmfCellIncX = (float)slot->advance.x / PIXEL,
    };

    /* PostScript fonts' contours run anticlockwise, whereas an Outline's must run clockwise. */
    if (slot->outline.flags & FT_OUTLINE_REVERSE_FILL) ft.FT_Outline_Reverse(&slot->outline);
    static const FT_Outline_Funcs callbacks = {add_move, add_line, add_quadratic, add_cubic, 0, 0};
    outline->steps.count = 0;
    return ft.FT_Outline_Decompose(&slot->outline, &callbacks, outline) ? E_OUTOFMEMORY : D3D_OK;
}

#endif
