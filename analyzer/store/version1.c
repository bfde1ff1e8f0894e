#include "analyzer/store/version1.h"

#include "base/pairs.h"

#include <sys/param.h>

/* A stack's last function, and the backtrace that leads to it. */
struct stack_end {
    uint32_t caller, function;
};

/* Reads the same columns of a thread's costs, or of the totals. */
struct cost_query {
    sqlite3_stmt *of_thread, *of_all;
};

/* A "site" of that format is a line here, with the same id. */
struct version1 {
    struct intern location_keys, arc_keys;
    VEC(struct arc) stored_arcs; /* a perspective replaces the profile's */
    struct pair_index backtraces, calls;
    id_vec site_arcs; /* by site: the arc of its calls, or NO_ID */
    VEC(struct stack_end) stacks;
    VEC(uint64_t) placed_calls; /* by arc; zeros between threads */
    VEC(int64_t) placed_ns;     /* by function; likewise */
    struct cost_query sites, arcs, functions, samples;
};

static uint32_t add_location(struct store *store, uint32_t function, uint32_t line,
                             enum location_kind kind)
{
    struct profile *profile = &store->profile;
    function = line == NO_ID ? function : profile->lines.items[line].function;
    uint32_t key[] = {function, line, kind};
    uint32_t id = intern_add(&store->version1->location_keys, key, sizeof key);
    if (id < profile->locations.count)
        return id;
    VEC_PUSH(profile->locations, {0, function, kind, profile->location_lines.count, line != NO_ID});
    if (line != NO_ID)
        VEC_PUSH(profile->location_lines, line);
    return id;
}

static uint32_t add_backtrace(struct store *store, uint32_t caller, uint32_t location)
{
    uint32_t id = pair_add(&store->version1->backtraces, caller, location);
    if (id == store->profile.backtraces.count)
        VEC_PUSH(store->profile.backtraces, {caller, location});
    return id;
}

static uint32_t find_arc(const struct store *store, uint32_t caller, uint32_t callee)
{
    return intern_find(&store->version1->arc_keys, (uint32_t[]){caller, callee}, 2 * sizeof caller);
}

static enum location_kind kind_of_caller(const struct store *store, uint32_t arc)
{
    return arc != NO_ID && store->version1->stored_arcs.items[arc].tail ? LOCATION_JUMP
                                                                        : LOCATION_INSTRUCTION;
}

static uint32_t add_call(struct store *store, uint32_t id, uint32_t line)
{
    struct arc arc = store->version1->stored_arcs.items[id];
    struct call call = {add_location(store, arc.caller, line, kind_of_caller(store, id))};
    call.to = add_location(store, arc.callee, NO_ID, LOCATION_FUNCTION);
    id = pair_add(&store->version1->calls, call.from, call.to);
    if (id == store->profile.calls.count)
        VEC_PUSH(store->profile.calls, call);
    return id;
}

static uint32_t add_leaf(struct store *store, struct stack_end end, uint32_t line)
{
    return add_backtrace(store, end.caller,
                         add_location(store, end.function, line, LOCATION_INSTRUCTION));
}

static bool add_stack(struct store *store, const char *text)
{
    struct stack_end end = {NO_ID, NO_ID};
    if (!text || *text != '[')
        return false;
    do {
        char *rest;
        uint64_t function = strtoull(text + 1, &rest, 10) - 1;
        if (function >= store->profile.functions.count)
            return false;
        if (end.function != NO_ID) {
            enum location_kind kind =
                kind_of_caller(store, find_arc(store, end.function, function));
            end.caller =
                add_backtrace(store, end.caller, add_location(store, end.function, NO_ID, kind));
        }
        end.function = function;
        text = rest;
    } while (*text == ',');
    VEC_PUSH(store->version1->stacks, end);
    return !strcmp(text, "]");
}

static void read_stack(struct rows *rows)
{
    rows_require(rows,
                 add_stack(rows->store, (const char *)sqlite3_column_text(rows->statement, 0)),
                 "a stack is not a list of function ids");
}

/* The first two columns are a stack and a site. */
static uint32_t row_backtrace(struct rows *rows)
{
    struct store *store = rows->store;
    uint32_t stack = row_id(rows, 0, store->version1->stacks.count);
    uint32_t line = row_optional_id(rows, 1, store->profile.lines.count);
    return rows->fault ? NO_ID : add_leaf(store, store->version1->stacks.items[stack], line);
}

