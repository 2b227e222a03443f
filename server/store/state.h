/* The inside of a store, and how its functions read and write. Private to this folder. */
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "server/store/db.h"

#define DATABASE_FILE "assay.db"
/* An empty file in a state folder that was last served with --database. */
#define SHARED_MARK_FILE "served-from-postgres"
#define DATASETS_FOLDER "datasets"

struct store_watcher {
    void (*notify)(void *user_data, const char *id);
    void *user_data;
};

struct store {
    struct arena *arena;
    struct store_settings settings;
    const struct db_driver *driver;
    const char *target;      /* the database's path or URI */
    const char *server_name; /* the owner of the jobs that this process claims */
    const char *temporary_folder;
    int folder_lock; /* a descriptor of the state folder, locked while the store is open */
    struct upload_storage *uploads;
    struct notifier *notifier;       /* NULL unless the database is shared */
    const char *const *destinations; /* of the outbox; ends with NULL */
    atomic_bool is_writable;
    atomic_bool is_damaged;
    atomic_bool is_unreachable; /* the writer cannot connect, so readers need not try */

    pthread_mutex_t readers_mutex; /* guards the three that follow */
    pthread_cond_t reader_returned;
    struct db_connection *idle_readers;
    size_t borrowed_readers;

    sem_t run_readers; /* few at once, since the database's copy of a run is in no budget */

    pthread_t writing_thread;
    struct db_connection *writer; /* that thread's alone; NULL while it cannot connect */
    pthread_mutex_t writes_mutex; /* guards the three that follow */
    pthread_cond_t write_arrived;
    struct pending_write *waiting; /* the next batch, newest first */
    bool is_writing;

    pthread_rwlock_t watchers_lock;
    struct store_watcher watchers[TOPIC_COUNT];
};

/* Borrows a connection for reading, until store_end_read() says whether all went well. A thread
 * must not borrow two at once. */
struct db store_begin_read(struct store *store, struct arena *arena, struct error *error);
bool store_end_read(struct store *store, struct db *db);

typedef void (*write_function)(struct db *db, void *data);

/* Runs `apply` in a transaction, on the writing thread, while no other write is in progress on any
 * server. So what it checks still holds when it commits. It may be run again after a rollback, and
 * must set each of its outputs every time. `arena` may be NULL if it reads no text. */
bool store_write(struct store *store, struct arena *arena, write_function apply, void *data,
                 struct error *error);

/* The same for the writes that every job makes. They run beside each other on several servers,
 * though never beside a store_write(). `apply` must be harmless to repeat after a commit. */
bool store_write_concurrent(struct store *store, struct arena *arena, write_function apply,
                            void *data, struct error *error);

/* A concurrent write that a power cut may undo. */
bool store_write_unsynced(struct store *store, struct arena *arena, write_function apply,
                          void *data, struct error *error);

/* A concurrent write of one statement. `count` (or NULL) takes the number of rows changed. */
bool store_run(struct store *store, const char *sql, const struct db_value *values, int *count,
               struct error *error);

/* Tells the watchers on every server of a committed change. */
void store_announce(struct store *store, enum store_topic topic, const char *id);

/* Tells only this server's watchers. Every topic implies TOPIC_JOB_CHANGED. */
void store_notify_watchers(struct store *store, enum store_topic topic, const char *id);

/* Takes the store out of service if the use found damage. */
void store_note_damage(struct store *store, const struct db *db);

/* Gives a descriptor (or -1) whose lock keeps other servers out until it is closed. */
bool state_folder_lock(const char *folder, int *descriptor, struct error *error);

bool store_start_writing(struct store *store, struct error *error);
void store_stop_writing(struct store *store);
