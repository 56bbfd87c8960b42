/* What every COM object of a device starts with. A pointer to an object is also a pointer to its interface.
 *
 * An object has two counts. References are the program's, and while there are any the object references its device.
 * Holds are rhw's own, from bindings and state blocks, and the program never sees them. It dies when both are 0. */
#pragma once
#include "base/com.h"
#include "format/api_names.h"
#include <d3d9.h>
#include <stdatomic.h>

typedef struct D3d9Device D3d9Device;
typedef struct D3d9Object D3d9Object;

typedef struct {
    const void *vtable;
    const IID *interfaces[4]; /* Besides IUnknown. The last is null. */
    /* Frees the object and all that it owns. Runs with the device locked. */
    void (*destroy)(D3d9Object *object);
} D3d9ObjectClass;

struct D3d9Object {
    const void *vtable;
    const D3d9ObjectClass *kind;
    D3d9Device *device;
    D3d9Object *owner; /* Whose counts stand for this object's: itself, or the texture that it is a level of. */
    atomic_uint references;
    uint32_t holds;    /* All the references together count as one. */
    bool blocks_reset; /* While it has references. */
};

/* A zeroed object of `size` bytes, which go to memory_free, with one reference. Null when memory runs out. */
void *object_create(D3d9Device *device, const D3d9ObjectClass *kind, size_t size);

/* Turns the only reference into a hold, for an object that rhw made for itself. */
void object_adopt(D3d9Object *object);
/* From now on, Reset fails while the object, which has a reference, has any. */
void object_block_reset(D3d9Object *object);

HRESULT WINAPI object_query_interface(void *self, REFIID iid, void **result);
ULONG WINAPI object_add_ref(void *self);
ULONG WINAPI object_release(void *self);
HRESULT WINAPI object_get_device(void *self, IDirect3DDevice9 **result);

#define OBJECT_METHODS(Interface) \
    METHOD(Interface, QueryInterface, object_query_interface), METHOD(Interface, AddRef, object_add_ref), \
        METHOD(Interface, Release, object_release), METHOD(Interface, GetDevice, object_get_device)

/* These three take any object, or null. */
static inline void object_hold(void *object) {
    if (object) ((D3d9Object *)object)->owner->holds++;
}

static inline void object_drop(void *object) {
    if (!object) return;
    D3d9Object *owner = ((D3d9Object *)object)->owner;
    if (UNLIKELY(--owner->holds == 0)) owner->kind->destroy(owner);
}

/* Returns the object with a new reference, for the program. */
static inline void *object_share(void *object) {
    if (object) object_add_ref(object);
    return object;
}

/* Logs why a call is refused, and gives the result that goes with it. A message starts with the method's name, unless
 * NAME_CALL has given that. */
#define REFUSE(...) LOG_FAILURE(object_refusal_level(), D3DERR_INVALIDCALL, __VA_ARGS__)
/* The same where the refusal answers a question, as at the end of an enumeration. That is no mistake. */
#define DECLINE(...) LOG_FAILURE(LOG_INFO, D3DERR_INVALIDCALL, __VA_ARGS__)

/* Names a call that D3DX tries in the knowledge that it may fail, and then does in another way. Its refusal is a
 * warning only if the program itself made it. */
#define NAME_TRIED_CALL(method) NAME_CALL(method, .caller = __builtin_return_address(0))
LogLevel object_refusal_level(void);

/* Whether the object, which may be null, belongs to another device. */
static inline bool object_is_foreign(const D3d9Device *device, const void *object) {
    return object && UNLIKELY(((const D3d9Object *)object)->device != device);
}
