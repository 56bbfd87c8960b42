/* A hash table with open addressing and linear probing, which is never more than half full. */
#include "base/table.h"
#include "base/memory.h"

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15u;
    return hash ^ hash >> 32;
}

uint64_t hash_bytes(const void *bytes, size_t size) {
    const uint8_t *next = bytes;
    /* Even and odd words are hashed apart, so that the processor can overlap their multiplications. */
    uint64_t even = size, odd = 0x243f6a8885a308d3u, words[2];
    for (; size >= sizeof words; size -= sizeof words, next += sizeof words) {
        memcpy(words, next, sizeof words);
        even = mix(even, words[0]);
        odd = mix(odd, words[1]);
    }
    words[0] = words[1] = 0;
    for (size_t i = 0; i < size; i++) words[i / 8] |= (uint64_t)next[i] << i % 8 * 8;
    return mix(mix(mix(even, words[0]), 0) + 1, mix(odd, words[1]));
}

/* Returns the slot that holds the key, or the empty one where it belongs. */
static TableSlot *find_slot(const Table *table, const void *key, size_t key_size, uint32_t hash) {
    for (size_t i = hash;; i++) {
        TableSlot *slot = &table->slots[i & (table->capacity - 1)];
        if (!slot->key || (slot->hash == hash && slot->key_size == key_size && !memcmp(slot->key, key, key_size)))
            return slot;
    }
}

void *table_find(const Table *table, const void *key, size_t key_size) {
    return table->count ? find_slot(table, key, key_size, (uint32_t)hash_bytes(key, key_size))->value : NULL;
}

static bool grow(Table *table) {
    Table grown = {.count = table->count, .capacity = MAX(table->capacity * 2, 16)};
    grown.slots = memory_zeroed(grown.capacity, sizeof *grown.slots);
    if (!grown.slots) return false;
    for (size_t i = 0; i < table->capacity; i++) {
        const TableSlot *slot = &table->slots[i];
        if (slot->key) *find_slot(&grown, slot->key, slot->key_size, slot->hash) = *slot;
    }
    memory_free(table->slots);
    *table = grown;
    return true;
}

bool table_set(Table *table, const void *key, size_t key_size, void *value) {
    if (table->count * 2 >= table->capacity && !grow(table)) return false;
    uint32_t hash = (uint32_t)hash_bytes(key, key_size);
    TableSlot *slot = find_slot(table, key, key_size, hash);
    if (!slot->key) {
        *slot = (TableSlot){memory_duplicate(key, key_size), NULL, (uint32_t)key_size, hash};
        if (!slot->key) return false;
        table->count++;
    }
    slot->value = value;
    return true;
}

void table_remove(Table *table, const void *key, size_t key_size) {
    if (!table->count) return;
    TableSlot *slot = find_slot(table, key, key_size, (uint32_t)hash_bytes(key, key_size));
    if (!slot->key) return;
    memory_free(slot->key);
    table->count--;
    /* Entries that collided with the removed one move back, so that no search stops early at the emptied slot. */
    size_t mask = table->capacity - 1, hole = (size_t)(slot - table->slots);
    for (size_t i = (hole + 1) & mask; table->slots[i].key; i = (i + 1) & mask) {
        if (((i - table->slots[i].hash) & mask) < ((i - hole) & mask)) continue;
        table->slots[hole] = table->slots[i];
        hole = i;
    }
    table->slots[hole] = (TableSlot){0};
}

void table_free(Table *table, void (*release)(void *value)) {
    for (size_t i = 0; i < table->capacity; i++) {
        if (table->slots[i].key && release) release(table->slots[i].value);
        memory_free(table->slots[i].key);
    }
    memory_free(table->slots);
    *table = (Table){0};
}
