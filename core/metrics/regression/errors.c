#include "core/metrics/regression/errors.h"

#include "core/base/cpu.h"

bool errors_subject(const struct scope *scope, const double *actual, const double *forecast,
                    const struct point_forecast **subject, struct error *error)
{
    struct point_forecast pair = {actual, forecast};
    return measure_subject(scope, &pair, sizeof pair, (const void **)subject, error);
}

VECTORISED void errors_of_block(const struct point_forecast *subject, const struct block *block,
                                double *restrict errors)
{
    double buffers[2][BLOCK_ROWS];
    const double *actual = block_numbers(block, subject->actual, buffers[0]);
    const double *forecast = block_numbers(block, subject->forecast, buffers[1]);
    for (size_t i = 0, count = block->count; i < count; i++) {
        errors[i] = forecast[i] - actual[i];
    }
}

VECTORISED static void fill_errors(const struct measure *measure, const struct block *block,
                                   double *restrict values)
{
    const struct point_forecast *subject = measure->subject;
    size_t count = block->count;
    double buffers[2][BLOCK_ROWS];
    const double *actual = block_numbers(block, subject->actual, buffers[0]);
    const double *forecast = block_numbers(block, subject->forecast, buffers[1]);
    for (size_t i = 0; i < count; i++) {
        values[i] = fabs(forecast[i] - actual[i]);
    }
    enum error_form form = (enum error_form)measure->parameter;
    for (size_t i = 0; form == SQUARED_ERROR && i < count; i++) {
        values[i] *= values[i];
    }
    for (size_t i = 0; form == PERCENTAGE_ERROR && i < count; i++) {
        values[i] = 100 * (values[i] / fabs(actual[i]));
    }
    for (size_t i = 0; form == SYMMETRIC_PERCENTAGE_ERROR && i < count; i++) {
        values[i] = 100 * (values[i] / (fabs(actual[i]) / 2 + fabs(forecast[i]) / 2));
    }
}

struct measure errors_measure(const struct point_forecast *subject, enum error_form form)
{
    return (struct measure){.fill = fill_errors, .subject = subject, .parameter = form};
}
