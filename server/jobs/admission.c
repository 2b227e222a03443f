#include "server/jobs/admission.h"

#include "core/job/policy.h"
#include "server/jobs/run_record.h"
#include "server/jobs/upload.h"
#include "server/jobs/views.h"
#include "server/store/policies.h"

enum {
    INLINE_UPLOAD_BYTES = 64 << 10
};

/* One walk over the refs of a request. */
struct ref_check {
    struct admission *admission;
    const json_t *authorised; /* a policy's job, whose refs its author has answered for; or NULL */
    bool calls_out;
    struct error *error;
};

static const json_t *value_at(const json_t *root, const struct place *place)
{
    return place ? json_object_get(value_at(root, place->parent), place->key) : root;
}

/* Whose limits apply to the value at a place. Only the same value at the same place in the policy
 * is exempt, so a submitter cannot name the policy's truth as its predictions. */
static const struct identity *identity_for(const struct ref_check *check, const json_t *value,
                                           const struct place *place)
{
    static const struct identity unlimited = {0};
    return json_equal(value, value_at(check->authorised, place)) ? &unlimited
                                                                 : check->admission->identity;
}

static void refuse_as(struct admission *admission, enum admission_refusal refusal)
{
    admission->refusal = refusal > admission->refusal ? refusal : admission->refusal;
}

/* Holds a file: ref or a URL to a token's `refs`, unless `scope` is NULL. */
static bool confine(struct ref_check *check, const struct ref_scope *scope, json_t *holder,
                    const struct place *place)
{
    struct admission *admission = check->admission;
    const json_t *ref = json_object_get(holder, place->key);
    const char *confined;
    if (!scope) {
        return true;
    }
    if (!ref_scope_confine(scope, admission->validation.arena, admission->resources->data_root,
                           json_string_value(ref), &confined)) {
        return FAIL_MEMORY(check->error);
    }
    if (!confined) {
        refuse_as(admission, ADMISSION_FORBIDDEN);
        validation_error(&admission->validation, place, "%.*s is not beneath this token's refs",
                         TEXT_ARGS(ref_shown(ref)));
        return true;
    }
    return json_object_set_new(holder, place->key, json_string(confined)) == 0 ||
           FAIL_MEMORY(check->error);
}

static void check_server_allows(struct ref_check *check, const char *ref, const struct place *place)
{
    const struct resources *resources = check->admission->resources;
    struct validation *validation = &check->admission->validation;
    struct error refusal;
    if (!fetch_handles(ref)) {
        if (resources->data_root < 0) {
            validation_error(validation, place,
                             "file: refs are refused, since this server has no --data-root; upload "
                             "the file to /v1/datasets instead");
        }
    } else if (allow_list_check(resources->fetch.allowed, ref, &refusal)) {
        check->calls_out = true;
    } else if (refusal.kind == ERROR_MEMORY) {
        validation_out_of_memory(validation);
    } else {
        validation_error(validation, place, "%s", refusal.message);
    }
}

static bool pin_digest(struct ref_check *check, json_t *holder, const char *key, const char *digest)
{
    struct admission *admission = check->admission;
    if (!ARRAY_RESERVE(admission->validation.arena, admission->digests, admission->digest_capacity,
                       admission->digest_count + 1) ||
        json_object_set_new(holder, key, json_sprintf("sha256:%s", digest)) != 0) {
        return FAIL_MEMORY(check->error);
    }
    admission->digests[admission->digest_count++] = digest;
    return true;
}

/* A variant without its input has null values, and the rest of the job stands. */
static bool is_in_variant(const struct place *place)
{
    const struct place *section = place->parent->parent;
    return section && strcmp(section->key, "variants") == 0;
}

static bool pin_upload(struct ref_check *check, json_t *holder, const struct place *place)
{
    struct admission *admission = check->admission;
    const json_t *value = json_object_get(holder, place->key);
    const char *ref = json_string_value(value);
    struct dataset_record dataset;
    if (!upload_find(admission->resources->store, admission->validation.arena,
                     identity_upload_owner(identity_for(check, value, place)), ref, &dataset,
                     check->error)) {
        return false;
    }
    if (dataset.digest) {
        return pin_digest(check, holder, place->key, dataset.digest);
    }
    if (is_in_variant(place)) {
        json_t *missing = json_pack("{ss+}", "missing", "there is no upload ", ref);
        return json_object_set_new(holder, place->key, missing) == 0 || FAIL_MEMORY(check->error);
    }
    validation_error(&admission->validation, place,
                     "there is no upload \"%.200s\"; POST the file to /v1/datasets first", ref);
    return true;
}

static bool check_ref(void *data, json_t *holder, const char *key, const struct place *place)
{
    struct ref_check *check = data;
    const char *ref = json_string_at(holder, key);
    if (!ref) {
        return true;
    }
    if (!text_starts_with(text_of(ref), "file:") && !fetch_handles(ref)) {
        return pin_upload(check, holder, place);
    }
    const size_t errors = check->admission->validation.count;
    if (!confine(check, identity_for(check, json_object_get(holder, key), place)->refs, holder,
                 place)) {
        return false;
    }
    if (check->admission->validation.count == errors) {
        check_server_allows(check, json_string_at(holder, key), place);
    }
    return true;
}

