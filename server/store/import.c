/* Copies a SQLite state folder into PostgreSQL. The uploads go first, and then every row in one
 * transaction, so an interrupted import leaves no rows and can simply be run again. The folder is
 * left as it was: it is a copy of its database that is brought up to date and read. */
#include "server/store/import.h"

#include <unistd.h>

#include "server/runtime/files.h"
#include "server/store/driver.h"
#include "server/store/state.h"
#include "server/store/upload_storage.h"

/* No server waits for these connections, so they may be silent for long. */
static const int64_t IMPORT_LEASE = INT64_C(600) * 1000000;

struct state_import {
    struct arena *arena;
    const struct store_settings *settings;
    struct db source;
    struct db target;
    struct import_counts *counts;
};

static bool open_source(struct state_import *import, const char *copy, struct error *error)
{
    const char *path = arena_printf(import->arena, "%s/" DATABASE_FILE, import->settings->folder);
    if (!(path || FAIL_MEMORY(error)) || !sqlite_copy(path, copy, error)) {
        return false;
    }
    struct db *db = &import->source;
    db->connection = sqlite_driver.open(copy, true, 0, error);
    db->failed = !db->connection;
    db_migrate(db);
    db_script(db, "UPDATE queue SET lease_until = 0 WHERE owner IS NOT NULL;"
                  "DELETE FROM file_claims");
    import->counts->jobs = db_number(db, "SELECT count(*) FROM jobs", NULL);
    import->counts->uploads = db_number(db, "SELECT count(DISTINCT digest) FROM datasets", NULL);
    return !db->failed;
}

/* The source's last sequence number identifies it, and the moment at which it was copied. */
static void check_target(struct state_import *import, int64_t last)
{
    struct db *db = &import->target;
    import->counts->was_done =
        last > 0 && db_number(db, "SELECT imported_up_to FROM assay_schema", NULL) == last;
    if (!import->counts->was_done && db_number(db, LAST_SEQUENCE, NULL) > 0) {
        db_fail(db, ERROR_INPUT,
                "the database already holds jobs, uploads or policies; import into an empty one");
    }
}

static bool copy_uploads(struct state_import *import, struct error *error)
{
    const struct store_settings folder = {
        .uploads = arena_printf(import->arena, "%s/" DATASETS_FOLDER, import->settings->folder)};
    if (!folder.uploads) {
        return FAIL_MEMORY(error);
    }
    struct upload_storage *from = upload_storage_open(import->arena, &folder, NULL, error);
    struct upload_storage *to =
        from ? upload_storage_open(import->arena, import->settings, NULL, error) : NULL;
    struct db *db = &import->source;
    struct db_rows *rows = db_query(db, "SELECT DISTINCT digest FROM datasets", NULL);
    bool ok = to != NULL;
    while (ok && db_next(db, rows)) {
        const char *digest = db_column(db, rows, 0).data;
        ok = digest && upload_storage_copy(from, to, digest, error);
    }
    return ok && !db->failed;
}

/* Every value travels as text, so that NULL needs no type. */
static void copy_table(struct state_import *import, const char *table)
{
    struct db *source = &import->source;
    struct buffer insert = {.arena = import->arena};
    struct buffer select = {.arena = import->arena};
    buffer_printf(&insert, "INSERT INTO %s VALUES (", table);
    buffer_printf(&select, "SELECT * FROM %s", table);
    struct db_rows *columns = db_query(source, "SELECT type = 'INTEGER' FROM pragma_table_info(?)",
                                       WITH(db_string(table)));
    size_t count = 0;
    while (db_next(source, columns)) {
        buffer_printf(&insert, "%s?%s", count++ == 0 ? "" : ", ",
                      db_column_integer(source, columns, 0) ? "::bigint" : "");
    }
    buffer_puts(&insert, ")");
    struct db_value *values = db_alloc(source, count + 1, sizeof *values);
    if (insert.failed || select.failed) {
        db_fail_memory(source);
    }
    struct db_rows *rows = db_query(source, select.data, NULL);
    while (!import->target.failed && db_next(source, rows)) {
        for (size_t i = 0; i < count; i++) {
            values[i] = db_text(db_column_borrowed(source, rows, (int)i));
        }
        db_run(&import->target, insert.data, values);
    }
}

static bool copy_rows(struct state_import *import, int64_t last)
{
    struct db *source = &import->source;
    struct db *target = &import->target;
    postgres_driver.begin(target, TRANSACTION_EXCLUSIVE | TRANSACTION_SYNCED);
    check_target(import, last);
    /* The other tables refer to jobs. */
    struct db_rows *tables = db_query(source,
                                      "SELECT name FROM sqlite_schema WHERE type = 'table'"
                                      " AND name NOT LIKE 'sqlite%' ORDER BY name <> 'jobs'",
                                      NULL);
    db_run(target, "DELETE FROM job_counts", NULL);
    while (!import->counts->was_done && db_next(source, tables)) {
        copy_table(import, db_column(source, tables, 0).data);
    }
    db_run(target, "UPDATE assay_schema SET imported_up_to = ?", WITH(db_integer(last)));
    db_run(target, "SELECT setval('assay_sequence', greatest(nextval('assay_sequence'), ?))",
           WITH(db_integer(last)));
    if (!source->failed && !target->failed && !import->counts->was_done) {
        postgres_driver.commit(target);
        db_script(target, "ANALYZE");
    }
    return !source->failed && !target->failed;
}

static bool copy_state(struct state_import *import, struct error *error)
{
    struct db *target = &import->target;
    const int64_t last = db_number(&import->source, LAST_SEQUENCE, NULL);
    target->connection =
        postgres_driver.open(import->settings->database, true, IMPORT_LEASE, error);
    target->failed = !target->connection;
    db_migrate(target);
    check_target(import, last);
    if (target->failed) {
        return FAIL_WITHIN(error, "--database");
    }
    return !import->source.failed &&
           (import->counts->was_done || (copy_uploads(import, error) && copy_rows(import, last)));
}

bool store_import(const struct store_settings *settings, struct import_counts *counts,
                  struct error *error)
{
    struct arena *arena = arena_create(SIZE_MAX, NULL);
    const char *copy =
        arena ? arena_printf(arena, "%s/" DATABASE_FILE ".import", settings->folder) : NULL;
    struct state_import import = {arena, settings, .source = {.arena = arena, .error = error},
                                  .target = {.arena = arena, .error = error}, .counts = counts};
    *counts = (struct import_counts){0};
    int lock = -1;
    const bool is_locked =
        (copy || FAIL_MEMORY(error)) && state_folder_lock(settings->folder, &lock, error);
    const bool ok = is_locked && open_source(&import, copy, error) && copy_state(&import, error);
    db_close(import.source.connection);
    db_close(import.target.connection);
    if (is_locked) {
        unlink(copy);
    }
    if (lock >= 0) {
        close(lock);
    }
    arena_destroy(arena);
    return ok;
}
