#include "core/job/measure/model_calls.h"

#include "core/job/measure/progress.h"

bool model_calls_make(struct evaluation *evaluation, struct branch *clean, struct error *error)
{
    struct context filtered = *evaluation->context;
    filtered.warnings = warnings_create_filter(filtered.arena, filtered.warnings);
    const struct context *context = &filtered;
    const struct job *job = evaluation->job;
    const struct job_host *host = evaluation->host;
    const struct job_dataset *dataset = &job->datasets[MAIN_DATASET];
    size_t count = job->variant_count + 1;
    struct inference_branch *branches = ARENA_NEW(context->arena, struct inference_branch, count);
    struct inference_result *result = ARENA_NEW(context->arena, struct inference_result, 1);
    if (!branches || !result || !filtered.warnings ||
        !(result->branches = ARENA_NEW(context->arena, struct inference_predictions, count))) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < job->variant_count; i++) {
        const struct job_variant *variant = &job->variants[i];
        branches[i + 1] = (struct inference_branch){variant->name, variant->transform,
                                                    (int)json_number_value(variant->severity)};
    }
    struct dataset units = {0};
    struct inference_request request = {
        .inference = job->inference,
        .units = &units,
        .branches = branches,
        .branch_count = count,
        .seed = job->seed,
        .progress = progress_of_calls,
        .progress_user_data = evaluation,
    };
    evaluation->inferred = result;
    if (!(host->infer || FAIL(error, "no model can be called here")) ||
        !inputs_open(context, host, &clean->inputs, &clean->opened, error) ||
        !inputs_list_units(context, job, &clean->opened, &units, error) ||
        !inputs_record(evaluation->inputs, &clean->inputs, &clean->opened, error) ||
        !inputs_open_ref(context, host, "dataset", "images", dataset->images, &request.images,
                         error)) {
        return false;
    }
    clean->inputs.truth = NULL; /* it stays open */
    return host->infer(host->user_data, context, &request, result, error) &&
           (warnings_prepend(filtered.warnings, context->arena, &evaluation->inference_warnings) ||
            FAIL_MEMORY(error)) &&
           inputs_record_ref(evaluation->inputs, "dataset", "images", dataset->images,
                             request.images, error);
}

static bool use_ref(const struct evaluation *evaluation, const char *ref, const json_t **input,
                    struct error *error)
{
    *input = ref ? json_owned_by(evaluation->context->arena, json_string(ref)) : NULL;
    return !ref || *input || FAIL_MEMORY(error);
}

bool model_calls_supply(const struct evaluation *evaluation, struct branch *branch,
                        struct error *error)
{
    const struct inference_result *inferred = evaluation->inferred;
    if (inferred && branch->dataset_index == MAIN_DATASET) {
        const struct inference_predictions *made = &inferred->branches[branch->index];
        branch->missing = made->missing;
        return use_ref(evaluation, made->ref, &branch->inputs.predictions, error);
    }
    if (inferred && evaluation->job->datasets[branch->dataset_index].is_call_log) {
        branch->doubt = inferred->log_doubt;
        branch->missing = inferred->log_ref ? NULL : inferred->log_doubt;
        return use_ref(evaluation, inferred->log_ref, &branch->inputs.table, error);
    }
    return true;
}
