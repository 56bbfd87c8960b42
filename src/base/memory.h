/* All of rhw's heap memory comes from here, so that tests can make any one allocation fail. */
#pragma once
#include "base/macros.h"

enum { CACHE_LINE = 64 };

/* Like malloc, calloc and realloc, these functions return null on failure. Free their blocks with memory_free. */
void *memory_allocate(size_t size);
void *memory_zeroed(size_t count, size_t size);
void *memory_resize(void *block, size_t size);
void *memory_duplicate(const void *bytes, size_t size);
void memory_free(void *block);

/* Allocate and free blocks that start on a cache line. Large zeroed ones cost nothing until they are touched. */
void *memory_allocate_aligned(size_t size);
void *memory_zeroed_aligned(size_t size);
void memory_free_aligned(void *block);

/* Returns how many allocations have failed so far, on all threads. */
size_t memory_failures(void);

/* For tests: makes the nth allocation from now fail, once, or none if `nth` is 0. Returns what was left of the previous
 * countdown. */
size_t memory_fail_nth(size_t nth);
/* For tests: makes all allocations of more than `size` bytes fail. PTRDIFF_MAX ends that. */
void memory_fail_above(size_t size);

/* A growable array, empty when zeroed. It lives either on the heap, through the macros below, or in an arena, through
 * ARENA_PUSH. */
#define ARRAY_OF(Type) \
    struct { \
        Type *items; \
        size_t count, capacity; \
    }
#define ARRAY_LAST(array) ((array).items[(array).count - 1])
/* ARRAY_RESERVE and ARRAY_PUSH give false when memory runs out, and leave the array as it was. */
#define ARRAY_RESERVE(array, total) \
    ((total) <= (array).capacity || \
     memory_grow_array((void *)&(array).items, &(array).capacity, total, sizeof *(array).items))
#define ARRAY_PUSH(array, ...) \
    (ARRAY_RESERVE(array, (array).count + 1) && ((array).items[(array).count] = (__VA_ARGS__), (array).count++, true))
#define ARRAY_FREE(array) (memory_free((void *)(array).items), (void)memset(&(array), 0, sizeof(array)))

bool memory_grow_array(void *items_address, size_t *capacity, size_t total, size_t item_size);
