#include "analyzer/analysis/derive.h"

#include <math.h>

/* The time of the samples that pass through a backtrace. */
struct time_below {
    int64_t ns, wait_ns;
    bool is_touched;
    bool is_measured; /* some of them are of the perspective's measure, even if they have no time */
};

static void charge_call(struct deriver *deriver, const struct step *step, uint64_t calls,
                        int64_t ns)
{
    if (step->arc == NO_ID)
        return;
    if (deriver->parts & COST_ARCS) {
        struct arc_cost *arc = TALLY_ROW(&deriver->tally, arcs, step->arc);
        arc->calls += calls;
        arc->ns += step->flags & STEP_FIRST_ARC ? ns : 0;
    }
    if (deriver->parts & COST_CALL_SITES) {
        struct call_site_cost *site = TALLY_ROW(&deriver->tally, call_sites, step->call_site);
        site->calls += calls;
        site->ns += step->flags & STEP_FIRST_CALL_SITE ? ns : 0;
        site->entry_ns += step->flags & STEP_FIRST_FUNCTION ? ns : 0;
    }
}

/* Charges time that was spent at a step or further in. */
static void charge_total(struct deriver *deriver, const struct step *step, int64_t ns)
{
    struct tally *tally = &deriver->tally;
    if (step->flags & STEP_FIRST_FUNCTION)
        tally_function_row(tally, step->function, false)->total_ns += ns;
    charge_call(deriver, step, 0, ns);
    if (!ns || !(deriver->parts & COST_LINES))
        return;
    if (step->flags & STEP_FIRST_LINE)
        TALLY_ROW(tally, lines, step->line)->total_ns += ns;
    if (step->flags & STEP_FIRST_INLINED)
        TALLY_ROW(tally, inlined, step->inlined)->total_ns += ns;
}

/* A thread that waits for a core asked for nothing, and stands where it was pushed off. */
static uint32_t waiting_function(struct deriver *deriver, const struct sample *sample)
{
    if (sample->activity == ACTIVITY_RUNNABLE)
        return last_step(deriver->steps, deriver->profile, sample->backtrace, ACTIVITY_USER)
            ->function;
    deriver->authors.profile = deriver->profile;
    return own_frame_function(deriver->profile, own_frame_of(&deriver->authors, sample->backtrace));
}

static void charge_self(struct deriver *deriver, const struct sample *sample)
{
    struct tally *tally = &deriver->tally;
    const struct step *step =
        last_step(deriver->steps, deriver->profile, sample->backtrace, sample->activity);
    struct function_cost *function = tally_function_row(tally, step->function, false);
    function->samples += sample->count;
    function->self_ns += sample->ns;
    function->system_ns += sample->activity == ACTIVITY_SYSTEM ? sample->ns : 0;
    function->inlined_ns += step->flags & STEP_ENTERS ? 0 : sample->ns;
    if (is_waiting(sample->activity)) {
        function->wait_ns += sample->ns;
        charge_total(deriver, step, sample->ns);
        tally_function_row(tally, waiting_function(deriver, sample), false)->own_wait_ns +=
            sample->ns;
    }
    if (!sample->ns || !(deriver->parts & COST_LINES))
        return;
    if (step->line != NO_ID)
        TALLY_ROW(tally, lines, step->line)->self_ns += sample->ns;
    if (step->inlined != NO_ID)
        TALLY_ROW(tally, inlined, step->inlined)->self_ns += sample->ns;
}

static struct time_below *touch(struct deriver *deriver, uint32_t backtrace)
{
    struct time_below *below = deriver->below.items;
    size_t first = deriver->touched.count;
    for (uint32_t id = backtrace; id != NO_ID && !below[id].is_touched;
         id = deriver->profile->backtraces.items[id].caller) {
        below[id].is_touched = true;
        VEC_PUSH(deriver->touched, id);
    }
    for (size_t end = deriver->touched.count; first + 1 < end; first++, end--) {
        uint32_t *touched = deriver->touched.items, inner = touched[first];
        touched[first] = touched[end - 1];
        touched[end - 1] = inner;
    }
    return &below[backtrace];
}

static void charge_backtrace(struct deriver *deriver, uint32_t id)
{
    struct time_below time = deriver->below.items[id];
    struct step_range range = deriver->steps->by_backtrace.items[id];
    const struct step *steps = deriver->steps->all.items + range.first;
    for (const struct step *step = steps; step < steps + range.count; step++) {
        if (time.is_measured)
            charge_total(deriver, step, time.ns);
        if (time.wait_ns && step->flags & STEP_FIRST_FUNCTION)
            tally_function_row(&deriver->tally, step->function, true)->wait_ns += time.wait_ns;
    }
    deriver->below.items[id] = (struct time_below){0};
    uint32_t caller = deriver->profile->backtraces.items[id].caller;
    if (caller == NO_ID)
        return;
    struct time_below *outer = &deriver->below.items[caller];
    outer->ns += time.ns;
    outer->wait_ns += time.wait_ns;
    outer->is_measured |= time.is_measured;
}

