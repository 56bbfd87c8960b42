/* A hash table that keeps within a budget of bytes, by evicting its coldest values one at a time. A zeroed Cache is
 * empty. */
#pragma once
#include "base/table.h"

/* Every value in a cache starts with this. */
typedef struct {
    size_t bytes;      /* The memory that the value takes, as its owner counts it. */
    uint32_t last_use; /* The cache's count of additions when the value was last found. */
} CacheEntry;

typedef struct {
    Table table;
    size_t bytes;
    uint32_t additions, random;
} Cache;

typedef void CacheRelease(void *value);

static inline void *cache_find(Cache *cache, const void *key, size_t key_size) {
    CacheEntry *entry = table_find(&cache->table, key, key_size);
    if (entry) entry->last_use = cache->additions;
    return entry;
}

/* Adds a value of the given size, under a key that the cache lacks. Other values are first evicted and passed to
 * `release`, until all fit in `budget` or none is left. Returns false when memory runs out. */
bool cache_add(Cache *cache, const void *key, size_t key_size, void *value, size_t bytes, size_t budget,
               CacheRelease *release);
/* Evicts each value for which `is_unwanted` gives true. */
void cache_evict_if(Cache *cache, bool (*is_unwanted)(const void *value), CacheRelease *release);
void cache_free(Cache *cache, CacheRelease *release);
