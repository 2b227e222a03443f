#include <criterion/criterion.h>
#include <math.h>

#include "core/base/random.h"
#include "core/job/verdict/bounds.h"

TestSuite(bounds, .timeout = TEST_SECONDS);

static double chance_of_at_least(int hits, int trials, double share)
{
    double total = 0;
    for (int k = hits; k <= trials; k++) {
        total += exp(lgamma(trials + 1) - lgamma(k + 1) - lgamma(trials - k + 1) + k * log(share) +
                     (trials - k) * log1p(-share));
    }
    return total;
}

Test(bounds, exact_bounds_leave_the_stated_risk_in_each_binomial_tail)
{
    struct random random = {7};
    for (int round = 0; round < 200; round++) {
        int trials = 2 + (int)random_below(&random, 500);
        int hits = 1 + (int)random_below(&random, (uint32_t)trials - 1);
        double confidence = 0.6 + 0.399 * random_uniform(&random);
        struct bounds bounds = bounds_exact(hits, trials, confidence);
        cr_assert_float_eq(chance_of_at_least(hits, trials, bounds.lower), 1 - confidence, 1e-9);
        cr_assert_float_eq(chance_of_at_least(hits + 1, trials, bounds.upper), confidence, 1e-9);
    }
}

Test(bounds, exact_bounds_reach_the_ends_and_scale_to_millions)
{
    cr_assert_float_eq(bounds_exact(29, 29, 0.95).lower, pow(0.05, 1.0 / 29), 1e-12);
    cr_assert_eq(bounds_exact(29, 29, 0.95).upper, 1);
    cr_assert_eq(bounds_exact(0, 10, 0.95).lower, 0);
    cr_assert_float_eq(bounds_exact(5e7, 1e8, 0.95).lower, 0.5 - 1.6448536 * 0.5e-4, 1e-7);
}

Test(bounds, undefined_draws_count_against_a_bound)
{
    double resamples[1000];
    for (size_t i = 0; i < 1000; i++) {
        resamples[i] = (double)i / 999;
    }
    struct resamples drawn = {resamples, 1000, 0, 0.5, 1e6, true};
    struct bounds all = bounds_of_resamples(&drawn, 0.95);
    cr_assert(all.lower <= 0.05 && all.upper >= 0.95 && all.lower > -0.2 && all.upper < 1.2);
    drawn.undefined = 100;
    cr_assert(isinf(bounds_of_resamples(&drawn, 0.95).lower));
}
