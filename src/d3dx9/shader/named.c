#include "d3dx9/shader/named.h"
#include <stdlib.h>

void *named_find(NamedList list, const char *path) {
    size_t length = path ? named_first_length(path) : 0;
    for (uint32_t i = 0; length && i < list.count; i++) {
        Named *item = named_at(list, i);
        if (item->name && *item->name == *path && !strncmp(item->name, path, length) && !item->name[length])
            return named_follow(item, path + length);
    }
    return NULL;
}

void *named_follow(Named *from, const char *steps) {
    if (!from || !*steps) return from;
    if (*steps == '@') return named_find(from->annotations, steps + 1);
    if (*steps == '.') return from->is_array ? NULL : named_find(from->children, steps + 1);
    char *end;
    unsigned long index = strtoul(steps + 1, &end, 10);
    if (*steps != '[' || end == steps + 1 || *end != ']') return NULL;
    if (!from->is_array) return from->kind == KIND_CONSTANT && !index ? named_follow(from, end + 1) : NULL;
    if (index >= from->children.count) return NULL;
    return named_follow(named_at(from->children, index), end + 1);
}
