/* The model's scores, read as a ranking of classes or as probabilities. Everything here is worked
 * out once for a dataset. */
#pragma once

#include "core/metrics/classification/task.h"

/* The score_ columns, and the largest in each row (the leftmost, if tied). */
struct class_scores {
    const struct column *columns;
    size_t count;
    const struct column *label;      /* NULL if labels are not read */
    const uint32_t *column_of_class; /* by code; CLASS_NONE where there is none */
    struct codes top_classes;
    const double *top_scores;
};

/* The task must read score_ columns. Fails if a label has none of its own. */
bool class_scores_get(const struct scope *scope, const struct class_task *task,
                      const struct class_scores **scores, struct error *error);

/* The column of each row's label, and the score in it. */
void class_scores_of_labels(const struct class_scores *scores, const struct row_block *block,
                            uint32_t *columns, double *values);

/* The score_ columns as probabilities. */
struct class_probabilities {
    const struct class_scores *scores;
    const double *divisors; /* the softmax's, for each row; NULL unless the scores are logits */
};

bool class_probabilities_get(const struct scope *scope, const struct class_task *task,
                             const struct class_probabilities **probabilities, struct error *error);

/* Turns one score of each of the block's rows into its probability. `scores` may be `buffer`. */
const double *class_probabilities_of(const struct class_probabilities *probabilities,
                                     const struct row_block *block, const double *scores,
                                     double *buffer);

/* The column that holds the positive class's score: `score`, or one of two score_ columns. */
bool scores_of_positive(const struct scope *scope, const struct class_task *task,
                        const struct column **column, struct error *error);

/* A column as probabilities: through a sigmoid if it holds logits, else checked to be in [0, 1]. */
bool scores_as_probabilities(const struct scope *scope, const struct class_task *task,
                             const struct column *column, const double **probabilities,
                             struct error *error);
