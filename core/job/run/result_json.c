#include "core/job/run/result_json.h"

#include <inttypes.h>

#include "core/job/results/change.h"
#include "core/job/run/robustness.h"

bool result_has_scale(const struct measured_metric *metric)
{
    return isfinite(metric->spec.scale_min) && isfinite(metric->spec.scale_max);
}

double result_position(const struct measured_metric *metric)
{
    const struct job_metric *spec = &metric->spec;
    double value = metric->result.clean.overall.score.value;
    double position = (value - spec->scale_min) / (spec->scale_max - spec->scale_min);
    return isnan(position) ? NAN : fmin(fmax(position, 0), 1);
}

static json_t *fingerprint_to_json(uint64_t fingerprint)
{
    return json_sprintf("%016" PRIx64, fingerprint);
}

/* Lists the warnings from `first` until `end`. */
static void put_warnings(json_t **object, const struct warning *first, const struct warning *end)
{
    if (first == end) {
        return;
    }
    json_t *list = json_array();
    for (const struct warning *warning = first; warning != end; warning = warning->next) {
        json_push(&list, json_pack("{ss so}", "code", warning_types[warning->code].code, "message",
                                   json_of_string(warning->message)));
    }
    json_put(object, "warnings", list);
}

/* NaN if the variant's value at `key` cannot be compared with the clean one. */
static double degradation_at(const struct result *result, struct value_key key, double value)
{
    bool is_comparable = !result_set(result, key.variant)->incomparable;
    key.variant = NULL;
    double clean = result_value_at(result, key, NULL).score.value;
    return is_comparable ? change_worsening_percent(result->direction, clean, value) : NAN;
}

static json_t *score_to_json(const struct result *result, struct value_key key, struct score score)
{
    json_t *object = json_object();
    json_put(&object, "value", json_of_number(score.value));
    json_put(&object, "samples", json_of_count(score.samples));
    if (key.variant) {
        json_put(&object, "degradation_percent",
                 json_of_number(degradation_at(result, key, score.value)));
    }
    if (score.reason) {
        json_put(&object, "reason", json_of_string(score.reason));
    }
    return object;
}

static void put_classes(json_t **object, const struct result *result, struct value_key key,
                        struct value_map classes)
{
    if (!classes.names) {
        return;
    }
    json_t *entries = json_object();
    for (size_t i = 0; i < classes.names->count; i++) {
        key.class_name = classes.names->texts[i];
        json_put_text_key(&entries, key.class_name,
                          score_to_json(result, key, classes.values[i].score));
    }
    json_put(object, "classes", entries);
}

static void put_gap(json_t **object, enum direction direction, struct value_map groups)
{
    struct extremes gap = {0};
    for (size_t i = 0; i < groups.names->count; i++) {
        extremes_add(&gap, direction, groups.values[i].score.value);
    }
    if (gap.count < 2 || isnan(gap.best)) {
        json_put(object, "gap", json_null());
        json_put(object, "reason",
                 json_string(isnan(gap.best) ? "a group's value is undefined"
                                             : "there are not two groups to compare"));
        return;
    }
    json_put(object, "gap", json_of_number(change_worsening(direction, gap.best, gap.worst)));
    json_put(object, "best", json_of_text(groups.names->texts[gap.best_index]));
    json_put(object, "worst", json_of_text(groups.names->texts[gap.worst_index]));
}

static json_t *slice_to_json(const struct result *result, const char *variant,
                             const struct slice_values *slice)
{
    const struct warning *inherited = result_set(result, variant)->overall.warnings;
    json_t *groups = json_object();
    for (size_t i = 0; i < slice->groups.names->count; i++) {
        const struct metric_value *value = &slice->groups.values[i];
        struct value_key key = {variant, slice->name, .group = slice->groups.names->texts[i]};
        json_t *group = score_to_json(result, key, value->score);
        put_warnings(&group, value->warnings, inherited);
        put_classes(&group, result, key, value->classes);
        json_put_text_key(&groups, key.group, group);
    }
    json_t *object = json_object();
    put_gap(&object, result->direction, slice->groups);
    json_put(&object, "fingerprint", fingerprint_to_json(slice->fingerprint));
    json_put(&object, "groups", groups);
    return object;
}

/* What the clean values and a variant's have in common. */
static void put_breakdown(json_t **object, const struct result *result, const char *variant)
{
    const struct set_values *set = result_set(result, variant);
    put_warnings(object, set->overall.warnings, NULL);
    if (set->basis) {
        json_put(object, "basis", json_of_string(set->basis));
    }
    put_classes(object, result, (struct value_key){.variant = variant}, set->overall.classes);
    if (!set->slice_count) {
        return;
    }
    json_t *slices = json_object();
    for (size_t i = 0; i < set->slice_count; i++) {
        json_put(&slices, set->slices[i].name, slice_to_json(result, variant, &set->slices[i]));
    }
    json_put(object, "slices", slices);
}

static json_t *variant_to_json(const struct result *result, const char *variant)
{
    const struct set_values *set = result_set(result, variant);
    struct value_key key = {.variant = variant};
    struct score own = set->overall.score;
    const char *reason = own.reason                           ? own.reason
                         : result->clean.overall.score.reason ? "the clean value is undefined"
                         : set->incomparable                  ? set->incomparable
                         : isnan(degradation_at(result, key, own.value)) ? CHANGE_FROM_ZERO
                                                                         : NULL;
    json_t *object = score_to_json(result, key, own);
    json_put(&object, "reason", json_of_string(reason));
    json_put(&object, "transform", json_of_string(set->transform));
    json_put(&object, "severity", set->severity ? json_deep_copy(set->severity) : json_null());
    put_breakdown(&object, result, variant);
    return object;
}

static json_t *identity_of(const struct measured_metric *metric)
{
    const struct result *result = &metric->result;
    const struct metric *descriptor = metric->spec.metric;
    return json_pack("{ss ss ss ss ss ss? s[oo] ss}", "metric", result->metric, "display_name",
                     descriptor->display_name, "version", result->version, "kind",
                     family_kind(result->family), "direction", direction_name(result->direction),
                     "unit", descriptor->unit, "range", json_of_count(descriptor->min),
                     json_of_count(descriptor->max), "dataset", result->dataset);
}

json_t *result_to_json(const struct measured_metric *metric)
{
    const struct result *result = &metric->result;
    struct score clean = result->clean.overall.score;
    json_t *object = identity_of(metric);
    json_put(&object, "value", json_of_number(clean.value));
    json_put(&object, "reason", json_of_string(clean.reason));
    if (result_has_scale(metric)) {
        double position = result_position(metric);
        json_put(&object, "normalized",
                 json_of_number(metric->spec.inverted ? 1 - position : position));
    }
    json_put(&object, "samples", json_of_count(clean.samples));
    json_put(&object, "verdict", json_string("na"));
    if (metric->companion_of) {
        json_put(&object, "companion_of", json_string(metric->companion_of));
    }
    json_put(&object, "config", json_incref((json_t *)result->config));
    json_put(&object, "protocol", json_incref((json_t *)result->protocol));
    json_put(&object, "truth_fingerprint",
             result->has_truth ? fingerprint_to_json(result->truth_fingerprint) : json_null());
    put_breakdown(&object, result, NULL);
    if (result->variant_names) {
        json_t *variants = json_object();
        for (size_t i = 0; i < result->variant_names->count; i++) {
            const char *name = result->variant_names->texts[i].data;
            json_put(&variants, name, variant_to_json(result, name));
        }
        json_put(&object, "variants", variants);
        json_put(&object, "robustness", robustness_to_json(result));
    }
    return object;
}
