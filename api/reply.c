#include "api/reply.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "api/api.h"
#include "api/entity_tags.h"
#include "core/job/job.h"
#include "server/jobs/admission.h"
#include "server/jobs/views.h"
#include "server/runtime/files.h"
#include "server/runtime/json_guard.h"
#include "server/runtime/log.h"
#include "server/runtime/temporary.h"

#define PROBLEM_TYPE "application/problem+json"

enum {
    REPLY_IN_MEMORY_BYTES = 1 << 20
};

static const struct {
    int status;
    const char *code;
    const char *title;
} problems[] = {
#define PROBLEM_ROW(name, status, code, title) {status, code, title},
    PROBLEMS(PROBLEM_ROW)
#undef PROBLEM_ROW
};

static const struct {
    enum problem_kind problem;
    const char *detail;
} store_problems[] = {
    [STORE_NO_JOB] = {PROBLEM_NOT_FOUND, "no job has this id"},
    [STORE_NO_DATASET] = {PROBLEM_NOT_FOUND, "no upload has this digest or name"},
    [STORE_NO_MODEL] = {PROBLEM_NOT_FOUND, "no run has this model"},
    [STORE_NO_POLICY] = {PROBLEM_NOT_FOUND, "there is no such policy, or no such version of it"},
    [STORE_NO_ALIAS] = {PROBLEM_NOT_FOUND, "the model has no such alias"},
    [STORE_NOT_ENDED] = {PROBLEM_CONFLICT,
                         "the job has not ended, so it has no run yet; wait for it or cancel it"},
    [STORE_ALREADY_ENDED] = {PROBLEM_CONFLICT, "the job has already ended"},
    [STORE_ALIASED] = {PROBLEM_CONFLICT,
                       "an alias points to this run; move or delete the alias first"},
    [STORE_PROMOTED] = {PROBLEM_CONFLICT,
                        "this run was promoted under a policy, so it is kept for good"},
    [STORE_ALREADY_WAIVED] = {PROBLEM_CONFLICT, "this check is already waived"},
    [STORE_DATASET_PROMOTED] =
        {PROBLEM_CONFLICT,
         "a run that was promoted under a policy used this upload, so it is kept for good"},
    [STORE_DATASET_PINNED] = {PROBLEM_CONFLICT, "a current policy uses this upload"},
    [STORE_DATASET_IN_USE] = {PROBLEM_CONFLICT, "a queued or running job needs this upload"},
    [STORE_DATASET_ALIASED] =
        {PROBLEM_CONFLICT, "the run of an alias used this upload; move or delete the alias first"},
    [STORE_DATASET_GONE] = {PROBLEM_INVALID, "an upload that the request names was just deleted"},
    [STORE_QUEUE_FULL] = {PROBLEM_BUSY, "the queue is full (--max-queue); try again later"},
    [STORE_KEY_REUSED] = {PROBLEM_KEY_REUSED,
                          "this Idempotency-Key was already used with a different job"},
};

void reply_header(struct api_call *call, const char *name, const char *value)
{
    struct api_reply *reply = &call->reply;
    if (!value) {
        reply_out_of_memory(call);
    } else if (reply->header_count < REPLY_HEADER_LIMIT) {
        reply->headers[reply->header_count++] = (struct api_header){name, value};
    }
}

void reply_text(struct api_call *call, int status, const char *type, struct text body)
{
    if (call->reply.file >= 0) {
        close(call->reply.file);
    }
    call->next = (struct next_step){0};
    call->reply = (struct api_reply){.status = status, .body = body, .file = -1};
    if (type) {
        reply_header(call, "Content-Type", type);
    }
    if (status == 429 || status == 503) {
        reply_header(call, "Retry-After", "1");
    }
}

void reply_out_of_memory(struct api_call *call)
{
    call->problem = "out_of_memory";
    reply_text(call, 503, PROBLEM_TYPE,
               TEXT("{\"type\":\"urn:assay:problem:out_of_memory\",\"status\":503,"
                    "\"title\":\"The server cannot do this now\","
                    "\"code\":\"out_of_memory\",\"detail\":\"the server is short of memory\"}\n"));
}

/* A large reply is sent from a temporary file, so that a slow reader holds no memory. If the disk
 * is full, it is sent from memory after all. */
