/* ID3DXFont: gives the shared font of font.c the textures and sprites of Direct3D 9. */
#include "d3dx9/draw/canvas.h"
#include "d3dx9/font/font.h"

static HRESULT create_texture(void *device, uint32_t side, uint32_t levels, void **texture) {
    return canvas_create_texture(device, side, levels, (IDirect3DTexture9 **)texture);
}

static HRESULT write_texture(IGNORED void *device, void *object, uint32_t level, Rect area, const uint32_t *texels) {
    IDirect3DTexture9 *texture = object;
    D3DLOCKED_RECT locked;
    HRESULT result = CALL(texture, LockRect, level, &locked, &(RECT){area.left, area.top, area.right, area.bottom}, 0);
    if (FAILED(result)) return result;

    size_t width = (size_t)(area.right - area.left);
    for (size_t y = 0; y < (size_t)(area.bottom - area.top); y++)
        memcpy((uint8_t *)locked.pBits + y * locked.Pitch, texels + y * width, width * sizeof *texels);
    return CALL(texture, UnlockRect, level);
}

static HRESULT begin(TextDrawing *drawing) {
    if (drawing->sprite) return D3D_OK;
    Font *font = drawing->font;
    HRESULT result = font->sprite ? D3D_OK : D3DXCreateSprite(font->device, (ID3DXSprite **)&font->sprite);
    if (FAILED(result)) return result;

    ID3DXSprite *sprite = drawing->sprite = font->sprite;
    return CALL(sprite, Begin, D3DXSPRITE_ALPHABLEND | D3DXSPRITE_SORT_TEXTURE | D3DXSPRITE_DO_NOT_ADDREF_TEXTURE);
}

static HRESULT draw_glyph(const TextDrawing *drawing, const Glyph *glyph, const RECT *box, const D3DXVECTOR3 *centre,
                          const D3DXVECTOR3 *position) {
    ID3DXSprite *sprite = drawing->sprite;
    return CALL(sprite, Draw, glyph->texture, box, centre, position, *(const D3DCOLOR *)drawing->colour);
}

static HRESULT flush(void *sprite) { return CALL((ID3DXSprite *)sprite, Flush); }
static void end(void *sprite) { CALL((ID3DXSprite *)sprite, End); }

static INT WINAPI draw_text_a(ID3DXFont *self, ID3DXSprite *sprite, const char *string, INT length, RECT *rect,
                              DWORD format, D3DCOLOR colour) {
    NAME_CALL("ID3DXFont::DrawTextA");
    return font_draw_text((Font *)self, sprite, string, false, length, rect, format, &colour);
}

static INT WINAPI draw_text_w(ID3DXFont *self, ID3DXSprite *sprite, const WCHAR *string, INT length, RECT *rect,
                              DWORD format, D3DCOLOR colour) {
    NAME_CALL("ID3DXFont::DrawTextW");
    return font_draw_text((Font *)self, sprite, string, true, length, rect, format, &colour);
}

/* Releases only the font's own sprite, since the glyphs' textures outlive a lost device. */
static HRESULT WINAPI on_lost_device(ID3DXFont *self) {
    RELEASE(((Font *)self)->sprite);
    return D3D_OK;
}

DEFINE_NOTHING_TO_DO(on_reset_device, ID3DXFont)

static const ID3DXFontVtbl methods = {
    FONT_METHODS(ID3DXFont),        .DrawTextA = draw_text_a,         .DrawTextW = draw_text_w,
    .OnLostDevice = on_lost_device, .OnResetDevice = on_reset_device,
};

static const FontApi api = {&methods, &IID_ID3DXFont, {create_texture, write_texture}, begin, draw_glyph, flush, end};

DEFINE_CREATE_FONTS(D3DX, api, IDirect3DDevice9, ID3DXFont, D3DXFONT_DESC, DWORD)
