/* SPDX-License-Identifier: MIT */
#include "runtime/arc_index.h"

#include "runtime/bytes.h"

#include <sys/mman.h>

_Static_assert(offsetof(struct arc_index, entries) == INDEX_ENTRIES &&
                   offsetof(struct arc_index, mask) == INDEX_MASK &&
                   sizeof(struct arc_index) == INDEX_SIZE &&
                   offsetof(struct arc_entry, from) == ENTRY_FROM &&
                   offsetof(struct arc_entry, to) == ENTRY_TO &&
                   offsetof(struct arc_entry, counter) == ENTRY_COUNTER &&
                   sizeof(struct arc_entry) == ENTRY_SIZE,
               "hooks.h describes these structs");

/* A table is kept a quarter full, so that most arcs are in the first entry tried, until that would
 * take more memory than a thread should. The hash has bits for no more than MAX_CAPACITY. */
enum { FIRST_CAPACITY = 512, ROOMY_CAPACITY = 16384, MAX_CAPACITY = 1 << 27 };

struct arc_entry arc_index_no_entry;

static bool is_full(const struct arc_index *index)
{
    return index->count >= index->capacity / (index->capacity < ROOMY_CAPACITY ? 4 : 2);
}

static struct arc_entry *probe(struct arc_entry *entries, size_t capacity, struct arc_entry arc)
{
    for (size_t at = arc_hash(arc.from, arc.to);; at++) {
        struct arc_entry *entry = &entries[at & (capacity - 1)];
        if (!entry->to || (entry->to == arc.to && entry->from == arc.from))
            return entry;
    }
}

static void mark_first_entry(struct arc_entry *entries)
{
    entries[0] = (struct arc_entry){.to = UINTPTR_MAX};
}

/* Returns whether the arc is new. */
static bool insert(struct arc_entry *entries, size_t capacity, struct arc_entry arc)
{
    struct arc_entry *entry = probe(entries, capacity, arc);
    if (entry->to)
        return false;
    arc.older = entries[0].older;
    entries[0].older = entry;
    *entry = arc;
    return true;
}

static bool grow(struct arc_index *index)
{
    size_t old_capacity = index->capacity;
    size_t capacity = old_capacity ? 2 * old_capacity : FIRST_CAPACITY;
    struct arc_entry *old = index->entries, *entries = NULL;
    if (capacity > MAX_CAPACITY || !(entries = pages_alloc_wiped_on_fork(capacity * ENTRY_SIZE)))
        return false;
    mark_first_entry(entries);
    for (size_t i = 1; i < old_capacity; i++)
        if (old[i].to)
            insert(entries, capacity, old[i]);
    if (old_capacity)
        SYS(madvise, old, old_capacity * ENTRY_SIZE, MADV_DONTNEED);
    index->entries = entries;
    index->capacity = capacity;
    return true;
}

void arc_index_add(struct arc_index *index, struct arc_entry entry)
{
    if (!is_full(index) || grow(index))
        index->count += insert(index->entries, index->capacity, entry);
}

void arc_index_open(struct arc_index *index)
{
    if (index->count)
        STORE(index->mask, (index->capacity - 1) * ENTRY_SIZE);
}

void arc_index_close(struct arc_index *index)
{
    STORE(index->mask, 0);
}

void arc_index_clear(struct arc_index *index)
{
    arc_index_close(index);
    if (!index->count)
        return;
    /* Counters stay, since a hook may have made one half of a match. */
    for (struct arc_entry *entry = index->entries[0].older; entry; entry = entry->older)
        entry->to = 0;
    mark_first_entry(index->entries);
    index->count = 0;
}
