/* Opens a store and loads what exists in it; costs.c reads what was spent. */
#include "analyzer/store/database.h"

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
    int64_t pointer_size = row_number(rows, 4);
    rows_require(rows, !pointer_size || pointer_size == 4 || pointer_size == 8,
                 "a module has an impossible pointer size");
    VEC_PUSH(profile->modules, {.name = row_text(rows, 1, ""),
                                .path = row_text(rows, 2, ""),
                                .build_id = row_text(rows, 3, ""),
                                .pointer_size = pointer_size,
                                .big_endian = row_number(rows, 5),
                                .modified_ns = row_number(rows, 6),
                                .outside_caller = row_number(rows, 7),
                                .selected = true});
}

static void add_file(struct rows *rows, struct profile *profile)
{
    VEC_PUSH(profile->files, {row_text(rows, 1, "")});
}

static void add_function(struct rows *rows, struct profile *profile)
{
    const char *name = row_text(rows, 1, "");
    VEC_PUSH(profile->functions, {.name = name,
                                  .symbol = row_text(rows, 2, name),
                                  .module = row_id(rows, 3, profile->modules.count),
                                  .file = row_optional_id(rows, 4, profile->files.count),
                                  .line = row_number(rows, 5),
                                  .address = row_number(rows, 6),
                                  .size = row_number(rows, 7),
                                  .selected = true});
}

static void add_run(struct rows *rows, struct profile *profile)
{
    VEC_PUSH(profile->runs, {.uid = row_uid(rows, 1),
                             .started_ns = row_number(rows, 2),
                             .command = row_text(rows, 3, ""),
                             .observed_cpu_ns = row_duration(rows, 4)});
}

static void add_process(struct rows *rows, struct profile *profile)
{
    bool has_rank = sqlite3_column_type(rows->statement, 6) != SQLITE_NULL;
    VEC_PUSH(profile->processes, {.uid = row_uid(rows, 1),
                                  .parent_uid = row_uid(rows, 2),
                                  .run = row_id(rows, 3, profile->runs.count),
                                  .parent = row_optional_id(rows, 4, row_number(rows, 16)),
                                  .pid = row_number(rows, 5),
                                  .rank = has_rank ? row_number(rows, 6) : NO_RANK,
                                  .host = row_text(rows, 7, ""),
                                  .executable = row_text(rows, 8, ""),
                                  .command = row_text(rows, 9, ""),
                                  .started_ns = row_number(rows, 10),
                                  .cpu_ns = row_duration(rows, 11),
                                  .tick_ns = row_duration(rows, 12),
                                  .clock_cpu_ns = row_number(rows, 13),
                                  .children_cpu_ns = row_number(rows, 14),
                                  .estimated = row_number(rows, 15),
                                  .selected = true});
}

static void add_thread(struct rows *rows, struct profile *profile)
{
    VEC_PUSH(profile->threads,
             {.process = row_id(rows, 1, profile->processes.count),
              .start_function = row_optional_id(rows, 2, profile->functions.count),
              .serial = row_number(rows, 3),
              .tid = row_number(rows, 4),
              .name = row_text(rows, 5, ""),
              .started_ns = row_number(rows, 6),
              .cpu_ns = row_duration(rows, 7),
              .wall_ns = row_duration(rows, 8),
              .profiler_ns = row_duration(rows, 9),
              .samples = row_number(rows, 10),
              .calls = row_number(rows, 11),
              .unsampled_ns = row_duration(rows, 12),
              .ending_ns = row_duration(rows, 13),
              .selected = true});
}

static void add_loss(struct rows *rows, struct profile *profile)
{
    VEC_PUSH(profile->losses, {.process = row_id(rows, 1, profile->processes.count),
                               .thread = row_optional_id(rows, 2, profile->threads.count),
                               .kind = row_text(rows, 3, ""),
                               .count = row_number(rows, 4)});
}

static void add_arc(struct rows *rows, struct profile *profile)
{
    VEC_PUSH(profile->arcs, {.caller = row_id(rows, 1, profile->functions.count),
                             .callee = row_id(rows, 2, profile->functions.count),
                             .tail = row_number(rows, 3)});
}

static void add_site(struct rows *rows, struct profile *profile)
{
    VEC_PUSH(profile->sites, {.function = row_id(rows, 1, profile->functions.count),
                              .file = row_optional_id(rows, 2, profile->files.count),
                              .line = row_number(rows, 3),
                              .callee = row_optional_id(rows, 4, profile->functions.count),
                              .inlined = row_text(rows, 5, NULL)});
}

