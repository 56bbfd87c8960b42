/* Reference counting and IUnknown for every object of a device. object.h explains the two counts. */
#include "d3d9/device.h"
#include "d3d9/display/system.h"
#include <assert.h>

void *object_create(D3d9Device *device, const D3d9ObjectClass *kind, size_t size) {
    D3d9Object *object = memory_zeroed(1, size);
    if (!object) return NULL;

    *object = (D3d9Object){.vtable = kind->vtable, .kind = kind, .device = device, .owner = object, .holds = 1};
    atomic_init(&object->references, 1);
    device_add_ref(device);
    return object;
}

void object_adopt(D3d9Object *object) {
    object_hold(object);
    object_release(object);
}

void object_block_reset(D3d9Object *object) {
    assert(object->references > 0 && !object->blocks_reset);
    object->blocks_reset = true;
    object->device->reset_blockers++;
}

HRESULT WINAPI object_query_interface(void *self, REFIID iid, void **result) {
    return com_find_interface(self, ((D3d9Object *)self)->kind->interfaces, iid, result);
}

ULONG WINAPI object_add_ref(void *self) {
    D3d9Object *object = ((D3d9Object *)self)->owner;
    ULONG references = atomic_fetch_add(&object->references, 1) + 1;
    if (references > 1) return references;

    ENTER_DEVICE(object->device);
    device_add_ref(device);
    device->reset_blockers += object->blocks_reset;
    object_hold(object);
    return references;
}

static void drop_references(D3d9Object *object) {
    ENTER_DEVICE(object->device);
    assert(!object->blocks_reset || device->reset_blockers > 0);
    device->reset_blockers -= object->blocks_reset;
    object_drop(object);
}

ULONG WINAPI object_release(void *self) {
    D3d9Object *object = ((D3d9Object *)self)->owner;
    D3d9Device *device = object->device;

    unsigned references = com_decrement_unless_zero(&object->references);
    if (!references) return 0;
    if (references > 1) return references - 1;

    drop_references(object);
    device_release(device);
    return 0;
}

HRESULT WINAPI object_get_device(void *self, IDirect3DDevice9 **result) {
    if (!result) return REFUSE("GetDevice: ppDevice is null");
    D3d9Device *device = ((D3d9Object *)self)->device;
    device_add_ref(device);
    *result = (IDirect3DDevice9 *)device;
    return D3D_OK;
}

LogLevel object_refusal_level(void) {
    const void *caller = log_current_call().caller;
    return caller && system_is_in_d3dx(caller) ? LOG_INFO : LOG_WARNING;
}
