/* The tables of handles that handles.h explains. */
#include "d3d8/handles.h"

enum { FIRST_HANDLE = 3 };

typedef struct {
    D3d9Object *object; /* Null if the handle is free. */
    size_t next_free;   /* Of a free handle: the value that the table's `first_free` takes when it is used again. */
} HandleEntry;

typedef struct {
    ARRAY_OF(HandleEntry) entries;
    size_t first_free; /* The index of a free entry, or the count of entries if none is free. */
} HandleTable;

typedef struct {
    D3d9Object object;
    HandleTable tables[HANDLE_KINDS];
} DeviceHandles;

static void destroy(D3d9Object *object) {
    DeviceHandles *handles = (DeviceHandles *)object;
    for (HandleTable *table = handles->tables; table < handles->tables + HANDLE_KINDS; table++) {
        for (size_t i = 0; i < table->entries.count; i++) object_drop(table->entries.items[i].object);
        ARRAY_FREE(table->entries);
    }
    memory_free(handles);
}

bool d3d8_create_handles(D3d9Device *device) {
    static const D3d9ObjectClass kind = {.destroy = destroy};
    device->direct3d8_handles = object_create(device, &kind, sizeof(DeviceHandles));
    if (device->direct3d8_handles) object_adopt(device->direct3d8_handles);
    return device->direct3d8_handles;
}

static HandleTable *table_of(const D3d9Device *device, HandleKind kind) {
    return &((DeviceHandles *)device->direct3d8_handles)->tables[kind];
}

static size_t index_of(DWORD handle) { return (handle - FIRST_HANDLE) / 2; }

HRESULT d3d8_add_handle(D3d9Device *device, HandleKind kind, void *object, DWORD *handle) {
    HandleTable *table = table_of(device, kind);
    size_t index = table->first_free;
    if (index == table->entries.count && !ARRAY_PUSH(table->entries, (HandleEntry){NULL, index + 1})) {
        object_release(object);
        return out_of_memory("a handle");
    }

    object_adopt(object);
    table->entries.items[index].object = object;
    table->first_free = table->entries.items[index].next_free;
    *handle = (DWORD)(FIRST_HANDLE + 2 * index);
    return D3D_OK;
}

void *d3d8_find_handle(const D3d9Device *device, HandleKind kind, DWORD handle) {
    const HandleTable *table = table_of(device, kind);
    return handle & 1 && index_of(handle) < table->entries.count ? table->entries.items[index_of(handle)].object : NULL;
}

bool d3d8_remove_handle(D3d9Device *device, HandleKind kind, DWORD handle) {
    HandleTable *table = table_of(device, kind);
    void *object = d3d8_find_handle(device, kind, handle);
    if (!object) return false;

    table->entries.items[index_of(handle)] = (HandleEntry){NULL, table->first_free};
    table->first_free = index_of(handle);
    object_drop(object);
    return true;
}
