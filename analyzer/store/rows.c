#include "analyzer/store/database.h"

struct rows rows_start(struct store *store, sqlite3_stmt **statement, const char *sql)
{
    if (!*statement && sqlite3_prepare_v2(store->database, sql, -1, statement, NULL))
        return (struct rows){store, NULL, sqlite3_errmsg(store->database)};
    return (struct rows){store, *statement, NULL};
}

bool rows_next(struct rows *rows)
{
    if (rows->fault)
        return false;
    int status = sqlite3_step(rows->statement);
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        rows->fault = sqlite3_errmsg(rows->store->database);
    return status == SQLITE_ROW;
}

void rows_require(struct rows *rows, bool holds, const char *fault)
{
    if (!holds && !rows->fault)
        rows->fault = fault;
}

bool rows_finish(struct rows *rows, struct error *error)
{
    if (rows->fault)
        database_damaged(rows->store->path, rows->fault, error);
    sqlite3_reset(rows->statement);
    return !rows->fault;
}

int64_t row_duration(struct rows *rows, int column)
{
    int64_t ns = row_number(rows, column);
    rows_require(rows, ns >= 0, "a time is negative");
    return ns;
}

uint32_t row_optional_id(struct rows *rows, int column, size_t count)
{
    uint64_t id = row_number(rows, column);
    rows_require(rows, id <= count, "an id refers to nothing");
    return id - 1;
}

uint32_t row_id(struct rows *rows, int column, size_t count)
{
    uint32_t id = row_optional_id(rows, column, count);
    rows_require(rows, id != NO_ID, "an id is missing");
    return id;
}

const char *row_text(struct rows *rows, int column, const char *absent)
{
    const char *text = (const char *)sqlite3_column_text(rows->statement, column);
    return text ? arena_string(&rows->store->profile.strings, text) : absent;
}
