/* SQL on one connection to either database. Private to this folder.
 *
 * Statements are written once, in what SQLite and PostgreSQL have in common, with ? or ?N for
 * parameters. Both have the functions clock_now() and next_sequence().
 *
 * A failure sticks: later statements do nothing and give no rows. So a function runs its statements
 * one after another, and the failure is checked once, at the end. */
#pragma once

#include "core/base/buffer.h"
#include "server/store/store.h"

struct db_connection;
struct db_rows;

/* One use of a connection. */
struct db {
    struct db_connection *connection;
    struct arena *arena; /* takes what is read */
    struct error *error;
    bool failed;
    bool found_damage; /* the failure will not pass by itself */
    bool is_retry;     /* an earlier try of this write failed, and may yet have been committed */
};

struct db_value {
    enum {
        DB_END,
        DB_INTEGER,
        DB_TEXT
    } type;
    int64_t integer;
    struct text text; /* NULL data binds NULL; it must last as long as the rows are read */
};

static inline struct db_value db_integer(int64_t value)
{
    return (struct db_value){.type = DB_INTEGER, .integer = value};
}

static inline struct db_value db_text(struct text text)
{
    return (struct db_value){.type = DB_TEXT, .text = text};
}

static inline struct db_value db_string(const char *string)
{
    return db_text(string ? text_of(string) : (struct text){0});
}

/* A statement's parameters, in order. Functions take NULL for none. */
#define WITH(...) ((const struct db_value[]){__VA_ARGS__, {.type = DB_END}})

bool db_is_postgres(const struct db *db);

/* A query of one table whose rows no other transaction can then claim. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): literals are joined. */
#define DB_CLAIMING(db, sql) (db_is_postgres(db) ? sql " FOR UPDATE SKIP LOCKED" : (sql))

/* Starts a query, whose rows db_next() steps through. They last until the same SQL runs again. */
struct db_rows *db_query(struct db *db, const char *sql, const struct db_value *values);
bool db_next(struct db *db, struct db_rows *rows);

/* The query at its first row, or NULL if it has none. */
struct db_rows *db_row(struct db *db, const char *sql, const struct db_value *values);

/* The first column of the first row, or 0. */
int64_t db_number(struct db *db, const char *sql, const struct db_value *values);

/* Runs a statement without waiting for its reply, so a failure may show only later. */
void db_run(struct db *db, const char *sql, const struct db_value *values);

/* Runs a statement, and returns the number of rows that it changed. */
int db_change(struct db *db, const char *sql, const struct db_value *values);

/* Runs several statements that are used only once. */
void db_script(struct db *db, const char *sql);

/* Makes a read's later queries see one state of the database. */
void db_snapshot(struct db *db);

/* A copy in the arena, whose data is NULL for NULL. */
struct text db_column(struct db *db, struct db_rows *row, int column);

/* The same without a copy. It lasts until the next row. */
struct text db_column_borrowed(struct db *db, struct db_rows *row, int column);

/* 0 for NULL, and 0 or 1 for a condition. */
int64_t db_column_integer(struct db *db, struct db_rows *row, int column);

/* A copy in the arena. NULL data stays NULL. */
struct text db_copy(struct db *db, struct text text);

/* A header's value (or NULL) as it is stored. A header may hold any bytes, but PostgreSQL stores
 * only UTF-8, so any other value becomes a newline, which no header holds, and its base64. */
struct db_value db_header_value(struct db *db, const char *value);

/* Zeroed memory in the arena, or NULL once the use has failed. */
void *db_alloc(struct db *db, size_t count, size_t size);

void db_fail_memory(struct db *db);

/* A query that is put together from a filter: `struct db_builder sql = db_builder(db)`. */
struct db_builder {
    struct buffer text;
    struct db_value *values;
    size_t count;
    size_t capacity;
};

static inline struct db_builder db_builder(const struct db *db)
{
    return (struct db_builder){.text = {.arena = db->arena}};
}

/* Appends SQL with a plain ? for each value. */
void db_append(struct db_builder *builder, const char *sql, const struct db_value *values);

/* Appends a condition, in brackets, that holds where the column names a model of the scope. */
void db_append_scope(struct db_builder *builder, const char *column,
                     const struct model_scope *scope);

struct db_rows *db_query_built(struct db *db, const struct db_builder *builder);
