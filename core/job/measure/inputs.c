#include "core/job/measure/inputs.h"

#include <stdio.h>

/* Such as "variants.fog.predictions". */
struct input_name {
    char text[256];
};

static struct input_name input_name(const struct job_inputs *inputs, const char *key)
{
    struct input_name name;
    snprintf(name.text, sizeof name.text, "%s.%s", inputs->path, key);
    return name;
}

static bool open_ref(const struct context *context, const struct job_host *host,
                     struct input_name name, const json_t *ref, struct source **source,
                     struct error *error)
{
    return !ref || *source || ref_open(context, &host->refs, ref, name.text, source, error);
}

bool inputs_open(const struct context *context, const struct job_host *host,
                 const struct job_inputs *inputs, struct input_sources *sources,
                 struct error *error)
{
#define OPEN(key)                                                                                  \
    open_ref(context, host, input_name(inputs, #key), inputs->key, &sources->key, error)
    return OPEN(truth) && OPEN(predictions) && OPEN(table) && OPEN(history) && OPEN(images);
#undef OPEN
}

static bool record_ref(json_t *recorded, struct input_name name, const json_t *ref,
                       const struct source *source)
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
    return json_object_set_new(recorded, name.text, entry) == 0;
}

bool inputs_record(json_t *recorded, const struct job_inputs *inputs,
                   const struct input_sources *sources, struct error *error)
{
#define RECORD(key) record_ref(recorded, input_name(inputs, #key), inputs->key, sources->key)
    return (RECORD(truth) && RECORD(predictions) && RECORD(table) && RECORD(history) &&
            RECORD(images)) ||
           FAIL_MEMORY(error);
#undef RECORD
}

/* The metrics that choose the columns of one dataset. */
struct column_choosers {
    const struct job *job;
    size_t dataset_index;
    const struct role **roles; /* all that they may read; ends with NULL */
    size_t role_count, role_capacity;
};

static bool plan_columns(void *user_data, struct column_plan *plan, struct error *error)
{
    const struct column_choosers *choosers = user_data;
    for (size_t i = 0; i < choosers->job->metric_count; i++) {
        const struct job_metric *spec = &choosers->job->metrics[i];
        if (spec->dataset == choosers->dataset_index && spec->metric->plan &&
            !spec->metric->plan(spec->metric, &spec->config, plan, error)) {
            return FAIL_WITHIN(error, "%s", spec->full_name);
        }
    }
    return true;
}

static bool list_roles(struct arena *arena, struct column_choosers *choosers, struct error *error)
{
    const struct job *job = choosers->job;
    for (size_t i = 0; i < job->metric_count; i++) {
        const struct role *const *role = job->metrics[i].family->roles;
        for (; job->metrics[i].dataset == choosers->dataset_index && role && *role; role++) {
            if (!ARRAY_RESERVE(arena, choosers->roles, choosers->role_capacity,
                               choosers->role_count + 2)) {
                return FAIL_MEMORY(error);
            }
            choosers->roles[choosers->role_count++] = *role;
        }
    }
    return true;
}

static bool counts_units(const struct job *job)
{
    bool counts = job->has_confidence;
    for (size_t i = 0; i < job->threshold_count; i++) {
        counts |= job->thresholds[i].min_samples > 0;
    }
    return counts;
}

static bool holds_other_kind(const struct job_dataset *dataset, enum data_kind own)
{
    bool holds = false;
    for (enum data_kind kind = 0; kind < DATA_KIND_COUNT; kind++) {
        holds |= kind != own && dataset->holds[kind];
    }
    return holds;
}

static struct load_request request_for(struct column_choosers *choosers, enum data_kind kind,
                                       const struct input_sources *sources)
{
    const struct job *job = choosers->job;
    bool is_main = choosers->dataset_index == MAIN_DATASET;
    return (struct load_request){
        .truth = sources->truth,
        .predictions = sources->predictions,
        .table = sources->table,
        .history = sources->history,
        .images = sources->images,
        .options = &job->datasets[choosers->dataset_index].options[kind],
        .slice_columns = job->slice_columns,
        .slice_count = is_main ? job->slice_column_count : 0,
        .sample = is_main ? job->sample : NULL,
        .resample_by = is_main ? job->resample_by : NULL,
        .truth_is_authoritative = job->has_policy,
        .keep_ids = job->explain || job->variant_count || counts_units(job),
        .counts_units = counts_units(job),
        .shares_options = holds_other_kind(&job->datasets[choosers->dataset_index], kind),
        .roles = choosers->roles,
        .plan_columns = plan_columns,
        .plan_user_data = choosers,
    };
}

bool inputs_load(const struct context *context, const struct job *job,
                 const struct loaded_dataset *loaded, const struct prediction_set *set,
                 struct dataset *dataset, struct error *error)
{
    struct column_choosers choosers = {job, .dataset_index = loaded->index};
    if (!list_roles(context->arena, &choosers, error)) {
        return false;
    }
    struct load_request request = request_for(&choosers, loaded->kind, &set->sources);
    request.clean = loaded->base;
    request.options = set->options ? &set->options[loaded->kind] : request.options;
    request.truth_is_authoritative &= !set->is_champion;
    bool is_loaded = loader_of(loaded->kind)->load(context, &request, dataset, error);
    dataset->is_under_policy = request.truth_is_authoritative;
    return is_loaded;
}

bool inputs_list_units(const struct context *context, const struct job *job,
                       const struct input_sources *sources, struct dataset *units,
                       struct error *error)
{
    for (enum data_kind kind = DATA_KIND_COUNT; kind-- > 0;) {
        if (job->datasets[MAIN_DATASET].holds[kind] && loader_of(kind)->can_sample) {
            struct column_choosers choosers = {job, .dataset_index = MAIN_DATASET};
            if (!list_roles(context->arena, &choosers, error)) {
                return false;
            }
            struct load_request request = request_for(&choosers, kind, sources);
            request.units_only = request.keep_ids = true;
            return loader_of(kind)->load(context, &request, units, error);
        }
    }
    return FAIL(error, "no metric of the job reads images or rows from the main dataset");
}

json_t *unit_id_to_json(const struct dataset *dataset, size_t unit)
{
    return dataset->ids ? json_of_text(dataset->ids[unit]) : json_sprintf("%zu", unit);
}
