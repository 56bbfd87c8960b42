/* Resources that several devices share, and IDXGIKeyedMutex.
 *
 * Each device has a resource of its own, and all of those lie in the same memory. Renderers know nothing of each other,
 * so a device finishes its work wherever Direct3D promises that another will see it: in ReleaseSync for a resource with
 * a keyed mutex, and in Flush and Present for any other. */
#include "d3d11/resources/resource.h"
#include "d3d11/sharing/handles.h"

struct SharedResource {
    SharedObject object;
    D3d11ResourceDesc desc;
    void *memory;

    /* The keyed mutex. */
    Mutex mutex; /* Guards the members below. */
    Condition released;
    const D3d11Resource *holder; /* The resource through which a device has acquired it, or null. */
    UINT64 key;
    bool is_abandoned; /* Its holder was destroyed. */
};

static bool has_keyed_mutex(const D3d11ResourceDesc *desc) {
    return desc->misc & D3D11_RESOURCE_MISC_SHARED_KEYEDMUTEX;
}

static bool has_nt_handles(const D3d11ResourceDesc *desc) { return desc->misc & D3D11_RESOURCE_MISC_SHARED_NTHANDLE; }

/* Makes the device's next draw forget what it knows of the contents of resources. */
static void expect_changes(D3d11Device *device) { device->render.dirty = RENDER_DIRTY_ALL; }

void d3d11_flush_shared(D3d11Device *device) {
    if (!device->flushed_resources) return;
    render_finish(device->renderer);
    expect_changes(device);
}

static bool may_acquire(const SharedResource *shared, UINT64 key) { return !shared->holder && shared->key == key; }

/* Returns S_OK, WAIT_TIMEOUT or WAIT_ABANDONED, or DXGI_ERROR_INVALID_CALL if the device already holds the mutex. */
static HRESULT wait_for_key(SharedResource *shared, const D3d11Resource *resource, UINT64 key, DWORD milliseconds) {
    if (shared->holder && shared->holder->object.device == resource->object.device) return DXGI_ERROR_INVALID_CALL;

    for (uint64_t start = clock_nanoseconds(); !shared->is_abandoned && !may_acquire(shared, key);) {
        uint64_t waited = milliseconds == INFINITE ? 0 : (clock_nanoseconds() - start) / 1000000;
        if (waited >= milliseconds) return WAIT_TIMEOUT;
        condition_wait_for(&shared->released, &shared->mutex, milliseconds - (uint32_t)waited);
    }
    if (shared->is_abandoned) return WAIT_ABANDONED;
    shared->holder = resource;
    return S_OK;
}

static HRESULT WINAPI acquire(D3d11Interface *secondary, UINT64 key, DWORD milliseconds) {
    const D3d11Resource *resource = secondary->owner;
    SharedResource *shared = resource->shared;
    mutex_lock(&shared->mutex);
    HRESULT status = wait_for_key(shared, resource, key, milliseconds);
    mutex_unlock(&shared->mutex);
    if (FAILED(status)) return INVALID_CALL("AcquireSync: the device already holds the mutex");

    LOCK_DEVICE(resource->object.device);
    expect_changes(resource->object.device);
    return status;
}

static HRESULT WINAPI release(D3d11Interface *secondary, UINT64 key) {
    D3d11Device *device = ((D3d11Object *)secondary->owner)->device;
    SharedResource *shared = ((D3d11Resource *)secondary->owner)->shared;
    LOCK_DEVICE(device);
    render_finish(device->renderer);

    mutex_lock(&shared->mutex);
    bool is_held = shared->holder && shared->holder->object.device == device;
    if (is_held) {
        shared->holder = NULL;
        shared->key = key;
        condition_wake_all(&shared->released);
    }
    mutex_unlock(&shared->mutex);
    return is_held ? d3d11_device_status(device) : INVALID_CALL("ReleaseSync: the device does not hold the mutex");
}

static const IDXGIKeyedMutexVtbl keyed_mutex_vtable = {
    DXGI_SECONDARY_METHODS(IDXGIKeyedMutex),
    METHOD(IDXGIKeyedMutex, GetParent, d3d11_secondary_get_device),
    METHOD(IDXGIKeyedMutex, GetDevice, d3d11_secondary_get_device),
    METHOD(IDXGIKeyedMutex, AcquireSync, acquire),
    METHOD(IDXGIKeyedMutex, ReleaseSync, release),
};

static void free_memory(SharedObject *shared) { memory_free_aligned(((SharedResource *)shared)->memory); }

