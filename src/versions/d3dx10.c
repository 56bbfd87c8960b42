/* The functions in which d3dx10_33.dll to d3dx10_42.dll differ from d3dx10_43.dll. */
#include "versions/versions.h"
#include <d3dx10.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes" /* Only the export lists refer to this file's functions. */

HRESULT WINAPI check_version(UINT d3d_version, UINT d3dx_version) {
    return d3dx_version == dll_version ? D3DX10CheckVersion(d3d_version, D3DX10_SDK_VERSION) : E_FAIL;
}

/* Every device of Direct3D 10 is at level 1000. */
UINT WINAPI driver_level(ID3D10Device *device) { return device ? 1000 : 0; }

/* Defines old_<name>, which compiles with the flags of version 36 and earlier. */
#define DEFINE_OLD(name, BEFORE, before, AFTER, after) \
    HRESULT WINAPI old_##name(UNPACK BEFORE, UINT flags, UINT effect_flags, UNPACK AFTER) { \
        return name(UNPACK before, with_old_language(flags), effect_flags, UNPACK after); \
    }

/* The parameters come in bracketed pairs, of their declarations and their names. `OPTIONS` are those between the source
 * and the flags, and `DEVICE` those that an effect has after the flags, each with a comma after it. */
#define DEFINE_OLD_FORM(name, SOURCE, source, OPTIONS, options, DEVICE, device) \
    DEFINE_OLD(name, (UNPACK SOURCE, UNPACK OPTIONS), (UNPACK source, UNPACK options), \
               (UNPACK DEVICE void *pump, void *object, void *messages, HRESULT *result), \
               (UNPACK device pump, object, messages, result))
#define DEFINE_OLD_FORMS(stem, ...) \
    DEFINE_OLD_FORM(stem##FromFileA, (LPCSTR path), (path), __VA_ARGS__) \
    DEFINE_OLD_FORM(stem##FromFileW, (LPCWSTR path), (path), __VA_ARGS__) \
    DEFINE_OLD_FORM(stem##FromResourceA, (HMODULE module, LPCSTR name, LPCSTR path), (module, name, path), \
                    __VA_ARGS__) \
    DEFINE_OLD_FORM(stem##FromResourceW, (HMODULE module, LPCWSTR name, LPCWSTR path), (module, name, path), \
                    __VA_ARGS__) \
    DEFINE_OLD_FORM(stem##FromMemory, (LPCSTR text, SIZE_T size, LPCSTR path), (text, size, path), __VA_ARGS__)

#define SHADER const D3D10_SHADER_MACRO *macros, ID3DInclude *include, LPCSTR entry, LPCSTR profile
#define EFFECT const D3D10_SHADER_MACRO *macros, ID3DInclude *include, LPCSTR profile

DEFINE_OLD_FORMS(D3DX10Compile, (SHADER), (macros, include, entry, profile), (), ())
DEFINE_OLD_FORMS(D3DX10CreateEffect, (EFFECT), (macros, include, profile), (void *device, void *pool, ),
                 (device, pool, ))
DEFINE_OLD_FORMS(D3DX10CreateEffectPool, (EFFECT), (macros, include, profile), (void *device, ), (device, ))

DEFINE_OLD(D3DX10CreateAsyncCompilerProcessor, (LPCSTR path, SHADER), (path, macros, include, entry, profile),
           (void *code, void *messages, void *processor), (code, messages, processor))
DEFINE_OLD(D3DX10CreateAsyncEffectCreateProcessor, (LPCSTR path, EFFECT), (path, macros, include, profile),
           (void *device, void *pool, void *messages, void *processor), (device, pool, messages, processor))
DEFINE_OLD(D3DX10CreateAsyncEffectPoolCreateProcessor, (LPCSTR path, EFFECT), (path, macros, include, profile),
           (void *device, void *messages, void *processor), (device, messages, processor))
