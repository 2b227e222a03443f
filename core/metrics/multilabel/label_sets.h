/* Compares each row's predicted set of labels with its true set. */
#pragma once

#include "core/metrics/classification/confusion.h"
#include "core/metrics/tabular/row_function.h"

extern const struct role role_true_labels;
extern const struct role role_predicted_labels;

/* For the whole table. The flags run parallel to each column's `members`. */
struct set_matches {
    const struct column *truth, *predictions;
    const bool *is_found;       /* a true label that the row also predicts */
    const bool *is_correct;     /* a predicted label that the row really has */
    size_t true_label_count;    /* distinct labels in the truth */
    size_t unknown_label_count; /* distinct labels that only the predictions have */
};

bool label_sets_match(const struct scope *scope, const struct set_matches **matches,
                      struct error *error);

/* A row's missed labels plus its wrongly predicted ones. Only the class `only` counts, unless that
 * is CLASS_NONE. */
struct row_function label_sets_mistakes(const struct set_matches *matches, uint32_t only);

/* The counts of each label that the scope's rows have or predict. `total` is the rows' weight. */
bool label_sets_count(const struct scope *scope, const struct confusion_counts **confusion,
                      struct error *error);
