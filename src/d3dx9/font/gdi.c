/* The Windows DLLs' Typeface, which uses GDI. A glyph is drawn with ExtTextOut and read back, since only that works for
 * raster fonts and embedded bitmaps as well as outlines. */
#include "d3dx9/font/typeface.h"

#ifdef _WIN32
#include "d3dx9/font/gdi.h"

static const MAT2 identity = {.eM11 = {0, 1}, .eM22 = {0, 1}};

static HRESULT open_logical_font(const LOGFONTW *logical, Typeface **result) {
    Typeface *typeface = memory_zeroed(1, sizeof *typeface);
    if (!typeface) return E_OUTOFMEMORY;

    typeface->dc = CreateCompatibleDC(NULL);
    typeface->font = CreateFontIndirectW(logical);
    if (!typeface->dc || !typeface->font || !SelectObject(typeface->dc, typeface->font) ||
        !GetTextMetricsW(typeface->dc, &typeface->metrics)) {
        typeface_close(typeface);
        return INVALID_DATA("GDI cannot make the font \"%ls\"", logical->lfFaceName);
    }
    *result = typeface;
    return D3D_OK;
}

HRESULT typeface_open(const D3DXFONT_DESCW *desc, Typeface **typeface) {
    LOGFONTW logical = {
        .lfHeight = desc->Height,
        .lfWidth = (LONG)desc->Width,
        .lfWeight = (LONG)desc->Weight,
        .lfItalic = desc->Italic != 0,
        .lfCharSet = desc->CharSet,
        .lfOutPrecision = desc->OutputPrecision,
        .lfQuality = desc->Quality == DEFAULT_QUALITY ? ANTIALIASED_QUALITY : desc->Quality,
        .lfPitchAndFamily = desc->PitchAndFamily,
    };
    memcpy(logical.lfFaceName, desc->FaceName, sizeof logical.lfFaceName);
    return open_logical_font(&logical, typeface);
}

void typeface_close(Typeface *typeface) {
    if (!typeface) return;
    uniscribe_close(typeface);
    if (typeface->dc) DeleteDC(typeface->dc);
    if (typeface->font) DeleteObject(typeface->font);
    if (typeface->bitmap) DeleteObject(typeface->bitmap);
    ARRAY_FREE(typeface->scratch);
    memory_free(typeface);
}

HDC typeface_dc(Typeface *typeface) { return typeface->dc; }

bool typeface_metrics_a(Typeface *typeface, TEXTMETRICA *metrics) { return GetTextMetricsA(typeface->dc, metrics); }

bool typeface_metrics_w(Typeface *typeface, TEXTMETRICW *metrics) {
    *metrics = typeface->metrics;
    return true;
}

GlyphId typeface_find_glyph(Typeface *typeface, uint32_t character) {
    WCHAR unit = (WCHAR)character;
    WORD index = 0xffff;
    if (unit == character) GetGlyphIndicesW(typeface->dc, &unit, 1, &index, GGI_MARK_NONEXISTING_GLYPHS);
    return index == 0xffff ? FALLBACK_GLYPHS + character : index;
}

int32_t typeface_advance(Typeface *typeface, GlyphId glyph) {
    if (glyph >= FALLBACK_GLYPHS) return uniscribe_measure_fallback(typeface, glyph - FALLBACK_GLYPHS);
    SIZE size = {0};
    WORD index = (WORD)glyph;
    GetTextExtentPointI(typeface->dc, &index, 1, &size);
    return size.cx;
}

