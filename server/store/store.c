/* Opening and closing a store, its connections for reading, and its watchers. */
#include "server/store/state.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/runtime/clock.h"
#include "server/runtime/files.h"
#include "server/runtime/log.h"
#include "server/store/driver.h"
#include "server/store/notifier.h"
#include "server/store/upload_storage.h"

static bool name_parts(struct store *store, struct error *error)
{
    struct arena *arena = store->arena;
    struct store_settings *settings = &store->settings;
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    store->server_name = arena_printf(arena, "%s/%d/%llx", host, getpid(), (long long)clock_now());
    store->driver = settings->database ? &postgres_driver : &sqlite_driver;
    store->target = settings->database ? settings->database
                                       : arena_printf(arena, "%s/" DATABASE_FILE, settings->folder);
    store->temporary_folder = arena_printf(arena, "%s/incoming", settings->folder);
    if (!settings->uploads) {
        settings->uploads = arena_printf(arena, "%s/" DATASETS_FOLDER, settings->folder);
    }
    return (store->server_name && store->target && store->temporary_folder && settings->uploads) ||
           FAIL_MEMORY(error);
}

/* The lock dies with the process, however that ends. */
bool state_folder_lock(const char *folder, int *descriptor, struct error *error)
{
    *descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*descriptor < 0) {
        return FAIL_ON_FILE(error, "open", folder);
    }
    if (flock(*descriptor, LOCK_EX | LOCK_NB) == 0) {
        return true;
    }
    return errno == EWOULDBLOCK
               ? FAIL_AS(error, ERROR_SYSTEM, "%s is in use by another server", folder)
               : FAIL_ON_FILE(error, "lock", folder);
}

static bool has_files(const char *path)
{
    DIR *folder = opendir(path);
    const struct dirent *entry = NULL;
    while (folder && (entry = readdir(folder)) && entry->d_type == DT_DIR) {
    }
    const bool found = entry != NULL;
    if (folder) {
        closedir(folder);
    }
    return found;
}

/* The temporary folder is made after the database, so it shows that there has been one. This check
 * comes before the database is opened, which would discard a write-ahead log that is left. */
static bool check_database_is_there(const struct store *store, struct error *error)
{
    struct stat status;
    if ((stat(store->target, &status) == 0 && status.st_size > 0) ||
        (access(store->temporary_folder, F_OK) != 0 && !has_files(store->settings.uploads))) {
        return true;
    }
    return FAIL_AS(error, ERROR_SYSTEM,
                   "%s is missing or empty, but this state folder has been used; restore it from a "
                   "backup, or name a new --state to start with no history",
                   store->target);
}

static bool open_writer(struct store *store, struct error *error)
{
    const bool is_shared = store_is_shared(store);
    if (!is_shared && !check_database_is_there(store, error)) {
        return false;
    }
    store->writer = store->driver->open(store->target, true, store->settings.lease, error);
    struct db db = {store->writer, store->arena, error, .failed = !store->writer};
    db_migrate(&db);
    if (!is_shared && !db.failed) {
        sqlite_start_writing(&db);
        /* The folder's lock proves that whoever claimed these is gone. */
        db_script(&db, "UPDATE queue SET lease_until = 0 WHERE owner IS NOT NULL;"
                       "UPDATE file_claims SET expires_at = 0 WHERE expires_at > 0");
    }
    return !db.failed || FAIL_WITHIN(error, "%s", is_shared ? "--database" : store->target);
}

static bool empty_temporary_folder(const struct store *store, struct error *error)
{
    DIR *folder = opendir(store->temporary_folder);
    if (!folder) {
        return FAIL_ON_FILE(error, "open", store->temporary_folder);
    }
    for (const struct dirent *entry; (entry = readdir(folder));) {
        unlinkat(dirfd(folder), entry->d_name, 0);
    }
    closedir(folder);
    return true;
}

