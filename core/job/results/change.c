#include "core/job/results/change.h"

const char CHANGE_FROM_ZERO[] = "the value to compare with is 0, so the change has no percentage";

bool numbers_agree(double a, double b)
{
    return a == b || (isfinite(a - b) && fabs(a - b) <= 1e-12 * fmax(fabs(a), fabs(b)));
}

/* A number that is larger for a worse value. */
static double badness(enum direction direction, double value)
{
    return direction == HIGHER_IS_BETTER  ? -value
           : direction == LOWER_IS_BETTER ? value
                                          : fabs(value);
}

double change_worsening(enum direction direction, double before, double after)
{
    before = badness(direction, before);
    after = badness(direction, after);
    return numbers_agree(before, after) ? 0 : after - before;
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
    double own = badness(direction, value);
    size_t index = extremes->count++;
    if (index == 0 || isnan(value) || own < badness(direction, extremes->best)) {
        extremes->best = value;
        extremes->best_index = index;
    }
    if (index == 0 || isnan(value) || own > badness(direction, extremes->worst)) {
        extremes->worst = value;
        extremes->worst_index = index;
    }
}
