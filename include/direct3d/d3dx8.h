// The part of D3DX 8 that ports use: math, textures and the shader assembler. Only the native library has it.
#pragma once

#include <d3d8.h>
#include <float.h>
#include <limits.h>

#define D3DX_VERSION 0x0800
#define D3DX_DEFAULT UINT_MAX
#define D3DX_DEFAULT_FLOAT FLT_MAX
#define D3DXINLINE inline
#define D3DXASM_DEBUG 1
#define D3DXASM_SKIPVALIDATION 2

enum _D3DXERR {
    D3DXERR_CANNOTMODIFYINDEXBUFFER = MAKE_D3DHRESULT(2900),
    D3DXERR_INVALIDMESH,
    D3DXERR_CANNOTATTRSORT,
    D3DXERR_SKINNINGNOTSUPPORTED,
    D3DXERR_TOOMANYINFLUENCES,
    D3DXERR_INVALIDDATA,
    D3DXERR_LOADEDMESHASNODATA,
};

#include "d3dx8math.h"
#include "d3dx8tex.h"

#define D3DXMatrixfDeterminant D3DXMatrixDeterminant

#undef INTERFACE
#define INTERFACE ID3DXBuffer
// clang-format off
DECLARE_INTERFACE_(ID3DXBuffer, IUnknown) {
    STDMETHOD(QueryInterface)(THIS_ REFIID iid, void **result) PURE;
    STDMETHOD_(ULONG, AddRef)(THIS) PURE;
    STDMETHOD_(ULONG, Release)(THIS) PURE;
    STDMETHOD_(void *, GetBufferPointer)(THIS) PURE;
    STDMETHOD_(DWORD, GetBufferSize)(THIS) PURE;
};
// clang-format on
#undef INTERFACE
typedef struct ID3DXBuffer *LPD3DXBUFFER;

#ifdef __cplusplus
extern "C" {
#endif
HRESULT WINAPI D3DXCreateBuffer(DWORD size, ID3DXBuffer **buffer);
UINT WINAPI D3DXGetFVFVertexSize(DWORD fvf);

// The shader keeps its `def` instructions, so `constants` receives an empty buffer.
HRESULT WINAPI D3DXAssembleShader(const void *text, UINT size, DWORD flags, ID3DXBuffer **constants,
                                  ID3DXBuffer **shader, ID3DXBuffer **errors) __asm__("D3DX8AssembleShader");
HRESULT WINAPI D3DXAssembleShaderFromFileA(const char *path, DWORD flags, ID3DXBuffer **constants, ID3DXBuffer **shader,
                                           ID3DXBuffer **errors) __asm__("D3DX8AssembleShaderFromFileA");
HRESULT WINAPI D3DXAssembleShaderFromFileW(const WCHAR *path, DWORD flags, ID3DXBuffer **constants,
                                           ID3DXBuffer **shader,
                                           ID3DXBuffer **errors) __asm__("D3DX8AssembleShaderFromFileW");
#define D3DXAssembleShaderFromFile __MINGW_NAME_AW(D3DXAssembleShaderFromFile)
#ifdef __cplusplus
}
#endif
