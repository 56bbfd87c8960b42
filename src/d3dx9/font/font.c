/* The methods that ID3DXFont and ID3DX10Font share. DrawText breaks its text into lines (layout.c), aligns them in the
 * rectangle, and draws each glyph as a sprite from the font's textures (atlas.c). */
#include "d3dx9/font/font.h"

static void destroy(Font *font) {
    RELEASE(font->sprite);
    for (size_t i = 0; i < COUNT_OF(font->states); i++) RELEASE(font->states[i]);
    text_layout_free(&font->layout);
    atlas_close(&font->atlas);
    typeface_close(font->typeface);
    RELEASE(font->device);
    memory_free(font);
}

ULONG WINAPI font_add_ref(Font *font) { return ++font->references; }

ULONG WINAPI font_release(Font *font) {
    ULONG left = --font->references;
    if (!left) destroy(font);
    return left;
}

HRESULT WINAPI font_query(Font *font, REFIID iid, void **result) {
    return com_find_interface(font, (const IID *const[]){font->api->iid, NULL}, iid, result);
}

HRESULT WINAPI font_get_device(Font *font, void **device) {
    NAME_CALL("GetDevice");
    if (!device) return INVALID_CALL("the pointer for the font's device is null");
    *device = com_retain(font->device);
    return D3D_OK;
}

/* D3DXFONT_DESCA and D3DXFONT_DESCW differ only in their last member, FaceName. */
_Static_assert(offsetof(D3DXFONT_DESCA, FaceName) == offsetof(D3DXFONT_DESCW, FaceName), "");

HRESULT WINAPI font_get_desc_a(Font *font, D3DXFONT_DESCA *desc) {
    if (!desc) return INVALID_CALL("GetDescA: the pointer for the description is null");
    memcpy(desc, &font->desc, offsetof(D3DXFONT_DESCA, FaceName));
    face_name_to_narrow(desc->FaceName, font->desc.FaceName);
    return D3D_OK;
}

HRESULT WINAPI font_get_desc_w(Font *font, D3DXFONT_DESCW *desc) {
    if (!desc) return INVALID_CALL("GetDescW: the pointer for the description is null");
    *desc = font->desc;
    return D3D_OK;
}

BOOL WINAPI font_get_metrics_a(Font *font, TEXTMETRICA *metrics) {
    return metrics && typeface_metrics_a(font->typeface, metrics);
}

BOOL WINAPI font_get_metrics_w(Font *font, TEXTMETRICW *metrics) {
    return metrics && typeface_metrics_w(font->typeface, metrics);
}

HDC WINAPI font_get_dc(Font *font) { return typeface_dc(font->typeface); }

/* Draws a glyph from atlas_glyph into the font's textures if it isn't there. A null `glyph` means that memory ran out.
 */
static HRESULT load_glyph(Font *font, Glyph *glyph) { return glyph ? atlas_load(&font->atlas, glyph) : E_OUTOFMEMORY; }

HRESULT WINAPI font_get_glyph_data(Font *font, UINT index, void **texture, RECT *box, POINT *offset) {
    NAME_CALL("GetGlyphData");
    Glyph blank = {0}, *glyph = &blank;
    if (index < FALLBACK_GLYPHS) {
        glyph = atlas_glyph(&font->atlas, index);
        HRESULT result = load_glyph(font, glyph);
        if (FAILED(result)) return result;
    }

    if (texture) {
        *texture = glyph->texture;
        RETAIN(*texture);
    }
    if (box) *box = glyph->box;
    if (offset) *offset = glyph->offset;
    return D3D_OK;
}

HRESULT WINAPI font_preload_characters(Font *font, UINT first, UINT last) {
    NAME_CALL("PreloadCharacters");
    HRESULT result = D3D_OK;
    for (UINT character = first; SUCCEEDED(result) && character <= MIN(last, LAST_CHARACTER); character++) {
        /* A range may span all of Unicode, so characters from other fonts are not loaded until they are drawn. */
        GlyphId id = typeface_find_glyph(font->typeface, character);
        if (id < FALLBACK_GLYPHS) result = load_glyph(font, atlas_glyph(&font->atlas, id));
    }
    return result;
}

