/* A row follows an id to an entry to a label, and in the call graph through an arc as well. In a
 * large program each of those steps would wait for memory, so the writers ask for them rows ahead.
 */
#pragma once

#include "formats/gprof/tables.h"

/* Call it before each row of a list of entries, with the ids from that row on. */
void prefetch_rows(const struct gprof_tables *tables, const uint32_t *ids, size_t count);
/* The same for the arcs on one side of the block of entry `own`. */
void prefetch_arcs(const struct gprof_tables *tables, uint32_t own, const uint32_t *ids,
                   size_t count);
/* Call it before each block of the call graph, with its position there. */
void prefetch_blocks(const struct gprof_tables *tables, size_t position);
/* Call it before each entry, where the arcs of all are read in the order of their ids. */
void prefetch_links(const struct gprof_tables *tables, uint32_t id);
