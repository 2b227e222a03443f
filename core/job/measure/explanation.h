/* What a run shows beyond its numbers: details to plot, the worst samples, and those that a variant
 * broke. Both are gathered while a branch's shared work is at hand. */
#pragma once

#include "core/job/measure/evaluation.h"

bool explanation_add_details(const struct evaluation *evaluation, const struct subject *subject,
                             const struct scope *whole, struct error *error);

bool explanation_add_samples(const struct evaluation *evaluation, const struct subject *subject,
                             size_t branch, const struct scope *whole, struct error *error);

/* The unit's id, or its number from 0 if it has none. */
json_t *unit_id_to_json(const struct dataset *dataset, size_t unit);
