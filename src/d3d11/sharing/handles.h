/* What the devices of a process can share, and the handles and names by which they find it.
 *
 * A legacy handle is only a number. On Windows an NT handle is a handle to a small named section of memory that holds
 * such a number, so that it can be duplicated and closed like any other. Natively there is no CloseHandle, so it is a
 * number too, and it lasts as long as some device has the object. */
#pragma once
#include "d3d11/device.h"

typedef enum { SHARED_RESOURCE, SHARED_FENCE } SharedKind;

/* The start of every shared object. Any thread may use the functions below. */
typedef struct SharedObject {
    SharedKind kind;
    void (*clean_up)(struct SharedObject *shared); /* Frees what the object owns. */

    /* The rest belongs to handles.c. */
    uint32_t number, references;
    ARRAY_OF(WCHAR *) names;
    struct SharedObject *next_orphan;
} SharedObject;

/* Allocates a zeroed object of `size` bytes, with one reference. Returns null when memory runs out. */
void *shared_create(SharedKind kind, size_t size, void (*clean_up)(SharedObject *shared));
void shared_retain(SharedObject *shared);
/* The object is freed once it has no reference and no open NT handle. It may be null. */
void shared_release(SharedObject *shared);

HANDLE shared_legacy_handle(const SharedObject *shared);
/* Implements both CreateSharedHandle methods. `name` may be null. */
HRESULT shared_create_nt_handle(SharedObject *shared, const WCHAR *name, HANDLE *result);

/* These return a new reference, or null if this process has no such object of that kind. */
void *shared_open_legacy_handle(HANDLE handle, SharedKind kind);
void *shared_open_nt_handle(HANDLE handle, SharedKind kind);
void *shared_open_name(const WCHAR *name, SharedKind kind);