/* Time climbs the tree, so each backtrace is visited once however many samples pass through it. */
static void charge_samples(struct deriver *deriver, const struct observations *observations)
{
    VEC_RESIZE(deriver->below, deriver->steps->by_backtrace.count);
    VEC_FOREACH (sample, observations->samples) {
        struct time_below *time = touch(deriver, sample->backtrace);
        time->wait_ns += is_waiting(sample->activity) ? sample->ns : 0;
        if (!measure_covers(deriver->profile->perspective.measure, sample->activity))
            continue;
        time->ns += sample->ns;
        time->is_measured = true;
        charge_self(deriver, sample);
    }
    while (deriver->touched.count)
        charge_backtrace(deriver, deriver->touched.items[--deriver->touched.count]);
}

/* `ns` is the estimate of the calls' time, where no stack tells it. */
static void charge_counted(struct deriver *deriver, const struct call_count *call, int64_t ns)
{
    struct step_range range = deriver->steps->by_call.items[call->call];
    const struct step *step = deriver->steps->all.items + range.first;
    for (const struct step *last = step + range.count - 1; step < last; step++)
        charge_total(deriver, step, ns);
    tally_function_row(&deriver->tally, step->function, false)->calls += call->count;
    struct step call_alone = *step; /* only a stack can tell that it is the outermost */
    call_alone.flags &= ~STEP_FIRST_FUNCTION;
    charge_call(deriver, &call_alone, call->count, ns);
    if (deriver->parts & COST_LINES && step[-1].line != NO_ID)
        TALLY_ROW(&deriver->tally, lines, step[-1].line)->calls += call->count;
}

/* The graph's arcs lie beside the calls. */
static void propagate(struct deriver *deriver, const struct observations *observations)
{
    const struct steps *steps = deriver->steps;
    struct graph *graph = &deriver->graph;
    graph_clear(graph, deriver->profile->functions.count);
    VEC_FOREACH (sample, observations->samples) {
        uint32_t first = steps->by_backtrace.items[sample->backtrace].first;
        uint32_t node = graph_node_of(graph, steps->all.items[first].function);
        if (measure_covers(deriver->profile->perspective.measure, sample->activity))
            graph->nodes.items[node].self += sample->ns;
    }
    VEC_FOREACH (call, observations->calls) {
        struct step_range range = steps->by_call.items[call->call];
        uint32_t caller = graph_node_of(graph, steps->all.items[range.first].function);
        uint32_t callee =
            graph_node_of(graph, steps->all.items[range.first + range.count - 1].function);
        VEC_PUSH(graph->arcs, {caller, callee, call->count});
    }
    graph_find_cycles(graph);
    graph_propagate(graph);
}

static int64_t propagated_ns(const struct deriver *deriver, size_t call)
{
    const struct graph_arc *arc = &deriver->graph.arcs.items[call];
    return llround(arc->self + arc->children);
}

void derive_call_times(struct deriver *deriver, const struct observations *observations,
                       call_time_vec *times)
{
    propagate(deriver, observations);
    times->count = 0;
    VEC_FOREACH (call, observations->calls)
        VEC_PUSH(*times, {call->call, propagated_ns(deriver, call - observations->calls.items)});
}

/* Calls come by caller, so in a large program each callee's row is far from the last. */
static void prefetch_callee(const struct deriver *deriver, size_t call)
{
    enum { AHEAD = 16 };
    if (call + AHEAD >= deriver->graph.arcs.count)
        return;
    uint32_t id =
        deriver->graph.function_by_node.items[deriver->graph.arcs.items[call + AHEAD].callee];
    if (id < deriver->tally.rows.functions.count) {
        prefetch(&deriver->tally.rows.functions.items[id].calls);
        prefetch(&deriver->tally.rows.functions.items[id].only_waited);
    }
}

static void charge_estimates(struct deriver *deriver, const struct observations *observations)
{
    propagate(deriver, observations);
    for (size_t i = 0; i < observations->calls.count; i++) {
        prefetch_callee(deriver, i);
        charge_counted(deriver, &observations->calls.items[i], propagated_ns(deriver, i));
    }
    VEC_FOREACH (function, deriver->graph.function_by_node)
        tally_function_row(&deriver->tally, *function, false)->estimated = true;
}

void derive_costs(struct deriver *deriver, const struct observations *observations, bool estimated)
{
    charge_samples(deriver, observations);
    if (estimated)
        charge_estimates(deriver, observations);
    else
        VEC_FOREACH (call, observations->calls)
            charge_counted(deriver, call, 0);
}

void deriver_deinit(struct deriver *deriver)
{
    tally_deinit(&deriver->tally);
    vec_deinit(&deriver->below);
    vec_deinit(&deriver->touched);
    authors_deinit(&deriver->authors);
    graph_deinit(&deriver->graph);
}
