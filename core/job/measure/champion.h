/* Finds the champion's run, and describes its predictions so that they can be loaded again. */
#pragma once

#include "core/job/measure/evaluation.h"

/* Asks the host for the run that the job's `compare_to` names, and reads its results. */
bool champion_find(struct evaluation *evaluation, struct error *error);

/* Paired intervals and lists of samples need the champion's predictions themselves. */
bool champion_prediction_set(const struct evaluation *evaluation, struct prediction_set *set,
                             struct error *error);
