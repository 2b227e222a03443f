#include "core/job/verdict/part.h"

#include <float.h>

#include "core/base/sort.h"
#include "core/job/verdict/change.h"

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"pass", "na", "fail"};
    return names[verdict];
}

/* The cells behind a part: one value, a pair (before, after), or a gap's groups. */
struct evidence {
    const struct judging *judging;
    struct cell *cells;
    size_t count;
};

static double compare(const struct judging *judging, double before, double after)
{
    enum direction direction = judging->result->spec.metric->direction;
    return threshold_is_percent(judging->threshold)
               ? change_worsening_percent(direction, before, after)
               : change_worsening(direction, before, after);
}

/* A cell's value in one draw, or with NOT_SET its own. */
static double value_in(const struct cell *cell, size_t draw)
{
    return draw == NOT_SET ? cell->score.value : cell->draws ? cell->draws[draw] : NAN;
}

/* The two cells that are compared: for a gap, the best and the worst. False if one is undefined. */
static bool find_pair(const struct evidence *evidence, size_t draw, size_t *before, size_t *after)
{
    const struct cell *cells = evidence->cells;
    bool is_gap = evidence->judging->threshold->kind == LIMIT_GAP;
    double sign = evidence->judging->result->spec.metric->direction == HIGHER_IS_BETTER ? 1 : -1;
    *before = 0;
    *after = evidence->count - 1;
    for (size_t i = 0; i < evidence->count; i++) {
        double value = sign * value_in(&cells[i], draw);
        if (isnan(value)) {
            return false;
        }
        *before = is_gap && value > sign * value_in(&cells[*before], draw) ? i : *before;
        *after = is_gap && value < sign * value_in(&cells[*after], draw) ? i : *after;
    }
    return true;
}

static double observe(const struct evidence *evidence, size_t draw)
{
    size_t before;
    size_t after;
    if (evidence->judging->threshold->kind == LIMIT_RANGE) {
        return value_in(&evidence->cells[0], draw);
    }
    if (!find_pair(evidence, draw, &before, &after)) {
        return NAN;
    }
    return compare(evidence->judging, value_in(&evidence->cells[before], draw),
                   value_in(&evidence->cells[after], draw));
}

static void obstruct(struct part *part, enum obstacle obstacle, const char *cause)
{
    if (cause && part->obstacle == OBSTACLE_NONE) {
        part->obstacle = obstacle;
        part->cause = cause;
    }
}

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

/* The independent observations behind the weakest cell. Weighted counts say nothing of that. */
static double least_support(const struct evidence *evidence)
{
    bool is_weighted = has_weights(evidence->judging->result->subject->base);
    double least = INFINITY;
    for (size_t i = 0; i < evidence->count; i++) {
        least = fmin(least, (double)evidence->cells[i].units);
        least = is_weighted ? least : fmin(least, evidence->cells[i].score.samples);
    }
    return least;
}

/* Every draw gave the same number, which proves little: units unlike those seen may be as common
 * as the exact bound on never seeing one allows. Only for a rate is their effect bounded. */
static void bound_without_spread(const struct evidence *evidence, double support, struct part *part)
{
    const struct judging *judging = evidence->judging;
    const struct metric *metric = judging->result->spec.metric;
    double confidence = judging->threshold->confidence;
    if (metric->min != 0 || metric->max != 1) {
        obstruct(part, OBSTACLE_NO_INTERVAL,
                 "every resample gave the same value, which shows no "
                 "spread to bound it by");
        return;
    }
    part->method = "exact over units";
    if (judging->threshold->kind == LIMIT_RANGE) {
        part->bounds = bounds_exact(part->observed * support, support, confidence);
        return;
    }
    double unseen = bounds_exact(0, support, confidence).upper;
    double one_way = compare(judging, part->before, part->after - unseen);
    double other_way = compare(judging, part->before, part->after + unseen);
    part->bounds = isnan(one_way)
                       ? (struct bounds){-INFINITY, INFINITY}
                       : (struct bounds){fmin(one_way, other_way), fmax(one_way, other_way)};
}

