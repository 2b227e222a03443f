/* Loads one prediction set and computes its values. */
#pragma once

#include "core/job/measure/evaluation.h"

/* How much measuring the set counts towards the job's progress. */
double prediction_set_weight(const struct job *job, const struct prediction_set *set);

/* `clean` is NULL if the set itself is clean, and an error in it then ends the job. Any other set
 * that cannot be read is left `missing`, with null values and the reason. */
bool prediction_set_measure(struct evaluation *evaluation, struct prediction_set *set,
                            const struct prediction_set *clean, struct error *error);

/* Frees its data and scopes. Its values stay. */
void prediction_set_free(struct prediction_set *set);