/* json_each would do, but it costs a row for each frame, and a store has millions. */
static bool parse_frames(const char *text, struct profile *profile)
{
    if (!text || *text != '[')
        return false;
    do {
        char *end;
        uint64_t id = strtoull(text + 1, &end, 10);
        if (!id || id > profile->functions.count)
            return false;
        VEC_PUSH(profile->frames, id - 1);
        text = end;
    } while (*text == ',');
    return !strcmp(text, "]");
}

static void add_stack(struct rows *rows, struct profile *profile)
{
    size_t first = profile->frames.count;
    rows_require(rows, parse_frames((const char *)sqlite3_column_text(rows->statement, 1), profile),
                 "a stack is not a list of function ids");
    VEC_PUSH(profile->stacks, {first, profile->frames.count - first});
}

enum { ALWAYS = STORE_ALL + 1 };

/* Each refers only to those above it, and to itself. */
static const struct loader {
    unsigned part;
    void (*add)(struct rows *rows, struct profile *profile);
    const char *sql;
} loaders[] = {
    {ALWAYS, add_module,
     "SELECT id, name, path, build_id, pointer_size, big_endian, modified_ns, outside_caller"
     " FROM module"},
    {ALWAYS, add_file, "SELECT id, path FROM file"},
    {ALWAYS, add_function,
     "SELECT id, name, symbol, module_id, file_id, line, address, size FROM function"},
    {ALWAYS, add_run, "SELECT id, uid, started_ns, command, observed_cpu_ns FROM run"},
    {ALWAYS, add_process,
     "SELECT id, uid, parent_uid, run_id, parent_id, pid, rank, host, executable, command,"
     " started_ns, cpu_ns, tick_ns, clock_cpu_ns, children_cpu_ns, estimated,"
     " (SELECT count(*) FROM process NOT INDEXED) FROM process"},
    {ALWAYS, add_thread,
     "SELECT id, process_id, start_function_id, serial, tid, name, started_ns, cpu_ns, wall_ns,"
     " profiler_ns, samples, calls, unsampled_ns, ending_ns FROM thread"},
    {ALWAYS, add_loss, "SELECT id, process_id, thread_id, kind, count FROM loss"},
    {STORE_ARCS, add_arc, "SELECT id, caller_id, callee_id, tail FROM arc"},
    {STORE_SITES, add_site, "SELECT id, function_id, file_id, line, callee_id, inlined FROM site"},
    {STORE_STACKS, add_stack, "SELECT id, frames FROM stack"},
};

static bool load(struct store *store, const struct loader *loader, struct error *error)
{
    SCOPED(free_pointer) char *sql = xasprintf("%s NOT INDEXED", loader->sql);
    SCOPED(sqlite3_finalize_scoped) sqlite3_stmt *statement = NULL;
    struct rows rows = rows_start(store, &statement, sql);
    for (int64_t id = 1; rows_next(&rows); id++) {
        rows_require(&rows, row_number(&rows, 0) == id, "a table's ids have a gap");
        loader->add(&rows, &store->profile);
    }
    return rows_finish(&rows, error);
}

bool store_load_parts(struct store *store, unsigned parts, struct error *error)
{
    unsigned missing = (parts & STORE_STACKS ? parts | STORE_SITES : parts) & ~store->parts;
    store->parts |= missing;
    for (const struct loader *loader = loaders; loader < loaders + ARRAY_SIZE(loaders); loader++)
        if (loader->part & missing && !load(store, loader, error))
            return false;
    return true;
}

struct store *store_open(const char *path, unsigned parts, struct error *error)
{
    SCOPED(store_close_scoped) struct store *store = xcalloc(1, sizeof *store);
    store->path = xstrdup(path);
    store->database = database_open(path, error);
    if (!store->database || !store_load_parts(store, parts | ALWAYS, error))
        return NULL;
    return TAKE(store);
}

void store_close(struct store *store)
{
    if (!store)
        return;
    for (sqlite3_stmt *open; store->database && (open = sqlite3_next_stmt(store->database, NULL));)
        sqlite3_finalize(open);
    sqlite3_close(store->database);
    profile_deinit(&store->profile);
    tally_deinit(&store->tally);
    vec_deinit(&store->selected_functions);
    free(store->path);
    free(store);
}

struct profile *store_profile(struct store *store)
{
    return &store->profile;
}

const char *store_path(const struct store *store)
{
    return store->path;
}
