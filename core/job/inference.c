#include "core/job/inference.h"

#include <math.h>

#include "core/data/class_names.h"
#include "core/images/transform.h"

/* Whether the URL may be called is for the host to say. */
static const char *check_url(const json_t *value)
{
    const char *url = json_string_value(value);
    if (!text_starts_with(text_of(url), "http://") && !text_starts_with(text_of(url), "https://")) {
        return "an http:// or https:// URL";
    }
    const char *authority = strstr(url, "//") + 2;
    if (memchr(authority, '@', strcspn(authority, "/?#"))) {
        return "a URL without a user or password, which the run would store: use \"credential\"";
    }
    return NULL;
}

static const char *check_object(const json_t *value)
{
    return json_is_object(value) ? NULL : "an object";
}

static const struct option URL = {.name = "url",
                                  .type = OPTION_STRING,
                                  .help = "where the model answers",
                                  .required = true,
                                  .check = check_url};
static const struct option CREDENTIAL = {.name = "credential", .type = OPTION_STRING};
static const struct option CONCURRENCY = {
    .name = "concurrency", .type = OPTION_INTEGER, .fallback = "4", .min = 1, .max = 64};
static const struct option RETRIES = {
    .name = "retries", .type = OPTION_INTEGER, .fallback = "3", .min = 0, .max = 10};
static const struct option TIMEOUT = {.name = "timeout_seconds",
                                      .type = OPTION_NUMBER,
                                      .fallback = "30",
                                      .min = 0,
                                      .max = 3600,
                                      .above_min = true};

static const struct option STARTUP = {
    .name = "startup_seconds", .type = OPTION_NUMBER, .min = 0, .max = 3600};

enum {
    DEFAULT_STARTUP_SECONDS = 60
};

static const struct option PROTOCOL = {.name = "protocol",
                                       .type = OPTION_CHOICE,
                                       .fallback = "\"huggingface\"",
                                       .choices = STRINGS("huggingface", "open_inference")};
static const struct option ENCODING = {.name = "encoding",
                                       .type = OPTION_CHOICE,
                                       .fallback = "\"png\"",
                                       .choices = image_encoding_names};
static const struct option PARAMETERS = {
    .name = "parameters", .type = OPTION_JSON, .check = check_object};
static const struct option MIN_SCORE = {.name = "min_score", .type = OPTION_NUMBER};
static const struct option DUPLICATE_OVERLAP = {
    .name = "duplicate_overlap", .type = OPTION_NUMBER, .min = 0, .max = 1};

/* How calls are made, and what shapes their answers. Only the second kind is in the protocol. */
const struct option *const *const inference_calling_options =
    OPTIONS(&URL, &CREDENTIAL, &CONCURRENCY, &RETRIES, &TIMEOUT, &STARTUP);
const struct option *const *const inference_shaping_options =
    OPTIONS(&PROTOCOL, &ENCODING, &PARAMETERS, &label_map_option, &MIN_SCORE, &DUPLICATE_OVERLAP);
static const char *const *const TENSOR_KEYS = STRINGS("input", "outputs");

static void refuse_key(const json_t *object, const char *key, const char *owner,
                       const struct place *place, struct validation *validation)
{
    if (json_member(object, key)) {
        validation_error(validation, PLACE_KEY(place, key), "%s applies only to %s", key, owner);
    }
}

/* With `classes`, the model's labels are known, and a key of label_map can be seen to be none. */
static void check_label_map(const struct inference *inference, const struct place *place,
                            struct validation *validation)
{
    const json_t *classes = inference->outputs.classes;
    const char *key;
    const json_t *target;
    json_object_foreach ((json_t *)inference->label_map, key, target) {
        bool is_known = !classes;
        for (size_t i = 0; !is_known && i < json_array_size(classes); i++) {
            is_known = text_is(json_text(json_array_get(classes, i)), key);
        }
        if (!is_known) {
            validation_error(validation, PLACE_KEY(place, label_map_option.name),
                             "label_map renames \"%.100s\", which is not in outputs.classes", key);
            return;
        }
    }
}

