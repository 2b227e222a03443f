/* The errors of point forecasts, as measures. */
#pragma once

#include "core/metrics/tabular/measure.h"

enum error_form {
    ABSOLUTE_ERROR,
    SQUARED_ERROR,
    PERCENTAGE_ERROR,
    SYMMETRIC_PERCENTAGE_ERROR
};

/* The subject of such a measure. */
struct point_forecast {
    const double *actual;
    const double *forecast;
};

bool errors_subject(const struct scope *scope, const double *actual, const double *forecast,
                    const struct point_forecast **subject, struct error *error);

struct measure errors_measure(const struct point_forecast *subject, enum error_form form);

/* forecast - actual, for each of the block's rows. */
void errors_of_block(const struct point_forecast *subject, const struct block *block,
                     double *errors);
