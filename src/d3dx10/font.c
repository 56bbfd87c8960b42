/* ID3DX10Font: gives the shared font of d3dx9/font the textures and sprites of Direct3D 10. */
#include "d3dx9/font/font.h"
#include "d3dx10/internal.h"

static HRESULT create_texture(void *object, uint32_t side, uint32_t levels, void **view) {
    ID3D10Device *device = object;
    D3D10_TEXTURE2D_DESC desc = {
        side, side, levels, 1, DXGI_FORMAT_R8G8B8A8_UNORM, {1, 0}, .BindFlags = D3D10_BIND_SHADER_RESOURCE};
    ID3D10Texture2D *texture;
    HRESULT result = CALL(device, CreateTexture2D, &desc, NULL, &texture);
    if (FAILED(result)) return result;

    result = CALL(device, CreateShaderResourceView, (ID3D10Resource *)texture, NULL, (ID3D10ShaderResourceView **)view);
    RELEASE(texture);
    return result;
}

static HRESULT write_texture(void *device, void *view, uint32_t level, Rect area, const uint32_t *texels) {
    D3D10_BOX box = {(UINT)area.left, (UINT)area.top, 0, (UINT)area.right, (UINT)area.bottom, 1};
    ID3D10Resource *texture;
    CALL((ID3D10ShaderResourceView *)view, GetResource, &texture);
    CALL((ID3D10Device *)device, UpdateSubresource, texture, level, &box, texels,
         (box.right - box.left) * sizeof *texels, 0);
    RELEASE(texture);
    return S_OK;
}

/* As on Windows, text turns blending on and the depth test off, and leaves them so. Programs rely on that for the
 * sprites that they draw with the text. */
static HRESULT set_states(Font *font) {
    static const D3D10_BLEND_DESC blend = {.BlendEnable = {1, 1, 1, 1, 1, 1, 1, 1},
                                           .SrcBlend = D3D10_BLEND_SRC_ALPHA,
                                           .DestBlend = D3D10_BLEND_INV_SRC_ALPHA,
                                           .BlendOp = D3D10_BLEND_OP_ADD,
                                           .SrcBlendAlpha = D3D10_BLEND_ONE,
                                           .DestBlendAlpha = D3D10_BLEND_ONE,
                                           .BlendOpAlpha = D3D10_BLEND_OP_ADD,
                                           .RenderTargetWriteMask = {15, 15, 15, 15, 15, 15, 15, 15}};
    static const D3D10_DEPTH_STENCIL_DESC depth = {FALSE, D3D10_DEPTH_WRITE_MASK_ALL,
                                                   .DepthFunc = D3D10_COMPARISON_LESS};
    ID3D10Device *device = font->device;
    void **states = font->states;
    HRESULT result = states[0] ? S_OK : CALL(device, CreateBlendState, &blend, (ID3D10BlendState **)&states[0]);
    if (SUCCEEDED(result) && !states[1])
        result = CALL(device, CreateDepthStencilState, &depth, (ID3D10DepthStencilState **)&states[1]);
    if (FAILED(result)) return result;

    CALL(device, OMSetBlendState, states[0], (float[]){1, 1, 1, 1}, UINT32_MAX);
    CALL(device, OMSetDepthStencilState, states[1], 0);
    return S_OK;
}

/* Gives the sprite, even if it is the program's, a projection in which one unit is a pixel of the viewport. */
static HRESULT begin(TextDrawing *drawing) {
    Font *font = drawing->font;
    bool is_own = !drawing->sprite;
    HRESULT result = set_states(font);
    if (SUCCEEDED(result) && is_own && !font->sprite)
        result = D3DX10CreateSprite(font->device, 0, (ID3DX10Sprite **)&font->sprite);
    if (FAILED(result)) return result;

    D3D10_VIEWPORT viewport = {0};
    CALL((ID3D10Device *)font->device, RSGetViewports, &(UINT){1}, &viewport);
    float left = (float)viewport.TopLeftX, top = (float)viewport.TopLeftY;
    drawing->viewport_height = (float)viewport.Height;

    D3DXMATRIX projection;
    ID3DX10Sprite *sprite = drawing->sprite = is_own ? font->sprite : drawing->sprite;
    D3DXMatrixOrthoOffCenterLH(&projection, left, left + (float)viewport.Width, top, top + (float)viewport.Height, 0.1f,
                               1);
    CALL(sprite, SetProjectionTransform, &projection);
    return is_own ? CALL(sprite, Begin, D3DX10_SPRITE_SORT_TEXTURE) : S_OK;
}

static HRESULT draw_glyph(const TextDrawing *drawing, const Glyph *glyph, const RECT *box, const D3DXVECTOR3 *centre,
                          const D3DXVECTOR3 *position) {
    float width = (float)(box->right - box->left), height = (float)(box->bottom - box->top),
          side = (float)glyph->texture_side;
    float x = position->x - centre->x + width / 2, y = position->y - centre->y + height / 2;
    D3DX10_SPRITE sprite = {
        .matWorld.m = {{width}, {0, height}, {0, 0, 1}, {x, drawing->viewport_height - y, 0.5f, 1}},
        .TexCoord = {(float)box->left / side, (float)box->top / side},
        .TexSize = {width / side, height / side},
        .ColorModulate = *(const D3DXCOLOR *)drawing->colour,
        .pTexture = glyph->texture,
    };
    return CALL((ID3DX10Sprite *)drawing->sprite, DrawSpritesBuffered, &sprite, 1);
}

static HRESULT flush(void *sprite) { return CALL((ID3DX10Sprite *)sprite, Flush); }
static void end(void *sprite) { CALL((ID3DX10Sprite *)sprite, End); }

static INT WINAPI draw_text_a(ID3DX10Font *self, ID3DX10Sprite *sprite, LPCSTR string, INT length, RECT *rect,
                              UINT format, D3DXCOLOR colour) {
    NAME_CALL("ID3DX10Font::DrawTextA");
    return font_draw_text((Font *)self, sprite, string, false, length, rect, format, &colour);
}

static INT WINAPI draw_text_w(ID3DX10Font *self, ID3DX10Sprite *sprite, LPCWSTR string, INT length, RECT *rect,
                              UINT format, D3DXCOLOR colour) {
    NAME_CALL("ID3DX10Font::DrawTextW");
    return font_draw_text((Font *)self, sprite, string, true, length, rect, format, &colour);
}

static const ID3DX10FontVtbl methods = {FONT_METHODS(ID3DX10Font), .DrawTextA = draw_text_a, .DrawTextW = draw_text_w};
static const FontApi api = {&methods, &IID_ID3DX10Font, {create_texture, write_texture}, begin, draw_glyph, flush, end};

DEFINE_CREATE_FONTS(D3DX10, api, ID3D10Device, ID3DX10Font, D3DX10_FONT_DESC, UINT)
