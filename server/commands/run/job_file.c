/* Loads the job file of `assay run`, and applies the flags that change the job. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>

#include "core/job/policy.h"
#include "server/commands/run/named_file.h"
#include "server/commands/run/state.h"

static bool set_tag(struct run_state *state, const char *pair, struct error *error)
{
    const char *equals = strchr(pair, '=');
    if (!equals || equals == pair) {
        return FAIL(error, "--tag: expected NAME=VALUE, not \"%s\"", pair);
    }
    json_t *tags = json_object_get(state->request, "tags");
    if (!tags || json_is_null(tags)) {
        tags = json_object();
        if (json_object_set_new(state->request, "tags", tags) != 0) {
            return FAIL_MEMORY(error);
        }
    }
    /* Tags of the wrong type are left for job_parse() to report. */
    return !json_is_object(tags) ||
           json_set_text_key(tags, text_between(pair, equals), json_of_string(equals + 1)) ||
           FAIL_MEMORY(error);
}

static bool set_field(struct run_state *state, const char *key, const char *value,
                      struct error *error)
{
    return json_object_set_new(state->request, key, json_of_string(value)) == 0 ||
           FAIL_MEMORY(error);
}

static bool set_champion(struct run_state *state, const char *champion, struct error *error)
{
    if (text_starts_with(text_of(champion), "run:") ||
        text_starts_with(text_of(champion), "alias:")) {
        return set_field(state, "compare_to", champion, error);
    }
    if (!named_file_read_json(&state->context, champion, &state->champion, error)) {
        return FAIL_WITHIN(error, "--compare-to");
    }
    const char *id = json_string_at(state->champion, "id");
    if (!id || !json_is_object(json_object_get(state->champion, "results"))) {
        return FAIL(error, "--compare-to: %s is not a run; --output saves one", champion);
    }
    const char *ref = arena_printf(state->context.arena, "run:%s", id);
    return ref ? set_field(state, "compare_to", ref, error) : FAIL_MEMORY(error);
}

static bool merge_policy(struct run_state *state, struct error *error)
{
    const char *path = state->settings->policy_path;
    json_t *policy;
    if (!named_file_read_request(&state->context, path, &policy, error)) {
        return FAIL_WITHIN(error, "--policy");
    }
    struct validation validation = {.arena = state->context.arena};
    policy_check(policy, &validation);
    if (validation.count > 0 && !validation.out_of_memory) {
        const json_t *first = json_array_get(validation.list, 0);
        return FAIL(error, "--policy: %s is not a valid policy: %s (at \"%s\")", path,
                    json_string_at(first, "detail"), json_string_at(first, "pointer"));
    }
    /* A file that was saved from a server has a name. */
    const char *own_name = json_string_at(policy, "name");
    const char *named = json_string_at(state->request, "policy");
    const char *stem = text_copy(state->context.arena, text_file_stem(text_of(path))).data;
    if (!stem || validation.out_of_memory) {
        return FAIL_MEMORY(error);
    }
    if (own_name && named && strcmp(own_name, named) != 0) {
        return FAIL(error, "the job names the policy \"%s\", but %s holds \"%s\"", named, path,
                    own_name);
    }
    const char *name = own_name ? own_name : named;
    json_t *merged = policy_merge(policy, name ? name : stem, 0, state->request, &validation);
    state->request = merged ? merged : state->request;
    return job_file_check(state, &validation, error);
}

static bool check_flags(const struct run_state *state, struct error *error)
{
    const struct run_settings *settings = state->settings;
    if (settings->policy_path && settings->server) {
        return FAIL(error, "--policy is for a run without --server; a server uses its own "
                           "policies, which the job names as \"policy\": NAME");
    }
    if (json_is_object(json_object_get(state->request, "policy"))) {
        return FAIL(error, "\"policy\" must be a policy's name");
    }
    if (settings->promote && !settings->server) {
        return FAIL(error, "--promote needs --server, since aliases are kept on a server");
    }
    return !settings->promote || json_string_at(state->request, "model") ||
           FAIL(error, "--promote needs a job with \"model\", since an alias belongs to a model");
}

/* --compare-to comes after the merge, since no server is there to resolve the policy's alias. */
static bool apply_flags(struct run_state *state, struct error *error)
{
    const struct run_settings *settings = state->settings;
    for (size_t i = 0; i < settings->tags.count; i++) {
        if (!set_tag(state, settings->tags.items[i], error)) {
            return false;
        }
    }
    return (!settings->model_version ||
            set_field(state, "model_version", settings->model_version, error)) &&
           (!settings->policy_path || merge_policy(state, error)) &&
           (!settings->compare_to || set_champion(state, settings->compare_to, error));
}

static bool open_data_root(struct run_state *state, struct error *error)
{
    const char *path = state->settings->data_root;
    if (!path) {
        char *job_path = arena_printf(state->context.arena, "%s", state->settings->job_path);
        if (!job_path) {
            return FAIL_MEMORY(error);
        }
        path = dirname(job_path);
    }
    state->data_root_path = path;
    state->data_root = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return state->data_root >= 0 ||
           FAIL(error, "cannot open the data root %s: %s", path, strerror(errno));
}

bool job_file_check(struct run_state *state, const struct validation *validation,
                    struct error *error)
{
    if (validation->out_of_memory) {
        return FAIL_MEMORY(error);
    }
    if (validation->count == 0) {
        return true;
    }
    state->problem = json_owned_by(state->context.arena, problem_of_validation(validation));
    return FAIL(error, "the job is not valid");
}

bool job_file_load(struct run_state *state, struct error *error)
{
    json_t *request;
    if (!named_file_read_request(&state->context, state->settings->job_path, &request, error)) {
        return false;
    }
    if (!json_is_object(request)) {
        return FAIL(error, "%s is not a job: expected a JSON object", state->settings->job_path);
    }
    state->request = request;
    if (!open_data_root(state, error) || !check_flags(state, error) || !apply_flags(state, error)) {
        return false;
    }
    if (state->settings->server && json_string_at(request, "policy")) {
        return true;
    }
    struct validation validation = {.arena = state->context.arena};
    state->job = job_parse(state->request, &validation);
    return job_file_check(state, &validation, error);
}
