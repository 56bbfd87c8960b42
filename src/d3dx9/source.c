#include "d3dx9/source.h"
#include "base/system/file.h"
#include "base/system/wide_path.h"
#include <errno.h>

HRESULT d3dx_source_open_file(Source *source, const char *path, ID3DXInclude *include) {
    REQUIRE(path);
    if (include) {
        text_add(&source->path, path);
        if (FAILED(CALL(include, Open, D3DXINC_LOCAL, path, NULL, &source->bytes, &source->size)))
            return INVALID_DATA("the program's ID3DXInclude could not open %s", path);
        source->lender = include;
        return D3D_OK;
    }
    if (!file_find(path, &source->path) ||
        !file_read(text_string(&source->path), D3DX_MAX_FILE_SIZE, &source->contents))
        return errno == ENOMEM ? E_OUTOFMEMORY : INVALID_DATA("cannot read %s: %s", path, strerror(errno));
    source->bytes = text_string(&source->contents);
    source->size = source->contents.length;
    return source->size ? D3D_OK : INVALID_DATA("%s is empty", path);
}

HRESULT d3dx_source_open_wide_file(Source *source, const WCHAR *path, ID3DXInclude *include) {
    REQUIRE(path);
    Text narrow = {0};
    path_from_wide(&narrow, path);
    HRESULT result = narrow.failed ? E_OUTOFMEMORY : d3dx_source_open_file(source, text_string(&narrow), include);
    text_free(&narrow);
    return result;
}

#ifdef _WIN32
HRESULT d3dx_source_open_resource(Source *source, HMODULE module, const void *name, const void *type, bool wide) {
    const void *types[] = {type ? type : RT_RCDATA, type ? type : RT_BITMAP};
    for (size_t i = 0; name && i < COUNT_OF(types); i++) {
        HRSRC found = wide ? FindResourceW(module, name, types[i]) : FindResourceA(module, name, types[i]);
        if (!found) continue;
        source->bytes = LockResource(LoadResource(module, found));
        source->size = SizeofResource(module, found);
        if (source->bytes && source->size) return D3D_OK;
    }
    return INVALID_DATA("the module has no such resource");
}
#else
HRESULT d3dx_source_open_resource(Source *source, HMODULE module, const void *name, const void *type, bool wide) {
    (void)source, (void)module, (void)name, (void)type, (void)wide;
    return INVALID_DATA("only Windows programs have resources: load from a file or from memory");
}
#endif

void d3dx_source_close(Source *source) {
    if (source->lender) CALL(source->lender, Close, source->bytes);
    text_free(&source->path);
    text_free(&source->contents);
}

static HRESULT write_buffer(ID3DXBuffer *buffer, Text *path) {
    if (path->failed) return E_OUTOFMEMORY;
    Text found = {0};
    char *name = (char *)text_string(path);
#ifndef _WIN32
    for (char *slash = name; (slash = strchr(slash, '\\'));) *slash = '/';
#endif
    bool written = file_write(file_find(name, &found) ? text_string(&found) : name, CALL(buffer, GetBufferPointer),
                              CALL(buffer, GetBufferSize));
    HRESULT result = written ? D3D_OK : INVALID_CALL("cannot write %s: %s", name, strerror(errno));
    text_free(&found);
    return result;
}

HRESULT d3dx_save_buffer(HRESULT result, ID3DXBuffer *buffer, const void *path, bool wide) {
    Text narrow = {0};
    if (!path) result = INVALID_CALL("there is no file name to save to");
    if (SUCCEEDED(result)) {
        if (wide)
            path_from_wide(&narrow, path);
        else
            text_add(&narrow, path);
        result = write_buffer(buffer, &narrow);
    }
    text_free(&narrow);
    RELEASE(buffer);
    return result;
}
