#include "core/job/catalogue.h"

#include "core/job/request/parsed_job.h"

/* The scoring keys' defaults are the metric's own name and range. */
static json_t *scoring_schema(const struct option *option, const struct metric *metric)
{
    json_t *schema = option_to_schema(option);
    if (strcmp(option->name, "metric_name") == 0) {
        json_put(&schema, "default", json_string(metric->name));
    } else if (!option->fallback) {
        double end = strcmp(option->name, "min") == 0 ? metric->min : metric->max;
        json_put(&schema, "type", json_pack("[ss]", "number", "null"));
        json_put(&schema, "default", json_of_number(end));
    }
    json_put(&schema, "x-aip-param-role", json_string("scoring_metadata"));
    return schema;
}

static json_t *config_schema(const struct metric *metric)
{
    json_t *properties = json_object();
    json_t *required = json_array();
    for (const struct option *const *option = metric->options; option && *option; option++) {
        json_put(&properties, (*option)->name, option_to_schema(*option));
        if ((*option)->required) {
            json_push(&required, json_string((*option)->name));
        }
    }
    for (const struct option *const *option = scoring_options; *option; option++) {
        json_put(&properties, (*option)->name, scoring_schema(*option, metric));
    }
    return json_pack("{ss so so sb}", "type", "object", "properties", properties, "required",
                     required, "additionalProperties", false);
}

static json_t *worked_example(const struct metric *metric, const struct family *family)
{
    const struct worked_example *example = &metric->example;
    return json_pack("{s{so s[{ss++ so}]} sf ss}", "job", "dataset",
                     json_loads(example->dataset, 0, NULL), "metrics", "name", family->name, ".",
                     metric->name, "config",
                     example->config ? json_loads(example->config, 0, NULL) : json_object(),
                     "value", example->value, "explanation", example->explanation);
}

/* NULL if the config gives it. */
static const char *fixed_direction(const struct metric *metric)
{
    return metric->direction_option ? NULL : direction_name(metric->direction);
}

static json_t *score_semantics(const struct metric *metric)
{
    return json_pack("{ss? s[oo] ss? ss ss?}", "direction", fixed_direction(metric), "range",
                     json_of_count(metric->min), json_of_count(metric->max), "unit", metric->unit,
                     "undefined", "null with a reason; a check on it is na", "never_passes",
                     metric->never_passes);
}

static json_t *execution(const struct metric_set *set)
{
    json_t *object = json_pack("{ss si}", "processing_kind", "cpu", "timeout_seconds",
                               JOB_DEFAULT_TIMEOUT_SECONDS);
    if (set->count > 1) {
        json_put(&object, "emits_metric_family", json_string(set->name));
    }
    return object;
}

static json_t *manifest_of(const struct metric_set *set, const struct metric *metric)
{
    static const char *const types[] = {[METRIC_POINTWISE] = "pointwise",
                                        [METRIC_RANKING] = "ranking",
                                        [METRIC_SEQUENCE] = "sequence",
                                        [METRIC_TRAJECTORY] = "trajectory"};
    const struct family *family = set->family;
    json_t *manifest = json_pack(
        "{ss++ ss ss ss ss ss ss ss? ss ss}", "name", family->name, ".", metric->name,
        "display_name", metric->display_name, "description", metric->description, "version",
        metric_version(metric), "family", family->name, "family_display_name", family->display_name,
        "kind", family_kind(family), "direction", fixed_direction(metric), "metric_type",
        types[set->type], "scorer_contract", "full_dataset");
    json_t *keywords = json_of_strings(metric->keywords);
    for (const char *const *word = family->keywords; word && *word; word++) {
        json_push(&keywords, json_string(*word));
    }
    json_put(&manifest, "keywords", keywords);
    json_put(&manifest, "required_columns",
             json_of_strings(metric->required_columns ? metric->required_columns
                                                      : family->required_columns));
    json_put(&manifest, "accepts",
             json_pack("{s[s] s[s]}", "schemas", family->schema, "task_types", family->task_type));
    json_put(&manifest, "supports",
             json_pack("{sb sb sb sb}", "classes", metric->has_classes, "slices",
                       loader_of(family->data)->can_slice, "sample", !family->no_sample,
                       "confidence", !family->no_interval && !metric->no_interval));
    json_put(&manifest, "config_schema", config_schema(metric));
    json_put(&manifest, "methodology", json_string(metric->methodology));
    json_put(&manifest, "reference", json_of_string(family->reference));
    json_put(&manifest, "score_semantics", score_semantics(metric));
    json_put(&manifest, "worked_example", worked_example(metric, family));
    json_put(&manifest, "execution", execution(set));
    return manifest;
}

json_t *catalogue_list(void)
{
    json_t *list = json_array();
    for (const struct metric_set *const *set = metric_sets; *set; set++) {
        for (size_t i = 0; i < (*set)->count; i++) {
            json_push(&list, manifest_of(*set, &(*set)->metrics[i]));
        }
    }
    return list;
}

json_t *catalogue_manifest(const char *full_name)
{
    const struct metric_set *set;
    const struct metric *metric = metric_find(full_name, &set);
    return metric ? manifest_of(set, metric) : NULL;
}

json_t *catalogue_warnings(void)
{
    json_t *list = json_array();
    for (enum warning_code code = 0; code < WARNING_CODE_COUNT; code++) {
        const struct warning_type *type = &warning_types[code];
        json_push(&list, json_pack("{ss ss ss ss}", "code", type->code, "effect",
                                   warning_effect_name(type->effect), "meaning", type->meaning,
                                   "remedy", type->remedy));
    }
    return list;
}