HRESULT WINAPI font_preload_glyphs(Font *font, UINT first, UINT last) {
    NAME_CALL("PreloadGlyphs");
    HRESULT result = D3D_OK;
    for (UINT index = first; SUCCEEDED(result) && index <= MIN(last, FALLBACK_GLYPHS - 1); index++)
        result = load_glyph(font, atlas_glyph(&font->atlas, index));
    return result;
}

static HRESULT preload_text(Font *font) {
    TextLayout *layout = &font->layout;
    HRESULT result = text_layout_break_lines(layout, 0, INT64_MAX, SIZE_MAX);
    for (size_t i = 0; SUCCEEDED(result) && i < layout->placed.count; i++)
        result = load_glyph(font, layout->placed.items[i].glyph);
    return result;
}

HRESULT WINAPI font_preload_text_a(Font *font, const char *string, INT length) {
    NAME_CALL("PreloadTextA");
    if (!string && length) return INVALID_CALL("the string is null");

    HRESULT result = characters_from_narrow(&font->layout.characters, string, length, font->desc.CharSet);
    return FAILED(result) ? result : preload_text(font);
}

HRESULT WINAPI font_preload_text_w(Font *font, const WCHAR *string, INT length) {
    NAME_CALL("PreloadTextW");
    if (!string && length) return INVALID_CALL("the string is null");

    HRESULT result = characters_from_wide(&font->layout.characters, string, length);
    return FAILED(result) ? result : preload_text(font);
}

static int32_t em_of(Typeface *typeface) {
    TEXTMETRICW metrics;
    typeface_metrics_w(typeface, &metrics);
    return MAX(metrics.tmHeight - metrics.tmInternalLeading, 1);
}

/* Measures the average width of a character in lower-case English text, as TrueType first defined it. This uses a large
 * copy of the font, whose widths are not rounded to small numbers of pixels. */
static HRESULT measure_average_width(Typeface *typeface, int32_t *average) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyz ";
    static const uint8_t thousandths[] = {64, 14, 27, 35, 100, 20, 14, 42, 63, 3, 6,  35, 20, 56,
                                          56, 17, 4,  49, 56,  71, 31, 10, 18, 3, 18, 2,  166};
    Typeface *large;
    float font_units;
    HRESULT result = typeface_open_for_outlines(typeface_dc(typeface), &large, &font_units);
    if (FAILED(result)) return result;

    double sum = 0;
    for (size_t i = 0; i < COUNT_OF(thousandths); i++)
        sum += typeface_advance(large, typeface_find_glyph(large, (uint32_t)letters[i])) * thousandths[i];
    *average = (int32_t)(sum / 1000 * em_of(typeface) / em_of(large) + 0.5);
    typeface_close(large);
    return D3D_OK;
}

/* Sets the distance between tab stops, which is eight average characters. Substitutes for Windows' fonts state a wider
 * average than the originals, taken over all their glyphs, so this uses the lesser of the stated and the measured
 * average. */
static HRESULT find_tab_width(Font *font) {
    TEXTMETRICW metrics;
    typeface_metrics_w(font->typeface, &metrics);
    int32_t measured = metrics.tmAveCharWidth;
    if (metrics.tmPitchAndFamily & TMPF_TRUETYPE && !font->desc.Width) {
        HRESULT result = measure_average_width(font->typeface, &measured);
        if (FAILED(result)) return result;
    }

    font->layout.tab_width = 8 * MAX(MIN(metrics.tmAveCharWidth, measured), 1);
    return D3D_OK;
}

static int64_t align(int64_t start, int64_t end, int64_t size, bool centred, bool at_end) {
    if (centred) return (start + end - size) / 2;
    return at_end ? end - size : start;
}

static int64_t align_across(DWORD format, int64_t left, int64_t right, int64_t width) {
    /* Text that is read from right to left starts on the right, and DT_RIGHT takes it to the other side. */
    bool at_right = !(format & DT_RIGHT) != !(format & DT_RTLREADING);
    return align(left, right, width, format & DT_CENTER, at_right);
}

