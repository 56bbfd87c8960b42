#include "base/arena.h"
#include <assert.h>

enum { SMALLEST_BLOCK = 1 << 10, LARGEST_BLOCK = 1 << 20, PIECE_ALIGNMENT = 16 };

/* The header of a block of an arena's memory. Allocations start one cache line after the header's address. */
struct ArenaBlock {
    ArenaBlock *next;
    size_t size;
};

static void *fail(const Arena *arena) {
    if (arena->escape) longjmp(*arena->escape, 1);
    return NULL;
}

static void free_blocks(ArenaBlock *block) {
    while (block) {
        ArenaBlock *next = block->next;
        memory_free_aligned(block);
        block = next;
    }
}

/* Returns a spare or new block of at least `size` bytes, or null. Spare blocks that are too small are freed, so that an
 * arena never holds more than its largest use needed. */
static ArenaBlock *take_block(Arena *arena, size_t size) {
    while (arena->spare) {
        ArenaBlock *block = arena->spare;
        arena->spare = block->next;
        if (block->size >= size) return block;
        memory_free_aligned(block);
    }
    size = MAX(size, CLAMP(arena->size, SMALLEST_BLOCK, LARGEST_BLOCK));
    ArenaBlock *block = memory_allocate_aligned(CACHE_LINE + size);
    if (block) block->size = size;
    return block;
}

void *arena_allocate_in_new_block(Arena *arena, size_t size) {
    if (size > PTRDIFF_MAX / 2 || (arena->limit && arena->size + size > arena->limit)) return fail(arena);
    ArenaBlock *block = take_block(arena, size);
    if (!block) return fail(arena);
    block->next = arena->used;
    arena->used = block;
    arena->size += block->size;
    uint8_t *piece = (uint8_t *)block + CACHE_LINE;
    arena->next = piece + size;
    arena->end = piece + block->size;
    return piece;
}

void *arena_zeroed(Arena *arena, size_t count, size_t size) {
    size_t total;
    if (__builtin_mul_overflow(count, size, &total)) return fail(arena);
    void *piece = arena_allocate_raw(arena, total, PIECE_ALIGNMENT);
    return piece ? memset(piece, 0, total) : NULL;
}

void *arena_duplicate(Arena *arena, const void *bytes, size_t size) {
    void *piece = arena_allocate_raw(arena, size, PIECE_ALIGNMENT);
    return piece && size ? memcpy(piece, bytes, size) : piece;
}

char *arena_string(Arena *arena, const char *characters, size_t length) {
    char *copy = arena_allocate_raw(arena, length + 1, 1);
    if (!copy) return NULL;
    if (length) memcpy(copy, characters, length);
    copy[length] = '\0';
    return copy;
}

void arena_grow_array(Arena *arena, void *items_address, size_t *capacity, size_t item_size) {
    assert(arena->escape);

    /* The new size cannot overflow: it is twice the old, and no allocation is over a quarter of the address space. */
    size_t grown = MAX(*capacity * 2, 4);
    void *old, *items = arena_allocate_raw(arena, grown * item_size, sizeof(uint64_t));

    memcpy((void *)&old, items_address, sizeof old);
    if (*capacity) memcpy(items, old, *capacity * item_size);
    memcpy(items_address, (void *)&items, sizeof items);
    *capacity = grown;
}

void arena_reset(Arena *arena) {
    while (arena->used) {
        ArenaBlock *block = arena->used;
        arena->used = block->next;
        block->next = arena->spare;
        arena->spare = block;
    }
    arena->next = arena->end = NULL;
    arena->size = 0;
}

void arena_take_spare_blocks(Arena *arena, Arena *other) {
    if (arena == other || !other->spare) return;

    ArenaBlock *last = other->spare;
    while (last->next) last = last->next;
    last->next = arena->spare;
    arena->spare = other->spare;
    other->spare = NULL;
}

void arena_free_spare_blocks(Arena *arena) {
    free_blocks(arena->spare);
    arena->spare = NULL;
}

void arena_free(Arena *arena) {
    arena_reset(arena);
    arena_free_spare_blocks(arena);
}
