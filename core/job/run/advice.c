#include "core/job/run/advice.h"

static bool has_threshold(const struct job_metric *spec, enum limit_kind kind)
{
    const struct threshold *threshold = spec->thresholds;
    while (threshold && threshold->kind != kind) {
        threshold = threshold->next;
    }
    return threshold != NULL;
}

/* A limit on the side where the metric gets worse, and short of the worst that it can be. */
static bool has_floor(const struct job_metric *spec)
{
    const struct metric *metric = spec->metric;
    for (const struct threshold *threshold = spec->thresholds; threshold;
         threshold = threshold->next) {
        if (threshold->kind == LIMIT_RANGE &&
            (metric->direction == HIGHER_IS_BETTER ? threshold->min > metric->min
                                                   : threshold->max < metric->max)) {
            return true;
        }
    }
    return false;
}

static void advise_on_metric(const struct context *context, const struct job_metric *spec)
{
    const struct metric *metric = spec->metric;
    const char *floor = metric->direction == HIGHER_IS_BETTER ? "min" : "max";
    if (has_threshold(spec, LIMIT_DEGRADATION_PERCENT) && !has_floor(spec)) {
        context_warn(context, WARNING_DEGRADATION_WITHOUT_FLOOR,
                     "%s has a degradation limit but no floor: a model that is dead on clean data "
                     "too degrades by 0%% and passes. Add a threshold with \"%s\"",
                     spec->key, floor);
    } else if (has_threshold(spec, LIMIT_RANGE) && !has_floor(spec)) {
        context_warn(context, WARNING_WORST_VALUE_PASSES,
                     "the worst value that %s can have is within its min and max. %s is better, so "
                     "the limit that holds a bad model back is \"%s\"",
                     spec->key, metric->direction == HIGHER_IS_BETTER ? "Higher" : "Lower", floor);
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
                         dataset->inputs.role);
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
            const json_t *other = json_object_get(earlier, name);
            if (own ? !json_equal(own, other) : other && !json_is_null(other)) {
                any_differs = true;
                context_warn(evaluation->context, WARNING_COMPARED_ACROSS_OPTIONS,
                             "the dataset's \"%s\" is not as in %s, so a change may come from how "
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

void advice_on_champion(const struct evaluation *evaluation)
{
    if (evaluation->champion && !warn_of_reading_options(evaluation) &&
        json_equal(predictions_digest(evaluation->inputs),
                   predictions_digest(json_object_get(evaluation->champion, "inputs")))) {
        context_warn(evaluation->context, WARNING_CHAMPION_IDENTICAL,
                     "the predictions have the same bytes as those of %s, so they cannot show any "
                     "regression; check that they are the new model's",
                     evaluation->job->compare_to);
    }
}
