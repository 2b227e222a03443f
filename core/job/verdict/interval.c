#include "core/job/verdict/interval.h"

#include "core/base/sort.h"
#include "core/job/measure/bootstrap.h"
#include "core/job/results/change.h"

enum {
    LEAST_EFFECTIVE_UNITS = LEAST_RESAMPLED_UNITS / 2
};

/* The score's `support` over its `samples`. It is below 1 where a rare class makes the value less
 * certain than the number of samples suggests. */
static double support_share(struct score score)
{
    return score.support > 0 ? fmin(score.support / score.samples, 1) : 1;
}

/* A weighted `samples` is a sum of weights, which says nothing of how many observations there are.
 */
static double counted_units(const struct metric_value *value, bool is_weighted)
{
    double units = (double)value->units;
    return (is_weighted ? units : fmin(units, value->score.samples)) * support_share(value->score);
}

/* Kish's effective size, (sum d)^2 / sum d^2, where d is what a unit adds to the denominator: its
 * weight, or an image's objects. Over resamples of n units the denominator's variance is
 * sum d^2 - (sum d)^2 / n, so the resamples give it for any metric. */
static double effective_units(const struct metric_value *value, size_t resamples)
{
    double relative_variance = 0;
    for (size_t i = 0; i < resamples; i++) {
        double offset = value->resamples[i].samples / value->score.samples - 1;
        relative_variance += offset * offset / (double)resamples;
    }
    return support_share(value->score) / (relative_variance + 1 / (double)value->units);
}

/* Counts the independent observations behind the value that has fewest. Returns why they are too
 * few, or NULL. */
static const char *count_observations(const struct check *check, struct part_values values,
                                      double *observations)
{
    const struct loaded_dataset *dataset = check->metric->dataset;
    const struct loader *loader = loader_of(dataset->kind);
    bool is_weighted = loader->is_weighted && loader->is_weighted(dataset->base);
    *observations = INFINITY;
    for (size_t i = 0; i < values.count; i++) {
        const struct metric_value *value = &values.values[i];
        double counted = counted_units(value, is_weighted);
        if (value->units < LEAST_RESAMPLED_UNITS || !value->resamples) {
            return "a bootstrap needs at least 30 units that are independent of each other";
        }
        if (round(counted) < LEAST_EFFECTIVE_UNITS) {
            return support_share(value->score) < 1
                       ? "the rarest class has too few rows for a bootstrap"
                       : "a bootstrap needs at least 15 of the samples that the metric counts";
        }
        double effective = effective_units(value, check->threshold->resamples);
        if (!(effective >= LEAST_EFFECTIVE_UNITS)) {
            return "so few units hold most of the weight or of the objects that a bootstrap would "
                   "mislead";
        }
        *observations = fmin(*observations, fmin(counted, effective));
    }
    return NULL;
}

static bool is_rate(const struct metric *metric)
{
    return metric->min == 0 && metric->max == 1;
}

/* The sample may have missed a rare kind of unit altogether. The exact bound on 0 hits says how
 * common that kind could be, and so how far it could move a rate. NaN for a percentage of 0. */
static struct bounds bounds_of_unseen(const struct check *check, struct compared_pair pair,
                                      double observations)
{
    double unseen = bounds_exact(0, observations, check->threshold->confidence).upper;
    double one_way = check_observe(check, pair.before, pair.after - unseen);
    double other_way = check_observe(check, pair.before, pair.after + unseen);
    return (struct bounds){fmin(one_way, other_way), fmax(one_way, other_way)};
}

/* Every resample gave the same number, which proves little. */
static struct confidence_bounds without_spread(const struct check *check, struct compared_pair pair,
                                               double observations)
{
    const struct threshold *threshold = check->threshold;
    if (!is_rate(check->metric->spec.metric)) {
        return (struct confidence_bounds){
            .why_none = "every resample gave the same value, so a bootstrap cannot bound it"};
    }
    struct bounds bounds =
        threshold->kind == LIMIT_RANGE
            ? bounds_exact(pair.after * observations, observations, threshold->confidence)
            : bounds_of_unseen(check, pair, observations);
    return isnan(bounds.lower)
               ? (struct confidence_bounds){.why_none = CHANGE_FROM_ZERO}
               : (struct confidence_bounds){.method = "exact over units", .bounds = bounds};
}

