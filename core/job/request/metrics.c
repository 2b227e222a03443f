/* The request's `metrics`. */
#include "core/job/request/sections.h"

static const struct option METRIC_NAME = {
    .name = "metric_name",
    .type = OPTION_STRING,
    .help = "The result's key; by default the part of the metric's name after the dot."};
static const struct option WEIGHT = {"weight", OPTION_NUMBER, "Its weight in the run's score.", "1",
                                     .max = 1e12};
static const struct option SCALE_MIN = {
    .name = "min",
    .type = OPTION_NUMBER,
    .help = "The value that normalizes to 0. It is not a threshold."};
static const struct option SCALE_MAX = {
    .name = "max",
    .type = OPTION_NUMBER,
    .help = "The value that normalizes to 1. It is not a threshold."};
static const struct option INVERTED = {"inverted", OPTION_BOOLEAN,
                                       "Report 1 minus the normalized value.", .fallback = "false"};

const struct option *const *const scoring_options =
    OPTIONS(&METRIC_NAME, &WEIGHT, &SCALE_MIN, &SCALE_MAX, &INVERTED);

static const struct option NAME = {"name", OPTION_STRING, "a metric such as object_detection.map",
                                   .required = true};
static const struct option DATASET = {.name = "dataset", .type = OPTION_STRING};
static const struct option *const *const ENTRY_OPTIONS = OPTIONS(&NAME, &DATASET);

void job_metric_configure(struct job_metric *metric, const struct metric *descriptor,
                          const struct family *family, const json_t *config,
                          const struct place *place, struct validation *validation)
{
    struct config scoring;
    config_parse(&scoring, scoring_options, config, place, validation);
    const char *key = config_get(&scoring, &METRIC_NAME)->text;
    *metric = (struct job_metric){
        .metric = descriptor,
        .family = family,
        .full_name = request_join(validation, family->name, ".", descriptor->name),
        .key = key ? key : descriptor->name,
        .written_config = config,
        .weight = config_number(&scoring, &WEIGHT),
        .scale_min = config_number_or(&scoring, &SCALE_MIN, descriptor->min),
        .scale_max = config_number_or(&scoring, &SCALE_MAX, descriptor->max),
        .inverted = config_flag(&scoring, &INVERTED),
    };
    bool is_valid = config_parse(&metric->config, descriptor->options, config, place, validation);
    metric->direction = is_valid ? metric_direction(descriptor, &metric->config) : HIGHER_IS_BETTER;
    if (is_valid && descriptor->check) {
        const char *complaint = descriptor->check(&metric->config);
        if (complaint) {
            validation_error(validation, place, "%s", complaint);
        }
    }
}

static void refuse_unknown_metric(const char *name, const struct place *place,
                                  struct validation *validation)
{
    struct suggestion suggestion = {.typed = name};
    struct buffer nearest = {.arena = validation->arena};
    size_t least_distance = SIZE_MAX;
    for (const struct metric_set *const *set = metric_sets; *set; set++) {
        for (size_t i = 0; i < (*set)->count; i++) {
            suggestion.best = NULL;
            suggestion_offer(&suggestion, request_join(validation, (*set)->family->name, ".",
                                                       (*set)->metrics[i].name));
            /* "auc" is as much a part of roc_auc as of the shorter pr_auc. */
            if (suggestion.best && strstr((*set)->metrics[i].name, name)) {
                suggestion.distance = suggestion.distance > 0;
            }
            if (suggestion.best && suggestion.distance <= least_distance) {
                /* Families share names such as recall, so every equally near one is offered. */
                nearest.size = suggestion.distance < least_distance ? 0 : nearest.size;
                buffer_printf(&nearest, "%s%s", nearest.size ? "\" or \"" : "", suggestion.best);
                least_distance = suggestion.distance;
            }
        }
    }
    suggestion.best = nearest.size ? nearest.data : NULL;
    validation_error_unknown(validation, place, "metric", &suggestion);
}

