#include "core/job/measure/metric_list.h"

#include <assert.h>

static bool add_metric(struct evaluation *evaluation, const struct job_metric *spec,
                       struct loaded_dataset *dataset, const char *companion_of)
{
    const struct job *job = evaluation->job;
    size_t variant_count = spec->dataset == MAIN_DATASET ? job->variant_count : 0;
    struct result result = {
        .key = spec->key,
        .metric = spec->full_name,
        .version = metric_version(spec->metric),
        .dataset = job->datasets[spec->dataset].name,
        .family = spec->family,
        .direction = spec->direction,
        .variant_names = variant_count ? &evaluation->variant_names : NULL,
        .variants = ARENA_NEW(evaluation->context->arena, struct set_values, variant_count),
    };
    for (size_t i = 0; result.variants && i < variant_count; i++) {
        result.variants[i].transform = job->variants[i].transform;
        result.variants[i].severity = job->variants[i].severity;
    }
    evaluation->metrics[evaluation->metric_count++] = (struct measured_metric){
        .spec = *spec,
        .dataset = dataset,
        .companion_of = companion_of,
        .result = result,
    };
    return result.variants != NULL;
}

static struct loaded_dataset *dataset_for(struct evaluation *evaluation,
                                          const struct job_metric *spec)
{
    for (size_t i = 0; i < evaluation->dataset_count; i++) {
        struct loaded_dataset *dataset = &evaluation->datasets[i];
        if (dataset->index == spec->dataset && dataset->kind == spec->family->data) {
            return dataset;
        }
    }
    struct loaded_dataset *dataset = &evaluation->datasets[evaluation->dataset_count++];
    dataset->index = spec->dataset;
    dataset->kind = spec->family->data;
    return dataset;
}

static size_t count_datasets(const struct job *job)
{
    size_t count = 0;
    for (size_t i = 0; i < job->dataset_count; i++) {
        for (enum data_kind kind = 0; kind < DATA_KIND_COUNT; kind++) {
            count += job->datasets[i].holds[kind];
        }
    }
    return count;
}

bool metric_list_create(struct evaluation *evaluation, struct error *error)
{
    const struct job *job = evaluation->job;
    struct arena *arena = evaluation->context->arena;
    evaluation->datasets = ARENA_NEW(arena, struct loaded_dataset, count_datasets(job));
    /* Each metric may bring one companion. */
    evaluation->metrics = ARENA_NEW(arena, struct measured_metric, 2 * job->metric_count);
    evaluation->variant_names.arena = arena;
    bool created = evaluation->datasets && evaluation->metrics;
    for (size_t i = 0; created && i < job->variant_count; i++) {
        created = intern_add(&evaluation->variant_names, text_of(job->variants[i].name)) == i;
    }
    for (size_t i = 0; created && i < job->metric_count; i++) {
        const struct job_metric *spec = &job->metrics[i];
        created = add_metric(evaluation, spec, dataset_for(evaluation, spec), NULL);
    }
    return created || FAIL_MEMORY(error);
}

static bool is_listed(const struct evaluation *evaluation, const struct job_metric *spec)
{
    for (size_t i = 0; i < evaluation->metric_count; i++) {
        const struct job_metric *other = &evaluation->metrics[i].spec;
        if (other->metric == spec->metric && other->dataset == spec->dataset &&
            config_equal(&other->config, &spec->config)) {
            return true;
        }
    }
    return false;
}

static bool is_key_taken(const struct evaluation *evaluation, const char *key)
{
    for (size_t i = 0; i < evaluation->metric_count; i++) {
        if (strcmp(evaluation->metrics[i].spec.key, key) == 0) {
            return true;
        }
    }
    return false;
}