static bool bound_by_draws(const struct evidence *evidence, double support, struct part *part,
                           struct error *error)
{
    const struct judging *judging = evidence->judging;
    size_t resamples = judging->evaluation->job->resamples;
    struct work scratch;
    if (!work_scratch(judging->work, &scratch, error)) {
        return false;
    }
    double *draws = ARENA_NEW(scratch.arena, double, resamples);
    size_t count = 0;
    for (size_t i = 0; draws && i < resamples; i++) {
        draws[count] = observe(evidence, i);
        count += isnan(draws[count]) ? 0 : 1;
    }
    bool sorted = (draws || FAIL_MEMORY(error)) && sort_numbers(&scratch, draws, count, error);
    if (sorted && count == resamples && numbers_agree(draws[0], draws[count - 1])) {
        bound_without_spread(evidence, support, part);
    } else if (sorted) {
        part->method = evidence->count == 2 && judging->threshold->kind != LIMIT_GAP
                           ? "paired bootstrap"
                           : "bootstrap";
        const struct metric *metric = judging->result->spec.metric;
        struct resamples drawn = {draws,          count,   resamples - count,
                                  part->observed, support, isfinite(metric->max - metric->min)};
        part->bounds = bounds_of_draws(&drawn, judging->threshold->confidence);
    }
    arena_destroy(scratch.arena);
    return sorted;
}

static bool find_bounds(const struct evidence *evidence, struct part *part, struct error *error)
{
    const struct threshold *threshold = evidence->judging->threshold;
    const struct metric *metric = evidence->judging->result->spec.metric;
    struct score score = evidence->cells[0].score;
    for (size_t i = 0; i < evidence->count; i++) {
        obstruct(part, OBSTACLE_NO_INTERVAL, evidence->cells[i].no_interval);
    }
    if (part->obstacle == OBSTACLE_NONE && threshold->kind == LIMIT_RANGE && score.is_share) {
        part->method = "Clopper-Pearson";
        part->bounds =
            bounds_exact(round(score.value * score.samples), score.samples, threshold->confidence);
        return true;
    }
    double support = least_support(evidence);
    for (size_t i = 0; i < evidence->count; i++) {
        if (support < LEAST_RESAMPLED_UNITS || !evidence->cells[i].draws) {
            obstruct(part, OBSTACLE_NO_INTERVAL, "a bootstrap needs at least 30 units");
        }
    }
    if (part->obstacle != OBSTACLE_NONE || !bound_by_draws(evidence, support, part, error)) {
        return part->obstacle != OBSTACLE_NONE;
    }
    if (part->method && (isinf(part->bounds.lower) || isinf(part->bounds.upper))) {
        part->method = NULL;
        obstruct(part, OBSTACLE_NO_INTERVAL, "the value is undefined in too many resamples");
    }
    if (threshold->kind == LIMIT_RANGE) {
        part->bounds.lower = fmax(part->bounds.lower, metric->min);
        part->bounds.upper = fmin(part->bounds.upper, metric->max);
    } else if (threshold->kind == LIMIT_GAP) {
        part->bounds.lower = fmax(part->bounds.lower, 0);
    }
    return true;
}

/* A difference carries the rounding of the values that it came from. */
static bool is_at_most(const struct threshold *threshold, const struct part *part, double a,
                       double b)
{
    double scale = threshold->kind == LIMIT_RANGE    ? 0
                   : threshold_is_percent(threshold) ? 100
                                                     : fmax(fabs(part->before), fabs(part->after));
    return a <= b + 4 * DBL_EPSILON * scale || numbers_agree(a, b);
}

static enum verdict verdict_of(const struct threshold *threshold, const struct part *part)
{
    struct bounds bounds =
        part->method ? part->bounds : (struct bounds){part->observed, part->observed};
    if (part->obstacle != OBSTACLE_NONE || !isfinite(bounds.lower) || !isfinite(bounds.upper)) {
        return VERDICT_NA;
    }
    if (is_at_most(threshold, part, threshold->min, bounds.lower) &&
        is_at_most(threshold, part, bounds.upper, threshold->max)) {
        return VERDICT_PASS;
    }
    bool overlaps = is_at_most(threshold, part, threshold->min, bounds.upper) &&
                    is_at_most(threshold, part, bounds.lower, threshold->max);
    return overlaps ? VERDICT_NA : VERDICT_FAIL;
}

