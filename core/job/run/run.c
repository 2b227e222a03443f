#include "core/job/run/run.h"

#include <sys/param.h>

#include "core/job/measure/run_size.h"
#include "core/job/results/comparison.h"
#include "core/job/run/result_json.h"
#include "core/job/verdict/advice.h"
#include "core/job/verdict/check.h"
#include "core/job/verdict/wording.h"

/* From 0 for the worst end of the result's scale to 1 for the best. */
static double merit_of(const struct measured_metric *metric)
{
    const struct job_metric *spec = &metric->spec;
    if (spec->direction == CLOSER_TO_ZERO) {
        double reach = fmax(fabs(spec->scale_min), fabs(spec->scale_max));
        double share = fabs(metric->result.clean.overall.score.value) / reach;
        return share > 1 ? 0 : 1 - share;
    }
    double position = result_position(metric);
    return spec->direction == LOWER_IS_BETTER ? 1 - position : position;
}

static json_t *overall_score(const struct evaluation *evaluation)
{
    double total = 0;
    double weights = 0;
    for (size_t i = 0; i < evaluation->job->metric_count; i++) {
        const struct measured_metric *metric = &evaluation->metrics[i];
        if (result_has_scale(metric)) {
            total += metric->spec.weight * merit_of(metric);
            weights += metric->spec.weight;
        }
    }
    return json_of_number(weights > 0 ? total / weights : NAN);
}

static json_t *dataset_to_json(const struct loaded_dataset *dataset)
{
    const struct dataset *base = dataset->base;
    json_t *entry = json_pack("{ss sI sI}", "units", loader_of(dataset->kind)->units, "count",
                              (json_int_t)base->unit_count, "count_before_sampling",
                              (json_int_t)base->units_before_sampling);
    if (base->cluster_column) {
        json_put(&entry, "resample_by", json_of_string(base->cluster_column));
    }
    const char *key;
    json_t *fact;
    json_object_foreach (dataset->base_is_clean ? base->facts : NULL, key, fact) {
        json_put(&entry, key, json_deep_copy(fact));
    }
    if (dataset->base_is_clean && (base->coverage_unknown || base->units_with_predictions)) {
        json_put(&entry, "units_with_predictions",
                 json_integer((json_int_t)base->units_with_predictions));
        json_put(&entry, "complete", json_boolean(!base->coverage_unknown));
    }
    return entry;
}

/* A dataset that was read as several kinds of data has the facts of them all. */
static json_t *datasets_to_json(const struct evaluation *evaluation)
{
    json_t *datasets = json_object();
    for (size_t i = 0; i < evaluation->dataset_count; i++) {
        const struct loaded_dataset *dataset = &evaluation->datasets[i];
        const char *name = evaluation->job->datasets[dataset->index].name;
        if (!dataset->base) {
            continue;
        }
        json_t *entry = dataset_to_json(dataset);
        const char *key;
        json_t *value;
        json_object_foreach (json_object_get(datasets, name), key, value) {
            json_put(&entry, key, json_incref(value));
        }
        json_put(&datasets, name, entry);
    }
    return datasets;
}

json_t *sample_to_json(const struct sample *sample, const struct dataset *units)
{
    if (!sample || !units) {
        return json_null();
    }
    return json_pack("{sI sI sI}", "size", (json_int_t)units->unit_count, "seed",
                     (json_int_t)sample->seed, "of", (json_int_t)units->units_before_sampling);
}

static const struct dataset *main_units(const struct evaluation *evaluation)
{
    for (size_t i = 0; i < evaluation->dataset_count; i++) {
        if (evaluation->datasets[i].index == MAIN_DATASET) {
            return evaluation->datasets[i].base;
        }
    }
    return NULL;
}

static json_t *saved_predictions(const struct job *job, const struct inference_result *inferred)
{
    json_t *variants = json_object();
    for (size_t i = 0; i < job->variant_count; i++) {
        json_put(&variants, job->variants[i].name, json_of_string(inferred->sets[i + 1].ref));
    }
    return json_pack("{ss? so ss?}", "clean", inferred->sets[0].ref, "variants", variants, "log",
                     inferred->log_ref);
}

