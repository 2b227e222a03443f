/* Gives a table's class columns, sets and `score_` suffixes one list of classes. */
#pragma once

#include "core/loaders/tables/coded.h"

/* `columns` has one column for each bound role, with its role, name, suffix and places set. */
bool classes_fill(const struct context *context, const struct bindings *bindings,
                  enum letter_case letter_case, struct column *columns, struct table *table,
                  struct error *error);
