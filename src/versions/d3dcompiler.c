/* The functions in which d3dcompiler_33.dll to d3dcompiler_46.dll differ from d3dcompiler_47.dll. */
#include "versions/versions.h"
#include <stdio.h>
#include <wchar.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes" /* Only the export lists refer to this file's functions. */

HRESULT WINAPI compile_old_language(const void *text, SIZE_T size, const char *name, const D3D_SHADER_MACRO *macros,
                                    ID3DInclude *include, const char *entry, const char *target, UINT flags,
                                    UINT effect_flags, ID3DBlob **code, ID3DBlob **messages) {
    return D3DCompile(text, size, name, macros, include, entry, target, with_old_language(flags), effect_flags, code,
                      messages);
}

typedef HRESULT WINAPI Reflect(UINT version, const void *data, SIZE_T size, REFIID iid, void **object);

/* Finds rhw_reflect in rhw's d3dcompiler_47.dll, which it loads by its full path from this DLL's folder. A forwarded
 * export would not do: many programs bring Microsoft's d3dcompiler_47.dll, which knows none of the older reflection
 * interfaces. */
static BOOL WINAPI find_reflect(INIT_ONCE *once, void *result, void **context) {
    extern IMAGE_DOS_HEADER __ImageBase;
    static WCHAR path[1 << 15];
    (void)once;
    (void)context;

    DWORD length = GetModuleFileNameW((HMODULE)&__ImageBase, path, ARRAYSIZE(path));
    const WCHAR ending[] = L"47.dll";
    if (length < wcslen(ending) || length == ARRAYSIZE(path)) return TRUE;
    memcpy(path + length - wcslen(ending), ending, sizeof ending);

    HMODULE newest = LoadLibraryW(path);
    if (newest) *(Reflect **)result = (Reflect *)(void *)GetProcAddress(newest, "rhw_reflect");
    return TRUE;
}

HRESULT WINAPI reflect(const void *data, SIZE_T size, REFIID iid, void **object) {
    static INIT_ONCE once;
    static Reflect *reflect_as_version;

    InitOnceExecuteOnce(&once, find_reflect, (void *)&reflect_as_version, NULL);
    if (reflect_as_version) return reflect_as_version(dll_version, data, size, iid, object);

    fputs("rhw: error: D3DReflect of an older compiler needs rhw's d3dcompiler_47.dll in the same folder\n", stderr);
    if (object) *object = NULL;
    return E_NOTIMPL;
}

HRESULT WINAPI reflect_code(REFIID iid, const void *data, SIZE_T size, void **object) {
    return reflect(data, size, iid, object);
}
