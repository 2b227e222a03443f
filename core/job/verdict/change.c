#include "core/job/verdict/change.h"

const char CHANGE_FROM_ZERO[] = "the value to compare with is 0, so the change has no percentage";

bool numbers_agree(double a, double b)
{
    return a == b || (isfinite(a - b) && fabs(a - b) <= 1e-12 * fmax(fabs(a), fabs(b)));
}

double change_worsening(enum direction direction, double before, double after)
{
    if (numbers_agree(before, after)) {
        return 0;
    }
    return direction == HIGHER_IS_BETTER ? before - after : after - before;
}

double change_worsening_percent(enum direction direction, double before, double after)
{
    double worsening = change_worsening(direction, before, after);
    if (worsening == 0) {
        return 0;
    }
    double percent = worsening / fabs(before) * 100;
    return isfinite(percent) ? percent : NAN;
}

void extremes_add(struct extremes *extremes, enum direction direction, double value)
{
    double sign = direction == HIGHER_IS_BETTER ? 1 : -1;
    size_t index = extremes->count++;
    if (index == 0 || isnan(value) || sign * value > sign * extremes->best) {
        extremes->best = value;
        extremes->best_index = index;
    }
    if (index == 0 || isnan(value) || sign * value < sign * extremes->worst) {
        extremes->worst = value;
        extremes->worst_index = index;
    }
}
