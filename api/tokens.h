/* The token file: parsing it, finding the identity of a token, and reloading it when it changes. */
#pragma once

#include "server/jobs/identity.h"

struct tokens;

/* It lives in the arena. NULL on failure; errors never quote the file. */
struct tokens *tokens_load(struct arena *arena, const char *path, struct error *error);

/* `*identity` is NULL for an unknown token. Otherwise it stays valid as long as `arena`, even if
 * the file is reloaded. False when memory is short. */
bool tokens_find(struct tokens *tokens, struct arena *arena, struct text secret,
                 const struct identity **identity);

/* How many times the tokens have been replaced. */
unsigned tokens_generation(const struct tokens *tokens);

/* Reads the file again. If it is not valid, that is logged and the old tokens stay. */
void tokens_reload(struct tokens *tokens);
