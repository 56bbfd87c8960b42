// What the DirectX SDK's <d3d10shader.h> declares and mingw-w64's doesn't. That header includes this.
#pragma once

#ifdef RHW_LACKS_D3D10PreprocessShader
EXTERN_C HRESULT WINAPI D3D10PreprocessShader(const char *text, SIZE_T size, const char *name,
                                              const D3D10_SHADER_MACRO *macros, ID3D10Include *include,
                                              ID3D10Blob **output, ID3D10Blob **messages);
#endif
