/* ID3DBlob, the buffer in which d3dcompiler returns every result, and the functions that read and write blobs as
 * files. */
#include "d3dcompiler/d3dcompiler.h"
#include "base/com.h"
#include "base/system/file.h"
#include "base/memory.h"
#include "base/system/wide_path.h"
#include <errno.h>

typedef struct {
    ID3DBlob iface;
    atomic_uint references;
    size_t size;
    max_align_t bytes[]; /* The blob's contents. The element type only aligns them for any use. */
} Blob;

DEFINE_UNKNOWN(blob, ID3DBlob, Blob, memory_free, &IID_ID3D10Blob)

static void *WINAPI get_pointer(ID3DBlob *self) { return ((Blob *)self)->bytes; }
static SIZE_T WINAPI get_size(ID3DBlob *self) { return ((Blob *)self)->size; }

HRESULT WINAPI D3DCreateBlob(SIZE_T size, ID3DBlob **result) {
    static const ID3D10BlobVtbl methods = {UNKNOWN_METHODS(blob), .GetBufferPointer = get_pointer,
                                           .GetBufferSize = get_size};

    if (!result) return D3DERR_INVALIDCALL;
    Blob *blob = size <= PTRDIFF_MAX ? memory_zeroed(1, sizeof *blob + size) : NULL;
    *result = (ID3DBlob *)blob;
    if (!blob) return E_OUTOFMEMORY;

    blob->iface.lpVtbl = &methods;
    blob->references = 1;
    blob->size = size;
    return S_OK;
}

HRESULT blob_from_text(Text *text, bool is_string, ID3DBlob **blob) {
    HRESULT result = text->failed ? E_OUTOFMEMORY : blob ? D3DCreateBlob(text->length + is_string, blob) : S_OK;
    if (blob && SUCCEEDED(result)) memcpy(get_pointer(*blob), text_string(text), text->length);
    text_free(text);
    return result;
}

static HRESULT result_of_errno(void) {
    if (errno == ENOMEM) return E_OUTOFMEMORY;
    return errno == ENOENT ? HRESULT_FROM_WIN32(ERROR_FILE_NOT_FOUND) : errno == EACCES ? E_ACCESSDENIED : E_FAIL;
}

HRESULT blob_read_file(const WCHAR *path, Text *found, Text *contents) {
    if (!path) return E_INVALIDARG;

    Text narrow = {0};
    path_from_wide(&narrow, path);
    HRESULT result = narrow.failed ? E_OUTOFMEMORY : S_OK;
    if (SUCCEEDED(result) &&
        (!file_find(text_string(&narrow), found) || !file_read(text_string(found), COMPILER_MAX_FILE_SIZE, contents)))
        result = result_of_errno();
    text_free(&narrow);
    return result;
}

HRESULT WINAPI D3DReadFileToBlob(const WCHAR *path, ID3DBlob **blob) {
    Text found = {0}, contents = {0};
    HRESULT result = blob_read_file(path, &found, &contents);

    if (SUCCEEDED(result)) result = blob ? blob_from_text(&contents, false, blob) : E_INVALIDARG;
    text_free(&found);
    text_free(&contents);
    return result;
}

HRESULT WINAPI D3DWriteBlobToFile(ID3DBlob *blob, const WCHAR *path, BOOL overwrite) {
    if (!blob || !path) return E_INVALIDARG;

    Text narrow = {0}, found = {0};
    path_from_wide(&narrow, path);
    bool exists = file_find(text_string(&narrow), &found);
    HRESULT result = narrow.failed || found.failed ? E_OUTOFMEMORY
                     : exists && !overwrite        ? HRESULT_FROM_WIN32(ERROR_FILE_EXISTS)
                                                   : S_OK;

    if (SUCCEEDED(result) && !file_write(text_string(exists ? &found : &narrow), blob->lpVtbl->GetBufferPointer(blob),
                                         blob->lpVtbl->GetBufferSize(blob)))
        result = result_of_errno();

    text_free(&narrow);
    text_free(&found);
    return result;
}
