/* Writes the files that D3DX saves, and finds the resources that it loads. */
#include "image/d3dx_common.h"
#include "base/system/file.h"
#include "base/system/wide_path.h"
#include <errno.h>

void d3dx_add_path(Text *narrow, const void *path, bool wide) {
    if (wide)
        path_from_wide(narrow, path);
    else
        text_add(narrow, path);
}

static HRESULT write_file(char *path, const void *bytes, size_t size) {
#ifndef _WIN32
    for (char *slash = path; (slash = strchr(slash, '\\'));) *slash = '/';
#endif
    Text found = {0};
    HRESULT result = S_OK;
    if (!file_write(file_find(path, &found) ? text_string(&found) : path, bytes, size))
        result = errno == ENOMEM ? E_OUTOFMEMORY : INVALID_CALL("cannot write %s: %s", path, strerror(errno));
    text_free(&found);
    return result;
}

HRESULT d3dx_write_file(const void *path, bool wide, const void *bytes, size_t size) {
    if (!path) return INVALID_CALL("there is no file name to save to");

    Text narrow = {0};
    d3dx_add_path(&narrow, path, wide);
    HRESULT result = narrow.failed ? E_OUTOFMEMORY : write_file((char *)text_string(&narrow), bytes, size);
    text_free(&narrow);
    return result;
}

#ifdef _WIN32
HRESULT d3dx_find_resource(HMODULE module, const void *name, const void *type, bool wide, const void **bytes,
                           UINT *size) {
    const void *types[] = {type ? type : RT_RCDATA, type ? type : RT_BITMAP};
    for (size_t i = 0; name && i < COUNT_OF(types); i++) {
        HRSRC found = wide ? FindResourceW(module, name, types[i]) : FindResourceA(module, name, types[i]);
        if (!found) continue;
        *bytes = LockResource(LoadResource(module, found));
        *size = SizeofResource(module, found);
        if (*bytes && *size) return S_OK;
    }
    return INVALID_DATA("the module has no such resource");
}
#else
HRESULT d3dx_find_resource(HMODULE module, const void *name, const void *type, bool wide, const void **bytes,
                           UINT *size) {
    (void)module, (void)name, (void)type, (void)wide, (void)bytes, (void)size;
    return INVALID_DATA("only Windows programs have resources: load from a file or from memory");
}
#endif
