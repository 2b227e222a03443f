/* Looks for cells and rows that were copied: labels given as predictions, and a file appended to
 * itself. */
#pragma once

#include "core/base/context.h"
#include "core/data/dataset.h"
#include "core/data/table.h"

/* Whether texts or sets equal their labels in more rows than a real model gets right in a row. */
bool copies_texts_or_sets(const struct column *label, const struct column *output, size_t count);

/* Whether a variant has every class right, where the clean input has dozens wrong. */
bool copies_classes_in_variant(const struct table *table, const struct column *label,
                               const struct column *output, const struct table *clean);

/* For a dataset whose clusters are its repeated ids. */
bool copies_warn_of_repeated_rows(const struct context *context, const struct dataset *dataset,
                                  const char *input, struct error *error);
