#include "analyzer/store/write_rows.h"

#include "analyzer/store/bulk.h"
#include "analyzer/store/packing.h"

static struct column_value number(int64_t value)
{
    return (struct column_value){SQLITE_INTEGER, value};
}

static struct column_value number_unless(int64_t value, int64_t absent)
{
    return (struct column_value){value == absent ? SQLITE_NULL : SQLITE_INTEGER, value};
}

static struct column_value id(uint32_t index)
{
    return number_unless((uint32_t)(index + 1), 0);
}

static struct column_value text(const char *value)
{
    return (struct column_value){value ? SQLITE_TEXT : SQLITE_NULL, .bytes = value};
}

static struct column_value ascii(const unsigned char *value, size_t size)
{
    return (struct column_value){SQLITE_TEXT, size, value};
}

static struct column_value blob(const byte_vec *value)
{
    return (struct column_value){SQLITE_BLOB, value->count, value->items};
}

static struct column_value uid(const struct uid *value)
{
    return (struct column_value){SQLITE_BLOB, sizeof *value, value};
}

/* Inserts a row for each item of a vector, which the values call `row`. */
#define WRITE_TABLE(name, vec, ...)                                                                \
    do {                                                                                           \
        SCOPED(inserter_deinit) struct inserter into = {database, name, status};                   \
        VEC_FOREACH (row, vec)                                                                     \
            INSERT(&into, __VA_ARGS__);                                                            \
    } while (0)

/* The same, led by the item's id. */
#define WRITE_NUMBERED(name, vec, ...) WRITE_TABLE(name, vec, id(row - (vec).items), __VA_ARGS__)

static void write_actors(sqlite3 *database, int *status, const struct profile *profile)
{
    WRITE_NUMBERED("run", profile->runs, uid(&row->uid), number(row->started_ns),
                   text(row->command), number(row->observed_cpu_ns),
                   number_unless(row->has_outcome ? row->exit_status : -1, -1),
                   number(row->wall_ns));
    WRITE_NUMBERED("process", profile->processes, uid(&row->uid), uid(&row->parent_uid),
                   id(row->run), id(row->parent), number_unless(row->pid, 0),
                   number_unless(row->rank, NO_RANK), text(row->host), text(row->executable),
                   text(row->command), number(row->started_ns), number(row->cpu_ns),
                   number(row->tick_ns), number(row->clock_cpu_ns), number(row->children_cpu_ns),
                   number(row->provenance), number(row->teardown_ns), text(row->module_marks));
    WRITE_NUMBERED(
        "thread", profile->threads, id(row->process), id(row->start_function), number(row->serial),
        number_unless(row->tid, 0), text(row->name), number(row->started_ns), number(row->cpu_ns),
        number(row->wall_ns), number(row->profiler_ns), number(row->samples), number(row->calls),
        number(row->unsampled_ns), number(row->ending_ns),
        number_unless(row->system_ns, UNKNOWN_TIME), number_unless(row->runnable_ns, UNKNOWN_TIME),
        number(row->sampler), number(row->since_mark), number(row->until_mark));
    WRITE_NUMBERED("loss", profile->losses, id(row->process), id(row->thread),
                   text(loss_describe(row->kind)->name), number(row->count));
}

#define FUNCTION_VALUES                                                                            \
    text(row->name), text(strcmp(row->symbol, row->name) ? row->symbol : NULL), id(row->module),   \
        id(row->file), number_unless(row->line, 0)

static void write_code(sqlite3 *database, int *status, const struct profile *profile)
{
    WRITE_NUMBERED("module", profile->modules, text(row->name), text(row->path),
                   text(row->build_id), number(row->pointer_size), number(row->big_endian),
                   number(row->modified_ns), number(row->outside_caller), number(row->kind),
                   number(row->origin), number(row->function_count), number(row->counted_count));
    WRITE_NUMBERED("file", profile->files, text(row->path));
    WRITE_NUMBERED("function", profile->functions, FUNCTION_VALUES, number(row->address),
                   number(row->size), number(row->kind), number(row->is_counted),
                   text(row->aliases));
    WRITE_NUMBERED("inlined_function", profile->inlined_functions, FUNCTION_VALUES);
    WRITE_NUMBERED("line", profile->lines, id(row->function), id(row->file), number(row->number),
                   id(row->inlined));
    WRITE_NUMBERED("object", profile->objects, text(*row));
}

