/* The SQLite driver. One process has the database, and one of its connections writes. */
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/runtime/clock.h"
#include "server/runtime/files.h"
#include "server/store/driver.h"

enum {
    STATEMENT_LIMIT = 96,
    BUSY_MILLISECONDS = 10000,
    APPLICATION_ID = 0x41737379, /* "Assy" */
    CHECKED_BYTES = 256 << 20    /* a larger database would take too long to check at each start */
};

struct sqlite_statement {
    sqlite3_stmt *handle;
    size_t length; /* of its SQL */
};

struct sqlite_connection {
    struct db_connection base;
    sqlite3 *handle;
    struct sqlite_statement statements[STATEMENT_LIMIT]; /* prepared once; the oldest gives way */
    size_t next_slot;

    /* Of the writer only. */
    int64_t last_sequence;
    int64_t changes_at_begin;
    int synchronous; /* the value of that pragma, or 0 if it is not known */
    ino_t inodes[2]; /* of the database and its write-ahead log, once writing has started */
};

static struct sqlite_connection *connection_of(const struct db *db)
{
    return (struct sqlite_connection *)db->connection;
}

static bool check(struct db *db, int code)
{
    if (code == SQLITE_NOMEM) {
        db_fail_memory(db);
    } else if (code != SQLITE_OK && code != SQLITE_ROW && code != SQLITE_DONE) {
        db->found_damage = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
        db_fail(db, code == SQLITE_TOOBIG ? ERROR_LIMIT : ERROR_SYSTEM, "the database failed: %s",
                sqlite3_errmsg(connection_of(db)->handle));
    }
    return !db->failed;
}

static void give_time(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    (void)arguments;
    sqlite3_result_int64(call, clock_now());
}

static void give_next_sequence(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    (void)arguments;
    struct sqlite_connection *connection = sqlite3_user_data(call);
    const int64_t now = clock_now();
    connection->last_sequence = MAX(connection->last_sequence + 1, now);
    sqlite3_result_int64(call, connection->last_sequence);
}

static void give_count_slot(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    (void)arguments;
    sqlite3_result_int64(call, 0);
}

/* For the migration of the first schema, which stored headers as they came. */
static void give_header_value(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    const char *raw = (const char *)sqlite3_value_text(arguments[0]);
    struct error ignored;
    struct db db = {.arena = arena_create(SIZE_MAX, NULL), .error = &ignored};
    const struct text stored = db.arena ? db_header_value(&db, raw).text : (struct text){0};
    if (!db.arena || db.failed) {
        sqlite3_result_error_nomem(call);
    } else {
        sqlite3_result_text(call, stored.data, (int)stored.size, SQLITE_TRANSIENT);
    }
    arena_destroy(db.arena);
}

static void define_function(struct db *db, const char *name, int argument_count,
                            void (*function)(sqlite3_context *, int, sqlite3_value **))
{
    if (!db->failed) {
        check(db, sqlite3_create_function(connection_of(db)->handle, name, argument_count,
                                          SQLITE_UTF8, db->connection, function, NULL, NULL));
    }
}

static void close_connection(struct db_connection *base)
{
    struct sqlite_connection *connection = (struct sqlite_connection *)base;
    for (size_t i = 0; i < STATEMENT_LIMIT; i++) {
        sqlite3_finalize(connection->statements[i].handle);
    }
    sqlite3_close(connection->handle);
    free(connection);
}

static struct db_connection *open_connection(const char *path, bool is_writer, int64_t lease,
                                             struct error *error)
{
    (void)lease;
    /* Counting its memory would put every connection's allocations behind one mutex. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    struct sqlite_connection *connection = calloc(1, sizeof *connection);
    if (!connection) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    connection->base.driver = &sqlite_driver;
    struct db db = {.connection = &connection->base, .error = error};
    const int flags = is_writer ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
    if (check(&db, sqlite3_open_v2(path, &connection->handle, flags | SQLITE_OPEN_NOMUTEX, NULL))) {
        sqlite3_busy_timeout(connection->handle, BUSY_MILLISECONDS);
        /* Otherwise a parameter that might match a partial index prepares its statement anew. */
        sqlite3_db_config(connection->handle, SQLITE_DBCONFIG_ENABLE_QPSG, 1, NULL);
    }
    define_function(&db, "clock_now", 0, give_time);
    define_function(&db, "next_sequence", 0, give_next_sequence);
    define_function(&db, "count_slot", 0, give_count_slot);
    define_function(&db, "header_value", 1, give_header_value);
    db_script(&db, "PRAGMA temp_store = MEMORY; PRAGMA cache_size = -1024");
    /* Damage is left for the first query to find again, since only a query's caller can note it. */
    if (db.failed && !db.found_damage) {
        close_connection(db.connection);
        return NULL;
    }
    return db.connection;
}