static HRESULT make_bitmap(Typeface *typeface, int32_t width, int32_t height) {
    if (width <= typeface->bitmap_width && height <= typeface->bitmap_height) return D3D_OK;

    /* Creating a bitmap is slow, so even the first one is made large enough for any usual glyph. */
    int32_t usual = MIN(2 * typeface->metrics.tmHeight + 8, 512);
    width = MAX(width, MAX(typeface->bitmap_width, usual));
    height = MAX(height, MAX(typeface->bitmap_height, usual));

    BITMAPINFO info = {.bmiHeader = {sizeof info.bmiHeader, width, -height, .biPlanes = 1, .biBitCount = 32}};
    void *pixels;
    HBITMAP bitmap = CreateDIBSection(typeface->dc, &info, DIB_RGB_COLORS, &pixels, NULL, 0);
    if (!bitmap) return E_OUTOFMEMORY;
    SelectObject(typeface->dc, bitmap);
    SetTextColor(typeface->dc, RGB(255, 255, 255));
    SetBkMode(typeface->dc, TRANSPARENT);

    if (typeface->bitmap) DeleteObject(typeface->bitmap);
    typeface->bitmap = bitmap;
    typeface->pixels = pixels;
    typeface->bitmap_width = width;
    typeface->bitmap_height = height;
    return D3D_OK;
}

/* Finds the bounds of a glyph's ink, relative to the pen. Returns false for a raster font or a fallback font's glyph,
 * for which GDI has no bounds. */
static bool find_black_box(Typeface *typeface, GlyphId glyph, Rect *box) {
    GLYPHMETRICS metrics;
    if (glyph >= FALLBACK_GLYPHS ||
        GetGlyphOutlineW(typeface->dc, glyph, GGO_GLYPH_INDEX | GGO_METRICS, &metrics, 0, NULL, &identity) == GDI_ERROR)
        return false;
    int32_t left = metrics.gmptGlyphOrigin.x, top = typeface->metrics.tmAscent - metrics.gmptGlyphOrigin.y;
    *box = (Rect){left, top, left + (int32_t)metrics.gmBlackBoxX, top + (int32_t)metrics.gmBlackBoxY};
    return true;
}

HRESULT typeface_render(Typeface *typeface, GlyphId glyph, GlyphImage *image) {
    /* The image gets a margin, since a glyph may reach outside the bounds that GDI states, or outside its advance and
     * line height where GDI states none. */
    int32_t line_height = typeface->metrics.tmHeight;
    Rect box;
    bool has_box = find_black_box(typeface, glyph, &box);
    if (!has_box) box = (Rect){0, 0, typeface_advance(typeface, glyph), line_height};
    int32_t margin = has_box ? 3 + line_height / 16 : 1 + line_height / 2;
    int32_t width = CLAMP(box.right - box.left + 2 * margin, 1, MAX_GLYPH_SIZE);
    int32_t height = CLAMP(box.bottom - box.top + 2 * margin, 1, MAX_GLYPH_SIZE);

    HRESULT result = make_bitmap(typeface, width, height);
    if (FAILED(result)) return result;
    if (!ARRAY_RESERVE(typeface->scratch, (size_t)width * height)) return E_OUTOFMEMORY;

    RECT clip = {0, 0, width, height};
    int32_t pen_x = margin - box.left, pen_y = margin - box.top;
    if (glyph < FALLBACK_GLYPHS)
        ExtTextOutW(typeface->dc, pen_x, pen_y, ETO_CLIPPED | ETO_GLYPH_INDEX, &clip, &(WCHAR){(WCHAR)glyph}, 1, NULL);
    else
        uniscribe_draw_fallback(typeface, glyph - FALLBACK_GLYPHS, pen_x, pen_y, &clip);
    GdiFlush();

    /* With ClearType the three channels differ, and green is the one at the pixel's centre. */
    for (int32_t y = 0; y < height; y++) {
        uint32_t *restrict pixels = typeface->pixels + (size_t)y * typeface->bitmap_width;
        uint8_t *restrict alpha = typeface->scratch.items + (size_t)y * width;
        for (int32_t x = 0; x < width; x++) alpha[x] = (uint8_t)(pixels[x] >> 8);
        memset(pixels, 0, width * sizeof *pixels);
    }
    *image = (GlyphImage){typeface->scratch.items, width, height, -pen_x, -pen_y, {0}};
    if (has_box) image->black_box = (Rect){margin, margin, width - margin, height - margin};
    return D3D_OK;
}

