/* The folder in which a local run keeps a model's predictions. Each file is named by its SHA-256,
 * so a job names it with the same sha256: ref as it would on a server. */
#pragma once

#include "server/commands/run/state.h"

/* Moves in the file at `path`, which is on the folder's file system. */
bool saved_predictions_add(const char *folder, const struct context *context, const char *path,
                           const char **ref, struct error *error);

/* Opens a sha256: ref, after checking that the file still has that digest. */
bool saved_predictions_open(const char *folder, const struct context *context, const char *ref,
                            int *descriptor, struct error *error);

/* If the run called a model, saves beside the predictions a job that scores them without it, and
 * makes the command for that the state's hint. */
bool saved_predictions_write_job(struct run_state *state, struct error *error);
