#include "core/job/verdict/advice.h"

#include "core/base/number.h"

static bool has_threshold(const struct job_metric *spec, enum limit_kind kind)
{
    const struct threshold *threshold = spec->thresholds;
    while (threshold && threshold->kind != kind) {
        threshold = threshold->next;
    }
    return threshold != NULL;
}

/* Whether the threshold is a min or max that the metric's worst possible value would fail. */
static bool is_floor(const struct job_metric *spec, const struct threshold *threshold)
{
    bool has_min = threshold->min > spec->metric->min;
    bool has_max = threshold->max < spec->metric->max;
    return threshold->kind == LIMIT_RANGE &&
           (spec->direction == HIGHER_IS_BETTER  ? has_min
            : spec->direction == LOWER_IS_BETTER ? has_max
                                                 : has_min || has_max);
}

static bool has_floor(const struct job_metric *spec)
{
    const struct threshold *threshold = spec->thresholds;
    while (threshold && !is_floor(spec, threshold)) {
        threshold = threshold->next;
    }
    return threshold != NULL;
}

static const char *floor_key(const struct job_metric *spec)
{
    return spec->direction == HIGHER_IS_BETTER ? "min" : "max";
}

void advice_on_threshold(const struct context *context, const struct job_metric *spec,
                         const struct threshold *threshold)
{
    const struct metric *metric = spec->metric;
    if (threshold->kind != LIMIT_RANGE) {
        return;
    }
    if (metric->loosest_max > 0 && isfinite(threshold->max) &&
        threshold->max > metric->loosest_max) {
        context_warn(context, WARNING_LIMIT_IN_ANOTHER_UNIT,
                     "the max of %s for %s is so loose that it may be in another unit, such as "
                     "percent. The metric is: %s",
                     number_exact(threshold->max).text, spec->key, metric->description);
    }
    if (has_floor(spec)) {
        return;
    }
    bool is_higher_better = spec->direction == HIGHER_IS_BETTER;
    bool limits_good_side = isfinite(is_higher_better ? threshold->max : threshold->min);
    bool is_held_to_champion =
        has_threshold(spec, LIMIT_REGRESSION) || has_threshold(spec, LIMIT_REGRESSION_PERCENT);
    context_warn(context,
                 limits_good_side && !is_held_to_champion ? WARNING_LIMIT_ON_WRONG_SIDE
                                                          : WARNING_WORST_VALUE_PASSES,
                 "even the worst possible %s would pass. %s is better, so the limit that stops a "
                 "bad model is \"%s\"",
                 spec->key, is_higher_better ? "Higher" : "Lower", floor_key(spec));
}

static void advise_on_metric(const struct context *context, const struct job_metric *spec)
{
    const struct metric *metric = spec->metric;
    if (has_threshold(spec, LIMIT_DEGRADATION_PERCENT) && !has_floor(spec)) {
        context_warn(context, WARNING_DEGRADATION_WITHOUT_FLOOR,
                     "%s has a degradation limit but no floor: a model that is useless on clean "
                     "data degrades by 0%% and passes. Add a threshold with \"%s\"",
                     spec->key, floor_key(spec));
    }
    if ((spec->scale_min != metric->min || spec->scale_max != metric->max) &&
        !has_threshold(spec, LIMIT_RANGE)) {
        context_warn(context, WARNING_SCALE_IS_NOT_A_THRESHOLD,
                     "config.min and config.max of %s only scale its normalized value; to gate on "
                     "it, add a threshold",
                     spec->key);
    }
}

void advice_on_job(const struct context *context, const struct job *job)
{
    for (size_t i = 0; i < job->metric_count; i++) {
        advise_on_metric(context, &job->metrics[i]);
    }
    for (size_t i = 0; i < job->dataset_count; i++) {
        const struct job_dataset *dataset = &job->datasets[i];
        if (!dataset->is_call_log && !job_dataset_is_used(dataset)) {
            context_warn(context, WARNING_DATASET_UNUSED, "no metric uses %s, so it was not read",
                         dataset->inputs.path);
        }
    }
}

/* Two models may rightly save their predictions in two ways, so this stops no comparison. Returns
 * whether any option differs. */
static bool warn_of_reading_options(const struct evaluation *evaluation)
{
    const json_t *earlier =
        json_object_get(json_object_get(evaluation->champion, "request"), "dataset");
    bool any_differs = false;
    for (enum data_kind kind = 0; kind < DATA_KIND_COUNT; kind++) {
        const struct config *options = &evaluation->job->datasets[MAIN_DATASET].options[kind];
        for (size_t i = 0; i < options->count; i++) {
            const char *name = options->options[i]->name;
            const json_t *own = options->values[i].json;
            const json_t *other = json_member(earlier, name);
            if (own ? !json_equal(own, other) : other != NULL) {
                any_differs = true;
                context_warn(
                    evaluation->context, WARNING_COMPARED_ACROSS_OPTIONS,
                    "the dataset's \"%s\" differs from that of %s, so a change may come from how "
                    "the inputs were read and not from the model",
                    name, evaluation->job->compare_to);
            }
        }
    }
    return any_differs;
}

static const json_t *predictions_digest(const json_t *inputs)
{
    const json_t *input = json_object_get(inputs, "dataset.predictions");
    return json_object_get(input ? input : json_object_get(inputs, "dataset.table"), "sha256");
}

/* Whoever ran the champion knew its inputs, so what that job accepted stays accepted. */
static void warn_of_accepted(const struct evaluation *evaluation)
{
    const json_t *codes = json_object_get(evaluation->champion, "accept");
    for (size_t i = 0; i < json_array_size(codes); i++) {
        struct text code = json_text(json_array_get(codes, i));
        context_warn(evaluation->context, WARNING_CHAMPION_ACCEPTED,
                     "the job of %s accepted the warning %.*s, so its values are taken as they are",
                     evaluation->job->compare_to, TEXT_ARGS(code));
    }
}

void advice_on_champion(const struct evaluation *evaluation)
{
    if (!evaluation->champion) {
        return;
    }
    warn_of_accepted(evaluation);
    if (!warn_of_reading_options(evaluation) &&
        json_equal(predictions_digest(evaluation->inputs),
                   predictions_digest(json_object_get(evaluation->champion, "inputs")))) {
        context_warn(evaluation->context, WARNING_CHAMPION_IDENTICAL,
                     "the predictions have the same bytes as those of %s, so they cannot show any "
                     "regression; check that they are the new model's",
                     evaluation->job->compare_to);
    }
}