static size_t find_dataset(const struct job *job, const char *name, const struct place *place,
                           struct validation *validation)
{
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; name && i < job->dataset_count; i++) {
        suggestion_offer(&suggestion, job->datasets[i].name);
        if (suggestion.is_known) {
            return i;
        }
    }
    if (name) {
        validation_error_unknown(validation, PLACE_KEY(place, "dataset"), "dataset", &suggestion);
    }
    return name ? NOT_SET : MAIN_DATASET;
}

static void check_fit(const struct job *job, const struct job_metric *metric,
                      const struct place *place, struct validation *validation)
{
    const struct place *config_place = PLACE_KEY(place, "config");
    request_check_name(metric->key, PLACE_KEY(config_place, "metric_name"), validation);
    for (size_t i = 0; i < job->metric_count; i++) {
        if (strcmp(job->metrics[i].key, metric->key) == 0) {
            validation_error(
                validation, place,
                "two results would have the key \"%s\"; give this one a config.metric_name",
                metric->key);
        }
    }
    if (metric->scale_min >= metric->scale_max) {
        validation_error(validation, config_place, "min must be below max");
    }
    if (job->sample && metric->dataset == MAIN_DATASET && metric->family->no_sample) {
        validation_error(validation, PLACE_KEY(NULL, "sample"),
                         "%s cannot be scored on a sample: %s", metric->full_name,
                         metric->family->no_sample);
    }
}

static void parse_metric(struct job *job, const json_t *entry, const struct place *place,
                         struct validation *validation)
{
    const char *name = json_string_value(entry);
    const char *dataset_name = NULL;
    const json_t *config = json_member(entry, "config");
    const struct place *config_place = PLACE_KEY(place, "config");
    if (json_is_object(entry)) {
        struct config fields;
        options_refuse_unknown(entry, &ENTRY_OPTIONS, 1, STRINGS("config"), place, validation);
        config_parse(&fields, ENTRY_OPTIONS, entry, place, validation);
        name = config_get(&fields, &NAME)->text;
        dataset_name = config_get(&fields, &DATASET)->text;
    } else if (!name) {
        validation_error(validation, place, "expected a metric's name, or an object with \"name\"");
    }
    if (config && !json_is_object(config)) {
        validation_error(validation, config_place, "config: expected an object");
    }
    const struct metric_set *set;
    const struct metric *descriptor = name ? metric_find(name, &set) : NULL;
    if (!descriptor) {
        if (name) {
            refuse_unknown_metric(name, json_is_object(entry) ? PLACE_KEY(place, "name") : place,
                                  validation);
        }
        return;
    }
    struct job_metric *metric = &job->metrics[job->metric_count];
    const struct option *const *const accepted[] = {descriptor->options, scoring_options};
    options_refuse_unknown(config, accepted, COUNT_OF(accepted), NULL, config_place, validation);
    job_metric_configure(metric, descriptor, set->family, config, config_place, validation);
    metric->dataset = find_dataset(job, dataset_name, place, validation);
    if (metric->dataset != NOT_SET) {
        job->datasets[metric->dataset].holds[set->family->data] = true;
    }
    check_fit(job, metric, place, validation);
    job->metric_count++;
}

void job_parse_metrics(struct job *job, struct validation *validation)
{
    const struct place *place = PLACE_KEY(NULL, "metrics");
    size_t errors_before = validation->count;
    const json_t *list = request_section(job, "metrics", JSON_ARRAY, JOB_METRIC_LIMIT, validation);
    size_t count = json_array_size(list);
    if (!count && validation->count == errors_before) {
        validation_error(validation, place,
                         "metrics is required: a list such as [\"object_detection.map\"]");
    }
    job->metrics = request_alloc(validation, count, sizeof *job->metrics);
    for (size_t i = 0; job->metrics && i < count; i++) {
        parse_metric(job, json_array_get(list, i), PLACE_INDEX(place, i), validation);
    }
}
