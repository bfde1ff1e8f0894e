/* The SQLite side of reading a store, for the files of this folder.
 *
 * A database can carry code: views, triggers, virtual tables and generated columns. A connection
 * from database_open runs none of it and can write no file, so all that is left to distrust is the
 * values in the rows, which `struct rows` checks as they are read. */
#pragma once

#include "analyzer/store/store.h"

#include <sqlite3.h>

enum cost_table { FUNCTION_COSTS, ARC_COSTS, SITE_COSTS, STACK_COSTS, COST_TABLE_COUNT };

struct store {
    char *path;
    sqlite3 *database;
    unsigned parts;
    struct profile profile;
    /* Prepared at first use. */
    sqlite3_stmt *of_thread[COST_TABLE_COUNT], *in_total[COST_TABLE_COUNT], *of_function;
    struct tally tally;        /* empty between calls; kept because its arrays span all ids */
    id_vec selected_functions; /* listed at first use */
    unsigned filled_totals;    /* see views.h */
};

DEFINE_SCOPED(sqlite3_stmt, sqlite3_finalize)

/* Adds to the parts that the store was opened with. */
bool store_load_parts(struct store *store, unsigned parts, struct error *error);

sqlite3 *database_open(const char *path, struct error *error);
/* Returns false. */
bool database_damaged(const char *path, const char *cause, struct error *error);

/* A walk over a statement's rows. The first fault ends it, and rows_finish reports it. */
struct rows {
    struct store *store;
    sqlite3_stmt *statement;
    const char *fault;
};

/* Prepares *statement unless it already is. The caller finalizes it. */
struct rows rows_start(struct store *store, sqlite3_stmt **statement, const char *sql);
bool rows_next(struct rows *rows);
void rows_require(struct rows *rows, bool holds, const char *fault);
bool rows_finish(struct rows *rows, struct error *error);

/* NULL is 0. */
static inline int64_t row_number(struct rows *rows, int column)
{
    return sqlite3_column_int64(rows->statement, column);
}

int64_t row_duration(struct rows *rows, int column);
/* The model's id, below `count`. */
uint32_t row_id(struct rows *rows, int column, size_t count);
/* NULL and 0 are NO_ID. */
uint32_t row_optional_id(struct rows *rows, int column, size_t count);
/* A copy that belongs to the profile, or `absent` for NULL. */
const char *row_text(struct rows *rows, int column, const char *absent);
