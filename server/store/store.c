#include "server/store/state.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/runtime/files.h"

static bool create_folders(struct store *store, const char *folder, struct error *error)
{
    struct arena *arena = store->arena;
    store->database_path = arena_printf(arena, "%s/" DATABASE_FILE, folder);
    store->datasets_folder = arena_printf(arena, "%s/" DATASETS_FOLDER, folder);
    store->temporary_folder = arena_printf(arena, "%s/incoming", folder);
    if (!store->database_path || !store->datasets_folder || !store->temporary_folder) {
        return FAIL_MEMORY(error);
    }
    return folder_create(arena, store->datasets_folder, error) &&
           folder_create(arena, store->temporary_folder, error);
}

/* The lock dies with the process, however that ends. */
static bool lock_folder(struct store *store, const char *folder, struct error *error)
{
    store->lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (store->lock < 0) {
        return FAIL_ON_FILE(error, "open", folder);
    }
    if (flock(store->lock, LOCK_EX | LOCK_NB) == 0) {
        return true;
    }
    return errno == EWOULDBLOCK
               ? FAIL_AS(error, ERROR_SYSTEM, "%s is in use by another server", folder)
               : FAIL_ON_FILE(error, "lock", folder);
}

static bool empty_folder(const char *path, struct error *error)
{
    DIR *folder = opendir(path);
    if (!folder) {
        return FAIL_ON_FILE(error, "open", path);
    }
    for (const struct dirent *entry; (entry = readdir(folder));) {
        unlinkat(dirfd(folder), entry->d_name, 0);
    }
    closedir(folder);
    return true;
}

static bool open_writer(struct store *store, struct error *error)
{
    store->writer =
        connection_open(store->database_path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, error);
    if (!store->writer) {
        return FAIL_WITHIN(error, "%s", store->database_path);
    }
    struct db db = {.connection = store->writer, .error = error};
    store_check_version(&db);
    /* A request may hold signed URLs, so deleted rows are overwritten where that costs no extra
     * writes. */
    db_script(&db, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
                   "PRAGMA journal_size_limit = 33554432; PRAGMA wal_autocheckpoint = 4000;"
                   "PRAGMA cache_size = -4096; PRAGMA secure_delete = FAST");
    store_migrate(&db);
    const int64_t last_tick = db_number(&db,
                                        "SELECT max(at) FROM (SELECT max(changed_at) at FROM jobs"
                                        " UNION ALL SELECT max(changed_at) FROM deletions"
                                        " UNION ALL SELECT max(created_at) FROM datasets)",
                                        NULL);
    if (db.failed) {
        return FAIL_WITHIN(error, "%s", store->database_path);
    }
    store->writer->last_tick = last_tick;
    return true;
}

struct store *store_open(const char *folder, struct error *error)
{
    struct arena *arena = arena_create(SIZE_MAX, NULL);
    struct store *store = arena ? ARENA_NEW(arena, struct store, 1) : NULL;
    if (!store) {
        arena_destroy(arena);
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    *store = (struct store){.arena = arena,
                            .lock = -1,
                            .readers_mutex = PTHREAD_MUTEX_INITIALIZER,
                            .writes_mutex = PTHREAD_MUTEX_INITIALIZER,
                            .write_arrived = PTHREAD_COND_INITIALIZER,
                            .files_mutex = PTHREAD_MUTEX_INITIALIZER,
                            .is_writable = true};
    /* Counting its memory would put every connection's allocations behind one mutex. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    if (!create_folders(store, folder, error) || !lock_folder(store, folder, error) ||
        !empty_folder(store->temporary_folder, error) || !open_writer(store, error) ||
        !file_sync(folder, error) || !store_start_writing(store, error)) {
        store_close(store);
        return NULL;
    }
    return store;
}

void store_close(struct store *store)
{
    if (!store) {
        return;
    }
    store_stop_writing(store);
    while (store->idle_readers) {
        struct connection *reader = store->idle_readers;
        store->idle_readers = reader->next_idle;
        connection_close(reader);
    }
    connection_close(store->writer);
    if (store->lock >= 0) {
        close(store->lock);
    }
    arena_destroy(store->arena);
}

struct db store_begin_read(struct store *store, struct arena *arena, struct error *error)
{
    pthread_mutex_lock(&store->readers_mutex);
    struct connection *reader = store->idle_readers;
    if (reader) {
        store->idle_readers = reader->next_idle;
    }
    pthread_mutex_unlock(&store->readers_mutex);
    if (!reader) {
        reader = connection_open(store->database_path, SQLITE_OPEN_READONLY, error);
    }
    return (struct db){.connection = reader, .arena = arena, .error = error, .failed = !reader};
}

bool store_end_read(struct store *store, struct db *db)
{
    if (db->connection) {
        db_release(db);
        pthread_mutex_lock(&store->readers_mutex);
        db->connection->next_idle = store->idle_readers;
        store->idle_readers = db->connection;
        pthread_mutex_unlock(&store->readers_mutex);
    }
    return !db->failed;
}

void store_watch(struct store *store, void (*changed)(void *user_data, const char *id),
                 void *user_data)
{
    store->changed = changed;
    store->changed_user_data = user_data;
}

void store_announce(struct store *store, const char *id)
{
    if (store->changed) {
        store->changed(store->changed_user_data, id);
    }
}

const char *store_temporary_folder(const struct store *store)
{
    return store->temporary_folder;
}
