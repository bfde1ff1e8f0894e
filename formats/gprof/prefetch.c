/* Each step is fetched some rows after the one that leads to it, by when that one has arrived. */
#include "formats/gprof/prefetch.h"

#include <sys/param.h>

enum { CACHE_LINE = 64, ROWS_FOR_A_STEP = 8, BLOCKS_FOR_A_STEP = 3 };
enum { FIRST_ROWS = 3 * ROWS_FOR_A_STEP }; /* of a block; the rest are fetched as it is written */

enum block_step { OWN_ENTRY, LINKS, ARCS, OTHER_ENTRIES, LABELS, BLOCK_STEP_COUNT };

static void prefetch_entry(const struct gprof_entry *entry)
{
    for (size_t offset = 0; offset < sizeof *entry; offset += CACHE_LINE)
        prefetch((const char *)entry + offset);
    prefetch(&entry->callees);
}

static void prefetch_label(const struct gprof_entry *entry)
{
    prefetch(entry->label);
    prefetch((const void *)((uintptr_t)entry->label + CACHE_LINE / 2));
}

void prefetch_rows(const struct gprof_tables *tables, const uint32_t *ids, size_t count)
{
    const size_t near = ROWS_FOR_A_STEP, far = 2 * near;
    if (count > far)
        prefetch_entry(&tables->entries.items[ids[far]]);
    if (count > near)
        prefetch_label(&tables->entries.items[ids[near]]);
}

static inline void prefetch_arc(const struct gprof_tables *tables, uint32_t own, uint32_t id,
                                enum block_step step)
{
    const struct gprof_arc *arc = &tables->arcs.items[id];
    if (step == ARCS) {
        prefetch(arc);
        prefetch(&arc->children);
        return;
    }
    const struct gprof_entry *other =
        &tables->entries.items[arc->caller == own ? arc->callee : arc->caller];
    if (step == LABELS) {
        prefetch_label(other);
    } else {
        prefetch(&other->label);
        prefetch(&other->cycle);
        prefetch(&other->calls);
    }
}

void prefetch_arcs(const struct gprof_tables *tables, uint32_t own, const uint32_t *ids,
                   size_t count)
{
    for (enum block_step step = ARCS; step < BLOCK_STEP_COUNT; step++) {
        size_t ahead = (size_t)(BLOCK_STEP_COUNT - step) * ROWS_FOR_A_STEP;
        if (ahead < count)
            prefetch_arc(tables, own, ids[ahead], step);
    }
}

static inline void prefetch_block(const struct gprof_tables *tables, uint32_t id,
                                  enum block_step step)
{
    const struct gprof_entry *entry = &tables->entries.items[id];
    if (step == OWN_ENTRY) {
        prefetch_entry(entry);
    } else if (step == LINKS) {
        prefetch_label(entry);
        prefetch(tables->links.items + entry->callers.first);
    } else if (entry->symbol) {
        const uint32_t *links = tables->links.items;
        for (uint32_t i = 0; i < MIN(entry->callers.count, FIRST_ROWS); i++)
            prefetch_arc(tables, id, links[entry->callers.first + i], step);
        for (uint32_t i = 0; i < MIN(entry->callees.count, FIRST_ROWS); i++)
            prefetch_arc(tables, id, links[entry->callees.first + i], step);
    }
}

void prefetch_blocks(const struct gprof_tables *tables, size_t position)
{
    for (enum block_step step = 0; step < BLOCK_STEP_COUNT; step++) {
        size_t ahead = position + (size_t)(BLOCK_STEP_COUNT - step) * BLOCKS_FOR_A_STEP;
        if (ahead < tables->graph.count)
            prefetch_block(tables, tables->graph.items[ahead], step);
    }
}

void prefetch_links(const struct gprof_tables *tables, uint32_t id)
{
    for (enum block_step step = ARCS; step < LABELS; step++) {
        size_t ahead = id + (size_t)(LABELS - step) * ROWS_FOR_A_STEP;
        if (ahead < tables->entries.count)
            prefetch_block(tables, ahead, step);
    }
}
