/* The errors of point forecasts, as row functions. */
#pragma once

#include "core/metrics/tabular/row_function.h"

enum error_form {
    SIGNED_ERROR, /* forecast - actual */
    ABSOLUTE_ERROR,
    SQUARED_ERROR,
    PERCENTAGE_ERROR,
    SYMMETRIC_PERCENTAGE_ERROR
};

/* The two columns that an error is computed from. */
struct point_forecast {
    const double *actual;
    const double *forecast;
};

bool errors_keep_inputs(const struct scope *scope, const double *actual, const double *forecast,
                        const struct point_forecast **inputs, struct error *error);

struct row_function errors_function(const struct point_forecast *inputs, enum error_form form);

/* forecast - actual, for each of the block's rows. */
void errors_of_block(const struct point_forecast *inputs, const struct row_block *block,
                     double *errors);
