/* IDirect3DVertexBuffer9 and IDirect3DIndexBuffer9. */
#include "d3d9/methods.h"
#include "d3d9/resources/pinned.h"

static void destroy(D3d9Object *object) {
    D3d9Buffer *buffer = (D3d9Buffer *)object;
    for (; buffer->lock_count; buffer->lock_count--) render_buffer_unmap(buffer->storage);
    if (buffer->pinned) pinned_stop(buffer);
    render_buffer_release(buffer->storage);
    resource_clean_up(&buffer->resource);
    memory_free(buffer);
}

static RenderMapMode map_mode(const D3d9Buffer *buffer, DWORD flags) {
    bool is_dynamic = buffer->resource.usage & D3DUSAGE_DYNAMIC;
    if (flags & D3DLOCK_NOOVERWRITE && is_dynamic) return RENDER_MAP_NO_OVERWRITE;
    if (!(flags & D3DLOCK_READONLY))
        return flags & D3DLOCK_DISCARD && is_dynamic ? RENDER_MAP_DISCARD : RENDER_MAP_WRITE;

    /* Drivers ignore D3DLOCK_READONLY in video memory, so games write under it. */
    return buffer->resource.pool == D3DPOOL_DEFAULT ? RENDER_MAP_WRITE : RENDER_MAP_READ;
}

/* Implements Lock for vertex and index buffers. As on Windows, the range to lock is not checked. Programs ask for more
 * than they write, and even for ranges past the end, to which they write nothing. */
static HRESULT WINAPI lock(void *self, UINT offset, UINT size, void **result, DWORD flags) {
    D3d9Buffer *buffer = self;
    LOCK_DEVICE(buffer->resource.object.device);
    (void)size;
    if (!result) return REFUSE("Lock: ppbData is null");
    if (UNLIKELY(offset > buffer->size))
        log_warning("Lock: offset %u is past the end of %u bytes", offset, buffer->size);

    RenderMapMode mode = map_mode(buffer, flags);
    if (buffer->pinned && (mode == RENDER_MAP_WRITE || mode == RENDER_MAP_DISCARD)) pinned_will_change(buffer);

    *result = (void *)((uintptr_t)render_buffer_map(buffer->storage, mode) + offset);
    buffer->lock_count++;
    return D3D_OK;
}

static HRESULT WINAPI unlock(void *self) {
    D3d9Buffer *buffer = self;
    LOCK_DEVICE(buffer->resource.object.device);
    if (!buffer->lock_count) return D3D_OK;
    buffer->lock_count--;
    render_buffer_unmap(buffer->storage);
    return D3D_OK;
}

static HRESULT WINAPI get_vertex_desc(void *self, D3DVERTEXBUFFER_DESC *desc) {
    const D3d9Buffer *buffer = self;
    if (!desc) return REFUSE("GetDesc: pDesc is null");
    *desc = (D3DVERTEXBUFFER_DESC){D3DFMT_VERTEXDATA,     D3DRTYPE_VERTEXBUFFER, buffer->resource.usage,
                                   buffer->resource.pool, buffer->size,          buffer->fvf};
    return D3D_OK;
}

static HRESULT WINAPI get_index_desc(void *self, D3DINDEXBUFFER_DESC *desc) {
    const D3d9Buffer *buffer = self;
    if (!desc) return REFUSE("GetDesc: pDesc is null");
    *desc = (D3DINDEXBUFFER_DESC){buffer->index_size == 2 ? D3DFMT_INDEX16 : D3DFMT_INDEX32, D3DRTYPE_INDEXBUFFER,
                                  buffer->resource.usage, buffer->resource.pool, buffer->size};
    return D3D_OK;
}

#define BUFFER_METHODS(Interface) \
    RESOURCE_METHODS(Interface), METHOD(Interface, Lock, lock), METHOD(Interface, Unlock, unlock)
static IDirect3DVertexBuffer9Vtbl vertex_methods = {BUFFER_METHODS(IDirect3DVertexBuffer9),
                                                    METHOD(IDirect3DVertexBuffer9, GetDesc, get_vertex_desc)};
