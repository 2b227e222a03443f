#include "core/metrics/localization/pairing.h"

#include <sys/param.h>

#include "core/metrics/localization/nearest.h"

/* Of the truth's span: a longer stretch without a pair is not covered. */
static const double longest_covered_gap = 0.1;

static struct ascending stamps_of(const struct trajectory *trajectory, double shift)
{
    return (struct ascending){trajectory->numbers + POSE_STAMP, trajectory->count,
                              trajectory_width(trajectory), shift};
}

static double last_of(struct ascending stamps)
{
    return ascending_at(stamps, stamps.count - 1);
}

/* Each pose of the shorter trajectory takes the nearest of the longer. */
static size_t pair_nearest(struct ascending truth, struct ascending estimate, double tolerance,
                           struct pose_pair *pairs)
{
    bool truth_leads = truth.count < estimate.count;
    struct ascending leading = truth_leads ? truth : estimate;
    struct nearest_search search = {.list = truth_leads ? estimate : truth};
    size_t count = 0;
    for (uint32_t i = 0; i < leading.count; i++) {
        struct nearest nearest = nearest_find(&search, 0, ascending_at(leading, i), 0);
        uint32_t other = (uint32_t)nearest.index;
        if (nearest.distance <= tolerance) {
            pairs[count++] =
                truth_leads ? (struct pose_pair){i, other} : (struct pose_pair){other, i};
        }
    }
    return count;
}

static double coverage_of(const struct pairing *pairing, struct ascending truth)
{
    double span = last_of(truth) - ascending_at(truth, 0);
    if (pairing->count == 0 || span == 0) {
        return pairing->count > 0;
    }
    double first = ascending_at(truth, pairing->pairs[0].truth);
    double latest = first;
    double uncovered = 0;
    for (size_t i = 1; i < pairing->count; i++) {
        double stamp = ascending_at(truth, pairing->pairs[i].truth);
        if (stamp - latest > longest_covered_gap * span) {
            uncovered += stamp - latest;
        }
        latest = stamp;
    }
    return fmax(0, latest - first - uncovered) / span;
}

static void warn_of_no_pairs(const struct context *context, bool is_timed,
                             struct pairing_rules rules, struct ascending truth,
                             struct ascending estimate)
{
    if (is_timed) {
        context_warn(context, WARNING_NO_POSE_PAIRS,
                     "no timestamps agree within %g s: the truth runs from %.3f to %.3f s and the "
                     "predictions, after a time_offset of %g, from %.3f to %.3f s; see time_offset "
                     "and max_time_difference",
                     rules.max_time_difference, ascending_at(truth, 0), last_of(truth),
                     rules.time_offset, ascending_at(estimate, 0), last_of(estimate));
    } else {
        context_warn(context, WARNING_NO_POSE_PAIRS,
                     "no frames agree: the truth runs from frame %.0f to %.0f and the predictions "
                     "from %.0f to %.0f",
                     ascending_at(truth, 0), last_of(truth), ascending_at(estimate, 0),
                     last_of(estimate));
    }
}

static bool build_pairing(const struct scope *scope, const void *key, const void **shared,
                          struct error *error)
{
    const struct poses *poses = scope->dataset->content;
    bool is_timed = poses->truth->stamps == STAMP_SECONDS;
    struct pairing_rules rules =
        is_timed ? *(const struct pairing_rules *)key : (struct pairing_rules){0};
    struct ascending truth = stamps_of(poses->truth, 0);
    struct ascending estimate = stamps_of(poses->estimate, rules.time_offset);
    struct pairing *pairing = ARENA_NEW(scope->context->arena, struct pairing, 1);
    struct pose_pair *pairs =
        ARENA_NEW(scope->context->arena, struct pose_pair, MIN(truth.count, estimate.count));
    if (!pairing || !pairs) {
        return FAIL_MEMORY(error);
    }
    pairing->pairs = pairs;
    pairing->count = pair_nearest(truth, estimate, rules.max_time_difference, pairs);
    pairing->coverage = coverage_of(pairing, truth);
    if (pairing->count == 0) {
        warn_of_no_pairs(scope->context, is_timed, rules, truth, estimate);
    } else if (!is_timed && pairing->count < estimate.count) {
        context_warn(
            scope->context, WARNING_UNUSED_PREDICTIONS,
            "%zu of %zu estimated poses are of frames that the truth lacks; its frames run "
            "from %.0f to %.0f",
            estimate.count - pairing->count, estimate.count, ascending_at(truth, 0),
            last_of(truth));
    }
    *shared = pairing;
    return true;
}

bool pairing_cached(const struct scope *scope, struct pairing_rules rules,
                    const struct pairing **pairing, struct error *error)
{
    const void *shared = NULL;
    bool built =
        scope_cached(scope, CACHE_DATASET, build_pairing, &rules, sizeof rules, &shared, error);
    *pairing = shared;
    return built;
}
