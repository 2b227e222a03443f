/* What table metrics say beside their numbers: protocol entries, a row's facts, charts. */
#pragma once

#include "core/metrics/metric.h"
#include "core/metrics/tabular/rows.h"

/* Adds a resolved setting to the outcome's protocol, if it has one. `value` is evaluated only then,
 * and its reference is taken. */
#define NOTE_SETTING(output, key, value, error)                                                    \
    (!(output)->protocol || json_object_set_new((output)->protocol, (key), (value)) == 0 ||        \
     FAIL_MEMORY(error))

/* An object of the row's cells, under their roles' names, for those of `roles` that were read. */
bool notes_of_row(const struct scope *scope, const struct role *const *roles, size_t row,
                  json_t **facts, struct error *error);

/* Adds one more fact, taking its reference. On failure the facts are released. */
bool notes_add(json_t **facts, const char *key, json_t *value, struct error *error);

/* Hands over a chart that was `filled`, and releases one that was not. */
bool notes_finish_chart(json_t *built, bool filled, json_t **chart, struct error *error);
