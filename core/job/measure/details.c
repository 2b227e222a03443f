#include "core/job/measure/details.h"

static bool lists_detail(const struct metric *metric, const struct detail *detail)
{
    for (size_t i = 0; metric->details && metric->details[i]; i++) {
        if (metric->details[i] == detail) {
            return true;
        }
    }
    return false;
}

static bool is_first_with_detail(const struct evaluation *evaluation,
                                 const struct measured_metric *metric, const struct detail *detail)
{
    for (const struct measured_metric *earlier = evaluation->metrics; earlier < metric; earlier++) {
        if (earlier->dataset == metric->dataset && lists_detail(earlier->spec.metric, detail)) {
            return false;
        }
    }
    return true;
}

static bool add_detail(const struct evaluation *evaluation, const struct job_metric *spec,
                       const struct detail *detail, const struct scope *whole, struct error *error)
{
    json_t *chart = NULL;
    if (!detail->build(whole, &spec->config, &chart, error)) {
        json_decref(chart);
        return false;
    }
    if (!chart) {
        return true;
    }
    const char *name = detail->name;
    if (json_object_get(evaluation->details, name)) {
        name = arena_printf(whole->context->arena, "%s.%s", spec->key, name);
    }
    json_put(&chart, "result", json_string(spec->key));
    return json_object_set_new(evaluation->details, name, chart) == 0 || FAIL_MEMORY(error);
}

bool details_add(const struct evaluation *evaluation, const struct prediction_set *clean,
                 struct error *error)
{
    for (size_t i = 0; !clean->missing && i < evaluation->metric_count; i++) {
        const struct measured_metric *metric = &evaluation->metrics[i];
        const struct scope *whole = &clean->scopes[metric->dataset->kind];
        const struct detail *const *details = metric->spec.metric->details;
        for (; metric->spec.dataset == clean->dataset_index && details && *details; details++) {
            if ((evaluation->job->explain || !(*details)->costly) &&
                is_first_with_detail(evaluation, metric, *details) &&
                !add_detail(evaluation, &metric->spec, *details, whole, error)) {
                return false;
            }
        }
    }
    return true;
}
