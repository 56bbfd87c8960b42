/* The header that every COM object of a Direct3D 9 device starts with. A pointer to an object is also a pointer to its
 * interface.
 *
 * An object has two counts. `references` is the COM reference count that the program sees; while it is not 0, the
 * object has a reference on its device. `holds` counts rhw's internal references, from bindings and state blocks. An
 * object is destroyed when both are 0. */
#pragma once
#include "base/com.h"
#include "format/api_names.h"
#include <d3d9.h>
#include <stdatomic.h>

typedef struct D3d9Device D3d9Device;
typedef struct D3d9Object D3d9Object;

typedef struct {
    const void *vtable;
    const IID *interfaces[4]; /* The object's IIDs besides IUnknown, ending with a null. */
    /* Frees the object and all that it owns. Runs with the device locked. */
    void (*destroy)(D3d9Object *object);
} D3d9ObjectClass;

/* The second member of every object of Direct3D 9, the device and the factory included: the vtable of its Direct3D 8
 * interface, which d3d8/object.h explains. It is null until a program is given that interface. */
typedef const void *_Atomic D3d8Vtable;

struct D3d9Object {
    const void *vtable;
    D3d8Vtable vtable8;
    const D3d9ObjectClass *kind;
    D3d9Device *device;
    /* The object whose counts apply: the texture for one of its levels, and otherwise the object itself. */
    D3d9Object *owner;
    atomic_uint references;
    uint32_t holds;    /* Internal references, plus 1 while `references` is not 0. */
    bool blocks_reset; /* Reset fails while the program has a reference to the object. */
};

/* Allocates a zeroed object of `size` bytes, with one reference. Its class's `destroy` must pass it to memory_free.
 * Returns null when memory runs out. */
void *object_create(D3d9Device *device, const D3d9ObjectClass *kind, size_t size);

/* Exchanges a new object's one reference for an internal reference, for an object that rhw made for itself. */
void object_adopt(D3d9Object *object);

/* Makes Reset fail for as long as the program has references to the object. It must have one now. */
void object_block_reset(D3d9Object *object);

HRESULT WINAPI object_query_interface(void *self, REFIID iid, void **result);
ULONG WINAPI object_add_ref(void *self);
ULONG WINAPI object_release(void *self);
HRESULT WINAPI object_get_device(void *self, IDirect3DDevice9 **result);

#define OBJECT_METHODS(Interface) \
    METHOD(Interface, QueryInterface, object_query_interface), METHOD(Interface, AddRef, object_add_ref), \
        METHOD(Interface, Release, object_release), METHOD(Interface, GetDevice, object_get_device)

/* object_hold adds an internal reference, and object_drop removes one. Both accept any Direct3D 9 object, or null. */
static inline void object_hold(void *object) {
    if (object) ((D3d9Object *)object)->owner->holds++;
}

static inline void object_drop(void *object) {
    if (!object) return;
    D3d9Object *owner = ((D3d9Object *)object)->owner;
    if (UNLIKELY(--owner->holds == 0)) owner->kind->destroy(owner);
}

/* Adds a reference for the program, as a Get method must, and returns the object. */
static inline void *object_share(void *object) {
    if (object) object_add_ref(object);
    return object;
}

/* Logs why a call is refused, and evaluates to D3DERR_INVALIDCALL. Start the message with the method's name, unless the
 * method has used NAME_CALL. */
#define REFUSE(...) LOG_FAILURE(object_refusal_level(), D3DERR_INVALIDCALL, __VA_ARGS__)
/* Evaluates to D3DERR_INVALIDCALL, and logs the message only as information. It is for a failure that merely answers a
 * question, as at the end of an enumeration. */
#define DECLINE(...) LOG_FAILURE(LOG_INFO, D3DERR_INVALIDCALL, __VA_ARGS__)

/* Names the current method for the log, as NAME_CALL does, and records its caller. It is for methods that D3DX tries
 * before falling back on another way: a refusal is a warning if the program made the call, and information if a d3dx9
 * DLL did. */
#define NAME_TRIED_CALL(method) NAME_CALL(method, .caller = __builtin_return_address(0))
LogLevel object_refusal_level(void);

/* Whether the object, which may be null, belongs to another device. */
static inline bool object_is_foreign(const D3d9Device *device, const void *object) {
    return object && UNLIKELY(((const D3d9Object *)object)->device != device);
}
