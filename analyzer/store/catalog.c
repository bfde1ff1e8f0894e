#include "analyzer/store/catalog.h"

#include "analyzer/store/packing.h"
#include "analyzer/store/version1.h"
#include "model/validate.h"

static struct uid row_uid(struct rows *rows, int column)
{
    struct uid uid = {0};
    const void *bytes = sqlite3_column_blob(rows->statement, column);
    size_t size = sqlite3_column_bytes(rows->statement, column);
    rows_require(rows, size == sizeof uid, "a unique id has the wrong size");
    if (size == sizeof uid)
        memcpy(&uid, bytes, size);
    return uid;
}

static void add_module(struct rows *rows, struct profile *profile)
{
    VEC_PUSH(profile->modules, {.name = row_text(rows, 1, ""),
                                .path = row_text(rows, 2, ""),
                                .build_id = row_text(rows, 3, ""),
                                .pointer_size = row_number(rows, 4),
                                .big_endian = row_number(rows, 5),
                                .modified_ns = row_number(rows, 6),
                                .outside_caller = row_number(rows, 7),
                                .kind = row_number(rows, 8),
                                .origin = row_number(rows, 9),
                                .function_count = row_number(rows, 10),
                                .counted_count = row_number(rows, 11)});
}

static void add_file(struct rows *rows, struct profile *profile)
{
    VEC_PUSH(profile->files, {row_text(rows, 1, "")});
}

/* The columns that compiled and inlined functions share. */
static struct function row_function(struct rows *rows)
{
    const char *name = row_text(rows, 1, "");
    return (struct function){.name = name,
                             .symbol = row_text(rows, 2, name),
                             .module = row_reference(rows, 3),
                             .file = row_reference(rows, 4),
                             .line = row_number(rows, 5),
                             .kind = FUNCTION_INLINED};
}

static void add_function(struct rows *rows, struct profile *profile)
{
    struct function function = row_function(rows);
    function.address = row_number(rows, 6);
    function.size = row_number(rows, 7);
    function.kind = row_number(rows, 8);
    function.is_counted = row_number(rows, 9);
    function.aliases = row_text(rows, 10, NULL);
    VEC_PUSH(profile->functions, function);
}

static void add_inlined_function(struct rows *rows, struct profile *profile)
{
    VEC_PUSH(profile->inlined_functions, row_function(rows));
}

static void add_run(struct rows *rows, struct profile *profile)
{
    VEC_PUSH(profile->runs, {.uid = row_uid(rows, 1),
                             .started_ns = row_number(rows, 2),
                             .command = row_text(rows, 3, ""),
                             .observed_cpu_ns = row_number(rows, 4),
                             .has_outcome = row_number_or(rows, 5, -1) >= 0,
                             .exit_status = row_number(rows, 5),
                             .wall_ns = row_number(rows, 6)});
}

static void add_process(struct rows *rows, struct profile *profile)
{
    VEC_PUSH(profile->processes, {.uid = row_uid(rows, 1),
                                  .parent_uid = row_uid(rows, 2),
                                  .run = row_reference(rows, 3),
                                  .parent = row_reference(rows, 4),
                                  .pid = row_number(rows, 5),
                                  .rank = row_number_or(rows, 6, NO_RANK),
                                  .host = row_text(rows, 7, ""),
                                  .executable = row_text(rows, 8, ""),
                                  .command = row_text(rows, 9, ""),
                                  .started_ns = row_number(rows, 10),
                                  .cpu_ns = row_number(rows, 11),
                                  .tick_ns = row_number(rows, 12),
                                  .clock_cpu_ns = row_number(rows, 13),
                                  .children_cpu_ns = row_number(rows, 14),
                                  .provenance = row_number(rows, 15),
                                  .teardown_ns = row_duration(rows, 16),
                                  .module_marks = row_text(rows, 17, "")});
}

static void add_thread(struct rows *rows, struct profile *profile)
{
    VEC_PUSH(profile->threads, {.process = row_reference(rows, 1),
                                .start_function = row_reference(rows, 2),
                                .serial = row_number(rows, 3),
                                .tid = row_number(rows, 4),
                                .name = row_text(rows, 5, ""),
                                .started_ns = row_number(rows, 6),
                                .cpu_ns = row_number(rows, 7),
                                .wall_ns = row_number(rows, 8),
                                .profiler_ns = row_number(rows, 9),
                                .samples = row_number(rows, 10),
                                .calls = row_number(rows, 11),
                                .unsampled_ns = row_number(rows, 12),
                                .ending_ns = row_number(rows, 13),
                                .system_ns = row_number_or(rows, 14, UNKNOWN_TIME),
                                .runnable_ns = row_number_or(rows, 15, UNKNOWN_TIME),
                                .sampler = row_number(rows, 16),
                                .since_mark = row_number(rows, 17),
                                .until_mark = row_number(rows, 18)});
}

