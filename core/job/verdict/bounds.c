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

/* The regularised incomplete beta function, by the continued fraction of DLMF 8.17.22, which is
 * evaluated by Lentz's method. */
static double incomplete_beta(double x, double a, double b)
{
    if (x > (a + 1) / (a + b + 2)) {
        return 1 - incomplete_beta(1 - x, b, a);
    }
    double fraction = 1;
    double lentz_c = 1;
    double lentz_d = 0;
    for (int term = 1; term < FRACTION_TERM_LIMIT; term++) {
        double m = floor(term / 2.0);
        double step = term % 2 ? -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
                               : m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m));
        lentz_d = 1 / (1 + step * lentz_d + DBL_MIN);
        lentz_c = 1 + step / lentz_c + DBL_MIN;
        fraction *= lentz_c * lentz_d;
        if (fabs(lentz_c * lentz_d - 1) < 1e-15) {
            break;
        }
    }
    double log_front = log_gamma(a + b) - log_gamma(a) - log_gamma(b) + a * log(x) + b * log1p(-x);
    return exp(log_front) / (a * fraction);
}

static double exact_lower(double hits, double trials, double alpha)
{
    double low = 0;
    double high = hits / trials;
    for (int i = 0; i < BISECTIONS && hits > 0; i++) {
        double middle = (low + high) / 2;
        *(incomplete_beta(middle, hits, trials - hits + 1) < alpha ? &low : &high) = middle;
    }
    return low;
}

struct bounds bounds_exact(double hits, double trials, double confidence)
{
    double alpha = 1 - confidence;
    return (struct bounds){exact_lower(hits, trials, alpha),
                           1 - exact_lower(trials - hits, trials, alpha)};
}

static double normal_cdf(double z)
{
    return erfc(-z * M_SQRT1_2) / 2;
}

static double normal_quantile(double probability)
{
    double low = -10;
    double high = 10;
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;
        *(normal_cdf(middle) < probability ? &low : &high) = middle;
    }
    return low;
}

/* How many standard deviations a bound lies from the estimate. The normal quantile is widened
 * twice. A bootstrap distribution is narrower than the sampling distribution, and its spread is
 * itself an estimate, so Student's quantile is used (Hesterberg 2015; here from its series in
 * 1/degrees). A dataset that happens to lack a model's rare bad units also hides its skewness, so
 * the first Edgeworth term (Hall 1992) is added for an assumed skewness.
 * bench/gates.py measures the result. */
static double critical_value(const struct resamples *resamples, double confidence)
{
    double unseen_skewness = resamples->is_bounded ? 4 : 10;
    double z = normal_quantile(confidence);
    double degrees = resamples->units - 1;
    double student = z + (pow(z, 3) + z) / (4 * degrees) +
                     (5 * pow(z, 5) + 16 * pow(z, 3) + 3 * z) / (96 * degrees * degrees);
    return student * sqrt(resamples->units / degrees) +
           unseen_skewness * (2 * z * z + 1) / (6 * sqrt(resamples->units));
}

struct resample_shape {
    double mean;
    double deviation;
    double bias;         /* Efron's z0 */
    double acceleration; /* a sixth of the skewness, as it is for a mean */
};

static struct resample_shape measure_shape(const struct resamples *resamples)
{
    double count = (double)resamples->count;
    double mean = 0;
    double below = 0;
    for (size_t i = 0; i < resamples->count; i++) {
        double resample = resamples->sorted[i];
        mean += resample / count;
        below += resample < resamples->estimate ? 1 : resample == resamples->estimate ? 0.5 : 0;
    }
    double second = 0;
    double third = 0;
    for (size_t i = 0; i < resamples->count; i++) {
        double offset = resamples->sorted[i] - mean;
        second += offset * offset / count;
        third += offset * offset * offset / count;
    }
    return (struct resample_shape){mean, sqrt(second), normal_quantile((below + 0.5) / (count + 1)),
                                   second > 0 ? third / pow(second, 1.5) / 6 : 0};
}

/* The bound on `side` (-1 or 1) is the farthest of three: the percentile bound, Efron's (1987)
 * bias-corrected and accelerated one, and the normal one, which carries on where the resamples run
 * out. An undefined resample counts as lying beyond it. */
static double bound_on(const struct resamples *resamples, struct resample_shape shape, double z,
                       int side)
{
    double shifted = shape.bias + side * z;
    double corrected = shape.bias + shifted / fmax(1 - shape.acceleration * shifted, 0.5);
    double deviations = fmax(z, side * corrected);
    double total = (double)(resamples->count + resamples->undefined);
    double beyond = normal_cdf(-deviations) * (total + 1) - 1 - (double)resamples->undefined;
    size_t skipped = (size_t)fmin(fmax(beyond, 0), (double)resamples->count - 1);
    double drawn = resamples->sorted[side < 0 ? skipped : resamples->count - 1 - skipped];
    double normal = shape.mean + side * deviations * shape.deviation;
    return side * fmax(fmax(side * drawn, side * normal), side * resamples->estimate);
}

struct bounds bounds_of_resamples(const struct resamples *resamples, double confidence)
{
    if ((double)resamples->undefined >=
        (1 - confidence) * (double)(resamples->count + resamples->undefined)) {
        return (struct bounds){-INFINITY, INFINITY};
    }
    struct resample_shape shape = measure_shape(resamples);
    double z = critical_value(resamples, confidence);
    return (struct bounds){bound_on(resamples, shape, z, -1), bound_on(resamples, shape, z, 1)};
}
