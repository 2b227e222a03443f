#include "server/commands/run/upload.h"

#include <stdio.h>
#include <unistd.h>

#include "core/base/buffer.h"
#include "core/input/data_root.h"
#include "core/input/upload_ref.h"
#include "server/commands/run/kept.h"
#include "server/commands/run/local_names.h"
#include "server/commands/run/pack.h"
#include "server/commands/run/progress.h"
#include "server/runtime/temporary.h"

struct uploader {
    struct server_link *server;
    json_t *done; /* each ref as written, to the ref that replaces it */
    json_t *lacking;
    char stage[200];
    struct error *error;
    bool is_unreadable; /* the error is in opening the input, not in sending it */
};

static void show_progress(void *user_data, double fraction)
{
    progress_set(fraction, ((const struct uploader *)user_data)->stage);
}

static bool server_has(struct uploader *uploader, const char *ref, bool *has)
{
    const struct context *context = &uploader->server->session->context;
    struct call call = {.url = arena_printf(context->arena, "/v1/datasets/%s", ref),
                        .cancelled = context->cancelled};
    struct call_reply reply;
    *has = server_call(uploader->server, call, &reply, uploader->error);
    return *has || reply.status == 404;
}

static bool send_file(struct uploader *uploader, int file, const char *written, const char *ref)
{
    const struct session *session = uploader->server->session;
    if (json_array_append_new(uploader->lacking, json_string(written)) != 0) {
        return FAIL_MEMORY(uploader->error);
    }
    if (session->settings->dry_run) {
        return true;
    }
    static const char *const headers[] = {"Content-Type: application/octet-stream", NULL};
    struct call call = {.url = "/v1/datasets",
                        .headers = headers,
                        .body_file = &file,
                        .cancelled = session->context.cancelled,
                        .progress = show_progress,
                        .user_data = uploader};
    json_t *dataset;
    snprintf(uploader->stage, sizeof uploader->stage, "uploading %s", written);
    if (!server_json(uploader->server, call, &dataset, uploader->error)) {
        return false;
    }
    const char *stored = json_string_at(dataset, "ref");
    bool same = stored && strcmp(stored, ref) == 0;
    json_decref(dataset);
    return same || FAIL(uploader->error, "it changed while it was being uploaded");
}

/* A folder is opened as its archive. */
static bool open_input(const struct session *session, const char *path, int *file,
                       struct error *error)
{
    struct stat status;
    if (!data_root_open(session->data_root, path, file, &status, error)) {
        return false;
    }
    if (!S_ISDIR(status.st_mode)) {
        return true;
    }
    close(*file);
    if (!temporary_open(temporary_folder(), file, error)) {
        return false;
    }
    if (!pack_folder(&session->context, session->data_root, path, *file, error)) {
        close(*file);
        return false;
    }
    return true;
}

static bool offer_file(struct uploader *uploader, const char *written)
{
    const struct session *session = uploader->server->session;
    int file;
    if (!open_input(session, written + strlen("file:"), &file, uploader->error)) {
        uploader->is_unreadable = true;
        return false;
    }
    struct upload_ref ref;
    bool has;
    snprintf(uploader->stage, sizeof uploader->stage, "hashing %s", written);
    progress_set(0, uploader->stage);
    bool offered = upload_ref_of_file(&session->context, file, &ref, uploader->error) &&
                   server_has(uploader, ref.text, &has) &&
                   (has || send_file(uploader, file, written, ref.text));
    close(file);
    return offered && ((json_object_set_new(uploader->done, written, json_string(ref.text)) == 0 &&
                        local_names_add(session->local_names, ref.text, written)) ||
                       FAIL_MEMORY(uploader->error));
}

/* Predictions that a local run kept. */
static bool offer_kept(struct uploader *uploader, const char *ref)
{
    const struct session *session = uploader->server->session;
    bool has;
    if (!server_has(uploader, ref, &has) || has) {
        return has;
    }
    int file;
    if (!kept_open(session->settings->predictions_folder, &session->context, ref, &file,
                   uploader->error)) {
        uploader->is_unreadable = true;
        return FAIL_WITHIN(uploader->error, "the server has no such upload");
    }
    bool sent = send_file(uploader, file, ref, ref);
    close(file);
    return sent;
}

/* A variant that cannot be read is null and its checks are na, as in a local run. A dry run is
 * there to find such files. */
static bool goes_as_missing(const struct uploader *uploader, const struct place *place)
{
    const struct place *section = place->parent->parent;
    return uploader->is_unreadable && uploader->error->kind == ERROR_INPUT && section &&
           strcmp(section->key, "variants") == 0 && !uploader->server->session->settings->dry_run;
}

static bool offer(void *data, json_t *holder, const char *key, const struct place *place)
{
    struct uploader *uploader = data;
    struct error *error = uploader->error;
    const char *written = json_string_at(holder, key);
    bool ok = true;
    uploader->is_unreadable = false;
    if (written && text_starts_with(text_of(written), "sha256:")) {
        ok = offer_kept(uploader, written);
    } else if (written && text_starts_with(text_of(written), "file:")) {
        ok = (json_object_get(uploader->done, written) || offer_file(uploader, written)) &&
             (json_object_set(holder, key, json_object_get(uploader->done, written)) == 0 ||
              FAIL_MEMORY(error));
    }
    if (!ok && goes_as_missing(uploader, place)) {
        error_prefix(error, "%s", written);
        json_t *missing = json_pack("{so}", "missing", json_of_string(error->message));
        return json_object_set_new(holder, key, missing) == 0 || FAIL_MEMORY(error);
    }
    /* A server that is down or locked is not this file's fault. */
    if (!ok && (error->kind == ERROR_INPUT || error->kind == ERROR_LIMIT)) {
        struct buffer pointer = {.arena = uploader->server->session->context.arena};
        place_write(&pointer, place);
        error_prefix(error, "%s (%s)", buffer_text(&pointer).data, written);
    }
    return ok;
}

bool upload_inputs(struct server_link *server, json_t **lacking, struct error *error)
{
    struct session *session = server->session;
    struct arena *arena = session->context.arena;
    struct uploader uploader = {.server = server,
                                .done = json_owned_by(arena, json_object()),
                                .lacking = json_owned_by(arena, json_array()),
                                .error = error};
    session->local_names = json_owned_by(arena, json_object());
    if (!uploader.done || !uploader.lacking || !session->local_names) {
        return FAIL_MEMORY(error);
    }
    *lacking = uploader.lacking;
    return job_visit_refs(session->request, offer, &uploader);
}
