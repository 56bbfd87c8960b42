// D3DX 11: compiling shaders, and the loaders and processors that a thread pump runs.
#include "d3dx11.h" // NOLINT(misc-header-include-cycle): as in the SDK, a program may include either header first.

#ifndef __D3DX11ASYNC_H__
#define __D3DX11ASYNC_H__

#ifdef __cplusplus
extern "C" {
#endif

// With a pump, these return at once. The blobs and `result` are written when the pump has done the work.
HRESULT WINAPI D3DX11CompileFromFileA(LPCSTR path, const D3D10_SHADER_MACRO *macros, LPD3D10INCLUDE include,
                                      LPCSTR entry, LPCSTR profile, UINT flags, UINT effect_flags,
                                      ID3DX11ThreadPump *pump, ID3D10Blob **shader, ID3D10Blob **messages,
                                      HRESULT *result);
HRESULT WINAPI D3DX11CompileFromFileW(LPCWSTR path, const D3D10_SHADER_MACRO *macros, LPD3D10INCLUDE include,
                                      LPCSTR entry, LPCSTR profile, UINT flags, UINT effect_flags,
                                      ID3DX11ThreadPump *pump, ID3D10Blob **shader, ID3D10Blob **messages,
                                      HRESULT *result);
HRESULT WINAPI D3DX11CompileFromResourceA(HMODULE module, LPCSTR resource, LPCSTR name,
                                          const D3D10_SHADER_MACRO *macros, LPD3D10INCLUDE include, LPCSTR entry,
                                          LPCSTR profile, UINT flags, UINT effect_flags, ID3DX11ThreadPump *pump,
                                          ID3D10Blob **shader, ID3D10Blob **messages, HRESULT *result);
HRESULT WINAPI D3DX11CompileFromResourceW(HMODULE module, LPCWSTR resource, LPCWSTR name,
                                          const D3D10_SHADER_MACRO *macros, LPD3D10INCLUDE include, LPCSTR entry,
                                          LPCSTR profile, UINT flags, UINT effect_flags, ID3DX11ThreadPump *pump,
                                          ID3D10Blob **shader, ID3D10Blob **messages, HRESULT *result);
HRESULT WINAPI D3DX11CompileFromMemory(LPCSTR text, SIZE_T size, LPCSTR name, const D3D10_SHADER_MACRO *macros,
                                       LPD3D10INCLUDE include, LPCSTR entry, LPCSTR profile, UINT flags,
                                       UINT effect_flags, ID3DX11ThreadPump *pump, ID3D10Blob **shader,
                                       ID3D10Blob **messages, HRESULT *result);
#define D3DX11CompileFromFile D3DX11_NAME_AW(D3DX11CompileFromFile)
#define D3DX11CompileFromResource D3DX11_NAME_AW(D3DX11CompileFromResource)

HRESULT WINAPI D3DX11PreprocessShaderFromFileA(LPCSTR path, const D3D10_SHADER_MACRO *macros, LPD3D10INCLUDE include,
                                               ID3DX11ThreadPump *pump, ID3D10Blob **output, ID3D10Blob **messages,
                                               HRESULT *result);
HRESULT WINAPI D3DX11PreprocessShaderFromFileW(LPCWSTR path, const D3D10_SHADER_MACRO *macros, LPD3D10INCLUDE include,
                                               ID3DX11ThreadPump *pump, ID3D10Blob **output, ID3D10Blob **messages,
                                               HRESULT *result);
HRESULT WINAPI D3DX11PreprocessShaderFromResourceA(HMODULE module, LPCSTR resource, LPCSTR name,
                                                   const D3D10_SHADER_MACRO *macros, LPD3D10INCLUDE include,
                                                   ID3DX11ThreadPump *pump, ID3D10Blob **output, ID3D10Blob **messages,
                                                   HRESULT *result);
HRESULT WINAPI D3DX11PreprocessShaderFromResourceW(HMODULE module, LPCWSTR resource, LPCWSTR name,
                                                   const D3D10_SHADER_MACRO *macros, LPD3D10INCLUDE include,
                                                   ID3DX11ThreadPump *pump, ID3D10Blob **output, ID3D10Blob **messages,
                                                   HRESULT *result);
HRESULT WINAPI D3DX11PreprocessShaderFromMemory(LPCSTR text, SIZE_T size, LPCSTR name, const D3D10_SHADER_MACRO *macros,
                                                LPD3D10INCLUDE include, ID3DX11ThreadPump *pump, ID3D10Blob **output,
                                                ID3D10Blob **messages, HRESULT *result);
#define D3DX11PreprocessShaderFromFile D3DX11_NAME_AW(D3DX11PreprocessShaderFromFile)
#define D3DX11PreprocessShaderFromResource D3DX11_NAME_AW(D3DX11PreprocessShaderFromResource)

HRESULT WINAPI D3DX11CreateAsyncFileLoaderA(LPCSTR path, ID3DX11DataLoader **loader);
HRESULT WINAPI D3DX11CreateAsyncFileLoaderW(LPCWSTR path, ID3DX11DataLoader **loader);
HRESULT WINAPI D3DX11CreateAsyncResourceLoaderA(HMODULE module, LPCSTR resource, ID3DX11DataLoader **loader);
HRESULT WINAPI D3DX11CreateAsyncResourceLoaderW(HMODULE module, LPCWSTR resource, ID3DX11DataLoader **loader);
// The data is not copied, so it must outlive the loader.
HRESULT WINAPI D3DX11CreateAsyncMemoryLoader(const void *data, SIZE_T size, ID3DX11DataLoader **loader);
#define D3DX11CreateAsyncFileLoader D3DX11_NAME_AW(D3DX11CreateAsyncFileLoader)
#define D3DX11CreateAsyncResourceLoader D3DX11_NAME_AW(D3DX11CreateAsyncResourceLoader)

HRESULT WINAPI D3DX11CreateAsyncCompilerProcessor(LPCSTR name, const D3D10_SHADER_MACRO *macros, LPD3D10INCLUDE include,
                                                  LPCSTR entry, LPCSTR profile, UINT flags, UINT effect_flags,
                                                  ID3D10Blob **shader, ID3D10Blob **messages,
                                                  ID3DX11DataProcessor **processor);
HRESULT WINAPI D3DX11CreateAsyncShaderPreprocessProcessor(LPCSTR name, const D3D10_SHADER_MACRO *macros,
                                                          LPD3D10INCLUDE include, ID3D10Blob **output,
                                                          ID3D10Blob **messages, ID3DX11DataProcessor **processor);
HRESULT WINAPI D3DX11CreateAsyncTextureInfoProcessor(D3DX11_IMAGE_INFO *info, ID3DX11DataProcessor **processor);
HRESULT WINAPI D3DX11CreateAsyncTextureProcessor(ID3D11Device *device, D3DX11_IMAGE_LOAD_INFO *load_info,
                                                 ID3DX11DataProcessor **processor);
HRESULT WINAPI D3DX11CreateAsyncShaderResourceViewProcessor(ID3D11Device *device, D3DX11_IMAGE_LOAD_INFO *load_info,
                                                            ID3DX11DataProcessor **processor);

#ifdef __cplusplus
}
#endif

#endif
