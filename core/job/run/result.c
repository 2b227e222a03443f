#include "core/job/run/result.h"

#include <inttypes.h>

#include "core/job/measure/fingerprint.h"
#include "core/job/verdict/change.h"

bool result_has_scale(const struct result *result)
{
    return isfinite(result->spec.scale_min) && isfinite(result->spec.scale_max);
}

double result_position(const struct result *result)
{
    const struct job_metric *spec = &result->spec;
    double value = result->branches[CLEAN_BRANCH].whole.score.value;
    double position = (value - spec->scale_min) / (spec->scale_max - spec->scale_min);
    return isnan(position) ? NAN : fmin(fmax(position, 0), 1);
}

static json_t *score_to_json(struct score score)
{
    json_t *object = json_object();
    json_put(&object, "value", json_of_number(score.value));
    json_put(&object, "samples", json_of_count(score.samples));
    if (score.reason) {
        json_put(&object, "reason", json_of_string(score.reason));
    }
    return object;
}

static void put_classes(json_t **object, const struct reading *reading)
{
    if (!reading->class_count) {
        return;
    }
    json_t *classes = json_object();
    for (size_t i = 0; i < reading->class_count; i++) {
        json_put_text_key(&classes, reading->classes[i].name,
                          score_to_json(reading->classes[i].score));
    }
    json_put(object, "classes", classes);
}

static void put_gap(json_t **object, enum direction direction, struct partition partition,
                    const struct reading *readings)
{
    struct extremes gap = {0};
    for (size_t i = 0; i < partition.count; i++) {
        extremes_add(&gap, direction, readings[i].score.value);
    }
    if (gap.count < 2 || isnan(gap.best)) {
        json_put(object, "gap", json_null());
        json_put(object, "reason",
                 json_string(isnan(gap.best) ? "a group's value is undefined"
                                             : "there are not two groups to compare"));
        return;
    }
    json_put(object, "gap", json_of_number(change_worsening(direction, gap.best, gap.worst)));
    json_put(object, "best", json_of_text(partition.groups[gap.best_index].name));
    json_put(object, "worst", json_of_text(partition.groups[gap.worst_index].name));
}

static json_t *fingerprint_to_json(uint64_t fingerprint)
{
    return json_sprintf("%016" PRIx64, fingerprint);
}

static json_t *slicing_to_json(enum direction direction, struct partition partition,
                               const struct reading *readings)
{
    json_t *groups = json_object();
    for (size_t i = 0; i < partition.count; i++) {
        json_t *group = score_to_json(readings[i].score);
        put_classes(&group, &readings[i]);
        json_put_text_key(&groups, partition.groups[i].name, group);
    }
    json_t *object = json_object();
    put_gap(&object, direction, partition, readings);
    json_put(&object, "fingerprint", fingerprint_to_json(partition.fingerprint));
    json_put(&object, "groups", groups);
    return object;
}

static void put_breakdown(json_t **object, const struct job *job, const struct result *result,
                          const struct measurement *measurement)
{
    if (measurement->whole.doubt) {
        json_put(object, "doubt", json_of_string(measurement->whole.doubt));
    }
    if (measurement->whole.basis) {
        json_put(object, "basis", json_of_string(measurement->whole.basis));
    }
    put_classes(object, &measurement->whole);
    if (!measurement->groups) {
        return;
    }
    json_t *slices = json_object();
    for (size_t i = 0; i < job->slicing_count; i++) {
        if (measurement->groups[i]) {
            json_put(&slices, job->slicings[i].name,
                     slicing_to_json(result->spec.metric->direction, result->subject->partitions[i],
                                     measurement->groups[i]));
        }
    }
    json_put(object, "slices", slices);
}

