/* Runs the job on a server: upload, submit, wait, and fetch what the reports need. */
#include <stdio.h>

#include "core/base/json_writer.h"
#include "server/cli/terminal.h"
#include "server/commands/run/progress.h"
#include "server/commands/run/upload.h"
#include "server/outbound/url.h"
#include "server/runtime/clock.h"

enum {
    CANCEL_TIMEOUT_SECONDS = 10,
    POLL_PAUSE_MICROSECONDS = 50000
};

/* Ctrl-C does not interrupt a submission, because only its reply says which job to cancel. */
static bool submit(struct api_client *server, const char *path, json_t **answer,
                   struct error *error)
{
    const struct run_state *state = server->state;
    struct arena *arena = state->context.arena;
    struct buffer body = {.arena = arena};
    json_write(&body, state->request, 0);
    const char *key = arena_printf(arena, "Idempotency-Key: %s", state->id);
    if (body.failed || !key) {
        return FAIL_MEMORY(error);
    }
    const char *headers[] = {"Content-Type: application/json", key, NULL};
    struct call call = {.url = path, .headers = headers, .body = buffer_text(&body)};
    return context_may_continue(&state->context, error) &&
           client_json(server, call, answer, error) &&
           (json_owned_by(arena, *answer) || FAIL_MEMORY(error));
}

/* The server can only check a job whose uploads it has. */
static bool dry_run(struct api_client *server, json_t *to_upload, struct error *error)
{
    struct run_state *state = server->state;
    if (json_array_size(to_upload) == 0) {
        return submit(server, "/v1/jobs?dry_run=true", &state->run, error);
    }
    progress_stop();
    for (size_t i = 0; i < json_array_size(to_upload); i++) {
        terminal_note("Would upload %s", json_string_value(json_array_get(to_upload, i)));
    }
    state->hint = "The server has not checked it, since it lacks those files.";
    state->run = json_owned_by(state->context.arena,
                               json_pack("{sbsO}", "valid", 1, "would_upload", to_upload));
    return state->run || FAIL_MEMORY(error);
}

static bool wait_for_end(struct api_client *server, const char *id, struct error *error)
{
    const struct context *context = &server->state->context;
    struct call call = {.url = arena_printf(context->arena, "/v1/jobs/%s?wait=%s", id,
                                            terminal_is_live(stderr) ? "0.25" : "5"),
                        .cancelled = context->cancelled};
    for (bool ended = false; !ended;) {
        json_t *job;
        if (!client_json(server, call, &job, error)) {
            return false;
        }
        const char *status = json_string_at(job, "status");
        const char *stage = json_string_at(job, "stage");
        ended = !status || (strcmp(status, "queued") != 0 && strcmp(status, "running") != 0);
        if (!ended) {
            progress_set(json_number_value(json_object_get(job, "progress")),
                         stage ? stage : status);
        }
        json_decref(job);
        /* A server that is draining or full answers at once, and must not be hammered. */
        if (!ended) {
            clock_sleep(POLL_PAUSE_MICROSECONDS);
        }
    }
    return true;
}

static bool cancel(struct api_client *server, const char *id, struct error *error)
{
    struct call call = {.url = arena_printf(server->state->context.arena, "/v1/jobs/%s/cancel", id),
                        .body = TEXT(""),
                        .timeout_seconds = CANCEL_TIMEOUT_SECONDS};
    struct call_reply reply;
    struct error problem;
    if (!client_call(server, call, &reply, &problem)) {
        return FAIL_AS(error, ERROR_CANCELLED, "stopped waiting, but could not cancel job %s: %s",
                       id, problem.message);
    }
    return FAIL_AS(error, ERROR_CANCELLED, "job %s was cancelled", id);
}

static bool fetch_history(struct api_client *server, struct error *error)
{
    struct run_state *state = server->state;
    struct arena *arena = state->context.arena;
    const char *model = json_string_at(state->run, "model");
    if (!model) {
        return true;
    }
    model = url_escape(arena, model);
    struct call call = {.url = model ? arena_printf(arena, "/v1/runs?format=csv&model=%s", model)
                                     : NULL,
                        .cancelled = state->context.cancelled};
    struct call_reply reply;
    if (!client_call(server, call, &reply, error)) {
        return false;
    }
    state->history = text_copy(arena, reply.body);
    return state->history.data || FAIL_MEMORY(error);
}

static bool fetch_results(struct api_client *server, const char *id, struct error *error)
{
    struct run_state *state = server->state;
    const struct run_settings *settings = state->settings;
    struct arena *arena = state->context.arena;
    struct call call = {.url = arena_printf(arena, "/v1/runs/%s", id),
                        .cancelled = state->context.cancelled};
    if (!client_json(server, call, &state->run, error)) {
        return false;
    }
    const char *base = url_join(arena, url_label(settings->server).text, "");
    state->hint = base ? arena_printf(arena, "Report: %s/v1/runs/%s/report.html", base, id) : NULL;
    return (json_owned_by(arena, state->run) || FAIL_MEMORY(error)) &&
           (!settings->output_paths[OUTPUT_REPORT] ||
            client_list(server, arena_printf(arena, "/v1/runs/%s/samples?check=all&limit=1000", id),
                        &state->samples, error)) &&
           (!settings->output_paths[OUTPUT_HISTORY] || fetch_history(server, error));
}

/* A refusal is kept apart from the run, whose reports still say that it passed. */
static void promote(struct api_client *server, const char *id)
{
    struct run_state *state = server->state;
    struct arena *arena = state->context.arena;
    const char *verdict = json_string_at(state->run, "verdict");
    if (!state->settings->promote || !verdict || strcmp(verdict, "pass") != 0) {
        return;
    }
    const char *model = url_escape(arena, json_string_at(state->request, "model"));
    const char *alias = url_escape(arena, state->settings->promote);
    struct buffer body = {.arena = arena};
    json_add_value(&body, NULL, json_pack("{ss}", "run", id));
    const struct call call = {
        .method = "PUT",
        .url = model && alias && !body.failed
                   ? arena_printf(arena, "/v1/models/%s/aliases/%s", model, alias)
                   : NULL,
        .body = buffer_text(&body),
        .cancelled = state->context.cancelled};
    struct call_reply reply;
    state->is_promoted = client_call(server, call, &reply, &state->promotion_error);
}

bool remote_run(struct run_state *state, struct error *error)
{
    struct api_client server;
    json_t *to_upload;
    json_t *job;
    if (!client_open(&server, state, error) || !upload_inputs(&server, &to_upload, error)) {
        return false;
    }
    if (state->settings->dry_run) {
        return dry_run(&server, to_upload, error);
    }
    if (!submit(&server, "/v1/jobs", &job, error)) {
        return false;
    }
    const char *given = json_string_at(job, "id");
    const char *id = given ? url_escape(state->context.arena, given) : NULL;
    if (!id) {
        return FAIL_AS(error, ERROR_SYSTEM, "the server's reply names no job");
    }
    if (!wait_for_end(&server, id, error)) {
        return error->kind == ERROR_CANCELLED ? cancel(&server, id, error)
                                              : FAIL_WITHIN(error, "waiting for job %s", id);
    }
    if (!fetch_results(&server, id, error)) {
        return false;
    }
    promote(&server, id);
    return true;
}
