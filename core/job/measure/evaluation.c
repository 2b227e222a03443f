/* The order of a job's work: call the model, measure the main dataset's branches, then the other
 * datasets. */
#include "core/job/measure/companions.h"
#include "core/job/measure/model_calls.h"

static bool needs_champion_draws(const struct job *job)
{
    for (size_t i = 0; i < job->threshold_count; i++) {
        if (threshold_is_regression(&job->thresholds[i]) && job->thresholds[i].confidence > 0) {
            return true;
        }
    }
    return false;
}

/* Its columns, label_map and box_format are its own, and need not be the candidate's. */
static bool parse_champion_options(const struct evaluation *evaluation, const json_t *dataset,
                                   struct config *options, struct branch *branch)
{
    struct validation validation = {.arena = evaluation->context->arena};
    for (enum data_kind kind = 0; kind < DATA_KIND_COUNT; kind++) {
        if (evaluation->job->datasets[MAIN_DATASET].holds[kind] &&
            !config_parse(&options[kind], loader_of(kind)->options, dataset, NULL, &validation)) {
            branch->missing = "its reading options are not valid";
        }
    }
    branch->options = options;
    return !validation.out_of_memory;
}

/* A paired interval needs the champion's predictions themselves, so they are read again. */
static bool measure_champion(struct evaluation *evaluation, const struct opened *clean,
                             struct error *error)
{
    const json_t *run = evaluation->champion;
    const json_t *dataset = json_object_get(json_object_get(run, "request"), "dataset");
    const json_t *kept = json_object_get(json_object_get(run, "predictions"), "clean");
    const json_t *predictions =
        json_object_get(json_object_get(run, "inputs"), "dataset.predictions");
    const json_t *table = json_object_get(json_object_get(run, "inputs"), "dataset.table");
    struct branch branch = {
        .index = champion_branch(evaluation->job),
        .inputs.role = "compare_to",
        .label = "the run to compare to",
        .missing = predictions || table ? NULL : "it has no predictions",
        .sha256 = json_object_get(predictions ? predictions : table, "sha256"),
    };
    if (predictions) {
        branch.inputs.predictions = kept ? kept : json_object_get(dataset, "predictions");
    } else {
        branch.inputs.table = json_object_get(dataset, "table");
    }
    struct config options[DATA_KIND_COUNT] = {0};
    return (parse_champion_options(evaluation, dataset, options, &branch) || FAIL_MEMORY(error)) &&
           branch_measure(evaluation, &branch, clean, error);
}

static bool measure(struct evaluation *evaluation, struct branch *branch,
                    const struct opened *clean, struct error *error)
{
    return model_calls_supply(evaluation, branch, error) &&
           branch_measure(evaluation, branch, clean, error);
}

static bool measure_main(struct evaluation *evaluation, struct error *error)
{
    const struct job *job = evaluation->job;
    struct branch clean = {.inputs = job->datasets[MAIN_DATASET].inputs};
    if ((job->calls_model && !model_calls_make(evaluation, &clean, error)) ||
        !measure(evaluation, &clean, NULL, error)) {
        return false;
    }
    for (size_t i = 0; i < job->variant_count; i++) {
        struct branch variant = {
            .index = i + 1,
            .inputs = job->variants[i].inputs,
            .label = arena_printf(evaluation->context->arena, "variant %s", job->variants[i].name),
        };
        if (!(variant.label || FAIL_MEMORY(error)) ||
            !measure(evaluation, &variant, &clean.opened, error)) {
            return false;
        }
    }
    return !needs_champion_draws(job) || measure_champion(evaluation, &clean.opened, error);
}

static struct subject *subject_for(struct evaluation *evaluation, const struct job_metric *spec)
{
    for (size_t i = 0; i < evaluation->subject_count; i++) {
        struct subject *subject = &evaluation->subjects[i];
        if (subject->dataset_index == spec->dataset && subject->kind == spec->family->data) {
            return subject;
        }
    }
    struct subject *subject = &evaluation->subjects[evaluation->subject_count++];
    *subject = (struct subject){.dataset_index = spec->dataset, .kind = spec->family->data};
    return subject;
}

static bool lay_out_results(struct evaluation *evaluation, struct error *error)
{
    const struct job *job = evaluation->job;
    struct arena *arena = evaluation->context->arena;
    evaluation->subjects = ARENA_NEW(arena, struct subject, job->dataset_count * DATA_KIND_COUNT);
    evaluation->results = ARENA_NEW(arena, struct result, 2 * job->metric_count);
    if (!evaluation->subjects || !evaluation->results) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < job->metric_count; i++) {
        if (!result_add(evaluation, &job->metrics[i], subject_for(evaluation, &job->metrics[i]),
                        error)) {
            return false;
        }
    }
    return true;
}

bool evaluation_measure(struct evaluation *evaluation, struct error *error)
{
    const struct job *job = evaluation->job;
    if (!lay_out_results(evaluation, error) ||
        (job_dataset_is_used(&job->datasets[MAIN_DATASET]) && !measure_main(evaluation, error))) {
        return false;
    }
    for (size_t i = MAIN_DATASET + 1; i < job->dataset_count; i++) {
        const struct job_dataset *dataset = &job->datasets[i];
        struct branch branch = {
            .dataset_index = i, .inputs = dataset->inputs, .label = dataset->inputs.role};
        if (job_dataset_is_used(dataset) && !measure(evaluation, &branch, NULL, error)) {
            return false;
        }
    }
    return true;
}