static void read_tensors(const json_t *object, const struct place *place,
                         struct validation *validation, struct inference *inference)
{
    if (inference->protocol != PROTOCOL_OPEN_INFERENCE) {
        for (size_t i = 0; TENSOR_KEYS[i]; i++) {
            refuse_key(object, TENSOR_KEYS[i], "the protocol open_inference", place, validation);
        }
        return;
    }
    json_put(&inference->protocol_json, "input",
             tensors_parse_input(json_object_get(object, "input"), PLACE_KEY(place, "input"),
                                 validation, &inference->input));
    json_put(&inference->protocol_json, "outputs",
             tensors_parse_outputs(json_object_get(object, "outputs"), inference->detects,
                                   PLACE_KEY(place, "outputs"), validation, &inference->outputs));
    check_label_map(inference, place, validation);
    if (inference->input.layout != LAYOUT_FILE) {
        refuse_key(object, ENCODING.name, "images that are sent as files", place, validation);
        json_put(&inference->protocol_json, ENCODING.name, json_null());
    }
}

static struct inference settings_of(const struct config *calling, const struct config *shaping,
                                    bool detects)
{
    int retries = (int)config_number(calling, &RETRIES);
    return (struct inference){
        .detects = detects,
        .url = config_get(calling, &URL)->text,
        .credential = config_get(calling, &CREDENTIAL)->text,
        .concurrency = (size_t)config_number(calling, &CONCURRENCY),
        .retries = retries,
        .startup_seconds =
            config_number_or(calling, &STARTUP, retries > 0 ? DEFAULT_STARTUP_SECONDS : 0),
        .timeout_seconds = config_number(calling, &TIMEOUT),
        .protocol = (enum inference_protocol)config_choice(shaping, &PROTOCOL),
        .encoding = (enum image_encoding)config_choice(shaping, &ENCODING),
        .parameters = config_get(shaping, &PARAMETERS)->json,
        .label_map = config_get(shaping, &label_map_option)->json,
        .min_score = config_number_or(shaping, &MIN_SCORE, -INFINITY),
        .duplicate_overlap = config_number_or(shaping, &DUPLICATE_OVERLAP, INFINITY),
        .protocol_json = config_to_json(shaping),
    };
}

const struct inference *inference_parse(const json_t *object, bool detects,
                                        const struct place *place, struct validation *validation)
{
    if (!json_is_object(object)) {
        validation_error(validation, place,
                         "inference: expected an object with the model's \"url\"");
        return NULL;
    }
    size_t before = validation->count;
    if (!detects) {
        refuse_key(object, MIN_SCORE.name, "object detection", place, validation);
        refuse_key(object, DUPLICATE_OVERLAP.name, "object detection", place, validation);
    }
    const struct option *const *const lists[] = {inference_calling_options,
                                                 inference_shaping_options};
    options_refuse_unknown(object, lists, COUNT_OF(lists), TENSOR_KEYS, place, validation);
    struct config calling;
    struct config shaping;
    bool calls = config_parse(&calling, inference_calling_options, object, place, validation);
    if (!config_parse(&shaping, inference_shaping_options, object, place, validation) || !calls) {
        return NULL;
    }
    struct inference *inference = ARENA_NEW(validation->arena, struct inference, 1);
    if (inference) {
        *inference = settings_of(&calling, &shaping, detects);
        read_tensors(object, place, validation, inference);
        inference->protocol_json = json_owned_by(validation->arena, inference->protocol_json);
    }
    if (validation->count == before && (!inference || !inference->protocol_json)) {
        validation_out_of_memory(validation);
    }
    return validation->count == before && !validation->out_of_memory ? inference : NULL;
}

void inference_check_transform(const char *transform, double severity, const struct place *variant,
                               struct validation *validation)
{
    if (!transform) {
        validation_error(validation, PLACE_KEY(variant, "transform"),
                         "transform is required: with inference, Assay makes each variant itself");
    } else {
        transform_require(transform, PLACE_KEY(variant, "transform"), validation);
    }
    if (!(severity >= 1 && severity <= SEVERITY_COUNT && severity == trunc(severity))) {
        validation_error(validation, PLACE_KEY(variant, "severity"),
                         "severity: expected a whole number from 1 up to %d, or a list of them",
                         SEVERITY_COUNT);
    }
}
