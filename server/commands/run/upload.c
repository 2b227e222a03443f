#include "server/commands/run/upload.h"

#include <stdio.h>
#include <unistd.h>

#include "core/base/buffer.h"
#include "core/input/data_root.h"
#include "core/input/upload_ref.h"
#include "server/commands/run/folder_archive.h"
#include "server/commands/run/local_names.h"
#include "server/commands/run/progress.h"
#include "server/commands/run/saved_predictions.h"
#include "server/runtime/temporary.h"

struct uploader {
    struct api_client *server;
    json_t *done; /* each ref as written, to the ref that replaces it */
    json_t *to_upload;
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
    const struct context *context = &uploader->server->state->context;
    struct call call = {.url = arena_printf(context->arena, "/v1/datasets/%s", ref),
                        .cancelled = context->cancelled};
    struct call_reply reply;
    *has = client_call(uploader->server, call, &reply, uploader->error);
    return *has || reply.status == 404;
}

static bool send_file(struct uploader *uploader, int file, const char *written, const char *ref)
{
    const struct run_state *state = uploader->server->state;
    if (json_array_append_new(uploader->to_upload, json_string(written)) != 0) {
        return FAIL_MEMORY(uploader->error);
    }
    if (state->settings->dry_run) {
        return true;
    }
    static const char *const headers[] = {"Content-Type: application/octet-stream", NULL};
    struct call call = {.url = "/v1/datasets",
                        .headers = headers,
                        .body_file = &file,
                        .cancelled = state->context.cancelled,
                        .progress = show_progress,
                        .user_data = uploader};
    json_t *dataset;
    snprintf(uploader->stage, sizeof uploader->stage, "uploading %s", written);
    if (!client_json(uploader->server, call, &dataset, uploader->error)) {
        return false;
    }
    const char *stored = json_string_at(dataset, "ref");
    bool same = stored && strcmp(stored, ref) == 0;
    json_decref(dataset);
    return same || FAIL(uploader->error, "it changed while it was being uploaded");
}

/* A folder is opened as its archive. */
static bool open_input(const struct run_state *state, const char *path, int *file,
                       struct error *error)
{
    struct stat status;
    if (!data_root_open(state->data_root, path, file, &status, error)) {
        return false;
    }
    if (!S_ISDIR(status.st_mode)) {
        return true;
    }
    close(*file);
    if (!temporary_open(temporary_folder(), file, error)) {
        return false;
    }
    if (!folder_archive_write(&state->context, state->data_root, path, *file, error)) {
        close(*file);
        return false;
    }
    return true;
}

static bool upload_file(struct uploader *uploader, const char *written)
{
    const struct run_state *state = uploader->server->state;
    int file;
    if (!open_input(state, written + strlen("file:"), &file, uploader->error)) {
        uploader->is_unreadable = true;
        return false;
    }
    struct upload_ref ref;
    bool has;
    snprintf(uploader->stage, sizeof uploader->stage, "hashing %s", written);
    progress_set(0, uploader->stage);
    bool uploaded = upload_ref_of_file(&state->context, file, &ref, uploader->error) &&
                    server_has(uploader, ref.text, &has) &&
                    (has || send_file(uploader, file, written, ref.text));
    close(file);
    return uploaded && ((json_object_set_new(uploader->done, written, json_string(ref.text)) == 0 &&
                         local_names_add(state->local_names, ref.text, written)) ||
                        FAIL_MEMORY(uploader->error));
}

/* Uploads predictions that an earlier local run saved, unless the server has them. */
static bool upload_saved_predictions(struct uploader *uploader, const char *ref)
{
    const struct run_state *state = uploader->server->state;
    bool has;
    if (!server_has(uploader, ref, &has) || has) {
        return has;
    }
    int file;
    if (!saved_predictions_open(state->settings->predictions_folder, &state->context, ref, &file,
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
           strcmp(section->key, "variants") == 0 && !uploader->server->state->settings->dry_run;
}

static bool upload_ref(void *data, json_t *holder, const char *key, const struct place *place)
{
    struct uploader *uploader = data;
    struct error *error = uploader->error;
    const char *written = json_string_at(holder, key);
    bool ok = true;
    uploader->is_unreadable = false;
    if (written && text_starts_with(text_of(written), "sha256:")) {
        ok = upload_saved_predictions(uploader, written);
    } else if (written && text_starts_with(text_of(written), "file:")) {
        ok = (json_object_get(uploader->done, written) || upload_file(uploader, written)) &&
             (json_object_set(holder, key, json_object_get(uploader->done, written)) == 0 ||
              FAIL_MEMORY(error));
    }
    if (!ok && goes_as_missing(uploader, place)) {
        error_prefix(error, "%s", written);
        json_t *missing = json_pack("{so}", "missing", json_of_string(error->message));
        return json_object_set_new(holder, key, missing) == 0 || FAIL_MEMORY(error);
    }
    /* Name the file only if it caused the error, and not when the server is down. */
    if (!ok && (error->kind == ERROR_INPUT || error->kind == ERROR_LIMIT)) {
        struct buffer pointer = {.arena = uploader->server->state->context.arena};
        place_write(&pointer, place);
        error_prefix(error, "%s (%s)", buffer_text(&pointer).data, written);
    }
    return ok;
}

bool upload_inputs(struct api_client *server, json_t **to_upload, struct error *error)
{
    struct run_state *state = server->state;
    struct arena *arena = state->context.arena;
    struct uploader uploader = {.server = server,
                                .done = json_owned_by(arena, json_object()),
                                .to_upload = json_owned_by(arena, json_array()),
                                .error = error};
    state->local_names = json_owned_by(arena, json_object());
    if (!uploader.done || !uploader.to_upload || !state->local_names) {
        return FAIL_MEMORY(error);
    }
    *to_upload = uploader.to_upload;
    return job_visit_refs(state->request, upload_ref, &uploader);
}
