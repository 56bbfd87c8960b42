/* The functions in which d3dx9_24.dll to d3dx9_42.dll differ from d3dx9_43.dll. */
#include "versions/versions.h"
#include <d3dx9.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes" /* Only the export lists refer to this file's functions. */

BOOL WINAPI check_version(UINT d3d_version, UINT d3dx_version) {
    return d3d_version == D3D_SDK_VERSION && d3dx_version == dll_version;
}

/* D3DXCpuOptimizations returns the instruction set that the math functions then use: 2 is SSE2, and 0xffff plain x86.
 * rhw's functions are the same either way. */
DWORD WINAPI cpu_optimizations(BOOL enable) { return enable ? 2 : 0xffff; }

/* Up to version 26 ID3DXEffect has another IID. Up to 25, CloneEffect has the vtable slot that DeleteParameterBlock has
 * now. So these versions give each effect a changed copy of its vtable. */
static const ID3DXEffectVtbl *newest_methods;
static struct ID3DXEffectVtbl old_methods;

static HRESULT make_old(HRESULT result, ID3DXEffect **effect);

static HRESULT WINAPI query_effect(ID3DXEffect *effect, REFIID iid, void **result) {
    static const IID up_to_25 = {0xd165ccb1, 0x62b0, 0x4a33, {0xb3, 0xfa, 0xa9, 0x23, 0x00, 0x30, 0x5a, 0x11}};
    static const IID in_26 = {0xc7b17651, 0x5420, 0x490e, {0x8a, 0x7f, 0x92, 0x36, 0x75, 0xa2, 0xd6, 0x87}};

    if (result && IsEqualGUID(iid, dll_version == 26 ? &in_26 : &up_to_25)) {
        newest_methods->AddRef(effect);
        *result = effect;
        return S_OK;
    }
    return newest_methods->QueryInterface(effect, iid, result);
}

static HRESULT WINAPI clone_effect(ID3DXEffect *effect, IDirect3DDevice9 *device, ID3DXEffect **clone) {
    return make_old(newest_methods->CloneEffect(effect, device, clone), clone);
}

static BOOL WINAPI copy_methods(INIT_ONCE *once, void *effect, void **context) {
    (void)once;
    (void)context;
    newest_methods = ((ID3DXEffect *)effect)->lpVtbl;
    old_methods = *newest_methods;
    old_methods.QueryInterface = query_effect;
    old_methods.CloneEffect = clone_effect;
    if (dll_version <= 25) old_methods.DeleteParameterBlock = (void *)clone_effect;
    return TRUE;
}

/* Gives a new effect the old vtable. Takes and returns the result of the call that created the effect. */
static HRESULT make_old(HRESULT result, ID3DXEffect **effect) {
    static INIT_ONCE once;
    if (FAILED(result) || !effect || !*effect) return result;

    InitOnceExecuteOnce(&once, copy_methods, *effect, NULL);
    (*effect)->lpVtbl = &old_methods;
    return result;
}

/* Defines old_<name> and old_<ex_name>, which create an effect and give it the older versions' vtable. `SOURCE`
 * declares the parameters that say where the effect is, and `source` lists their names. */
#define DEFINE_CREATE_EFFECT(name, ex_name, SOURCE, source) \
    HRESULT WINAPI old_##ex_name(IDirect3DDevice9 *device, UNPACK SOURCE, const D3DXMACRO *macros, \
                                 ID3DXInclude *include, const char *skipped, DWORD flags, ID3DXEffectPool *pool, \
                                 ID3DXEffect **effect, ID3DXBuffer **errors) { \
        return make_old(ex_name(device, UNPACK source, macros, include, skipped, flags, pool, effect, errors), \
                        effect); \
    } \
    HRESULT WINAPI old_##name(IDirect3DDevice9 *device, UNPACK SOURCE, const D3DXMACRO *macros, ID3DXInclude *include, \
                              DWORD flags, ID3DXEffectPool *pool, ID3DXEffect **effect, ID3DXBuffer **errors) { \
        return old_##ex_name(device, UNPACK source, macros, include, NULL, flags, pool, effect, errors); \
    }

DEFINE_CREATE_EFFECT(D3DXCreateEffect, D3DXCreateEffectEx, (const void *bytes, UINT size), (bytes, size))
DEFINE_CREATE_EFFECT(D3DXCreateEffectFromFileA, D3DXCreateEffectFromFileExA, (const char *path), (path))
DEFINE_CREATE_EFFECT(D3DXCreateEffectFromFileW, D3DXCreateEffectFromFileExW, (const WCHAR *path), (path))
DEFINE_CREATE_EFFECT(D3DXCreateEffectFromResourceA, D3DXCreateEffectFromResourceExA, (HMODULE module, const char *name),
                     (module, name))
DEFINE_CREATE_EFFECT(D3DXCreateEffectFromResourceW, D3DXCreateEffectFromResourceExW,
                     (HMODULE module, const WCHAR *name), (module, name))
