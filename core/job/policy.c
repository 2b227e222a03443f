/* The merge starts from the policy's job and copies in only the fields that are listed here. So a
 * field that is added to jobs later is the policy's to set, unless someone lists it. */
#include "core/job/policy.h"

#include "core/base/name_pattern.h"
#include "core/base/option.h"
#include "core/job/job.h"

enum {
    MODEL_PATTERN_LIMIT = 200,
    PATTERN_BYTE_LIMIT = 200,
    DESCRIPTION_BYTE_LIMIT = 10000
};

static const char *const *const SUBMITTED_FIELDS =
    STRINGS("model", "model_version", "explain", "timeout_seconds");
static const char *const *const SUBMITTED_PREDICTIONS = STRINGS("predictions");
static const char *const *const SUBMITTED_INFERENCE = STRINGS("url", "credential");
static const char *const *const DATASET_REFS = STRINGS("truth", "predictions", "table");

/* Takes the value's reference. */
static void set_member(json_t *object, const char *key, json_t *value,
                       struct validation *validation)
{
    if (json_object_set_new(object, key, value) != 0) {
        validation_out_of_memory(validation);
    }
}

/* Replaces an object member with a shallow copy that may be changed, creating it if it is absent.
 */
static json_t *writable_member(json_t *object, const char *key, struct validation *validation)
{
    json_t *old = json_member(object, key);
    set_member(object, key, old ? json_copy(old) : json_object(), validation);
    return validation->out_of_memory ? NULL : json_object_get(object, key);
}

static bool expect_object(const json_t *value, const struct place *place,
                          struct validation *validation)
{
    if (!json_is_object(value)) {
        validation_error(validation, place, "%.200s: expected an object", place->key);
    }
    return json_is_object(value);
}

static void refuse_field(const struct place *place, struct validation *validation)
{
    validation_error(validation, place,
                     "a job under a policy cannot set \"%.160s\"; only the policy can", place->key);
}

/* Copies the `allowed` fields of `given` into the object under the place's key in `parent`. */
static void merge_fields(json_t *parent, const json_t *given, const char *const *allowed,
                         const struct place *place, struct validation *validation)
{
    if (!expect_object(given, place, validation)) {
        return;
    }
    json_t *target = writable_member(parent, place->key, validation);
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)given, key, value) {
        if (!json_is_null(value) && text_is_among(text_of(key), allowed)) {
            set_member(target, key, json_incref(value), validation);
        } else if (!json_is_null(value)) {
            refuse_field(PLACE_KEY(place, key), validation);
        }
    }
}

/* Lists the refs that a further dataset of the policy leaves to the submitter. */
static void list_open_refs(const json_t *dataset, const char *open[4])
{
    size_t count = 0;
    for (const char *const *key = DATASET_REFS; *key; key++) {
        const bool would_replace_truth =
            strcmp(*key, "table") == 0 && json_member(dataset, "truth");
        if (!json_member(dataset, *key) && !json_member(dataset, "table") && !would_replace_truth) {
            open[count++] = *key;
        }
    }
    open[count] = NULL;
}

/* Merges "variants" or "datasets". Each entry must be one that the policy names. */
static void merge_entries(json_t *job, const json_t *given, const struct place *place,
                          struct validation *validation)
{
    if (!expect_object(given, place, validation) || json_object_size(given) == 0) {
        return;
    }
    const bool is_variants = strcmp(place->key, "variants") == 0;
    json_t *entries = writable_member(job, place->key, validation);
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)given, name, value) {
        const char *open_refs[4];
        list_open_refs(json_member(entries, name), open_refs);
        if (json_member(entries, name)) {
            merge_fields(entries, value, is_variants ? SUBMITTED_PREDICTIONS : open_refs,
                         PLACE_KEY(place, name), validation);
        } else {
            validation_error(validation, PLACE_KEY(place, name),
                             "the policy has no %s named \"%.160s\"",
                             is_variants ? "variant" : "dataset", name);
        }
    }
}

static void merge_tags(json_t *job, const json_t *given, const struct place *place,
                       struct validation *validation)
{
    if (!expect_object(given, place, validation)) {
        return;
    }
    json_t *tags = writable_member(job, "tags", validation);
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)given, key, value) {
        const json_t *fixed = json_object_get(tags, key);
        if (fixed && !json_equal(fixed, value)) {
            refuse_field(PLACE_KEY(place, key), validation);
        } else {
            set_member(tags, key, json_incref(value), validation);
        }
    }
}

