/* Finds parameters and constants by paths such as "lights[2].colour". */
#include "d3dx9/shader/named.h"
#include <stdlib.h>

const char *handle_name_for_log(D3DXHANDLE handle) {
    if (!handle) return "with a null handle";
    return handle_is_name(handle) ? handle : "with that handle";
}

HRESULT handle_not_found(const char *method, const char *kind, D3DXHANDLE handle) {
    log_info("%s: there is no %s %s", method, kind, handle_name_for_log(handle));
    return D3DERR_INVALIDCALL;
}

void *named_find(NamedList list, const char *path) {
    size_t length = path ? named_first_length(path) : 0;
    for (uint32_t i = 0; length && i < list.count; i++) {
        NamedItem *item = named_at(list, i);
        if (item->name && *item->name == *path && !strncmp(item->name, path, length) && !item->name[length])
            return named_follow(item, path + length);
    }
    return NULL;
}

void *named_follow(NamedItem *from, const char *steps) {
    if (!from || !*steps) return from;
    if (*steps == '@') return named_find(from->annotations, steps + 1);
    if (*steps == '.') return from->is_array ? NULL : named_find(from->children, steps + 1);

    char *end;
    unsigned long index = strtoul(steps + 1, &end, 10);
    if (*steps != '[' || end == steps + 1 || *end != ']') return NULL;

    /* A constant table cannot tell an array of one element from a plain constant, so "[0]" is allowed on both. */
    if (!from->is_array) return from->kind == HANDLE_CONSTANT && !index ? named_follow(from, end + 1) : NULL;
    if (index >= from->children.count) return NULL;
    return named_follow(named_at(from->children, index), end + 1);
}
