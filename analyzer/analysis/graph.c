/* Cycles are strongly connected components, found by Tarjan's walk on a stack of its own. It
 * closes a component only after all that it calls, which is the order that time flows in. */
#include "analyzer/analysis/graph.h"

#include <sys/param.h>

#define CLOSED UINT32_MAX

struct graph_visit {
    uint32_t number;   /* by discovery, from 1; CLOSED once it is in `order` */
    uint32_t lowest;   /* the least number that it reaches among open nodes */
    uint32_t next_arc; /* a position in `outgoing` */
    uint32_t members;  /* of the cycle that it was the first of */
    uint32_t position; /* of that cycle in `order` */
};

void graph_clear(struct graph *graph, size_t function_count)
{
    graph->nodes.count = graph->arcs.count = graph->function_by_node.count = 0;
    VEC_RESIZE(graph->node_by_function, function_count);
}

/* Entries left by earlier graphs are told by not pointing back. */
uint32_t graph_node_of(struct graph *graph, uint32_t function)
{
    uint32_t *node = &graph->node_by_function.items[function];
    if (*node >= graph->nodes.count || graph->function_by_node.items[*node] != function) {
        *node = graph->nodes.count;
        VEC_PUSH(graph->function_by_node, function);
        VEC_PUSH(graph->nodes, (struct graph_node){0});
    }
    return *node;
}

static void build_index(const struct graph *graph, struct graph_index *index, bool by_callee)
{
    index->first.count = 0;
    VEC_RESIZE(index->first, graph->nodes.count + 1);
    VEC_RESIZE(index->arcs, graph->arcs.count);
    uint32_t *first = index->first.items;
    VEC_FOREACH (arc, graph->arcs)
        first[by_callee ? arc->callee : arc->caller]++;
    for (size_t node = 0; node < graph->nodes.count; node++)
        first[node + 1] += first[node];
    VEC_FOREACH (arc, graph->arcs)
        index->arcs.items[--first[by_callee ? arc->callee : arc->caller]] = arc - graph->arcs.items;
}

static void enter(struct graph *graph, uint32_t node)
{
    uint32_t number = graph->order.count + graph->open.count + 1;
    graph->visits.items[node] =
        (struct graph_visit){number, number, graph->outgoing.first.items[node]};
    VEC_PUSH(graph->path, node);
    VEC_PUSH(graph->open, node);
}

static void close_component(struct graph *graph, uint32_t root)
{
    size_t start = graph->open.count - 1;
    while (graph->open.items[start] != root)
        start--;
    graph->visits.items[root].members = graph->open.count - start;
    graph->visits.items[root].position = graph->order.count;
    for (size_t at = start; at < graph->open.count; at++) {
        graph->visits.items[graph->open.items[at]].number = CLOSED;
        VEC_PUSH(graph->order, graph->open.items[at]);
    }
    graph->open.count = start;
}

static void leave(struct graph *graph, uint32_t node)
{
    struct graph_visit *visits = graph->visits.items;
    graph->path.count--;
    if (visits[node].lowest == visits[node].number) {
        close_component(graph, node);
    } else {
        struct graph_visit *caller = &visits[graph->path.items[graph->path.count - 1]];
        caller->lowest = MIN(caller->lowest, visits[node].lowest);
    }
}

static void walk_from(struct graph *graph, uint32_t root)
{
    struct graph_visit *visits = graph->visits.items;
    for (enter(graph, root); graph->path.count;) {
        uint32_t node = graph->path.items[graph->path.count - 1];
        struct graph_visit *visit = &visits[node];
        if (visit->next_arc == graph->outgoing.first.items[node + 1]) {
            leave(graph, node);
            continue;
        }
        uint32_t callee = graph->callees.items[visit->next_arc++];
        if (visits[callee].number)
            visit->lowest = MIN(visit->lowest, visits[callee].number);
        else
            enter(graph, callee);
    }
}

static void number_cycles(struct graph *graph)
{
    graph->cycles.count = 0;
    VEC_FOREACH (visit, graph->visits) {
        if (visit->members < 2)
            continue;
        for (uint32_t i = 0; i < visit->members; i++)
            graph->nodes.items[graph->order.items[visit->position + i]].cycle = graph->cycles.count;
        VEC_PUSH(graph->cycles, {visit->position, visit->members, .weight = 1});
    }
}

static bool is_inner(const struct graph *graph, const struct graph_arc *arc)
{
    uint32_t cycle = graph->nodes.items[arc->callee].cycle;
    return arc->caller == arc->callee ||
           (cycle != NO_ID && cycle == graph->nodes.items[arc->caller].cycle);
}

static void count_calls(struct graph *graph, const struct graph_arc *arc)
{
    struct graph_node *callee = &graph->nodes.items[arc->callee];
    if (arc->caller == arc->callee) {
        callee->recursive_calls += arc->calls;
        return;
    }
    callee->calls += arc->calls;
    graph->nodes.items[arc->caller].has_outer_callees |= !is_inner(graph, arc);
    if (callee->cycle != NO_ID) {
        struct graph_cycle *cycle = &graph->cycles.items[callee->cycle];
        *(is_inner(graph, arc) ? &cycle->inner_calls : &cycle->calls) += arc->calls;
    }
}

/* The walk learns each node only from the one before, so it waits for whatever misses the cache.
 * These take a tenth of the room of the arcs and their index. */
