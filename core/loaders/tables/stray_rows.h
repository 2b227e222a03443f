/* Looks for rows that are not what they were read as: sums among the data, blank lines that stand
 * for empty cells, and a history that is out of order or too long. */
#pragma once

#include "core/loaders/tables/join.h"

void stray_rows_check(const struct context *context, const struct bindings *bindings,
                      const struct table *table);