static bool judge_threshold(const struct evaluation *evaluation, const struct threshold *threshold,
                            json_t **json, enum verdict *verdict, struct error *error)
{
    struct context scratch;
    if (!context_with_scratch(evaluation->context, &scratch, error)) {
        return false;
    }
    struct check check = {&scratch, evaluation->job, threshold,
                          .metric = &evaluation->metrics[threshold->metric]};
    scratch.warnings = warnings_create_filter(scratch.arena, scratch.warnings);
    advice_on_threshold(&scratch, &check.metric->spec, threshold);
    bool judged =
        ((scratch.warnings && warnings_prepend(scratch.warnings, check.job->accepted, scratch.arena,
                                               &check.warnings)) ||
         FAIL_MEMORY(error)) &&
        check_judge(&check, run_size_listed_parts(evaluation, threshold), json, verdict, error);
    arena_destroy(scratch.arena);
    return judged;
}

/* `verdicts` has one for each metric, and each starts as a pass. */
static bool put_checks(const struct evaluation *evaluation, const struct run_samples *samples,
                       enum verdict *verdicts, json_t **run, struct error *error)
{
    const struct job *job = evaluation->job;
    enum verdict overall = job->threshold_count ? VERDICT_PASS : VERDICT_NA;
    json_t *checks = json_array();
    for (size_t i = 0; i < job->threshold_count; i++) {
        json_t *check = NULL;
        enum verdict verdict = VERDICT_NA;
        if (!judge_threshold(evaluation, &job->thresholds[i], &check, &verdict, error)) {
            json_decref(checks);
            return false;
        }
        json_put(&check, "samples_behind", samples_behind_check(samples, i));
        json_push(&checks, check);
        enum verdict *of_metric = &verdicts[job->thresholds[i].metric];
        *of_metric = MAX(verdict, *of_metric);
        overall = MAX(verdict, overall);
    }
    json_put(run, "checks", checks);
    json_put(run, "verdict", json_string(verdict_name(overall)));
    return true;
}

static bool put_results(const struct evaluation *evaluation, const enum verdict *verdicts,
                        json_t **run, struct error *error)
{
    json_t *results = json_object();
    for (size_t i = 0; i < evaluation->metric_count; i++) {
        if (!context_may_continue(evaluation->context, error)) {
            json_decref(results);
            return false;
        }
        const struct measured_metric *metric = &evaluation->metrics[i];
        json_t *entry = result_to_json(metric);
        if (metric->spec.thresholds) {
            json_put(&entry, "verdict", json_string(verdict_name(verdicts[i])));
        }
        if (evaluation->job->compare_to) {
            json_put(&entry, "comparison",
                     comparison_with_champion(&metric->result, metric->champion,
                                              evaluation->champion_results.id));
        }
        json_put(&results, metric->spec.key, entry);
    }
    json_put(run, "results", results);
    return true;
}

bool run_write(const struct evaluation *evaluation, const struct run_samples *samples, json_t **run,
               struct error *error)
{
    const struct job *job = evaluation->job;
    enum verdict *verdicts =
        ARENA_NEW(evaluation->context->arena, enum verdict, evaluation->metric_count);
    advice_on_champion(evaluation);
    *run = run_without_results(job->request, "completed", json_null());
    if (!(verdicts || FAIL_MEMORY(error)) ||
        !put_checks(evaluation, samples, verdicts, run, error) ||
        !put_results(evaluation, verdicts, run, error)) {
        json_decref(*run);
        *run = NULL;
        return false;
    }
    json_put(run, "score", overall_score(evaluation));
    json_put(run, "compared_to", json_of_string(evaluation->champion_results.id));
    json_put(run, "warnings", warnings_to_json(evaluation->context->warnings, job->accepted));
    json_put(run, "datasets", datasets_to_json(evaluation));
    json_put(run, "sample", sample_to_json(job->sample, main_units(evaluation)));
    json_put(run, "inputs", json_incref(evaluation->inputs));
    json_put(run, "details", json_incref(evaluation->details));
    if (evaluation->inferred) {
        json_put(run, "predictions", saved_predictions(job, evaluation->inferred));
    }
    if (*run && !run_add_wording(evaluation->context->arena, *run)) {
        json_decref(*run);
        *run = NULL;
    }
    return *run || FAIL_MEMORY(error);
}
