#include "cli/report/parts.h"

#include "base/parallel.h"

#include <sys/param.h>

enum { MOST_IN_BATCH = 128, ROWS_IN_BATCH = 1 << 17 };

struct walk {
    const struct report *report;
    visit_part *visit;
    void *context;
    struct row_sorter sorter;
};

static void visit_modules(struct walk *walk, struct part part, const row_vec *rows)
{
    size_t count = rows->count;
    for (size_t first = 0; first < count; first += part.row_count) {
        part.rows = rows->items + first;
        part.module = walk->sorter.module_places ? part.rows->function->module : NO_ID;
        part.row_count = part.module == NO_ID ? count : 1;
        while (first + part.row_count < count &&
               part.rows[part.row_count].function->module == part.module)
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

/* Reading and sorting a part takes about as long as printing it. So they go in batches, and the
 * next batch is read while one is printed. */
struct batch {
    const struct share *shares;
    size_t count;
    struct costs costs[MOST_IN_BATCH];
    row_vec rows[MOST_IN_BATCH];
};

struct relay {
    struct walk *walk;
    share_vec shares;
    size_t read_count, shown_count, left_out;
    struct batch batches[2], *printed, *read;
    struct error *error;
    bool has_failed;
};

static void relay_deinit(struct relay *relay)
{
    shares_deinit(&relay->shares);
    for (size_t i = 0; i < MOST_IN_BATCH; i++) {
        costs_deinit(&relay->batches[0].costs[i]);
        costs_deinit(&relay->batches[1].costs[i]);
        vec_deinit(&relay->batches[0].rows[i]);
        vec_deinit(&relay->batches[1].rows[i]);
    }
}

static void read_batch(struct relay *relay, size_t most_rows)
{
    const struct report *report = relay->walk->report;
    struct batch *batch = relay->read;
    batch->shares = relay->shares.items + relay->read_count;
    batch->count = 0;
    for (size_t rows = 0; rows < most_rows && batch->count < MOST_IN_BATCH &&
                          relay->read_count < relay->shares.count && !relay->has_failed;) {
        struct costs *costs = &batch->costs[batch->count++];
        relay->has_failed = !(report->sections & SECTION_GRAPH ? store_summed_costs
                                                               : store_function_costs)(
            report->store, &relay->shares.items[relay->read_count++].threads, costs, relay->error);
        if (!relay->has_failed)
            row_sorter_sort(&relay->walk->sorter, costs, &batch->rows[batch->count - 1]);
        rows += costs->functions.count + costs->arcs.count;
    }
}

static void print_batch(struct relay *relay)
{
    const struct batch *batch = relay->printed;
    for (size_t i = 0; i < batch->count && !relay->left_out; i++) {
        const struct share *share = &batch->shares[i];
        if (relay->shown_count == relay->walk->report->options->limits.parts) {
            relay->left_out = relay->shares.items + relay->shares.count - share;
            break;
        }
        visit_modules(
            relay->walk,
            (struct part){share->process, share->thread, NO_ID, share->ns, &batch->costs[i]},
            &batch->rows[i]);
        relay->shown_count += batch->rows[i].count > 0;
    }
}

static void relay_step(void *relay, size_t index, unsigned worker)
{
    (void)worker;
    if (index)
        read_batch(relay, ROWS_IN_BATCH);
    else
        print_batch(relay);
}

/* The first read is alone, since it may load more of the profile. */
static bool visit_shares(struct walk *walk, size_t *left_out, struct error *error)
{
    const struct report *report = walk->report;
    SCOPED(relay_deinit) struct relay relay = {walk, .error = error};
    shares_list(report->profile, report->options->per_thread, &relay.shares);
    if (!relay.shares.count)
        return true;
    relay.read = relay.batches;
    read_batch(&relay, 1);
    while (!relay.has_failed && relay.read->count && !relay.left_out) {
        relay.printed = relay.read;
        relay.read = &relay.batches[relay.printed == relay.batches];
        parallel_for(2, MIN(2, parallel_cores()), relay_step, &relay);
    }
    *left_out = relay.left_out;
    return !relay.has_failed;
}

static void visit_whole(struct walk *walk)
{
    const struct report *report = walk->report;
    SCOPED(vec_deinit) row_vec rows = {0};
    row_sorter_sort(&walk->sorter, &report->costs, &rows);
    visit_modules(walk, (struct part){NO_ID, NO_ID, NO_ID, report->summary.ns, &report->costs},
                  &rows);
}

bool report_visit_parts(const struct report *report, visit_part *visit, void *context,
                        size_t *left_out, struct error *error)
{
    const struct report_options *options = report->options;
    SCOPED(free_pointer) uint32_t *places = options->per_module ? place_modules(report) : NULL;
    struct walk walk = {report, visit, context, {report->profile, options->sort, places}};
    bool done = true;
    *left_out = 0;
    if (options->per_thread || options->per_process)
        done = visit_shares(&walk, left_out, error);
    else
        visit_whole(&walk);
    row_sorter_deinit(&walk.sorter);
    return done;
}