static HRESULT break_lines(TextDrawing *drawing) {
    TextLayout *layout = &drawing->font->layout;
    const RECT *rect = &drawing->rect;
    DWORD format = drawing->format;
    HRESULT result = format & DT_EXPANDTABS && !layout->tab_width ? find_tab_width(drawing->font) : D3D_OK;
    if (FAILED(result)) return result;

    int64_t width = (int64_t)rect->right - rect->left, height = (int64_t)rect->bottom - rect->top;
    int64_t line_height = drawing->font->atlas.line_height;
    bool wraps = format & DT_WORDBREAK && !(format & DT_SINGLELINE) && width > 0;
    bool stops_at_bottom = !(format & (DT_NOCLIP | DT_CALCRECT | DT_VCENTER | DT_BOTTOM));
    size_t most_lines = stops_at_bottom ? (size_t)MIN(MAX(height, 0) / line_height + 1, INT32_MAX) : SIZE_MAX;
    result = text_layout_break_lines(layout, format, wraps ? width : INT64_MAX, most_lines);
    if (FAILED(result)) return result;

    for (size_t i = 0; i < layout->lines.count; i++) drawing->width = MAX(drawing->width, layout->lines.items[i].width);
    drawing->height = (int64_t)layout->lines.count * line_height;
    drawing->left = align_across(format, rect->left, rect->right, drawing->width);
    drawing->top = align(rect->top, rect->bottom, drawing->height, format & DT_VCENTER, format & DT_BOTTOM);
    return D3D_OK;
}

/* Draws a glyph whose pen position is (x, y), clipped to the rectangle unless DT_NOCLIP is set. */
static HRESULT draw_glyph(const TextDrawing *drawing, const Glyph *glyph, int64_t x, int64_t y) {
    RECT box = glyph->box;
    int64_t left = x + glyph->offset.x, top = y + glyph->offset.y;
    int32_t width = box.right - box.left, height = box.bottom - box.top;

    /* A glyph's position is its middle, which is what a billboard turns about. */
    D3DXVECTOR3 centre = {(float)width / 2, (float)height / 2, 0};
    D3DXVECTOR3 position = {(float)left + centre.x, (float)top + centre.y, 0};

    if (!(drawing->format & DT_NOCLIP)) {
        const RECT *clip = &drawing->rect;
        int64_t cut_left = MAX(clip->left - left, 0), cut_right = MAX(left + width - clip->right, 0);
        int64_t cut_top = MAX(clip->top - top, 0), cut_bottom = MAX(top + height - clip->bottom, 0);
        if (cut_left + cut_right >= width || cut_top + cut_bottom >= height) return D3D_OK;
        box = (RECT){box.left + (LONG)cut_left, box.top + (LONG)cut_top, box.right - (LONG)cut_right,
                     box.bottom - (LONG)cut_bottom};
        centre.x -= (float)cut_left;
        centre.y -= (float)cut_top;
    }
    return drawing->font->api->draw_glyph(drawing, glyph, &box, &centre, &position);
}

/* Loads a glyph into the atlas, and flushes the sprite if that made the atlas evict a texture. The sprite may hold
 * no references to the old textures, so it must draw its waiting quads before they are released. */
static HRESULT load_for_drawing(const TextDrawing *drawing, Glyph *glyph) {
    Atlas *atlas = &drawing->font->atlas;
    uint32_t evictions = atlas->evictions;
    HRESULT result = atlas_load(atlas, glyph);
    return SUCCEEDED(result) && atlas->evictions != evictions ? drawing->font->api->flush(drawing->sprite) : result;
}

static HRESULT draw_line(const TextDrawing *drawing, const TextLine *line, int64_t top) {
    const Font *font = drawing->font;
    int64_t left = drawing->left + align_across(drawing->format, 0, drawing->width, line->width);

    HRESULT result = D3D_OK;
    for (size_t i = line->first; SUCCEEDED(result) && i < line->end; i++) {
        const PlacedGlyph *placed = &font->layout.placed.items[i];
        placed->glyph->last_use = font->atlas.evictions;
        if (!placed->glyph->is_loaded) result = load_for_drawing(drawing, placed->glyph);
        if (SUCCEEDED(result) && placed->glyph->texture)
            result = draw_glyph(drawing, placed->glyph, left + placed->x, top + placed->y);
    }
    return result;
}

static HRESULT draw_lines(const TextDrawing *drawing) {
    const TextLayout *layout = &drawing->font->layout;
    int64_t line_height = drawing->font->atlas.line_height, top = drawing->top;

    HRESULT result = D3D_OK;
    for (size_t i = 0; SUCCEEDED(result) && i < layout->lines.count; i++, top += line_height) {
        bool hidden = top > drawing->rect.bottom || top + line_height < drawing->rect.top;
        if (!hidden || drawing->format & DT_NOCLIP) result = draw_line(drawing, &layout->lines.items[i], top);
    }
    return result;
}

