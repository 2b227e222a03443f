/* Evaluates a job: measure, judge, and write the run. */
#include <sys/param.h>

#include "core/base/number.h"
#include "core/base/warnings.h"
#include "core/job/measure/explanation.h"
#include "core/job/measure/inputs.h"
#include "core/job/run/advice.h"
#include "core/job/run/comparison.h"
#include "core/job/run/result.h"
#include "core/job/verdict/check.h"

static bool hide_signature(void *data, json_t *holder, const char *key, const struct place *place)
{
    (void)data;
    (void)place;
    const json_t *ref = json_object_get(holder, key);
    return !json_is_string(ref) ||
           json_object_set_new(holder, key, json_of_text(ref_shown(ref))) == 0;
}

static json_t *request_as_shown(const json_t *request)
{
    json_t *copy = request ? json_deep_copy(request) : json_null();
    if (!job_visit_refs(copy, hide_signature, NULL) ||
        !hide_signature(NULL, json_object_get(copy, "inference"), "url", NULL)) {
        json_decref(copy);
        return NULL;
    }
    return copy;
}

/* A version may have been written as a number, but is a label. */
static json_t *label_of(const json_t *value)
{
    if (json_is_number(value)) {
        return json_string(number_exact(json_number_value(value)).text);
    }
    return json_of_string(json_is_boolean(value) ? json_is_true(value) ? "true" : "false"
                                                 : json_string_value(value));
}

/* Every run has these keys, in this order; a completed one then fills them in. */
json_t *run_without_results(const json_t *request, const char *status, json_t *problem)
{
    const json_t *tags = json_object_get(request, "tags");
    const json_t *accept = json_object_get(request, "accept");
    return json_pack("{ss ss sn so so so s[] s{} s[] so so s{} sn s{} s{} so ss}", "status", status,
                     "verdict", "na", "score", "model", label_of(json_object_get(request, "model")),
                     "model_version", label_of(json_object_get(request, "model_version")), "tags",
                     json_is_object(tags) ? json_deep_copy(tags) : json_object(), "checks",
                     "results", "warnings", "accept",
                     json_is_array(accept) ? json_deep_copy(accept) : json_array(), "error",
                     problem, "datasets", "sample", "inputs", "details", "request",
                     request_as_shown(request), "assay_version", ASSAY_VERSION);
}

static json_t *overall_score(const struct evaluation *evaluation)
{
    double total = 0;
    double weights = 0;
    for (size_t i = 0; i < evaluation->job->metric_count; i++) {
        const struct result *result = &evaluation->results[i];
        if (result_has_scale(result)) {
            double position = result_position(result);
            bool is_turned = result->spec.metric->direction == LOWER_IS_BETTER;
            total += result->spec.weight * (is_turned ? 1 - position : position);
            weights += result->spec.weight;
        }
    }
    return json_of_number(weights > 0 ? total / weights : NAN);
}

static json_t *datasets_to_json(const struct evaluation *evaluation)
{
    json_t *datasets = json_object();
    for (size_t i = 0; i < evaluation->subject_count; i++) {
        const struct subject *subject = &evaluation->subjects[i];
        const struct dataset *base = subject->base;
        const char *name = evaluation->job->datasets[subject->dataset_index].name;
        if (!base || json_object_get(datasets, name)) {
            continue;
        }
        json_t *entry = json_pack("{ss sI sI}", "units", loader_of(subject->kind)->units, "count",
                                  (json_int_t)base->unit_count, "count_before_sampling",
                                  (json_int_t)base->units_before_sampling);
        const char *key;
        json_t *fact;
        json_object_foreach (subject->base_is_clean ? base->facts : NULL, key, fact) {
            json_put(&entry, key, json_deep_copy(fact));
        }
        if (subject->base_is_clean && base->coverage_unknown) {
            json_put(&entry, "units_with_predictions",
                     json_integer((json_int_t)base->units_with_predictions));
        }
        json_put(&datasets, name, entry);
    }
    return datasets;
}

static json_t *sample_to_json(const struct sample *sample, const struct dataset *units)
{
    if (!sample || !units) {
        return json_null();
    }
    return json_pack("{sI sI sI}", "size", (json_int_t)units->unit_count, "seed",
                     (json_int_t)sample->seed, "of", (json_int_t)units->units_before_sampling);
}

static const struct dataset *main_units(const struct evaluation *evaluation)
{
    for (size_t i = 0; i < evaluation->subject_count; i++) {
        if (evaluation->subjects[i].dataset_index == MAIN_DATASET) {
            return evaluation->subjects[i].base;
        }
    }
    return NULL;
}

static json_t *kept_predictions(const struct job *job, const struct inference_result *inferred)
{
    json_t *variants = json_object();
    for (size_t i = 0; i < job->variant_count; i++) {
        json_put(&variants, job->variants[i].name, json_of_string(inferred->branches[i + 1].ref));
    }
    return json_pack("{ss? so ss?}", "clean", inferred->branches[CLEAN_BRANCH].ref, "variants",
                     variants, "log", inferred->log_ref);
}

static bool put_check(struct judging judging, json_t *checks, enum verdict *verdict,
                      struct error *error)
{
    size_t index = (size_t)(judging.threshold - judging.evaluation->job->thresholds);
    struct context scratch;
    if (!context_with_scratch(judging.context, &scratch, error)) {
        return false;
    }
    json_t *check;
    judging.context = &scratch;
    bool judged = check_judge(&judging, &check, verdict, error) &&
                  (json_array_set_new(checks, index, check) == 0 || FAIL_MEMORY(error));
    arena_destroy(scratch.arena);
    return judged;
}