static void move_to_file(struct api_call *call)
{
    struct error ignored;
    int file;
    call->entity_tag = entity_tag_of(call->arena, call->reply.body);
    if (!temporary_open(store_temporary_folder(call->api->store), &file, &ignored)) {
        return;
    }
    if (!file_write_all(file, call->reply.body)) {
        close(file);
        return;
    }
    call->reply.file = file;
    call->reply.body.data = NULL;
}

void reply_buffer(struct api_call *call, int status, const char *type, struct buffer *body)
{
    if (body->failed) {
        reply_out_of_memory(call);
        return;
    }
    reply_text(call, status, type, buffer_text(body));
    if (body->size > REPLY_IN_MEMORY_BYTES) {
        move_to_file(call);
    }
}

void reply_json_text(struct api_call *call, int status, struct buffer *body)
{
    buffer_append(body, TEXT("\n"));
    reply_buffer(call, status, status < 400 ? JSON_TYPE : PROBLEM_TYPE, body);
}

void reply_json(struct api_call *call, int status, json_t *value)
{
    struct buffer body = {.arena = call->arena};
    json_add_value(&body, NULL, value);
    reply_json_text(call, status, &body);
}

void reply_empty(struct api_call *call)
{
    reply_text(call, 204, NULL, TEXT(""));
}

void reply_file(struct api_call *call, int descriptor, int64_t bytes)
{
    reply_text(call, 200, "application/octet-stream", (struct text){NULL, (size_t)bytes});
    call->reply.file = descriptor;
}

void reply_core_problem(struct api_call *call, json_t *problem)
{
    const char *code = json_string_at(problem, "code");
    call->problem = code ? text_copy(call->arena, text_of(code)).data : NULL;
    reply_json(call, (int)json_integer_value(json_object_get(problem, "status")), problem);
}

void reply_problem(struct api_call *call, enum problem_kind problem, const char *format, ...)
{
    char detail[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    reply_core_problem(call, problem_create(problems[problem].status, problems[problem].code,
                                            problems[problem].title, detail));
}

void reply_errors(struct api_call *call, enum problem_kind kind,
                  const struct validation *validation)
{
    if (validation->out_of_memory) {
        reply_out_of_memory(call);
        return;
    }
    json_t *listed = json_owned_by(call->arena, problem_of_validation(validation));
    json_t *problem = listed
                          ? problem_create(problems[kind].status, problems[kind].code,
                                           problems[kind].title, json_string_at(listed, "detail"))
                          : NULL;
    json_put(&problem, "errors", json_incref(validation->list));
    reply_core_problem(call, problem);
}

bool reply_if_not_admitted(struct api_call *call, bool ok, const struct admission *admission,
                           enum problem_kind if_invalid, const struct error *error)
{
    const enum problem_kind kinds[] = {[ADMISSION_INVALID] = if_invalid,
                                       [ADMISSION_NOT_FOUND] = PROBLEM_NOT_FOUND,
                                       [ADMISSION_FORBIDDEN] = PROBLEM_FORBIDDEN};
    if (!ok) {
        reply_error(call, error);
    } else if (admission->validation.count > 0) {
        reply_errors(call, kinds[admission->refusal], &admission->validation);
    } else if (json_guard_failures() != call->json_failures) {
        reply_out_of_memory(call);
    }
    return call->reply.status != 0;
}

void reply_error(struct api_call *call, const struct error *error)
{
    if (error->kind == ERROR_MEMORY) {
        reply_out_of_memory(call);
    } else if (error->kind == ERROR_SYSTEM) {
        LOG(LOG_ERROR, "request_failed", LOG_TEXT("request", call->id),
            LOG_TEXT("error", error->message));
        reply_problem(call, PROBLEM_UNAVAILABLE, "%s", error->message);
    } else {
        reply_core_problem(call, problem_of_error(error));
    }
}

void reply_store_status(struct api_call *call, enum store_status store_status)
{
    reply_problem(call, store_problems[store_status].problem, "%s",
                  store_problems[store_status].detail);
}

bool reply_if_failed(struct api_call *call, bool ok, const enum store_status *store_status,
                     const struct error *error)
{
    if (!ok) {
        reply_error(call, error);
    } else if (store_status && *store_status) {
        reply_store_status(call, *store_status);
    }
    return !ok || (store_status && *store_status);
}
