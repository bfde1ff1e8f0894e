/* Numbers distinct keys 0, 1, 2, ... in order of first appearance.
 *
 * This is the tool's hash table: values live in vectors indexed by those numbers. It is not
 * libiberty's hashtab because merge looks up millions of small keys, where a callback and a
 * pointer for each entry cost more than the rest of the work. Struct keys must have no padding. */
#pragma once

#include "base/vec.h"

#include <stdbool.h>

#define NO_ID UINT32_MAX

/* Starts as {0}. */
struct intern {
    VEC(struct intern_key {
        const void *bytes;
        uint32_t size;
        uint32_t hash;
    }) keys;
    /* A slot has an id, and a byte of its key's hash that is zero while it is empty. The search for
     * a new key reads only those bytes, which stay in the caches when the rest is too large. */
    uint32_t *ids;
    uint8_t *tags;
    size_t slot_count;
    struct arena arena;
};

/* Stores keep values of it, so it must not change. */
uint64_t hash_bytes(const void *key, size_t size);

/* Copies a new key. The key was new if its id equals the count before the call. */
uint32_t intern_add(struct intern *table, const void *key, size_t size);
/* NO_ID if absent. Threads may call it at once while none adds. */
uint32_t intern_find(const struct intern *table, const void *key, size_t size);
/* Starts to fetch the key's slot. In a large table, call it INTERN_LOOKAHEAD keys early. */
void intern_prefetch(const struct intern *table, const void *key, size_t size);
enum { INTERN_LOOKAHEAD = 16 };
/* Makes room for that many keys in all. */
void intern_reserve(struct intern *table, size_t keys);
void intern_deinit(struct intern *table);

static inline uint32_t intern_add_string(struct intern *table, const char *text)
{
    return intern_add(table, text, strlen(text) + 1);
}

static inline uint32_t intern_count(const struct intern *table)
{
    return table->keys.count;
}

/* Aligned for any struct, and valid as long as the table. */
static inline const void *intern_key(const struct intern *table, uint32_t id)
{
    return table->keys.items[id].bytes;
}