static void read_stack_total(struct rows *rows)
{
    uint32_t backtrace = row_backtrace(rows);
    if (!rows->fault)
        rows->store->profile.backtraces.items[backtrace].activities = 1 << ACTIVITY_USER;
}

static void read_counted_arc(struct rows *rows)
{
    uint32_t arc = row_id(rows, 0, rows->store->version1->stored_arcs.count);
    if (!rows->fault)
        add_call(rows->store, arc, NO_ID);
}

static void read_site(struct rows *rows)
{
    struct store *store = rows->store;
    uint32_t line = store->version1->site_arcs.count;
    uint32_t arc = find_arc(store, row_reference(rows, 0), row_reference(rows, 1));
    rows_require(rows, line < store->profile.lines.count, "a table's ids have a gap");
    VEC_PUSH(store->version1->site_arcs, arc);
    if (!rows->fault && arc != NO_ID)
        add_call(store, arc, line);
}

static bool read_all(struct store *store, const char *sql, void (*read)(struct rows *),
                     struct error *error)
{
    SCOPED(sqlite3_finalize_scoped) sqlite3_stmt *statement = NULL;
    struct rows rows = rows_start(store, &statement, sql);
    while (rows_next(&rows))
        read(&rows);
    return rows_finish(&rows, error);
}

static bool has_histograms(const struct profile *profile)
{
    VEC_FOREACH (process, profile->processes)
        if (process_is_estimated(process))
            return true;
    return false;
}

/* A gmon.out file's time may be on any line, or on none. */
static void add_histogram_places(struct store *store)
{
    const struct profile *profile = &store->profile;
    for (uint32_t id = 0; id < profile->functions.count; id++)
        add_leaf(store, (struct stack_end){NO_ID, id}, NO_ID);
    for (uint32_t line = 0; line < profile->lines.count; line++)
        add_leaf(store, (struct stack_end){NO_ID}, line);
}

bool version1_load_places(struct store *store, struct error *error)
{
    struct version1 *version1 = store->version1 = xcalloc(1, sizeof *version1);
    const struct profile *profile = &store->profile;
    VEC_RESIZE(version1->placed_calls, profile->arcs.count);
    VEC_RESIZE(version1->placed_ns, profile->functions.count);
    for (uint32_t id = 0; id < profile->arcs.count; id++) {
        uint32_t key[] = {profile->arcs.items[id].caller, profile->arcs.items[id].callee};
        if (intern_add(&version1->arc_keys, key, sizeof key) != id)
            return database_damaged(store->path, "an arc comes twice", error);
        VEC_PUSH(version1->stored_arcs, profile->arcs.items[id]);
    }
    if (has_histograms(profile))
        add_histogram_places(store);
    return read_all(store, "SELECT arc_id FROM main.arc_total WHERE calls", read_counted_arc,
                    error) &&
           read_all(store, "SELECT function_id, callee_id FROM main.site ORDER BY id", read_site,
                    error) &&
           read_all(store, "SELECT frames FROM main.stack ORDER BY id", read_stack, error) &&
           read_all(store, "SELECT stack_id, site_id FROM main.stack_total", read_stack_total,
                    error);
}

#define COST_ROWS(store, thread, query, columns, kind)                                             \
    ((thread) == NO_ID                                                                             \
         ? rows_start(store, &(store)->version1->query.of_all,                                     \
                      "SELECT " columns " FROM main." kind "_total")                               \
         : rows_start_with(store, &(store)->version1->query.of_thread,                             \
                           "SELECT " columns " FROM main." kind "_cost WHERE thread_id = ?",       \
                           (thread) + 1L))

static bool is_estimated(const struct store *store, uint32_t thread)
{
    return thread != NO_ID && process_is_estimated(process_of_thread(&store->profile, thread));
}

static void add_histogram_time(struct observations *observations, uint32_t backtrace,
                               uint64_t count, int64_t ns)
{
    if (count || ns)
        VEC_PUSH(observations->samples,
                 {backtrace, ACTIVITY_USER, NO_ID, .count = count, .weight_ns = ns, .ns = ns});
}