static HRESULT draw_with_sprite(TextDrawing *drawing) {
    const FontApi *api = drawing->font->api;
    bool is_own = !drawing->sprite;
    HRESULT result = api->begin(drawing);
    if (FAILED(result)) return result;

    result = draw_lines(drawing);
    if (is_own) api->end(drawing->sprite);
    return result;
}

static LONG saturate(int64_t value) { return (LONG)CLAMP(value, INT32_MIN, INT32_MAX); }

/* Implements DrawText for the characters in the font's `layout`. Returns the distance from the rectangle's top to the
 * text's bottom, or 0 if there is no text or it fails. */
static INT draw_text(Font *font, void *sprite, RECT *rect, DWORD format, const void *colour) {
    const DWORD placement = DT_CENTER | DT_RIGHT | DT_VCENTER | DT_BOTTOM | DT_WORDBREAK;
    DWORD unknown = format & ~(placement | DT_SINGLELINE | DT_EXPANDTABS | DT_NOCLIP | DT_CALCRECT | DT_RTLREADING);
    if (unknown) {
        log_warning("the format flags %#x are not among those that D3DX takes", (unsigned)unknown);
        return 0;
    }
    if (!font->layout.characters.count) return 0;

    TextDrawing drawing = {font, sprite, rect ? *rect : (RECT){0}, format, .colour = colour};
    if (!rect) drawing.format = (format & ~placement) | DT_NOCLIP;
    if (FAILED(break_lines(&drawing))) return 0;
    int64_t bottom = drawing.top + drawing.height, right = drawing.left + drawing.width;

    if (format & DT_CALCRECT) {
        if (rect) *rect = (RECT){saturate(drawing.left), saturate(drawing.top), saturate(right), saturate(bottom)};
    } else if (FAILED(draw_with_sprite(&drawing))) {
        return 0;
    }
    return saturate(bottom - drawing.rect.top);
}

INT font_draw_text(Font *font, void *sprite, const void *string, bool wide, INT length, RECT *rect, DWORD format,
                   const void *colour) {
    if (!string) return 0;
    Characters *characters = &font->layout.characters;
    HRESULT result = wide ? characters_from_wide(characters, string, length)
                          : characters_from_narrow(characters, string, length, font->desc.CharSet);
    return FAILED(result) ? 0 : draw_text(font, sprite, rect, format, colour);
}

HRESULT font_create_w(const FontApi *api, void *device, const D3DXFONT_DESCW *desc, void **result) {
    if (!device || !desc || !result) return INVALID_CALL("the device, the description or the result's pointer is null");
    *result = NULL;

    INT width = (INT)desc->Width;
    if (desc->Height < -MAX_GLYPH_SIZE || desc->Height > MAX_GLYPH_SIZE || width < -MAX_GLYPH_SIZE ||
        width > MAX_GLYPH_SIZE)
        return INVALID_DATA("a font's height and width may be %d pixels at most", MAX_GLYPH_SIZE);

    Font *font = memory_zeroed(1, sizeof *font);
    if (!font) return E_OUTOFMEMORY;
    font->desc = *desc;
    font->desc.FaceName[LF_FACESIZE - 1] = 0;
    HRESULT opened = typeface_open(&font->desc, &font->typeface);
    if (FAILED(opened)) {
        destroy(font);
        return opened;
    }

    TEXTMETRICW metrics;
    typeface_metrics_w(font->typeface, &metrics);
    atlas_open(&font->atlas, device, &api->textures, font->typeface, MAX(metrics.tmHeight, 1), desc->MipLevels);
    font->layout.atlas = &font->atlas;
    font->methods = api->methods;
    font->api = api;
    font->references = 1;
    font->device = device;
    RETAIN(device);
    *result = font;
    return D3D_OK;
}

HRESULT font_create_a(const FontApi *api, void *device, const D3DXFONT_DESCA *desc, void **result) {
    if (!desc) return INVALID_CALL("the description is null");

    D3DXFONT_DESCW wide = {0};
    memcpy(&wide, desc, offsetof(D3DXFONT_DESCA, FaceName));
    face_name_to_wide(wide.FaceName, desc->FaceName);
    return font_create_w(api, device, &wide, result);
}
