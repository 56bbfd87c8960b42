/* The header that the device and each of its COM objects start with. A pointer to an object is also a pointer to its
 * interface.
 *
 * An object has two counts. `references` is the COM reference count that the program sees; while it is not 0, the
 * object has a reference on its device. `holds` counts rhw's internal references, from bindings, views and command
 * lists. An object is destroyed when both are 0, and holds its device until then. */
#pragma once
#include "dxgi/object.h"
#include "render/probe.h"
#include <d3d11_4.h>

typedef struct D3d11Device D3d11Device;
typedef struct D3d11Object D3d11Object;

typedef struct {
    const void *vtable;
    const IID *interfaces[8]; /* The object's IIDs besides IUnknown, ending with a null. */
    /* Both functions may be null. clean_up frees what the object owns, and runs with the device locked. find_interface
     * serves QueryInterface for IIDs that are not in the list, and returns null for those it does not know. */
    void (*clean_up)(void *object);
    void *(*find_interface)(void *object, REFIID iid);
    /* Null, or returns the debugger's notes on the renderer's object, if there is one. */
    RenderNotes *(*find_notes)(void *object);
} D3d11ObjectClass;

/* A secondary COM interface of an object, such as a device's IDXGIDevice. It has a vtable of its own, and shares its
 * owner's reference count. */
typedef struct {
    const void *vtable;
    void *owner;
} D3d11Interface;

struct D3d11Object {
    const void *vtable;
    const D3d11ObjectClass *kind;
    D3d11Device *device;
    atomic_uint references, holds; /* While `references` is not 0, it adds 1 to `holds`. */
    PrivateData *private_data;
    D3d11Interface d3d10; /* See d3d10/d3d10.h. Its vtable is null if Direct3D 10 has no such object. */
};

/* The Direct3D 10 vtable of the device, and that of a kind of object or null. */
const void *d3d10_device_vtable(void);
const void *d3d10_vtable_of(const D3d11ObjectClass *kind);
/* Does QueryInterface for the IIDs of Direct3D 10. `*result` is null on entry. */
HRESULT d3d10_query_interface(D3d11Object *object, REFIID iid, void **result);

/* Allocates a zeroed object of `size` bytes, with one reference. Returns null when memory runs out. */
void *d3d11_create(D3d11Device *device, const D3d11ObjectClass *kind, size_t size);
void d3d11_destroy(D3d11Object *object);
/* Passes an object's debug name to the debugger, if there is one. */
void d3d11_keep_name(D3d11Object *object, const void *name, UINT size);

/* Ends a Create method. If `status` is a success and `result` is not null, the program gets the object. Otherwise the
 * object is released, and the result is the failure or S_FALSE. */
HRESULT d3d11_finish_creation(void *object, HRESULT status, void **result);

/* d3d11_hold adds an internal reference, and d3d11_drop removes one. Both accept any Direct3D 11 object, or null. */
static inline void d3d11_hold(void *object) {
    if (object) atomic_fetch_add_explicit(&((D3d11Object *)object)->holds, 1, memory_order_relaxed);
}

static inline void d3d11_drop(void *object) {
    if (object && UNLIKELY(--((D3d11Object *)object)->holds == 0)) d3d11_destroy(object);
}

/* Returns the object, or null if it belongs to another device. Windows lets a context bind such objects, and draws
 * treat them as unbound. */
static inline void *d3d11_unless_foreign(const D3d11Device *device, void *object) {
    return object && LIKELY(((D3d11Object *)object)->device == device) ? object : NULL;
}

/* Turns a COM reference into an internal one (a hold), for an object that rhw created for its own use. */
static inline void d3d11_adopt(void *object) {
    d3d11_hold(object);
    com_release(object);
}

/* Stores the object in a binding slot, moving the slot's internal reference to it. Returns whether the slot changed. */
static inline bool d3d11_bind(void *slot, void *object) {
    void *old = *(void **)slot;
    if (old == object) return false;
    d3d11_hold(object);
    *(void **)slot = object;
    d3d11_drop(old);
    return true;
}

HRESULT WINAPI d3d11_query_interface(D3d11Object *object, REFIID iid, void **result);
ULONG WINAPI d3d11_add_ref(D3d11Object *object);
ULONG WINAPI d3d11_release(D3d11Object *object);
void WINAPI d3d11_get_device(D3d11Object *object, void **result);
HRESULT WINAPI d3d11_set_private_data(D3d11Object *object, REFGUID tag, UINT size, const void *bytes);
HRESULT WINAPI d3d11_set_private_interface(D3d11Object *object, REFGUID tag, const IUnknown *value);
HRESULT WINAPI d3d11_get_private_data(D3d11Object *object, REFGUID tag, UINT *size, void *bytes);

#define OBJECT_METHODS(Interface) \
    METHOD(Interface, QueryInterface, d3d11_query_interface), METHOD(Interface, AddRef, d3d11_add_ref), \
        METHOD(Interface, Release, d3d11_release), METHOD(Interface, SetPrivateData, d3d11_set_private_data), \
        METHOD(Interface, SetPrivateDataInterface, d3d11_set_private_interface), \
        METHOD(Interface, GetPrivateData, d3d11_get_private_data)
#define CHILD_METHODS(Interface) OBJECT_METHODS(Interface), METHOD(Interface, GetDevice, d3d11_get_device)

HRESULT WINAPI d3d11_secondary_query_interface(D3d11Interface *secondary, REFIID iid, void **result);
ULONG WINAPI d3d11_secondary_add_ref(D3d11Interface *secondary);
ULONG WINAPI d3d11_secondary_release(D3d11Interface *secondary);
HRESULT WINAPI d3d11_secondary_set_private_data(D3d11Interface *secondary, REFGUID tag, UINT size, const void *bytes);
HRESULT WINAPI d3d11_secondary_set_private_interface(D3d11Interface *secondary, REFGUID tag, const IUnknown *value);
HRESULT WINAPI d3d11_secondary_get_private_data(D3d11Interface *secondary, REFGUID tag, UINT *size, void *bytes);

/* Serves the GetDevice and GetParent methods of an object's DXGI interfaces. */
HRESULT WINAPI d3d11_secondary_get_device(D3d11Interface *secondary, REFIID iid, void **result);

#define SECONDARY_METHODS(Interface) \
    METHOD(Interface, QueryInterface, d3d11_secondary_query_interface), \
        METHOD(Interface, AddRef, d3d11_secondary_add_ref), METHOD(Interface, Release, d3d11_secondary_release)
#define DXGI_SECONDARY_METHODS(Interface) \
    SECONDARY_METHODS(Interface), METHOD(Interface, SetPrivateData, d3d11_secondary_set_private_data), \
        METHOD(Interface, SetPrivateDataInterface, d3d11_secondary_set_private_interface), \
        METHOD(Interface, GetPrivateData, d3d11_secondary_get_private_data)
