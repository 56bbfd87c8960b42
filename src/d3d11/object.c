/* IUnknown and ID3D11DeviceChild for every object. An object's secondary interfaces forward these calls to it. */
#include "d3d11/debug/debug_layer.h"
#include <assert.h>

void *d3d11_create(D3d11Device *device, const D3d11ObjectClass *kind, size_t size) {
    D3d11Object *object = memory_zeroed(1, size);
    if (!object) return NULL;
    *object = (D3d11Object){kind->vtable, kind, device, 1, 1, NULL, {d3d10_vtable_of(kind), object}};
    if (device->debug_layer && !debug_layer_add_object(device->debug_layer, object)) {
        memory_free(object);
        return NULL;
    }
    d3d11_hold(com_retain(device));
    return object;
}

HRESULT d3d11_finish_creation(void *object, HRESULT status, void **result) {
    if (SUCCEEDED(status) && result) {
        *result = object;
        return S_OK;
    }
    com_release(object);
    return FAILED(status) ? status : S_FALSE;
}

void d3d11_destroy(D3d11Object *object) {
    D3d11Device *device = object->device;
    if (object == &device->object) {
        d3d11_destroy_device(device);
        return;
    }
    assert(object->holds == 0);
    if (device->debug_layer) debug_layer_remove_object(device->debug_layer, object);
    com_free_private_data(&object->private_data);
    if (object->kind->clean_up) {
        LOCK_DEVICE(device);
        object->kind->clean_up(object);
    }

    memory_free(object);
    d3d11_drop(device);
}

HRESULT WINAPI d3d11_query_interface(D3d11Object *object, REFIID iid, void **result) {
    HRESULT status = com_find_interface(object, object->kind->interfaces, iid, result);
    if (status != E_NOINTERFACE || !iid) return status;
    if (object->kind->find_interface) *result = com_retain(object->kind->find_interface(object, iid));
    return *result ? S_OK : d3d10_query_interface(object, iid, result);
}

ULONG WINAPI d3d11_add_ref(D3d11Object *object) {
    ULONG references = ++object->references;
    if (references == 1) {
        d3d11_hold(object);
        com_retain(object->device);
    }
    return references;
}

ULONG WINAPI d3d11_release(D3d11Object *object) {
    D3d11Device *device = object->device;

    unsigned references = com_decrement_unless_zero(&object->references);
    if (!references) return 0;
    if (references > 1) return references - 1;

    if (object == &device->object) {
        d3d11_close_device(device);
        return 0;
    }

    d3d11_drop(object);
    com_release(device);
    return 0;
}

void WINAPI d3d11_get_device(D3d11Object *object, void **result) {
    if (result) *result = com_retain(object->device);
}

HRESULT WINAPI d3d11_set_private_data(D3d11Object *object, REFGUID tag, UINT size, const void *bytes) {
    if (tag && IsEqualGUID(tag, &WKPDID_D3DDebugObjectName)) d3d11_keep_name(object, bytes, size);
    return com_set_private_data(&object->private_data, tag, size, bytes);
}

HRESULT WINAPI d3d11_set_private_interface(D3d11Object *object, REFGUID tag, const IUnknown *value) {
    return com_set_private_interface(&object->private_data, tag, value);
}

HRESULT WINAPI d3d11_get_private_data(D3d11Object *object, REFGUID tag, UINT *size, void *bytes) {
    return com_get_private_data(&object->private_data, tag, size, bytes);
}

HRESULT WINAPI d3d11_secondary_query_interface(D3d11Interface *secondary, REFIID iid, void **result) {
    return d3d11_query_interface(secondary->owner, iid, result);
}

ULONG WINAPI d3d11_secondary_add_ref(D3d11Interface *secondary) { return d3d11_add_ref(secondary->owner); }
ULONG WINAPI d3d11_secondary_release(D3d11Interface *secondary) { return d3d11_release(secondary->owner); }

HRESULT WINAPI d3d11_secondary_set_private_data(D3d11Interface *secondary, REFGUID tag, UINT size, const void *bytes) {
    return d3d11_set_private_data(secondary->owner, tag, size, bytes);
}

HRESULT WINAPI d3d11_secondary_set_private_interface(D3d11Interface *secondary, REFGUID tag, const IUnknown *value) {
    return d3d11_set_private_interface(secondary->owner, tag, value);
}

HRESULT WINAPI d3d11_secondary_get_private_data(D3d11Interface *secondary, REFGUID tag, UINT *size, void *bytes) {
    return d3d11_get_private_data(secondary->owner, tag, size, bytes);
}

HRESULT WINAPI d3d11_secondary_get_device(D3d11Interface *secondary, REFIID iid, void **result) {
    return com_query(((D3d11Object *)secondary->owner)->device, iid, result);
}
