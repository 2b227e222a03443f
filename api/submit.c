/* POST /v1/jobs. */
#include "api/body.h"
#include "api/jobs.h"
#include "api/query.h"
#include "api/routes.h"
#include "server/jobs/admission.h"

enum {
    KEY_BYTE_LIMIT = 255
};

/* Replaces `*request` by the job to run. False if it has replied with the request's errors. */
static bool admit(struct api_call *call, struct arena *arena, json_t **request, bool is_dry_run,
                  struct new_job *job)
{
    struct admission admission = {.resources = call->api->resources,
                                  .identity = call->identity,
                                  .validation = {.arena = arena},
                                  .uploads_inline_data = !is_dry_run && body_is_large(call)};
    struct error error;
    const bool ok = admission_check_job(&admission, request, job, &error);
    return !reply_if_not_admitted(call, ok, &admission, PROBLEM_INVALID_JOB, &error);
}

struct dry_run {
    const struct job *job;
    bool lists_columns;
    json_t *sample; /* these two are new references, or NULL */
    json_t *columns;
};

/* Takes the references. */
static void reply_valid(struct api_call *call, const struct dry_run *dry)
{
    reply_json(
        call, 200,
        json_pack("{sb so? so*}", "valid", true, "sample", dry->sample, "columns", dry->columns));
}

static bool read_inputs(const struct context *context, const struct job *job,
                        const struct job_host *host, void *data, struct error *error)
{
    struct dry_run *dry = data;
    return dry->lists_columns ? job_list_columns(context, job, host, &dry->columns, error)
                              : job_list_sample(context, job, host, &dry->sample, error);
}

static void reply_after_reading(struct api_call *call)
{
    struct dry_run dry = *(const struct dry_run *)call->state;
    const struct job *job = dry.job;
    struct attempt attempt;
    struct error error;
    attempt_begin(&attempt, call->api->attempts,
                  (struct attempt_terms){.is_abandoned = &call->is_abandoned});
    if (attempt_run(&attempt, job, read_inputs, &dry, &error)) {
        reply_valid(call, &dry);
    } else if (attempt_stop_cause(&attempt) == STOP_TIMED_OUT) {
        reply_core_problem(call, attempt_timeout_problem(job));
    } else if (attempt_stop_cause(&attempt) == STOP_SHUTDOWN) {
        api_reply_shutting_down(call);
    } else {
        reply_core_problem(call, problem_of_error(&error));
    }
    attempt_end(&attempt);
}

static void dry_run(struct api_call *call, json_t *request, bool lists_columns)
{
    struct new_job unused;
    if (!admit(call, call->arena, &request, true, &unused)) {
        return;
    }
    struct validation validation = {.arena = call->arena};
    struct dry_run *dry = ARENA_NEW(call->arena, struct dry_run, 1);
    if (!dry || !(dry->job = job_parse(request, &validation))) {
        reply_out_of_memory(call);
    } else if (lists_columns || job_has_sample(dry->job)) {
        dry->lists_columns = lists_columns;
        call->state = dry;
        api_continue(call, THREAD_DRY_RUN, reply_after_reading);
    } else {
        reply_valid(call, dry);
    }
}

static int hash_piece(const char *bytes, size_t size, void *hasher)
{
    hasher_add(hasher, bytes, size);
    return 0;
}

/* Requests that differ only in key order or spacing get the same digest. It is stored, so the
 * precision of numbers is stated: jansson's default differs between its versions. */
static const char *request_digest(struct arena *arena, const json_t *request)
{
    const size_t format = JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY | JSON_REAL_PRECISION(17);
    char *hex = ARENA_NEW(arena, char, DIGEST_HEX_SIZE);
    struct hasher *hasher = hex ? hasher_start() : NULL;
    if (!hasher) {
        return NULL;
    }
    const bool ok = json_dump_callback(request, hash_piece, hasher, format) == 0;
    struct digest digest;
    hasher_finish(hasher, &digest);
    digest_to_hex(&digest, hex);
    return ok ? hex : NULL;
}

/* A repeat is answered before the request is checked again, since its uploads may be gone by now.
 * False if it has replied. */
