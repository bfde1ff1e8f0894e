/* SPDX-License-Identifier: MIT */
/* A thread's private hash table from an arc's run-time addresses to its counter in the dump.
 *
 * The hooks read it with no lock. Its thread changes it with signals blocked, but perhaps from a
 * handler that has interrupted a hook, so a table that was outgrown stays mapped, though it
 * takes no memory. A forked child finds every table empty. */
#pragma once

#include "runtime/hooks.h"

struct arc_entry {
    uintptr_t from, to; /* `to` is zero in an empty entry */
    uint64_t *counter;
    struct arc_entry *older; /* links the entries in use, from the first entry on */
};

struct arc_index {
    /* The first entry matches no arc, so a mask of zero closes the index to the hooks. */
    struct arc_entry *entries;
    size_t mask; /* for offsets in bytes */
    size_t capacity, count;
};

/* An index that stays closed and empty, for a hook to read before the first arc is added. */
extern __attribute__((visibility("hidden"))) struct arc_entry arc_index_no_entry;
#define ARC_INDEX_EMPTY                                                                            \
    {                                                                                              \
        .entries = &arc_index_no_entry                                                             \
    }

static inline size_t arc_hash(uintptr_t from, uintptr_t to)
{
    return ((from * HASH_FROM + to) * HASH_MIX >> HASH_SHIFT) / ENTRY_SIZE;
}

/* Does nothing if memory has run out. Open the index afterwards. */
void arc_index_add(struct arc_index *index, struct arc_entry entry);
void arc_index_open(struct arc_index *index);
/* Any thread may call this one. */
void arc_index_close(struct arc_index *index);
void arc_index_clear(struct arc_index *index);
