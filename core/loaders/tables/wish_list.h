/* The column names that a job might look for, known before any input is opened. */
#pragma once

#include "core/loaders/loader.h"

/* NULL when memory is short. */
struct wish_list *wish_list_make(struct arena *arena, const struct load_request *request);

/* Serves as the `knows` of rows. */
bool wish_list_has(const void *list, struct text name);
