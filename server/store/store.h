/* Everything that the server remembers, in SQLite or PostgreSQL. This folder holds every line of
 * SQL, and no caller sees a connection or a transaction.
 *
 * Every function is safe from any thread, and one that writes returns once the change is durable.
 * False means that the store failed. A change that it declines comes back as an enum store_status.
 * What is read lives in the caller's arena. */
#pragma once

#include <stdint.h>

#include "core/base/error.h"
#include "core/base/text.h"

struct store;

enum store_status {
    STORE_OK,
    STORE_NO_JOB,
    STORE_NO_DATASET,
    STORE_NO_MODEL,
    STORE_NO_ALIAS,
    STORE_NO_POLICY,
    STORE_NOT_ENDED,
    STORE_ALREADY_ENDED,
    STORE_ALIASED,
    STORE_PROMOTED,
    STORE_ALREADY_WAIVED,
    STORE_DATASET_IN_USE,
    STORE_DATASET_ALIASED,
    STORE_DATASET_PROMOTED,
    STORE_DATASET_PINNED,
    STORE_DATASET_GONE,
    STORE_POLICY_CHANGED,
    STORE_POLICY_OVERLAPS,
    STORE_QUEUE_FULL,
    STORE_KEY_REUSED
};

/* A stretch of a list that runs from the newest item to the oldest. */
struct page {
    int64_t before; /* only items with a lower sequence number */
    size_t limit;
};

/* The models that a token may see. Functions take a pointer to one, where NULL means all jobs. */
struct model_scope {
    const char *const *patterns; /* names, or prefixes that end in * */
    size_t count;
};

struct store_settings {
    const char *folder;   /* the state folder */
    const char *database; /* a PostgreSQL URI, or NULL for SQLite in the state folder */
    const char *uploads;  /* a folder or an s3:// prefix, or NULL for the state folder */
    int64_t cache_size;   /* bytes of uploads from S3 that are kept on disk */
    int64_t lease;        /* how long a silent server keeps its jobs and deliveries */
};

/* Creates the folder if need be, and brings the database up to date. Refuses a folder that another
 * server holds, and a database that a newer version wrote. NULL on failure. */
struct store *store_open(const struct store_settings *settings, struct error *error);

/* Accepts NULL. */
void store_close(struct store *store);

/* True if other servers may use the database too. Every call then waits for the network. */
bool store_is_shared(const struct store *store);

enum store_topic {
    TOPIC_JOB_CHANGED, /* a job was added, changed or deleted */
    TOPIC_JOB_QUEUED,  /* a job can be claimed */
    TOPIC_JOB_ENDED,   /* a job has its run */
    TOPIC_COUNT
};

/* Sets the one function that is told of a topic, whichever server made the change. `id` is NULL if
 * any number of jobs may be concerned. Passing no function waits for a call in progress. */
void store_watch(struct store *store, enum store_topic topic,
                 void (*notify)(void *user_data, const char *id), void *user_data);

/* For files on their way in. It is in the state folder, and is emptied at each start. */
const char *store_temporary_folder(const struct store *store);

/* False from a failed write until the next good one, and for good once damage has been found. */
bool store_is_writable(const struct store *store);

/* Checks that the database is still there, so that an idle server notices a failure or a recovery.
 */
bool store_probe(struct store *store, struct error *error);

/* Copies a state folder, which a server may be using, to a new one. */
bool store_backup(const char *folder, const char *destination, struct error *error);
