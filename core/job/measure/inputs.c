#include "core/job/measure/inputs.h"

#include <stdio.h>

struct input_name {
    char text[256];
};

static struct input_name input_name(const char *role, const char *key)
{
    struct input_name name;
    snprintf(name.text, sizeof name.text, "%s.%s", role, key);
    return name;
}

bool inputs_open_ref(const struct context *context, const struct job_host *host, const char *role,
                     const char *key, const json_t *ref, struct source **source,
                     struct error *error)
{
    return !ref || ref_open(context, &host->refs, ref, input_name(role, key).text, source, error);
}

bool inputs_open(const struct context *context, const struct job_host *host,
                 const struct job_inputs *inputs, struct opened *opened, struct error *error)
{
    const char *role = inputs->role;
    return inputs_open_ref(context, host, role, "truth", inputs->truth, &opened->truth, error) &&
           inputs_open_ref(context, host, role, "predictions", inputs->predictions,
                           &opened->predictions, error) &&
           inputs_open_ref(context, host, role, "table", inputs->table, &opened->table, error);
}

bool inputs_record_ref(json_t *recorded, const char *role, const char *key, const json_t *ref,
                       const struct source *source, struct error *error)
{
    if (!ref || !source || !source_record(source)->was_read) {
        return true;
    }
    const struct source_record *record = source_record(source);
    char hex[DIGEST_HEX_SIZE];
    digest_to_hex(&record->digest, hex);
    json_t *entry =
        json_pack("{so ss sI sI}", "ref", json_of_text(ref_shown(ref)), "sha256", hex, "bytes",
                  (json_int_t)record->bytes, "files", (json_int_t)record->files);
    return json_object_set_new(recorded, input_name(role, key).text, entry) == 0 ||
           FAIL_MEMORY(error);
}

bool inputs_record(json_t *recorded, const struct job_inputs *inputs, const struct opened *opened,
                   struct error *error)
{
    const char *role = inputs->role;
    return inputs_record_ref(recorded, role, "truth", inputs->truth, opened->truth, error) &&
           inputs_record_ref(recorded, role, "predictions", inputs->predictions,
                             opened->predictions, error) &&
           inputs_record_ref(recorded, role, "table", inputs->table, opened->table, error);
}

struct planning {
    const struct job *job;
    size_t dataset_index;
};

static bool plan_columns(void *user_data, struct column_plan *plan, struct error *error)
{
    const struct planning *planning = user_data;
    for (size_t i = 0; i < planning->job->metric_count; i++) {
        const struct job_metric *spec = &planning->job->metrics[i];
        if (spec->dataset == planning->dataset_index && spec->metric->plan &&
            !spec->metric->plan(spec->metric, &spec->config, plan, error)) {
            return FAIL_WITHIN(error, "%s", spec->full_name);
        }
    }
    return true;
}

static struct load_request request_for(struct planning *planning, enum data_kind kind,
                                       const struct opened *opened)
{
    const struct job *job = planning->job;
    bool is_main = planning->dataset_index == MAIN_DATASET;
    bool has_branches = job->variant_count || (job->compare_to && job->has_confidence);
    return (struct load_request){
        .truth = opened->truth,
        .predictions = opened->predictions,
        .table = opened->table,
        .options = &job->datasets[planning->dataset_index].options[kind],
        .slice_columns = job->slice_columns,
        .slice_count = is_main ? job->slice_column_count : 0,
        .sample = is_main ? job->sample : NULL,
        .keep_ids = job->explain || has_branches,
        .plan_columns = plan_columns,
        .plan_user_data = planning,
    };
}

bool inputs_load(const struct context *context, const struct job *job,
                 const struct subject *subject, const struct opened *opened,
                 const struct config *options, struct dataset *dataset, struct error *error)
{
    struct planning planning = {job, subject->dataset_index};
    struct load_request request = request_for(&planning, subject->kind, opened);
    request.clean = subject->base;
    request.options = options ? &options[subject->kind] : request.options;
    return loader_of(subject->kind)->load(context, &request, dataset, error);
}

bool inputs_list_units(const struct context *context, const struct job *job,
                       const struct opened *opened, struct dataset *units, struct error *error)
{
    const bool *holds = job->datasets[MAIN_DATASET].holds;
    enum data_kind kind = holds[DATA_BOXES] ? DATA_BOXES : DATA_TABLE;
    if (!holds[kind]) {
        return FAIL(error, "no metric of the job reads images or rows from the main dataset");
    }
    struct planning planning = {job, MAIN_DATASET};
    struct load_request request = request_for(&planning, kind, opened);
    request.units_only = request.keep_ids = true;
    return loader_of(kind)->load(context, &request, units, error);
}
