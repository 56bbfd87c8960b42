// What the DirectX SDK's <d3dcompiler.h> declares and mingw-w64's doesn't. That header includes this.
#pragma once

#ifdef RHW_LACKS_D3DDisassemble10Effect
struct ID3D10Effect;
EXTERN_C HRESULT WINAPI D3DDisassemble10Effect(struct ID3D10Effect *effect, UINT flags, ID3DBlob **listing);
#endif
