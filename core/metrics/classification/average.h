/* Averages one-against-the-rest class values into one number: binary, macro, micro or weighted. */
#pragma once

#include "core/metrics/classification/confusion.h"

enum class_average {
    AVERAGE_BINARY,
    AVERAGE_MACRO,
    AVERAGE_MICRO,
    AVERAGE_WEIGHTED
};

extern const struct option option_average;

/* The stated average, else binary for two classes and macro for more. Fails if it is binary and
 * the task is not. */
bool average_resolve(const struct class_task *task, enum class_average *average,
                     struct error *error);

/* Adds the average to the protocol, and warns if only a stray prediction made it macro. */
bool average_report(const struct scope *scope, const struct class_task *task,
                    enum class_average average, struct metric_output *output, struct error *error);

/* The macro or weighted mean of the output's classes, which are those of `confusion`. An undefined
 * class counts as 0, as in scikit-learn, and is warned of; if all are undefined, so is the mean. */
struct score average_classes(const struct scope *scope, const struct metric *metric,
                             const struct metric_output *output,
                             const struct confusion_counts *confusion, enum class_average average);
