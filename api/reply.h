/* Functions that set a call's reply. Each replaces any earlier reply, and gives a 503 when memory
 * is short. */
#pragma once

#include "api/call.h"
#include "core/base/validation.h"
#include "server/store/store.h"

#define JSON_TYPE "application/json"
#define HTML_TYPE "text/html; charset=utf-8"

/* name, status, code, title */
#define PROBLEMS(X)                                                                                \
    X(PROBLEM_JSON, 400, "malformed_json", "The body is not JSON")                                 \
    X(PROBLEM_PARAMETER, 400, "invalid_parameter", "A parameter is not valid")                     \
    X(PROBLEM_UNAUTHORIZED, 401, "unauthorized", "A token is needed")                              \
    X(PROBLEM_FORBIDDEN, 403, "forbidden", "The request is not allowed")                           \
    X(PROBLEM_NOT_FOUND, 404, "not_found", "Not found")                                            \
    X(PROBLEM_METHOD, 405, "method_not_allowed", "The route does not take this method")            \
    X(PROBLEM_CONFLICT, 409, "conflict", "The request does not suit the present state")            \
    X(PROBLEM_PRECONDITION, 412, "precondition_failed", "The version is not the expected one")     \
    X(PROBLEM_TOO_LARGE, 413, "too_large", "The request is past a limit")                          \
    X(PROBLEM_ENCODING, 415, "unsupported_encoding", "The body's encoding is not supported")       \
    X(PROBLEM_INVALID, 422, "invalid_request", "The request is not valid")                         \
    X(PROBLEM_INVALID_JOB, 422, "invalid_job", "The job is not valid")                             \
    X(PROBLEM_KEY_REUSED, 422, "idempotency_key_reused", "The key belongs to another request")     \
    X(PROBLEM_BUSY, 429, "too_many_requests", "The server is at a limit")                          \
    X(PROBLEM_UNAVAILABLE, 503, "unavailable", "The server cannot do this now")

enum problem_kind {
#define PROBLEM_NAME(name, status, code, title) name,
    PROBLEMS(PROBLEM_NAME)
#undef PROBLEM_NAME
};

/* Call it after the reply is made. The value must last as long as the call. */
void reply_header(struct api_call *call, const char *name, const char *value);

void reply_text(struct api_call *call, int status, const char *type, struct text body);
void reply_buffer(struct api_call *call, int status, const char *type, struct buffer *body);

/* `body` holds one JSON value. */
void reply_json_text(struct api_call *call, int status, struct buffer *body);

/* Takes the value's reference. */
void reply_json(struct api_call *call, int status, json_t *value);

/* 204. */
void reply_empty(struct api_call *call);

/* Sends the first `bytes` of a file, whose descriptor it takes. */
void reply_file(struct api_call *call, int descriptor, int64_t bytes);

void reply_problem(struct api_call *call, enum problem_kind problem, const char *format, ...)
    PRINTF_LIKE(3);
#define REFUSE(call, ...) (reply_problem((call), __VA_ARGS__), false)

/* Takes the reference of a problem that the core made. */
void reply_core_problem(struct api_call *call, json_t *problem);

/* A problem that lists the validation's errors, of which there is at least one. */
void reply_errors(struct api_call *call, enum problem_kind kind,
                  const struct validation *validation);

/* For the result of an admission_check_*() function. True if it replied. */
struct admission;
bool reply_if_not_admitted(struct api_call *call, bool ok, const struct admission *admission,
                           enum problem_kind if_invalid, const struct error *error);

void reply_error(struct api_call *call, const struct error *error);
void reply_out_of_memory(struct api_call *call);

/* For `reply_if_failed(call, store_call(..., &refusal, &error), &refusal, &error)`. True if it
 * replied. `refusal` may be NULL. */
bool reply_if_failed(struct api_call *call, bool ok, const enum store_status *store_status,
                     const struct error *error);

void reply_store_status(struct api_call *call, enum store_status store_status);
