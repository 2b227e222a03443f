/* The request's `variants`. */
#include "core/base/number.h"
#include "core/job/request/sections.h"

static const struct option TRANSFORM = {.name = "transform", .type = OPTION_STRING};
static const struct option *const *const VARIANT_OPTIONS = OPTIONS(&TRANSFORM);
static const char *const *const VARIANT_KEYS = STRINGS("predictions", "table", "severity");

struct variant_list {
    struct job *job;
    size_t capacity;
};

static void add_variant(struct variant_list *list, struct job_variant variant,
                        const struct place *place, struct validation *validation)
{
    struct job *job = list->job;
    if (job->variant_count == JOB_VARIANT_LIMIT) {
        validation_error(validation, place, "the limit is %d variants", JOB_VARIANT_LIMIT);
        return;
    }
    for (size_t i = 0; i < job->variant_count; i++) {
        if (strcmp(job->variants[i].name, variant.name) == 0) {
            validation_error(validation, place, "two variants would have the name \"%s\"",
                             variant.name);
        }
    }
    if (!ARRAY_RESERVE(validation->arena, job->variants, list->capacity, job->variant_count + 1)) {
        validation_out_of_memory(validation);
        return;
    }
    variant.inputs.path = request_join(validation, "variants", ".", variant.name);
    job->variants[job->variant_count++] = variant;
}

/* Assay applies the transform itself, once for each severity. */
static void add_inferred(struct variant_list *list, struct job_variant variant,
                         const struct place *place, struct validation *validation)
{
    const json_t *severities = variant.severity;
    const char *name = variant.name;
    size_t count = json_is_array(severities) ? json_array_size(severities) : 1;
    if (!variant.transform || !severities || !count || variant.inputs.predictions ||
        variant.inputs.table) {
        validation_error(
            validation, place,
            "with \"inference\", expected \"transform\" and \"severity\", and no predictions");
        return;
    }
    for (size_t i = 0; i < count && i <= JOB_VARIANT_LIMIT; i++) {
        variant.severity = json_is_array(severities) ? json_array_get(severities, i) : severities;
        double severity = json_number_value(variant.severity);
        if (json_is_array(severities)) {
            variant.name = request_join(validation, name, "-", number_exact(severity).text);
        }
        inference_check_transform(variant.transform, severity, place, validation);
        add_variant(list, variant, place, validation);
    }
}

static void add_supplied(struct variant_list *list, struct job_variant variant,
                         const struct place *place, struct validation *validation)
{
    const struct job_dataset *dataset = &list->job->datasets[MAIN_DATASET];
    if (!variant.inputs.predictions == !variant.inputs.table) {
        validation_error(
            validation, place,
            "expected \"predictions\" or \"table\"; Assay applies a transform itself only "
            "in a job with \"inference\"");
    }
    if (variant.severity && !json_is_number(variant.severity) &&
        !json_is_string(variant.severity)) {
        validation_error(validation, PLACE_KEY(place, "severity"),
                         "severity: expected a number or a word");
    }
    for (enum data_kind kind = 0; kind < DATA_KIND_COUNT; kind++) {
        if (dataset->holds[kind] && variant.inputs.table && !loader_of(kind)->accepts_table) {
            validation_error(validation, PLACE_KEY(place, "table"),
                             "these metrics need \"predictions\"");
        }
    }
    add_variant(list, variant, place, validation);
}

void job_parse_variants(struct job *job, struct validation *validation)
{
    struct variant_list list = {job, 0};
    const char *name;
    json_t *object;
    json_t *variants =
        (json_t *)request_section(job, "variants", JSON_OBJECT, JOB_VARIANT_LIMIT, validation);
    json_object_foreach (variants, name, object) {
        const struct place *place = PLACE_KEY(PLACE_KEY(NULL, "variants"), name);
        struct config config;
        request_check_name(name, place, validation);
        if (!json_is_object(object)) {
            validation_error(validation, place, "expected an object such as %s",
                             job->calls_model ? "{\"transform\": \"fog\", \"severity\": 3}"
                                              : "{\"predictions\": \"file:fog.json\"}");
            add_variant(&list, (struct job_variant){.name = name}, place, validation);
            continue;
        }
        options_refuse_unknown(object, &VARIANT_OPTIONS, 1, VARIANT_KEYS, place, validation);
        config_parse(&config, VARIANT_OPTIONS, object, place, validation);
        struct job_variant variant = {
            .name = name,
            .inputs = {.predictions = request_ref(object, "predictions", place, validation),
                       .table = request_ref(object, "table", place, validation)},
            .transform = config_get(&config, &TRANSFORM)->text,
            .severity = json_member(object, "severity"),
        };
        (job->calls_model ? add_inferred : add_supplied)(&list, variant, place, validation);
    }
}
