/* Describes a result in JSON: the settings in its protocol, and the cells of its worst rows. */
#pragma once

#include "core/metrics/metric.h"
#include "core/metrics/tabular/rows.h"

/* Adds a resolved setting to the output's protocol, if it has one. `value` is evaluated only then,
 * and its reference is taken. */
#define ADD_TO_PROTOCOL(output, key, value, error)                                                 \
    (!(output)->protocol || json_object_set_new((output)->protocol, (key), (value)) == 0 ||        \
     FAIL_MEMORY(error))

/* An object of the row's cells, under their roles' names, for those of `roles` that were read. */
bool describe_row(const struct scope *scope, const struct role *const *roles, size_t row,
                  json_t **facts, struct error *error);

/* The code of the one class that an explainer was asked about, or CLASS_NONE for all classes. */
static inline uint32_t explained_class_code(const struct scope *scope)
{
    return scope->explained_class.data
               ? table_find_class(scope_table(scope), scope->explained_class)
               : CLASS_NONE;
}

/* Adds one more fact, taking its reference. On failure the facts are released. */
bool describe_add(json_t **facts, const char *key, json_t *value, struct error *error);

/* For a value in which each class or group of the column counts alike: warns if a sample or weights
 * of 0 removed one. */
void warn_of_removed_names(const struct scope *scope, const struct column *column);
