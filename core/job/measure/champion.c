#include "core/job/measure/champion.h"

bool champion_find(struct evaluation *evaluation, struct error *error)
{
    const struct job *job = evaluation->job;
    const struct job_host *host = evaluation->host;
    struct arena *arena = evaluation->context->arena;
    json_t *run = NULL;
    if (job->compare_to && host->find_run &&
        !host->find_run(host->user_data, job->model, job->compare_to, &run, error)) {
        return false;
    }
    return !run ||
           ((evaluation->champion = json_owned_by(arena, run)) &&
            stored_run_read(arena, run, job->accepted, &evaluation->champion_results)) ||
           FAIL_MEMORY(error);
}

bool champion_prediction_set(const struct evaluation *evaluation, struct prediction_set *set,
                             struct error *error)
{
    const json_t *run = evaluation->champion;
    const json_t *dataset = json_object_get(json_object_get(run, "request"), "dataset");
    const json_t *kept = json_object_get(json_object_get(run, "predictions"), "clean");
    const json_t *inputs = json_object_get(run, "inputs");
    const json_t *predictions = json_object_get(inputs, "dataset.predictions");
    const json_t *table = json_object_get(inputs, "dataset.table");
    struct config *options = ARENA_NEW(evaluation->context->arena, struct config, DATA_KIND_COUNT);
    *set = (struct prediction_set){
        .is_champion = true,
        .label = "the run to compare to",
        .inputs.path = "compare_to",
        .options = options,
        .sha256 = json_string_at(predictions ? predictions : table, "sha256"),
    };
    if (predictions) {
        set->inputs.predictions = kept ? kept : json_object_get(dataset, "predictions");
    } else if (table) {
        set->inputs.table = json_object_get(dataset, "table");
    }
    if (!set->inputs.predictions && !set->inputs.table) {
        set->missing = "it has no predictions";
    }
    /* Its columns, label_map and box_format are its own, and need not be the candidate's. */
    struct validation validation = {.arena = evaluation->context->arena};
    for (enum data_kind kind = 0; options && kind < DATA_KIND_COUNT; kind++) {
        if (evaluation->job->datasets[MAIN_DATASET].holds[kind] &&
            !config_parse(&options[kind], loader_of(kind)->options, dataset, NULL, &validation)) {
            set->missing = "its reading options are not valid";
        }
    }
    return (options && !validation.out_of_memory) || FAIL_MEMORY(error);
}
