/* The IUnknown and IDXGIObject methods that the factory, the adapter and the output share. */
#include "dxgi/object.h"
#include "base/memory.h"

HRESULT dxgi_create(const DxgiObject *start, size_t size, REFIID iid, void **result) {
    if (!result) return INVALID_CALL("there is nowhere to put a DXGI object");
    *result = NULL;

    DxgiObject *object = memory_zeroed(1, size);
    if (!object) return out_of_memory("a DXGI object");

    *object = (DxgiObject){start->vtable, start->interfaces, 1, com_retain(start->parent), NULL, start->clean_up};
    HRESULT status = dxgi_query_interface(object, iid, result);
    dxgi_release(object);
    return status;
}

HRESULT WINAPI dxgi_query_interface(DxgiObject *object, REFIID iid, void **result) {
    return com_find_interface(object, object->interfaces, iid, result);
}

ULONG WINAPI dxgi_add_ref(DxgiObject *object) { return ++object->references; }

ULONG WINAPI dxgi_release(DxgiObject *object) {
    ULONG references = --object->references;
    if (references) return references;

    if (object->clean_up) object->clean_up(object);
    com_free_private_data(&object->private_data);
    com_release(object->parent);
    memory_free(object);
    return 0;
}

HRESULT WINAPI dxgi_set_private_data(DxgiObject *object, REFGUID tag, UINT size, const void *bytes) {
    return com_set_private_data(&object->private_data, tag, size, bytes);
}

HRESULT WINAPI dxgi_set_private_interface(DxgiObject *object, REFGUID tag, const IUnknown *value) {
    return com_set_private_interface(&object->private_data, tag, value);
}

HRESULT WINAPI dxgi_get_private_data(DxgiObject *object, REFGUID tag, UINT *size, void *bytes) {
    return com_get_private_data(&object->private_data, tag, size, bytes);
}

HRESULT WINAPI dxgi_get_parent(DxgiObject *object, REFIID iid, void **result) {
    if (!result) return INVALID_ARGUMENT("GetParent: ppParent is null");
    *result = NULL;
    return object->parent ? com_query(object->parent, iid, result) : E_NOINTERFACE;
}
