/* The rows that cost a ranking most. */
#pragma once

#include "core/metrics/classification/problem.h"

/* Over the rows of a whole dataset: the share of the other side's rows that are on
 * the wrong side of each row's score, with ties counting half. */
bool misranked_shares(const struct rows *rows, const struct problem *problem,
                      const struct column *scores, double *losses, struct error *error);

/* Those shares for two classes; for more, how far the label's score is below the top one. */
extern const struct explainer misranked_explainer;