void write_catalog(sqlite3 *database, int *status, const struct profile *profile)
{
    write_actors(database, status, profile);
    write_code(database, status, profile);
    SCOPED(vec_deinit) byte_vec bytes = {0};
    SCOPED(inserter_deinit) struct inserter places = {database, "places", status};
    SCOPED(inserter_deinit) struct inserter activities = {database, "activity", status};
    pack_places(profile, &bytes);
    INSERT(&places, blob(&bytes));
    for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++)
        INSERT(&activities, number(activity), text(wait_reason(activity)));
}

void write_arcs(sqlite3 *database, int *status, const struct profile *profile)
{
    WRITE_NUMBERED("arc", profile->arcs, id(row->caller), id(row->callee), number(row->tail));
}

void write_stacks(sqlite3 *database, int *status, struct stack_table *table)
{
    SCOPED(inserter_deinit) struct inserter into = {database, "stack", status};
    SCOPED(vec_deinit) byte_vec json = {0};
    for (uint32_t stack = 0; stack < table->order.count; stack++) {
        stack_table_frames(table, stack, &json);
        INSERT(&into, id(stack), ascii(json.items, json.count));
        inserter_flush(&into);
    }
}

void write_observations(sqlite3 *database, int *status, int64_t row, const byte_vec *packed)
{
    SCOPED(inserter_deinit) struct inserter into = {database, "observations", status};
    INSERT(&into, number(row), blob(packed));
}

void write_totals(sqlite3 *database, int *status, const struct costs *totals,
                  const struct spreads *spreads)
{
    WRITE_TABLE("function_total", totals->functions, id(row->function), number(row->calls),
                number(row->samples), number(row->self_ns), number(row->total_ns),
                number(row->system_ns), number(row->inlined_ns), number(row->wait_ns),
                number(row->only_waited), number(row->estimated));
    WRITE_TABLE("arc_total", totals->arcs, id(row->arc), number(row->calls), number(row->ns));
    WRITE_TABLE("line_total", totals->lines, id(row->line), number(row->calls),
                number(row->self_ns), number(row->total_ns));
    WRITE_TABLE("inlined_total", totals->inlined, id(row->inlined), number(row->self_ns),
                number(row->total_ns));
    for (enum across across = 0; across < ACROSS_COUNT; across++)
        WRITE_TABLE("spread", spreads->across[across], number(across), id(row->function),
                    number(row->members), number(row->self.least_ns), number(row->self.sum_ns),
                    number(row->self.most_ns), id(row->self.most_thread),
                    number(row->total.least_ns), number(row->total.sum_ns),
                    number(row->total.most_ns), id(row->total.most_thread));
}

const char *const thread_table_names[THREAD_TABLE_COUNT] = {"function_cost", "arc_cost",
                                                            "line_cost", "stack_cost"};

/* The key is the thread and one more id. */
#define ENCODE_COSTS(table, vec, ...)                                                              \
    VEC_FOREACH (row, vec) {                                                                       \
        const int64_t numbers[] = {thread + 1L, __VA_ARGS__};                                      \
        bulk_encode_numbers(&tables[table], numbers, ARRAY_SIZE(numbers), 2);                      \
    }

void encode_thread_rows(byte_vec tables[THREAD_TABLE_COUNT], uint32_t thread,
                        const struct costs *costs, const struct stack_rows *stacks)
{
    for (enum thread_table table = 0; table < THREAD_TABLE_COUNT; table++)
        tables[table].count = 0;
    ENCODE_COSTS(FUNCTION_COSTS, costs->functions, row->function + 1L, row->calls, row->total_ns,
                 row->self_ns, row->samples, row->inlined_ns, row->system_ns, row->wait_ns,
                 row->only_waited);
    ENCODE_COSTS(ARC_COSTS, costs->arcs, row->arc + 1L, row->calls, row->ns);
    ENCODE_COSTS(LINE_COSTS, costs->lines, row->line + 1L, row->calls, row->total_ns, row->self_ns);
    VEC_FOREACH (row, stacks->rows) {
        const struct column_value values[] = {
            id(thread),
            id(row->stack),
            number(row->activity),
            number((uint32_t)(row->object + 1)),
            number(row->slice_bits),
            number(row->ns),
            row->json_size ? ascii(stacks->json.items + row->json_start, row->json_size)
                           : number(row->only_slice)};
        bulk_encode(&tables[STACK_COSTS], values, ARRAY_SIZE(values), ARRAY_SIZE(values) - 2);
    }
}
