// D3DX 10's effects and effect pools, from source text or from compiled code. <d3dx10async.h> includes this.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

HRESULT WINAPI D3DX10CreateEffectFromFileA(LPCSTR path, const D3D10_SHADER_MACRO *macros, ID3D10Include *include,
                                           LPCSTR profile, UINT flags, UINT effect_flags, ID3D10Device *device,
                                           ID3D10EffectPool *pool, ID3DX10ThreadPump *pump, ID3D10Effect **effect,
                                           ID3D10Blob **messages, HRESULT *result);
HRESULT WINAPI D3DX10CreateEffectFromFileW(LPCWSTR path, const D3D10_SHADER_MACRO *macros, ID3D10Include *include,
                                           LPCSTR profile, UINT flags, UINT effect_flags, ID3D10Device *device,
                                           ID3D10EffectPool *pool, ID3DX10ThreadPump *pump, ID3D10Effect **effect,
                                           ID3D10Blob **messages, HRESULT *result);
HRESULT WINAPI D3DX10CreateEffectFromResourceA(HMODULE module, LPCSTR resource, LPCSTR name,
                                               const D3D10_SHADER_MACRO *macros, ID3D10Include *include, LPCSTR profile,
                                               UINT flags, UINT effect_flags, ID3D10Device *device,
                                               ID3D10EffectPool *pool, ID3DX10ThreadPump *pump, ID3D10Effect **effect,
                                               ID3D10Blob **messages, HRESULT *result);
HRESULT WINAPI D3DX10CreateEffectFromResourceW(HMODULE module, LPCWSTR resource, LPCWSTR name,
                                               const D3D10_SHADER_MACRO *macros, ID3D10Include *include, LPCSTR profile,
                                               UINT flags, UINT effect_flags, ID3D10Device *device,
                                               ID3D10EffectPool *pool, ID3DX10ThreadPump *pump, ID3D10Effect **effect,
                                               ID3D10Blob **messages, HRESULT *result);
HRESULT WINAPI D3DX10CreateEffectFromMemory(const void *data, SIZE_T size, LPCSTR name,
                                            const D3D10_SHADER_MACRO *macros, ID3D10Include *include, LPCSTR profile,
                                            UINT flags, UINT effect_flags, ID3D10Device *device, ID3D10EffectPool *pool,
                                            ID3DX10ThreadPump *pump, ID3D10Effect **effect, ID3D10Blob **messages,
                                            HRESULT *result);
HRESULT WINAPI D3DX10CreateAsyncEffectCreateProcessor(LPCSTR name, const D3D10_SHADER_MACRO *macros,
                                                      ID3D10Include *include, LPCSTR profile, UINT flags,
                                                      UINT effect_flags, ID3D10Device *device, ID3D10EffectPool *pool,
                                                      ID3D10Blob **messages, ID3DX10DataProcessor **processor);
#define D3DX10CreateEffectFromFile D3DX10_NAME_AW(D3DX10CreateEffectFromFile)
#define D3DX10CreateEffectFromResource D3DX10_NAME_AW(D3DX10CreateEffectFromResource)

HRESULT WINAPI D3DX10CreateEffectPoolFromFileA(LPCSTR path, const D3D10_SHADER_MACRO *macros, ID3D10Include *include,
                                               LPCSTR profile, UINT flags, UINT effect_flags, ID3D10Device *device,
                                               ID3DX10ThreadPump *pump, ID3D10EffectPool **pool, ID3D10Blob **messages,
                                               HRESULT *result);
HRESULT WINAPI D3DX10CreateEffectPoolFromFileW(LPCWSTR path, const D3D10_SHADER_MACRO *macros, ID3D10Include *include,
                                               LPCSTR profile, UINT flags, UINT effect_flags, ID3D10Device *device,
                                               ID3DX10ThreadPump *pump, ID3D10EffectPool **pool, ID3D10Blob **messages,
                                               HRESULT *result);
HRESULT WINAPI D3DX10CreateEffectPoolFromResourceA(HMODULE module, LPCSTR resource, LPCSTR name,
                                                   const D3D10_SHADER_MACRO *macros, ID3D10Include *include,
                                                   LPCSTR profile, UINT flags, UINT effect_flags, ID3D10Device *device,
                                                   ID3DX10ThreadPump *pump, ID3D10EffectPool **pool,
                                                   ID3D10Blob **messages, HRESULT *result);
HRESULT WINAPI D3DX10CreateEffectPoolFromResourceW(HMODULE module, LPCWSTR resource, LPCWSTR name,
                                                   const D3D10_SHADER_MACRO *macros, ID3D10Include *include,
                                                   LPCSTR profile, UINT flags, UINT effect_flags, ID3D10Device *device,
                                                   ID3DX10ThreadPump *pump, ID3D10EffectPool **pool,
                                                   ID3D10Blob **messages, HRESULT *result);
HRESULT WINAPI D3DX10CreateEffectPoolFromMemory(const void *data, SIZE_T size, LPCSTR name,
                                                const D3D10_SHADER_MACRO *macros, ID3D10Include *include,
                                                LPCSTR profile, UINT flags, UINT effect_flags, ID3D10Device *device,
                                                ID3DX10ThreadPump *pump, ID3D10EffectPool **pool, ID3D10Blob **messages,
                                                HRESULT *result);
HRESULT WINAPI D3DX10CreateAsyncEffectPoolCreateProcessor(LPCSTR name, const D3D10_SHADER_MACRO *macros,
                                                          ID3D10Include *include, LPCSTR profile, UINT flags,
                                                          UINT effect_flags, ID3D10Device *device,
                                                          ID3D10Blob **messages, ID3DX10DataProcessor **processor);
#define D3DX10CreateEffectPoolFromFile D3DX10_NAME_AW(D3DX10CreateEffectPoolFromFile)
#define D3DX10CreateEffectPoolFromResource D3DX10_NAME_AW(D3DX10CreateEffectPoolFromResource)

#ifdef __cplusplus
}
#endif