static void merge_member(json_t *job, const char *key, json_t *value, struct validation *validation)
{
    const struct place *place = PLACE_KEY(NULL, key);
    const bool has_images = json_member(json_member(job, "dataset"), "images") != NULL;
    if (text_is_among(text_of(key), SUBMITTED_FIELDS)) {
        set_member(job, key, json_incref(value), validation);
    } else if (strcmp(key, "tags") == 0) {
        merge_tags(job, value, place, validation);
    } else if (strcmp(key, "dataset") == 0) {
        merge_fields(job, value, SUBMITTED_PREDICTIONS, place, validation);
    } else if (strcmp(key, "variants") == 0 || strcmp(key, "datasets") == 0) {
        merge_entries(job, value, place, validation);
    } else if (strcmp(key, "inference") == 0 && has_images) {
        merge_fields(job, value, SUBMITTED_INFERENCE, place, validation);
    } else if (strcmp(key, "policy") != 0) {
        refuse_field(place, validation);
    }
}

static void set_missing(json_t *parent, const char *name, const char *key,
                        struct validation *validation)
{
    set_member(writable_member(parent, name, validation), key,
               json_pack("{ss}", "missing", "the job supplied no predictions for it"), validation);
}

static void mark_missing_variants(json_t *job, struct validation *validation)
{
    if (json_member(job, "inference") || !json_is_object(json_member(job, "variants"))) {
        return;
    }
    json_t *variants = writable_member(job, "variants", validation);
    const char *name;
    json_t *variant;
    json_object_foreach (variants, name, variant) {
        if (json_is_object(variant) && !json_member(variant, "predictions")) {
            set_missing(variants, name, "predictions", validation);
        }
    }
}

static json_t *copy_job(const json_t *policy, struct validation *validation)
{
    json_t *job = json_owned_by(validation->arena, json_copy(json_member(policy, "job")));
    if (!job) {
        validation_out_of_memory(validation);
    }
    return job;
}

static bool policy_covers(const json_t *policy, const char *model)
{
    size_t index;
    json_t *pattern;
    json_array_foreach (json_member(policy, "models"), index, pattern) {
        if (name_pattern_covers(json_string_value(pattern), model)) {
            return true;
        }
    }
    return false;
}

static void check_model(const json_t *policy, const char *policy_name, const char *model,
                        struct validation *validation)
{
    if (!model) {
        validation_error(validation, PLACE_KEY(NULL, "model"),
                         "a job under a policy needs \"model\", the name of its model");
    } else if (!policy_covers(policy, model)) {
        validation_error(validation, PLACE_KEY(NULL, "model"),
                         "the policy \"%.200s\" does not cover the model \"%.200s\"", policy_name,
                         model);
    }
}

json_t *policy_merge(const json_t *policy, const char *name, int64_t version, const json_t *request,
                     struct validation *validation)
{
    json_t *job = copy_job(policy, validation);
    if (!job) {
        return NULL;
    }
    check_model(policy, name, json_string_at(request, "model"), validation);
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)request, key, value) {
        if (!json_is_null(value)) {
            merge_member(job, key, value, validation);
        }
    }
    if (!json_member(job, "inference") &&
        !json_member(json_member(job, "dataset"), "predictions")) {
        validation_error(validation, PLACE_KEY(PLACE_KEY(NULL, "dataset"), "predictions"),
                         "the job needs dataset.predictions; the policy supplies the truth");
    }
    mark_missing_variants(job, validation);
    set_member(job, "policy",
               json_pack("{so so}", "name", json_of_string(name), "version",
                         version ? json_integer(version) : json_null()),
               validation);
    return validation->count ? NULL : job;
}

static void check_patterns(const json_t *models, struct validation *validation)
{
    const struct place *place = PLACE_KEY(NULL, "models");
    if (json_array_size(models) == 0 || json_array_size(models) > MODEL_PATTERN_LIMIT) {
        validation_error(validation, place,
                         "models: expected a list of 1 to %d names, or prefixes that end in *",
                         MODEL_PATTERN_LIMIT);
        return;
    }
    size_t index;
    json_t *pattern;
    json_array_foreach (models, index, pattern) {
        if (!json_is_string(pattern) || json_string_length(pattern) > PATTERN_BYTE_LIMIT ||
            !name_pattern_is_valid(json_string_value(pattern))) {
            validation_error(validation, PLACE_INDEX(place, index),
                             "expected a model's name, or a prefix that ends in *, of at most %d "
                             "bytes",
                             PATTERN_BYTE_LIMIT);
        }
    }
}

