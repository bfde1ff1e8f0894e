#include "base/intern.h"

static uint64_t mix(uint64_t state, uint64_t word)
{
    __uint128_t product = (__uint128_t)(state ^ word) * 0x9e3779b97f4a7c15U;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint64_t hash_bytes(const void *key, size_t size)
{
    const unsigned char *bytes = key;
    uint64_t state = size + 0x2545f4914f6cdd1dU, word;
    for (; size >= sizeof word; bytes += sizeof word, size -= sizeof word) {
        memcpy(&word, bytes, sizeof word);
        state = mix(state, word);
    }
    for (word = 0; size; size--)
        word = word << 8 | *bytes++;
    return mix(state, word);
}

/* Every bit takes part, since those that choose the slot vary little among neighbours. */
static uint8_t tag_of(uint32_t hash)
{
    return hash * 0x9e3779b1U >> 24 ?: 1;
}

/* The slot that holds the key, or the empty one where it belongs. */
static size_t probe(const struct intern *table, struct intern_key key)
{
    size_t mask = table->slot_count - 1, at = key.hash & mask;
    for (uint8_t tag = tag_of(key.hash); table->tags[at]; at = (at + 1) & mask) {
        if (table->tags[at] != tag)
            continue;
        const struct intern_key *known = &table->keys.items[table->ids[at]];
        if (known->size == key.size && (!key.size || !memcmp(known->bytes, key.bytes, key.size)))
            break;
    }
    return at;
}

static void grow(struct intern *table, size_t keys)
{
    size_t count = 64;
    while (count <= keys * 2)
        count *= 2;
    free(table->ids);
    table->ids = xmalloc(count * (sizeof *table->ids + sizeof *table->tags));
    table->tags = memset(table->ids + count, 0, count * sizeof *table->tags);
    table->slot_count = count;
    for (uint32_t id = 0; id < table->keys.count; id++) {
        size_t at = table->keys.items[id].hash & (count - 1);
        while (table->tags[at])
            at = (at + 1) & (count - 1);
        table->tags[at] = tag_of(table->keys.items[id].hash);
        table->ids[at] = id;
    }
}

void intern_reserve(struct intern *table, size_t keys)
{
    VEC_RESERVE(table->keys, keys);
    if (keys * 2 > table->slot_count)
        grow(table, keys);
}

uint32_t intern_add(struct intern *table, const void *key, size_t size)
{
    if (table->keys.count * 2 >= table->slot_count)
        grow(table, table->keys.count);
    uint32_t hash = hash_bytes(key, size);
    size_t at = probe(table, (struct intern_key){key, size, hash});
    if (table->tags[at])
        return table->ids[at];
    VEC_PUSH(table->keys, {arena_copy(&table->arena, key, size), size, hash});
    table->tags[at] = tag_of(hash);
    return table->ids[at] = table->keys.count - 1;
}

uint32_t intern_find(const struct intern *table, const void *key, size_t size)
{
    if (!table->slot_count)
        return NO_ID;
    size_t at = probe(table, (struct intern_key){key, size, hash_bytes(key, size)});
    return table->tags[at] ? table->ids[at] : NO_ID;
}

void intern_prefetch(const struct intern *table, const void *key, size_t size)
{
    if (!table->slot_count)
        return;
    size_t at = (uint32_t)hash_bytes(key, size) & (table->slot_count - 1);
    prefetch(&table->tags[at]);
    prefetch(&table->ids[at]);
}

void intern_deinit(struct intern *table)
{
    vec_deinit(&table->keys);
    free(table->ids);
    arena_deinit(&table->arena);
    *table = (struct intern){0};
}
