/* What the COM front ends share: QueryInterface, and the private data that programs hang on objects. */
#pragma once
#define CONST_VTABLE
#include "base/log.h"
#include <windows.h>
#include <unknwn.h>

/* Lets one function serve the vtables of several interfaces, which differ in the type of `this` alone. */
#define METHOD(function) (__extension__(void *)(function))

/* For the parameters of a method that has no use for them. */
#define IGNORED __attribute__((unused))

/* Whether the IID, which may be null, is in a list that ends with a null. */
bool com_is_among(const IID *const *interfaces, REFIID iid);
/* QueryInterface for any object, given its interfaces besides IUnknown. */
HRESULT com_find_interface(void *self, const IID *const *interfaces, REFIID iid, void **result);

static inline HRESULT com_query(void *object, REFIID iid, void **result) {
    return ((IUnknown *)object)->lpVtbl->QueryInterface(object, iid, result);
}

/* These two take null too. */
static inline void *com_retain(void *object) {
    if (object) ((IUnknown *)object)->lpVtbl->AddRef(object);
    return object;
}

static inline void com_release(void *object) {
    if (object) ((IUnknown *)object)->lpVtbl->Release(object);
}

/* Logs that memory ran out, and gives the result that goes with it. */
HRESULT out_of_memory(const char *what);

/* A list, empty when null. Any thread may use it. The calls below are DXGI's, with its results. */
typedef struct PrivateData PrivateData;

/* Null bytes remove the entry, and give S_FALSE if there was none. */
HRESULT com_set_private_data(PrivateData **list, REFGUID tag, UINT size, const void *bytes);
HRESULT com_set_private_interface(PrivateData **list, REFGUID tag, const IUnknown *object);
HRESULT com_get_private_data(PrivateData **list, REFGUID tag, UINT *size, void *bytes);
void com_free_private_data(PrivateData **list);