static void pack_callees(struct graph *graph)
{
    VEC_RESIZE(graph->callees, graph->arcs.count);
    for (size_t at = 0; at < graph->arcs.count; at++)
        graph->callees.items[at] = graph->arcs.items[graph->outgoing.arcs.items[at]].callee;
}

void graph_find_cycles(struct graph *graph)
{
    VEC_FOREACH (node, graph->nodes)
        *node = (struct graph_node){node->self, node->rule, .cycle = NO_ID, .weight = 1};
    build_index(graph, &graph->outgoing, false);
    pack_callees(graph);
    graph->order.count = graph->visits.count = 0;
    VEC_RESIZE(graph->visits, graph->nodes.count);
    for (uint32_t node = 0; node < graph->nodes.count; node++)
        if (!graph->visits.items[node].number)
            walk_from(graph, node);
    number_cycles(graph);
    VEC_FOREACH (arc, graph->arcs)
        count_calls(graph, arc);
}

static struct graph_cycle *cycle_of(const struct graph *graph, const struct graph_node *node)
{
    return node->cycle == NO_ID ? NULL : &graph->cycles.items[node->cycle];
}

static double inherited_weight(const struct graph *graph, const uint32_t *members, uint32_t count,
                               uint64_t calls)
{
    double weight = 0;
    const uint32_t *first = graph->incoming.first.items;
    for (const uint32_t *node = members; calls && node < members + count; node++) {
        for (uint32_t at = first[*node]; at < first[*node + 1]; at++) {
            const struct graph_arc *arc = &graph->arcs.items[graph->incoming.arcs.items[at]];
            if (!is_inner(graph, arc))
                weight +=
                    graph->nodes.items[arc->caller].weight * ((double)arc->calls / (double)calls);
        }
    }
    return weight;
}

static double ruled_weight(enum graph_rule rule, double inherited, bool only_included)
{
    if (rule == GRAPH_EXCLUDE)
        return 0;
    return inherited > 0 ? inherited : rule == GRAPH_INCLUDE || !only_included;
}

void graph_weigh(struct graph *graph, bool only_included)
{
    build_index(graph, &graph->incoming, true);
    for (size_t end = graph->order.count; end;) {
        const struct graph_node *last = &graph->nodes.items[graph->order.items[end - 1]];
        struct graph_cycle *cycle = cycle_of(graph, last);
        uint32_t count = cycle ? cycle->member_count : 1;
        const uint32_t *members = &graph->order.items[end -= count];
        double weight = inherited_weight(graph, members, count, cycle ? cycle->calls : last->calls);
        if (cycle)
            cycle->weight = ruled_weight(GRAPH_INHERIT, weight, only_included);
        for (uint32_t i = 0; i < count; i++) {
            struct graph_node *node = &graph->nodes.items[members[i]];
            node->weight = ruled_weight(node->rule, weight, only_included);
        }
    }
}

static void charge(struct graph *graph, struct graph_node *caller, struct graph_arc *arc)
{
    const struct graph_node *callee = &graph->nodes.items[arc->callee];
    if (!arc->calls || caller->weight == 0 || callee->weight == 0 || is_inner(graph, arc))
        return;
    const struct graph_cycle *whole = cycle_of(graph, callee);
    uint64_t calls = whole ? whole->calls : callee->calls;
    double share = calls > arc->calls ? (double)arc->calls / (double)calls : 1;
    double self = (whole ? whole->self : callee->self) * share;
    double children = (whole ? whole->children : callee->children) * share;
    arc->self = self * caller->weight;
    arc->children = children * caller->weight;
    caller->children += self + children;
    caller->weighted_children += caller->weight * (self + children);
    struct graph_cycle *own = cycle_of(graph, caller);
    if (own) {
        own->children += self + children;
        own->weighted_children += caller->weight * (self + children);
    }
}

void graph_propagate(struct graph *graph)
{
    const uint32_t *first = graph->outgoing.first.items;
    VEC_FOREACH (arc, graph->arcs)
        arc->self = arc->children = 0;
    VEC_FOREACH (id, graph->order) {
        struct graph_node *node = &graph->nodes.items[*id];
        node->weighted_self = node->self * node->weight;
        struct graph_cycle *cycle = cycle_of(graph, node);
        if (cycle && node->weight > 0) {
            cycle->self += node->self;
            cycle->weighted_self = cycle->self * cycle->weight;
        }
        for (uint32_t at = first[*id]; node->has_outer_callees && at < first[*id + 1]; at++)
            charge(graph, node, &graph->arcs.items[graph->outgoing.arcs.items[at]]);
    }
}

void graph_deinit(struct graph *graph)
{
    vec_deinit(&graph->nodes);
    vec_deinit(&graph->arcs);
    vec_deinit(&graph->node_by_function);
    vec_deinit(&graph->function_by_node);
    vec_deinit(&graph->cycles);
    vec_deinit(&graph->order);
    vec_deinit(&graph->outgoing.first);
    vec_deinit(&graph->outgoing.arcs);
    vec_deinit(&graph->incoming.first);
    vec_deinit(&graph->incoming.arcs);
    vec_deinit(&graph->visits);
    vec_deinit(&graph->callees);
    vec_deinit(&graph->path);
    vec_deinit(&graph->open);
}
