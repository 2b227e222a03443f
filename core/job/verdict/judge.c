#include "core/job/verdict/judge.h"

#include <float.h>
#include <sys/param.h>

#include "core/job/results/change.h"
#include "core/job/verdict/interval.h"

/* The groups that one check goes through. */
struct checked_groups {
    const struct slice_groups *all; /* NULL if the threshold has no slice */
    struct group_range range;
    struct text absent_name; /* stands in when the range is empty */
};

static void set_cause(struct check_part *part, enum na_cause cause, const char *reason)
{
    if (reason && part->cause == NA_NONE) {
        part->cause = cause;
        part->reason = reason;
    }
}

/* A difference carries the rounding of the values that it came from. */
static bool is_at_most(const struct threshold *threshold, const struct check_part *part, double a,
                       double b)
{
    double scale = threshold->kind == LIMIT_RANGE    ? 0
                   : threshold_is_percent(threshold) ? 100
                                                     : fmax(fabs(part->before), fabs(part->after));
    return a <= b + 4 * DBL_EPSILON * scale || numbers_agree(a, b);
}

static enum verdict verdict_of(const struct threshold *threshold, const struct check_part *part)
{
    struct bounds bounds = part->interval.method ? part->interval.bounds
                                                 : (struct bounds){part->observed, part->observed};
    if (part->cause != NA_NONE || !isfinite(bounds.lower) || !isfinite(bounds.upper)) {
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

static void find_undefined(const struct check *check, struct part_values values,
                           struct check_part *part)
{
    const struct threshold *threshold = check->threshold;
    /* Backwards, so that the reason of the value under test is preferred to the baseline's. */
    for (size_t i = values.count; i-- > 0;) {
        const struct score *score = &values.values[i].score;
        if (score->reason && part->cause == NA_NONE) {
            set_cause(part, NA_UNDEFINED, score->reason);
            part->cause_is_in_baseline = i == 0 && threshold_has_baseline(threshold);
        }
        part->samples = fmin(part->samples, score->samples);
    }
    if (threshold->kind == LIMIT_GAP && values.count < 2) {
        set_cause(part, NA_UNDEFINED, "there is no other group to compare it with");
    }
    if (threshold->kind == LIMIT_DEGRADATION_PERCENT) {
        set_cause(part, NA_UNDEFINED,
                  result_set(&check->metric->result, part->key.variant)->incomparable);
    }
    if (!isfinite(part->observed)) {
        set_cause(part, NA_UNDEFINED,
                  threshold_is_percent(threshold) ? CHANGE_FROM_ZERO : "the difference overflows");
    }
    if (part->cause == NA_UNDEFINED) {
        part->observed = NAN;
    }
}

static bool take_warning(const struct warning *list, enum warning_effect effect,
                         struct check_part *part)
{
    for (; list && part->cause == NA_NONE; list = list->next) {
        if (warning_types[list->code].effect == effect) {
            part->cause = NA_WARNING;
            part->warning = list;
            return true;
        }
    }
    return false;
}

static void find_warning(const struct check *check, struct part_values values,
                         enum warning_effect effect, struct check_part *part)
{
    for (size_t i = values.count; i-- > 0;) {
        if (take_warning(values.values[i].warnings, effect, part)) {
            part->cause_is_in_baseline = i == 0 && threshold_has_baseline(check->threshold);
        }
    }
    take_warning(check->warnings, effect, part);
}

/* A model at the worst end of the range cannot degrade. A single class or group may really score
 * that badly, so only the overall value counts. But when Assay calls the model, nobody has
 * inspected its answers and misread ones score 0, so each part's own clean value counts. */
static void find_nothing_to_degrade(const struct check *check, struct check_part *part)
{
    static const struct warning warning = {
        WARNING_NOTHING_TO_DEGRADE,
        "the model got nothing right on the clean input, so there is "
        "nothing to degrade; do its labels and its scale fit the truth's?",
        NULL};
    enum direction direction = check->metric->spec.direction;
    double worst = direction == HIGHER_IS_BETTER ? 0 : check->metric->spec.metric->max;
    double clean =
        check->job->calls_model ? part->before : check->metric->result.clean.overall.score.value;
    if (check->threshold->kind == LIMIT_DEGRADATION_PERCENT && clean == worst &&
        !check->job->accepted[warning.code] && take_warning(&warning, EFFECT_NO_PASS, part)) {
        context_warn(check->context, warning.code, "%s", warning.message);
    }
}

static bool judge_values(const struct check *check, struct part_values values,
                         struct check_part *part, struct error *error)
{
    const struct threshold *threshold = check->threshold;
    struct compared_pair pair = check_pair(check, values, NOT_SET);
    part->before = pair.before;
    part->after = pair.after;
    part->observed = check_observe(check, pair.before, pair.after);
    part->samples = INFINITY;
    find_undefined(check, values, part);
    set_cause(part, NA_UNJUDGED, check->metric->spec.metric->never_passes);
    find_warning(check, values, EFFECT_NA, part);
    if (part->cause == NA_NONE && part->samples < threshold->min_samples) {
        part->cause = NA_FEW_SAMPLES;
    }
    if (part->cause == NA_NONE && threshold->confidence > 0 && !check->ignores_confidence) {
        if (!interval_find(check, values, &part->interval, error)) {
            return false;
        }
        set_cause(part, NA_UNJUDGED, part->interval.why_none);
    }
    if (verdict_of(threshold, part) != VERDICT_FAIL) {
        find_warning(check, values, EFFECT_NO_PASS, part);
        find_nothing_to_degrade(check, part);
    }
    part->verdict = verdict_of(threshold, part);
    return true;
}

/* The champion's resamples come from reading its predictions again, and count only if those still
 * give the stored value. */
static struct metric_value champion_value(const struct check *check, struct value_key key)
{
    const struct measured_metric *metric = check->metric;
    struct metric_value stored = baseline_value(metric->champion, &metric->result, key);
    if (stored.score.reason || !(check->threshold->confidence > 0)) {
        return stored;
    }
    struct metric_value again = result_value_at(&metric->champion_again, key, NULL);
    if (!again.units || !numbers_agree(again.score.value, stored.score.value)) {
        stored.no_interval = "a paired interval needs that run's predictions, "
                             "which can no longer be read as they were";
        return stored;
    }
    again.warnings = stored.warnings;
    return again;
}

/* Points the part at the group at this position in the range. */
static void set_group(const struct checked_groups *groups, size_t position, struct check_part *part)
{
    part->group = groups->range.count ? group_range_at(groups->range, position) : NOT_SET;
    part->key.group =
        groups->range.count ? groups->all->names.texts[part->group] : groups->absent_name;
}

static struct metric_value own_value(const struct check *check, struct check_part *part)
{
    const struct result *result = &check->metric->result;
    if (part->key.slice && part->group == NOT_SET &&
        !result_set(result, part->key.variant)->missing) {
        part->miss = MISS_GROUP;
        return value_undefined("the data has no such group");
    }
    return result_value_at(result, part->key, &part->miss);
}

static bool judge_single(const struct check *check, struct check_part *part, struct error *error)
{
    struct metric_value values[2];
    size_t count = 0;
    if (check->threshold->kind == LIMIT_DEGRADATION_PERCENT) {
        struct value_key clean = part->key;
        clean.variant = NULL;
        values[count++] = result_value_at(&check->metric->result, clean, NULL);
    } else if (threshold_is_regression(check->threshold)) {
        values[count++] = champion_value(check, part->key);
    }
    values[count++] = own_value(check, part);
    return judge_values(check, (struct part_values){values, count}, part, error);
}

/* `values` has room for each group. */
static bool judge_gap(const struct check *check, const struct checked_groups *groups,
                      struct metric_value *values, struct check_part *part, struct error *error)
{
    struct part_values all = {values, MAX(groups->range.count, 1)};
    size_t weakest = 0;
    for (size_t i = 0; i < all.count; i++) {
        set_group(groups, i, part);
        values[i] = own_value(check, part);
        if (values[i].score.reason || (!values[weakest].score.reason &&
                                       values[i].score.samples <= values[weakest].score.samples)) {
            weakest = i;
        }
    }
    struct compared_pair pair = check_pair(check, all, NOT_SET);
    set_group(groups, pair.before_index, part);
    part->best_group = part->key.group;
    set_group(groups, pair.after_index, part);
    part->worst_group = part->key.group;
    size_t worst = part->group;
    set_group(groups, weakest, part);
    part->group = worst;
    return judge_values(check, all, part, error);
}

static bool find_groups(const struct check *check, struct checked_groups *groups)
{
    const struct threshold *threshold = check->threshold;
    *groups = (struct checked_groups){0};
    if (threshold->slice == NOT_SET) {
        return true;
    }
    groups->all = &check->metric->dataset->slices[threshold->slice];
    groups->range = slice_groups_named(groups->all, threshold);
    if (groups->range.count) {
        return true;
    }
    const char *second = threshold->groups[1];
    const char *name = arena_printf(check->context->arena, "%s%s%s", threshold->groups[0],
                                    second ? " & " : "", second ? second : "");
    groups->absent_name = name ? text_of(name) : TEXT("");
    return name != NULL;
}

struct text check_class_name(const struct check *check)
{
    const struct loaded_dataset *dataset = check->metric->dataset;
    const struct loader *loader = loader_of(dataset->kind);
    struct text written = text_of(check->threshold->class_name);
    return dataset->base && loader->class_name ? loader->class_name(dataset->base, written)
                                               : written;
}

/* "*" means the classes of the clean input and of this variant: one that a variant lost is na. */
static bool find_classes(const struct check *check, const char *variant, struct intern *classes)
{
    const struct result *result = &check->metric->result;
    const char *name = check->threshold->class_name;
    const struct intern *lists[] = {result->clean.overall.classes.names,
                                    result_set(result, variant)->overall.classes.names};
    *classes = (struct intern){.arena = check->context->arena};
    for (size_t i = 0; is_every(name) && i < COUNT_OF(lists); i++) {
        for (size_t j = 0; j < name_count(lists[i]); j++) {
            if (intern_add(classes, lists[i]->texts[j]) == INTERN_NONE) {
                return false;
            }
        }
    }
    return !name || classes->count || intern_add(classes, check_class_name(check)) != INTERN_NONE;
}

bool judge_parts(const struct check *check, const struct job_variant *variant, part_visitor visit,
                 void *data, struct error *error)
{
    const struct threshold *threshold = check->threshold;
    struct value_key key = {
        .variant = variant ? variant->name : NULL,
        .slice = threshold->slice == NOT_SET ? NULL : check->job->slices[threshold->slice].name};
    struct checked_groups groups;
    struct intern classes;
    if (!find_groups(check, &groups) || !find_classes(check, key.variant, &classes)) {
        return FAIL_MEMORY(error);
    }
    bool is_gap = threshold->kind == LIMIT_GAP;
    size_t group_count = MAX(groups.range.count, 1);
    size_t gap_count = is_gap ? group_count : 0;
    struct metric_value *gap_values =
        ARENA_NEW(check->context->arena, struct metric_value, gap_count);
    bool judged = gap_values || FAIL_MEMORY(error);
    for (size_t c = 0; judged && c < MAX(classes.count, 1); c++) {
        key.class_name = classes.count ? classes.texts[c] : key.class_name;
        for (size_t g = 0; judged && g < (is_gap ? 1 : group_count); g++) {
            struct check_part part = {.key = key};
            set_group(&groups, g, &part);
            judged = context_may_continue(check->context, error) &&
                     (is_gap ? judge_gap(check, &groups, gap_values, &part, error)
                             : judge_single(check, &part, error)) &&
                     (visit(data, &part) || FAIL_MEMORY(error));
        }
    }
    arena_release(check->context->arena, gap_values, gap_count * sizeof *gap_values);
    return judged;
}
