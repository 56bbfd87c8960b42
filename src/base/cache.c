/* Chooses what a cache evicts. Programs go through the same values in every frame, and if those are slightly too many,
 * evicting the least recently used would always hit the one that is needed next. So the victim is the coldest of a few
 * random values, and all that were used lately count as equally warm. Misses then grow gradually with the excess. */
#include "base/cache.h"

enum {
    CANDIDATES = 8,
    /* A value gets one degree colder with every so many additions: the number of values, divided by this. */
    DEGREES = 4,
};

static void evict(Cache *cache, const TableSlot *slot, CacheRelease *release) {
    CacheEntry *entry = slot->value;
    cache->bytes -= entry->bytes;
    table_remove(&cache->table, slot->key, slot->key_size);
    release(entry);
}

static const TableSlot *pick_at_random(Cache *cache) {
    for (;;) {
        cache->random = cache->random * 1664525 + 1013904223;
        const TableSlot *slot = &cache->table.slots[(uint64_t)cache->random * cache->table.capacity >> 32];
        if (slot->key) return slot;
    }
}

static size_t coldness(const Cache *cache, const TableSlot *slot) {
    const CacheEntry *entry = slot->value;
    return (cache->additions - entry->last_use) / (cache->table.count / DEGREES + 1);
}

static const TableSlot *choose_victim(Cache *cache) {
    const TableSlot *victim = pick_at_random(cache);
    for (uint32_t i = 1; i < CANDIDATES; i++) {
        const TableSlot *other = pick_at_random(cache);
        if (coldness(cache, other) > coldness(cache, victim)) victim = other;
    }
    return victim;
}

bool cache_add(Cache *cache, const void *key, size_t key_size, void *value, size_t bytes, size_t budget,
               CacheRelease *release) {
    CacheEntry *entry = value;
    *entry = (CacheEntry){bytes + key_size + 2 * sizeof(TableSlot), ++cache->additions};
    while (cache->table.count && cache->bytes + entry->bytes > budget) evict(cache, choose_victim(cache), release);

    if (!table_set(&cache->table, key, key_size, value)) return false;
    cache->bytes += entry->bytes;
    return true;
}

void cache_evict_if(Cache *cache, bool (*is_unwanted)(const void *value), CacheRelease *release) {
    /* An eviction may move another value into the same slot. */
    for (size_t i = 0; i < cache->table.capacity; i++) {
        const TableSlot *slot = &cache->table.slots[i];
        while (slot->key && is_unwanted(slot->value)) evict(cache, slot, release);
    }
}

void cache_free(Cache *cache, CacheRelease *release) {
    table_free(&cache->table, release);
    cache->bytes = 0;
}
