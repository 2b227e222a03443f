#include <criterion/criterion.h>

#include "core/base/random.h"
#include "core/metrics/localization/nearest.h"

TestSuite(nearest, .timeout = TEST_SECONDS);

static struct nearest by_trying_all(struct sorted_series list, size_t first, double origin,
                                    double gap)
{
    struct nearest best = {first, INFINITY};
    for (size_t i = first; i < list.count; i++) {
        double distance = fabs(series_at(list, i) - origin - gap);
        best = distance < best.distance ? (struct nearest){i, distance} : best;
    }
    return best;
}

Test(nearest, takes_the_first_of_the_nearest_among_repeats_and_ties)
{
    struct random random = {5};
    for (int trial = 0; trial < 2000; trial++) {
        double numbers[20] = {0};
        struct sorted_series list = {numbers, 1 + random_below(&random, 20), 1, 0.5};
        for (size_t i = 1; i < list.count; i++) {
            numbers[i] = numbers[i - 1] + random_below(&random, 3) * 2;
        }
        double gap = 1 + random_below(&random, 6);
        struct nearest_search search = {.list = list};
        bool agrees = true;
        for (size_t i = 0; i < list.count; i++) {
            struct nearest found = nearest_find(&search, i + 1, series_at(list, i), gap);
            struct nearest wanted = by_trying_all(list, i + 1, series_at(list, i), gap);
            agrees &= found.index == wanted.index && found.distance == wanted.distance;
        }
        cr_assert(agrees, "trial %d", trial);
    }
}
