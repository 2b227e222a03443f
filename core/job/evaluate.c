/* The order of a job's work: call the model; measure the clean predictions, the champion's and each
 * variant's; measure the other datasets; then judge and write the run. */
#include "core/job/measure/champion.h"
#include "core/job/measure/details.h"
#include "core/job/measure/inputs.h"
#include "core/job/measure/metric_list.h"
#include "core/job/measure/model_calls.h"
#include "core/job/measure/needs.h"
#include "core/job/measure/prediction_set.h"
#include "core/job/run/run.h"
#include "core/job/samples/thumbnails.h"
#include "core/job/verdict/advice.h"

/* Calling a model takes nearly all of such a job's time. */
static const double CALLS_TO_OTHER_WORK = 19;

static struct prediction_set clean_set(const struct job *job, size_t dataset_index)
{
    const struct job_inputs *inputs = &job->datasets[dataset_index].inputs;
    return (struct prediction_set){.dataset_index = dataset_index,
                                   .inputs = *inputs,
                                   .label = dataset_index == MAIN_DATASET ? NULL : inputs->path};
}

static bool needs_champion_resamples(const struct job *job)
{
    return needs_bootstrap_passes(job, &(struct prediction_set){.is_champion = true}) > 0;
}

static double measuring_weight(const struct job *job)
{
    double weight = 0;
    for (size_t i = 0; i < job->dataset_count; i++) {
        struct prediction_set clean = clean_set(job, i);
        weight += job_dataset_is_used(&job->datasets[i]) ? prediction_set_weight(job, &clean) : 0;
    }
    for (size_t i = 0; i < job->variant_count; i++) {
        weight +=
            prediction_set_weight(job, &(struct prediction_set){.variant = &job->variants[i]});
    }
    if (needs_champion_resamples(job)) {
        weight += prediction_set_weight(job, &(struct prediction_set){.is_champion = true});
    }
    return weight;
}

static bool measure_clean(struct evaluation *evaluation, struct prediction_set *clean,
                          struct error *error)
{
    return model_calls_supply(evaluation, clean, error) &&
           prediction_set_measure(evaluation, clean, NULL, error) &&
           metric_list_describe(evaluation, clean->dataset_index, error) &&
           details_add(evaluation, clean, error);
}

/* Reads the champion's predictions again if they are needed, and lists the clean set's samples. */
static bool measure_champion(struct evaluation *evaluation, struct run_samples *samples,
                             const struct prediction_set *clean, struct error *error)
{
    bool is_needed = needs_champion_resamples(evaluation->job);
    if (!is_needed && !samples_need_champion(evaluation, &is_needed, error)) {
        return false;
    }
    if (!is_needed || !evaluation->champion || clean->missing) {
        return samples_add(samples, clean, NULL, error);
    }
    struct prediction_set champion;
    bool measured = champion_prediction_set(evaluation, &champion, error) &&
                    prediction_set_measure(evaluation, &champion, clean, error) &&
                    samples_add(samples, clean, &champion, error);
    prediction_set_free(&champion);
    return measured;
}

static bool measure_variant(struct evaluation *evaluation, struct run_samples *samples,
                            const struct job_variant *variant, const struct prediction_set *clean,
                            struct error *error)
{
    struct prediction_set set = {
        .variant = variant,
        .inputs = variant->inputs,
        .label = arena_printf(evaluation->context->arena, "variant %s", variant->name),
    };
    bool measured = (set.label || FAIL_MEMORY(error)) &&
                    model_calls_supply(evaluation, &set, error) &&
                    prediction_set_measure(evaluation, &set, clean, error) &&
                    samples_add(samples, &set, clean, error);
    prediction_set_free(&set);
    return measured;
}

