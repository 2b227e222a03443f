/* The inputs of the calibration metrics: each row's stated probability, and whether the predicted
 * event happened. */
#pragma once

#include "core/metrics/classification/scores.h"

extern const struct role role_confidence;

/* With two classes, the probability is that the row is positive. With more, it is that the
 * top-scoring or the predicted class is right. */
struct calibration_input {
    const double *confidences;
    const struct codes *labels;
    const struct codes *classes; /* the class that each probability is of; NULL: `positive` */
    size_t positive;
};

/* `allows_confidence`: a prediction with its confidence will do in place of scores. */
bool confidences_plan(struct column_plan *plan, const struct config *config, bool allows_confidence,
                      struct error *error);

bool confidences_get_task(const struct scope *scope, const struct config *config,
                          bool allows_confidence, struct class_task *task, struct error *error);

/* The result lives as long as the dataset, so its address can be part of a cache key. */
bool confidences_get(const struct scope *scope, const struct class_task *task,
                     const struct calibration_input **input, struct error *error);

/* 1 where the label is the class that the probability is of, else 0. */
void confidences_outcomes(const struct calibration_input *input, const struct row_block *block,
                          uint32_t *outcomes);

/* Adds to the protocol what the confidence is of. */
bool confidences_report(const struct class_task *task, struct metric_output *output,
                        struct error *error);
