/* Turns characters into positioned glyphs in the Windows DLLs. Uniscribe splits text into items of one script and
 * direction, and finds each one's glyphs. usp10.dll is loaded when a program first draws text. */
#include "d3dx9/font/typeface.h"

#ifdef _WIN32
#include "base/system/thread.h"
#include "d3dx9/font/gdi.h"
#include <usp10.h>

// clang-format off
#define UNISCRIBE_CALLS(X) \
    X(ScriptItemize) X(ScriptLayout) X(ScriptShape) X(ScriptPlace) X(ScriptFreeCache) X(ScriptStringAnalyse) \
    X(ScriptString_pSize) X(ScriptStringOut) X(ScriptStringFree)
// clang-format on

static struct {
#define DECLARE(name) __typeof__(name) *name;
    UNISCRIBE_CALLS(DECLARE)
} usp;

static void load_uniscribe(void) {
    HMODULE library = LoadLibraryA("usp10.dll");
    if (!library) return;
#define FIND(name) usp.name = (__typeof__(usp.name))(void *)GetProcAddress(library, #name);
    UNISCRIBE_CALLS(FIND)
}

static bool has_uniscribe(void) {
    static Once once;
    thread_once(&once, load_uniscribe);
    return usp.ScriptItemize;
}

/* Returns Uniscribe's analysis of one character, in whichever font has it, or null on failure. The caller frees the
 * analysis. */
static SCRIPT_STRING_ANALYSIS analyse_with_fallback(Typeface *typeface, uint32_t character) {
    enum { MOST_GLYPHS = 32, UNICODE_STRING = -1 };
    WCHAR units[2];
    int length = character_to_utf16(character, units);
    SCRIPT_STRING_ANALYSIS analysis;
    if (!has_uniscribe() || FAILED(usp.ScriptStringAnalyse(typeface->dc, units, length, MOST_GLYPHS, UNICODE_STRING,
                                                           SSA_GLYPHS | SSA_FALLBACK | SSA_LINK, 0, NULL, NULL, NULL,
                                                           NULL, NULL, &analysis)))
        return NULL;
    return analysis;
}

int32_t uniscribe_measure_fallback(Typeface *typeface, uint32_t character) {
    SCRIPT_STRING_ANALYSIS analysis = analyse_with_fallback(typeface, character);
    if (!analysis) return 0;
    const SIZE *size = usp.ScriptString_pSize(analysis);
    int32_t advance = size ? size->cx : 0;
    usp.ScriptStringFree(&analysis);
    return advance;
}

void uniscribe_draw_fallback(Typeface *typeface, uint32_t character, int32_t x, int32_t y, const RECT *clip) {
    SCRIPT_STRING_ANALYSIS analysis = analyse_with_fallback(typeface, character);
    if (!analysis) return;
    usp.ScriptStringOut(analysis, x, y, ETO_CLIPPED, clip, 0, 0, FALSE);
    usp.ScriptStringFree(&analysis);
}

void uniscribe_close(Typeface *typeface) {
    if (typeface->script_cache) usp.ScriptFreeCache(&typeface->script_cache);
    arena_free(&typeface->shaping);
}

/* Appends one glyph for each character, without joining or kerning. This is for text that Uniscribe cannot lay out in
 * the font, so a glyph may come from another font. */
static HRESULT add_unshaped(Typeface *typeface, const WCHAR *units, int length, bool reversed, ShapedGlyphs *glyphs) {
    Characters characters = {0};
    HRESULT result = characters_from_wide(&characters, units, length);
    for (size_t i = 0; SUCCEEDED(result) && i < characters.count; i++) {
        GlyphId glyph = typeface_find_glyph(typeface, characters.items[reversed ? characters.count - 1 - i : i]);
        if (!ARRAY_PUSH(*glyphs, (ShapedGlyph){.glyph = glyph, .advance = typeface_advance(typeface, glyph)}))
            result = E_OUTOFMEMORY;
    }
    ARRAY_FREE(characters);
    return result;
}

