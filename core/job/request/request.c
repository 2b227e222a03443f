/* Checks a request's top level, and calls the parser of each section. */
#include "core/job/request/sections.h"

enum {
    TAG_LIMIT = 64,
    TAG_VALUE_LIMIT = 1024
};

static const char *check_label_length(const json_t *value)
{
    return json_string_length(value) <= NAME_LIMIT ? NULL : "at most 200 bytes";
}

/* A model's name is a segment of its URLs, and clients resolve these two away. */
static const char *check_model(const json_t *value)
{
    struct text name = text_of(json_string_value(value));
    return text_is(name, ".") || text_is(name, "..")
               ? "a name other than \".\" and \"..\", which no URL can hold"
               : check_label_length(value);
}

static const char *check_compare_to(const json_t *value)
{
    const char *string = json_string_value(value);
    const char *colon = strchr(string, ':');
    bool has_scheme =
        text_starts_with(text_of(string), "run:") || text_starts_with(text_of(string), "alias:");
    return has_scheme && colon[1] ? NULL : "\"run:ID\" or \"alias:NAME\"";
}

static const struct option MODEL = {"model", OPTION_STRING, .check = check_model};
static const struct option MODEL_VERSION = {"model_version", OPTION_LABEL,
                                            .check = check_label_length};
static const struct option COMPARE_TO = {"compare_to", OPTION_STRING, .check = check_compare_to};
static const struct option TIMEOUT = {"timeout_seconds", OPTION_NUMBER, .max = 7 * 86400,
                                      .above_min = true};
static const struct option SEED = {.name = "seed", .type = OPTION_INTEGER};
static const struct option RESAMPLE_BY = {
    "resample_by", OPTION_STRING,
    .help = "A column, such as a patient's id. Samples that share its value are sampled and "
            "resampled together."};
static const struct option EXPLAIN = {.name = "explain", .type = OPTION_BOOLEAN};
const struct option *const *const job_options =
    OPTIONS(&MODEL, &MODEL_VERSION, &COMPARE_TO, &TIMEOUT, &SEED, &EXPLAIN, &RESAMPLE_BY);
static const char *const *const SECTIONS =
    STRINGS("dataset", "datasets", "variants", "sample", "slice_by", "metrics", "thresholds",
            "tags", "inference", "accept", "policy");

static const struct option SAMPLE_SIZE = {
    "size", OPTION_INTEGER, "how many units to keep", .required = true, .min = 1, .max = INFINITY};
static const struct option *const *const SAMPLE_OPTIONS = OPTIONS(&SAMPLE_SIZE, &SEED);

static void parse_sample(struct job *job, struct validation *validation)
{
    const struct place *place = PLACE_KEY(NULL, "sample");
    const json_t *object = request_section(job, "sample", JSON_OBJECT, SIZE_MAX, validation);
    struct sample *sample = object ? request_alloc(validation, 1, sizeof *sample) : NULL;
    struct config config;
    if (!sample) {
        return;
    }
    options_refuse_unknown(object, &SAMPLE_OPTIONS, 1, NULL, place, validation);
    if (config_parse(&config, SAMPLE_OPTIONS, object, place, validation)) {
        *sample = (struct sample){(size_t)config_number(&config, &SAMPLE_SIZE),
                                  (int64_t)config_number(&config, &SEED)};
        job->seed = sample->seed;
    }
    job->sample = sample;
}

static void check_tags(const struct job *job, struct validation *validation)
{
    const char *key;
    json_t *value;
    json_t *tags = (json_t *)request_section(job, "tags", JSON_OBJECT, TAG_LIMIT, validation);
    json_object_foreach (tags, key, value) {
        const struct place *place = PLACE_KEY(PLACE_KEY(NULL, "tags"), key);
        bool is_scalar = json_is_string(value) || json_is_number(value) || json_is_boolean(value);
        if (request_check_name(key, place, validation) &&
            (!is_scalar || json_string_length(value) > TAG_VALUE_LIMIT)) {
            validation_error(validation, place,
                             "expected a number, a boolean or a string of at most %d bytes",
                             TAG_VALUE_LIMIT);
        }
    }
}

static void parse_accept(struct job *job, struct validation *validation)
{
    const json_t *codes =
        request_section(job, "accept", JSON_ARRAY, WARNING_CODE_COUNT, validation);
    for (size_t i = 0; i < json_array_size(codes); i++) {
        const struct place *place = PLACE_INDEX(PLACE_KEY(NULL, "accept"), i);
        struct suggestion suggestion = {.typed = json_string_value(json_array_get(codes, i))};
        if (!suggestion.typed) {
            validation_error(validation, place, "expected a warning's code");
            continue;
        }
        enum warning_code code = warning_find(suggestion.typed);
        if (code < WARNING_CODE_COUNT) {
            job->accepted[code] = true;
            continue;
        }
        for (code = 0; code < WARNING_CODE_COUNT; code++) {
            suggestion_offer(&suggestion, warning_types[code].code);
        }
        validation_error_unknown(validation, place, "warning", &suggestion);
    }
}

