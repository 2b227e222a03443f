#include "core/job/verdict/bounds.h"

#include <float.h>
#include <math.h>

enum {
    BISECTIONS = 60,
    FRACTION_TERM_LIMIT = 100000
};

static double log_gamma(double x)
{
    int sign;
    return lgamma_r(x, &sign);
}

/* The regularised incomplete beta function, by the continued fraction of DLMF 8.17.22. */
static double beta_share(double x, double a, double b)
{
    if (x > (a + 1) / (a + b + 2)) {
        return 1 - beta_share(1 - x, b, a);
    }
    double fraction = 1;
    double above = 1;
    double below = 0;
    for (int term = 1; term < FRACTION_TERM_LIMIT; term++) {
        double m = floor(term / 2.0);
        double step = term % 2 ? -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
                               : m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m));
        below = 1 / (1 + step * below + DBL_MIN);
        above = 1 + step / above + DBL_MIN;
        fraction *= above * below;
        if (fabs(above * below - 1) < 1e-15) {
            break;
        }
    }
    double log_front = log_gamma(a + b) - log_gamma(a) - log_gamma(b) + a * log(x) + b * log1p(-x);
    return exp(log_front) / (a * fraction);
}

static double exact_lower(double hits, double trials, double risk)
{
    double low = 0;
    double high = hits / trials;
    for (int i = 0; i < BISECTIONS && hits > 0; i++) {
        double middle = (low + high) / 2;
        *(beta_share(middle, hits, trials - hits + 1) < risk ? &low : &high) = middle;
    }
    return low;
}

struct bounds bounds_exact(double hits, double trials, double confidence)
{
    double risk = 1 - confidence;
    return (struct bounds){exact_lower(hits, trials, risk),
                           1 - exact_lower(trials - hits, trials, risk)};
}

static double normal_share(double z)
{
    return erfc(-z * M_SQRT1_2) / 2;
}

static double normal_quantile(double share)
{
    double low = -10;
    double high = 10;
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;
        *(normal_share(middle) < share ? &low : &high) = middle;
    }
    return low;
}

/* Draws are narrower than the truth, and their spread is itself an estimate. Hesterberg (2015)
 * makes up for both with Student's quantile, here from its series in 1/degrees. */
static double expanded_quantile(double confidence, double units)
{
    double z = normal_quantile(confidence);
    double degrees = units - 1;
    double student = z + (pow(z, 3) + z) / (4 * degrees) +
                     (5 * pow(z, 5) + 16 * pow(z, 3) + 3 * z) / (96 * degrees * degrees);
    return student * sqrt(units / degrees);
}

struct draws {
    const double *sorted;
    size_t count;
    size_t undefined;
    double mean;
    double deviation;
    double bias;         /* Efron's z0 */
    double acceleration; /* a sixth of the skewness, as it is for any smooth statistic */
};

static void describe(struct draws *draws, double estimate)
{
    double count = (double)draws->count;
    double below = 0;
    double second = 0;
    double third = 0;
    for (size_t i = 0; i < draws->count; i++) {
        draws->mean += draws->sorted[i] / count;
        below += draws->sorted[i] < estimate ? 1 : draws->sorted[i] == estimate ? 0.5 : 0;
    }
    for (size_t i = 0; i < draws->count; i++) {
        double offset = draws->sorted[i] - draws->mean;
        second += offset * offset / count;
        third += offset * offset * offset / count;
    }
    draws->deviation = sqrt(second);
    draws->bias = normal_quantile((below + 0.5) / (count + 1));
    draws->acceleration = second > 0 ? third / pow(second, 1.5) / 6 : 0;
}

/* How many deviations out the bound on `side` (-1 or 1) lies: the farther of the percentile bound
 * and Efron's (1987) bias-corrected and accelerated one. */
static double reach(const struct draws *draws, double z, int side)
{
    double shifted = draws->bias + side * z;
    double corrected = draws->bias + shifted / fmax(1 - draws->acceleration * shifted, 0.25);
    return fmax(z, side * corrected);
}

/* An undefined draw counts as lying beyond either bound. The normal bound carries on where the
 * draws run out. */
static double bound_on(const struct draws *draws, double z, int side)
{
    double total = (double)(draws->count + draws->undefined);
    if ((double)draws->undefined > normal_share(-z) * total) {
        return side * (double)INFINITY;
    }
    double deviations = reach(draws, z, side);
    double beyond = normal_share(-deviations) * (total + 1) - 1 - (double)draws->undefined;
    size_t skipped = (size_t)fmin(fmax(beyond, 0), (double)draws->count - 1);
    double drawn = draws->sorted[side < 0 ? skipped : draws->count - 1 - skipped];
    double normal = draws->mean + side * deviations * draws->deviation;
    return side < 0 ? fmin(drawn, normal) : fmax(drawn, normal);
}

struct bounds bounds_of_draws(const double *sorted, size_t count, size_t undefined, double estimate,
                              double units, double confidence)
{
    if (!count) {
        return (struct bounds){-INFINITY, INFINITY};
    }
    struct draws draws = {.sorted = sorted, .count = count, .undefined = undefined};
    describe(&draws, estimate);
    double z = expanded_quantile(confidence, units);
    return (struct bounds){fmin(bound_on(&draws, z, -1), estimate),
                           fmax(bound_on(&draws, z, 1), estimate)};
}
