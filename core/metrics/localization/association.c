#include "core/metrics/localization/association.h"

#include <sys/param.h>

#include "core/base/sort.h"
#include "core/metrics/localization/nearest.h"

/* Coverage counts true poses and not seconds, so that the truth's own gaps do not count against the
 * estimate. A gap between two pairs is not covered if it is longer than either of these. */
static const double longest_gap_share = 0.1; /* of the truth */
static const double longest_gap_in_medians = 20;

enum {
    POSES_THAT_MAY_LIE_OUTSIDE = 10 /* the truth's time, however short the estimate is */
};

static struct sorted_series stamps_of(const struct trajectory *trajectory, double shift)
{
    return (struct sorted_series){trajectory->numbers + POSE_STAMP, trajectory->count,
                                  trajectory_width(trajectory), shift};
}

static double last_of(struct sorted_series stamps)
{
    return series_at(stamps, stamps.count - 1);
}

/* Each pose of the shorter trajectory takes the nearest of the longer. */
static size_t pair_nearest(struct sorted_series truth, struct sorted_series estimate,
                           double tolerance, struct pose_pair *pairs)
{
    bool truth_leads = truth.count < estimate.count;
    struct sorted_series leading = truth_leads ? truth : estimate;
    struct nearest_search search = {.list = truth_leads ? estimate : truth};
    size_t count = 0;
    for (uint32_t i = 0; i < leading.count; i++) {
        struct nearest nearest = nearest_find(&search, 0, series_at(leading, i), 0);
        uint32_t other = (uint32_t)nearest.index;
        if (nearest.distance <= tolerance) {
            pairs[count++] =
                truth_leads ? (struct pose_pair){i, other} : (struct pose_pair){other, i};
        }
    }
    return count;
}

static uint32_t true_poses_to(const struct pose_association *association, size_t pair)
{
    return association->pairs[pair].truth - association->pairs[pair - 1].truth;
}

static bool find_median_gap(const struct context *context,
                            const struct pose_association *association, uint64_t *median,
                            struct error *error)
{
    size_t count = association->count - 1;
    uint64_t *gaps = ARENA_NEW(context->arena, uint64_t, count);
    if (!gaps) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < count; i++) {
        gaps[i] = true_poses_to(association, i + 1);
    }
    bool sorted = sort_keys(context, gaps, count, error);
    *median = MAX(gaps[(count - 1) / 2], 1);
    return sorted;
}

static bool measure_coverage(const struct context *context, struct pose_association *association,
                             size_t true_poses, struct error *error)
{
    double span = (double)true_poses - 1;
    double covered = 0;
    uint64_t median = 0; /* found only when a gap may be long, which is seldom */
    for (size_t i = 1; i < association->count; i++) {
        double gap = true_poses_to(association, i);
        if (gap > longest_gap_in_medians && median == 0 &&
            !find_median_gap(context, association, &median, error)) {
            return false;
        }
        if (gap <= longest_gap_share * span &&
            gap <= longest_gap_in_medians * (double)MAX(median, 1)) {
            covered += gap;
        }
    }
    association->coverage = span > 0 ? covered / span : association->count > 0;
    return true;
}

static void warn_of_no_pairs(const struct context *context, bool is_timed,
                             struct association_rules rules, struct sorted_series truth,
                             struct sorted_series estimate)
{
    if (is_timed) {
        context_warn(context, WARNING_NO_POSE_PAIRS,
                     "no timestamps agree within %g s: the truth runs from %.3f to %.3f s and the "
                     "predictions, after a time_offset of %g, from %.3f to %.3f s; see time_offset "
                     "and max_time_difference",
                     rules.max_time_difference, series_at(truth, 0), last_of(truth),
                     rules.time_offset, series_at(estimate, 0), last_of(estimate));
    } else {
        context_warn(context, WARNING_NO_POSE_PAIRS,
                     "no frames agree: the truth runs from frame %.0f to %.0f and the predictions "
                     "from %.0f to %.0f",
                     series_at(truth, 0), last_of(truth), series_at(estimate, 0),
                     last_of(estimate));
    }
}

/* Systems often start a little before the truth does, or stop a little after. */
static void warn_if_truth_is_short(const struct context *context, struct sorted_series truth,
                                   struct sorted_series estimate)
{
    size_t quarter = MAX(estimate.count / 4, POSES_THAT_MAY_LIE_OUTSIDE);
    if (estimate.count > quarter &&
        (series_at(estimate, quarter) < series_at(truth, 0) ||
         series_at(estimate, estimate.count - 1 - quarter) > last_of(truth))) {
        context_warn(context, WARNING_UNUSED_PREDICTIONS,
                     "over a quarter of the estimated poses lie outside the truth's time: the "
                     "truth runs from %.3f to %.3f s, and the predictions from %.3f to %.3f s",
                     series_at(truth, 0), last_of(truth), series_at(estimate, 0),
                     last_of(estimate));
    }
}

static bool build_association(const struct scope *scope, const void *key, const void **cached,
                              struct error *error)
{
    const struct poses *poses = scope->dataset->content;
    bool is_timed = poses->truth->stamps == STAMP_SECONDS;
    struct association_rules rules =
        is_timed ? *(const struct association_rules *)key : (struct association_rules){0};
    struct sorted_series truth = stamps_of(poses->truth, 0);
    struct sorted_series estimate = stamps_of(poses->estimate, rules.time_offset);
    struct pose_association *association =
        ARENA_NEW(scope->context->arena, struct pose_association, 1);
    struct pose_pair *pairs =
        ARENA_NEW(scope->context->arena, struct pose_pair, MIN(truth.count, estimate.count));
    if (!association || !pairs) {
        return FAIL_MEMORY(error);
    }
    association->pairs = pairs;
    association->count = pair_nearest(truth, estimate, rules.max_time_difference, pairs);
    if (association->count == 0) {
        warn_of_no_pairs(scope->context, is_timed, rules, truth, estimate);
    } else if (is_timed) {
        warn_if_truth_is_short(scope->context, truth, estimate);
    } else if (association->count < estimate.count) {
        context_warn(
            scope->context, WARNING_UNUSED_PREDICTIONS,
            "%zu of %zu estimated poses are of frames that the truth lacks; its frames run "
            "from %.0f to %.0f",
            estimate.count - association->count, estimate.count, series_at(truth, 0),
            last_of(truth));
    }
    *cached = association;
    return measure_coverage(scope->context, association, truth.count, error);
}

bool association_cached(const struct scope *scope, struct association_rules rules,
                        const struct pose_association **association, struct error *error)
{
    const void *cached = NULL;
    bool built =
        scope_cached(scope, CACHE_DATASET, build_association, &rules, sizeof rules, &cached, error);
    *association = cached;
    return built;
}