static void add_loss(struct rows *rows, struct profile *profile)
{
    const char *kind = (const char *)sqlite3_column_text(rows->statement, 3);
    VEC_PUSH(profile->losses, {.process = row_reference(rows, 1),
                               .thread = row_reference(rows, 2),
                               .kind = loss_named(kind ?: ""),
                               .count = row_number(rows, 4)});
}

static void add_arc(struct rows *rows, struct profile *profile)
{
    VEC_PUSH(profile->arcs, {row_reference(rows, 1), row_reference(rows, 2), row_number(rows, 3)});
}

static void add_line(struct rows *rows, struct profile *profile)
{
    VEC_PUSH(profile->lines, {row_reference(rows, 1), row_reference(rows, 2), row_number(rows, 3),
                              row_reference(rows, 4)});
}

static void add_object(struct rows *rows, struct profile *profile)
{
    VEC_PUSH(profile->objects, row_text(rows, 1, ""));
}

static const struct loader {
    enum loaded part;
    void (*add)(struct rows *rows, struct profile *profile);
    const char *table, *columns;
} loaders[] = {
    {LOADED_BASICS, add_module, "module",
     "name, path, build_id, pointer_size, big_endian, modified_ns, outside_caller, kind, origin, "
     "functions, counted_functions"},
    {LOADED_BASICS, add_file, "file", "path"},
    {LOADED_BASICS, add_function, "function",
     "name, symbol, module_id, file_id, line, address, size, kind, counted, aliases"},
    {LOADED_BASICS, add_run, "run",
     "uid, started_ns, command, observed_cpu_ns, exit_status, wall_ns"},
    {LOADED_BASICS, add_process, "process",
     "uid, parent_uid, run_id, parent_id, pid, rank, host, executable, command, started_ns,"
     " cpu_ns, tick_ns, clock_cpu_ns, children_cpu_ns, provenance, teardown_ns, module_marks"},
    {LOADED_BASICS, add_thread, "thread",
     "process_id, start_function_id, serial, tid, name, started_ns, cpu_ns, wall_ns, profiler_ns,"
     " samples, calls, unsampled_ns, ending_ns, system_ns, runnable_ns, sampler,"
     " since_mark, until_mark"},
    {LOADED_BASICS, add_loss, "loss", "process_id, thread_id, kind, count"},
    {LOADED_ARCS, add_arc, "arc", "caller_id, callee_id, tail"},
    {LOADED_LINES, add_inlined_function, "inlined_function",
     "name, symbol, module_id, file_id, line"},
    {LOADED_LINES, add_line, "line", "function_id, file_id, number, inlined_id"},
    {LOADED_PLACES, add_object, "object", "name"},
};

static bool load_table(struct store *store, const struct loader *loader, struct error *error)
{
    SCOPED(free_pointer)
    char *sql = xasprintf("SELECT id, %s FROM %s ORDER BY id", loader->columns, loader->table);
    SCOPED(sqlite3_finalize_scoped) sqlite3_stmt *statement = NULL;
    struct rows rows = rows_start(store, &statement, sql);
    for (int64_t id = 1; rows_next(&rows); id++) {
        rows_require(&rows, row_number(&rows, 0) == id, "a table's ids have a gap");
        loader->add(&rows, &store->profile);
    }
    return rows_finish(&rows, error);
}

static bool load_places(struct store *store, struct error *error)
{
    SCOPED(sqlite3_finalize_scoped) sqlite3_stmt *statement = NULL;
    struct rows rows = rows_start(store, &statement, "SELECT bytes FROM places");
    const void *bytes = rows_next(&rows) ? sqlite3_column_blob(statement, 0) : NULL;
    rows_require(&rows,
                 bytes && unpack_places(bytes, sqlite3_column_bytes(statement, 0), &store->profile),
                 "its locations cannot be unpacked");
    return rows_finish(&rows, error);
}

static bool validate(const struct store *store, struct error *error)
{
    const char *fault = profile_fault(&store->profile);
    return !fault || database_damaged(store->path, fault, error);
}

bool store_load(struct store *store, unsigned wanted, struct error *error)
{
    if (wanted & LOADED_STEPS)
        wanted |= LOADED_PLACES;
    if (wanted & LOADED_PLACES)
        wanted |= LOADED_LINES | (store->version == 1 ? LOADED_ARCS : 0);
    unsigned missing = wanted & ~store->loaded;
    if (!missing)
        return true;
    store->loaded |= missing | (missing & LOADED_STEPS ? LOADED_ARCS : 0);
    for (const struct loader *loader = loaders; loader < loaders + ARRAY_SIZE(loaders); loader++)
        if (loader->part & missing && !load_table(store, loader, error))
            return false;
    if (missing & LOADED_PLACES &&
        !(store->version == 1 ? validate(store, error) && version1_load_places(store, error)
                              : load_places(store, error)))
        return false;
    if (missing & LOADED_PLACES)
        store->stored_backtraces = store->profile.backtraces.count;
    if (!validate(store, error))
        return false;
    if (missing & LOADED_STEPS)
        steps_init(&store->steps, &store->profile);
    return true;
}
