#include "core/job/results/baseline.h"

#include "core/base/json.h"

#include "core/job/results/change.h"

/* NULL if the two results measure the same thing. */
static const char *why_different(const struct result *a, const struct result *b)
{
    if (strcmp(a->metric, b->metric) != 0) {
        return "the two results are of different metrics";
    }
    if (strcmp(a->version, b->version) != 0) {
        return "the metric's version differs";
    }
    if (!json_equal(a->config, b->config)) {
        return "the metric's config differs";
    }
    return a->has_truth && b->has_truth && a->truth_fingerprint == b->truth_fingerprint
               ? NULL
               : "the truth differs: other samples, labels, weights or groups were scored";
}

struct baseline baseline_of(const struct result *other, const struct result *candidate)
{
    const char *reason = why_different(other, candidate);
    if (!reason && other->coverage_unknown &&
        looks_half_written(other->units_with_predictions, candidate->units_with_predictions)) {
        reason = "that run has predictions for under 90% as many samples as this one, so its input "
                 "may be half written; if it is whole, run it again with \"complete\": true in the "
                 "dataset";
    }
    return (struct baseline){reason ? NULL : other, reason};
}

struct baseline baseline_find(const struct run_results *run, const struct result *candidate)
{
    if (!run) {
        return (struct baseline){NULL, "no run has that alias or id yet, or it has not ended"};
    }
    const struct result *same_key = NULL;
    const struct result *renamed = NULL;
    for (size_t i = 0; i < run->count; i++) {
        const struct result *other = &run->results[i];
        if (strcmp(other->key, candidate->key) == 0) {
            same_key = other;
        } else if (!renamed && !why_different(other, candidate) &&
                   strcmp(other->dataset, candidate->dataset) == 0) {
            renamed = other;
        }
    }
    if (renamed && (!same_key || why_different(same_key, candidate))) {
        return baseline_of(renamed, candidate);
    }
    if (same_key) {
        return baseline_of(same_key, candidate);
    }
    return (struct baseline){NULL, run->count ? "that run has no such result"
                                              : "that run failed or was cancelled"};
}

/* A setting that only one side states is no difference. */
static bool strings_differ(const char *a, const char *b)
{
    return a && b && strcmp(a, b) != 0;
}

static bool severities_differ(const json_t *a, const json_t *b)
{
    if (json_is_number(a) && json_is_number(b)) {
        return json_number_value(a) != json_number_value(b);
    }
    return a && b && !json_equal(a, b);
}

/* A model that gives no output for the hard part of the truth scores better on the rest. */
static bool is_better_on_less_truth(const struct result *other, const struct result *candidate)
{
    const struct family *family = candidate->family;
    return family && family->covers_less &&
           family->covers_less(candidate->protocol, other->protocol) &&
           change_worsening(candidate->direction, other->clean.overall.score.value,
                            candidate->clean.overall.score.value) < 0;
}

static const char *why_incomparable_at(const struct result *other, const struct result *candidate,
                                       struct value_key key)
{
    const struct set_values *before = result_set(other, key.variant);
    const struct set_values *after = result_set(candidate, key.variant);
    if (!before || !after) {
        return NULL;
    }
    if (strings_differ(before->transform, after->transform) ||
        severities_differ(before->severity, after->severity)) {
        return "that run's variant of this name has another transform or severity";
    }
    if (strings_differ(before->basis, after->basis)) {
        return "that run's value has another basis: see `basis` in the two results";
    }
    /* The first release ignored a stated decision_threshold beside predicted classes. Its runs have
     * no basis, but their protocol tells. */
    if (after->basis && !before->basis &&
        strings_differ(json_string_at(other->protocol, "predicted_class"),
                       json_string_at(candidate->protocol, "predicted_class"))) {
        return "that run did not take its predicted classes from the decision_threshold";
    }
    const struct slice_values *groups_before = key.slice ? set_slice(before, key.slice) : NULL;
    const struct slice_values *groups_after = key.slice ? set_slice(after, key.slice) : NULL;
    if (groups_before && groups_after && groups_before->fingerprint != groups_after->fingerprint) {
        return "that run sorted the samples into other groups";
    }
    return !key.variant && is_better_on_less_truth(other, candidate)
               ? "this run scores better than that run, but covers less of the truth"
               : NULL;
}

struct metric_value baseline_value(struct baseline baseline, const struct result *candidate,
                                   struct value_key key)
{
    static const char *const reasons[] = {
        [MISS_NONE] = "that run's value is undefined",
        [MISS_VARIANT] = "that run has no such variant",
        [MISS_SLICE] = "that run was not sliced this way",
        [MISS_GROUP] = "that run has no such group",
        [MISS_CLASS] = "that run has no value for this class",
    };
    const char *reason = baseline.result ? why_incomparable_at(baseline.result, candidate, key)
                                         : baseline.incomparable;
    if (reason || !baseline.result) {
        return value_undefined(reason);
    }
    enum key_miss miss;
    struct metric_value value = result_value_at(baseline.result, key, &miss);
    if (miss == MISS_NONE && key.class_name.data && value.score.reason) {
        miss = MISS_CLASS;
    }
    return value.score.reason ? value_undefined(reasons[miss]) : value;
}
