/* A backup is a state folder: one snapshot of the database, and the uploads that it lists. The
 * database gets its name last, so an interrupted backup cannot be taken for a whole one. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/runtime/files.h"
#include "server/store/driver.h"
#include "server/store/state.h"
#include "server/store/upload_storage.h"

enum {
    SNAPSHOT_LIMIT = 5
};

struct backup {
    struct arena *arena;
    const char *destination;
    const char *source;   /* the live database */
    const char *partial;  /* its copy, while the backup is under way */
    const char *database; /* its copy, at the end */
    const char *shared_mark;
    const char *source_files;
    const char *files;
    struct upload_storage *from;
    struct upload_storage *to;
};

static struct db open_database(const struct backup *backup, const char *path, struct error *error)
{
    struct db_connection *connection = sqlite_driver.open(path, true, 0, error);
    return (struct db){connection, backup->arena, error, .failed = !connection};
}

/* Whether the live database has stopped listing the digest. */
static bool was_deleted(const struct backup *backup, const char *digest)
{
    struct error ignored;
    struct db db = open_database(backup, backup->source, &ignored);
    const bool is_listed =
        db_number(&db, "SELECT 1 FROM datasets WHERE digest = ?", WITH(db_string(digest)));
    db_close(db.connection);
    return !db.failed && !is_listed;
}

/* `*is_stale` is set if it failed because an upload was deleted after the snapshot. */
static bool copy_uploads(const struct backup *backup, bool *is_stale, struct error *error)
{
    struct db db = open_database(backup, backup->partial, error);
    struct db_rows *rows = db_query(&db, "SELECT DISTINCT digest FROM datasets", NULL);
    bool ok = true;
    while (ok && db_next(&db, rows)) {
        const char *digest = db_column(&db, rows, 0).data;
        ok = digest && upload_storage_copy(backup->from, backup->to, digest, error);
        *is_stale = !ok && digest && was_deleted(backup, digest);
    }
    db_close(db.connection);
    return ok && !db.failed;
}

static bool copy_state(const struct backup *backup, struct error *error)
{
    bool is_stale = true;
    for (int snapshot = 0; is_stale && snapshot < SNAPSHOT_LIMIT; snapshot++) {
        is_stale = false;
        if (sqlite_copy(backup->source, backup->partial, error) &&
            copy_uploads(backup, &is_stale, error)) {
            return true;
        }
    }
    unlink(backup->partial);
    return is_stale ? FAIL(error, "uploads kept being deleted during the backup; try again")
                    : false;
}

static bool open_folders(struct backup *backup, struct error *error)
{
    if (access(backup->shared_mark, F_OK) == 0) {
        return FAIL(error, "this state folder was last served with --database, so the runs are in "
                           "PostgreSQL; back them up with pg_dump");
    }
    if (access(backup->source, R_OK) != 0) {
        return FAIL_ON_FILE(error, "read", backup->source);
    }
    if (access(backup->database, F_OK) == 0) {
        return FAIL(error, "%s already holds a database; name a new folder", backup->destination);
    }
    const struct store_settings from = {.uploads = backup->source_files};
    const struct store_settings to = {.uploads = backup->files};
    backup->from = upload_storage_open(backup->arena, &from, NULL, error);
    backup->to = backup->from ? upload_storage_open(backup->arena, &to, NULL, error) : NULL;
    return backup->to != NULL;
}

static bool complete(const struct backup *backup, struct error *error)
{
    return file_sync(backup->partial, error) &&
           (rename(backup->partial, backup->database) == 0 ||
            FAIL_ON_FILE(error, "create", backup->database)) &&
           file_sync(backup->destination, error);
}

bool store_backup(const char *folder, const char *destination, struct error *error)
{
    struct arena *arena = arena_create(SIZE_MAX, NULL);
    if (!arena) {
        return FAIL_MEMORY(error);
    }
    struct backup backup = {.arena = arena,
                            .destination = destination,
                            .source = arena_printf(arena, "%s/" DATABASE_FILE, folder),
                            .partial =
                                arena_printf(arena, "%s/" DATABASE_FILE ".partial", destination),
                            .database = arena_printf(arena, "%s/" DATABASE_FILE, destination),
                            .shared_mark = arena_printf(arena, "%s/" SHARED_MARK_FILE, folder),
                            .source_files = arena_printf(arena, "%s/" DATASETS_FOLDER, folder),
                            .files = arena_printf(arena, "%s/" DATASETS_FOLDER, destination)};
    const bool has_paths = backup.source && backup.partial && backup.database &&
                           backup.shared_mark && backup.source_files && backup.files;
    const bool ok = (has_paths || FAIL_MEMORY(error)) && open_folders(&backup, error) &&
                    copy_state(&backup, error) && complete(&backup, error);
    arena_destroy(arena);
    return ok;
}
