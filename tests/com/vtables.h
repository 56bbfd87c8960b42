/* Finds the empty slots of a vtable, which an initializer leaves null without a word. */
#pragma once
#include "support/d3d9.h"

/* `size` is that of the vtable, in bytes. */
static inline void assert_slots_filled(const void *object, size_t size, const char *name) {
    assert_non_null(object);
    const void *const *slots = *(const void *const *const *)object;
    for (size_t i = 0; i < size / sizeof *slots; i++)
        if (!slots[i]) fail_msg("method %zu of %s is null", i, name);
}

#define assert_full(object) assert_slots_filled(object, sizeof *(object)->lpVtbl, #object)
