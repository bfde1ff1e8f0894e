/* A waiting stack ends in a frame for its reason, which has all of the self time. A table of those
 * says nothing, so each wait is shown beside the user's function in which it began. */
#include "cli/report/flat.h"

#include "cli/report/wording.h"

#include <sys/param.h>

static void add_per_call(struct table *table, int64_t ns, uint64_t calls)
{
    if (ns && calls)
        table_duration(table, (double)ns / calls);
    else
        table_null(table);
}

static bool shows_system_time(const struct report *report)
{
    enum { NOTABLE_PART = 10 };
    const struct clocks *clocks = &report->summary.clocks;
    return report_measure(report) == MEASURE_CPU &&
           clocks->system_ns > clocks->cpu_ns / NOTABLE_PART;
}

static void name_columns(struct table *table, const struct report *report, const struct part *part)
{
    table_column(table, "% time");
    if (report_measure(report) != MEASURE_WAIT)
        table_column(table, "self s");
    if (shows_system_time(report))
        table_column(table, "system s");
    if (report_measures_waiting(report))
        table_column(table, "waiting s");
    table_columns(table, "total s", "calls", "self/call", NULL);
    if (report->options->sort != SORT_PER_CALL)
        table_optional(table);
    table_column(table, "total/call");
    table_optional(table);
    if (part->module == NO_ID)
        table_column(table, "module");
    table_column(table, "function");
}

static void add_row(struct table *table, const struct report *report, const struct part *part,
                    const struct row *row)
{
    const struct function_cost *cost = row->cost;
    table_percent(table, own_ns(cost), part->ns);
    if (report_measure(report) != MEASURE_WAIT)
        table_seconds(table, cost->self_ns);
    if (shows_system_time(report))
        table_seconds(table, cost->system_ns);
    if (report_measures_waiting(report))
        table_seconds(table, cost->own_wait_ns);
    table_seconds(table, cost->total_ns);
    table_calls(table, cost->calls);
    add_per_call(table, cost->self_ns, cost->calls);
    add_per_call(table, cost->total_ns, cost->calls);
    const struct module *module = &report->profile->modules.items[row->function->module];
    if (part->module == NO_ID) {
        table_color(table, COLOR_DIM);
        table_text(table, module->kind == MODULE_PLACEHOLDER ? "" : module->name);
    }
    table_text(table, report->labels.of.items[cost->function].beside_module);
}

/* In the order of their times, the rows of a large program lie all over memory. */
static void prefetch_rows(const struct report *report, const struct row *row, const struct row *end)
{
    enum { AHEAD = 4 };
    const struct label *labels = report->labels.of.items;
    if (end - row <= 3 * AHEAD)
        return;
    prefetch(row[3 * AHEAD].cost);
    prefetch((const char *)(row[3 * AHEAD].cost + 1) - 1);
    prefetch(&row[3 * AHEAD].function->module);
    prefetch(&row[3 * AHEAD].function->kind);
    prefetch(&labels[row[2 * AHEAD].cost->function]);
    prefetch(labels[row[AHEAD].cost->function].beside_module);
}

void print_flat(const struct report *report, const struct part *part)
{
    SCOPED(table_deinit) struct table table = {report->display};
    SCOPED(free_pointer) char *reasons = NULL;
    size_t count = 0, limit = report->options->limits.functions;
    name_columns(&table, report, part);
    for (const struct row *row = part->rows; row < part->rows + part->row_count; row++) {
        prefetch_rows(report, row, part->rows + part->row_count);
        if (row->function->kind == FUNCTION_WAIT)
            append(&reasons, "%s%s %.3f s", reasons ? ", " : "", row->function->name,
                   SECONDS(row->cost->self_ns));
        else if (count++ < limit)
            add_row(&table, report, part, row);
    }
    if (count)
        table_write(&table);
    print_left_out(report, count - MIN(count, limit));
    if (reasons)
        display_line(report->display, COLOR_NONE, "By reason: %s", reasons);
}
