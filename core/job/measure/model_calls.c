#include "core/job/measure/model_calls.h"

#include "core/job/measure/inputs.h"

bool model_calls_make(struct evaluation *evaluation, struct prediction_set *clean,
                      struct error *error)
{
    const struct job *job = evaluation->job;
    const struct job_host *host = evaluation->host;
    struct context context = *evaluation->context;
    context.warnings = warnings_create_filter(context.arena, context.warnings);
    size_t count = job->variant_count + 1;
    struct inference_set *sets = ARENA_NEW(context.arena, struct inference_set, count);
    struct inference_result *result = ARENA_NEW(context.arena, struct inference_result, 1);
    if (!context.warnings || !sets || !result ||
        !(result->sets = ARENA_NEW(context.arena, struct inference_predictions, count))) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < job->variant_count; i++) {
        const struct job_variant *variant = &job->variants[i];
        sets[i + 1] = (struct inference_set){variant->name, variant->transform,
                                             (int)json_number_value(variant->severity)};
    }
    struct dataset units = {0};
    evaluation->inferred = result;
    if (!(host->infer || FAIL(error, "no model can be called here")) ||
        !inputs_open(&context, host, &clean->inputs, &clean->sources, error) ||
        !inputs_list_units(&context, job, &clean->sources, &units, error)) {
        return false;
    }
    struct inference_request request = {
        .inference = job->inference,
        .images = clean->sources.images,
        .units = &units,
        .sets = sets,
        .set_count = count,
        .seed = job->seed,
        .progress = progress_set_step,
        .progress_user_data = evaluation->progress,
    };
    return host->infer(host->user_data, &context, &request, result, error) &&
           inputs_record(evaluation->inputs, &clean->inputs, &clean->sources, error) &&
           (warnings_prepend(context.warnings, job->accepted, context.arena,
                             &evaluation->inference_warnings) ||
            FAIL_MEMORY(error));
}

static bool use_ref(const struct evaluation *evaluation, const char *ref, const json_t **input,
                    struct error *error)
{
    *input = ref ? json_owned_by(evaluation->context->arena, json_string(ref)) : NULL;
    return !ref || *input || FAIL_MEMORY(error);
}

bool model_calls_supply(const struct evaluation *evaluation, struct prediction_set *set,
                        struct error *error)
{
    const struct job *job = evaluation->job;
    const struct inference_result *inferred = evaluation->inferred;
    if (inferred && set->dataset_index == MAIN_DATASET) {
        const struct inference_predictions *made =
            &inferred->sets[set->variant ? set->variant - job->variants + 1 : 0];
        set->missing = made->missing;
        return use_ref(evaluation, made->ref, &set->inputs.predictions, error);
    }
    if (inferred && job->datasets[set->dataset_index].is_call_log) {
        set->missing = inferred->log_ref ? NULL : inferred->log_warning;
        return use_ref(evaluation, inferred->log_ref, &set->inputs.table, error);
    }
    return true;
}
