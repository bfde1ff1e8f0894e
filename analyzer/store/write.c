#include "analyzer/store/write.h"

#include "analyzer/store/schema.h"
#include "analyzer/store/store.h"
#include "analyzer/store/write_rows.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

struct store_writer {
    const struct profile *profile;
    struct output output;
    sqlite3 *database;
    int status;
    struct cost_inserters costs;
    struct tally totals;
    struct spreads spreads;
};

static bool check_replaceable(const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) || (S_ISREG(status.st_mode) && !status.st_size) || store_is_at(path))
        return true;
    error_set(error, "%s: %s, so it will not be replaced", path,
              access(path, R_OK) ? "not readable" : "not a store");
    return error_set_cure(error, "move it away, or name another store with -o");
}

bool store_check_target(const char *path, struct error *error)
{
    SCOPED(free_pointer) char *target = lrealpath(path);
    SCOPED(free_pointer) char *old = concat(target, ".old", NULL);
    if (!*path || !strcmp(path, "-")) {
        error_set(error, "a store cannot be written to '%s'", path);
        return error_set_cure(error, "name a file with -o");
    }
    if (!check_replaceable(path, error) || (!access(path, F_OK) && !check_replaceable(old, error)))
        return false;
    if (!access(dirname(target), W_OK | X_OK))
        return true;
    error_set_errno(error, "%s: cannot write", path);
    return error_set_cure(error, "with -o, name a file in a folder that exists and is writable");
}

static bool check_status(const struct store_writer *writer, struct error *error)
{
    if (writer->status == SQLITE_OK)
        return true;
    error_set(error, "%s: cannot write: %s", writer->output.path, sqlite3_errstr(writer->status));
    return error_set_cure(error, "make room on that disk, or name another store with -o");
}

static void execute(struct store_writer *writer, const char *sql)
{
    if (writer->status == SQLITE_OK)
        writer->status = sqlite3_exec(writer->database, sql, NULL, NULL, NULL);
}

/* Nobody else sees the file until it is whole, so it needs no journal and no locks. */
static void begin(struct store_writer *writer)
{
    /* With the full path, SQLite cannot take the name for a URI. */
    SCOPED(free_pointer) char *path = lrealpath(writer->output.temporary);
    SCOPED(free_pointer)
    char *settings = xasprintf(
        "PRAGMA page_size = 8192; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;"
        "PRAGMA application_id = %d; PRAGMA user_version = %d",
        STORE_APPLICATION_ID, STORE_VERSION);
    writer->status = sqlite3_open_v2(path, &writer->database,
                                     SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, "unix-none");
    execute(writer, settings);
    execute(writer, store_schema);
}

struct store_writer *store_writer_create(const char *path, const struct profile *profile,
                                         struct error *error)
{
    SCOPED(store_writer_destroy_scoped) struct store_writer *writer = xcalloc(1, sizeof *writer);
    writer->profile = profile;
    if (!store_check_target(path, error) || !output_init(&writer->output, path, error))
        return NULL;
    begin(writer);
    write_catalogue(writer->database, &writer->status, profile);
    writer->costs = cost_inserters_make(writer->database, &writer->status);
    return check_status(writer, error) ? TAKE(writer) : NULL;
}

bool store_writer_add(struct store_writer *writer, uint32_t thread, const struct costs *costs,
                      struct error *error)
{
    write_thread_costs(&writer->costs, thread, costs);
    tally_costs(&writer->totals, costs);
    spreads_add(&writer->spreads, writer->profile, thread, costs);
    return check_status(writer, error);
}

/* A second name for the old store means that there is never a moment without one. */
static void keep_old_store(const char *path)
{
    SCOPED(free_pointer) char *old = concat(path, ".old", NULL);
    if (!store_is_at(path))
        return;
    unlink(old);
    if (link(path, old) && errno != EEXIST)
        rename(path, old);
}

bool store_writer_commit(struct store_writer *writer, struct error *error)
{
    SCOPED(costs_deinit) struct costs totals = {0};
    cost_inserters_deinit(&writer->costs);
    tally_take(&writer->totals, &totals);
    spreads_finish(&writer->spreads);
    write_totals(writer->database, &writer->status, &totals, &writer->spreads);
    execute(writer, "PRAGMA analysis_limit = 1000; ANALYZE; COMMIT");
    sqlite3_close(TAKE(writer->database));
    /* The dumps may be deleted next, so the store has to outlast a power cut. */
    if (writer->status == SQLITE_OK && fdatasync(fileno(writer->output.stream)))
        writer->status = errno == ENOSPC || errno == EDQUOT ? SQLITE_FULL : SQLITE_IOERR;
    if (!check_status(writer, error))
        return false;
    keep_old_store(writer->output.target);
    return output_commit(&writer->output, error);
}

void store_writer_destroy(struct store_writer *writer)
{
    if (!writer)
        return;
    cost_inserters_deinit(&writer->costs);
    sqlite3_close(writer->database);
    output_deinit(&writer->output);
    tally_deinit(&writer->totals);
    spreads_deinit(&writer->spreads);
    free(writer);
}
