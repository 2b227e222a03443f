/* A backup is a state folder: one snapshot of the database, and the uploads that it lists. The
 * database gets its name last, so an interrupted backup cannot be taken for a whole one. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/runtime/files.h"
#include "server/store/state.h"

struct backup {
    struct arena *arena;
    const char *folder;
    const char *destination;
    const char *source;   /* the live database */
    const char *partial;  /* its copy, while the backup is under way */
    const char *database; /* its copy, at the end */
    const char *datasets;
};

static bool copy_database(const struct backup *backup, struct error *error)
{
    if (access(backup->source, R_OK) != 0) {
        return FAIL_ON_FILE(error, "read", backup->source);
    }
    if (access(backup->database, F_OK) == 0) {
        return FAIL(error, "%s already holds a database; name a new folder", backup->destination);
    }
    if (!folder_create(backup->arena, backup->datasets, error)) {
        return false;
    }
    unlink(backup->partial);
    struct connection *connection = connection_open(backup->source, SQLITE_OPEN_READWRITE, error);
    struct db db = {.connection = connection, .error = error, .failed = !connection};
    store_check_version(&db);
    db_run(&db, "VACUUM INTO ?", WITH(db_string(backup->partial)));
    connection_close(connection);
    return !db.failed;
}

static bool copy_bytes(int source, const char *path, struct error *error)
{
    const int copy = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (copy < 0) {
        return FAIL_ON_FILE(error, "create", path);
    }
    ssize_t count;
    do {
        count = sendfile(copy, source, NULL, 1 << 30);
    } while (count > 0);
    const bool ok = (count == 0 && fsync(copy) == 0) || FAIL_ON_FILE(error, "write", path);
    close(copy);
    return ok;
}

static bool copy_dataset(const struct backup *backup, struct db *db, const char *digest)
{
    const char *from = arena_printf(db->arena, "%s/" DATASETS_FOLDER "/%s", backup->folder, digest);
    const char *to = arena_printf(db->arena, "%s/%s", backup->datasets, digest);
    if (!from || !to) {
        return FAIL_MEMORY(db->error);
    }
    const int source = open(from, O_RDONLY | O_CLOEXEC);
    if (source < 0 && errno == ENOENT) {
        /* It was deleted after the snapshot, so the backup follows suit. */
        db_run(db, "DELETE FROM datasets WHERE digest = ?", WITH(db_string(digest)));
        return !db->failed;
    }
    if (source < 0) {
        return FAIL_ON_FILE(db->error, "read", from);
    }
    const bool ok = copy_bytes(source, to, db->error);
    close(source);
    return ok;
}

static bool copy_datasets(const struct backup *backup, struct error *error)
{
    struct connection *connection = connection_open(backup->partial, SQLITE_OPEN_READWRITE, error);
    struct db db = {connection, backup->arena, error, .failed = !connection};
    bool ok = true;
    for (const char *digest = ""; ok && digest;) {
        sqlite3_stmt *row = db_row(&db, "SELECT min(digest) FROM datasets WHERE digest > ?",
                                   WITH(db_string(digest)));
        digest = db_column(&db, row, 0).data;
        sqlite3_reset(row);
        ok = !db.failed && (!digest || copy_dataset(backup, &db, digest));
    }
    connection_close(connection);
    return ok;
}

static bool complete(const struct backup *backup, struct error *error)
{
    return file_sync(backup->datasets, error) && file_sync(backup->partial, error) &&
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
    const struct backup backup = {
        .arena = arena,
        .folder = folder,
        .destination = destination,
        .source = arena_printf(arena, "%s/" DATABASE_FILE, folder),
        .partial = arena_printf(arena, "%s/" DATABASE_FILE ".partial", destination),
        .database = arena_printf(arena, "%s/" DATABASE_FILE, destination),
        .datasets = arena_printf(arena, "%s/" DATASETS_FOLDER, destination)};
    const bool has_paths = backup.source && backup.partial && backup.database && backup.datasets;
    const bool ok = (has_paths || FAIL_MEMORY(error)) && copy_database(&backup, error) &&
                    copy_datasets(&backup, error) && complete(&backup, error);
    arena_destroy(arena);
    return ok;
}