static HRESULT add_item(Typeface *typeface, Arena *arena, const WCHAR *units, int length, SCRIPT_ANALYSIS analysis,
                        ShapedGlyphs *glyphs) {
    int capacity = length * 3 + 16, count;
    WORD *indices = ARENA_NEW(arena, WORD, capacity), *clusters = ARENA_NEW(arena, WORD, length);
    SCRIPT_VISATTR *attributes = ARENA_NEW(arena, SCRIPT_VISATTR, capacity);
    int *advances = ARENA_NEW(arena, int, capacity);
    GOFFSET *offsets = ARENA_NEW(arena, GOFFSET, capacity);
    if (!indices || !clusters || !attributes || !advances || !offsets) return E_OUTOFMEMORY;

    HDC dc = typeface->dc;
    void **cache = &typeface->script_cache;
    ABC total;
    if (FAILED(usp.ScriptShape(dc, cache, units, length, capacity, &analysis, indices, clusters, attributes, &count)) ||
        FAILED(usp.ScriptPlace(dc, cache, indices, count, attributes, &analysis, advances, offsets, &total)) ||
        analysis.fNoGlyphIndex)
        return add_unshaped(typeface, units, length, analysis.fRTL, glyphs);

    /* Glyph 0 is the box that stands for a missing character. */
    for (int i = 0; i < count; i++)
        if (!indices[i]) return add_unshaped(typeface, units, length, analysis.fRTL, glyphs);

    for (int i = 0; i < count; i++)
        if (!ARRAY_PUSH(*glyphs, (ShapedGlyph){indices[i], advances[i], offsets[i].du, -offsets[i].dv}))
            return E_OUTOFMEMORY;
    return D3D_OK;
}

static HRESULT shape(Typeface *typeface, Arena *arena, const uint32_t *characters, size_t count, bool right_to_left,
                     ShapedGlyphs *glyphs) {
    WCHAR *units = ARENA_NEW(arena, WCHAR, count * 2);
    SCRIPT_ITEM *items = ARENA_NEW(arena, SCRIPT_ITEM, count * 2 + 3);
    BYTE *levels = ARENA_NEW(arena, BYTE, count * 2);
    int *order = ARENA_NEW(arena, int, count * 2);
    if (!units || !items || !levels || !order) return E_OUTOFMEMORY;

    int length = 0, item_count;
    for (size_t i = 0; i < count; i++) length += character_to_utf16(characters[i], units + length);

    /* Given a null SCRIPT_CONTROL and SCRIPT_STATE, Uniscribe skips the bidirectional algorithm. */
    bool reorders = right_to_left || has_right_to_left(characters, count);
    SCRIPT_CONTROL control = {0};
    SCRIPT_STATE state = {.uBidiLevel = right_to_left};
    HRESULT result = usp.ScriptItemize(units, length, length + 2, reorders ? &control : NULL, reorders ? &state : NULL,
                                       items, &item_count);
    if (FAILED(result)) return result;

    for (int i = 0; i < item_count; i++) levels[i] = items[i].a.s.uBidiLevel;
    if (reorders) result = usp.ScriptLayout(item_count, levels, order, NULL);

    for (int i = 0; SUCCEEDED(result) && i < item_count; i++) {
        const SCRIPT_ITEM *item = &items[reorders ? order[i] : i];
        result = add_item(typeface, arena, units + item->iCharPos, item[1].iCharPos - item->iCharPos, item->a, glyphs);
    }
    return result;
}

HRESULT typeface_shape(Typeface *typeface, const uint32_t *characters, size_t count, bool right_to_left,
                       ShapedGlyphs *glyphs) {
    if (!has_uniscribe()) return LOG_FAILURE(LOG_ERROR, E_NOTIMPL, "text needs usp10.dll, which could not be loaded");

    glyphs->count = 0;
    arena_reset(&typeface->shaping);
    return shape(typeface, &typeface->shaping, characters, count, right_to_left, glyphs);
}

#endif
