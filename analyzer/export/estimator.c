/* A function's self time climbs towards the roots, and at each step is shared among the callers by
 * their calls, as gprof assumes. A graph has exponentially many paths, so a piece of one grain is
 * not cut further: it goes whole to one caller, drawn by calls. Inside a cycle only the arcs that
 * lead away from its entry are climbed, so every path ends. */
#include "analyzer/export/estimator.h"

#include <math.h>

enum { DEEPEST_PATH = 128 };

/* The path that is being climbed, filled from its end. */
struct climb {
    struct estimator *estimator;
    struct observations *paths;
    uint32_t leaf; /* a location */
    uint32_t frames[DEEPEST_PATH];
    uint64_t hashes[DEEPEST_PATH + 1]; /* of the frames from each one to the end */
};

static uint32_t extend(struct estimator *estimator, uint32_t caller, uint32_t location)
{
    uint32_t key[] = {caller, location};
    uint32_t id = estimator->root + intern_add(&estimator->backtraces, key, sizeof key);
    if (id == estimator->profile->backtraces.count)
        VEC_PUSH(estimator->profile->backtraces, {caller, location});
    return id;
}

void estimator_init(struct estimator *estimator, struct profile *profile, int64_t grain_ns)
{
    *estimator = (struct estimator){profile, grain_ns > 0 ? grain_ns : 1, profile->backtraces.count,
                                    profile->locations.count};
    uint32_t marker =
        profile_add_placeholder(profile, FUNCTION_ESTIMATED, placeholder_name(FUNCTION_ESTIMATED));
    choice_drop(&profile->selection.functions, marker);
    for (uint32_t function = 0; function < profile->functions.count; function++)
        profile_add_function_location(profile, function);
    extend(estimator, NO_ID, estimator->first_location + marker);
}

static uint32_t node_at(struct estimator *estimator, uint32_t location)
{
    return graph_node_of(&estimator->graph, estimator->profile->locations.items[location].function);
}

static void build_graph(struct estimator *estimator, const struct observations *observations)
{
    const struct profile *profile = estimator->profile;
    struct graph *graph = &estimator->graph;
    graph_clear(graph, profile->functions.count);
    VEC_FOREACH (sample, observations->samples)
        node_at(estimator, profile->backtraces.items[sample->backtrace].location);
    VEC_FOREACH (count, observations->calls) {
        const struct call *call = &profile->calls.items[count->call];
        uint32_t caller = node_at(estimator, call->from), callee = node_at(estimator, call->to);
        if (count->count && caller != callee)
            VEC_PUSH(graph->arcs, (struct graph_arc){caller, callee, count->count});
    }
    graph_find_cycles(graph);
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
    uint32_t backtrace = estimator->root;
    for (uint32_t at = start; at < DEEPEST_PATH - 1; at++)
        backtrace = extend(estimator, backtrace, estimator->first_location + climb->frames[at]);
    VEC_PUSH(climb->paths->samples,
             derived_sample(extend(estimator, backtrace, climb->leaf), ACTIVITY_USER, ns));
}

static void climb_from(struct climb *climb, uint32_t node, uint32_t at, int64_t ns)
{
    const struct estimator *estimator = climb->estimator;
    uint32_t end = estimator->first_caller.items[node + 1];
    climb->frames[at] = estimator->graph.function_by_node.items[node];
    uint64_t link[] = {climb->hashes[at + 1], climb->frames[at]};
    climb->hashes[at] = hash_bytes(link, sizeof link);
    if (at == 1 || estimator->first_caller.items[node] == end) {
        add_path(climb, at, ns);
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

void estimator_give_stacks(struct estimator *estimator, struct observations *observations)
{
    build_graph(estimator, observations);
    measure_depths(estimator);
    list_callers(estimator);
    SCOPED(observations_deinit) struct observations leaves = {.samples = observations->samples};
    memset(&observations->samples, 0, sizeof observations->samples);
    struct climb climb = {estimator, observations};
    VEC_FOREACH (sample, leaves.samples) {
        climb.leaf = estimator->profile->backtraces.items[sample->backtrace].location;
        if (sample->ns > 0)
            climb_from(&climb, node_at(estimator, climb.leaf), DEEPEST_PATH - 1, sample->ns);
    }
    observations_normalize(observations);
}

void estimator_deinit(struct estimator *estimator)
{
    intern_deinit(&estimator->backtraces);
    graph_deinit(&estimator->graph);
    vec_deinit(&estimator->depths);
    vec_deinit(&estimator->callers);
    vec_deinit(&estimator->first_caller);
}
