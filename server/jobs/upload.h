/* Receives an upload into a temporary file, hashing it as it comes, and looks up refs to uploads.
 */
#pragma once

#include "core/base/context.h"
#include "server/store/datasets.h"

struct upload;

/* Unless it is kept, its file goes when the arena does. NULL on failure. */
struct upload *upload_start(struct store *store, struct arena *arena, struct error *error);

bool upload_write(struct upload *upload, struct text bytes, struct error *error);

/* `name` may be NULL. Call it once. */
bool upload_keep(struct upload *upload, struct upload_owner owner, const char *name,
                 struct dataset_record *dataset, struct error *error);

/* Keeps a finished file from the store's temporary folder, as the given job's, and gives its ref.
 * `path` is still the caller's to remove, so a call that fails can be repeated. */
bool upload_adopt(struct store *store, const struct context *context, const char *path,
                  const char *job, const char **ref, struct error *error);

/* `ref` is sha256:HEX or dataset:NAME, or either without its scheme. `hex` may come to hold the
 * key's digest. */
struct dataset_key upload_key(struct upload_owner owner, const char *ref,
                              char hex[DIGEST_HEX_SIZE]);

bool upload_find(struct store *store, struct arena *arena, struct upload_owner owner,
                 const char *ref, struct dataset_record *dataset, struct error *error);
