/* Opens the files and resources that D3DX 9 loads, and saves its buffers. */
#include "d3dx9/source.h"
#include "base/system/file.h"
#include "base/system/wide_path.h"
#include <errno.h>

HRESULT d3dx_source_open_file(Source *source, const char *path, ID3DXInclude *include) {
    if (!path) return INVALID_CALL("the file name is null");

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
    if (!path) return INVALID_CALL("the file name is null");

    Text narrow = {0};
    path_from_wide(&narrow, path);
    HRESULT result = narrow.failed ? E_OUTOFMEMORY : d3dx_source_open_file(source, text_string(&narrow), include);
    text_free(&narrow);
    return result;
}

HRESULT d3dx_source_open_resource(Source *source, HMODULE module, const void *name, const void *type, bool wide) {
    return d3dx_find_resource(module, name, type, wide, &source->bytes, &source->size);
}

void d3dx_source_close(Source *source) {
    if (source->lender) CALL(source->lender, Close, source->bytes);
    text_free(&source->path);
    text_free(&source->contents);
}

HRESULT d3dx_save_buffer(HRESULT result, ID3DXBuffer *buffer, const void *path, bool wide) {
    if (SUCCEEDED(result))
        result = d3dx_write_file(path, wide, CALL(buffer, GetBufferPointer), CALL(buffer, GetBufferSize));
    RELEASE(buffer);
    return result;
}