static bool move_to_shared_memory(D3d11Resource *resource, void **memory) {
    if (resource->image) return render_image_share(resource->image, memory);
    if (resource->buffer) return render_buffer_share(resource->buffer, memory);

    if (*memory)
        memory_free_aligned(resource->constants);
    else
        *memory = resource->constants;
    resource->constants = *memory;
    return true;
}

bool d3d11_share(D3d11Resource *resource, SharedResource *shared) {
    if (shared) {
        shared_retain(&shared->object);
    } else {
        shared = shared_create(SHARED_RESOURCE, sizeof *shared, free_memory);
        if (!shared) return false;
        shared->desc = resource->desc;
    }

    resource->shared = shared;
    if (has_keyed_mutex(&shared->desc))
        resource->keyed_mutex = (D3d11Interface){&keyed_mutex_vtable, resource};
    else
        resource->object.device->flushed_resources++;
    return move_to_shared_memory(resource, &shared->memory);
}

void d3d11_stop_sharing(D3d11Resource *resource) {
    SharedResource *shared = resource->shared;
    D3d11Device *device = resource->object.device;
    render_finish(device->renderer);
    device->flushed_resources -= !has_keyed_mutex(&shared->desc);
    resource->constants = NULL;

    mutex_lock(&shared->mutex);
    if (shared->holder == resource) {
        shared->holder = NULL;
        shared->is_abandoned = true;
        condition_wake_all(&shared->released);
    }
    mutex_unlock(&shared->mutex);
    shared_release(&shared->object);
}

HRESULT WINAPI d3d11_get_shared_handle(D3d11Interface *secondary, HANDLE *handle) {
    const D3d11Resource *resource = secondary->owner;
    if (!handle) return INVALID_ARGUMENT("GetSharedHandle: pSharedHandle is null");
    if (has_nt_handles(&resource->desc))
        return INVALID_ARGUMENT("GetSharedHandle: D3D11_RESOURCE_MISC_SHARED_NTHANDLE needs CreateSharedHandle");
    *handle = resource->shared ? shared_legacy_handle(&resource->shared->object) : NULL;
    return S_OK;
}

HRESULT WINAPI d3d11_create_shared_handle(D3d11Interface *secondary, IGNORED const void *attributes,
                                          IGNORED DWORD access, const WCHAR *name, HANDLE *handle) {
    NAME_CALL("CreateSharedHandle");
    const D3d11Resource *resource = secondary->owner;
    if (!handle) return INVALID_ARGUMENT("pHandle is null");
    *handle = NULL;
    if (!has_nt_handles(&resource->desc))
        return INVALID_ARGUMENT("the resource lacks D3D11_RESOURCE_MISC_SHARED_NTHANDLE");
    return shared_create_nt_handle(&resource->shared->object, name, handle);
}

/* Gives the device a resource of its own for a shared one, and releases `shared`, which may be null. */
static HRESULT open_resource(const char *method, D3d11Device *device, SharedResource *shared, bool by_nt_handle,
                             REFIID iid, void **result) {
    BEGIN_CREATION(method, result);
    D3d11Resource *resource = NULL;
    HRESULT status = d3d11_device_status(device);
    if (SUCCEEDED(status) && (!shared || has_nt_handles(&shared->desc) != by_nt_handle))
        status = INVALID_ARGUMENT("no resource of this process is shared in that way");
    if (SUCCEEDED(status)) status = d3d11_open_resource(device, shared->desc, shared, result ? &resource : NULL);
    if (resource) status = com_query(resource, iid, result);

    com_release(resource);
    shared_release((SharedObject *)shared);
    return status;
}

static HRESULT WINAPI open_legacy_handle(D3d11Device *device, HANDLE handle, REFIID iid, void **result) {
    SharedResource *shared = shared_open_legacy_handle(handle, SHARED_RESOURCE);
    return open_resource("OpenSharedResource", device, shared, false, iid, result);
}

static HRESULT WINAPI open_nt_handle(D3d11Device *device, HANDLE handle, REFIID iid, void **result) {
    SharedResource *shared = shared_open_nt_handle(handle, SHARED_RESOURCE);
    return open_resource("OpenSharedResource1", device, shared, true, iid, result);
}

static HRESULT WINAPI open_name(D3d11Device *device, LPCWSTR name, IGNORED DWORD access, REFIID iid, void **result) {
    SharedResource *shared = shared_open_name(name, SHARED_RESOURCE);
    return open_resource("OpenSharedResourceByName", device, shared, true, iid, result);
}

void d3d11_add_resource_opening(D3d11DeviceMethods *methods) {
    SET_METHOD(methods, OpenSharedResource, open_legacy_handle);
    SET_METHOD(methods, OpenSharedResource1, open_nt_handle);
    SET_METHOD(methods, OpenSharedResourceByName, open_name);
}
