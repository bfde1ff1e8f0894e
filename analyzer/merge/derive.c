#include "analyzer/merge/derive.h"

#include <math.h>

static bool first_meeting(const struct deriver *deriver, uint64_t *last_visit)
{
    bool first = *last_visit != deriver->visit;
    *last_visit = deriver->visit;
    return first;
}

/* `rows` are those of one stack. */
static void add_stack(struct deriver *deriver, const struct stack_cost *rows, size_t count)
{
    struct function_cost self = {0};
    for (const struct stack_cost *row = rows; row < rows + count; row++) {
        self.samples += row->samples;
        self.self_ns += row->ns;
        if (row->site != NO_ID && row->ns)
            tally_site(&deriver->tally, (struct site_cost){row->site, .ns = row->ns});
    }
    const struct stack *stack = &deriver->profile->stacks.items[rows->stack];
    const uint32_t *frames = deriver->profile->frames.items + stack->first_frame;
    const uint32_t *arcs = deriver->numbering->frame_arcs.items + stack->first_frame;
    deriver->visit++;
    for (uint32_t depth = 0; depth < stack->depth; depth++) {
        if (first_meeting(deriver, &deriver->function_visits.items[frames[depth]]))
            tally_function(&deriver->tally,
                           (struct function_cost){frames[depth], .total_ns = self.self_ns});
        if (depth && first_meeting(deriver, &deriver->arc_visits.items[arcs[depth]]))
            tally_arc(&deriver->tally, (struct arc_cost){arcs[depth], .ns = self.self_ns});
    }
    self.function = frames[stack->depth - 1];
    tally_function(&deriver->tally, self);
}

/* Every function that calls or is called gets a row. */
static void add_calls(struct deriver *deriver, const struct costs *draft)
{
    VEC_FOREACH (cost, draft->arcs) {
        const struct arc *arc =
            &deriver->profile->arcs.items[deriver->numbering->arcs.items[cost->arc]];
        tally_function(&deriver->tally, (struct function_cost){.function = arc->caller});
        tally_function(&deriver->tally, (struct function_cost){arc->callee, .calls = cost->calls});
    }
}

/* Shares the thread's time among its stacks, and adds them up. */
static void add_stacks(struct deriver *deriver, uint32_t thread, const struct costs *draft)
{
    struct costs *timed = &deriver->timed;
    numbering_tally(deriver->numbering, &(struct costs){.stacks = draft->stacks}, &deriver->stacks);
    tally_take(&deriver->stacks, timed);
    plan_time(deriver->plan, deriver->profile, thread, timed, &deriver->stacks);
    tally_take(&deriver->stacks, timed);
    tally_costs(&deriver->tally, timed);
    VEC_RESIZE(deriver->function_visits, deriver->profile->functions.count);
    VEC_RESIZE(deriver->arc_visits, deriver->profile->arcs.count);
    const struct stack_cost *rows = timed->stacks.items;
    for (size_t first = 0, end = 0; first < timed->stacks.count; first = end) {
        while (end < timed->stacks.count && rows[end].stack == rows[first].stack)
            end++;
        add_stack(deriver, rows + first, end - first);
    }
}

static void fill_graph(struct deriver *deriver, const struct costs *costs)
{
    struct graph *graph = &deriver->graph;
    graph->nodes.count = graph->arcs.count = 0;
    VEC_RESIZE(deriver->nodes, deriver->profile->functions.count);
    VEC_FOREACH (cost, costs->functions) {
        deriver->nodes.items[cost->function] = graph->nodes.count;
        VEC_PUSH(graph->nodes, {.self = cost->self_ns});
    }
    VEC_FOREACH (cost, costs->arcs) {
        const struct arc *arc = &deriver->profile->arcs.items[cost->arc];
        VEC_PUSH(graph->arcs, {deriver->nodes.items[arc->caller], deriver->nodes.items[arc->callee],
                               cost->calls});
    }
}

static void estimate_totals(struct deriver *deriver, struct costs *costs)
{
    struct graph *graph = &deriver->graph;
    fill_graph(deriver, costs);
    graph_find_cycles(graph);
    graph_propagate(graph);
    for (size_t index = 0; index < costs->functions.count; index++) {
        struct function_cost *cost = &costs->functions.items[index];
        cost->total_ns = cost->self_ns + llround(graph->nodes.items[index].children);
        cost->estimated = true;
    }
    for (size_t index = 0; index < costs->arcs.count; index++)
        costs->arcs.items[index].ns =
            llround(graph->arcs.items[index].self + graph->arcs.items[index].children);
}

void derive_costs(struct deriver *deriver, uint32_t thread, const struct costs *draft,
                  struct costs *costs)
{
    const struct profile *profile = deriver->profile;
    bool is_estimated = profile->processes.items[profile->threads.items[thread].process].estimated;
    numbering_tally(deriver->numbering,
                    &(struct costs){draft->functions, draft->arcs, draft->sites}, &deriver->tally);
    add_calls(deriver, draft);
    if (!is_estimated)
        add_stacks(deriver, thread, draft);
    tally_take(&deriver->tally, costs);
    if (is_estimated)
        estimate_totals(deriver, costs);
}

void deriver_deinit(struct deriver *deriver)
{
    tally_deinit(&deriver->tally);
    tally_deinit(&deriver->stacks);
    costs_deinit(&deriver->timed);
    vec_deinit(&deriver->function_visits);
    vec_deinit(&deriver->arc_visits);
    graph_deinit(&deriver->graph);
    vec_deinit(&deriver->nodes);
}