static bool is_usable(struct db_connection *connection)
{
    (void)connection;
    return true;
}

static struct sqlite_statement *free_slot(struct sqlite_connection *connection)
{
    struct sqlite_statement *slot;
    do {
        slot = &connection->statements[connection->next_slot++ % STATEMENT_LIMIT];
    } while (sqlite3_stmt_busy(slot->handle));
    sqlite3_finalize(slot->handle);
    *slot = (struct sqlite_statement){0};
    return slot;
}

static sqlite3_stmt *prepare(struct db *db, const char *sql)
{
    struct sqlite_connection *connection = connection_of(db);
    const size_t length = strlen(sql);
    for (size_t i = 0; i < STATEMENT_LIMIT; i++) {
        const struct sqlite_statement *kept = &connection->statements[i];
        if (kept->length == length && memcmp(sqlite3_sql(kept->handle), sql, length) == 0) {
            sqlite3_reset(kept->handle);
            return kept->handle;
        }
    }
    struct sqlite_statement *slot = free_slot(connection);
    if (check(db, sqlite3_prepare_v3(connection->handle, sql, -1, SQLITE_PREPARE_PERSISTENT,
                                     &slot->handle, NULL))) {
        slot->length = length;
    }
    return slot->handle;
}

static struct db_rows *query(struct db *db, const char *sql, const struct db_value *values)
{
    sqlite3_stmt *statement = prepare(db, sql);
    for (int i = 0; values && values[i].type != DB_END && !db->failed; i++) {
        const struct db_value *value = &values[i];
        check(db, value->type == DB_INTEGER
                      ? sqlite3_bind_int64(statement, i + 1, value->integer)
                      : sqlite3_bind_text64(statement, i + 1, value->text.data, value->text.size,
                                            SQLITE_STATIC, SQLITE_UTF8));
    }
    return (struct db_rows *)statement;
}

static bool next(struct db *db, struct db_rows *rows)
{
    const int code = sqlite3_step((sqlite3_stmt *)rows);
    return check(db, code) && code == SQLITE_ROW;
}

static struct text column_text(struct db *db, struct db_rows *rows, int column)
{
    sqlite3_stmt *row = (sqlite3_stmt *)rows;
    if (sqlite3_column_type(row, column) == SQLITE_NULL) {
        return (struct text){0};
    }
    const char *bytes = sqlite3_column_blob(row, column);
    if (!bytes && sqlite3_errcode(connection_of(db)->handle) == SQLITE_NOMEM) {
        db_fail_memory(db);
    }
    return bytes ? (struct text){bytes, (size_t)sqlite3_column_bytes(row, column)} : TEXT("");
}

static int64_t column_integer(struct db_rows *row, int column)
{
    return sqlite3_column_int64((sqlite3_stmt *)row, column);
}

static void run(struct db *db, const char *sql, const struct db_value *values)
{
    db_next(db, query(db, sql, values));
}

static int change(struct db *db, const char *sql, const struct db_value *values)
{
    run(db, sql, values);
    return db->failed ? 0 : sqlite3_changes(connection_of(db)->handle);
}

static void end_queries(const struct db *db)
{
    const struct sqlite_statement *statements = connection_of(db)->statements;
    for (size_t i = 0; i < STATEMENT_LIMIT; i++) {
        if (statements[i].handle && sqlite3_stmt_busy(statements[i].handle)) {
            sqlite3_reset(statements[i].handle);
        }
    }
}

static void script(struct db *db, const char *sql)
{
    end_queries(db);
    check(db, sqlite3_exec(connection_of(db)->handle, sql, NULL, NULL, NULL));
}

static void snapshot(struct db *db)
{
    run(db, "BEGIN", NULL);
}

/* An inode is 0 for a file that is missing. */
static void read_inodes(const struct db *db, ino_t inodes[2])
{
    const char *database = sqlite3_db_filename(connection_of(db)->handle, "main");
    const char *const paths[] = {database, sqlite3_filename_wal(database)};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct stat status;
        inodes[i] = stat(paths[i], &status) == 0 && (i > 0 || status.st_size) ? status.st_ino : 0;
    }
}

/* SQLite goes on writing to a file that has been deleted. If that is the log, a checkpoint saves
 * what it holds. */
