/* A function's self time climbs towards the roots, and at each step is shared among the callers by
 * their calls, as gprof assumes. A graph has exponentially many paths, so a piece of one grain is
 * not cut further: it goes whole to one caller, drawn by calls. Inside a cycle only the arcs that
 * lead away from its entry are climbed, so every path ends. */
#include "analyzer/export/estimator.h"

#include "formats/export/export.h"

#include <math.h>

enum { DEEPEST_PATH = 128 };

/* The path that is being climbed, filled from its end. */
struct climb {
    struct estimator *estimator;
    struct tally *tally;
    uint32_t site;
    uint32_t frames[DEEPEST_PATH];
    uint64_t hashes[DEEPEST_PATH + 1]; /* of the frames from each one to the end */
};

void estimator_init(struct estimator *estimator, struct profile *profile, int64_t grain_ns)
{
    *estimator = (struct estimator){profile, grain_ns > 0 ? grain_ns : 1, profile->functions.count,
                                    profile->stacks.count};
    VEC_PUSH(profile->functions, (struct function){ESTIMATED_FUNCTION, ESTIMATED_FUNCTION,
                                                   profile->modules.count, NO_ID});
    VEC_PUSH(profile->modules, (struct module){ESTIMATED_FUNCTION, ESTIMATED_FUNCTION, ""});
    VEC_RESIZE(estimator->node_by_function, profile->functions.count);
}

/* Entries left by earlier threads are told by not pointing back. */
static uint32_t node_of(struct estimator *estimator, uint32_t function)
{
    uint32_t *node = &estimator->node_by_function.items[function];
    if (*node >= estimator->function_by_node.count ||
        estimator->function_by_node.items[*node] != function) {
        *node = estimator->function_by_node.count;
        VEC_PUSH(estimator->function_by_node, function);
        VEC_PUSH(estimator->graph.nodes, (struct graph_node){0});
    }
    return *node;
}

static void build_graph(struct estimator *estimator, const struct costs *costs)
{
    estimator->graph.nodes.count = estimator->graph.arcs.count = estimator->function_by_node.count =
        0;
    VEC_FOREACH (cost, costs->functions)
        node_of(estimator, cost->function);
    VEC_FOREACH (cost, costs->arcs) {
        const struct arc *arc = &estimator->profile->arcs.items[cost->arc];
        if (!cost->calls || arc->caller == arc->callee)
            continue;
        uint32_t caller = node_of(estimator, arc->caller), callee = node_of(estimator, arc->callee);
        VEC_PUSH(estimator->graph.arcs, (struct graph_arc){caller, callee, cost->calls});
    }
    graph_find_cycles(&estimator->graph);
}

static void reach(struct estimator *estimator, id_vec *queue, uint32_t node, uint32_t depth)
{
    if (estimator->depths.items[node])
        return;
    estimator->depths.items[node] = depth;
    VEC_PUSH(*queue, node);
}

/* Breadth first from each root, which has depth 1. */
static void measure_depths(struct estimator *estimator)
{
    const struct graph *graph = &estimator->graph;
    const uint32_t *first = graph->outgoing.first.items;
    estimator->depths.count = 0;
    VEC_RESIZE(estimator->depths, graph->nodes.count);
    SCOPED(vec_deinit) id_vec queue = {0};
    for (size_t root = graph->order.count, next = 0; root--;) {
        reach(estimator, &queue, graph->order.items[root], 1);
        for (; next < queue.count; next++) {
            uint32_t node = queue.items[next];
            for (uint32_t at = first[node]; at < first[node + 1]; at++)
                reach(estimator, &queue, graph->arcs.items[graph->outgoing.arcs.items[at]].callee,
                      estimator->depths.items[node] + 1);
        }
    }
}

static bool is_climbed(const struct estimator *estimator, const struct graph_arc *arc)
{
    uint32_t cycle = estimator->graph.nodes.items[arc->callee].cycle;
    return cycle == NO_ID || cycle != estimator->graph.nodes.items[arc->caller].cycle ||
           estimator->depths.items[arc->caller] < estimator->depths.items[arc->callee];
}

static void list_callers(struct estimator *estimator)
{
    size_t node_count = estimator->graph.nodes.count;
    estimator->first_caller.count = 0;
    VEC_RESIZE(estimator->first_caller, node_count + 1);
    uint32_t *first = estimator->first_caller.items;
    VEC_FOREACH (arc, estimator->graph.arcs)
        first[arc->callee] += is_climbed(estimator, arc);
    for (size_t node = 0; node < node_count; node++)
        first[node + 1] += first[node];
    VEC_RESIZE(estimator->callers, first[node_count]);
    struct path_caller *callers = estimator->callers.items;
    VEC_FOREACH (arc, estimator->graph.arcs)
        if (is_climbed(estimator, arc))
            callers[--first[arc->callee]] = (struct path_caller){arc->caller, (double)arc->calls};
    for (size_t node = 0; node < node_count; node++)
        for (uint32_t at = first[node] + 1; at < first[node + 1]; at++)
            callers[at].calls_so_far += callers[at - 1].calls_so_far;
}