/* Judges the thresholds of one result into their places in `checks`, and completes the result. */
static bool judge_result(const struct evaluation *evaluation, const struct result *result,
                         json_t **described, json_t *checks, enum verdict *run_verdict,
                         struct error *error)
{
    struct judging judging = {evaluation->context, evaluation, result->spec.thresholds, result,
                              champion_counterpart(evaluation, result, *described)};
    enum verdict combined = judging.threshold ? VERDICT_PASS : VERDICT_NA;
    for (; judging.threshold; judging.threshold = judging.threshold->next) {
        enum verdict verdict;
        if (!put_check(judging, checks, &verdict, error)) {
            return false;
        }
        combined = MAX(verdict, combined);
        *run_verdict = MAX(verdict, *run_verdict);
    }
    if (evaluation->job->compare_to) {
        json_put(described, "comparison",
                 comparison_to_json(evaluation, result, judging.counterpart));
    }
    json_put(described, "verdict", json_string(verdict_name(combined)));
    return true;
}

static bool put_judged_results(const struct evaluation *evaluation, json_t **run,
                               struct error *error)
{
    enum verdict verdict = evaluation->job->threshold_count ? VERDICT_PASS : VERDICT_NA;
    json_t *results = json_object();
    json_t *checks = json_array();
    for (size_t i = 0; i < evaluation->job->threshold_count; i++) {
        json_push(&checks, json_null());
    }
    bool judged = true;
    for (size_t i = 0; judged && i < evaluation->result_count; i++) {
        const struct result *result = &evaluation->results[i];
        json_t *described = result_to_json(evaluation, result);
        judged = context_may_continue(evaluation->context, error) &&
                 judge_result(evaluation, result, &described, checks, &verdict, error);
        json_put(&results, result->spec.key, described);
    }
    json_put(run, "results", results);
    json_put(run, "checks", checks);
    json_put(run, "verdict", json_string(verdict_name(verdict)));
    return judged;
}

static bool write_run(const struct evaluation *evaluation, json_t **run, struct error *error)
{
    const struct job *job = evaluation->job;
    advice_on_champion(evaluation);
    *run = run_without_results(job->request, "completed", json_null());
    if (!put_judged_results(evaluation, run, error)) {
        json_decref(*run);
        *run = NULL;
        return false;
    }
    json_put(run, "score", overall_score(evaluation));
    json_put(run, "warnings", warnings_to_json(evaluation->context->warnings, job->accepted));
    json_put(run, "datasets", datasets_to_json(evaluation));
    json_put(run, "sample", sample_to_json(job->sample, main_units(evaluation)));
    json_put(run, "inputs", json_incref(evaluation->inputs));
    json_put(run, "details", json_incref(evaluation->details));
    if (evaluation->inferred) {
        json_put(run, "predictions", kept_predictions(job, evaluation->inferred));
    }
    return *run || FAIL_MEMORY(error);
}

static bool find_champion(struct evaluation *evaluation, struct error *error)
{
    const struct job *job = evaluation->job;
    const struct job_host *host = evaluation->host;
    json_t *run = NULL;
    if (job->compare_to && host->find_run &&
        !host->find_run(host->user_data, job->model, job->compare_to, &run, error)) {
        return false;
    }
    evaluation->champion = json_owned_by(evaluation->context->arena, run);
    return !run || evaluation->champion || FAIL_MEMORY(error);
}

bool job_evaluate(const struct context *lent, const struct job *job, const struct job_host *host,
                  struct job_output *output, struct error *error)
{
    struct context own = *lent;
    struct context *context = &own;
    *output = (struct job_output){0};
    struct evaluation evaluation = {
        .context = context,
        .job = job,
        .host = host,
        .inputs = json_owned_by(context->arena, json_object()),
        .details = json_owned_by(context->arena, json_object()),
        .samples = json_owned_by(context->arena, json_array()),
    };
    context->warnings = warnings_create(context->arena);
    if (!evaluation.inputs || !evaluation.details || !evaluation.samples || !context->warnings) {
        return FAIL_MEMORY(error);
    }
    advice_on_job(context, job);
    if (!find_champion(&evaluation, error) || !evaluation_measure(&evaluation, error) ||
        !write_run(&evaluation, &output->run, error)) {
        return false;
    }
    output->samples = json_incref(evaluation.samples);
    return true;
}

bool job_list_sample(const struct context *context, const struct job *job,
                     const struct job_host *host, json_t **sample, struct error *error)
{
    /* The predictions need not exist yet. */
    struct job_inputs inputs = job->datasets[MAIN_DATASET].inputs;
    inputs.predictions = NULL;
    struct opened opened = {0};
    struct dataset units = {0};
    if (!inputs_open(context, host, &inputs, &opened, error) ||
        !inputs_list_units(context, job, &opened, &units, error)) {
        return false;
    }
    json_t *ids = json_array();
    json_t *file_names = json_array();
    for (size_t unit = 0; unit < units.unit_count; unit++) {
        json_push(&ids, unit_id_to_json(&units, unit));
        if (units.file_names) {
            json_push(&file_names, json_of_text(units.file_names[unit]));
        }
    }
    *sample = sample_to_json(job->sample, &units);
    json_put(sample, "ids", ids);
    if (units.file_names) {
        json_put(sample, "file_names", json_incref(file_names));
    }
    json_decref(file_names);
    return *sample || FAIL_MEMORY(error);
}
