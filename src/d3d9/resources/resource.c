/* The methods of IDirect3DResource9, and the rules for pools, which all resources share. */
#include "d3d9/device.h"
#include <d3dcommon.h>

void *resource_create(D3d9Device *device, const D3d9ObjectClass *kind, size_t size, D3DRESOURCETYPE type, D3DPOOL pool,
                      DWORD usage, uint64_t bytes) {
    D3d9Resource *resource = object_create(device, kind, size);
    if (!resource) return NULL;

    resource->type = type;
    resource->pool = pool;
    resource->usage = usage;
    if (pool == D3DPOOL_DEFAULT) {
        object_block_reset(&resource->object);
        resource->video_bytes = bytes;
        device->video_bytes += bytes;
    }
    return resource;
}

void resource_clean_up(D3d9Resource *resource) {
    resource->object.device->video_bytes -= resource->video_bytes;
    com_free_private_data(&resource->private_data);
}

HRESULT resource_check_pool(const D3d9Device *device, D3DPOOL pool, DWORD usage, const HANDLE *shared) {
    if (shared && !device->is_ex)
        return LOG_FAILURE(LOG_WARNING, E_NOTIMPL, "only a Direct3D 9Ex device takes pSharedHandle");
    if (shared && pool == D3DPOOL_DEFAULT)
        return LOG_FAILURE(LOG_ERROR, D3DERR_NOTAVAILABLE, "sharing resources between devices is not supported");
    if ((UINT)pool > D3DPOOL_SCRATCH) return REFUSE("%u is no D3DPOOL", pool);
    if (pool == D3DPOOL_MANAGED && device->is_ex) return REFUSE("Direct3D 9Ex has no D3DPOOL_MANAGED");
    if (usage & D3DUSAGE_DYNAMIC && (pool == D3DPOOL_MANAGED || pool == D3DPOOL_SCRATCH))
        return REFUSE("a resource in %s cannot have D3DUSAGE_DYNAMIC", api_name_of_d3d9_pool(pool).text);
    return D3D_OK;
}

/* Returns the debugger's notes on the resource's buffer or image, or null if it has none of its own. */
static RenderNotes *find_notes(const D3d9Resource *resource) {
    if (resource->type == D3DRTYPE_VERTEXBUFFER || resource->type == D3DRTYPE_INDEXBUFFER)
        return render_buffer_notes(((const D3d9Buffer *)resource)->storage);

    const D3d9Surface *surface = (const D3d9Surface *)resource;
    bool is_surface = resource->type == D3DRTYPE_SURFACE || resource->type == D3DRTYPE_VOLUME;
    const RenderImage *image = !is_surface        ? ((const D3d9Texture *)resource)->image
                               : surface->texture ? NULL
                                                  : surface->view.image;
    return image ? render_image_notes(image) : NULL;
}

HRESULT WINAPI resource_set_private_data(void *self, REFGUID tag, const void *bytes, DWORD size, DWORD flags) {
    PrivateData **list = &((D3d9Resource *)self)->private_data;
    if (!tag) return REFUSE("SetPrivateData: refguid is null");
    if (!bytes && size) return REFUSE("SetPrivateData: pData is null");

    const Inspector *inspector = ((D3d9Resource *)self)->object.device->inspector;
    bool is_name = inspector && !(flags & D3DSPD_IUNKNOWN) && IsEqualGUID(tag, &WKPDID_D3DDebugObjectName);
    if (is_name && find_notes(self)) inspect_keep_name(inspector, find_notes(self), bytes, size);
    if (!(flags & D3DSPD_IUNKNOWN)) return com_set_private_data(list, tag, size, bytes ? bytes : "");
    if (size != sizeof(IUnknown *)) return REFUSE("SetPrivateData: an interface must be given the size of a pointer");
    return com_set_private_interface(list, tag, bytes);
}

HRESULT WINAPI resource_get_private_data(void *self, REFGUID tag, void *bytes, DWORD *size) {
    if (!tag) return REFUSE("GetPrivateData: refguid is null");
    UINT room = size ? *size : 0;

    HRESULT status = com_get_private_data(&((D3d9Resource *)self)->private_data, tag, &room, size ? bytes : NULL);
    if (status == DXGI_ERROR_NOT_FOUND) return D3DERR_NOTFOUND;
    if (!size) return REFUSE("GetPrivateData: pSizeOfData is null");
    *size = room;
    return status == DXGI_ERROR_MORE_DATA ? D3DERR_MOREDATA : D3D_OK;
}

HRESULT WINAPI resource_free_private_data(void *self, REFGUID tag) {
    if (!tag) return REFUSE("FreePrivateData: refguid is null");
    return com_set_private_data(&((D3d9Resource *)self)->private_data, tag, 0, NULL) == S_OK ? D3D_OK : D3DERR_NOTFOUND;
}

DWORD WINAPI resource_set_priority(void *self, DWORD priority) {
    D3d9Resource *resource = self;
    LOCK_DEVICE(resource->object.device);
    DWORD previous = resource->priority;
    D3DPOOL evictable = resource->object.device->is_ex ? D3DPOOL_DEFAULT : D3DPOOL_MANAGED;
    if (resource->pool == evictable && resource->object.owner == self) resource->priority = priority;
    return previous;
}

DWORD WINAPI resource_get_priority(void *self) {
    D3d9Resource *resource = self;
    LOCK_DEVICE(resource->object.device);
    return resource->priority;
}

/* PreLoad does nothing, since there is no video memory to load a resource into. */
void WINAPI resource_preload(void *self) { (void)self; }

D3DRESOURCETYPE WINAPI resource_get_type(void *self) { return ((D3d9Resource *)self)->type; }
