/* Wraps the C library's allocator, adding overflow checks and the failures that tests ask for. */
#include "base/memory.h"
#include <stdatomic.h>
#include <stdlib.h>

static atomic_size_t allocations_until_failure, largest_allowed = PTRDIFF_MAX, failures;

size_t memory_fail_nth(size_t nth) { return atomic_exchange(&allocations_until_failure, nth); }
void memory_fail_above(size_t size) { atomic_store(&largest_allowed, size); }
size_t memory_failures(void) { return atomic_load(&failures); }

static bool must_fail(size_t size) {
    size_t left = atomic_load_explicit(&allocations_until_failure, memory_order_relaxed);
    while (left && !atomic_compare_exchange_weak(&allocations_until_failure, &left, left - 1)) {
    }
    return left == 1 || size > atomic_load_explicit(&largest_allowed, memory_order_relaxed);
}

static void *count_if_null(void *block) {
    if (UNLIKELY(!block)) atomic_fetch_add(&failures, 1);
    return block;
}

void *memory_allocate(size_t size) { return count_if_null(must_fail(size) ? NULL : malloc(size ? size : 1)); }

void *memory_zeroed(size_t count, size_t size) {
    size_t total;
    if (__builtin_mul_overflow(count, size, &total)) return NULL;
    return count_if_null(must_fail(total) ? NULL : calloc(total ? total : 1, 1));
}

void *memory_resize(void *block, size_t size) {
    return count_if_null(must_fail(size) ? NULL : realloc(block, size ? size : 1));
}

void *memory_duplicate(const void *bytes, size_t size) {
    void *copy = memory_allocate(size);
    return copy && size ? memcpy(copy, bytes, size) : copy;
}

void memory_free(void *block) { free(block); }

/* Moves a block's address up to the next cache line, and keeps the distance in the byte before it for
 * memory_free_aligned. This is done by hand because C has no aligned calloc. */
static void *align_block(uint8_t *block) {
    if (!block) return NULL;
    uint8_t distance = (uint8_t)(CACHE_LINE - (uintptr_t)block % CACHE_LINE);
    block[distance - 1] = distance;
    return block + distance;
}

void *memory_allocate_aligned(size_t size) {
    return size > PTRDIFF_MAX ? NULL : align_block(memory_allocate(size + CACHE_LINE));
}

void *memory_zeroed_aligned(size_t size) {
    return size > PTRDIFF_MAX ? NULL : align_block(memory_zeroed(size + CACHE_LINE, 1));
}

void memory_free_aligned(void *block) {
    uint8_t *bytes = block;
    if (bytes) free(bytes - bytes[-1]);
}

bool memory_grow_array(void *items_address, size_t *capacity, size_t total, size_t item_size) {
    size_t grown = MAX(MAX(total, *capacity * 2), 8), size;
    void *items;
    memcpy((void *)&items, items_address, sizeof items);
    if (__builtin_mul_overflow(grown, item_size, &size)) return false;
    items = memory_resize(items, size);
    if (!items) return false;
    memcpy(items_address, (void *)&items, sizeof items);
    *capacity = grown;
    return true;
}
