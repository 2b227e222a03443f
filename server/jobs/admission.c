#include "server/jobs/admission.h"

#include "server/jobs/run_record.h"
#include "server/jobs/upload.h"
#include "server/jobs/views.h"

struct admission {
    struct resources *resources;
    struct validation *validation;
    struct error *error;
    const char **digests;
    size_t digest_count;
    size_t digest_capacity;
    bool calls_out; /* to a URL or a model, which takes an unknown time */
};

static void check_file(struct admission *admission, const struct place *place)
{
    if (admission->resources->data_root < 0) {
        validation_error(
            admission->validation, place,
            "file: refs are refused, since this server has no --data-root; upload the file "
            "to /v1/datasets instead");
    }
}

static void check_url(struct admission *admission, const char *url, const struct place *place)
{
    struct error cause;
    if (!allow_list_check(admission->resources->fetch.allowed, url, &cause)) {
        if (cause.kind == ERROR_MEMORY) {
            validation_out_of_memory(admission->validation);
        } else {
            validation_error(admission->validation, place, "%s", cause.message);
        }
    }
    admission->calls_out = true;
}

/* A variant without its input has null values, and the rest of the job stands. */
static bool is_in_variant(const struct place *place)
{
    const struct place *section = place->parent->parent;
    return section && strcmp(section->key, "variants") == 0;
}

static bool pin_upload(struct admission *admission, json_t *holder, const char *key,
                       const struct place *place)
{
    struct arena *arena = admission->validation->arena;
    const char *ref = json_string_at(holder, key);
    struct dataset_record dataset;
    if (!upload_find(admission->resources->store, arena, ref, &dataset, admission->error)) {
        return false;
    }
    if (!dataset.digest && is_in_variant(place)) {
        json_t *missing = json_pack("{ss+}", "missing", "there is no upload ", ref);
        return json_object_set_new(holder, key, missing) == 0 || FAIL_MEMORY(admission->error);
    }
    if (!dataset.digest) {
        validation_error(admission->validation, place,
                         "there is no upload \"%.200s\"; POST the file to /v1/datasets first", ref);
        return true;
    }
    if (!ARRAY_RESERVE(arena, admission->digests, admission->digest_capacity,
                       admission->digest_count + 1) ||
        json_object_set_new(holder, key, json_sprintf("sha256:%s", dataset.digest)) != 0) {
        return FAIL_MEMORY(admission->error);
    }
    admission->digests[admission->digest_count++] = dataset.digest;
    return true;
}

static bool check_ref(void *data, json_t *holder, const char *key, const struct place *place)
{
    struct admission *admission = data;
    const char *ref = json_string_at(holder, key);
    if (!ref) {
        return true;
    }
    if (text_starts_with(text_of(ref), "file:")) {
        check_file(admission, place);
        return true;
    }
    if (fetch_handles(ref)) {
        check_url(admission, ref, place);
        return true;
    }
    return pin_upload(admission, holder, key, place);
}

static bool describe_job(const struct admission *admission, const json_t *request,
                         struct new_job *job)
{
    struct buffer text = {.arena = admission->validation->arena};
    json_write(&text, request, 0);

    *job = (struct new_job){.request = buffer_text(&text),
                            .summary = summary_of_request(text.arena, request),
                            .digests = admission->digests,
                            .digest_count = admission->digest_count,
                            .is_long = admission->calls_out,
                            .queue_limit = admission->resources->settings->max_queue};
    /* The summary spells a version that was sent as a number as its run will. */
    const json_t *summary = job->summary.data ? view_parse(text.arena, job->summary) : NULL;
    job->model = json_string_at(summary, "model");
    job->model_version = json_string_at(summary, "model_version");
    return (!text.failed && summary) || FAIL_MEMORY(admission->error);
}

bool admission_check(struct resources *resources, json_t *request, struct validation *validation,
                     struct new_job *job, struct error *error)
{
    struct admission admission = {.resources = resources, .validation = validation, .error = error};
    if (job_parse(request, validation)) {
        if (!job_visit_refs(request, check_ref, &admission)) {
            return false;
        }
        if (json_is_object(json_object_get(request, "inference"))) {
            const struct infer_host host = {.allowed = resources->fetch.allowed,
                                            .credentials = resources->credentials};
            infer_check_request(&host, request, validation);
            admission.calls_out = true;
        }
    }
    if (validation->out_of_memory) {
        return FAIL_MEMORY(error);
    }
    return validation->count > 0 || describe_job(&admission, request, job);
}
