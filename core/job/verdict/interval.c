#include "core/job/verdict/interval.h"

#include "core/base/sort.h"
#include "core/job/verdict/change.h"

enum {
    LEAST_EFFECTIVE_UNITS = LEAST_RESAMPLED_UNITS / 2
};

static bool has_weights(const struct dataset *dataset)
{
    const struct table *table = dataset && dataset->kind == DATA_TABLE ? dataset->content : NULL;
    for (size_t i = 0; table && i < table->column_count; i++) {
        if (table->columns[i].role->weighs_rows) {
            return true;
        }
    }
    return false;
}

/* The share of its samples that a value is as sure as. */
static double support_share(struct score score)
{
    return score.support > 0 ? fmin(score.support / score.samples, 1) : 1;
}

/* Weighted counts say nothing of how many observations there are. */
static double counted_units(const struct cell *cell, bool is_weighted)
{
    double units = (double)cell->units;
    return (is_weighted ? units : fmin(units, cell->score.samples)) * support_share(cell->score);
}

/* Kish's effective size, (sum d)^2 / sum d^2, where d is what a unit adds to the denominator: its
 * weight, or an image's objects. Over resamples of n units the denominator's variance is
 * sum d^2 - (sum d)^2 / n, so the draws give it for any metric. */
static double effective_units(const struct cell *cell, size_t resamples)
{
    double relative_variance = 0;
    for (size_t i = 0; i < resamples; i++) {
        double offset = cell->draws[i].samples / cell->score.samples - 1;
        relative_variance += offset * offset / (double)resamples;
    }
    return support_share(cell->score) / (relative_variance + 1 / (double)cell->units);
}

/* Finds the independent observations behind the weakest cell. Returns why they are too few, or
 * NULL.
 */
static const char *find_support(const struct evidence *evidence, double *support)
{
    bool is_weighted = has_weights(evidence->judging->result->subject->base);
    *support = INFINITY;
    for (size_t i = 0; i < evidence->count; i++) {
        const struct cell *cell = &evidence->cells[i];
        double counted = counted_units(cell, is_weighted);
        if (cell->units < LEAST_RESAMPLED_UNITS || !cell->draws) {
            return "a bootstrap needs at least 30 units";
        }
        if (round(counted) < LEAST_EFFECTIVE_UNITS) {
            return support_share(cell->score) < 1
                       ? "the rarest class has too few rows for a bootstrap"
                       : "a bootstrap needs at least 15 of the samples that the metric counts";
        }
        double effective = effective_units(cell, evidence->judging->threshold->resamples);
        if (!(effective >= LEAST_EFFECTIVE_UNITS)) {
            return "so few units carry the value, by their weights or their objects, that a "
                   "bootstrap would mislead";
        }
        *support = fmin(*support, fmin(counted, effective));
    }
    return NULL;
}

static bool is_rate(const struct metric *metric)
{
    return metric->min == 0 && metric->max == 1;
}

/* Units unlike any that were seen may be as common as the exact bound on never seeing one allows.
 * This is how far they could move a rate; NaN for a percentage of 0. */
static struct bounds reach_of_unseen(const struct evidence *evidence, double support)
{
    const struct judging *judging = evidence->judging;
    struct comparands pair = evidence_comparands(evidence, NOT_SET);
    double unseen = bounds_exact(0, support, judging->threshold->confidence).upper;
    if (judging->threshold->kind == LIMIT_RANGE) {
        return (struct bounds){pair.after - unseen, pair.after + unseen};
    }
    double one_way = judging_compare(judging, pair.before, pair.after - unseen);
    double other_way = judging_compare(judging, pair.before, pair.after + unseen);
    return (struct bounds){fmin(one_way, other_way), fmax(one_way, other_way)};
}

