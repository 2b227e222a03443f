/* Rows' ids. A key is one word: a plain whole number in itself, or else the address of its text.
 * Either way it compares and hashes as its text, so 007 is not 7, and every format agrees. */
#pragma once

#include "core/loaders/tables/input.h"

#define ROW_NONE UINT32_MAX

/* Gives each cell's hash, and unless `keys` is NULL its key. False when memory is short. */
bool keys_encode(struct arena *arena, const struct cells *cells, size_t count, uint32_t *hashes,
                 uint64_t *keys);

/* The ids of these rows as text; with no column, the rows' numbers. NULL when memory is short. */
const struct text *keys_to_texts(struct arena *arena, const struct input_column *column,
                                 const uint32_t *rows, size_t count);

/* A key column whose ids are the rows' numbers from 0. NULL when memory is short. */
const struct input_column *keys_of_row_numbers(struct arena *arena, size_t count);

/* Makes one key column of several columns of names. Times in them become instants. */
bool keys_combine(const struct context *context, struct table_input *input,
                  struct input_column *const *parts, size_t count,
                  const struct input_column **combined, struct error *error);

struct keyed_input {
    const struct table_input *input;
    const struct input_column *keys;
};

/* Gives the row of the predictions for each row of the truth, or ROW_NONE; or NULL if each is its
 * own. An empty or repeated id, or a prediction without truth, is an error, except that with
 * `trusts_order` two equal lists of ids are taken as they stand. */
bool keys_join(const struct context *context, struct keyed_input truth,
               struct keyed_input predictions, bool trusts_order, const uint32_t **rows,
               struct error *error);

/* Groups the input's rows by id, if any id repeats; else leaves `groups` NULL. */
bool keys_group_repeats(const struct context *context, struct keyed_input side,
                        struct grouping *grouping, struct error *error);
