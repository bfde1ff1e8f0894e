/* A block has callers above a function and callees below, the heaviest nearest to it.
 *
 * Times come from stacks, so a cycle need not be lumped together as gprof must: every function of
 * an interpreter keeps a block, and times, of its own. */
#include "cli/report/graph.h"

#include "cli/report/wording.h"

#include <sys/param.h>

/* What a line needs of the function at an arc's far end, in one place: it is read at random. */
struct caption {
    const char *name; /* with its cycle and the number of its block */
    uint64_t calls;   /* from others */
    uint32_t cycle;
    uint32_t label_size; /* of the name without those two */
};

struct graph_view {
    const struct report *report;
    const struct part *part;
    struct neighbours *neighbours;
    id_vec blocks;                /* nodes */
    VEC(struct caption) captions; /* by node */
    struct arena names;
    VEC(char) name;
    struct table table;
};

static void graph_view_deinit(struct graph_view *view)
{
    vec_deinit(&view->blocks);
    vec_deinit(&view->captions);
    arena_deinit(&view->names);
    vec_deinit(&view->name);
    table_deinit(&view->table);
}

/* Blocks go to the first functions of the flat profile: those with the most total time are only
 * the start-up code. The profiler has no place in the program's graph. */
static size_t choose_blocks(struct graph_view *view)
{
    const struct report_options *options = view->report->options;
    const struct part *part = view->part;
    size_t left_out = 0;
    for (const struct row *row = part->rows; row < part->rows + part->row_count; row++) {
        if (row->function->kind == FUNCTION_PROFILER)
            continue;
        if (view->blocks.count < options->limits.blocks)
            VEC_PUSH(view->blocks, view->neighbours->node_by_function.items[row->cost->function]);
        else
            left_out++;
    }
    if (!options->sort_given)
        neighbours_order(view->neighbours, &view->blocks);
    return left_out;
}

/* `block` is counted from 1, and 0 for none. */
static struct caption make_caption(struct graph_view *view, const struct node *node, uint32_t block)
{
    const char *label = view->report->labels.of.items[node->function].text;
    size_t size = strlen(label);
    VEC_RESERVE(view->name, size + 64);
    char *end = stpcpy(view->name.items, label);
    if (node->cycle)
        end += sprintf(end, " <cycle %u>", node->cycle);
    if (block)
        sprintf(end, " [%u]", block);
    return (struct caption){arena_string(&view->names, view->name.items), calls_from_others(node),
                            node->cycle, size};
}

static void make_captions(struct graph_view *view)
{
    SCOPED(free_pointer) uint32_t *blocks = xcalloc(view->neighbours->nodes.count, sizeof *blocks);
    VEC_FOREACH (node, view->blocks)
        blocks[*node] = node - view->blocks.items + 1;
    VEC_FOREACH (node, view->neighbours->nodes)
        VEC_PUSH(view->captions, make_caption(view, node, blocks[view->captions.count]));
}

/* All of a line but its name. `ns` is -1 if unknown; `of` is all that others called the callee. */
static void add_arc_figures(struct table *table, int64_t ns, uint64_t calls, uint64_t of)
{
    table_null(table);
    table_null(table);
    table_null(table);
    if (ns >= 0)
        table_seconds(table, ns);
    else
        table_null(table);
    if (calls)
        table_pair(table, calls, of ? '/' : 0, of);
    else
        table_null(table);
}

/* An estimate gives no time to the arcs inside a cycle, which must not read as zero. */
static void add_arc(struct graph_view *view, const struct node *node, enum side side,
                    const struct link *link)
{
    const struct caption *other = &view->captions.items[link->other];
    bool is_untimed = !link->ns && node->cycle && node->cycle == other->cycle;
    add_arc_figures(&view->table, is_untimed ? -1 : link->ns, link->calls,
                    side == CALLERS ? calls_from_others(node) : other->calls);
    VEC_RESERVE(view->name, other->label_size + 96);
    char *end = mempcpy(stpcpy(view->name.items, "    "), other->name, other->label_size);
    stpcpy(link->is_tail ? stpcpy(end, " (tail call)") : end, other->name + other->label_size);
    table_text(&view->table, view->name.items);
}

