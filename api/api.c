#include "api/api.h"

#include <inttypes.h>
#include <unistd.h>

#include "api/access.h"
#include "api/body.h"
#include "api/entity_tags.h"
#include "api/origins.h"
#include "api/reply.h"
#include "api/routes.h"
#include "server/jobs/upload.h"
#include "server/runtime/clock.h"
#include "server/runtime/json_guard.h"
#include "server/runtime/log.h"

struct api *api_create(struct arena *arena, struct resources *resources, struct attempts *attempts,
                       struct workers *workers, struct tokens *tokens, struct error *error)
{
    struct api *api = ARENA_NEW(arena, struct api, 1);
    struct route_statistics *statistics =
        ARENA_NEW(arena, struct route_statistics, route_count + 1);
    if (!api || !statistics) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    *api = (struct api){.resources = resources,
                        .store = resources->store,
                        .attempts = attempts,
                        .workers = workers,
                        .tokens = tokens,
                        .statistics = statistics,
                        .id_prefix = (uint64_t)clock_now()};
    return api;
}

/* A proxy's id is kept if it is harmless, so that one id runs through both logs. */
static void assign_request_id(struct api_call *call)
{
    static const char harmless[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";
    const char *given = api_request_header(call, "X-Request-Id");
    const size_t length = given ? strspn(given, harmless) : 0;
    if (length > 0 && length < sizeof call->id && !given[length]) {
        memcpy(call->id, given, length + 1);
    } else {
        snprintf(call->id, sizeof call->id, "%" PRIx64 "-%" PRIxFAST64, call->api->id_prefix,
                 atomic_fetch_add(&call->api->request_count, 1));
    }
}

static bool check_body_size(struct api_call *call, int64_t bytes)
{
    const struct settings *settings = call->api->resources->settings;
    if (call->route->body == BODY_UPLOAD) {
        return bytes <= settings->max_upload ||
               REFUSE(call, PROBLEM_TOO_LARGE,
                      "an upload may have at most %" PRId64 " bytes (--max-upload)",
                      settings->max_upload);
    }
    return bytes <= settings->max_body ||
           REFUSE(call, PROBLEM_TOO_LARGE,
                  "a body may have at most %" PRId64
                  " bytes (--max-body); upload large inputs to /v1/datasets",
                  settings->max_body);
}

/* curl -F would otherwise store a form's wrapping as if it were the file. */
static bool start_upload(struct api_call *call)
{
    const char *type = api_request_header(call, "Content-Type");
    if (type && strncasecmp(type, "multipart/", strlen("multipart/")) == 0) {
        return REFUSE(call, PROBLEM_ENCODING,
                      "send the file's bytes as the whole body, as curl --data-binary @FILE does, "
                      "and not as a form");
    }
    struct error error;
    call->upload = upload_start(call->api->store, call->arena, &error);
    return !reply_if_failed(call, call->upload != NULL, NULL, &error);
}

/* A read may give a large reply, so it gets an arena that can be freed while that is being sent. */
static void run_handler(struct api_call *call)
{
    if (call->route->body == BODY_NONE && call->route->thread >= THREAD_STORE) {
        struct arena *scratch = arena_scratch(call->request_arena);
        call->arena = scratch ? scratch : call->arena;
    }
    if (access_check_subject(call)) {
        call->route->handler(call);
    }
}

void api_begin(struct api_call *call)
{
    call->started_at = clock_steady();
    call->reply.file = -1;
    call->body_file = -1;
    call->arena = call->request_arena;
    call->body.arena = call->arena;
    assign_request_id(call);
    routes_find(call);
    if (!access_check_role(call)) {
        return;
    }
    const struct route *route = call->route;
    if (!route) {
        routes_reply_unmatched(call);
    } else if (routes_check_target(call) && check_body_size(call, call->request.declared_bytes) &&
               (route->body != BODY_UPLOAD || start_upload(call))) {
        api_continue(call, route->thread, run_handler);
    }
}

void api_receive(struct api_call *call, struct text bytes)
{
    call->body_bytes += (int64_t)bytes.size;
    if (call->reply.status || !check_body_size(call, call->body_bytes)) {
        return;
    }
    if (call->upload) {
        struct error error;
        reply_if_failed(call, upload_write(call->upload, bytes, &error), NULL, &error);
    } else if (call->route->body == BODY_JSON) {
        body_receive(call, bytes);
    }
}

void api_step(struct api_call *call)
{
    const api_handler step = call->next.step;
    call->json_failures = json_guard_failures();
    call->next = (struct next_step){0};
    struct json_meter meter;
    json_meter_start(&meter, call->arena);
    if (access_check_again(call)) {
        step(call);
    }
    json_meter_stop(&meter);
    if (json_guard_failures() != call->json_failures) {
        reply_out_of_memory(call);
    }
}

void api_reply_shutting_down(struct api_call *call)
{
    reply_problem(call, PROBLEM_UNAVAILABLE, "the server is shutting down");
}

/* A submission gets its normal reply, since its job was accepted. A poll gets 429, since the client
 * would repeat an immediate reply in a tight loop. */
void api_refuse_wait(struct api_call *call)
{
    call->wait_until = 0;
    call->next.awaits_change = false;
    if (strcmp(call->route->method, "GET") == 0 && !atomic_load(&call->api->is_draining)) {
        reply_problem(call, PROBLEM_BUSY,
                      "too many requests are waiting (see --max-connections); poll without wait");
    }
}

void api_add_common_headers(struct api_call *call)
{
    entity_tag_add(call);
    reply_header(call, "Cache-Control", "private, no-cache");
    reply_header(call, "X-Content-Type-Options", "nosniff");
    reply_header(call, "X-Request-Id", call->id);
    origins_add_cors_headers(call);
}

void api_free_reply(struct api_call *call)
{
    if (call->arena != call->request_arena) {
        arena_destroy(call->arena);
        call->arena = call->request_arena;
    }
}

/* The query is left out, since clients put secrets in queries. */
void api_end(struct api_call *call)
{
    const struct route *route = call->route;
    const int status = call->reply.status;
    const int64_t duration = clock_steady() - call->started_at;
    struct route_statistics *statistics =
        &call->api->statistics[route ? (size_t)(route - routes) : route_count];
    histogram_add(&statistics->durations, duration);
    atomic_fetch_add_explicit(&statistics->replies[status / 100], 1, memory_order_relaxed);
    LOG(status >= 500 ? LOG_WARNING : LOG_INFO, "request", LOG_TEXT("request", call->id),
        LOG_TEXT("method", call->request.method), LOG_TEXT("path", call->request.path),
        LOG_NUMBER("status", status), LOG_NUMBER("microseconds", duration),
        LOG_TEXT("token", call->identity ? call->identity->name : NULL),
        LOG_TEXT("job", call->job_id), LOG_TEXT("problem", call->problem));
    if (call->reply.file >= 0) {
        close(call->reply.file);
    }
    if (call->body_file >= 0) {
        close(call->body_file);
    }
}
