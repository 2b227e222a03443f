#include "core/metrics/localization/statistic.h"

#include <sys/param.h>

#include "core/base/sort.h"
#include "core/base/sum.h"

enum error_statistic {
    RMSE,
    MEAN,
    MEDIAN,
    STD,
    MIN,
    MAX
};

const struct option statistic_option = {
    .name = "statistic",
    .type = OPTION_CHOICE,
    .help = "Which statistic of the errors is the value. std divides by their number.",
    .fallback = "\"rmse\"",
    .choices = STRINGS("rmse", "mean", "median", "std", "min", "max")};

static double root_mean_square(const double *errors, size_t count, double centre)
{
    struct sum squares = {0};
    for (size_t i = 0; i < count; i++) {
        sum_add(&squares, (errors[i] - centre) * (errors[i] - centre));
    }
    return sqrt(sum_value(squares) / (double)count);
}

static bool find_median(const struct context *context, const double *errors, size_t count,
                        double *median, struct error *error)
{
    double *sorted = ARENA_NEW(context->arena, double, count);
    if (!sorted) {
        return FAIL_MEMORY(error);
    }
    memcpy(sorted, errors, count * sizeof *sorted);
    if (!sort_numbers(context, sorted, count, error)) {
        return false;
    }
    *median = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
    return true;
}

bool statistic_score(const struct context *context, const struct config *config,
                     const double *errors, size_t count, struct score *score, struct error *error)
{
    struct sum total = {0};
    double least = errors[0];
    double greatest = errors[0];
    for (size_t i = 0; i < count; i++) {
        sum_add(&total, errors[i]);
        least = MIN(errors[i], least);
        greatest = MAX(errors[i], greatest);
    }
    *score = score_of(sum_value(total) / (double)count, (double)count);
    if (!isfinite(score->value)) {
        *score = score_undefined("the errors are too large to represent", (double)count);
        return true;
    }
    switch ((enum error_statistic)config_choice(config, &statistic_option)) {
    case RMSE:
        score->value = root_mean_square(errors, count, 0);
        break;
    case MEAN:
        break;
    case MEDIAN:
        return find_median(context, errors, count, &score->value, error);
    case STD:
        score->value = root_mean_square(errors, count, score->value);
        break;
    case MIN:
        score->value = least;
        break;
    case MAX:
        score->value = greatest;
        break;
    }
    return true;
}
