/* What calibration compares for each row: a stated probability, and whether the thing that it was
 * stated of came true. */
#pragma once

#include "core/metrics/classification/scores.h"

extern const struct role role_confidence;

/* With two classes, the claim is that the row is positive. With more, it is that the top-scoring
 * or the predicted class is right. */
struct forecast {
    const double *confidences;
    const struct codes *labels;
    const struct codes *claims; /* NULL: every claim is `positive` */
    size_t positive;
};

/* `allows_confidence`: a prediction with its confidence will do in place of scores. */
bool forecast_plan(struct column_plan *plan, bool allows_confidence, struct error *error);

bool forecast_get_problem(const struct scope *scope, const struct config *config,
                          bool allows_confidence, struct problem *problem, struct error *error);

/* The forecast lives as long as the dataset, at an address that stands for it in keys. */
bool forecast_get(const struct scope *scope, const struct problem *problem,
                  const struct forecast **forecast, struct error *error);

/* 1 where the claim came true, else 0. */
void forecast_outcomes(const struct forecast *forecast, const struct block *block,
                       uint32_t *outcomes);

/* Adds to the protocol what the confidence is of. */
bool forecast_note(const struct problem *problem, struct metric_output *output,
                   struct error *error);
