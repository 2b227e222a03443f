/* Names for a model's runs, such as its champion. */
#pragma once

#include "server/store/store.h"

struct alias_name {
    const char *model;
    const char *alias;
};

/* `*run` is NULL if there is no such alias. */
bool store_find_alias(struct store *store, struct arena *arena, struct alias_name name,
                      const char **run, struct error *error);

/* The run must be a completed one of that model. */
bool store_set_alias(struct store *store, struct alias_name name, const char *run,
                     enum store_status *status, struct error *error);

bool store_delete_alias(struct store *store, struct alias_name name, enum store_status *status,
                        struct error *error);
