#include "server/store/db.h"

#include <stdlib.h>

#include "server/runtime/clock.h"

enum {
    BUSY_MILLISECONDS = 10000
};

static void fail(struct db *db, int code)
{
    if (db->failed) {
        return;
    }
    db->failed = true;
    if (code == SQLITE_NOMEM) {
        (void)FAIL_MEMORY(db->error);
    } else {
        error_set(db->error, code == SQLITE_TOOBIG ? ERROR_LIMIT : ERROR_SYSTEM,
                  "the database failed: %s", sqlite3_errmsg(db->connection->handle));
    }
}

static bool check(struct db *db, int code)
{
    if (code != SQLITE_OK) {
        fail(db, code);
    }
    return !db->failed;
}

void db_fail_memory(struct db *db)
{
    fail(db, SQLITE_NOMEM);
}

struct connection *connection_open(const char *path, int flags, struct error *error)
{
    struct db db = {.connection = calloc(1, sizeof *db.connection), .error = error};
    if (!db.connection) {
        db_fail_memory(&db);
        return NULL;
    }
    sqlite3 **handle = &db.connection->handle;
    if (check(&db, sqlite3_open_v2(path, handle, flags | SQLITE_OPEN_NOMUTEX, NULL))) {
        sqlite3_busy_timeout(*handle, BUSY_MILLISECONDS);
        /* Otherwise a parameter that might match a partial index prepares its statement anew. */
        sqlite3_db_config(*handle, SQLITE_DBCONFIG_ENABLE_QPSG, 1, NULL);
    }
    db_script(&db, "PRAGMA temp_store = MEMORY; PRAGMA cache_size = -1024");
    if (db.failed) {
        connection_close(db.connection);
        return NULL;
    }
    return db.connection;
}

void connection_close(struct connection *connection)
{
    if (!connection) {
        return;
    }
    for (size_t i = 0; i < DB_STATEMENT_LIMIT; i++) {
        sqlite3_finalize(connection->statements[i].handle);
    }
    sqlite3_close(connection->handle);
    free(connection);
}

static struct db_statement *free_slot(struct connection *connection)
{
    struct db_statement *slot;
    do {
        slot = &connection->statements[connection->next_slot++ % DB_STATEMENT_LIMIT];
    } while (sqlite3_stmt_busy(slot->handle));
    sqlite3_finalize(slot->handle);
    *slot = (struct db_statement){0};
    return slot;
}

static sqlite3_stmt *prepare(struct db *db, const char *sql)
{
    struct connection *connection = db->connection;
    const size_t length = strlen(sql);
    for (size_t i = 0; i < DB_STATEMENT_LIMIT; i++) {
        const struct db_statement *kept = &connection->statements[i];
        if (kept->length == length && memcmp(sqlite3_sql(kept->handle), sql, length) == 0) {
            sqlite3_reset(kept->handle);
            return kept->handle;
        }
    }
    struct db_statement *slot = free_slot(connection);
    if (check(db, sqlite3_prepare_v3(connection->handle, sql, -1, SQLITE_PREPARE_PERSISTENT,
                                     &slot->handle, NULL))) {
        slot->length = length;
    }
    return slot->handle;
}

static int bind(sqlite3_stmt *statement, int index, const struct db_value *value)
{
    if (value->type == DB_INTEGER) {
        return sqlite3_bind_int64(statement, index, value->integer);
    }
    return sqlite3_bind_text64(statement, index, value->text.data, value->text.size, SQLITE_STATIC,
                               SQLITE_UTF8);
}

sqlite3_stmt *db_query(struct db *db, const char *sql, const struct db_value *values)
{
    sqlite3_stmt *statement = db->failed ? NULL : prepare(db, sql);
    for (int i = 0; values && values[i].type != DB_END && !db->failed; i++) {
        check(db, bind(statement, i + 1, &values[i]));
    }
    return statement;
}

bool db_next(struct db *db, sqlite3_stmt *rows)
{
    if (db->failed) {
        return false;
    }
    const int code = sqlite3_step(rows);
    if (code != SQLITE_ROW && code != SQLITE_DONE) {
        fail(db, code);
    }
    return code == SQLITE_ROW;
}

sqlite3_stmt *db_row(struct db *db, const char *sql, const struct db_value *values)
{
    sqlite3_stmt *rows = db_query(db, sql, values);
    return db_next(db, rows) ? rows : NULL;
}

int64_t db_number(struct db *db, const char *sql, const struct db_value *values)
{
    sqlite3_stmt *row = db_row(db, sql, values);
    const int64_t number = row ? sqlite3_column_int64(row, 0) : 0;
    sqlite3_reset(row);
    return number;
}

int db_run(struct db *db, const char *sql, const struct db_value *values)
{
    db_row(db, sql, values);
    return db->failed ? 0 : sqlite3_changes(db->connection->handle);
}

void db_script(struct db *db, const char *sql)
{
    if (!db->failed) {
        check(db, sqlite3_exec(db->connection->handle, sql, NULL, NULL, NULL));
    }
}

void db_snapshot(struct db *db)
{
    db_run(db, "BEGIN", NULL);
}

void db_reset(struct db *db)
{
    const struct db_statement *statements = db->connection->statements;
    for (size_t i = 0; i < DB_STATEMENT_LIMIT; i++) {
        if (statements[i].handle && sqlite3_stmt_busy(statements[i].handle)) {
            sqlite3_reset(statements[i].handle);
        }
    }
}

void db_release(struct db *db)
{
    db_reset(db);
    /* A rollback can itself be short of memory, and the connection is useless until one works. */
    while (!sqlite3_get_autocommit(db->connection->handle)) {
        struct error ignored;
        struct db rollback = {.connection = db->connection, .error = &ignored};
        db_run(&rollback, "ROLLBACK", NULL);
    }
}

struct text db_column(struct db *db, sqlite3_stmt *row, int column)
{
    if (db->failed || sqlite3_column_type(row, column) == SQLITE_NULL) {
        return (struct text){0};
    }
    const char *bytes = sqlite3_column_blob(row, column);
    const size_t size = (size_t)sqlite3_column_bytes(row, column);
    const struct text copy = text_copy(db->arena, (struct text){size > 0 ? bytes : "", size});
    if (!copy.data) {
        db_fail_memory(db);
    }
    return copy;
}

void *db_alloc(struct db *db, size_t count, size_t size)
{
    void *block = db->failed ? NULL : arena_alloc(db->arena, count, size);
    if (!block) {
        db_fail_memory(db);
    }
    return block;
}

int64_t db_tick(struct db *db)
{
    const int64_t now = clock_now();
    int64_t *last = &db->connection->last_tick;
    *last = now > *last ? now : *last + 1;
    return *last;
}
