/* What a D3DXHANDLE points to. A handle may also be a name, and no name starts with a Kind. */
#pragma once
#include "d3dx9/d3dx.h"

typedef enum { KIND_CONSTANT = 1, KIND_PARAMETER, KIND_TECHNIQUE, KIND_PASS, KIND_FUNCTION, KIND_END } Kind;

typedef struct Named Named;

/* Objects of one type that each start with a Named. */
typedef struct {
    void *items;
    uint32_t count, item_size;
} NamedList;

struct Named {
    uint8_t kind;
    bool is_array;
    const char *name;
    NamedList children; /* Elements, members or passes. */
    NamedList annotations;
};

#define NAMED_LIST(arena, Type, total) ((NamedList){ARENA_NEW(arena, Type, total), total, sizeof(Type)})

static inline bool handle_is_name(D3DXHANDLE handle) { return (uint8_t)*handle >= KIND_END || !*handle; }
/* Null if there are not so many. */
static inline void *named_at(NamedList list, uint32_t index) {
    return index < list.count ? (char *)list.items + (size_t)index * list.item_size : NULL;
}

/* A path is a name followed by steps such as "[2]", ".member" and "@annotation". Both give null if nothing is there. */
void *named_find(NamedList list, const char *path);
void *named_follow(Named *from, const char *steps);
static inline size_t named_first_length(const char *path) {
    size_t length = 0;
    while (path[length] && path[length] != '[' && path[length] != '.' && path[length] != '@') length++;
    return length;
}