/* Every draw gave the same number, which proves little. */
static struct interval without_spread(const struct evidence *evidence,
                                      const struct resamples *draws)
{
    const struct threshold *threshold = evidence->judging->threshold;
    if (!is_rate(evidence->judging->result->spec.metric)) {
        return (struct interval){
            .why_none = "every resample gave the same value, which shows no spread to bound it by"};
    }
    struct bounds bounds =
        threshold->kind == LIMIT_RANGE
            ? bounds_exact(draws->estimate * draws->units, draws->units, threshold->confidence)
            : reach_of_unseen(evidence, draws->units);
    return isnan(bounds.lower) ? (struct interval){.why_none = CHANGE_FROM_ZERO}
                               : (struct interval){.method = "exact over units", .bounds = bounds};
}

static struct interval of_draws(const struct evidence *evidence, const struct resamples *draws)
{
    const struct threshold *threshold = evidence->judging->threshold;
    struct bounds bounds = bounds_of_draws(draws, threshold->confidence);
    if (isinf(bounds.lower) || isinf(bounds.upper)) {
        return (struct interval){.why_none = "the value is undefined in too many resamples"};
    }
    if (numbers_agree(draws->sorted[0], draws->sorted[draws->count - 1])) {
        return without_spread(evidence, draws);
    }
    /* One slight flaw must not prove more than none at all. */
    if (is_rate(evidence->judging->result->spec.metric)) {
        struct bounds unseen = reach_of_unseen(evidence, draws->units);
        bounds =
            (struct bounds){fmin(bounds.lower, unseen.lower), fmax(bounds.upper, unseen.upper)};
    }
    return (struct interval){.method = threshold_has_baseline(threshold) ? "paired bootstrap"
                                                                         : "bootstrap",
                             .bounds = bounds};
}

static bool bootstrap(const struct evidence *evidence, double support, struct interval *interval,
                      struct error *error)
{
    const struct judging *judging = evidence->judging;
    const struct metric *metric = judging->result->spec.metric;
    size_t resamples = judging->threshold->resamples;
    struct context scratch;
    if (!context_with_scratch(judging->context, &scratch, error)) {
        return false;
    }
    double *values = ARENA_NEW(scratch.arena, double, resamples);
    size_t count = 0;
    for (size_t i = 0; values && i < resamples; i++) {
        values[count] = evidence_observe(evidence, i);
        count += isnan(values[count]) ? 0 : 1;
    }
    bool sorted = (values || FAIL_MEMORY(error)) && sort_numbers(&scratch, values, count, error);
    if (sorted) {
        struct resamples draws = {.sorted = values,
                                  .count = count,
                                  .undefined = resamples - count,
                                  .estimate = evidence_observe(evidence, NOT_SET),
                                  .units = support,
                                  .is_bounded = isfinite(metric->max - metric->min)};
        *interval = of_draws(evidence, &draws);
    }
    arena_destroy(scratch.arena);
    return sorted;
}

static void keep_within_reach(const struct judging *judging, struct bounds *bounds)
{
    const struct metric *metric = judging->result->spec.metric;
    if (judging->threshold->kind == LIMIT_RANGE) {
        *bounds =
            (struct bounds){fmax(bounds->lower, metric->min), fmin(bounds->upper, metric->max)};
    } else if (judging->threshold->kind == LIMIT_GAP) {
        *bounds =
            (struct bounds){fmax(bounds->lower, 0), fmin(bounds->upper, metric->max - metric->min)};
    }
}

bool interval_find(const struct evidence *evidence, struct interval *interval, struct error *error)
{
    const struct threshold *threshold = evidence->judging->threshold;
    struct score score = evidence->cells[0].score;
    *interval = (struct interval){0};
    for (size_t i = 0; i < evidence->count; i++) {
        if (evidence->cells[i].no_interval) {
            interval->why_none = evidence->cells[i].no_interval;
            return true;
        }
    }
    if (threshold->kind == LIMIT_RANGE && score.is_share) {
        interval->method = "Clopper-Pearson";
        interval->bounds =
            bounds_exact(round(score.value * score.samples), score.samples, threshold->confidence);
        return true;
    }
    double support;
    interval->why_none = find_support(evidence, &support);
    if (!interval->why_none && !bootstrap(evidence, support, interval, error)) {
        return false;
    }
    keep_within_reach(evidence->judging, &interval->bounds);
    return true;
}
