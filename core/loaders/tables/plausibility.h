/* Looks for the mistakes that leave every cell well formed: rows in another order, a totals row,
 * mixed time zones or currencies, and labels given as predictions. */
#pragma once

#include "core/loaders/tables/join.h"

/* Before the inputs are joined. */
bool plausibility_check_inputs(const struct context *context, const struct config *options,
                               const struct bindings *bindings, struct error *error);

/* Once the table is made. `clean` is the clean input's if the table is a variant's. */
bool plausibility_check_table(const struct context *context, const struct bindings *bindings,
                              const struct joined_rows *rows, const struct table *table,
                              const struct table *clean, struct error *error);