static void check_files(struct db *db)
{
    struct sqlite_connection *connection = connection_of(db);
    ino_t inodes[2];
    read_inodes(db, inodes);
    if (!db->failed && connection->inodes[0] &&
        memcmp(inodes, connection->inodes, sizeof inodes) != 0) {
        sqlite3_wal_checkpoint_v2(connection->handle, NULL, SQLITE_CHECKPOINT_FULL, NULL, NULL);
        db->found_damage = true;
        db_fail(db, ERROR_SYSTEM, "the database's %s was deleted or replaced while it was in use",
                inodes[0] == connection->inodes[0] ? "write-ahead log" : "file");
    }
}

static void begin(struct db *db, unsigned flags)
{
    struct sqlite_connection *connection = connection_of(db);
    const int wanted = flags & TRANSACTION_SYNCED ? 2 : 1;
    check_files(db);
    if (connection->synchronous != wanted) {
        db_script(db, wanted == 2 ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
        connection->synchronous = db->failed ? 0 : wanted;
    }
    connection->changes_at_begin = sqlite3_total_changes64(connection->handle);
    db_run(db, "BEGIN IMMEDIATE", NULL);
}

/* A transaction that changed nothing says nothing about the disk. */
static bool commit(struct db *db)
{
    const struct sqlite_connection *connection = connection_of(db);
    end_queries(db);
    run(db, "COMMIT", NULL);
    return !db->failed &&
           sqlite3_total_changes64(connection->handle) != connection->changes_at_begin;
}

static void release(struct db *db)
{
    end_queries(db);
    /* A rollback can itself be short of memory, and the connection is useless until one works. */
    while (!sqlite3_get_autocommit(connection_of(db)->handle)) {
        struct error ignored;
        run(&(struct db){.connection = db->connection, .error = &ignored}, "ROLLBACK", NULL);
    }
}

static size_t read_version(struct db *db)
{
    const bool is_ours = db_number(db, "PRAGMA application_id", NULL) == APPLICATION_ID;
    if (!is_ours && db_number(db, "SELECT count(*) FROM sqlite_schema", NULL) > 0) {
        db_fail(db, ERROR_INPUT, "this database is not Assay's");
    }
    const size_t version = (size_t)db_number(db, "PRAGMA user_version", NULL);
    end_queries(db);
    return version;
}

static void write_version(struct db *db, size_t version)
{
    char sql[96];
    snprintf(sql, sizeof sql, "PRAGMA user_version = %zu; PRAGMA application_id = %d", version,
             APPLICATION_ID);
    db_script(db, sql);
}

static void check_for_damage(struct db *db)
{
    if (db_number(db, "PRAGMA page_count", NULL) * db_number(db, "PRAGMA page_size", NULL) >
        CHECKED_BYTES) {
        return;
    }
    struct db_rows *row = db_row(db, "PRAGMA quick_check(1)", NULL);
    const struct text finding = db_column_borrowed(db, row, 0);
    if (!text_is(finding, "ok")) {
        db_fail(db, ERROR_SYSTEM, "the database is damaged; restore it from a backup (%.*s)",
                TEXT_ARGS(finding));
    }
}

void sqlite_start_writing(struct db *db)
{
    /* A request may hold signed URLs, so deleted rows are overwritten where that costs no extra
     * writes. */
    db_script(db, "PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON;"
                  "PRAGMA journal_size_limit = 33554432; PRAGMA wal_autocheckpoint = 4000;"
                  "PRAGMA secure_delete = FAST");
    check_for_damage(db);
    db_script(db, "PRAGMA cache_size = -4096");
    struct sqlite_connection *connection = connection_of(db);
    connection->last_sequence = db_number(db, LAST_SEQUENCE, NULL);
    end_queries(db);
    read_inodes(db, connection->inodes);
}

bool sqlite_copy(const char *path, const char *copy, struct error *error)
{
    if (access(path, R_OK) != 0) {
        return FAIL_ON_FILE(error, "read", path);
    }
    unlink(copy);
    struct db db = {.connection = open_connection(path, true, 0, error), .error = error};
    db.failed = !db.connection;
    if (db_check_version(&db) == 0) {
        db_fail(&db, ERROR_INPUT, "%s is empty", path);
    }
    db_run(&db, "VACUUM INTO ?", WITH(db_string(copy)));
    db_close(db.connection);
    return !db.failed;
}

const struct db_driver sqlite_driver = {
    .dialect = "sqlite",
    .first_schema = 1,
    .reader_limit = 128, /* more than there are threads, so that a poll never waits */
    .open = open_connection,
    .close = close_connection,
    .is_usable = is_usable,
    .query = query,
    .next = next,
    .text = column_text,
    .integer = column_integer,
    .run = run,
    .change = change,
    .script = script,
    .snapshot = snapshot,
    .begin = begin,
    .commit = commit,
    .release = release,
    .read_version = read_version,
    .write_version = write_version,
};
