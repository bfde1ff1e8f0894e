/* What gprof's reports show, worked out and sorted: the writers beside this file only format it.
 *
 * Times are in samples. Ids are indices into the vector of their kind. */
#pragma once

#include "formats/gmon/gmon.h"

struct gprof_slice {
    uint32_t first, count;
};

#define GPROF_SLICE_FOREACH(item, vec, slice)                                                      \
    for (size_t at_ = (slice).first, end_ = at_ + (slice).count; at_ < end_; at_++)                \
        for (__typeof__(*(vec).items) *item = &(vec).items[at_]; item; item = NULL) /* NOLINT */

/* A function, a run of code from one source line, or a cycle as a whole. */
struct gprof_entry {
    const char *symbol; /* raw; null for a cycle */
    char *label;        /* the name as printed; null if no table shows the entry */
    const char *file;   /* null if unknown, or if no report needs it */
    uint32_t line;
    uint32_t rank; /* of its symbol in the executable's table; NO_ID for a line */
    uint64_t address;
    bool is_function; /* made from a symbol, not from a line */
    bool is_label;    /* that symbol has no type */
    bool is_local;
    bool is_fragment; /* such as a PLT stub: not worth a row when it was not used */

    bool in_flat, in_graph, in_counts, in_source; /* as the symspecs say */
    uint32_t number;                              /* in the call graph, from 1 */
    uint32_t cycle;                               /* from 1; 0 outside any */

    uint64_t calls;           /* from other entries; for a cycle, from outside it */
    uint64_t recursive_calls; /* for a cycle, between its members */
    double self, children;
    double graph_self, graph_children; /* the parts of those that -n and -N leave */

    struct gprof_slice callers, callees; /* arc ids in `links`; a cycle's callees are entry ids */
    struct gprof_slice blocks;
};

struct gprof_arc {
    uint32_t caller, callee;
    uint64_t calls;
    double self, children;
};

struct gprof_layout {
    bool brief, traditional, show_unused, by_line, full_paths;
    bool measured; /* times of callees come from stacks, not from call counts */
    unsigned index_width;
};

/* Starts as {0}. */
struct gprof_tables {
    struct gprof_layout layout;
    uint32_t rate; /* samples for each unit */
    struct gmon_unit unit;
    uint64_t bin_bytes;
    double flat_total, graph_total;
    bool has_samples, has_arcs; /* whether the profiles hold records of that kind */

    VEC(struct gprof_entry) entries; /* by address, then the cycles by number */
    uint32_t first_cycle;
    VEC(struct gprof_arc) arcs; /* distinct, in order of first appearance */
    VEC(struct gmon_block) blocks;
    id_vec links;
    id_vec flat, graph, index, counts; /* each report's entries, in order */
};

void gprof_tables_deinit(struct gprof_tables *tables);

/* The arc's callee, or the whole cycle that the callee is in. */
static inline const struct gprof_entry *gprof_target(const struct gprof_tables *tables,
                                                     const struct gprof_arc *arc)
{
    const struct gprof_entry *callee = &tables->entries.items[arc->callee];
    return callee->cycle ? &tables->entries.items[tables->first_cycle + callee->cycle - 1] : callee;
}

/* Whether the arc stays within a function or a cycle, and so carries no time. */
static inline bool gprof_is_inner(const struct gprof_tables *tables, const struct gprof_arc *arc)
{
    uint32_t cycle = tables->entries.items[arc->caller].cycle;
    return arc->caller == arc->callee ||
           (cycle && cycle == tables->entries.items[arc->callee].cycle);
}

static inline const char *gprof_file_name(const struct gprof_layout *layout, const char *path)
{
    return layout->full_paths ? path : lbasename(path);
}