static bool add_companion(struct evaluation *evaluation, const struct measured_metric *leader,
                          const char *name)
{
    struct arena *arena = evaluation->context->arena;
    const struct metric_set *set;
    const struct metric *metric = metric_find(name, &set);
    assert(metric);
    struct job_metric spec;
    struct validation validation = {.arena = arena};
    job_metric_configure(&spec, metric, set->family, leader->spec.written_config, NULL,
                         &validation);
    if (validation.count) {
        return false; /* the config has been checked, so memory was short */
    }
    /* The scoring keys were the leader's alone. */
    spec.key = metric->name;
    spec.scale_min = metric->min;
    spec.scale_max = metric->max;
    spec.inverted = false;
    spec.dataset = leader->spec.dataset;
    if (is_listed(evaluation, &spec)) {
        return true;
    }
    for (size_t number = 2; spec.key && is_key_taken(evaluation, spec.key); number++) {
        spec.key = arena_printf(arena, "%s_%zu", metric->name, number);
    }
    return spec.key && add_metric(evaluation, &spec, leader->dataset, leader->spec.key);
}

bool metric_list_add_companions(struct evaluation *evaluation, struct loaded_dataset *dataset,
                                struct error *error)
{
    for (size_t i = 0; i < evaluation->job->metric_count; i++) {
        const struct measured_metric *leader = &evaluation->metrics[i];
        const struct metric *metric = leader->spec.metric;
        const char *name = leader->dataset == dataset && metric->companion
                               ? metric->companion(dataset->base)
                               : NULL;
        if (name && !add_companion(evaluation, leader, name)) {
            return FAIL_MEMORY(error);
        }
    }
    return true;
}

static json_t *resolved_config(const struct measured_metric *metric)
{
    const struct config *config = &metric->spec.config;
    json_t *object = config_to_json(config);
    for (size_t i = 0; i < config->count; i++) {
        const json_t *resolved = json_object_get(metric->resolved, config->options[i]->name);
        if (config->options[i]->is_resolved && resolved) {
            json_put(&object, config->options[i]->name, json_deep_copy(resolved));
        }
    }
    return object;
}

/* Later settings are the more particular: a resolved value replaces an unset option. */
static void merge_settings(json_t **protocol, const json_t *settings)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)settings, key, value) {
        if (!json_is_null(value) || !json_object_get(*protocol, key)) {
            json_put(protocol, key, json_deep_copy(value));
        }
    }
}

static json_t *protocol_of(const struct evaluation *evaluation,
                           const struct measured_metric *metric)
{
    const char *fixed = metric->spec.metric->protocol;
    json_t *protocol = fixed ? json_loads(fixed, 0, NULL) : json_object();
    json_put(&protocol, "reference", json_of_string(metric->spec.family->reference));
    if (metric->dataset->base) {
        merge_settings(&protocol, metric->dataset->base->protocol);
    }
    if (evaluation->inferred && evaluation->inferred->protocol) {
        json_put(&protocol, "inference", json_deep_copy(evaluation->inferred->protocol));
    }
    merge_settings(&protocol, metric->result.config);
    merge_settings(&protocol, metric->resolved);
    return protocol;
}

static void describe_truth(const struct loaded_dataset *dataset, struct result *result)
{
    const struct dataset *base = dataset->base;
    const struct loader *loader = loader_of(dataset->kind);
    result->has_truth = true;
    result->truth_fingerprint = base->truth_fingerprint;
    if (loader->fingerprint_roles) {
        result->truth_fingerprint +=
            loader->fingerprint_roles(base, result->family->required_columns);
    }
    result->coverage_unknown = base->coverage_unknown;
    result->units_with_predictions = base->units_with_predictions;
}

bool metric_list_describe(const struct evaluation *evaluation, size_t dataset_index,
                          struct error *error)
{
    struct arena *arena = evaluation->context->arena;
    for (size_t i = 0; i < evaluation->metric_count; i++) {
        struct measured_metric *metric = &evaluation->metrics[i];
        struct result *result = &metric->result;
        if (metric->spec.dataset != dataset_index) {
            continue;
        }
        result->config = json_owned_by(arena, resolved_config(metric));
        result->protocol = json_owned_by(arena, protocol_of(evaluation, metric));
        if (!result->config || !result->protocol) {
            return FAIL_MEMORY(error);
        }
        if (metric->dataset->base) {
            describe_truth(metric->dataset, result);
        }
        metric->champion =
            baseline_find(evaluation->champion ? &evaluation->champion_results : NULL, result);
    }
    return true;
}