static json_t *variant_to_json(const struct job *job, const struct result *result, size_t branch)
{
    const struct job_variant *variant = branch_variant(job, branch);
    const struct measurement *measurement = &result->branches[branch];
    struct score clean = result->branches[CLEAN_BRANCH].whole.score;
    struct score own = measurement->whole.score;
    double percent =
        change_worsening_percent(result->spec.metric->direction, clean.value, own.value);
    const char *reason = own.reason                  ? own.reason
                         : clean.reason              ? "the clean value is undefined"
                         : measurement->incomparable ? measurement->incomparable
                         : isnan(percent)            ? CHANGE_FROM_ZERO
                                                     : NULL;
    json_t *object = score_to_json(own);
    json_put(&object, "degradation_percent", json_of_number(reason ? NAN : percent));
    json_put(&object, "reason", json_of_string(reason));
    json_put(&object, "transform", json_of_string(variant->transform));
    json_put(&object, "severity",
             variant->severity ? json_deep_copy(variant->severity) : json_null());
    put_breakdown(&object, job, result, measurement);
    return object;
}

/* Later settings are the more particular: a resolved value replaces an unset option. */
static void merge_settings(json_t **protocol, const json_t *settings)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)settings, key, value) {
        if (!json_is_null(value) || !json_object_get(*protocol, key)) {
            json_put(protocol, key, json_deep_copy(value));
        }
    }
}

static json_t *protocol_of(const struct evaluation *evaluation, const struct result *result,
                           const json_t *config)
{
    const char *fixed = result->spec.metric->protocol;
    json_t *protocol = fixed ? json_loads(fixed, 0, NULL) : json_object();
    json_put(&protocol, "reference", json_of_string(result->spec.family->reference));
    if (result->subject->base) {
        merge_settings(&protocol, result->subject->base->protocol);
    }
    if (evaluation->inferred && evaluation->inferred->protocol) {
        json_put(&protocol, "inference", json_deep_copy(evaluation->inferred->protocol));
    }
    merge_settings(&protocol, config);
    merge_settings(&protocol, result->protocol);
    return protocol;
}

static json_t *resolved_config(const struct result *result)
{
    const struct config *config = &result->spec.config;
    json_t *object = config_to_json(config);
    for (size_t i = 0; i < config->count; i++) {
        const json_t *resolved = json_object_get(result->protocol, config->options[i]->name);
        if (config->options[i]->is_resolved && resolved) {
            json_put(&object, config->options[i]->name, json_deep_copy(resolved));
        }
    }
    return object;
}

static json_t *identity_of(const struct job *job, const struct job_metric *spec)
{
    const struct metric *metric = spec->metric;
    return json_pack("{ss ss ss ss ss ss? s[oo] ss}", "metric", spec->full_name, "display_name",
                     metric->display_name, "version", metric_version(metric), "kind",
                     family_kind(spec->family), "direction", direction_name(metric->direction),
                     "unit", metric->unit, "range", json_of_count(metric->min),
                     json_of_count(metric->max), "dataset", job->datasets[spec->dataset].name);
}

json_t *result_to_json(const struct evaluation *evaluation, const struct result *result)
{
    const struct job *job = evaluation->job;
    const struct measurement *clean = &result->branches[CLEAN_BRANCH];
    const struct dataset *base = result->subject->base;
    json_t *object = identity_of(job, &result->spec);
    json_put(&object, "value", json_of_number(clean->whole.score.value));
    json_put(&object, "reason", json_of_string(clean->whole.score.reason));
    if (result_has_scale(result)) {
        double position = result_position(result);
        json_put(&object, "normalized",
                 json_of_number(result->spec.inverted ? 1 - position : position));
    }
    json_put(&object, "samples", json_of_count(clean->whole.score.samples));
    json_put(&object, "verdict", json_string("na"));
    if (result->companion_of) {
        json_put(&object, "companion_of", json_string(result->companion_of));
    }
    json_put(&object, "config", resolved_config(result));
    json_put(&object, "protocol",
             protocol_of(evaluation, result, json_object_get(object, "config")));
    json_put(&object, "truth_fingerprint",
             base ? fingerprint_to_json(fingerprint_of_truth(base, &result->spec)) : json_null());
    put_breakdown(&object, job, result, clean);
    if (subject_variant_count(job, result->subject)) {
        json_t *variants = json_object();
        for (size_t i = 0; i < job->variant_count; i++) {
            json_put(&variants, job->variants[i].name, variant_to_json(job, result, i + 1));
        }
        json_put(&object, "variants", variants);
        json_put(&object, "robustness", robustness_to_json(job, result));
    }
    return object;
}
