/* MLflow has no idempotency keys. Each attempt looks for the run that an earlier one made, by a
 * tag that is set as the run is created, and sends only what that run lacks. */
#include "server/outbound/mlflow.h"

#include <sys/param.h>
#include <time.h>

#include "server/outbound/mlflow_entities.h"
#include "server/outbound/url.h"

enum {
    TIMEOUT_SECONDS = 30,
    METRIC_BATCH = 1000, /* MLflow's limits for one request */
    TAG_BATCH = 100,
    SEARCH_PAGE = 100,
    SEARCH_PAGE_LIMIT = 10
};

struct mlflow_session {
    struct arena *arena;
    struct http_session *http;
    const struct mlflow_settings *settings;
    const char *authorization;
    const atomic_bool *cancelled;
    struct error *error;
    const char *error_code; /* MLflow's, after a refusal */
};

/* POSTs `body`, whose reference it takes, or GETs if there is a `query`. The reply is the
 * arena's; NULL on failure. */
static const json_t *call_api(struct mlflow_session *session, const char *route, const char *query,
                              json_t *body)
{
    static const char *const headers[] = {"Content-Type: application/json", NULL};
    struct arena *arena = session->arena;
    struct buffer text = {.arena = arena};
    if (body) {
        json_write(&text, body, 0);
        json_decref(body);
    }
    const char *path = arena_printf(arena, "/api/2.0/mlflow/%s%s", route, query ? query : "");
    struct call call = {.url = path ? url_join(arena, session->settings->url, path) : NULL,
                        .trusted = true,
                        .headers = headers,
                        .secret_header = session->authorization,
                        .body = {text.data, text.size},
                        .reply_limit = 256 << 20, /* a found run lists all its metrics */
                        .timeout_seconds = TIMEOUT_SECONDS,
                        .cancelled = session->cancelled};
    if (!call.url || text.failed || (!query && !text.data)) {
        (void)FAIL_MEMORY(session->error);
        return NULL;
    }
    struct call_reply reply;
    if (!call_perform(session->http, &call, &reply, session->error)) {
        return NULL;
    }
    json_t *answer = json_owned_by(arena, json_loadb(reply.body.data, reply.body.size, 0, NULL));
    if (reply.status == 200 && json_is_object(answer)) {
        return answer;
    }
    session->error_code = json_string_at(answer, "error_code");
    const char *message = json_string_at(answer, "message");
    struct text words =
        call_reply_words(message ? text_of(message) : reply.body, session->settings->token);
    words = words.size > 0 ? words : TEXT("not a reply of MLflow's");
    error_set(session->error, ERROR_SYSTEM, "%s answered HTTP %d: %.*s", url_label(call.url).text,
              reply.status, (int)MIN(words.size, sizeof session->error->message), words.data);
    return NULL;
}

static bool has_text(const json_t *object, const char *key, const char *text)
{
    const char *value = json_string_at(object, key);
    return value && strcmp(value, text) == 0;
}

/* The id under `key` of a reply's `holder`; NULL on failure. */
static const char *id_in(struct mlflow_session *session, const json_t *reply, const json_t *holder,
                         const char *key)
{
    const char *id = json_string_at(holder, key);
    if (reply && !id) {
        error_set(session->error, ERROR_SYSTEM, "MLflow's reply has no %s", key);
    }
    return id;
}

static const char *find_or_create_experiment(struct mlflow_session *session)
{
    const char *name = session->settings->experiment;
    const char *escaped = url_escape(session->arena, name);
    const char *query =
        escaped ? arena_printf(session->arena, "?experiment_name=%s", escaped) : NULL;
    const json_t *reply = call_api(session, "experiments/get-by-name", query, NULL);
    if (has_text(json_object_get(reply, "experiment"), "lifecycle_stage", "deleted")) {
        error_set(session->error, ERROR_SYSTEM,
                  "the MLflow experiment \"%s\" is deleted: restore it (mlflow experiments "
                  "restore), or name another with --mlflow-experiment",
                  name);
        return NULL;
    }
    if (reply || !session->error_code ||
        strcmp(session->error_code, "RESOURCE_DOES_NOT_EXIST") != 0) {
        return id_in(session, reply, json_object_get(reply, "experiment"), "experiment_id");
    }
    reply = call_api(session, "experiments/create", NULL,
                     json_pack("{so}", "name", json_of_string(name)));
    return id_in(session, reply, reply, "experiment_id");
}

static bool is_ours(const json_t *mlflow_run, const char *id)
{
    size_t index;
    const json_t *tag;
    json_array_foreach (json_object_get(json_object_get(mlflow_run, "data"), "tags"), index, tag) {
        if (has_text(tag, "key", MLFLOW_RUN_TAG) && has_text(tag, "value", id)) {
            return true;
        }
    }
    return false;
}

/* Some servers, such as GitLab, ignore the filter and list every run, newest first. So each run's
 * tag is checked. `*found` is NULL if no earlier attempt made a run. */
