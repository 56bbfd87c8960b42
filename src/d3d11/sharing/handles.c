/* The process's table of shared objects. handles.h says what a handle is. */
#include "d3d11/sharing/handles.h"
#include <stdio.h>
#include <wchar.h>

/* A handle that is a number has the object's number from bit 2 on. Programs tell legacy handles by their high bits. */
enum { NUMBER_MASK = (1 << 24) - 1, LEGACY_TAG = 0x40000002, NATIVE_NT_TAG = 0x10000000 };

static Mutex mutex; /* Guards all that follows, and this file's members of each object. */
static Table by_number;
static uint32_t last_number;
static SharedObject *first_orphan; /* The objects without references, which only NT handles keep alive. */

static HANDLE handle_of(uint32_t number, uintptr_t tag) {
    return (HANDLE)(tag | (uintptr_t)number << 2); /* NOLINT(performance-no-int-to-ptr) */
}

static uint32_t number_in(HANDLE handle, uintptr_t tag) {
    uint32_t number = (uintptr_t)handle >> 2 & NUMBER_MASK;
    return handle_of(number, tag) == handle ? number : 0;
}

static size_t size_of_name(const WCHAR *name) { return (wcslen(name) + 1) * sizeof *name; }

static bool keep_name(SharedObject *shared, const WCHAR *name) {
    WCHAR *copy = memory_duplicate(name, size_of_name(name));
    if (copy && ARRAY_PUSH(shared->names, copy)) return true;
    memory_free(copy);
    return false;
}

#ifdef _WIN32
/* What an NT handle's section holds. The table's address tells two copies of this DLL in one process apart. */
typedef struct {
    uint64_t table;
    uint32_t process, number;
} Section;

static Section section_of(uint32_t number) { return (Section){(uintptr_t)&by_number, GetCurrentProcessId(), number}; }

static uint32_t number_of_nt_handle(HANDLE handle) {
    const Section *section = MapViewOfFile(handle, FILE_MAP_READ, 0, 0, sizeof *section);
    if (!section) return 0;
    Section own = section_of(section->number);
    uint32_t number = memcmp(section, &own, sizeof own) == 0 ? own.number : 0;
    UnmapViewOfFile(section);
    return number;
}

static uint32_t number_of_name(const WCHAR *name) {
    HANDLE handle = OpenFileMappingW(FILE_MAP_READ, FALSE, name);
    if (!handle) return 0;
    uint32_t number = number_of_nt_handle(handle);
    CloseHandle(handle);
    return number;
}

/* Every section gets a name, because a name that can no longer be opened shows that its last handle is closed. */
static bool has_open_handle(const SharedObject *shared, const WCHAR *name) {
    return number_of_name(name) == shared->number;
}

static void forget_name(IGNORED const WCHAR *name) {}

static HRESULT create_nt_handle(SharedObject *shared, const WCHAR *name, HANDLE *result) {
    static uint32_t count;
    WCHAR invented[64];
    swprintf(invented, COUNT_OF(invented), L"rhw-%lx-%p-%x", GetCurrentProcessId(), (void *)&count, ++count);
    if (!name) name = invented;

    SetLastError(0);
    HANDLE handle = CreateFileMappingW(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE, 0, sizeof(Section), name);
    DWORD error = GetLastError();
    Section *section = handle && !error ? MapViewOfFile(handle, FILE_MAP_WRITE, 0, 0, sizeof *section) : NULL;
    if (section) {
        *section = section_of(shared->number);
        UnmapViewOfFile(section);
    }
    if (section && keep_name(shared, name)) {
        *result = handle;
        return S_OK;
    }

    if (handle) CloseHandle(handle);
    if (error == ERROR_ALREADY_EXISTS || error == ERROR_INVALID_HANDLE) return DXGI_ERROR_NAME_ALREADY_EXISTS;
    return handle ? E_OUTOFMEMORY : E_INVALIDARG;
}
#else
static Table by_name;

static uint32_t number_of_nt_handle(HANDLE handle) { return number_in(handle, NATIVE_NT_TAG); }

static uint32_t number_of_name(const WCHAR *name) {
    const SharedObject *shared = table_find(&by_name, name, size_of_name(name));
    return shared ? shared->number : 0;
}

static bool has_open_handle(const SharedObject *shared, IGNORED const WCHAR *name) { return shared->references; }

static void forget_name(const WCHAR *name) {
    table_remove(&by_name, name, size_of_name(name));
    if (!by_name.count) table_free(&by_name, NULL);
}

