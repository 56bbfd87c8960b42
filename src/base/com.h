/* The COM layer of every front end: filling vtables, IUnknown, and the private data that programs hang on objects.
 *
 * A COM object here is a struct that starts with its vtable's address, so a pointer to it is also a pointer to its
 * interface. Most objects have one reference count, and get IUnknown from DEFINE_UNKNOWN. The objects of a Direct3D
 * device have a second count for bindings, whose rules differ between the APIs: see d3d9/object.h and d3d11/object.h.
 */
#pragma once
#define CONST_VTABLE
#include "base/log.h"
#include <windows.h>
#include <unknwn.h>
#include <stdatomic.h>

/* Fills one slot of a vtable: METHOD in an initializer, and SET_METHOD through a pointer. A method may take rhw's own
 * object where the interface has a COM pointer, so that one function can serve several interfaces. The compiler still
 * checks the rest of the signature: the number of parameters, which of them are pointers, and the type or width of
 * each other parameter and of the result. A function with the interface's exact signature needs neither macro. */
#define METHOD(Interface, name, function) .name = (__typeof__(((Interface##Vtbl *)0)->name))(function)
#define SET_METHOD(vtable, name, function) ((vtable)->name = (__typeof__((vtable)->name))(function))

/* Calls a method of any COM object. */
#define CALL(object, method, ...) (object)->lpVtbl->method(object, ##__VA_ARGS__)

/* Marks a parameter that a method does not use. */
#define IGNORED __attribute__((unused))

/* Whether the IID, which may be null, is in a list that ends with a null. */
bool com_is_among(const IID *const *interfaces, REFIID iid);
/* Implements QueryInterface for any object. `interfaces` lists its IIDs besides IUnknown's, and ends with a null. */
HRESULT com_find_interface(void *self, const IID *const *interfaces, REFIID iid, void **result);

static inline HRESULT com_query(void *object, REFIID iid, void **result) {
    return ((IUnknown *)object)->lpVtbl->QueryInterface(object, iid, result);
}

/* AddRef and Release for any COM object. Both do nothing when given null. */
static inline void *com_retain(void *object) {
    if (object) ((IUnknown *)object)->lpVtbl->AddRef(object);
    return object;
}

static inline void com_release(void *object) {
    if (object) ((IUnknown *)object)->lpVtbl->Release(object);
}

/* Takes one from a reference count unless it is 0, and returns the count from before. Programs release bound objects
 * and back buffers once too often, and Windows lets them. */
static inline unsigned com_decrement_unless_zero(atomic_uint *count) {
    unsigned before = atomic_load(count);
    while (before && !atomic_compare_exchange_weak(count, &before, before - 1)) continue;
    return before;
}

/* Defines IUnknown's methods for a Type that starts with its Interface and has `atomic_uint references`. `destroy`
 * frees it. The object also answers to the IIDs whose addresses follow. */
#define DEFINE_UNKNOWN(prefix, Interface, Type, destroy, ...) \
    static ULONG WINAPI prefix##_add_ref(Interface *self) { return ++((Type *)self)->references; } \
    static ULONG WINAPI prefix##_release(Interface *self) { \
        ULONG left = --((Type *)self)->references; \
        if (!left) destroy((Type *)self); \
        return left; \
    } \
    static HRESULT WINAPI prefix##_query(Interface *self, REFIID iid, void **result) { \
        return com_find_interface(self, (const IID *const[]){__VA_ARGS__, NULL}, iid, result); \
    }
#define UNKNOWN_METHODS(prefix) \
    .QueryInterface = prefix##_query, .AddRef = prefix##_add_ref, .Release = prefix##_release

/* Logs that there is no memory for `what`, and returns E_OUTOFMEMORY. */
HRESULT out_of_memory(const char *what);

/* An object's list of private data, which is empty when null. Any thread may use it. The functions below behave as
 * IDXGIObject's methods of the same names do, and return DXGI's error codes. */
typedef struct PrivateData PrivateData;

/* Stores a copy of `bytes` under `tag`. Null `bytes` removes the entry, and gives S_FALSE if there was none. */
HRESULT com_set_private_data(PrivateData **list, REFGUID tag, UINT size, const void *bytes);
HRESULT com_set_private_interface(PrivateData **list, REFGUID tag, const IUnknown *object);
HRESULT com_get_private_data(PrivateData **list, REFGUID tag, UINT *size, void *bytes);
void com_free_private_data(PrivateData **list);