static bool check_inference(struct ref_check *check, json_t *request)
{
    const struct resources *resources = check->admission->resources;
    struct validation *validation = &check->admission->validation;
    json_t *inference = json_object_get(request, "inference");
    const size_t errors = validation->count;
    if (!json_string_at(inference, "url")) {
        return true;
    }
    check->calls_out = true;
    /* Whoever adds a credential must have the right to its URL, even if the policy gave that URL.
     */
    const struct place *section = PLACE_KEY(NULL, "inference");
    const struct place *url = PLACE_KEY(section, "url");
    const struct ref_scope *scope = identity_for(check, value_at(request, url), url)->refs;
    if (!scope && json_string_at(inference, "credential")) {
        const struct place *credential = PLACE_KEY(section, "credential");
        scope = identity_for(check, value_at(request, credential), credential)->refs;
    }
    if (!confine(check, scope, inference, url)) {
        return false;
    }
    if (validation->count == errors) {
        const struct infer_host host = {.allowed = resources->fetch.allowed,
                                        .credentials = resources->credentials};
        infer_check_request(&host, request, validation);
    }
    return true;
}

/* An alias belongs to the job's own model, so only "run:ID" can reach another. */
static bool check_compare_to(struct ref_check *check, const json_t *request)
{
    struct admission *admission = check->admission;
    const struct place *place = PLACE_KEY(NULL, "compare_to");
    const json_t *value = json_object_get(request, place->key);
    const struct identity *identity = identity_for(check, value, place);
    if (!identity->models || !text_starts_with(json_text(value), "run:")) {
        return true;
    }
    struct job_record job;
    if (!store_find_job(admission->resources->store, admission->validation.arena,
                        json_string_value(value) + strlen("run:"), &job, check->error)) {
        return false;
    }
    if (!identity_has_model(identity, job.model)) {
        refuse_as(admission, ADMISSION_NOT_FOUND);
        validation_error(&admission->validation, place, "compare_to: no job has this id");
    }
    return true;
}

static bool upload_inline_data(void *data, json_t *holder, const char *key,
                               const struct place *place)
{
    struct ref_check *check = data;
    struct admission *admission = check->admission;
    const json_t *ref = json_object_get(holder, key);
    const struct text text = json_text(json_object_get(ref, "text"));
    /* The policy's own data must not become an upload that the submitter can download. */
    if (text.size <= INLINE_UPLOAD_BYTES ||
        identity_for(check, ref, place) != admission->identity) {
        return true;
    }
    struct upload *upload =
        upload_start(admission->resources->store, admission->validation.arena, check->error);
    struct dataset_record dataset;
    return upload && upload_write(upload, text, check->error) &&
           upload_keep(upload, identity_upload_owner(admission->identity), NULL, &dataset,
                       check->error) &&
           pin_digest(check, holder, key, dataset.digest);
}

static bool check_refs(struct ref_check *check, json_t *request)
{
    const struct admission *admission = check->admission;
    return job_visit_refs(request, check_ref, check) && check_inference(check, request) &&
           check_compare_to(check, request) &&
           (admission->validation.count > 0 || !admission->uploads_inline_data ||
            job_visit_refs(request, upload_inline_data, check));
}

bool admission_check_policy(struct admission *admission, json_t *job, const json_t *current,
                            struct error *error)
{
    admission->validation.root = PLACE_KEY(NULL, "job");
    const bool ok = check_refs(&(struct ref_check){admission, current, .error = error}, job);
    admission->validation.root = NULL;
    return ok;
}

/* Leaves `*request` alone if it adds an error. */
static bool merge_policy(struct ref_check *check, json_t **request, struct policy_version *version)
{
    struct admission *admission = check->admission;
    struct validation *validation = &admission->validation;
    const json_t *name = json_object_get(*request, "policy");
    struct policy_record policy = {0};
    if (!name || json_is_null(name)) {
        return true;
    }
    if (json_is_string(name) &&
        !store_find_policy(
            admission->resources->store, validation->arena, admission->identity->models,
            (struct policy_version){json_string_value(name), 0}, &policy, check->error)) {
        return false;
    }
    if (!policy.is_current) {
        validation_error(validation, PLACE_KEY(NULL, "policy"),
                         "policy: expected the name of a policy; GET /v1/policies lists them");
        return true;
    }
    const json_t *document = view_parse(validation->arena, policy.document);
    if (!document) {
        return FAIL_MEMORY(check->error);
    }
    json_t *merged =
        policy_merge(document, policy.version.name, policy.version.number, *request, validation);
    *request = merged ? merged : *request;
    *version = policy.version;
    check->authorised = json_object_get(document, "job");
    return true;
}

static bool describe_request(struct arena *arena, const json_t *request, struct new_job *job)
{
    struct buffer text = {.arena = arena};
    json_write(&text, request, 0);
    job->request = buffer_text(&text);
    job->summary = summary_of_request(arena, request);
    /* The summary spells a version that was sent as a number as its run will. */
    const json_t *summary = job->summary.data ? view_parse(arena, job->summary) : NULL;
    job->model = json_string_at(summary, "model");
    job->model_version = json_string_at(summary, "model_version");
    return !text.failed && summary;
}

bool admission_check_job(struct admission *admission, json_t **request, struct new_job *job,
                         struct error *error)
{
    struct validation *validation = &admission->validation;
    struct ref_check check = {admission, .error = error};
    struct policy_version policy = {0};
    if (!merge_policy(&check, request, &policy) ||
        (validation->count == 0 && job_parse(*request, validation) &&
         !check_refs(&check, *request))) {
        return false;
    }
    if (validation->count > 0) {
        return !validation->out_of_memory || FAIL_MEMORY(error);
    }
    *job = (struct new_job){.submitted_by = admission->identity->name,
                            .policy = policy.name,
                            .policy_version = policy.number,
                            .digests = admission->digests,
                            .digest_count = admission->digest_count,
                            .is_long = check.calls_out,
                            .queue_limit = admission->resources->settings->max_queue};
    return describe_request(validation->arena, *request, job) || FAIL_MEMORY(error);
}
