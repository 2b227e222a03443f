/* Dictionary encoding of a column on several threads. Each thread numbers the names that it sees,
 * and its numbers become the column's when it appends its rows. */
#pragma once

#include "core/loaders/tables/input.h"

struct thread_dictionary;

/* NULL when memory is short. */
struct thread_dictionary *dictionary_create(struct arena *arena);

/* False when memory is short. */
bool dictionary_encode(struct thread_dictionary *dictionary, const struct cells *cells,
                       size_t count, uint32_t *codes);

/* Writes the thread's codes as the column's rows from `first` on. */
bool dictionary_append(struct thread_dictionary *dictionary, const uint32_t *codes, size_t count,
                       struct input_column *column, size_t first, struct error *error);
