/* Estimates total times from self times and call counts, the way gprof does: every call of a
 * function is taken to cost the same, and a cycle of functions acts as one callee.
 *
 * Fill `nodes` and `arcs`, then call graph_find_cycles, graph_weigh if wanted, and
 * graph_propagate. Each takes linear time. With nodes by address and arcs in order of first
 * appearance, cycle numbers and the order of every sum are GNU gprof's. */
#pragma once

#include "base/intern.h"

/* gprof's -n and -N. */
enum graph_rule { GRAPH_INHERIT, GRAPH_INCLUDE, GRAPH_EXCLUDE };

struct graph_node {
    double self;          /* given, in any unit */
    enum graph_rule rule; /* given, for graph_weigh */

    bool has_outer_callees;   /* outside its cycle, and other than itself */
    uint32_t cycle;           /* an index into `cycles`, or NO_ID */
    uint64_t calls;           /* from other nodes, those of its own cycle too */
    uint64_t recursive_calls; /* from itself */
    double weight;            /* 1 unless graph_weigh says otherwise */
    double children;          /* time in callees outside its cycle; the total is self + children */
    double weighted_self, weighted_children;
};

struct graph_arc {
    uint32_t caller, callee; /* given; a pair may repeat */
    uint64_t calls;          /* given; may be 0 */

    /* The callee's time that these calls carry, scaled by the caller's weight. None within a
     * cycle, or from a node to itself. */
    double self, children;
};

struct graph_cycle {
    uint32_t first_member, member_count; /* a slice of `order`, in order of discovery */
    uint64_t calls;                      /* from outside */
    uint64_t inner_calls;                /* between members, without those of one to itself */
    double weight, self, children, weighted_self, weighted_children;
};

/* The arcs of node n are arcs.items[first.items[n]] up to arcs.items[first.items[n + 1]], as
 * indices into the graph's arcs, the newest first. */
struct graph_index {
    id_vec first, arcs;
};

/* Starts as {0}. */
struct graph {
    VEC(struct graph_node) nodes;
    VEC(struct graph_arc) arcs;
    id_vec node_by_function, function_by_node; /* only where graph_node_of adds the nodes */

    VEC(struct graph_cycle) cycles; /* gprof's cycle k is at k - 1 */
    id_vec order;                   /* every node, callees before callers */
    struct graph_index outgoing;
    struct graph_index incoming; /* filled by graph_weigh */

    VEC(struct graph_visit) visits; /* scratch, as are the rest */
    id_vec callees;                 /* of the arcs in `outgoing` */
    id_vec path, open;
};

/* For a graph of some of so many functions. It takes no time to do this again for each thread. */
void graph_clear(struct graph *graph, size_t function_count);
/* Adds the function's node if it has none. */
uint32_t graph_node_of(struct graph *graph, uint32_t function);

/* Sets `cycles`, `order`, `outgoing` and the counts of calls, and every weight to 1. */
void graph_find_cycles(struct graph *graph);
/* Gives each node the share of its calls that comes from weighted callers. A node that gets none
 * has weight 1 if it is included, or if `only_included` is false; an excluded one has 0. */
void graph_weigh(struct graph *graph, bool only_included);
void graph_propagate(struct graph *graph);
void graph_deinit(struct graph *graph);