HRESULT typeface_open_for_outlines(HDC dc, Typeface **typeface, float *em) {
    LOGFONTW logical;
    OUTLINETEXTMETRICW metrics;
    if (!GetObjectW(GetCurrentObject(dc, OBJ_FONT), sizeof logical, &logical) ||
        !GetOutlineTextMetricsW(dc, sizeof metrics, &metrics))
        return INVALID_CALL("the font of the device context has no outlines");

    /* In D3DXCreateText's mesh, one unit is the height of a line, not of an em. */
    logical.lfHeight = (LONG)metrics.otmEMSquare;
    logical.lfWidth = 0;
    *em = (float)metrics.otmEMSquare;
    return open_logical_font(&logical, typeface);
}

static D3DXVECTOR2 point_of(POINTFX point) {
    return (D3DXVECTOR2){(float)point.x.value + (float)point.x.fract / 65536,
                         (float)point.y.value + (float)point.y.fract / 65536};
}

static bool add_segments(Outline *outline, const TTPOLYCURVE *curve) {
    const POINTFX *points = curve->apfx;
    bool added = true;
    if (curve->wType == TT_PRIM_LINE || curve->cpfx < 2) {
        for (int i = 0; i < curve->cpfx; i++)
            added &= ARRAY_PUSH(outline->steps, (OutlineStep){STEP_LINE, .end = point_of(points[i])});
        return added;
    }

    /* A spline passes midway between each two of its control points. */
    for (int i = 0; i + 1 < curve->cpfx; i++) {
        OutlineStep step = {STEP_CURVE, point_of(points[i]), point_of(points[i + 1])};
        if (i + 2 < curve->cpfx) {
            step.kind = STEP_INNER_CURVE;
            D3DXVec2Lerp(&step.end, &step.control, &step.end, 0.5f);
        }
        added &= ARRAY_PUSH(outline->steps, step);
    }
    return added;
}

static bool add_contours(Outline *outline, const uint8_t *next, const uint8_t *end) {
    while (next < end) {
        const TTPOLYGONHEADER *header = (const TTPOLYGONHEADER *)next;
        const uint8_t *contour_end = next + header->cb;
        if (!ARRAY_PUSH(outline->steps, (OutlineStep){STEP_MOVE, .end = point_of(header->pfxStart)})) return false;

        for (next += sizeof *header; next < contour_end;) {
            const TTPOLYCURVE *curve = (const TTPOLYCURVE *)next;
            if (!add_segments(outline, curve)) return false;
            next += offsetof(TTPOLYCURVE, apfx) + curve->cpfx * sizeof(POINTFX);
        }
    }
    return true;
}

HRESULT typeface_outline(Typeface *typeface, uint32_t character, Outline *outline) {
    GLYPHMETRICS metrics;
    DWORD size = GetGlyphOutlineW(typeface->dc, character, GGO_NATIVE, &metrics, 0, NULL, &identity);
    if (size == GDI_ERROR) return INVALID_CALL("GDI has no outline for U+%04X", character);
    if (!ARRAY_RESERVE(typeface->scratch, size + 1)) return E_OUTOFMEMORY;
    uint8_t *bytes = typeface->scratch.items;
    if (size && GetGlyphOutlineW(typeface->dc, character, GGO_NATIVE, &metrics, size, bytes, &identity) != size)
        return INVALID_CALL("GDI has no outline for U+%04X", character);

    outline->metrics = (GLYPHMETRICSFLOAT){
        .gmfBlackBoxX = (float)metrics.gmBlackBoxX,
        .gmfBlackBoxY = (float)metrics.gmBlackBoxY,
        .gmfptGlyphOrigin = {(float)metrics.gmptGlyphOrigin.x, (float)metrics.gmptGlyphOrigin.y},
        .gmfCellIncX = metrics.gmCellIncX,
        .gmfCellIncY = metrics.gmCellIncY,
    };
    outline->steps.count = 0;
    return add_contours(outline, bytes, bytes + size) ? D3D_OK : E_OUTOFMEMORY;
}

#endif
