/* The inside of a store. Private to this folder. */
#pragma once

#include <pthread.h>

#include "server/store/db.h"

#define DATABASE_FILE "assay.db"
#define DATASETS_FOLDER "datasets"

struct write;

enum syncing {
    SYNCING_UNKNOWN,
    SYNCING_ON,
    SYNCING_OFF
};

struct store {
    struct arena *arena;
    const char *database_path;
    const char *datasets_folder;
    const char *temporary_folder;
    int lock; /* a descriptor of the state folder, locked while the store is open */

    pthread_mutex_t readers_mutex;
    struct connection *idle_readers;

    pthread_t writing_thread;
    struct connection *writer; /* these two are that thread's alone */
    enum syncing syncing;
    atomic_bool is_writable;
    pthread_mutex_t writes_mutex; /* guards the three that follow */
    pthread_cond_t write_arrived;
    struct write *waiting; /* the next batch, newest first */
    bool is_writing;

    pthread_mutex_t files_mutex; /* keeps a dataset's file and its rows in step */

    const char *const *destinations; /* of the outbox; ends with NULL */
    void (*changed)(void *user_data, const char *id);
    void *changed_user_data;
};

/* Borrows a connection for reading, until store_end_read() says whether all went well. */
struct db store_begin_read(struct store *store, struct arena *arena, struct error *error);
bool store_end_read(struct store *store, struct db *db);

bool store_start_writing(struct store *store, struct error *error);
void store_stop_writing(struct store *store);

/* Runs `apply` in a transaction, on the writing thread. It may be run again after a rollback,
 * so it sets each of its outputs every time. `arena` may be NULL if it reads no text. */
bool store_write(struct store *store, struct arena *arena, void (*apply)(struct db *db, void *data),
                 void *data, struct error *error);

/* The same for a change that must outlive the process, but that a power cut may undo. */
bool store_write_unsynced(struct store *store, struct arena *arena,
                          void (*apply)(struct db *db, void *data), void *data,
                          struct error *error);

/* store_write() of one statement. `count` (or NULL) takes the number of rows changed. */
bool store_run(struct store *store, const char *sql, const struct db_value *values, int *count,
               struct error *error);

void store_announce(struct store *store, const char *id);

/* Applies the migrations that the database lacks. */
void store_migrate(struct db *db);

/* Fails unless the database is Assay's, and no newer than this program. Gives its version. */
size_t store_check_version(struct db *db);