static bool find_run(struct mlflow_session *session, const char *experiment, const char *id,
                     const json_t **found)
{
    const char *page_token = NULL;
    for (int page = 0; page < SEARCH_PAGE_LIMIT; page++) {
        const json_t *reply = call_api(
            session, "runs/search", NULL,
            json_pack("{s[s]sosssiss*}", "experiment_ids", experiment, "filter",
                      json_sprintf("tags.`" MLFLOW_RUN_TAG "` = '%s'", id), "run_view_type", "ALL",
                      "max_results", SEARCH_PAGE, "page_token", page_token));
        if (!reply) {
            return false;
        }
        size_t index;
        json_array_foreach (json_object_get(reply, "runs"), index, *found) {
            if (is_ours(*found, id)) {
                return true;
            }
        }
        page_token = json_string_at(reply, "next_page_token");
        if (!page_token || !page_token[0]) {
            break;
        }
    }
    *found = NULL;
    return true;
}

/* MLflow's run, {"info", "data"}; NULL on failure. */
static const json_t *find_or_create_run(struct mlflow_session *session, const char *experiment,
                                        const json_t *run, json_int_t started)
{
    const char *id = json_string_at(run, "id");
    const char *model = json_string_at(run, "model");
    const json_t *found;
    if (!find_run(session, experiment, id, &found)) {
        return NULL;
    }
    if (found) {
        return found;
    }
    const char *name = arena_printf(session->arena, "%.200s %.8s", model ? model : "assay", id);
    const json_t *reply =
        call_api(session, "runs/create", NULL,
                 json_pack("{sssosIs[{ssss}]}", "experiment_id", experiment, "run_name",
                           name ? json_of_string(name) : NULL, "start_time", started, "tags", "key",
                           MLFLOW_RUN_TAG, "value", id));
    found = json_object_get(reply, "run");
    return id_in(session, reply, json_object_get(found, "info"), "run_id") ? found : NULL;
}

/* Takes the reference of `items`. */
static bool log_in_batches(struct mlflow_session *session, const char *run_id, const char *kind,
                           json_t *items, size_t batch_size)
{
    if (!json_owned_by(session->arena, items)) {
        return FAIL_MEMORY(session->error);
    }
    for (size_t next = 0; next < json_array_size(items);) {
        json_t *batch = json_array();
        for (size_t i = 0; i < batch_size && next < json_array_size(items); i++) {
            if (json_array_append(batch, json_array_get(items, next++)) != 0) {
                json_decref(batch);
                return FAIL_MEMORY(session->error);
            }
        }
        if (!call_api(session, "runs/log-batch", NULL,
                      json_pack("{ssso}", "run_id", run_id, kind, batch))) {
            return false;
        }
    }
    return true;
}

static const char *final_status(const json_t *run)
{
    if (has_text(run, "status", "completed")) {
        return "FINISHED";
    }
    return has_text(run, "status", "cancelled") ? "KILLED" : "FAILED";
}

static bool log_run(struct mlflow_session *session, const json_t *run, const char *link)
{
    json_int_t finished = mlflow_time(run, "finished_at", (json_int_t)time(NULL) * 1000);
    json_int_t started = mlflow_time(run, "started_at", finished);
    const char *experiment = find_or_create_experiment(session);
    const json_t *target =
        experiment ? find_or_create_run(session, experiment, run, started) : NULL;
    const json_t *info = json_object_get(target, "info");
    const char *run_id = id_in(session, target, info, "run_id");
    if (!run_id) {
        return false;
    }
    if (has_text(info, "lifecycle_stage", "deleted")) {
        return true; /* someone has seen it and does not want it */
    }
    const json_t *logged = json_object_get(json_object_get(target, "data"), "metrics");
    return log_in_batches(session, run_id, "tags", mlflow_tags(session->arena, run, link),
                          TAG_BATCH) &&
           log_in_batches(session, run_id, "metrics",
                          mlflow_metrics(session->arena, run, finished, logged), METRIC_BATCH) &&
           call_api(session, "runs/update", NULL,
                    json_pack("{sssssI}", "run_id", run_id, "status", final_status(run), "end_time",
                              finished));
}

bool mlflow_log_run(struct http_session *http, const struct mlflow_settings *settings,
                    const json_t *run, const char *link, const atomic_bool *cancelled,
                    struct error *error)
{
    if (!json_is_string(json_object_get(run, "id"))) {
        return FAIL(error, "the run has no id");
    }
    struct mlflow_session session = {.arena = arena_create(SIZE_MAX, NULL),
                                     .http = http,
                                     .settings = settings,
                                     .cancelled = cancelled,
                                     .error = error};
    if (session.arena && settings->token) {
        session.authorization =
            arena_printf(session.arena, "Authorization: Bearer %s", settings->token);
    }
    bool ready = session.arena && (session.authorization || !settings->token);
    bool logged = ready ? log_run(&session, run, link) : FAIL_MEMORY(error);
    arena_destroy(session.arena);
    return logged;
}
