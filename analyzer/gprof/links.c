/* The callers and callees of each entry: listing them, following them, and sorting them. */
#include "analyzer/gprof/work.h"
#include "formats/gprof/prefetch.h"

static void place(struct gprof_slice *slice, size_t *next)
{
    slice->first = *next;
    *next += slice->count;
    slice->count = 0;
}

static void append(struct gprof_tables *tables, struct gprof_slice *slice, uint32_t arc)
{
    tables->links.items[slice->first + slice->count++] = arc;
}

void link_entries(struct gprof_tables *tables)
{
    struct gprof_entry *entries = tables->entries.items;
    VEC_FOREACH (arc, tables->arcs) {
        entries[arc->caller].callees.count++;
        entries[arc->callee].callers.count++;
    }
    size_t next = tables->links.count;
    for (uint32_t id = 0; id < tables->first_cycle; id++) {
        place(&entries[id].callers, &next);
        place(&entries[id].callees, &next);
    }
    VEC_RESIZE(tables->links, next);
    VEC_FOREACH (arc, tables->arcs) {
        append(tables, &entries[arc->caller].callees, arc - tables->arcs.items);
        append(tables, &entries[arc->callee].callers, arc - tables->arcs.items);
    }
}

struct descent {
    struct gprof_tables *tables;
    const struct selection_rules *rules;
    id_vec waiting;
};

static void show(struct descent *descent, uint32_t id)
{
    struct gprof_entry *entry = &descent->tables->entries.items[id];
    if (entry->in_graph ||
        (entry->symbol && rule_of(descent->rules, FILTER_GRAPH, id) == GRAPH_EXCLUDE))
        return;
    entry->in_graph = true;
    VEC_PUSH(descent->waiting, id);
}

static void show_callees(struct descent *descent, const struct gprof_entry *entry)
{
    const struct gprof_tables *tables = descent->tables;
    GPROF_SLICE_FOREACH (link, tables->links, entry->callees) {
        if (!entry->symbol)
            show(descent, *link);
        else if (!gprof_is_inner(tables, &tables->arcs.items[*link]))
            show(descent, gprof_target(tables, &tables->arcs.items[*link]) - tables->entries.items);
    }
}

/* A cycle is shown for the sake of a caller; one that has none goes with its members. */
static void show_uncalled_cycles(struct gprof_tables *tables)
{
    for (size_t id = tables->first_cycle; id < tables->entries.count; id++) {
        struct gprof_entry *cycle = &tables->entries.items[id];
        GPROF_SLICE_FOREACH (member, tables->links, cycle->callees)
            cycle->in_graph |= !cycle->calls && tables->entries.items[*member].in_graph;
    }
}

void choose_graph_entries(struct gprof_tables *tables, const struct selection_rules *rules)
{
    struct descent descent = {tables, rules};
    for (uint32_t id = 0; id < tables->first_cycle; id++)
        if (rules_select(rules, FILTER_GRAPH, id))
            show(&descent, id);
    while (descent.waiting.count)
        show_callees(&descent,
                     &tables->entries.items[descent.waiting.items[--descent.waiting.count]]);
    vec_deinit(&descent.waiting);
    show_uncalled_cycles(tables);
}

/* What the arcs of an entry are sorted by. */
struct link {
    double time;
    uint64_t calls;
    enum { TO_ITSELF, WITHIN_CYCLE, TO_OTHER } kind;
    uint32_t arc;
};
typedef VEC(struct link) link_vec;

static struct link link_of(const struct gprof_tables *tables, uint32_t id)
{
    const struct gprof_arc *arc = &tables->arcs.items[id];
    return (struct link){arc->self + arc->children, arc->calls,
                         arc->caller == arc->callee    ? TO_ITSELF
                         : gprof_is_inner(tables, arc) ? WITHIN_CYCLE
                                                       : TO_OTHER,
                         id};
}

static int compare_weights(const struct link *a, const struct link *b)
{
    return COMPARE(a->kind, b->kind) ?: COMPARE(a->time, b->time) ?: COMPARE(a->calls, b->calls);
}

static int lightest_first(const void *left, const void *right)
{
    const struct link *a = left, *b = right;
    return compare_weights(a, b) ?: COMPARE(a->arc, b->arc);
}

static int heaviest_first(const void *left, const void *right)
{
    const struct link *a = left, *b = right;
    return compare_weights(b, a) ?: COMPARE(a->arc, b->arc);
}

struct member {
    double time;
    uint64_t calls;
    uint32_t position, entry;
};

static int compare_members(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    return COMPARE(b->time, a->time)
               ?: COMPARE(b->calls, a->calls) ?: COMPARE(a->position, b->position);
}

static void sort_members(struct gprof_tables *tables, struct gprof_slice slice)
{
    SCOPED(vec_deinit) VEC(struct member) members = {0};
    GPROF_SLICE_FOREACH (id, tables->links, slice) {
        const struct gprof_entry *entry = &tables->entries.items[*id];
        VEC_PUSH(members, {entry->graph_self + entry->graph_children,
                           entry->calls + entry->recursive_calls, members.count, *id});
    }
    VEC_SORT(members, compare_members);
    for (size_t i = 0; i < members.count; i++)
        tables->links.items[slice.first + i] = members.items[i].entry;
}

static void sort_arcs(struct gprof_tables *tables, link_vec *scratch, struct gprof_slice slice,
                      int (*compare)(const void *, const void *))
{
    if (slice.count < 2)
        return;
    scratch->count = 0;
    GPROF_SLICE_FOREACH (id, tables->links, slice)
        VEC_PUSH(*scratch, link_of(tables, *id));
    VEC_SORT(*scratch, compare);
    for (size_t i = 0; i < scratch->count; i++)
        tables->links.items[slice.first + i] = scratch->items[i].arc;
}

/* The entries are taken as they lie in memory, and their arcs with them, rather than in the order
 * of the call graph. */
void sort_links(struct gprof_tables *tables)
{
    SCOPED(vec_deinit) link_vec scratch = {0};
    for (size_t id = 0; tables->graph.count && id < tables->entries.count; id++) {
        const struct gprof_entry *entry = &tables->entries.items[id];
        prefetch_links(tables, id);
        if (entry->symbol) {
            sort_arcs(tables, &scratch, entry->callers, lightest_first);
            sort_arcs(tables, &scratch, entry->callees, heaviest_first);
        } else {
            sort_members(tables, entry->callees);
        }
    }
}
