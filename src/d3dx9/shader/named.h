/* What a D3DXHANDLE points to, in effects and in constant tables.
 *
 * Wherever D3DX takes a handle, a program may pass a name instead. The two are told apart by their first byte: a handle
 * points to a NamedItem, which starts with a HandleKind, and no name starts with so small a number. */
#pragma once
#include "d3dx9/d3dx.h"

typedef enum {
    HANDLE_CONSTANT = 1,
    HANDLE_PARAMETER,
    HANDLE_TECHNIQUE,
    HANDLE_PASS,
    HANDLE_FUNCTION,
    HANDLE_KINDS_END,
} HandleKind;

typedef struct NamedItem NamedItem;

/* An array of structs of one type, whose first member is a NamedItem. */
typedef struct {
    void *items;
    uint32_t count, item_size;
} NamedList;

struct NamedItem {
    uint8_t kind; /* A HandleKind. */
    bool is_array;
    const char *name;
    NamedList children; /* An array's elements, a struct's members or a technique's passes. */
    NamedList annotations;
};

#define NAMED_LIST(arena, Type, total) ((NamedList){ARENA_NEW(arena, Type, total), total, sizeof(Type)})

static inline bool handle_is_name(D3DXHANDLE handle) { return (uint8_t)*handle >= HANDLE_KINDS_END || !*handle; }

/* Returns text that identifies a handle in a log message: the name, if the program passed one, or else a phrase such as
 * "with that handle". */
const char *handle_name_for_log(D3DXHANDLE handle);
/* Logs that no item of this `kind`, such as "parameter", has the handle, and returns D3DERR_INVALIDCALL. Programs
 * routinely set values that a shader may lack, so the message is only information. */
HRESULT handle_not_found(const char *method, const char *kind, D3DXHANDLE handle);

/* Returns the list's item at `index`, or null if the index is out of range. */
static inline void *named_at(NamedList list, uint32_t index) {
    return index < list.count ? (char *)list.items + (size_t)index * list.item_size : NULL;
}

/* named_find returns the item at a path, which is a name followed by steps such as "[2]", ".member" and "@annotation".
 * named_follow takes only the steps, and starts at `from`. Both return null if there is no such item. */
void *named_find(NamedList list, const char *path);
void *named_follow(NamedItem *from, const char *steps);

/* Returns the length of a path's first name, such as "lights" in "lights[2].colour". */
static inline size_t named_first_length(const char *path) {
    size_t length = 0;
    while (path[length] && path[length] != '[' && path[length] != '.' && path[length] != '@') length++;
    return length;
}
