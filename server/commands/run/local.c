/* Evaluates the job in this process: no database, and nothing written but what was asked for. */
#include "server/commands/run/interrupt.h"
#include "server/commands/run/progress.h"
#include "server/commands/run/saved_predictions.h"
#include "server/inference/infer.h"
#include "server/outbound/fetch.h"
#include "server/runtime/files.h"
#include "server/runtime/json_guard.h"
#include "server/runtime/machine.h"
#include "server/runtime/pool.h"
#include "server/runtime/temporary.h"

struct local_job {
    struct run_state *state;
    struct fetch_settings fetch;
    struct infer_host model;
    struct job_host host;
    struct context context;
    struct validation validation;
};

static bool open_ref(void *user_data, const struct context *context, const char *ref,
                     int *descriptor, struct error *error)
{
    const struct local_job *local = user_data;
    if (fetch_handles(ref)) {
        return fetch_open(&local->fetch, context, ref, descriptor, error);
    }
    if (text_starts_with(text_of(ref), "sha256:")) {
        return saved_predictions_open(local->state->settings->predictions_folder, context, ref,
                                      descriptor, error);
    }
    return FAIL(error, "a dataset: ref names an upload, so it needs --server");
}

static void show_progress(void *user_data, double fraction, const char *stage)
{
    (void)user_data;
    progress_set(fraction, stage);
}

static bool find_run(void *user_data, const char *model, const char *compare_to, json_t **run,
                     struct error *error)
{
    (void)model;
    (void)compare_to;
    (void)error;
    *run = json_incref(((const struct local_job *)user_data)->state->champion);
    return true;
}

static bool keep(void *user_data, const struct context *context, const char *path, const char **ref,
                 struct error *error)
{
    const struct local_job *local = user_data;
    return saved_predictions_add(local->state->settings->predictions_folder, context, path, ref,
                                 error);
}

static bool infer(void *user_data, const struct context *context,
                  const struct inference_request *request, struct inference_result *result,
                  struct error *error)
{
    const struct local_job *local = user_data;
    return folder_create(context->arena, local->model.temporary_folder, error) &&
           infer_run(&local->model, context, request, result, error);
}

static bool check_url(void *data, json_t *holder, const char *key, const struct place *place)
{
    struct local_job *local = data;
    const char *ref = json_string_at(holder, key);
    struct error error;
    if (ref && fetch_handles(ref) && !allow_list_check(local->fetch.allowed, ref, &error)) {
        validation_error(&local->validation, place, "%s", error.message);
    }
    return true;
}

static bool prepare(struct local_job *local, struct error *error)
{
    struct run_state *state = local->state;
    const struct run_settings *settings = state->settings;
    struct arena *arena = state->context.arena;
    const struct allow_list *allowed =
        allow_list_create(arena, settings->allowed_urls.items, settings->allowed_urls.count, error);
    local->fetch = (struct fetch_settings){.allowed = allowed,
                                           .s3 = s3_client_create(arena),
                                           .folder = temporary_folder(),
                                           .byte_limit = (uint64_t)settings->download_limit};
    local->model = (struct infer_host){.allowed = allowed,
                                       .temporary_folder = settings->predictions_folder,
                                       .keep = keep,
                                       .user_data = local};
    local->host = (struct job_host){
        .refs = {.data_root = state->data_root, .open = open_ref, .user_data = local},
        .user_data = local,
        .progress = show_progress,
        .find_run = find_run,
        .infer = infer};
    if (!allowed || !(local->fetch.s3 || FAIL_MEMORY(error)) ||
        (settings->credentials_file &&
         !credentials_load(arena, settings->credentials_file, &local->model.credentials, error))) {
        return false;
    }
    local->validation.arena = arena;
    job_visit_refs(state->request, check_url, local);
    infer_check_request(&local->model, state->request, &local->validation);
    return job_file_check(state, &local->validation, error);
}

/* A dry run downloads nothing, but does find a file that is not there. */
static bool check_file(void *data, json_t *holder, const char *key, const struct place *place)
{
    struct local_job *local = data;
    const json_t *ref = json_object_get(holder, key);
    struct source *source;
    struct error error;
    if (json_is_string(ref) && !fetch_handles(json_string_value(ref)) &&
        !ref_open(&local->context, &local->host.refs, ref, key, &source, &error)) {
        validation_error(&local->validation, place, "%s", error.message);
    }
    return true;
}

static bool dry_run(struct local_job *local, struct error *error)
{
    struct run_state *state = local->state;
    json_t *sample = NULL;
    job_visit_refs(state->request, check_file, local);
    if (!job_file_check(state, &local->validation, error) ||
        (job_has_sample(state->job) &&
         !job_list_sample(&local->context, state->job, &local->host, &sample, error))) {
        return false;
    }
    state->run =
        json_owned_by(state->context.arena, json_pack("{sbso?}", "valid", 1, "sample", sample));
    return state->run || FAIL_MEMORY(error);
}

static bool evaluate(struct local_job *local, struct error *error)
{
    struct run_state *state = local->state;
    struct job_output output = {0};
    size_t failures = json_guard_failures();
    if (!job_evaluate(&local->context, state->job, &local->host, &output, error)) {
        return false;
    }
    state->run = json_owned_by(state->context.arena, output.run);
    state->samples = json_owned_by(state->context.arena, output.samples);
    return (state->run && json_guard_failures() == failures) || FAIL_MEMORY(error);
}

/* The default leaves some memory free, so that an oversized job gets a message rather than the
 * kernel's kill. */
static size_t memory_limit(const struct run_state *state)
{
    int64_t given = state->settings->memory_limit;
    return (size_t)(given > 0 ? given : machine_memory() / 4 * 3);
}

bool local_run(struct run_state *state, struct error *error)
{
    const struct run_settings *settings = state->settings;
    struct local_job local = {.state = state};
    if (!prepare(&local, error)) {
        return false;
    }
    struct executor *pool =
        pool_create(settings->workers > 0 ? (size_t)settings->workers : machine_core_count());
    local.context = (struct context){.arena = arena_create(memory_limit(state), NULL),
                                     .executor = pool,
                                     .cancelled = state->context.cancelled};
    double timeout = job_timeout_seconds(state->job);
    interrupt_after(timeout);
    bool done = pool && local.context.arena
                    ? (settings->dry_run ? dry_run : evaluate)(&local, error)
                    : FAIL_MEMORY(error);
    arena_destroy(local.context.arena);
    pool_destroy(pool);
    if (!done && interrupt_timed_out()) {
        return FAIL_AS(error, ERROR_LIMIT, "the job ran past its timeout_seconds of %g", timeout);
    }
    if (!done && error->kind == ERROR_CANCELLED) {
        return FAIL_AS(error, ERROR_CANCELLED, "the job was cancelled");
    }
    return done;
}
