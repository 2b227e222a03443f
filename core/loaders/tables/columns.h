/* Turns the inputs' fields into the table's columns, holding each cell to its role. */
#pragma once

#include "core/loaders/tables/pairing.h"

bool columns_make(const struct context *context, const struct config *options,
                  const struct bindings *bindings, const struct pairing *pairing,
                  struct table *table, struct error *error);

bool columns_make_slices(const struct context *context, const struct load_request *request,
                         const struct bindings *bindings, const struct pairing *pairing,
                         const struct grouping **slices, struct error *error);
