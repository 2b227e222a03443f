/* Puts local file names back into a server's messages, which name uploads by their digests. */
#pragma once

#include "core/base/json.h"

/* Records in the object `names` that the ref `written` was uploaded as `sent`. False when memory is
 * short. */
bool local_names_add(json_t *names, const char *sent, const char *written);

/* A copy of `run`, in the arena, whose messages say "file:val.csv" where they had that file's
 * digest. NULL when memory is short. */
json_t *local_names_restore(struct arena *arena, const json_t *names, const json_t *run);
