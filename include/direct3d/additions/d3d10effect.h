// What the DirectX SDK's <d3d10effect.h> declares and mingw-w64's doesn't. That header includes this.
#pragma once

#ifdef RHW_LACKS_D3D10DisassembleEffect
EXTERN_C HRESULT WINAPI D3D10DisassembleEffect(ID3D10Effect *effect, BOOL has_colors, ID3D10Blob **listing);
#endif
