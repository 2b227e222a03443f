/* Where uploads' bytes live: a folder, or a prefix in S3. Each file is named by its SHA-256.
 * Private to this folder. Every function is safe from any thread. */
#pragma once

#include "core/base/context.h"
#include "server/store/store.h"

struct upload_storage;

/* `settings->uploads` must be set. The storage lives in the arena. NULL on failure. */
struct upload_storage *upload_storage_open(struct arena *arena,
                                           const struct store_settings *settings,
                                           const char *temporary_folder, struct error *error);

/* Makes the file at `path` durable in the storage, and takes it away from there. */
bool upload_storage_put(struct upload_storage *storage, const char *path, const char *digest,
                        struct error *error);

/* As store_open_dataset(). */
bool upload_storage_get(struct upload_storage *storage, const struct context *context,
                        const char *digest, bool always_checks, int *descriptor,
                        struct error *error);

/* A file that is not there is no error. */
bool upload_storage_remove(struct upload_storage *storage, const char *digest, struct error *error);

/* Copies one upload between two storages, checking its digest on the way. */
bool upload_storage_copy(struct upload_storage *from, struct upload_storage *to, const char *digest,
                         struct error *error);
