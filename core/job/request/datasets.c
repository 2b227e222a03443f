/* The request's `dataset` and `datasets`. */
#include "core/job/request/sections.h"

const char *const *const job_input_keys =
    STRINGS("truth", "predictions", "table", "history", "images");

void job_name_datasets(struct job *job, struct validation *validation)
{
    job->datasets[job->dataset_count++] =
        (struct job_dataset){.name = "main", .inputs.path = "dataset"};
    if (job->calls_model) {
        job->datasets[job->dataset_count++] = (struct job_dataset){
            .name = "inference", .inputs.path = "inference", .is_call_log = true};
    }
    const char *name;
    json_t *object;
    json_t *named =
        (json_t *)request_section(job, "datasets", JSON_OBJECT, JOB_DATASET_LIMIT, validation);
    json_object_foreach (named, name, object) {
        const struct place *place = PLACE_KEY(PLACE_KEY(NULL, "datasets"), name);
        if (strcmp(name, "main") == 0 || (job->calls_model && strcmp(name, "inference") == 0)) {
            validation_error(validation, place,
                             "the name \"%s\" is taken by one of the job's own datasets", name);
        } else if (request_check_name(name, place, validation)) {
            job->datasets[job->dataset_count++] = (struct job_dataset){
                .name = name, .inputs.path = request_join(validation, "datasets", ".", name)};
        }
    }
}

static void check_scored_inputs(const struct job_dataset *dataset, const struct place *place,
                                struct validation *validation)
{
    const struct job_inputs *inputs = &dataset->inputs;
    if (inputs->table ? inputs->truth || inputs->predictions
                      : !inputs->truth || !inputs->predictions) {
        validation_error(
            validation, place,
            "expected \"truth\" and \"predictions\", or one \"table\" that holds both");
    }
    for (enum data_kind kind = 0; kind < DATA_KIND_COUNT; kind++) {
        if (dataset->holds[kind] && inputs->table && !loader_of(kind)->accepts_table) {
            validation_error(validation, PLACE_KEY(place, "table"),
                             "these metrics need \"truth\" and \"predictions\" as two inputs");
        }
    }
}

static void check_further_inputs(const struct job_dataset *dataset, const struct place *place,
                                 struct validation *validation)
{
    /* With no valid metric to go by, any input is let through. */
    bool reads_history = !job_dataset_is_used(dataset);
    bool has_images = reads_history;
    for (enum data_kind kind = 0; kind < DATA_KIND_COUNT; kind++) {
        reads_history |= dataset->holds[kind] && loader_of(kind)->accepts_history;
        has_images |= dataset->holds[kind] && loader_of(kind)->can_sample;
    }
    if (dataset->inputs.history && !reads_history) {
        validation_error(validation, PLACE_KEY(place, "history"), "these metrics read no history");
    }
    if (dataset->inputs.images && !has_images) {
        validation_error(validation, PLACE_KEY(place, "images"), "these metrics read no images");
    }
}

static void offer_roles(struct suggestion *suggestion, enum data_kind kind)
{
    const char *const *own = loader_of(kind)->roles;
    for (size_t i = 0; own && own[i]; i++) {
        suggestion_offer(suggestion, own[i]);
    }
    for (const struct metric_set *const *set = metric_sets; *set; set++) {
        const struct family *family = (*set)->family;
        for (size_t i = 0; family->data == kind && family->roles && family->roles[i]; i++) {
            suggestion_offer(suggestion, family->roles[i]->name);
        }
    }
}

/* A misspelt role would leave the metric reading some other column. */
static void check_roles(const json_t *columns, const bool *kinds, const struct place *place,
                        struct validation *validation)
{
    const char *role;
    json_t *column;
    json_object_foreach ((json_t *)columns, role, column) {
        struct suggestion suggestion = {.typed = role};
        for (enum data_kind kind = 0; kind < DATA_KIND_COUNT; kind++) {
            if (kinds[kind]) {
                offer_roles(&suggestion, kind);
            }
        }
        if (suggestion.best && !suggestion.is_known) {
            validation_error_unknown(validation, PLACE_KEY(place, role), "role", &suggestion);
        } else if (!suggestion.is_known) {
            validation_error(validation, PLACE_KEY(place, role),
                             "unknown role \"%.160s\"; write the role first and then your column, "
                             "as in {\"label\": \"y_true\"}",
                             role);
        }
    }
}

static void parse_reading_options(struct job_dataset *dataset, const json_t *object,
                                  const struct place *place, struct validation *validation)
{
    const struct option *const *lists[DATA_KIND_COUNT] = {0};
    bool kinds[DATA_KIND_COUNT];
    for (enum data_kind kind = 0; kind < DATA_KIND_COUNT; kind++) {
        /* With no valid metric to go by, any kind's fields are let through. */
        kinds[kind] = dataset->holds[kind] || !job_dataset_is_used(dataset);
        lists[kind] = kinds[kind] ? loader_of(kind)->options : NULL;
        if (dataset->holds[kind]) {
            config_parse(&dataset->options[kind], lists[kind], object, place, validation);
        }
    }
    options_refuse_unknown(object, lists, DATA_KIND_COUNT, job_input_keys, place, validation);
    check_roles(json_object_get(object, "columns"), kinds, PLACE_KEY(place, "columns"), validation);
}

static void parse_dataset(struct job_dataset *dataset, const json_t *object, bool is_inferred,
                          const struct place *place, struct validation *validation)
{
    struct job_inputs *inputs = &dataset->inputs;
    if (!json_is_object(object)) {
        validation_error(
            validation, place,
            "%s is required: an object with \"truth\" and \"predictions\", or with \"table\"",
            inputs->path);
        return;
    }
    inputs->truth = request_ref(object, "truth", place, validation);
    inputs->predictions = request_ref(object, "predictions", place, validation);
    inputs->table = request_ref(object, "table", place, validation);
    inputs->history = request_ref(object, "history", place, validation);
    inputs->images = request_ref(object, "images", place, validation);
    if (!is_inferred) {
        check_scored_inputs(dataset, place, validation);
    } else if (!inputs->truth || !inputs->images || inputs->predictions || inputs->table) {
        validation_error(
            validation, place,
            "with \"inference\", expected \"truth\" and \"images\", and no predictions");
    }
    check_further_inputs(dataset, place, validation);
    parse_reading_options(dataset, object, place, validation);
}

static void check_call_log(struct job_dataset *log, struct validation *validation)
{
    parse_reading_options(log, NULL, NULL, validation);
    for (enum data_kind kind = 0; kind < DATA_KIND_COUNT; kind++) {
        if (log->holds[kind] && !loader_of(kind)->reads_logs) {
            validation_error(
                validation, PLACE_KEY(NULL, "metrics"),
                "the dataset \"inference\" is a log of calls, for operational metrics");
        }
    }
}

void job_parse_datasets(struct job *job, struct validation *validation)
{
    parse_dataset(&job->datasets[MAIN_DATASET], json_object_get(job->request, "dataset"),
                  job->calls_model, PLACE_KEY(NULL, "dataset"), validation);
    const json_t *named = json_object_get(job->request, "datasets");
    for (size_t i = MAIN_DATASET + 1; i < job->dataset_count; i++) {
        struct job_dataset *dataset = &job->datasets[i];
        if (dataset->is_call_log) {
            check_call_log(dataset, validation);
        } else {
            parse_dataset(dataset, json_object_get(named, dataset->name), false,
                          PLACE_KEY(PLACE_KEY(NULL, "datasets"), dataset->name), validation);
        }
    }
}
