#include <errno.h>
#include <fcntl.h>
#include <libgen.h>

#include "server/commands/run/named_file.h"
#include "server/commands/run/session.h"

static bool set_tag(struct session *session, const char *pair, struct error *error)
{
    const char *equals = strchr(pair, '=');
    if (!equals || equals == pair) {
        return FAIL(error, "--tag: expected NAME=VALUE, not \"%s\"", pair);
    }
    json_t *tags = json_object_get(session->request, "tags");
    if (!tags || json_is_null(tags)) {
        tags = json_object();
        if (json_object_set_new(session->request, "tags", tags) != 0) {
            return FAIL_MEMORY(error);
        }
    }
    /* Tags of the wrong type are left for job_parse() to report. */
    return !json_is_object(tags) ||
           json_set_text_key(tags, text_between(pair, equals), json_of_string(equals + 1)) ||
           FAIL_MEMORY(error);
}

static bool set_field(struct session *session, const char *key, const char *value,
                      struct error *error)
{
    return json_object_set_new(session->request, key, json_of_string(value)) == 0 ||
           FAIL_MEMORY(error);
}

static bool set_baseline(struct session *session, const char *baseline, struct error *error)
{
    if (text_starts_with(text_of(baseline), "run:") ||
        text_starts_with(text_of(baseline), "alias:")) {
        return set_field(session, "compare_to", baseline, error);
    }
    if (!named_file_read_json(&session->context, baseline, &session->baseline, error)) {
        return FAIL_WITHIN(error, "--compare-to");
    }
    const char *id = json_string_at(session->baseline, "id");
    if (!id || !json_is_object(json_object_get(session->baseline, "results"))) {
        return FAIL(error, "--compare-to: %s is not a run; --output saves one", baseline);
    }
    const char *ref = arena_printf(session->context.arena, "run:%s", id);
    return ref ? set_field(session, "compare_to", ref, error) : FAIL_MEMORY(error);
}

static bool apply_flags(struct session *session, struct error *error)
{
    const struct run_settings *settings = session->settings;
    for (size_t i = 0; i < settings->tags.count; i++) {
        if (!set_tag(session, settings->tags.items[i], error)) {
            return false;
        }
    }
    return (!settings->model_version ||
            set_field(session, "model_version", settings->model_version, error)) &&
           (!settings->compare_to || set_baseline(session, settings->compare_to, error));
}

static bool open_data_root(struct session *session, struct error *error)
{
    const char *path = session->settings->data_root;
    if (!path) {
        char *job_path = arena_printf(session->context.arena, "%s", session->settings->job_path);
        if (!job_path) {
            return FAIL_MEMORY(error);
        }
        path = dirname(job_path);
    }
    session->data_root_path = path;
    session->data_root = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return session->data_root >= 0 ||
           FAIL(error, "cannot open the data root %s: %s", path, strerror(errno));
}

bool request_accept(struct session *session, const struct validation *validation,
                    struct error *error)
{
    if (validation->out_of_memory) {
        return FAIL_MEMORY(error);
    }
    if (validation->count == 0) {
        return true;
    }
    session->refusal = json_owned_by(session->context.arena, problem_of_validation(validation));
    return FAIL(error, "the job is not valid");
}

bool request_load(struct session *session, struct error *error)
{
    json_t *request;
    if (!named_file_read_json(&session->context, session->settings->job_path, &request, error)) {
        return false;
    }
    if (!json_is_object(request)) {
        return FAIL(error, "%s is not a job: expected a JSON object", session->settings->job_path);
    }
    session->request = request;
    if (!open_data_root(session, error) || !apply_flags(session, error)) {
        return false;
    }
    struct validation validation = {.arena = session->context.arena};
    session->job = job_parse(request, &validation);
    return request_accept(session, &validation, error);
}
