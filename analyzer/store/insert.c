#include "analyzer/store/insert.h"

enum { ROWS_PER_STATEMENT = 100 };

void inserter_add(struct inserter *inserter, const struct column_value *row, size_t columns)
{
    inserter->columns = columns;
    VEC_RESERVE(inserter->values, ROWS_PER_STATEMENT * columns);
    memcpy(inserter->values.items + inserter->values.count, row, columns * sizeof *row);
    inserter->values.count += columns;
    if (inserter->values.count == ROWS_PER_STATEMENT * columns)
        inserter_flush(inserter);
}

static int prepare(struct inserter *inserter, size_t rows)
{
    /* OR FAIL spares SQLite the journal that would undo half a statement. */
    sqlite3_str *sql = sqlite3_str_new(inserter->database);
    sqlite3_str_appendf(sql, "INSERT OR FAIL INTO %s VALUES (?", inserter->table);
    for (size_t index = 1; index < rows * inserter->columns; index++)
        sqlite3_str_appendall(sql, index % inserter->columns ? ",?" : "),(?");
    sqlite3_str_appendall(sql, ")");
    char *text = sqlite3_str_finish(sql);
    sqlite3_finalize(inserter->statement);
    int status = sqlite3_prepare_v2(inserter->database, text, -1, &inserter->statement, NULL);
    sqlite3_free(text);
    inserter->prepared_rows = rows;
    return status;
}

static void bind_value(sqlite3_stmt *statement, int position, const struct column_value *value)
{
    if (value->type == SQLITE_INTEGER)
        sqlite3_bind_int64(statement, position, value->number);
    else if (value->type == SQLITE_TEXT)
        sqlite3_bind_text(statement, position, value->bytes, -1, SQLITE_STATIC);
    else if (value->type == SQLITE_BLOB)
        sqlite3_bind_blob(statement, position, value->bytes, value->number, SQLITE_STATIC);
    else
        sqlite3_bind_null(statement, position);
}

void inserter_flush(struct inserter *inserter)
{
    size_t count = inserter->values.count;
    inserter->values.count = 0;
    if (count && *inserter->status == SQLITE_OK &&
        count != inserter->prepared_rows * inserter->columns)
        *inserter->status = prepare(inserter, count / inserter->columns);
    if (!count || *inserter->status != SQLITE_OK)
        return;
    for (size_t index = 0; index < count; index++)
        bind_value(inserter->statement, index + 1, &inserter->values.items[index]);
    sqlite3_step(inserter->statement);
    *inserter->status = sqlite3_reset(inserter->statement);
}

void inserter_deinit(struct inserter *inserter)
{
    inserter_flush(inserter);
    sqlite3_finalize(TAKE(inserter->statement));
    vec_deinit(&inserter->values);
}
