/* A font of D3DX 9 or D3DX 10. The two differ only in their textures and sprites, which a FontApi supplies. */
#pragma once
#include "d3dx9/font/layout.h"

typedef struct FontApi FontApi;

typedef struct {
    const void *methods;
    atomic_uint references;
    const FontApi *api;
    void *device;
    D3DXFONT_DESCW desc;
    Typeface *typeface;
    Atlas atlas;
    TextLayout layout;
    void *states[2]; /* The blend and depth states of D3DX 10, created when it first draws. */
    void *sprite;    /* Created for the first DrawText that is given no sprite. */
} Font;

/* The arguments and the working state of one call of DrawText. */
typedef struct {
    Font *font;
    void *sprite;
    RECT rect;
    DWORD format;
    const void *colour;               /* A D3DCOLOR in D3DX 9, and a D3DXCOLOR in D3DX 10. */
    int64_t left, top, width, height; /* The bounds of all the lines together. */
    float viewport_height;            /* For D3DX 10, whose sprites count y upwards. */
} TextDrawing;

struct FontApi {
    const void *methods;
    const IID *iid;
    AtlasTextures textures;

    /* Prepares to draw. If the drawing has no sprite, this gives it the font's own and begins that. */
    HRESULT (*begin)(TextDrawing *drawing);
    /* Draws the texels in `box` so that their point `centre` lands on `position`, as ID3DXSprite::Draw does. */
    HRESULT (*draw_glyph)(const TextDrawing *drawing, const Glyph *glyph, const RECT *box, const D3DXVECTOR3 *centre,
                          const D3DXVECTOR3 *position);
    HRESULT (*flush)(void *sprite);
    void (*end)(void *own_sprite);
};

HRESULT font_create_a(const FontApi *api, void *device, const D3DXFONT_DESCA *desc, void **result);
HRESULT font_create_w(const FontApi *api, void *device, const D3DXFONT_DESCW *desc, void **result);
/* Implements DrawTextW if `wide` is set, and otherwise DrawTextA. */
INT font_draw_text(Font *font, void *sprite, const void *string, bool wide, INT length, RECT *rect, DWORD format,
                   const void *colour);

HRESULT WINAPI font_query(Font *font, REFIID iid, void **result);
ULONG WINAPI font_add_ref(Font *font);
ULONG WINAPI font_release(Font *font);
HRESULT WINAPI font_get_device(Font *font, void **device);
HRESULT WINAPI font_get_desc_a(Font *font, D3DXFONT_DESCA *desc);
HRESULT WINAPI font_get_desc_w(Font *font, D3DXFONT_DESCW *desc);
BOOL WINAPI font_get_metrics_a(Font *font, TEXTMETRICA *metrics);
BOOL WINAPI font_get_metrics_w(Font *font, TEXTMETRICW *metrics);
HDC WINAPI font_get_dc(Font *font);
HRESULT WINAPI font_get_glyph_data(Font *font, UINT index, void **texture, RECT *box, POINT *offset);
HRESULT WINAPI font_preload_characters(Font *font, UINT first, UINT last);
HRESULT WINAPI font_preload_glyphs(Font *font, UINT first, UINT last);
HRESULT WINAPI font_preload_text_a(Font *font, const char *string, INT length);
HRESULT WINAPI font_preload_text_w(Font *font, const WCHAR *string, INT length);

/* The part of a vtable's initializer that both interfaces have. */
#define FONT_METHODS(Interface) \
    METHOD(Interface, QueryInterface, font_query), METHOD(Interface, AddRef, font_add_ref), \
        METHOD(Interface, Release, font_release), METHOD(Interface, GetDevice, font_get_device), \
        METHOD(Interface, GetDescA, font_get_desc_a), METHOD(Interface, GetDescW, font_get_desc_w), \
        METHOD(Interface, GetTextMetricsA, font_get_metrics_a), \
        METHOD(Interface, GetTextMetricsW, font_get_metrics_w), METHOD(Interface, GetDC, font_get_dc), \
        METHOD(Interface, GetGlyphData, font_get_glyph_data), \
        METHOD(Interface, PreloadCharacters, font_preload_characters), \
        METHOD(Interface, PreloadGlyphs, font_preload_glyphs), METHOD(Interface, PreloadTextA, font_preload_text_a), \
        METHOD(Interface, PreloadTextW, font_preload_text_w)

/* Defines <prefix>CreateFontA and <prefix>CreateFontIndirectA, or the two that end in W. `Number` is the type that the
 * API has for a byte's worth of the description. */
#define DEFINE_CREATE_FONT(prefix, AW, aw, Character, api, Device, Interface, DESC, Number) \
    HRESULT WINAPI prefix##CreateFontIndirect##AW(Device *device, const DESC##AW *desc, Interface **result) { \
        NAME_CALL(#prefix "CreateFontIndirect" #AW); \
        return font_create_##aw(&(api), device, (const void *)desc, (void **)result); \
    } \
    HRESULT WINAPI prefix##CreateFont##AW(Device *device, INT height, UINT width, UINT weight, UINT levels, \
                                          BOOL italic, Number charset, Number precision, Number quality, \
                                          Number pitch_and_family, const Character *face, Interface **result) { \
        NAME_CALL(#prefix "CreateFont" #AW); \
        D3DXFONT_DESC##AW desc = {height,  width,     weight,  levels,           italic, \
                                  charset, precision, quality, pitch_and_family, {0}}; \
        for (size_t i = 0; face && i < LF_FACESIZE - 1 && face[i]; i++) desc.FaceName[i] = face[i]; \
        return font_create_##aw(&(api), device, &desc, (void **)result); \
    }
#define DEFINE_CREATE_FONTS(prefix, ...) \
    DEFINE_CREATE_FONT(prefix, A, a, char, __VA_ARGS__) DEFINE_CREATE_FONT(prefix, W, w, WCHAR, __VA_ARGS__)