static void find_obstacles(const struct evidence *evidence, const struct address *addresses,
                           struct part *part)
{
    const struct threshold *threshold = evidence->judging->threshold;
    const struct result *result = evidence->judging->result;
    bool is_gap = threshold->kind == LIMIT_GAP;
    /* The value under test comes last, and its own trouble is the one to tell first. */
    for (size_t i = evidence->count; i-- > 0;) {
        const struct cell *cell = &evidence->cells[i];
        if (is_gap && part->obstacle == OBSTACLE_NONE &&
            (cell->score.reason || cell->score.samples < part->samples)) {
            part->address = addresses[i];
        }
        obstruct(part, OBSTACLE_UNDEFINED, cell->score.reason);
        part->samples = fmin(part->samples, cell->score.samples);
    }
    if (is_gap && evidence->count < 2) {
        obstruct(part, OBSTACLE_UNDEFINED, "there is no other group to compare it with");
    }
    if (threshold->kind == LIMIT_DEGRADATION_PERCENT) {
        obstruct(part, OBSTACLE_UNDEFINED, result->branches[addresses->branch].incomparable);
    }
    obstruct(part, OBSTACLE_UNDEFINED, isfinite(part->observed) ? NULL : CHANGE_FROM_ZERO);
    if (part->obstacle == OBSTACLE_UNDEFINED) {
        part->observed = NAN;
    }
    obstruct(part, OBSTACLE_DOUBT, result->spec.metric->never_passes);
    for (size_t i = 0; i < evidence->count; i++) {
        obstruct(part, OBSTACLE_DOUBT, evidence->cells[i].doubt);
    }
    obstruct(part, OBSTACLE_FEW_SAMPLES, part->samples < threshold->min_samples ? "" : NULL);
}

static void gather(struct evidence *evidence, const struct address *addresses, size_t count)
{
    const struct judging *judging = evidence->judging;
    if (judging->threshold->kind == LIMIT_DEGRADATION_PERCENT) {
        struct address clean = addresses[0];
        clean.branch = CLEAN_BRANCH;
        evidence->cells[evidence->count++] = cell_at(judging->result, clean);
    } else if (threshold_is_regression(judging->threshold)) {
        evidence->cells[evidence->count++] =
            champion_cell(judging->evaluation, judging->result, judging->counterpart, addresses[0]);
    }
    for (size_t i = 0; i < count; i++) {
        evidence->cells[evidence->count++] = cell_at(judging->result, addresses[i]);
    }
}

bool part_judge(const struct judging *judging, const struct address *addresses, size_t count,
                struct part *part, struct error *error)
{
    struct cell pair[2] = {0};
    struct evidence evidence = {
        judging, count > 1 ? ARENA_NEW(judging->work->arena, struct cell, count + 1) : pair, 0};
    if (!evidence.cells) {
        return FAIL_MEMORY(error);
    }
    gather(&evidence, addresses, count);
    *part = (struct part){
        .address = addresses[0], .observed = observe(&evidence, NOT_SET), .samples = INFINITY};
    size_t before;
    size_t after;
    if (find_pair(&evidence, NOT_SET, &before, &after)) {
        part->before = evidence.cells[before].score.value;
        part->after = evidence.cells[after].score.value;
        if (judging->threshold->kind == LIMIT_GAP) {
            part->best_group = addresses[before].group;
            part->worst_group = addresses[after].group;
        }
    }
    find_obstacles(&evidence, addresses, part);
    if (part->obstacle == OBSTACLE_NONE && judging->threshold->confidence > 0 &&
        !find_bounds(&evidence, part, error)) {
        return false;
    }
    part->verdict = verdict_of(judging->threshold, part);
    return true;
}

double part_excess(const struct threshold *threshold, const struct part *part)
{
    return isnan(part->observed)
               ? INFINITY
               : fmax(threshold->min - part->observed, part->observed - threshold->max);
}
