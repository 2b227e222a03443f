#include "core/job/measure/explanation.h"

#include <sys/param.h>

enum {
    LIST_LIMIT = 100,
    SAMPLE_LIMIT = 2000,
    BROKEN_LIMIT = 1000,        /* shared out among the variants */
    UNASKED_UNIT_LIMIT = 100000 /* larger datasets list samples only with "explain" */
};

static bool lists_detail(const struct metric *metric, const struct detail *detail)
{
    for (size_t i = 0; metric->details && metric->details[i]; i++) {
        if (metric->details[i] == detail) {
            return true;
        }
    }
    return false;
}

static bool is_first_with_detail(const struct evaluation *evaluation, const struct result *result,
                                 const struct detail *detail)
{
    for (const struct result *earlier = evaluation->results; earlier < result; earlier++) {
        if (earlier->subject == result->subject && lists_detail(earlier->spec.metric, detail)) {
            return false;
        }
    }
    return true;
}

static bool add_detail(const struct evaluation *evaluation, const struct result *result,
                       const struct detail *detail, const struct scope *whole, struct error *error)
{
    json_t *chart = NULL;
    if (!detail->build(whole, &result->spec.config, &chart, error)) {
        json_decref(chart);
        return false;
    }
    if (!chart) {
        return true;
    }
    const char *name = detail->name;
    if (json_object_get(evaluation->details, name)) {
        name = arena_printf(whole->context->arena, "%s.%s", result->spec.key, name);
    }
    json_put(&chart, "result", json_string(result->spec.key));
    return json_object_set_new(evaluation->details, name, chart) == 0 || FAIL_MEMORY(error);
}

bool explanation_add_details(const struct evaluation *evaluation, const struct subject *subject,
                             const struct scope *whole, struct error *error)
{
    for (size_t i = 0; i < evaluation->result_count; i++) {
        const struct result *result = &evaluation->results[i];
        const struct detail *const *details = result->spec.metric->details;
        for (; result->subject == subject && details && *details; details++) {
            if ((evaluation->job->explain || !(*details)->costly) &&
                is_first_with_detail(evaluation, result, *details) &&
                !add_detail(evaluation, result, *details, whole, error)) {
                return false;
            }
        }
    }
    return true;
}

json_t *unit_id_to_json(const struct dataset *dataset, size_t unit)
{
    return dataset->ids ? json_of_text(dataset->ids[unit]) : json_sprintf("%zu", unit);
}

/* The units that lose most, worst first; on a tie, the earlier. */
struct ranking {
    size_t units[LIST_LIMIT];
    double harms[LIST_LIMIT];
    size_t count;
};

static void rank_units(const double *losses, const double *clean_losses, size_t unit_count,
                       size_t limit, struct ranking *ranking)
{
    double entry = 0;
    for (size_t unit = 0; unit < unit_count; unit++) {
        double harm = losses[unit] - (clean_losses ? clean_losses[unit] : 0);
        if (!(harm > entry)) {
            continue;
        }
        size_t at = ranking->count < limit ? ranking->count++ : limit - 1;
        for (; at > 0 && ranking->harms[at - 1] < harm; at--) {
            ranking->units[at] = ranking->units[at - 1];
            ranking->harms[at] = ranking->harms[at - 1];
        }
        ranking->units[at] = unit;
        ranking->harms[at] = harm;
        entry = ranking->count == limit ? ranking->harms[limit - 1] : 0;
    }
}

static bool add_sample(const struct evaluation *evaluation, const struct result *result,
                       const struct job_variant *variant, const struct scope *whole, size_t unit,
                       double loss, struct error *error)
{
    const struct explainer *explainer = result->spec.metric->explainer;
    json_t *facts = NULL;
    if (!explainer->describe(whole, &result->spec.config, unit, &facts, error)) {
        return false;
    }
    json_t *sample =
        json_pack("{ss ss ss? so so ss so}", "kind", variant ? "broken" : "worst", "result",
                  result->spec.key, "variant", variant ? variant->name : NULL, "id",
                  unit_id_to_json(result->subject->base, unit), "loss", json_of_count(loss),
                  "loss_is", explainer->loss, "facts", facts);
    if (variant) {
        json_put(&sample, "clean_loss", json_of_count(result->clean_losses[unit]));
    }
    return json_array_append_new(evaluation->samples, sample) == 0 || FAIL_MEMORY(error);
}

static bool list_samples(const struct evaluation *evaluation, struct result *result,
                         const struct job_variant *variant, const struct scope *whole,
                         struct error *error)
{
    size_t variant_count = evaluation->job->variant_count;
    size_t unit_count = whole->dataset->unit_count;
    bool keeps_losses = !variant && variant_count && result->spec.dataset == MAIN_DATASET;
    double *losses = ARENA_NEW(keeps_losses ? evaluation->context->arena : whole->context->arena,
                               double, unit_count);
    if (!losses) {
        return FAIL_MEMORY(error);
    }
    if (!result->spec.metric->explainer->losses(whole, &result->spec.config, losses, error)) {
        return false;
    }
    struct ranking ranking = {.count = 0};
    size_t share = variant ? BROKEN_LIMIT / variant_count : LIST_LIMIT;
    rank_units(losses, variant ? result->clean_losses : NULL, unit_count, MIN(share, LIST_LIMIT),
               &ranking);
    for (size_t i = 0; i < ranking.count && json_array_size(evaluation->samples) < SAMPLE_LIMIT;
         i++) {
        size_t unit = ranking.units[i];
        if (!add_sample(evaluation, result, variant, whole, unit, losses[unit], error)) {
            return false;
        }
    }
    if (keeps_losses) {
        result->clean_losses = losses;
    }
    return true;
}

static bool is_first_with_explainer(const struct evaluation *evaluation,
                                    const struct result *result)
{
    for (const struct result *earlier = evaluation->results; earlier < result; earlier++) {
        if (earlier->subject == result->subject &&
            earlier->spec.metric->explainer == result->spec.metric->explainer) {
            return false;
        }
    }
    return result->spec.metric->explainer != NULL;
}

bool explanation_add_samples(const struct evaluation *evaluation, const struct subject *subject,
                             size_t branch, const struct scope *whole, struct error *error)
{
    const struct job_variant *variant = branch_variant(evaluation->job, branch);
    if (!evaluation->job->explain &&
        (subject->base->unit_count > UNASKED_UNIT_LIMIT || subject->base->ids_dropped)) {
        return true;
    }
    for (size_t i = 0; i < evaluation->result_count; i++) {
        struct result *result = &evaluation->results[i];
        bool applies = variant ? result->clean_losses != NULL : branch == CLEAN_BRANCH;
        if (applies && result->subject == subject && is_first_with_explainer(evaluation, result) &&
            !list_samples(evaluation, result, variant, whole, error)) {
            return false;
        }
    }
    return true;
}
