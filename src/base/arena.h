/* Memory that is handed out in pieces and given back all at once. A zeroed arena is ready for use. */
#pragma once
#include "base/memory.h"
#include <setjmp.h>

typedef struct ArenaBlock ArenaBlock;

typedef struct {
    uint8_t *next, *end;
    ArenaBlock *used, *spare;
    size_t size;     /* The total bytes of the blocks in use. */
    size_t limit;    /* If not 0, an allocation fails if it would take `size` past this many bytes. */
    jmp_buf *escape; /* If set, a failed allocation jumps here and does not return null. */
} Arena;

void *arena_allocate_in_new_block(Arena *arena, size_t size);

/* Allocates `size` bytes without zeroing them. `alignment` must be a power of two, and at most a cache line. */
static inline void *arena_allocate_raw(Arena *arena, size_t size, size_t alignment) {
    size_t padding = -(uintptr_t)arena->next & (alignment - 1), room = (uintptr_t)arena->end - (uintptr_t)arena->next;
    if (UNLIKELY(size >= room || padding > room - size)) return arena_allocate_in_new_block(arena, size);
    uint8_t *piece = arena->next + padding;
    arena->next = piece + size;
    return piece;
}

void *arena_zeroed(Arena *arena, size_t count, size_t size);
void *arena_duplicate(Arena *arena, const void *bytes, size_t size);
/* Returns a copy of `length` characters, with a null after them. */
char *arena_string(Arena *arena, const char *characters, size_t length);
#define ARENA_NEW(arena, Type, count) ((Type *)arena_zeroed(arena, count, sizeof(Type)))

/* Adds an item to an ARRAY_OF whose items live in the arena. The arena must have an `escape`, since nothing else
 * reports a lack of memory. */
#define ARENA_PUSH(arena, array, ...) \
    ((array).count == (array).capacity \
         ? arena_grow_array(arena, (void *)&(array).items, &(array).capacity, sizeof *(array).items) \
         : (void)0, \
     (array).items[(array).count] = (__VA_ARGS__), (void)(array).count++)
void arena_grow_array(Arena *arena, void *items_address, size_t *capacity, size_t item_size);

/* Frees all of the arena's allocations at once, but keeps its blocks for reuse. */
void arena_reset(Arena *arena);
/* These two act on the blocks that arena_reset has kept, and that have not been used again yet. */
void arena_take_spare_blocks(Arena *arena, Arena *other);
void arena_free_spare_blocks(Arena *arena);
void arena_free(Arena *arena);