/* The caller that holds the given fraction of the way through the node's calls. */
static const struct path_caller *caller_at(const struct estimator *estimator, uint32_t node,
                                           double fraction)
{
    const struct path_caller *low = estimator->callers.items + estimator->first_caller.items[node];
    const struct path_caller *high =
        estimator->callers.items + estimator->first_caller.items[node + 1] - 1;
    double calls = fraction * high->calls_so_far;
    while (low < high) {
        const struct path_caller *middle = low + (high - low) / 2;
        if (middle->calls_so_far > calls)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* In [0, 1). It depends on the path alone, so that threads share their paths. */
static double draw(const struct climb *climb, uint32_t at)
{
    return (double)(climb->hashes[at] >> 32) * 0x1p-32;
}

static void add_path(struct climb *climb, uint32_t start, int64_t ns)
{
    struct estimator *estimator = climb->estimator;
    struct profile *profile = estimator->profile;
    uint32_t depth = DEEPEST_PATH - start;
    climb->frames[start] = estimator->marker;
    uint32_t stack = estimator->first_stack + intern_add(&estimator->stacks, climb->frames + start,
                                                         depth * sizeof *climb->frames);
    if (stack == profile->stacks.count) {
        VEC_PUSH(profile->stacks, (struct stack){profile->frames.count, depth});
        for (uint32_t at = start; at < DEEPEST_PATH; at++)
            VEC_PUSH(profile->frames, climb->frames[at]);
    }
    tally_stack(climb->tally, (struct stack_cost){stack, climb->site, .ns = ns});
}

static void climb_from(struct climb *climb, uint32_t node, uint32_t at, int64_t ns)
{
    const struct estimator *estimator = climb->estimator;
    uint32_t end = estimator->first_caller.items[node + 1];
    climb->frames[at] = estimator->function_by_node.items[node];
    uint64_t link[] = {climb->hashes[at + 1], climb->frames[at]};
    climb->hashes[at] = hash_bytes(link, sizeof link);
    if (at == 1 || estimator->first_caller.items[node] == end) {
        add_path(climb, at - 1, ns);
        return;
    }
    double calls = estimator->callers.items[end - 1].calls_so_far, whole = (double)ns;
    for (int64_t done = 0, piece; done < ns; done += piece) {
        const struct path_caller *caller = caller_at(estimator, node, ((double)done + 0.5) / whole);
        double share = round(whole * (caller->calls_so_far / calls)) - (double)done;
        piece = share < (double)(ns - done) ? (int64_t)share : ns - done;
        if (piece < estimator->grain_ns) {
            piece = ns - done < estimator->grain_ns ? ns - done : estimator->grain_ns;
            double offset = (double)piece * draw(climb, at);
            caller = caller_at(estimator, node, ((double)done + offset) / whole);
        }
        climb_from(climb, caller->node, at - 1, piece);
    }
}

static void climb_line(struct climb *climb, uint32_t function, uint32_t site, int64_t ns)
{
    climb->site = site;
    if (ns > 0)
        climb_from(climb, node_of(climb->estimator, function), DEEPEST_PATH - 1, ns);
}

void estimator_add_paths(struct estimator *estimator, const struct costs *costs,
                         struct tally *tally)
{
    build_graph(estimator, costs);
    measure_depths(estimator);
    list_callers(estimator);
    struct climb climb = {estimator, tally};
    size_t next = 0;
    VEC_FOREACH (cost, costs->functions) {
        int64_t left = cost->self_ns;
        for (; next < costs->sites.count; next++) {
            const struct site_cost *line = &costs->sites.items[next];
            uint32_t holder = estimator->profile->sites.items[line->site].function;
            if (holder > cost->function)
                break;
            if (holder == cost->function && line->ns > 0 && line->ns <= left) {
                climb_line(&climb, holder, line->site, line->ns);
                left -= line->ns;
            }
        }
        climb_line(&climb, cost->function, NO_ID, left);
    }
}

void estimator_deinit(struct estimator *estimator)
{
    intern_deinit(&estimator->stacks);
    graph_deinit(&estimator->graph);
    vec_deinit(&estimator->node_by_function);
    vec_deinit(&estimator->function_by_node);
    vec_deinit(&estimator->depths);
    vec_deinit(&estimator->callers);
    vec_deinit(&estimator->first_caller);
}