static void refuse_submitted(const json_t *object, const char *const *keys,
                             const struct place *place, struct validation *validation)
{
    for (; *keys; keys++) {
        if (json_member(object, *keys)) {
            validation_error(validation, PLACE_KEY(place, *keys),
                             "a policy cannot have \"%s\"; each job supplies its own model and "
                             "predictions",
                             *keys);
        }
    }
}

static void check_policy_fields(const json_t *job, struct validation *validation)
{
    const char *const *const outputs = STRINGS("predictions", "table");
    const struct place *place = PLACE_KEY(NULL, "job");
    refuse_submitted(job, STRINGS("model", "model_version", "policy"), place, validation);
    refuse_submitted(json_member(job, "dataset"), outputs, PLACE_KEY(place, "dataset"), validation);
    const char *name;
    json_t *variant;
    json_object_foreach (json_member(job, "variants"), name, variant) {
        refuse_submitted(variant, outputs, PLACE_KEY(PLACE_KEY(place, "variants"), name),
                         validation);
    }
    const json_t *truth = json_member(json_member(job, "dataset"), "truth");
    if (!truth || json_member(truth, "missing")) {
        validation_error(validation, PLACE_KEY(PLACE_KEY(place, "dataset"), "truth"),
                         "a policy needs dataset.truth");
    }
    if (json_array_size(json_member(job, "thresholds")) == 0) {
        validation_error(validation, PLACE_KEY(place, "thresholds"),
                         "a policy needs a list of at least one threshold");
    }
}

/* Fills in what a submitter would, so that the policy's job can be parsed as a job. */
static void add_stand_ins(json_t *job, struct validation *validation)
{
    set_member(job, "model", json_string("model"), validation);
    const json_t *inference = json_member(job, "inference");
    if (!inference) {
        set_missing(job, "dataset", "predictions", validation);
    } else if (json_is_object(inference) && !json_member(inference, "url")) {
        set_member(writable_member(job, "inference", validation), "url",
                   json_string("http://model.invalid/"), validation);
    }
    mark_missing_variants(job, validation);
    json_t *named = json_member(job, "datasets");
    json_t *datasets = json_is_object(named) ? writable_member(job, "datasets", validation) : NULL;
    const char *name;
    json_t *dataset;
    json_object_foreach (datasets, name, dataset) {
        const char *open_refs[4];
        list_open_refs(dataset, open_refs);
        for (const char **key = open_refs; json_is_object(dataset) && *key; key++) {
            if (strcmp(*key, "table") != 0) {
                set_missing(datasets, name, *key, validation);
                dataset = json_member(datasets, name);
            }
        }
    }
}

static void check_as_job(const json_t *policy, struct validation *validation)
{
    json_t *job = copy_job(policy, validation);
    if (!job) {
        return;
    }
    add_stand_ins(job, validation);
    if (validation->count == 0) {
        validation->root = PLACE_KEY(NULL, "job");
        job_parse(job, validation);
        validation->root = NULL;
    }
}

void policy_check(const json_t *policy, struct validation *validation)
{
    /* A server adds the last five when it shows a policy. They are ignored, so that what it shows
     * can be edited and sent back. */
    const char *const *const fields =
        STRINGS("models", "description", "show_samples", "job", "name", "version", "current",
                "created_at", "created_by");
    if (!json_is_object(policy)) {
        validation_error(validation, NULL, "expected an object with \"models\" and \"job\"");
        return;
    }
    options_refuse_unknown(policy, NULL, 0, fields, NULL, validation);
    check_patterns(json_member(policy, "models"), validation);
    const json_t *description = json_member(policy, "description");
    if (description && (!json_is_string(description) ||
                        json_string_length(description) > DESCRIPTION_BYTE_LIMIT)) {
        validation_error(validation, PLACE_KEY(NULL, "description"),
                         "description: expected text of at most %d bytes", DESCRIPTION_BYTE_LIMIT);
    }
    const json_t *show_samples = json_member(policy, "show_samples");
    if (show_samples && !json_is_boolean(show_samples)) {
        validation_error(validation, PLACE_KEY(NULL, "show_samples"),
                         "show_samples: expected true or false");
    }
    if (expect_object(json_member(policy, "job"), PLACE_KEY(NULL, "job"), validation)) {
        check_policy_fields(json_member(policy, "job"), validation);
    }
    if (validation->count == 0) {
        check_as_job(policy, validation);
    }
}
