#include "core/job/verdict/part.h"

#include <float.h>

#include "core/job/verdict/change.h"

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"pass", "na", "fail"};
    return names[verdict];
}

static void obstruct(struct part *part, enum obstacle obstacle, const char *cause)
{
    if (cause && part->obstacle == OBSTACLE_NONE) {
        part->obstacle = obstacle;
        part->cause = cause;
    }
}

static void obstruct_cell(const struct evidence *evidence, size_t index, struct part *part,
                          enum obstacle obstacle, const char *cause)
{
    if (cause && part->obstacle == OBSTACLE_NONE) {
        obstruct(part, obstacle, cause);
        part->is_of_baseline = index == 0 && threshold_has_baseline(evidence->judging->threshold);
    }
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
    struct bounds bounds = part->interval.method ? part->interval.bounds
                                                 : (struct bounds){part->observed, part->observed};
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

/* For a gap, the part takes the address of the group that is undefined or else the smallest. */
static void find_undefined(const struct evidence *evidence, const struct address *addresses,
                           struct part *part)
{
    const struct threshold *threshold = evidence->judging->threshold;
    bool is_gap = threshold->kind == LIMIT_GAP;
    /* The value under test comes last, and its own trouble is the one to tell first. */
    for (size_t i = evidence->count; i-- > 0;) {
        const struct cell *cell = &evidence->cells[i];
        if (is_gap && part->obstacle == OBSTACLE_NONE &&
            (cell->score.reason || cell->score.samples < part->samples)) {
            part->address = addresses[i];
        }
        obstruct_cell(evidence, i, part, OBSTACLE_UNDEFINED, cell->score.reason);
        part->samples = fmin(part->samples, cell->score.samples);
    }
    if (is_gap && evidence->count < 2) {
        obstruct(part, OBSTACLE_UNDEFINED, "there is no other group to compare it with");
    }
    if (threshold->kind == LIMIT_DEGRADATION_PERCENT) {
        obstruct(part, OBSTACLE_UNDEFINED,
                 evidence->judging->result->branches[addresses->branch].incomparable);
    }
    if (!isfinite(part->observed)) {
        obstruct(part, OBSTACLE_UNDEFINED,
                 threshold_is_percent(threshold) ? CHANGE_FROM_ZERO : "the difference overflows");
    }
    if (part->obstacle == OBSTACLE_UNDEFINED) {
        part->observed = NAN;
    }
}

static void find_doubts(const struct evidence *evidence, struct part *part)
{
    const struct judging *judging = evidence->judging;
    const struct metric *metric = judging->result->spec.metric;
    obstruct(part, OBSTACLE_DOUBT, metric->never_passes);
    for (size_t i = evidence->count; i-- > 0;) {
        obstruct_cell(evidence, i, part, OBSTACLE_DOUBT, evidence->cells[i].doubt);
    }
    if (threshold_is_regression(judging->threshold) && !judging->threshold->variant) {
        obstruct(part, OBSTACLE_DOUBT, judging->counterpart.doubt);
    }
    /* Nobody has looked at answers that Assay fetched itself, and misread ones all score 0. */
    if (judging->evaluation->inferred && judging->threshold->kind == LIMIT_DEGRADATION_PERCENT &&
        metric->direction == HIGHER_IS_BETTER && part->before == 0) {
        obstruct(part, OBSTACLE_DOUBT,
                 "the model got nothing right on the clean images, so there is nothing to degrade; "
                 "do its labels and its boxes' scale fit the truth's?");
    }
    if (part->samples < judging->threshold->min_samples) {
        obstruct(part, OBSTACLE_FEW_SAMPLES, "too few samples");
    }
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
        judging, count > 1 ? ARENA_NEW(judging->context->arena, struct cell, count) : pair, 0};
    if (!evidence.cells) {
        return FAIL_MEMORY(error);
    }
    gather(&evidence, addresses, count);
    struct comparands compared = evidence_comparands(&evidence, NOT_SET);
    *part = (struct part){.address = addresses[0],
                          .observed = evidence_observe(&evidence, NOT_SET),
                          .samples = INFINITY,
                          .before = compared.before,
                          .after = compared.after};
    if (judging->threshold->kind == LIMIT_GAP) {
        part->best_group = addresses[compared.before_index].group;
        part->worst_group = addresses[compared.after_index].group;
    }
    find_undefined(&evidence, addresses, part);
    find_doubts(&evidence, part);
    if (part->obstacle == OBSTACLE_NONE && judging->threshold->confidence > 0) {
        if (!interval_find(&evidence, &part->interval, error)) {
            return false;
        }
        obstruct(part, OBSTACLE_NO_INTERVAL, part->interval.why_none);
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
