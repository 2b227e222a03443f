/* All that the server remembers. This folder holds every line of SQL, and no caller sees a
 * connection or a transaction, so another database can stand behind the same headers.
 *
 * Every function is safe from any thread, and one that writes returns once the change is durable.
 * False means that the store failed; a change that it declines comes back as a refusal. What is
 * read lives in the caller's arena. */
#pragma once

#include <stdint.h>

#include "core/base/error.h"
#include "core/base/text.h"

struct store;

enum refusal {
    REFUSAL_NONE,
    REFUSAL_NO_JOB,
    REFUSAL_NO_DATASET,
    REFUSAL_NO_ALIAS,
    REFUSAL_NOT_ENDED,
    REFUSAL_ALREADY_ENDED,
    REFUSAL_ALIASED,
    REFUSAL_UNFIT_FOR_ALIAS,
    REFUSAL_DATASET_IN_USE,
    REFUSAL_DATASET_GONE,
    REFUSAL_QUEUE_FULL,
    REFUSAL_KEY_REUSED
};

/* A stretch of a list that runs from the newest to the oldest. */
struct page {
    int64_t before; /* only items created before this */
    size_t limit;
};

/* Creates the folder if need be, and brings its database up to date. Refuses one that another
 * server holds or a newer version wrote. NULL on failure. */
struct store *store_open(const char *folder, struct error *error);

/* Accepts NULL. */
void store_close(struct store *store);

/* `changed` is called, on the thread that wrote, after a job is added, changed or deleted. `id` is
 * NULL for several at once. Set it before other threads write. */
void store_watch(struct store *store, void (*changed)(void *user_data, const char *id),
                 void *user_data);

/* For files on their way in. It is on the store's file system, and emptied at each start. */
const char *store_temporary_folder(const struct store *store);

/* False from a failed write until the next good one. */
bool store_is_writable(const struct store *store);

/* Tries a write that changes nothing, so that an idle store notices its recovery. */
bool store_probe(struct store *store, struct error *error);

/* Copies a state folder, which a server may be using, to a new one. */
bool store_backup(const char *folder, const char *destination, struct error *error);
