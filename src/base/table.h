/* A hash table from byte strings to pointers, empty when zeroed. It keeps its own copy of each key. */
#pragma once
#include "base/macros.h"

typedef struct {
    void *key; /* Null in an empty slot. */
    void *value;
    uint32_t key_size, hash;
} TableSlot;

typedef struct {
    TableSlot *slots;
    size_t count, capacity;
} Table;

uint64_t hash_bytes(const void *bytes, size_t size);

void *table_find(const Table *table, const void *key, size_t key_size);
/* Stores `value` under the key, replacing any earlier value. Returns false when memory runs out. */
bool table_set(Table *table, const void *key, size_t key_size, void *value);
void table_remove(Table *table, const void *key, size_t key_size);
/* Empties the table, passing each value to `release` if that is not null. */
void table_free(Table *table, void (*release)(void *value));