static HRESULT create_nt_handle(SharedObject *shared, const WCHAR *name, HANDLE *result) {
    if (name && number_of_name(name)) return DXGI_ERROR_NAME_ALREADY_EXISTS;
    if (name && !table_set(&by_name, name, size_of_name(name), shared)) return E_OUTOFMEMORY;
    if (name && !keep_name(shared, name)) {
        forget_name(name);
        return E_OUTOFMEMORY;
    }
    *result = handle_of(shared->number, NATIVE_NT_TAG);
    return S_OK;
}
#endif

/* Drops names from the end of the object's list, up to the first whose handle is still open. */
static void drop_closed_names(SharedObject *shared) {
    for (; shared->names.count && !has_open_handle(shared, ARRAY_LAST(shared->names)); shared->names.count--) {
        forget_name(ARRAY_LAST(shared->names));
        memory_free(ARRAY_LAST(shared->names));
    }
}

/* Frees the orphans whose handles have all been closed. Nothing tells of that, so each creation and release looks. */
static void free_closed_orphans(void) {
    for (SharedObject **link = &first_orphan, *shared; (shared = *link);) {
        drop_closed_names(shared);
        if (shared->names.count) {
            link = &shared->next_orphan;
            continue;
        }

        *link = shared->next_orphan;
        table_remove(&by_number, &shared->number, sizeof shared->number);
        ARRAY_FREE(shared->names);
        shared->clean_up(shared);
        memory_free(shared);
    }
    if (!by_number.count) table_free(&by_number, NULL);
}

void *shared_create(SharedKind kind, size_t size, void (*clean_up)(SharedObject *shared)) {
    SharedObject *shared = memory_zeroed(1, size);
    if (!shared) return NULL;

    mutex_lock(&mutex);
    free_closed_orphans();
    bool has_room = by_number.count < NUMBER_MASK;
    do last_number = last_number % NUMBER_MASK + 1;
    while (has_room && table_find(&by_number, &last_number, sizeof last_number));
    *shared = (SharedObject){.kind = kind, .clean_up = clean_up, .number = last_number, .references = 1};
    bool is_listed = has_room && table_set(&by_number, &last_number, sizeof last_number, shared);
    mutex_unlock(&mutex);

    if (is_listed) return shared;
    memory_free(shared);
    return NULL;
}

void shared_retain(SharedObject *shared) {
    mutex_lock(&mutex);
    shared->references++;
    mutex_unlock(&mutex);
}

void shared_release(SharedObject *shared) {
    if (!shared) return;
    mutex_lock(&mutex);
    if (!--shared->references) {
        shared->next_orphan = first_orphan;
        first_orphan = shared;
        free_closed_orphans();
    }
    mutex_unlock(&mutex);
}

HANDLE shared_legacy_handle(const SharedObject *shared) { return handle_of(shared->number, LEGACY_TAG); }

HRESULT shared_create_nt_handle(SharedObject *shared, const WCHAR *name, HANDLE *result) {
    mutex_lock(&mutex);
    drop_closed_names(shared);
    HRESULT status = create_nt_handle(shared, name, result);
    mutex_unlock(&mutex);

    if (status == DXGI_ERROR_NAME_ALREADY_EXISTS)
        return LOG_FAILURE(LOG_WARNING, DXGI_ERROR_NAME_ALREADY_EXISTS, "the name is taken");
    if (status == E_INVALIDARG) return INVALID_ARGUMENT("Windows refuses the name");
    return FAILED(status) ? out_of_memory("a handle") : S_OK;
}

/* Returns a new reference to an object, or null. This ends the caller's hold on the mutex. */
static void *open_and_unlock(uint32_t number, SharedKind kind) {
    SharedObject *shared = table_find(&by_number, &number, sizeof number);
    if (shared && shared->kind != kind) shared = NULL;
    if (shared && !shared->references++) {
        SharedObject **link = &first_orphan;
        while (*link != shared) link = &(*link)->next_orphan;
        *link = shared->next_orphan;
    }
    mutex_unlock(&mutex);
    return shared;
}

void *shared_open_legacy_handle(HANDLE handle, SharedKind kind) {
    mutex_lock(&mutex);
    return open_and_unlock(number_in(handle, LEGACY_TAG), kind);
}

void *shared_open_nt_handle(HANDLE handle, SharedKind kind) {
    mutex_lock(&mutex);
    return open_and_unlock(number_of_nt_handle(handle), kind);
}

void *shared_open_name(const WCHAR *name, SharedKind kind) {
    mutex_lock(&mutex);
    return open_and_unlock(name ? number_of_name(name) : 0, kind);
}
