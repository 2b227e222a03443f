/* The files of migrations/, in order. The database's user_version counts those applied. */
#include <stdio.h>

#include "core/base/embedded.h"
#include "server/store/state.h"

extern const struct embedded_file migration_files[];

enum {
    APPLICATION_ID = 0x41737379 /* "Assy" */
};

static size_t migration_count(void)
{
    size_t count = 0;
    while (migration_files[count].name) {
        count++;
    }
    return count;
}

size_t store_check_version(struct db *db)
{
    const size_t version = (size_t)db_number(db, "PRAGMA user_version", NULL);
    const bool is_ours = db_number(db, "PRAGMA application_id", NULL) == APPLICATION_ID;
    const bool is_empty = db_number(db, "SELECT count(*) FROM sqlite_schema", NULL) == 0;
    if (db->failed) {
        return version;
    }
    if (!is_ours && !is_empty) {
        error_set(db->error, ERROR_INPUT, "this database is not Assay's");
        db->failed = true;
    } else if (version > migration_count()) {
        error_set(db->error, ERROR_INPUT,
                  "a newer version of Assay wrote this database: its schema is %zu, and this "
                  "version knows up to %zu",
                  version, migration_count());
        db->failed = true;
    }
    return version;
}

void store_migrate(struct db *db)
{
    for (size_t done = store_check_version(db); done < migration_count() && !db->failed; done++) {
        char finish[128];
        snprintf(finish, sizeof finish,
                 "PRAGMA user_version = %zu; PRAGMA application_id = %d; COMMIT", done + 1,
                 APPLICATION_ID);
        db_script(db, "BEGIN IMMEDIATE");
        db_script(db, migration_files[done].begin);
        db_script(db, finish);
    }
}