static bool find_repeat(struct api_call *call, const json_t *request,
                        struct idempotency *idempotency, struct job_record *job)
{
    idempotency->key = api_request_header(call, "Idempotency-Key");
    if (!idempotency->key) {
        return true;
    }
    if (!*idempotency->key || strlen(idempotency->key) > KEY_BYTE_LIMIT) {
        return REFUSE(call, PROBLEM_PARAMETER, "an Idempotency-Key has 1 to %d bytes",
                      KEY_BYTE_LIMIT);
    }
    idempotency->request_digest = request_digest(call->arena, request);
    enum store_status store_status;
    struct error error;
    struct store *store = call->api->store;
    const struct identity *identity = call->identity;
    bool ok = (idempotency->request_digest || FAIL_MEMORY(&error)) &&
              store_find_repeat(store, call->arena, identity->name, *idempotency, job,
                                &store_status, &error);
    /* Jobs that were stored before their submitter had a name are every unscoped token's. */
    if (ok && !job->id && identity->name && !identity->models) {
        ok = store_find_repeat(store, call->arena, NULL, *idempotency, job, &store_status, &error);
    }
    return !reply_if_failed(call, ok, &store_status, &error);
}

/* False if it has replied. */
static bool add(struct api_call *call, struct arena *scratch, json_t *request,
                struct idempotency idempotency, struct job_record *job)
{
    struct api *api = call->api;
    if (atomic_load(&api->is_draining) && !store_is_shared(api->store)) {
        api_reply_shutting_down(call);
        return false;
    }
    struct new_job new_job;
    if (!admit(call, scratch, &request, false, &new_job)) {
        return false;
    }
    new_job.idempotency = idempotency;
    enum store_status store_status;
    struct error error;
    const bool ok = store_add_job(api->store, call->arena, &new_job, job, &store_status, &error);
    return !reply_if_failed(call, ok, &store_status, &error);
}

static void reply_accepted(struct api_call *call, int status, const struct job_record *job)
{
    jobs_reply(call, status, job);
    reply_header(call, "Location", arena_printf(call->arena, "/v1/jobs/%s", job->id));
}

/* If the store fails meanwhile, the job has still been accepted, and the client must be told so. */
static void reply_when_ended(struct api_call *call)
{
    struct job_record job;
    if (!jobs_find(call, call->job_id, &job)) {
        if (call->reply.status == 503) {
            reply_accepted(call, 202, call->state);
        }
        return;
    }
    if (job_has_ended(job.status)) {
        reply_accepted(call, 200, &job);
    } else if (!query_wait_for_change(call, job.id, THREAD_LOOKUP, reply_when_ended)) {
        reply_accepted(call, 202, &job);
    }
}

static void enqueue(struct api_call *call, struct arena *scratch, json_t *request)
{
    struct idempotency idempotency = {0};
    struct job_record *job = ARENA_NEW(call->arena, struct job_record, 1);
    if (!job) {
        reply_out_of_memory(call);
        return;
    }
    if (!find_repeat(call, request, &idempotency, job) ||
        (!job->id && !add(call, scratch, request, idempotency, job))) {
        return;
    }
    call->job_id = job->id;
    call->state = job;
    if (call->wait_until && job_has_ended(job->status)) {
        reply_accepted(call, 200, job);
    } else if (!query_wait_for_change(call, job->id, THREAD_LOOKUP, reply_when_ended)) {
        reply_accepted(call, 202, job);
    }
}

static bool check_model(struct api_call *call, const json_t *request)
{
    const struct model_scope *scope = call->identity->models;
    const char *model = json_string_at(request, "model");
    return identity_has_model(call->identity, model) ||
           REFUSE(call, PROBLEM_FORBIDDEN,
                  "%sthis token may submit jobs only for its own models, such as %s",
                  model ? "" : "the job needs a \"model\" name: ", scope->patterns[0]);
}

void jobs_submit(struct api_call *call)
{
    bool is_dry_run = false;
    bool lists_columns = false;
    if (!query_flag(call, "dry_run", &is_dry_run) || !query_flag(call, "columns", &lists_columns) ||
        !query_wait(call)) {
        return;
    }
    if (lists_columns && !is_dry_run) {
        reply_problem(call, PROBLEM_PARAMETER, "columns: it is only for dry_run=true");
        return;
    }
    /* The tree is large, and a request may wait for minutes after it is stored. */
    struct arena *scratch = is_dry_run ? call->arena : arena_scratch(call->arena);
    json_t *request = body_parse(call, scratch);
    const bool may_submit = request && check_model(call, request);
    if (may_submit && is_dry_run) {
        dry_run(call, request, lists_columns);
    } else if (may_submit) {
        enqueue(call, scratch, request);
    }
    if (!is_dry_run) {
        arena_destroy(scratch);
    }
}
