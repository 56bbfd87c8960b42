// D3DX 10's devices, sprites and fonts. <d3dx10core.h> includes this.
#pragma once

typedef enum _D3DX10_SPRITE_FLAG {
    D3DX10_SPRITE_SORT_TEXTURE = 1,
    D3DX10_SPRITE_SORT_DEPTH_BACK_TO_FRONT = 2,
    D3DX10_SPRITE_SORT_DEPTH_FRONT_TO_BACK = 4,
    D3DX10_SPRITE_SAVE_STATE = 8,
    D3DX10_SPRITE_ADDREF_TEXTURES = 16
} D3DX10_SPRITE_FLAG;

// A square of side 1 about the origin, which `matWorld` places. TexCoord and TexSize are fractions of the texture.
typedef struct _D3DX10_SPRITE {
    D3DXMATRIX matWorld;
    D3DXVECTOR2 TexCoord, TexSize;
    D3DXCOLOR ColorModulate;
    ID3D10ShaderResourceView *pTexture;
    UINT TextureIndex;
} D3DX10_SPRITE;

typedef struct _D3DX10_FONT_DESCA {
    INT Height;
    UINT Width, Weight, MipLevels;
    BOOL Italic;
    BYTE CharSet, OutputPrecision, Quality, PitchAndFamily;
    CHAR FaceName[LF_FACESIZE];
} D3DX10_FONT_DESCA, *LPD3DX10_FONT_DESCA;

typedef struct _D3DX10_FONT_DESCW {
    INT Height;
    UINT Width, Weight, MipLevels;
    BOOL Italic;
    BYTE CharSet, OutputPrecision, Quality, PitchAndFamily;
    WCHAR FaceName[LF_FACESIZE];
} D3DX10_FONT_DESCW, *LPD3DX10_FONT_DESCW;

typedef D3DX10_NAME_AW(D3DX10_FONT_DESC) D3DX10_FONT_DESC, *LPD3DX10_FONT_DESC;
typedef struct ID3DX10Sprite *LPD3DX10SPRITE;
typedef struct ID3DX10Font *LPD3DX10FONT;

DEFINE_GUID(IID_ID3DX10Sprite, 0xba0b762d, 0x8d28, 0x43ec, 0xb9, 0xdc, 0x2f, 0x84, 0x44, 0x3b, 0x06, 0x14);
DEFINE_GUID(IID_ID3DX10Font, 0xd79dbb70, 0x5f21, 0x4d36, 0xbb, 0xc2, 0xff, 0x52, 0x5c, 0x21, 0x3c, 0xdc);

// clang-format off
#define INTERFACE ID3DX10Sprite
DECLARE_INTERFACE_(ID3DX10Sprite, IUnknown) {
    STDMETHOD(QueryInterface)(THIS_ REFIID iid, void **result) PURE;
    STDMETHOD_(ULONG, AddRef)(THIS) PURE;
    STDMETHOD_(ULONG, Release)(THIS) PURE;

    STDMETHOD(Begin)(THIS_ UINT flags) PURE;
    STDMETHOD(DrawSpritesBuffered)(THIS_ D3DX10_SPRITE *sprites, UINT count) PURE;
    STDMETHOD(Flush)(THIS) PURE;
    // A stride of 0 means the size of D3DX10_SPRITE.
    STDMETHOD(DrawSpritesImmediate)(THIS_ D3DX10_SPRITE *sprites, UINT count, UINT stride, UINT flags) PURE;
    STDMETHOD(End)(THIS) PURE;
    STDMETHOD(GetViewTransform)(THIS_ D3DXMATRIX *view) PURE;
    STDMETHOD(SetViewTransform)(THIS_ D3DXMATRIX *view) PURE;
    STDMETHOD(GetProjectionTransform)(THIS_ D3DXMATRIX *projection) PURE;
    STDMETHOD(SetProjectionTransform)(THIS_ D3DXMATRIX *projection) PURE;
    STDMETHOD(GetDevice)(THIS_ ID3D10Device **device) PURE;
};
#undef INTERFACE