static IDirect3DIndexBuffer9Vtbl index_methods = {BUFFER_METHODS(IDirect3DIndexBuffer9),
                                                  METHOD(IDirect3DIndexBuffer9, GetDesc, get_index_desc)};
static const D3d9ObjectClass classes[] = {
    [D3DRTYPE_VERTEXBUFFER] = {&vertex_methods, {&IID_IDirect3DVertexBuffer9, &IID_IDirect3DResource9}, destroy},
    [D3DRTYPE_INDEXBUFFER] = {&index_methods, {&IID_IDirect3DIndexBuffer9, &IID_IDirect3DResource9}, destroy},
};

static HRESULT create(D3d9Device *device, D3DRESOURCETYPE type, UINT size, DWORD usage, D3DPOOL pool,
                      const HANDLE *shared, D3d9Buffer **result) {
    if (!result) return REFUSE("the pointer for the buffer is null");
    *result = NULL;
    HRESULT status = resource_check_pool(device, pool, usage, shared);
    if (FAILED(status)) return status;
    if (shared) return LOG_FAILURE(LOG_WARNING, D3DERR_NOTAVAILABLE, "the program's own memory cannot back a buffer");
    if (!size || pool == D3DPOOL_SCRATCH) return REFUSE("a buffer cannot be empty, or in D3DPOOL_SCRATCH");
    if (usage & (D3DUSAGE_RENDERTARGET | D3DUSAGE_DEPTHSTENCIL | D3DUSAGE_AUTOGENMIPMAP))
        return REFUSE("a buffer cannot have usage %s", api_name_of_d3d9_usage(usage).text);

    RenderBuffer *storage = size <= INT32_MAX ? render_buffer_create(device->renderer, size) : NULL;
    D3d9Buffer *buffer =
        storage ? resource_create(device, &classes[type], sizeof *buffer, type, pool, usage, size) : NULL;
    if (!buffer) {
        if (storage) render_buffer_release(storage);
        return out_of_memory("a buffer");
    }

    buffer->storage = storage;
    buffer->size = size;
    if (pool != D3DPOOL_DEFAULT || usage & D3DUSAGE_SOFTWAREPROCESSING ||
        device->creation.BehaviorFlags & D3DCREATE_SOFTWARE_VERTEXPROCESSING)
        pinned_start(buffer);
    *result = buffer;
    return D3D_OK;
}

static HRESULT WINAPI create_vertex_buffer(IDirect3DDevice9Ex *self, UINT size, DWORD usage, DWORD fvf, D3DPOOL pool,
                                           IDirect3DVertexBuffer9 **result, HANDLE *shared) {
    NAME_CALL("CreateVertexBuffer");
    ENTER_DEVICE(self);
    HRESULT status = create(device, D3DRTYPE_VERTEXBUFFER, size, usage, pool, shared, (D3d9Buffer **)result);
    if (SUCCEEDED(status)) (*(D3d9Buffer **)result)->fvf = fvf;
    return status;
}

static HRESULT WINAPI create_index_buffer(IDirect3DDevice9Ex *self, UINT size, DWORD usage, D3DFORMAT format,
                                          D3DPOOL pool, IDirect3DIndexBuffer9 **result, HANDLE *shared) {
    NAME_CALL("CreateIndexBuffer");
    ENTER_DEVICE(self);
    if (result) *result = NULL;
    if (format != D3DFMT_INDEX16 && format != D3DFMT_INDEX32)
        return REFUSE("the format is %s, not D3DFMT_INDEX16 or D3DFMT_INDEX32", api_name_of_d3d9_format(format).text);

    HRESULT status = create(device, D3DRTYPE_INDEXBUFFER, size, usage, pool, shared, (D3d9Buffer **)result);
    if (SUCCEEDED(status)) (*(D3d9Buffer **)result)->index_size = format == D3DFMT_INDEX16 ? 2 : 4;
    return status;
}

void buffer_add_methods(D3d9DeviceMethods *methods) {
    methods->CreateVertexBuffer = create_vertex_buffer;
    methods->CreateIndexBuffer = create_index_buffer;
}
