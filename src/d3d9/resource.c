/* IDirect3DResource9: pools, priorities and private data. */
#include "d3d9/device.h"

struct PrivateData {
    PrivateData *next;
    GUID tag;
    IUnknown *unknown; /* If set, `bytes` holds this pointer. */
    DWORD size;
    uint8_t bytes[];
};

void *resource_create(Device *device, const ObjectClass *kind, size_t size, D3DRESOURCETYPE type, D3DPOOL pool,
                      DWORD usage, uint64_t bytes) {
    Resource *resource = object_create(device, kind, size);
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

static void free_private_data(PrivateData **link) {
    PrivateData *data = *link;
    *link = data->next;
    if (data->unknown) data->unknown->lpVtbl->Release(data->unknown);
    memory_free(data);
}

void resource_clean_up(Resource *resource) {
    resource->object.device->video_bytes -= resource->video_bytes;
    while (resource->private_data) free_private_data(&resource->private_data);
}

HRESULT resource_check_pool(const Device *device, D3DPOOL pool, DWORD usage, const HANDLE *shared) {
    if (shared && !device->is_ex) {
        log_warning("only a Direct3D 9Ex device takes a shared handle");
        return E_NOTIMPL;
    }
    if (shared && pool == D3DPOOL_DEFAULT) {
        log_error("sharing resources between devices is not supported");
        return D3DERR_NOTAVAILABLE;
    }
    if ((UINT)pool > D3DPOOL_SCRATCH) return REFUSE("there is no pool %u", pool);
    if (pool == D3DPOOL_MANAGED && device->is_ex) return REFUSE("Direct3D 9Ex has no managed pool");
    if (usage & D3DUSAGE_DYNAMIC && (pool == D3DPOOL_MANAGED || pool == D3DPOOL_SCRATCH))
        return REFUSE("a dynamic resource cannot be in the managed or the scratch pool");
    return D3D_OK;
}

static PrivateData **find_private_data(Resource *resource, REFGUID tag) {
    PrivateData **link = &resource->private_data;
    while (*link && !IsEqualGUID(&(*link)->tag, tag)) link = &(*link)->next;
    return link;
}

HRESULT WINAPI resource_set_private_data(void *self, REFGUID tag, const void *bytes, DWORD size, DWORD flags) {
    Resource *resource = self;
    LOCK_DEVICE(resource->object.device);
    NEED(tag);
    NEED(bytes || !size);
    IUnknown *unknown = flags & D3DSPD_IUNKNOWN ? (IUnknown *)bytes : NULL;
    if (flags & D3DSPD_IUNKNOWN && size != sizeof(IUnknown *))
        return REFUSE("SetPrivateData: an interface must be given the size of a pointer");
    PrivateData *data = size <= INT32_MAX ? memory_allocate(sizeof *data + size) : NULL;
    if (!data) return out_of_memory("private data");
    *data = (PrivateData){.tag = *tag, .unknown = unknown, .size = size};
    if (size) memcpy(data->bytes, unknown ? (const void *)&unknown : bytes, size);
    if (unknown) unknown->lpVtbl->AddRef(unknown);
    PrivateData **link = find_private_data(resource, tag);
    data->next = *link;
    *link = data;
    if (data->next) free_private_data(&data->next);
    return D3D_OK;
}

HRESULT WINAPI resource_get_private_data(void *self, REFGUID tag, void *bytes, DWORD *size) {
    Resource *resource = self;
    LOCK_DEVICE(resource->object.device);
    NEED(tag);
    const PrivateData *data = *find_private_data(resource, tag);
    if (!data) return D3DERR_NOTFOUND;
    NEED(size);
    DWORD room = *size;
    *size = data->size;
    if (!bytes) return D3D_OK;
    if (room < data->size) return D3DERR_MOREDATA;
    memcpy(bytes, data->bytes, data->size);
    if (data->unknown) data->unknown->lpVtbl->AddRef(data->unknown);
    return D3D_OK;
}

HRESULT WINAPI resource_free_private_data(void *self, REFGUID tag) {
    Resource *resource = self;
    LOCK_DEVICE(resource->object.device);
    NEED(tag);
    PrivateData **link = find_private_data(resource, tag);
    if (!*link) return D3DERR_NOTFOUND;
    free_private_data(link);
    return D3D_OK;
}

DWORD WINAPI resource_set_priority(void *self, DWORD priority) {
    Resource *resource = self;
    LOCK_DEVICE(resource->object.device);
    DWORD previous = resource->priority;
    D3DPOOL evictable = resource->object.device->is_ex ? D3DPOOL_DEFAULT : D3DPOOL_MANAGED;
    if (resource->pool == evictable && resource->object.owner == self) resource->priority = priority;
    return previous;
}

DWORD WINAPI resource_get_priority(void *self) {
    Resource *resource = self;
    LOCK_DEVICE(resource->object.device);
    return resource->priority;
}

/* There is no video memory to load it into. */
void WINAPI resource_preload(void *self) { (void)self; }

D3DRESOURCETYPE WINAPI resource_get_type(void *self) { return ((Resource *)self)->type; }
