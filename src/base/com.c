/* QueryInterface, and the private data that programs attach to objects. */
#include "base/com.h"
#include "base/memory.h"
#include "base/system/thread.h"

bool com_is_among(const IID *const *interfaces, REFIID iid) {
    for (; iid && *interfaces; interfaces++)
        if (IsEqualGUID(iid, *interfaces)) return true;
    return false;
}

HRESULT com_find_interface(void *self, const IID *const *interfaces, REFIID iid, void **result) {
    if (!result) return E_POINTER;
    bool found = (iid && IsEqualGUID(iid, &IID_IUnknown)) || com_is_among(interfaces, iid);
    *result = found ? com_retain(self) : NULL;
    return found ? S_OK : E_NOINTERFACE;
}

HRESULT out_of_memory(const char *what) {
    log_error("out of memory for %s", what);
    return E_OUTOFMEMORY;
}

struct PrivateData {
    PrivateData *next;
    GUID tag;
    void *object; /* For a stored interface: a reference to it, whose address `bytes` also holds. */
    UINT size;
    uint8_t bytes[];
};

/* One lock guards every object's list. Releasing a stored interface can run code that uses a list, so nothing is
 * released while the lock is held. */
static Mutex mutex;

static PrivateData **find(PrivateData **link, REFGUID tag) {
    while (*link && !IsEqualGUID(&(*link)->tag, tag)) link = &(*link)->next;
    return link;
}

/* Replaces the entry that has the tag, or removes it if `entry` is null. Returns whether the tag was present. */
static bool replace(PrivateData **list, REFGUID tag, PrivateData *entry) {
    mutex_lock(&mutex);
    PrivateData **link = find(list, tag), *old = *link, *rest = old ? old->next : NULL;
    if (entry) entry->next = rest;
    *link = entry ? entry : rest;
    mutex_unlock(&mutex);
    if (!old) return false;
    com_release(old->object);
    memory_free(old);
    return true;
}

static HRESULT set(PrivateData **list, REFGUID tag, UINT size, const void *bytes, void *object) {
    if (!tag) return E_INVALIDARG;
    if (!bytes) return replace(list, tag, NULL) ? S_OK : S_FALSE;
    PrivateData *entry = size <= INT32_MAX ? memory_allocate(sizeof *entry + size) : NULL;
    if (!entry) return out_of_memory("private data");
    *entry = (PrivateData){.tag = *tag, .object = com_retain(object), .size = size};
    memcpy(entry->bytes, bytes, size);
    replace(list, tag, entry);
    return S_OK;
}

HRESULT com_set_private_data(PrivateData **list, REFGUID tag, UINT size, const void *bytes) {
    return set(list, tag, size, bytes, NULL);
}

HRESULT com_set_private_interface(PrivateData **list, REFGUID tag, const IUnknown *object) {
    return set(list, tag, sizeof object, &object, (void *)object);
}

HRESULT com_get_private_data(PrivateData **list, REFGUID tag, UINT *size, void *bytes) {
    if (!tag || !size) return E_INVALIDARG;
    mutex_lock(&mutex);
    const PrivateData *entry = *find(list, tag);
    HRESULT status = !entry ? DXGI_ERROR_NOT_FOUND : bytes && *size < entry->size ? DXGI_ERROR_MORE_DATA : S_OK;
    *size = entry ? entry->size : 0;
    void *object = status == S_OK && bytes ? entry->object : NULL;
    if (status == S_OK && bytes) memcpy(bytes, entry->bytes, entry->size);
    mutex_unlock(&mutex);
    com_retain(object);
    return status;
}

void com_free_private_data(PrivateData **list) {
    while (*list) replace(list, &(*list)->tag, NULL);
}
