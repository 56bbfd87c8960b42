/* ID3DX11DataLoader, which brings the bytes of a file, a resource or a block of memory. */
#include "base/system/file.h"
#include "d3dx11/forms.h"
#include <errno.h>

typedef struct {
    ID3DX11DataLoader iface;
    const void *bytes; /* The data. In a loader for a file, this is null until Load succeeds. */
    size_t size;
    Text path, contents; /* The file's name and bytes. Both are empty for a resource or a block of memory. */
    HRESULT not_found;   /* The error for a missing file, which differs between Direct3D 10 and 11. */
} DataLoader;

/* Implements Load: reads the loader's file, if it has one, afresh on each call. If that fails, the earlier contents
 * stay. */
static HRESULT WINAPI load(ID3DX11DataLoader *self) {
    DataLoader *loader = (DataLoader *)self;
    if (!loader->path.characters) return S_OK;

    Text found = {0}, contents = {0};
    bool is_read =
        file_find(loader->path.characters, &found) && file_read(found.characters, D3DX_MAX_FILE_SIZE, &contents);
    int error = errno;
    text_free(&found);
    if (!is_read) {
        text_free(&contents);
        log_warning("cannot read %s: %s", loader->path.characters, strerror(error));
        return error == ENOMEM ? E_OUTOFMEMORY : error == EFBIG ? E_FAIL : loader->not_found;
    }

    text_free(&loader->contents);
    loader->contents = contents;
    loader->bytes = text_string(&contents);
    loader->size = contents.length;
    return S_OK;
}

static HRESULT WINAPI decompress(ID3DX11DataLoader *self, void **bytes, SIZE_T *size) {
    DataLoader *loader = (DataLoader *)self;
    if (!bytes || !size || !loader->bytes)
        return FAILURE("Decompress needs a loaded file, and pointers to receive the data and its size");
    *bytes = (void *)loader->bytes;
    *size = loader->size;
    return S_OK;
}

static HRESULT WINAPI destroy(ID3DX11DataLoader *self) {
    DataLoader *loader = (DataLoader *)self;
    text_free(&loader->path);
    text_free(&loader->contents);
    memory_free(loader);
    return S_OK;
}

static HRESULT create(DataLoader loader, ID3DX11DataLoader **result) {
    static const ID3DX11DataLoaderVtbl methods = {load, decompress, destroy};
    loader.iface.lpVtbl = &methods;
    *result = loader.path.failed ? NULL : memory_duplicate(&loader, sizeof loader);
    if (!*result) text_free(&loader.path);
    return *result ? S_OK : E_OUTOFMEMORY;
}

HRESULT d3dx11_create_memory_loader(const void *data, SIZE_T size, ID3DX11DataLoader **loader) {
    if (!data || !loader) return FAILURE("there is no data to load, or no pointer to receive its loader");
    return create((DataLoader){.bytes = data, .size = size}, loader);
}

HRESULT d3dx11_create_file_loader(const void *path, bool wide, HRESULT not_found, ID3DX11DataLoader **result) {
    if (!path || !result) return FAILURE("there is no file name to load, or no pointer to receive its loader");
    DataLoader loader = {.not_found = not_found};
    text_add(&loader.path, ""); /* Even an empty path marks the loader as one for a file. */
    d3dx_add_path(&loader.path, path, wide);
    return create(loader, result);
}

HRESULT d3dx11_create_resource_loader(HMODULE module, const void *name, bool wide, ID3DX11DataLoader **loader) {
    if (!loader) return FAILURE("there is no pointer to receive the resource's loader");
    const void *bytes;
    UINT size;
    HRESULT result = d3dx_find_resource(module, name, NULL, wide, &bytes, &size);
    if (FAILED(result)) return result;
    return create((DataLoader){.bytes = bytes, .size = size}, loader);
}

DEFINE_LOADERS(11)