/* One line for several links. Their times can overlap in a cycle. */
static void add_rest(struct graph_view *view, const struct node *node, enum side side,
                     const struct link *links, size_t count)
{
    int64_t ns = 0;
    uint64_t calls = 0;
    for (size_t i = 0; i < count; i++) {
        ns = MIN(ns + links[i].ns, node->cost->total_ns);
        calls += links[i].calls;
    }
    add_arc_figures(&view->table, ns, calls, side == CALLERS ? calls_from_others(node) : 0);
    SCOPED(free_pointer)
    char *text = xasprintf("    (%zu other %s)", count, side == CALLERS ? "callers" : "callees");
    table_color(&view->table, COLOR_DIM);
    table_text(&view->table, text);
}

static void add_side(struct graph_view *view, const struct node *node, enum side side)
{
    const struct link *links = neighbours_sorted(view->neighbours, node, side);
    size_t count = node->link_count[side];
    size_t shown = shown_before_rest(count, view->report->options->limits.neighbours);
    size_t lines = shown + (shown < count);
    for (size_t i = 0; i < shown; i++)
        prefetch(view->captions.items[links[i].other].name);
    for (size_t line = 0; line < lines; line++) {
        size_t i = side == CALLERS ? lines - 1 - line : line;
        if (i == shown)
            add_rest(view, node, side, links + shown, count - shown);
        else
            add_arc(view, node, side, &links[i]);
    }
}

static void add_spontaneous(struct table *table)
{
    for (size_t i = 1; i < table->columns.count; i++)
        table_null(table);
    table_color(table, COLOR_DIM);
    table_text(table, "    <spontaneous>");
}

static void add_block(struct graph_view *view, uint32_t id)
{
    struct table *table = &view->table;
    const struct node *node = &view->neighbours->nodes.items[id];
    const char *name = view->captions.items[id].name;
    if (!node->link_count[CALLERS])
        add_spontaneous(table);
    add_side(view, node, CALLERS);
    table_text(table, strrchr(name, '['));
    table_percent(table, node->cost->total_ns, view->part->ns);
    table_seconds(table, node->cost->self_ns);
    table_seconds(table, node->cost->total_ns);
    if (node->cost->calls)
        table_pair(table, calls_from_others(node), node->recursive_calls ? '+' : 0,
                   node->recursive_calls);
    else
        table_null(table);
    table_color(table, COLOR_BOLD);
    table_text(table, name);
    add_side(view, node, CALLEES);
    table_rule(table);
}

/* In the order of their times, the blocks of a large program lie all over memory. */
static void prefetch_blocks(const struct graph_view *view, const uint32_t *block)
{
    enum { AHEAD = 4 };
    const struct node *nodes = view->neighbours->nodes.items;
    const struct link *links = view->neighbours->links.items;
    if (view->blocks.items + view->blocks.count - block <= 3 * AHEAD)
        return;
    prefetch(&nodes[block[3 * AHEAD]]);
    prefetch(&view->captions.items[block[3 * AHEAD]]);
    prefetch(nodes[block[2 * AHEAD]].cost);
    prefetch(view->captions.items[block[2 * AHEAD]].name);
    for (enum side side = CALLERS; side <= CALLEES; side++) {
        prefetch(&links[nodes[block[2 * AHEAD]].first_link[side]]);
        const struct node *next = &nodes[block[AHEAD]];
        for (uint32_t i = 0; i < MIN(next->link_count[side], AHEAD); i++)
            prefetch(&view->captions.items[links[next->first_link[side] + i].other]);
    }
}

void print_graph(const struct report *report, const struct part *part,
                 struct neighbours *neighbours)
{
    SCOPED(graph_view_deinit)
    struct graph_view view = {report, part, neighbours, .table = {report->display}};
    neighbours_link(neighbours, part->costs);
    if (report->summary.estimated)
        neighbours_find_cycles(neighbours, part->costs);
    size_t left_out = choose_blocks(&view);
    make_captions(&view);
    table_column(&view.table, "index");
    table_optional(&view.table);
    table_columns(&view.table, "% time", "self s", "total s", "called", "name", NULL);
    VEC_FOREACH (node, view.blocks) {
        prefetch_blocks(&view, node);
        add_block(&view, *node);
    }
    table_write(&view.table);
    print_left_out(report, left_out);
}