static bool read_sites(struct store *store, uint32_t thread, struct observations *observations,
                       struct error *error)
{
    struct version1 *version1 = store->version1;
    bool estimated = is_estimated(store, thread);
    struct rows rows = COST_ROWS(store, thread, sites, "site_id, calls, ns", "site");
    while (rows_next(&rows)) {
        uint32_t line = row_id(&rows, 0, version1->site_arcs.count);
        uint64_t calls = row_number(&rows, 1);
        int64_t ns = estimated ? row_duration(&rows, 2) : 0;
        uint32_t arc = rows.fault ? NO_ID : version1->site_arcs.items[line];
        if (calls && arc != NO_ID) {
            VEC_PUSH(observations->calls, {add_call(store, arc, line), calls});
            version1->placed_calls.items[arc] += calls;
        }
        if (ns && !rows.fault) {
            add_histogram_time(observations, add_leaf(store, (struct stack_end){NO_ID}, line), 0,
                               ns);
            version1->placed_ns.items[store->profile.lines.items[line].function] += ns;
        }
    }
    return rows_finish(&rows, error);
}

static bool read_arcs(struct store *store, uint32_t thread, struct observations *observations,
                      struct error *error)
{
    struct version1 *version1 = store->version1;
    struct rows rows = COST_ROWS(store, thread, arcs, "arc_id, calls", "arc");
    while (rows_next(&rows)) {
        uint32_t arc = row_id(&rows, 0, version1->placed_calls.count);
        if (rows.fault)
            break;
        uint64_t calls = row_number(&rows, 1), *placed = &version1->placed_calls.items[arc];
        if (calls > *placed)
            VEC_PUSH(observations->calls, {add_call(store, arc, NO_ID), calls - *placed});
        *placed = 0;
    }
    return rows_finish(&rows, error);
}

static bool read_histogram(struct store *store, uint32_t thread, struct observations *observations,
                           struct error *error)
{
    struct version1 *version1 = store->version1;
    struct rows rows =
        COST_ROWS(store, thread, functions, "function_id, samples, self_ns", "function");
    while (rows_next(&rows)) {
        uint32_t function = row_id(&rows, 0, version1->placed_ns.count);
        if (rows.fault)
            break;
        int64_t *placed_ns = &version1->placed_ns.items[function];
        add_histogram_time(observations,
                           add_leaf(store, (struct stack_end){NO_ID, function}, NO_ID),
                           row_number(&rows, 1), MAX(0, row_duration(&rows, 2) - *placed_ns));
        *placed_ns = 0;
    }
    return rows_finish(&rows, error);
}

static bool read_samples(struct store *store, uint32_t thread, struct observations *observations,
                         struct error *error)
{
    int64_t tick_ns =
        thread == NO_ID ? 0 : MAX(1, process_of_thread(&store->profile, thread)->tick_ns);
    struct rows rows = COST_ROWS(store, thread, samples, "stack_id, site_id, samples, ns", "stack");
    while (rows_next(&rows)) {
        uint64_t count = row_number(&rows, 2);
        VEC_PUSH(observations->samples,
                 {row_backtrace(&rows), ACTIVITY_USER, NO_ID, .is_derived = !count, .count = count,
                  .weight_ns = count * tick_ns, .ns = row_duration(&rows, 3)});
    }
    return rows_finish(&rows, error);
}

bool version1_observations(struct store *store, uint32_t thread, struct observations *observations,
                           struct error *error)
{
    const struct profile *profile = &store->profile;
    size_t known = profile->backtraces.count + profile->calls.count;
    bool estimated = is_estimated(store, thread);
    observations_clear(observations);
    return read_sites(store, thread, observations, error) &&
           read_arcs(store, thread, observations, error) &&
           (estimated ? read_histogram : read_samples)(store, thread, observations, error) &&
           (profile->backtraces.count + profile->calls.count == known ||
            database_damaged(store->path, "a thread has a stack that the totals lack", error));
}

bool version1_has_sampled_sum(const struct store *store)
{
    return !has_histograms(&store->profile);
}

bool version1_sampled_sum(struct store *store, struct observations *observations,
                          struct error *error)
{
    if (!version1_observations(store, NO_ID, observations, error))
        return false;
    VEC_FOREACH (sample, observations->samples)
        sample->is_derived = false;
    observations_normalize(observations);
    return true;
}

void version1_destroy(struct version1 *version1)
{
    if (!version1)
        return;
    intern_deinit(&version1->location_keys);
    pair_index_deinit(&version1->backtraces);
    pair_index_deinit(&version1->calls);
    intern_deinit(&version1->arc_keys);
    vec_deinit(&version1->stored_arcs);
    vec_deinit(&version1->site_arcs);
    vec_deinit(&version1->stacks);
    vec_deinit(&version1->placed_calls);
    vec_deinit(&version1->placed_ns);
    free(version1);
}
