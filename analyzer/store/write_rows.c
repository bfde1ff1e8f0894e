#include "analyzer/store/write_rows.h"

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

static void write_stacks(sqlite3 *database, int *status, const struct profile *profile)
{
    SCOPED(inserter_deinit) struct inserter into = {database, "stack", status};
    SCOPED(vec_deinit) VEC(char) json = {0};
    VEC_FOREACH (stack, profile->stacks) {
        VEC_RESERVE(json, (stack->depth + 1) * sizeof "4294967295,");
        char *start = json.items + json.capacity - sizeof "]";
        memcpy(start, "]", sizeof "]");
        /* Backwards, as digits come: printf would take longer than SQLite does. */
        for (uint32_t depth = stack->depth; depth--;) {
            for (uint32_t rest = profile->frames.items[stack->first_frame + depth] + 1; rest;
                 rest /= 10)
                *--start = '0' + rest % 10;
            *--start = depth ? ',' : '[';
        }
        INSERT(&into, id(stack - profile->stacks.items), text(start));
        inserter_flush(&into);
    }
}

void write_catalogue(sqlite3 *database, int *status, const struct profile *profile)
{
    WRITE_NUMBERED("run", profile->runs, uid(&row->uid), number(row->started_ns),
                   text(row->command), number(row->observed_cpu_ns));
    WRITE_NUMBERED("process", profile->processes, uid(&row->uid), uid(&row->parent_uid),
                   id(row->run), id(row->parent), number_unless(row->pid, 0),
                   number_unless(row->rank, NO_RANK), text(row->host), text(row->executable),
                   text(row->command), number(row->started_ns), number(row->cpu_ns),
                   number(row->tick_ns), number(row->clock_cpu_ns), number(row->children_cpu_ns),
                   number(row->estimated));
    WRITE_NUMBERED("thread", profile->threads, id(row->process), id(row->start_function),
                   number(row->serial), number_unless(row->tid, 0), text(row->name),
                   number(row->started_ns), number(row->cpu_ns), number(row->wall_ns),
                   number(row->profiler_ns), number(row->samples), number(row->calls),
                   number(row->unsampled_ns), number(row->ending_ns));
    WRITE_NUMBERED("loss", profile->losses, id(row->process), id(row->thread), text(row->kind),
                   number(row->count));
    WRITE_NUMBERED("module", profile->modules, text(row->name), text(row->path),
                   text(row->build_id), number(row->pointer_size), number(row->big_endian),
                   number(row->modified_ns), number(row->outside_caller));
    WRITE_NUMBERED("file", profile->files, text(row->path));
    WRITE_NUMBERED("function", profile->functions, text(row->name),
                   text(strcmp(row->symbol, row->name) ? row->symbol : NULL), id(row->module),
                   id(row->file), number_unless(row->line, 0), number(row->address),
                   number(row->size));
    WRITE_NUMBERED("arc", profile->arcs, id(row->caller), id(row->callee), number(row->tail));
    WRITE_NUMBERED("site", profile->sites, id(row->function), id(row->file), number(row->line),
                   id(row->callee), text(row->inlined));
    write_stacks(database, status, profile);
}

/* A key cannot be NULL, so a stack without a line has site 0. */
static struct column_value site_key(uint32_t site)
{
    return number((uint32_t)(site + 1));
}

void write_totals(sqlite3 *database, int *status, const struct costs *totals,
                  const struct spreads *spreads)
{
    WRITE_TABLE("function_total", totals->functions, id(row->function), number(row->calls),
                number(row->samples), number(row->self_ns), number(row->total_ns),
                number(row->estimated));
    WRITE_TABLE("arc_total", totals->arcs, id(row->arc), number(row->calls), number(row->ns));
    WRITE_TABLE("site_total", totals->sites, id(row->site), number(row->calls), number(row->ns));
    WRITE_TABLE("stack_total", totals->stacks, id(row->stack), site_key(row->site),
                number(row->samples), number(row->ns));
    for (enum across across = 0; across < ACROSS_COUNT; across++)
        WRITE_TABLE("spread", spreads->across[across], number(across), id(row->function),
                    number(row->members), number(row->least_ns), number(row->sum_ns),
                    number(row->most_ns), id(row->most_thread));
}

struct cost_inserters cost_inserters_make(sqlite3 *database, int *status)
{
    return (struct cost_inserters){{database, "function_cost", status},
                                   {database, "arc_cost", status},
                                   {database, "site_cost", status},
                                   {database, "stack_cost", status}};
}

void write_thread_costs(struct cost_inserters *into, uint32_t thread, const struct costs *costs)
{
    VEC_FOREACH (row, costs->functions)
        INSERT(&into->functions, id(thread), id(row->function), number(row->calls),
               number(row->samples), number(row->self_ns), number(row->total_ns));
    VEC_FOREACH (row, costs->arcs)
        INSERT(&into->arcs, id(thread), id(row->arc), number(row->calls), number(row->ns));
    VEC_FOREACH (row, costs->sites)
        INSERT(&into->sites, id(thread), id(row->site), number(row->calls), number(row->ns));
    VEC_FOREACH (row, costs->stacks)
        INSERT(&into->stacks, id(thread), id(row->stack), site_key(row->site), number(row->samples),
               number(row->ns));
}

void cost_inserters_deinit(struct cost_inserters *inserters)
{
    inserter_deinit(&inserters->functions);
    inserter_deinit(&inserters->arcs);
    inserter_deinit(&inserters->sites);
    inserter_deinit(&inserters->stacks);
}
