/* SQL on one connection. Private to this folder.
 *
 * A failure sticks: later statements do nothing and give no rows, so a function runs its statements
 * one after another and the failure is checked once, at the end. */
#pragma once

#include <sqlite3.h>

#include "server/store/store.h"

enum {
    DB_STATEMENT_LIMIT = 96
};

struct db_statement {
    sqlite3_stmt *handle;
    size_t length; /* of its SQL */
};

struct connection {
    sqlite3 *handle;
    struct db_statement statements[DB_STATEMENT_LIMIT]; /* prepared once; the oldest gives way */
    size_t next_slot;
    int64_t last_tick;
    struct connection *next_idle;
};

/* One use of a connection. */
struct db {
    struct connection *connection;
    struct arena *arena; /* takes what is read */
    struct error *error;
    bool failed;
};

struct db_value {
    enum {
        DB_END,
        DB_INTEGER,
        DB_TEXT
    } type;
    int64_t integer;
    struct text text; /* NULL data binds NULL; it must last as long as the statement is read */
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

/* A statement's parameters, in order. */
#define WITH(...) ((const struct db_value[]){__VA_ARGS__, {.type = DB_END}})

/* Gives the connection, or NULL. */
struct connection *connection_open(const char *path, int flags, struct error *error);
void connection_close(struct connection *connection);

/* Starts a query, whose rows db_next() steps through. `values` may be NULL. */
sqlite3_stmt *db_query(struct db *db, const char *sql, const struct db_value *values);
bool db_next(struct db *db, sqlite3_stmt *rows);

/* The query at its first row, or NULL if it has none. */
sqlite3_stmt *db_row(struct db *db, const char *sql, const struct db_value *values);

/* The first column of the first row, or 0. */
int64_t db_number(struct db *db, const char *sql, const struct db_value *values);

/* Returns the number of rows changed. */
int db_run(struct db *db, const char *sql, const struct db_value *values);

/* Runs several statements that are used only once. */
void db_script(struct db *db, const char *sql);

/* Makes later queries see one state of the database. */
void db_snapshot(struct db *db);

/* Ends every query, so that the transaction can commit. */
void db_reset(struct db *db);

/* Ends every query, and rolls back a transaction that is still open. */
void db_release(struct db *db);

/* A copy in the arena, whose data is NULL for NULL. */
struct text db_column(struct db *db, sqlite3_stmt *row, int column);

/* Zeroed memory in the arena, or NULL once the use has failed. */
void *db_alloc(struct db *db, size_t count, size_t size);

void db_fail_memory(struct db *db);

/* The time now, yet always later than the writer's last. */
int64_t db_tick(struct db *db);