/* policy_merge() replaces the policy's name with an object. */
static void parse_policy(struct job *job, struct validation *validation)
{
    const json_t *policy = json_member(job->request, "policy");
    job->has_policy = policy != NULL;
    if (policy && !json_is_object(policy)) {
        validation_error(
            validation, PLACE_KEY(NULL, "policy"),
            "a job that names a policy needs --server, or the policy's file as --policy");
    }
}

static void parse_settings(struct job *job, struct validation *validation)
{
    struct config config;
    options_refuse_unknown(job->request, &job_options, 1, SECTIONS, NULL, validation);
    bool is_valid = config_parse(&config, job_options, job->request, NULL, validation);
    job->model = config_get(&config, &MODEL)->text;
    job->compare_to = config_get(&config, &COMPARE_TO)->text;
    job->resample_by = config_get(&config, &RESAMPLE_BY)->text;
    job->timeout_seconds = config_number_or(&config, &TIMEOUT, JOB_DEFAULT_TIMEOUT_SECONDS);
    job->calls_model = json_member(job->request, "inference") != NULL;
    /* Beside the calls to a model, the costly details cost little. */
    job->explain = config_number_or(&config, &EXPLAIN, job->calls_model) != 0;
    parse_sample(job, validation);
    if (is_valid && config_get(&config, &SEED)->given) {
        job->seed = (int64_t)config_number(&config, &SEED);
    }
    if (job->compare_to && !job->model && text_starts_with(text_of(job->compare_to), "alias:")) {
        validation_error(validation, PLACE_KEY(NULL, "compare_to"),
                         "an alias belongs to a model, so the job needs \"model\"");
    }
    check_tags(job, validation);
    parse_accept(job, validation);
    parse_policy(job, validation);
}

static void parse_inference(struct job *job, struct validation *validation)
{
    const struct place *place = PLACE_KEY(NULL, "inference");
    const json_t *object = request_section(job, "inference", JSON_OBJECT, SIZE_MAX, validation);
    const bool *holds = job->datasets[MAIN_DATASET].holds;
    if (!object) {
        return;
    }
    size_t kind_count = 0;
    enum data_kind inferred = 0;
    for (enum data_kind kind = 0; kind < DATA_KIND_COUNT; kind++) {
        kind_count += holds[kind];
        inferred = holds[kind] ? kind : inferred;
    }
    if (kind_count != 1 || !loader_of(inferred)->can_infer) {
        validation_error(
            validation, place,
            "with inference, the main dataset's metrics must all be for object detection, "
            "or all for classes");
        return;
    }
    job->inference = inference_parse(object, loader_of(inferred)->infers_boxes, place, validation);
}

const struct job *job_parse(const json_t *request, struct validation *validation)
{
    struct job *job = request_alloc(validation, 1, sizeof *job);
    if (!job) {
        return NULL;
    }
    if (!json_is_object(request)) {
        validation_error(validation, NULL, "expected an object with \"dataset\" and \"metrics\"");
        return NULL;
    }
    job->request = request;
    parse_settings(job, validation);
    job_name_datasets(job, validation);
    job_parse_metrics(job, validation);
    job_parse_datasets(job, validation);
    parse_inference(job, validation);
    job_parse_variants(job, validation);
    job_parse_slices(job, validation);
    job_parse_thresholds(job, validation);
    return validation->count ? NULL : job;
}

double job_timeout_seconds(const struct job *job)
{
    return job->timeout_seconds;
}

bool job_has_sample(const struct job *job)
{
    return job->sample != NULL;
}

static bool visit_holder(json_t *holder, const struct place *place, ref_visitor visit, void *data)
{
    for (const char *const *key = job_input_keys; *key; key++) {
        if (json_member(holder, *key) && !visit(data, holder, *key, PLACE_KEY(place, *key))) {
            return false;
        }
    }
    return true;
}

bool job_visit_refs(json_t *request, ref_visitor visit, void *data)
{
    static const char *const sections[] = {"datasets", "variants"};
    if (!visit_holder(json_object_get(request, "dataset"), PLACE_KEY(NULL, "dataset"), visit,
                      data)) {
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        const char *name;
        json_t *holder;
        json_object_foreach (json_object_get(request, sections[i]), name, holder) {
            if (!visit_holder(holder, PLACE_KEY(PLACE_KEY(NULL, sections[i]), name), visit, data)) {
                return false;
            }
        }
    }
    return true;
}