static bool measure_main_dataset(struct evaluation *evaluation, struct run_samples *samples,
                                 struct error *error)
{
    const struct job *job = evaluation->job;
    struct prediction_set clean = clean_set(job, MAIN_DATASET);
    bool measured = (!job->calls_model || model_calls_make(evaluation, &clean, error)) &&
                    measure_clean(evaluation, &clean, error) &&
                    measure_champion(evaluation, samples, &clean, error);
    /* Only the lists of what a variant broke need the clean set's cached work. */
    if (!samples_are_listed(evaluation, MAIN_DATASET)) {
        prediction_set_free(&clean);
    }
    for (size_t i = 0; measured && i < job->variant_count; i++) {
        measured = measure_variant(evaluation, samples, &job->variants[i], &clean, error);
    }
    prediction_set_free(&clean);
    measured = measured && thumbnails_add(samples, clean.sources.images, error);
    /* Without clean predictions, the first variant supplied the truth and the protocol. */
    return measured && (!clean.missing || metric_list_describe(evaluation, MAIN_DATASET, error));
}

static bool measure_datasets(struct evaluation *evaluation, struct run_samples *samples,
                             struct error *error)
{
    const struct job *job = evaluation->job;
    double weight = measuring_weight(job);
    double calls_weight = job->calls_model ? CALLS_TO_OTHER_WORK * weight : 0;
    evaluation->progress->total = calls_weight + weight;
    if (job->calls_model) {
        progress_begin_step(evaluation->progress, "calling the model", calls_weight);
    }
    bool measured = !job_dataset_is_used(&job->datasets[MAIN_DATASET]) ||
                    measure_main_dataset(evaluation, samples, error);
    for (size_t i = MAIN_DATASET + 1; measured && i < job->dataset_count; i++) {
        struct prediction_set set = clean_set(job, i);
        measured =
            !job_dataset_is_used(&job->datasets[i]) ||
            (measure_clean(evaluation, &set, error) && samples_add(samples, &set, NULL, error));
        prediction_set_free(&set);
    }
    return measured;
}

bool job_evaluate(const struct context *given, const struct job *job, const struct job_host *host,
                  struct job_output *output, struct error *error)
{
    struct context context = *given;
    context.warnings = warnings_create(context.arena);
    struct progress progress = {.host = host, .mutex = PTHREAD_MUTEX_INITIALIZER};
    struct evaluation evaluation = {
        .context = &context,
        .job = job,
        .host = host,
        .progress = &progress,
        .inputs = json_owned_by(context.arena, json_object()),
        .details = json_owned_by(context.arena, json_object()),
    };
    struct run_samples samples;
    *output = (struct job_output){0};
    if (!evaluation.inputs || !evaluation.details || !context.warnings) {
        return FAIL_MEMORY(error);
    }
    advice_on_job(&context, job);
    if (!champion_find(&evaluation, error) || !metric_list_create(&evaluation, error) ||
        !samples_create(&evaluation, &samples, error) ||
        !measure_datasets(&evaluation, &samples, error) ||
        !run_write(&evaluation, &samples, &output->run, error)) {
        return false;
    }
    output->samples = samples_to_json(&samples);
    if (!output->samples) {
        json_decref(output->run);
        output->run = NULL;
    }
    return output->run || FAIL_MEMORY(error);
}

bool job_list_sample(const struct context *context, const struct job *job,
                     const struct job_host *host, json_t **sample, struct error *error)
{
    /* The predictions need not exist yet. */
    struct job_inputs inputs = job->datasets[MAIN_DATASET].inputs;
    inputs.predictions = NULL;
    struct input_sources sources = {0};
    struct dataset units = {0};
    if (!inputs_open(context, host, &inputs, &sources, error) ||
        !inputs_list_units(context, job, &sources, &units, error)) {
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

bool job_list_columns(const struct context *context, const struct job *job,
                      const struct job_host *host, json_t **names, struct error *error)
{
    const struct job_dataset *dataset = &job->datasets[MAIN_DATASET];
    const struct job_inputs inputs = {.path = dataset->inputs.path, .table = dataset->inputs.table};
    for (enum data_kind kind = 0; inputs.table && kind < DATA_KIND_COUNT; kind++) {
        if (dataset->holds[kind] && loader_of(kind)->list_columns) {
            struct input_sources sources = {0};
            if (!inputs_open(context, host, &inputs, &sources, error)) {
                return false;
            }
            const struct load_request request = {.table = sources.table,
                                                 .options = &dataset->options[kind]};
            return loader_of(kind)->list_columns(context, &request, names, error);
        }
    }
    return FAIL(error, "columns are listed only for a job whose dataset is one \"table\"");
}
