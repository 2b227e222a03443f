/* Explains a low ROC AUC or PR AUC: finds the rows that are ranked most wrongly. */
#pragma once

#include "core/metrics/classification/task.h"

/* Over the rows of a whole dataset: the share of the other side's rows that are on
 * the wrong side of each row's score, with ties counting half. */
bool misranked_shares(const struct weighted_rows *rows, const struct class_task *task,
                      const struct column *scores, double *losses, struct error *error);

/* Those shares for two classes; for more, how far the label's score is below the top one. */
extern const struct explainer misranked_explainer;
