/* Parses one flag's value, and names its environment variable. Private to this folder. */
#pragma once

#include "server/cli/flags.h"

struct flag_variable {
    char name[64];
};

struct flag_variable flag_variable(const struct flag *flag);

/* Such as "SIZE"; empty for a switch. */
const char *flag_value_name(const struct flag *flag);

/* Stores `value` in the flag's destination. A list gains one item. */
bool flag_store(struct arena *arena, const struct flag *flag, const char *value, void *settings,
                struct error *error);
