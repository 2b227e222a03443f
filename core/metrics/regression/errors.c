#include "core/metrics/regression/errors.h"

#include "core/base/cpu.h"

bool errors_keep_inputs(const struct scope *scope, const double *actual, const double *forecast,
                        const struct point_forecast **inputs, struct error *error)
{
    struct point_forecast pair = {actual, forecast};
    return keep_for_dataset(scope, &pair, sizeof pair, (const void **)inputs, error);
}

VECTORISED void errors_of_block(const struct point_forecast *inputs, const struct row_block *block,
                                double *restrict errors)
{
    double buffers[2][BLOCK_ROWS];
    const double *actual = block_numbers(block, inputs->actual, buffers[0]);
    const double *forecast = block_numbers(block, inputs->forecast, buffers[1]);
    for (size_t i = 0, count = block->count; i < count; i++) {
        errors[i] = forecast[i] - actual[i];
    }
}

VECTORISED static void fill_errors(const struct row_function *function,
                                   const struct row_block *block, double *restrict values)
{
    const struct point_forecast *inputs = function->inputs;
    size_t count = block->count;
    double buffers[2][BLOCK_ROWS];
    const double *actual = block_numbers(block, inputs->actual, buffers[0]);
    const double *forecast = block_numbers(block, inputs->forecast, buffers[1]);
    enum error_form form = (enum error_form)function->parameter;
    for (size_t i = 0; i < count; i++) {
        double difference = forecast[i] - actual[i];
        values[i] = form == SIGNED_ERROR ? difference : fabs(difference);
    }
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

struct row_function errors_function(const struct point_forecast *inputs, enum error_form form)
{
    return (struct row_function){.fill = fill_errors, .inputs = inputs, .parameter = form};
}
