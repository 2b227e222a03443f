/* Measures how much worse one value of a metric is than another. Any NaN gives NaN. */
#pragma once

#include "core/metrics/metric.h"

/* Within 1e-12, relative. */
bool numbers_agree(double a, double b);

/* How much worse `after` is than `before`; negative if it is better. */
double change_worsening(enum direction direction, double before, double after);

/* The same in percent of |before|. From zero it is 0 if nothing changed, else NaN. */
double change_worsening_percent(enum direction direction, double before, double after);

/* Whether the baseline has predictions for under 90% as many units as the other side. A
 * half-written baseline would make whatever is compared with it look better. */
static inline bool looks_half_written(size_t in_baseline, size_t in_other)
{
    return 10 * in_baseline < 9 * in_other;
}

/* Why a change has no percentage. */
extern const char CHANGE_FROM_ZERO[];

/* The best and the worst of some values, which a gap lies between. Starts zeroed. */
struct extremes {
    size_t count;
    size_t best_index, worst_index; /* in the order of adding; on a tie, the first */
    double best, worst;             /* both NaN if any value was */
};

void extremes_add(struct extremes *extremes, enum direction direction, double value);
