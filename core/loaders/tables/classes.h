/* Decides which of a column's spellings are one class or one group, and numbers them in order. */
#pragma once

#include "core/loaders/tables/binding.h"

enum number_spelling {
    SPELLING_UNSTATED = -1,
    SPELLING_IGNORE,
    SPELLING_DISTINCT
};
extern const struct option number_spelling_option;

/* table_class_of(), except that a number keeps its own spelling if the dataset says so. */
struct table_class class_of_spelling(struct text text, char point, enum number_spelling rule,
                                     struct number_text *digits);

/* Gives the class columns, sets and `score_` suffixes one list of classes. `columns` has one column
 * for each of the bindings, with its role, name, suffix and places set. */
bool classes_fill(const struct context *context, const struct config *options,
                  const struct binding_list *bindings, struct column *columns, struct table *table,
                  struct error *error);

/* Fills a COLUMN_GROUP column, whose places are set. */
bool groups_fill(const struct context *context, const struct config *options,
                 const struct binding *binding, size_t row_count, struct column *column,
                 struct error *error);

/* The groups of all the input's rows, in which an empty cell is a group too. Without options, every
 * spelling is a group of its own. */
bool groups_of_input(const struct context *context, const struct config *options,
                     const struct binding *binding, struct grouping *grouping, struct error *error);
