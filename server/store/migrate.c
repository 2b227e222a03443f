/* Applies the files of migrations/, in the order of their names. A name starts with the version of
 * the schema that the file leads to. One that ends in .DIALECT.sql is for that database alone. */
#include <stdlib.h>

#include "core/base/embedded.h"
#include "server/store/driver.h"

extern const struct embedded_file migration_files[];

static size_t version_of(const struct embedded_file *file)
{
    return strtoul(file->name, NULL, 10);
}

static size_t newest_version(void)
{
    size_t version = 0;
    for (const struct embedded_file *file = migration_files; file->name; file++) {
        version = version_of(file);
    }
    return version;
}

size_t db_check_version(struct db *db)
{
    const size_t version = db->failed ? 0 : db->connection->driver->read_version(db);
    if (version > newest_version()) {
        db_fail(db, ERROR_INPUT,
                "a newer version of Assay wrote this database: its schema is %zu, and this "
                "version knows up to %zu",
                version, newest_version());
    }
    return version;
}

/* Shared files are written as SQLite takes them. The C collation orders names by their bytes. */
static void run_translated(struct db *db, const char *sql)
{
    static const char *const words[][2] = {{" INTEGER", " bigint"},
                                           {" TEXT", " text COLLATE \"C\""},
                                           {" STRICT", ""},
                                           {", WITHOUT ROWID", ""}};
    struct buffer out = {.arena = db->arena};
    while (*sql) {
        size_t i = 0;
        while (i < COUNT_OF(words) && strncmp(sql, words[i][0], strlen(words[i][0])) != 0) {
            i++;
        }
        buffer_append(&out, i < COUNT_OF(words) ? text_of(words[i][1]) : (struct text){sql, 1});
        sql += i < COUNT_OF(words) ? strlen(words[i][0]) : 1;
    }
    if (out.failed) {
        db_fail_memory(db);
    }
    db_script(db, out.data);
}

static void apply_file(struct db *db, const struct embedded_file *file)
{
    const char *ending = strchr(file->name, '.') + 1;
    const bool is_shared = strcmp(ending, "sql") == 0;
    if (is_shared && db_is_postgres(db)) {
        run_translated(db, file->begin);
    } else if (is_shared || text_starts_with(text_of(ending), db->connection->driver->dialect)) {
        db_script(db, file->begin);
    }
}

/* The version is read again under the lock, since another server may have been quicker. */
void db_migrate(struct db *db)
{
    if (db_check_version(db) == newest_version() || db->failed) {
        return;
    }
    const struct db_driver *driver = db->connection->driver;
    driver->begin(db, TRANSACTION_EXCLUSIVE | TRANSACTION_SYNCED);
    const size_t version = db_check_version(db);
    for (const struct embedded_file *file = migration_files; file->name; file++) {
        if (version_of(file) > version && version_of(file) >= driver->first_schema) {
            apply_file(db, file);
        }
    }
    if (!db->failed) {
        driver->write_version(db, newest_version());
    }
    if (!db->failed) {
        driver->commit(db);
    }
    driver->release(db);
}
