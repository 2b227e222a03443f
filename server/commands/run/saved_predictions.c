#include "server/commands/run/saved_predictions.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "core/input/upload_ref.h"
#include "server/commands/run/named_file.h"
#include "server/runtime/files.h"

static const char *path_of(struct arena *arena, const char *folder, const char *ref)
{
    return arena_printf(arena, "%s/%s", folder, ref + strlen("sha256:"));
}

/* The file stays open only on success. */
static bool open_hashed(const struct context *context, const char *path, int *descriptor,
                        struct upload_ref *ref, struct error *error)
{
    *descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (*descriptor < 0) {
        return FAIL(error, "cannot open %s: %s", path, strerror(errno));
    }
    if (!upload_ref_of_file(context, *descriptor, ref, error)) {
        close(*descriptor);
        return false;
    }
    return true;
}

bool saved_predictions_add(const char *folder, const struct context *context, const char *path,
                           const char **ref, struct error *error)
{
    int descriptor;
    struct upload_ref name;
    if (!open_hashed(context, path, &descriptor, &name, error)) {
        return false;
    }
    close(descriptor);
    const char *saved = path_of(context->arena, folder, name.text);
    *ref = arena_printf(context->arena, "%s", name.text);
    if (!saved || !*ref) {
        return FAIL_MEMORY(error);
    }
    return rename(path, saved) == 0 || FAIL_ON_FILE(error, "write", saved);
}

bool saved_predictions_open(const char *folder, const struct context *context, const char *ref,
                            int *descriptor, struct error *error)
{
    const char *path = path_of(context->arena, folder, ref);
    struct upload_ref found;
    if (!path) {
        return FAIL_MEMORY(error);
    }
    if (!open_hashed(context, path, descriptor, &found, error)) {
        return FAIL_WITHIN(error, "a sha256: ref names an upload on a --server, or a file in "
                                  "--predictions");
    }
    if (strcmp(found.text, ref) != 0) {
        close(*descriptor);
        return FAIL(error, "%s has changed since it was kept", path);
    }
    return true;
}

/* The run's variants, with lists of severities expanded, each pointing at its saved predictions. */
static json_t *saved_variants(const json_t *run, json_t *refs)
{
    const json_t *described = NULL;
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(run, "results"), name, value) {
        described = described ? described : json_object_get(value, "variants");
    }
    json_t *variants = json_object();
    json_object_foreach (refs, name, value) {
        const json_t *variant = json_object_get(described, name);
        json_put(&variants, name,
                 json_pack("{sO*sO*sO}", "transform", json_object_get(variant, "transform"),
                           "severity", json_object_get(variant, "severity"), "predictions", value));
    }
    return variants;
}

static json_t *job_without_model(const json_t *request, const json_t *run)
{
    const json_t *saved = json_object_get(run, "predictions");
    json_t *job = json_copy((json_t *)request);
    json_object_del(job, "inference");
    json_t *dataset = json_copy(json_object_get(request, "dataset"));
    json_object_del(dataset, "images");
    json_put(&dataset, "predictions", json_incref(json_object_get(saved, "clean")));
    json_put(&job, "dataset", dataset);
    if (json_object_size(json_object_get(saved, "variants")) > 0) {
        json_put(&job, "variants", saved_variants(run, json_object_get(saved, "variants")));
    }
    json_t *log = json_object_get(saved, "log");
    if (json_is_string(log) && json_object_get(json_object_get(run, "datasets"), "inference")) {
        json_t *others = json_object_get(request, "datasets");
        json_t *datasets = json_is_object(others) ? json_copy(others) : json_object();
        json_put(&datasets, "inference", json_pack("{sO}", "table", log));
        json_put(&job, "datasets", datasets);
    }
    return job;
}

/* Appends a word so that a shell reads it back as it is. */
static void append_word(struct buffer *out, const char *before, const char *word)
{
    bool plain = !strpbrk(word, " \t\n'\"\\$`!#&*?;|<>()[]{}~");
    buffer_printf(out, "%s%s", before, plain ? "" : "'");
    for (; *word; word++) {
        buffer_append(out, *word == '\'' ? TEXT("'\\''") : (struct text){word, 1});
    }
    buffer_puts(out, plain ? "" : "'");
}

/* Nothing is saved for a prediction set for which the model never answered. */
static bool has_every_prediction_set(const json_t *saved)
{
    const char *name;
    json_t *ref;
    json_object_foreach (json_object_get(saved, "variants"), name, ref) {
        if (!json_is_string(ref)) {
            return false;
        }
    }
    return json_is_string(json_object_get(saved, "clean"));
}

bool saved_predictions_write_job(struct run_state *state, struct error *error)
{
    if (!has_every_prediction_set(json_object_get(state->run, "predictions"))) {
        return true;
    }
    struct arena *arena = state->context.arena;
    const char *folder = state->settings->predictions_folder;
    const char *path =
        arena_printf(arena, "%s/job-%.8s.json", folder, json_string_at(state->run, "id"));
    json_t *job = json_owned_by(arena, job_without_model(state->request, state->run));
    if (!path || !job) {
        return FAIL_MEMORY(error);
    }
    struct buffer text = {.arena = arena};
    json_write(&text, job, 2);
    buffer_puts(&text, "\n");
    struct buffer hint = {.arena = arena};
    append_word(&hint, "To score these predictions again: assay run ", path);
    append_word(&hint, " --data-root ", state->data_root_path);
    append_word(&hint, " --predictions ", folder);
    state->hint = hint.data;
    return text.failed || hint.failed ? FAIL_MEMORY(error)
                                      : named_file_write(arena, path, buffer_text(&text), error);
}