static struct confidence_bounds from_resamples(const struct check *check, struct compared_pair pair,
                                               const struct resamples *resamples)
{
    struct bounds bounds = bounds_of_resamples(resamples, check->threshold->confidence);
    if (isinf(bounds.lower) || isinf(bounds.upper)) {
        return (struct confidence_bounds){.why_none =
                                              "the value is undefined in too many resamples"};
    }
    if (numbers_agree(resamples->sorted[0], resamples->sorted[resamples->count - 1])) {
        return without_spread(check, pair, resamples->units);
    }
    /* A sample with one slight flaw must not get tighter bounds than a flawless one. */
    if (is_rate(check->metric->spec.metric)) {
        struct bounds unseen = bounds_of_unseen(check, pair, resamples->units);
        bounds =
            (struct bounds){fmin(bounds.lower, unseen.lower), fmax(bounds.upper, unseen.upper)};
    }
    const char *method =
        threshold_has_baseline(check->threshold) ? "paired bootstrap" : "bootstrap";
    return (struct confidence_bounds){.method = method, .bounds = bounds};
}

static bool bootstrap_bounds(const struct check *check, struct part_values values,
                             double observations, struct confidence_bounds *interval,
                             struct error *error)
{
    const struct metric *metric = check->metric->spec.metric;
    size_t drawn = check->threshold->resamples;
    struct context scratch;
    if (!context_with_scratch(check->context, &scratch, error)) {
        return false;
    }
    double *numbers = ARENA_NEW(scratch.arena, double, drawn);
    size_t count = 0;
    for (size_t i = 0; numbers && i < drawn; i++) {
        struct compared_pair pair = check_pair(check, values, i);
        numbers[count] = check_observe(check, pair.before, pair.after);
        count += isnan(numbers[count]) ? 0 : 1;
    }
    bool sorted = (numbers || FAIL_MEMORY(error)) && sort_numbers(&scratch, numbers, count, error);
    if (sorted) {
        struct compared_pair pair = check_pair(check, values, NOT_SET);
        struct resamples resamples = {.sorted = numbers,
                                      .count = count,
                                      .undefined = drawn - count,
                                      .estimate = check_observe(check, pair.before, pair.after),
                                      .units = observations,
                                      .is_bounded = isfinite(metric->max - metric->min)};
        *interval = from_resamples(check, pair, &resamples);
    }
    arena_destroy(scratch.arena);
    return sorted;
}

static struct bounds clamp_to_range(const struct check *check, struct bounds bounds)
{
    const struct metric *metric = check->metric->spec.metric;
    switch (check->threshold->kind) {
    case LIMIT_RANGE:
        return (struct bounds){fmax(bounds.lower, metric->min), fmin(bounds.upper, metric->max)};
    case LIMIT_GAP:
        return (struct bounds){fmax(bounds.lower, 0),
                               fmin(bounds.upper, metric->max - metric->min)};
    default:
        return bounds;
    }
}

bool interval_find(const struct check *check, struct part_values values,
                   struct confidence_bounds *interval, struct error *error)
{
    const struct threshold *threshold = check->threshold;
    struct score score = values.values[0].score;
    *interval = (struct confidence_bounds){0};
    for (size_t i = 0; i < values.count; i++) {
        if (values.values[i].no_interval) {
            interval->why_none = values.values[i].no_interval;
            return true;
        }
    }
    if (threshold->kind == LIMIT_RANGE && score.is_share) {
        interval->method = "Clopper-Pearson";
        interval->bounds =
            bounds_exact(round(score.value * score.samples), score.samples, threshold->confidence);
        return true;
    }
    double observations;
    interval->why_none = count_observations(check, values, &observations);
    if (!interval->why_none && !bootstrap_bounds(check, values, observations, interval, error)) {
        return false;
    }
    interval->bounds = clamp_to_range(check, interval->bounds);
    return true;
}
