/* Splits a report by thread, process and module, and sorts each part's functions. */
#include "cli/report/report.h"

/* A thread, or the selected threads of a process. */
struct share {
    uint32_t process, thread;
    int64_t cpu_ns;
    id_vec threads;
};

typedef VEC(struct share) share_vec;

struct walk {
    const struct report *report;
    visit_part *visit;
    void *context;
    VEC(struct row) rows;
    uint32_t *module_places; /* by module: its place when the busiest comes first */
};

static double per_call(const struct function_cost *cost)
{
    return cost->calls ? (double)cost->self_ns / cost->calls : -1;
}

static int compare_by(enum sort sort, const struct row *a, const struct row *b)
{
    switch (sort) {
    case SORT_SELF:
        return COMPARE(b->cost->self_ns, a->cost->self_ns);
    case SORT_TOTAL:
        return COMPARE(b->cost->total_ns, a->cost->total_ns);
    case SORT_CALLS:
        return COMPARE(b->cost->calls, a->cost->calls);
    case SORT_PER_CALL:
        return COMPARE(per_call(b->cost), per_call(a->cost));
    default:
        return strcmp(a->function->name, b->function->name);
    }
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct walk *walk = context;
    const struct row *a = left, *b = right;
    const uint32_t *places = walk->module_places;
    return (places ? COMPARE(places[a->function->module], places[b->function->module]) : 0)
               ?: compare_by(walk->report->options->sort, a, b)
               ?: compare_by(SORT_SELF, a, b)
               ?: compare_by(SORT_TOTAL, a, b)
               ?: compare_by(SORT_CALLS, a, b)
               ?: compare_by(SORT_NAME, a, b)
               ?: COMPARE(a->cost->function, b->cost->function);
}

static void visit_modules(struct walk *walk, struct part part)
{
    walk->rows.count = 0;
    VEC_FOREACH (cost, part.costs->functions) {
        const struct function *function = &walk->report->profile->functions.items[cost->function];
        if (function->selected)
            VEC_PUSH(walk->rows, {cost, function});
    }
    if (!walk->rows.count)
        return;
    qsort_r(walk->rows.items, walk->rows.count, sizeof *walk->rows.items, compare_rows, walk);
    for (size_t first = 0; first < walk->rows.count; first += part.row_count) {
        part.rows = walk->rows.items + first;
        part.module = walk->module_places ? part.rows->function->module : NO_ID;
        part.row_count = 1;
        while (first + part.row_count < walk->rows.count &&
               (part.module == NO_ID || part.rows[part.row_count].function->module == part.module))
            part.row_count++;
        walk->visit(walk->report, &part, walk->context);
    }
}

static uint32_t *place_modules(const struct report *report)
{
    size_t count = report->profile->modules.count;
    uint32_t *places = xcalloc(count, sizeof *places);
    for (size_t id = 0; id < count; id++)
        places[id] = count + id;
    VEC_FOREACH (group, report->summary.modules)
        places[group->first] = group - report->summary.modules.items;
    return places;
}

static int compare_shares(const void *left, const void *right)
{
    const struct share *a = left, *b = right;
    return COMPARE(b->cpu_ns, a->cpu_ns) ?: COMPARE(a->threads.items[0], b->threads.items[0]);
}

static void list_shares(const struct report *report, share_vec *shares)
{
    bool per_thread = report->options->per_thread;
    for (uint32_t id = 0; id < report->profile->threads.count; id++) {
        const struct thread *thread = &report->profile->threads.items[id];
        if (!thread->selected)
            continue;
        if (per_thread || !shares->count ||
            shares->items[shares->count - 1].process != thread->process)
            VEC_PUSH(*shares, {thread->process, per_thread ? id : NO_ID});
        struct share *share = &shares->items[shares->count - 1];
        share->cpu_ns += thread->cpu_ns;
        VEC_PUSH(share->threads, id);
    }
    VEC_SORT(*shares, compare_shares);
}

static void shares_deinit(share_vec *shares)
{
    VEC_FOREACH (share, *shares)
        vec_deinit(&share->threads);
    vec_deinit(shares);
}

static bool visit_shares(struct walk *walk, size_t *left_out, struct error *error)
{
    const struct report *report = walk->report;
    SCOPED(shares_deinit) share_vec shares = {0};
    SCOPED(costs_deinit) struct costs costs = {0};
    size_t shown = 0;
    list_shares(report, &shares);
    VEC_FOREACH (share, shares) {
        if (shown == report->options->limits.parts) {
            *left_out = shares.items + shares.count - share;
            break;
        }
        if (!(report->options->sections & SECTION_GRAPH
                  ? store_summed_costs
                  : store_function_costs)(report->store, &share->threads, &costs, error))
            return false;
        visit_modules(walk,
                      (struct part){share->process, share->thread, NO_ID, share->cpu_ns, &costs});
        shown += walk->rows.count > 0;
    }
    return true;
}

bool report_visit_parts(const struct report *report, visit_part *visit, void *context,
                        size_t *left_out, struct error *error)
{
    struct walk walk = {report, visit, context,
                        .module_places =
                            report->options->per_module ? place_modules(report) : NULL};
    bool done = true;
    *left_out = 0;
    if (report->options->per_thread || report->options->per_process)
        done = visit_shares(&walk, left_out, error);
    else
        visit_modules(&walk,
                      (struct part){NO_ID, NO_ID, NO_ID, report->summary.cpu_ns, &report->costs});
    vec_deinit(&walk.rows);
    free(walk.module_places);
    return done;
}
