// What the DirectX SDK's D3DX 9 headers declare and mingw-w64's don't. <d3dx9.h> includes this.
#pragma once

#include <float.h>
#include <stdlib.h>

#ifdef __cplusplus
#define D3DXINLINE inline
#else
#define D3DXINLINE
#endif
#define D3DXTX_VERSION(major, minor) ('T' << 24 | 'X' << 16 | (major) << 8 | (minor))
#define D3DXCOMPRESS_DEFAULT D3DXCOMPRESSION_DEFAULT
#define D3DXCOMPRESS_FORCE_DWORD D3DXCOMPRESSION_FORCE_DWORD

#ifndef DrawText
#define DrawText __MINGW_NAME_AW(DrawText)
#endif
#ifndef GetTextMetrics
#define GetTextMetrics __MINGW_NAME_AW(GetTextMetrics)
#endif

typedef D3DXRTS_DESC *LPD3DXRTS_DESC;
typedef D3DXRTE_DESC *LPD3DXRTE_DESC;

#ifdef __cplusplus
extern "C" {
#endif
HRESULT WINAPI D3DXSHProjectCubeMap(UINT order, IDirect3DCubeTexture9 *texture, FLOAT *red, FLOAT *green, FLOAT *blue);
HRESULT WINAPI D3DXComputeTangentFrame(ID3DXMesh *mesh, DWORD flags);
HRESULT WINAPI D3DXCreateNPatchMesh(ID3DXMesh *mesh, ID3DXPatchMesh **patches);
HRESULT WINAPI D3DXSaveVolumeToFileInMemory(ID3DXBuffer **buffer, D3DXIMAGE_FILEFORMAT kind, IDirect3DVolume9 *volume,
                                            const PALETTEENTRY *palette, const D3DBOX *box);
#ifdef __cplusplus
}
#endif
