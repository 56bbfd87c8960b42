/* Finds which vertices a list of indices names. */
#pragma once
#include "base/macros.h"

typedef struct {
    uint32_t lowest, highest;
} IndexRange;

/* Scans at least one index of 2 or 4 bytes. They need no alignment. */
static inline IndexRange index_range_of(const void *indices, size_t index_size, size_t count) {
    IndexRange range = {UINT32_MAX, 0};
    for (size_t i = 0; i < count; i++) {
        uint16_t narrow = 0;
        uint32_t wide = 0;
        if (index_size == sizeof narrow)
            memcpy(&narrow, (const uint8_t *)indices + i * sizeof narrow, sizeof narrow);
        else
            memcpy(&wide, (const uint8_t *)indices + i * sizeof wide, sizeof wide);
        range = (IndexRange){MIN(range.lowest, narrow | wide), MAX(range.highest, narrow | wide)};
    }
    return range;
}
