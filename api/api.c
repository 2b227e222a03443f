#include "api/api.h"

#include <inttypes.h>
#include <unistd.h>

#include "api/access.h"
#include "api/reply.h"
#include "api/routes.h"
#include "core/base/hash.h"
#include "server/jobs/upload.h"
#include "server/runtime/clock.h"
#include "server/runtime/json_guard.h"
#include "server/runtime/log.h"

struct api *api_create(struct arena *arena, struct resources *resources, struct attempts *attempts,
                       struct workers *workers, const struct access *access, struct error *error)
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
                        .access = access,
                        .statistics = statistics,
                        .id_prefix = (uint64_t)clock_now()};
    return api;
}

/* A proxy's id is kept if it is harmless, so that one id runs through both logs. */
static void name_request(struct exchange *exchange)
{
    static const char harmless[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";
    const char *given = exchange_header(exchange, "X-Request-Id");
    const size_t length = given ? strspn(given, harmless) : 0;
    if (length > 0 && length < sizeof exchange->id && !given[length]) {
        memcpy(exchange->id, given, length + 1);
    } else {
        snprintf(exchange->id, sizeof exchange->id, "%" PRIx64 "-%" PRIxFAST64,
                 exchange->api->id_prefix, atomic_fetch_add(&exchange->api->request_count, 1));
    }
}

static bool check_body_size(struct exchange *exchange, int64_t bytes)
{
    const struct settings *settings = exchange->api->resources->settings;
    if (exchange->route->traits & ROUTE_TAKES_UPLOAD) {
        return bytes <= settings->max_upload ||
               REFUSE(exchange, PROBLEM_TOO_LARGE,
                      "an upload may have at most %" PRId64 " bytes (--max-upload)",
                      settings->max_upload);
    }
    return bytes <= settings->max_body ||
           REFUSE(exchange, PROBLEM_TOO_LARGE,
                  "a body may have at most %" PRId64
                  " bytes (--max-body); upload large inputs to /v1/datasets",
                  settings->max_body);
}

/* curl -F would otherwise store a form's wrapping as if it were the file. */
static bool start_upload(struct exchange *exchange)
{
    const char *type = exchange_header(exchange, "Content-Type");
    if (type && strncasecmp(type, "multipart/", strlen("multipart/")) == 0) {
        return REFUSE(exchange, PROBLEM_ENCODING,
                      "send the file's bytes as the whole body, as curl --data-binary @FILE does, "
                      "and not as a form");
    }
    struct error error;
    exchange->upload = upload_start(exchange->api->store, exchange->arena, &error);
    return !reply_if_failed(exchange, exchange->upload != NULL, NULL, &error);
}

void api_begin(struct exchange *exchange)
{
    exchange->started_at = clock_steady();
    exchange->reply.file = -1;
    exchange->body.arena = exchange->arena;
    name_request(exchange);
    routes_find(exchange);
    if (!access_check(exchange->api->access, exchange)) {
        return;
    }
    const struct route *route = exchange->route;
    if (!route) {
        routes_reply_unmatched(exchange);
    } else if (routes_check_target(exchange) &&
               check_body_size(exchange, exchange->request.declared_bytes) &&
               (!(route->traits & ROUTE_TAKES_UPLOAD) || start_upload(exchange))) {
        exchange_continue(exchange, route->thread, route->handler);
    }
}

void api_receive(struct exchange *exchange, struct text bytes)
{
    exchange->body_bytes += (int64_t)bytes.size;
    if (exchange->reply.status || !check_body_size(exchange, exchange->body_bytes)) {
        return;
    }
    if (exchange->upload) {
        struct error error;
        reply_if_failed(exchange, upload_write(exchange->upload, bytes, &error), NULL, &error);
    } else if (exchange->route->traits & ROUTE_TAKES_JSON) {
        buffer_append(&exchange->body, bytes);
        if (exchange->body.failed) {
            reply_out_of_memory(exchange);
        }
    }
}

void api_step(struct exchange *exchange)
{
    const exchange_step step = exchange->next.step;
    exchange->json_failures = json_guard_failures();
    exchange->next = (struct next_step){0};
    step(exchange);
    if (json_guard_failures() != exchange->json_failures) {
        reply_out_of_memory(exchange);
    }
}

void api_turn_away(struct exchange *exchange)
{
    reply_problem(exchange, PROBLEM_UNAVAILABLE, "the server is shutting down");
}

/* A job that was accepted must be reported as such. A poll that returned at once would only come
 * straight back. */
void api_refuse_wait(struct exchange *exchange)
{
    exchange->wait_until = 0;
    exchange->next.awaits_change = false;
    if (strcmp(exchange->route->method, "GET") == 0 && !atomic_load(&exchange->api->is_draining)) {
        reply_problem(exchange, PROBLEM_BUSY,
                      "too many requests are waiting (see --max-connections); poll without wait");
    }
}

/* The digits alone are sought, since a shell takes the quotes off and a proxy may add W/. */
static void add_entity_tag(struct exchange *exchange)
{
    char digits[17];
    snprintf(digits, sizeof digits, "%016" PRIx64, hash_text(exchange->reply.body, 0));
    const char *known = exchange_header(exchange, "If-None-Match");
    if (known && (strstr(known, digits) || strcmp(known, "*") == 0)) {
        exchange->reply.status = 304;
    }
    reply_header(exchange, "ETag", arena_printf(exchange->arena, "\"%s\"", digits));
}

void api_seal(struct exchange *exchange)
{
    const struct reply *reply = &exchange->reply;
    if (reply->status == 200 && reply->file < 0 && strcmp(exchange->route->method, "GET") == 0) {
        add_entity_tag(exchange);
    }
    reply_header(exchange, "Cache-Control", "private, no-cache");
    reply_header(exchange, "X-Content-Type-Options", "nosniff");
    reply_header(exchange, "X-Request-Id", exchange->id);
    access_add_cors_headers(exchange->api->access, exchange);
}

/* The query is left out, since clients put secrets in queries. */
void api_end(struct exchange *exchange)
{
    const struct route *route = exchange->route;
    const int status = exchange->reply.status;
    const int64_t duration = clock_steady() - exchange->started_at;
    struct route_statistics *statistics =
        &exchange->api->statistics[route ? (size_t)(route - routes) : route_count];
    histogram_add(&statistics->durations, duration);
    atomic_fetch_add_explicit(&statistics->replies[status / 100], 1, memory_order_relaxed);
    LOG(status >= 500 ? LOG_WARNING : LOG_INFO, "request", LOG_TEXT("request", exchange->id),
        LOG_TEXT("method", exchange->request.method), LOG_TEXT("path", exchange->request.path),
        LOG_NUMBER("status", status), LOG_NUMBER("microseconds", duration),
        LOG_TEXT("job", exchange->job_id), LOG_TEXT("problem", exchange->problem));
    if (exchange->reply.file >= 0) {
        close(exchange->reply.file);
    }
}
