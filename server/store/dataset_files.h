/* Keeps uploads' files in step with their rows. Private to this folder. */
#pragma once

#include "server/store/state.h"

/* Stores the file at `path` under its digest, and then runs `add_rows` as a store_write(). */
bool dataset_file_add(struct store *store, const char *path, const char *digest,
                      write_function add_rows, void *data, struct error *error);

/* Call it in the transaction that deletes a row with this digest. */
void dataset_file_release(struct db *db, const char *digest);

/* Removes a released file, unless a row still has its digest. A failure is made good later. */
bool dataset_file_remove(struct store *store, const char *digest, struct error *error);