#define INTERFACE ID3DX10Font
DECLARE_INTERFACE_(ID3DX10Font, IUnknown) {
    STDMETHOD(QueryInterface)(THIS_ REFIID iid, void **result) PURE;
    STDMETHOD_(ULONG, AddRef)(THIS) PURE;
    STDMETHOD_(ULONG, Release)(THIS) PURE;

    STDMETHOD(GetDevice)(THIS_ ID3D10Device **device) PURE;
    STDMETHOD(GetDescA)(THIS_ D3DX10_FONT_DESCA *desc) PURE;
    STDMETHOD(GetDescW)(THIS_ D3DX10_FONT_DESCW *desc) PURE;
    STDMETHOD_(BOOL, GetTextMetricsA)(THIS_ TEXTMETRICA *metrics) PURE;
    STDMETHOD_(BOOL, GetTextMetricsW)(THIS_ TEXTMETRICW *metrics) PURE;
    STDMETHOD_(HDC, GetDC)(THIS) PURE;
    STDMETHOD(GetGlyphData)(THIS_ UINT glyph, ID3D10ShaderResourceView **texture, RECT *box, POINT *offset) PURE;
    STDMETHOD(PreloadCharacters)(THIS_ UINT first, UINT last) PURE;
    STDMETHOD(PreloadGlyphs)(THIS_ UINT first, UINT last) PURE;
    STDMETHOD(PreloadTextA)(THIS_ LPCSTR text, INT length) PURE;
    STDMETHOD(PreloadTextW)(THIS_ LPCWSTR text, INT length) PURE;
    STDMETHOD_(INT, DrawTextA)(THIS_ ID3DX10Sprite *sprite, LPCSTR text, INT length, RECT *rect, UINT format,
                               D3DXCOLOR colour) PURE;
    STDMETHOD_(INT, DrawTextW)(THIS_ ID3DX10Sprite *sprite, LPCWSTR text, INT length, RECT *rect, UINT format,
                               D3DXCOLOR colour) PURE;
#if defined(__cplusplus) && !defined(CINTERFACE)
    HRESULT GetDesc(D3DX10_FONT_DESC *desc) { return D3DX10_NAME_AW(GetDesc)(desc); }
    HRESULT PreloadText(const TCHAR *text, INT length) { return D3DX10_NAME_AW(PreloadText)(text, length); }
#endif
};
#undef INTERFACE
// clang-format on

#ifndef DrawText
#define DrawText D3DX10_NAME_AW(DrawText)
#endif
#ifndef GetTextMetrics
#define GetTextMetrics D3DX10_NAME_AW(GetTextMetrics)
#endif

#ifdef __cplusplus
extern "C" {
#endif

// These two create a device of the best feature level that there is.
HRESULT WINAPI D3DX10CreateDevice(IDXGIAdapter *adapter, D3D10_DRIVER_TYPE type, HMODULE software, UINT flags,
                                  ID3D10Device **device);
HRESULT WINAPI D3DX10CreateDeviceAndSwapChain(IDXGIAdapter *adapter, D3D10_DRIVER_TYPE type, HMODULE software,
                                              UINT flags, DXGI_SWAP_CHAIN_DESC *desc, IDXGISwapChain **chain,
                                              ID3D10Device **device);
HRESULT WINAPI D3DX10GetFeatureLevel1(ID3D10Device *device, ID3D10Device1 **newer);

// `batch` is the most sprites in one draw, and 0 lets D3DX choose.
HRESULT WINAPI D3DX10CreateSprite(ID3D10Device *device, UINT batch, ID3DX10Sprite **sprite);

HRESULT WINAPI D3DX10CreateFontA(ID3D10Device *device, INT height, UINT width, UINT weight, UINT levels, BOOL italic,
                                 UINT charset, UINT precision, UINT quality, UINT pitch_and_family, LPCSTR name,
                                 ID3DX10Font **font);
HRESULT WINAPI D3DX10CreateFontW(ID3D10Device *device, INT height, UINT width, UINT weight, UINT levels, BOOL italic,
                                 UINT charset, UINT precision, UINT quality, UINT pitch_and_family, LPCWSTR name,
                                 ID3DX10Font **font);
HRESULT WINAPI D3DX10CreateFontIndirectA(ID3D10Device *device, const D3DX10_FONT_DESCA *desc, ID3DX10Font **font);
HRESULT WINAPI D3DX10CreateFontIndirectW(ID3D10Device *device, const D3DX10_FONT_DESCW *desc, ID3DX10Font **font);
#define D3DX10CreateFont D3DX10_NAME_AW(D3DX10CreateFont)
#define D3DX10CreateFontIndirect D3DX10_NAME_AW(D3DX10CreateFontIndirect)

#ifdef __cplusplus
}
#endif