/* A SQLite file that is left in the folder goes stale, and a backup of it must not succeed. */
static bool mark_folder(const struct store *store, struct error *error)
{
    if (!store_is_shared(store)) {
        unlinkat(store->folder_lock, SHARED_MARK_FILE, 0);
        return true;
    }
    int mark = openat(store->folder_lock, SHARED_MARK_FILE, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    return (mark >= 0 && close(mark) == 0) || FAIL_ON_FILE(error, "create", SHARED_MARK_FILE);
}

static bool open_parts(struct store *store, struct error *error)
{
    struct arena *arena = store->arena;
    const struct store_settings *settings = &store->settings;
    if (!name_parts(store, error) || !folder_create(arena, settings->folder, error) ||
        !state_folder_lock(settings->folder, &store->folder_lock, error) ||
        !open_writer(store, error) || !folder_create(arena, store->temporary_folder, error) ||
        !empty_temporary_folder(store, error) || !mark_folder(store, error)) {
        return false;
    }
    store->uploads = upload_storage_open(arena, settings, store->temporary_folder, error);
    if (!store->uploads || !file_sync(settings->folder, error)) {
        return false;
    }
    store->notifier = store_is_shared(store) ? notifier_start(store, error) : NULL;
    return (store->notifier || !store_is_shared(store)) && store_start_writing(store, error);
}

struct store *store_open(const struct store_settings *settings, struct error *error)
{
    struct arena *arena = arena_create(SIZE_MAX, NULL);
    struct store *store = arena ? ARENA_NEW(arena, struct store, 1) : NULL;
    if (!store) {
        arena_destroy(arena);
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    *store = (struct store){.arena = arena,
                            .settings = *settings,
                            .folder_lock = -1,
                            .readers_mutex = PTHREAD_MUTEX_INITIALIZER,
                            .reader_returned = PTHREAD_COND_INITIALIZER,
                            .writes_mutex = PTHREAD_MUTEX_INITIALIZER,
                            .write_arrived = PTHREAD_COND_INITIALIZER,
                            .watchers_lock = PTHREAD_RWLOCK_INITIALIZER,
                            .is_writable = true};
    sem_init(&store->run_readers, 0, 2);
    if (!open_parts(store, error)) {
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
    notifier_stop(store->notifier);
    while (store->idle_readers) {
        struct db_connection *reader = store->idle_readers;
        store->idle_readers = reader->next_idle;
        db_close(reader);
    }
    db_close(store->writer);
    if (store->folder_lock >= 0) {
        close(store->folder_lock);
    }
    arena_destroy(store->arena);
}

bool store_is_shared(const struct store *store)
{
    return store->settings.database != NULL;
}

/* Takes one of the places for readers. Gives an idle connection if there is one. */
static struct db_connection *borrow_reader(struct store *store)
{
    pthread_mutex_lock(&store->readers_mutex);
    while (store->borrowed_readers == store->driver->reader_limit) {
        pthread_cond_wait(&store->reader_returned, &store->readers_mutex);
    }
    store->borrowed_readers++;
    struct db_connection *reader = store->idle_readers;
    if (reader) {
        store->idle_readers = reader->next_idle;
    }
    pthread_mutex_unlock(&store->readers_mutex);
    return reader;
}

struct db store_begin_read(struct store *store, struct arena *arena, struct error *error)
{
    struct db_connection *reader = borrow_reader(store);
    if (!reader || !store->driver->is_usable(reader)) {
        db_close(reader);
        const bool may_connect = !atomic_load(&store->is_unreachable) ||
                                 FAIL_AS(error, ERROR_SYSTEM, "the database cannot be reached");
        reader = may_connect
                     ? store->driver->open(store->target, false, store->settings.lease, error)
                     : NULL;
    }
    return (struct db){.connection = reader, .arena = arena, .error = error, .failed = !reader};
}

bool store_end_read(struct store *store, struct db *db)
{
    struct db_connection *reader = db->connection;
    if (reader) {
        store->driver->release(db);
    }
    store_note_damage(store, db);
    pthread_mutex_lock(&store->readers_mutex);
    if (reader) {
        reader->next_idle = store->idle_readers;
        store->idle_readers = reader;
    }
    store->borrowed_readers--;
    pthread_mutex_unlock(&store->readers_mutex);
    pthread_cond_signal(&store->reader_returned);
    return !db->failed;
}

void store_note_damage(struct store *store, const struct db *db)
{
    if (db->found_damage && !atomic_exchange(&store->is_damaged, true)) {
        LOG(LOG_ERROR, "store_damaged", LOG_TEXT("error", db->error->message));
    }
}

bool store_is_writable(const struct store *store)
{
    return atomic_load(&store->is_writable) && !atomic_load(&store->is_damaged);
}

void store_watch(struct store *store, enum store_topic topic,
                 void (*notify)(void *user_data, const char *id), void *user_data)
{
    pthread_rwlock_wrlock(&store->watchers_lock);
    store->watchers[topic] = (struct store_watcher){notify, user_data};
    pthread_rwlock_unlock(&store->watchers_lock);
}

static void notify_watcher(struct store *store, enum store_topic topic, const char *id)
{
    pthread_rwlock_rdlock(&store->watchers_lock);
    const struct store_watcher *watcher = &store->watchers[topic];
    if (watcher->notify) {
        watcher->notify(watcher->user_data, id);
    }
    pthread_rwlock_unlock(&store->watchers_lock);
}

void store_notify_watchers(struct store *store, enum store_topic topic, const char *id)
{
    if (topic != TOPIC_JOB_CHANGED) {
        notify_watcher(store, topic, id);
    }
    notify_watcher(store, TOPIC_JOB_CHANGED, id);
}

void store_announce(struct store *store, enum store_topic topic, const char *id)
{
    store_notify_watchers(store, topic, id);
    if (store->notifier) {
        notifier_send(store->notifier, topic, id);
    }
}

const char *store_temporary_folder(const struct store *store)
{
    return store->temporary_folder;
}
