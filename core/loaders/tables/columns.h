/* Turns the inputs' columns into the table's, and checks that each cell fits its role. */
#pragma once

#include "core/loaders/tables/join.h"

/* `rows` is NULL for the history, which has all of its input's rows. */
bool columns_make(const struct context *context, const struct config *options,
                  const struct bindings *bindings, const struct joined_rows *rows,
                  struct table *table, struct error *error);

bool columns_make_history(const struct context *context, const struct config *options,
                          const struct bindings *bindings, const struct table **history,
                          struct error *error);

/* Sets the dataset's slices and clusters. */
bool columns_make_groupings(const struct context *context, const struct config *options,
                            const struct bindings *bindings, const struct joined_rows *rows,
                            struct dataset *dataset, struct error *error);
