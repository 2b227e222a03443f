#include "server/jobs/host.h"

#include <stdio.h>

#include "server/jobs/upload.h"
#include "server/runtime/clock.h"
#include "server/runtime/json_guard.h"
#include "server/store/aliases.h"

/* After a failed call to the store, waits and tells whether to try again. A job outlasts an outage
 * of a shared database, up to its own timeout. `*pause` starts at 0. */
static bool outlasts_outage(const struct store *store, const struct context *context,
                            int64_t *pause, struct error *error)
{
    return store_is_shared(store) && error->kind == ERROR_SYSTEM &&
           (!clock_back_off(pause) || !store_is_writable(store)) &&
           context_may_continue(context, error);
}

static bool open_ref(void *user_data, const struct context *context, const char *ref,
                     int *descriptor, struct error *error)
{
    const struct resources *resources = user_data;
    if (fetch_handles(ref)) {
        return fetch_open(&resources->fetch, context, ref, descriptor, error);
    }
    struct dataset_record dataset;
    for (int64_t pause = 0; !upload_find(resources->store, context->arena, (struct upload_owner){0},
                                         ref, &dataset, error);) {
        if (!outlasts_outage(resources->store, context, &pause, error)) {
            return false;
        }
    }
    return dataset.digest ? store_open_dataset(resources->store, context, dataset.digest, false,
                                               descriptor, error)
                          : FAIL(error, "there is no such upload");
}

static void note_progress(void *user_data, double fraction, const char *stage)
{
    struct server_host *host = user_data;
    pthread_mutex_lock(&host->progress_mutex);
    if (fraction >= host->progress.fraction && fraction <= 1) {
        host->progress.fraction = fraction;
        snprintf(host->progress.stage, sizeof host->progress.stage, "%s", stage ? stage : "");
    }
    pthread_mutex_unlock(&host->progress_mutex);
}

struct job_progress host_progress(struct server_host *host)
{
    pthread_mutex_lock(&host->progress_mutex);
    const struct job_progress progress = host->progress;
    pthread_mutex_unlock(&host->progress_mutex);
    return progress;
}

static bool load_run(struct store *store, struct arena *arena, const char *model,
                     const char *compare_to, json_t **run, struct error *error)
{
    const char *name = strchr(compare_to, ':') + 1;
    const char *id = name;
    if (text_starts_with(text_of(compare_to), "alias:") &&
        !store_find_alias(store, arena, (struct alias_name){model, name}, &id, error)) {
        return false;
    }
    struct stored_run stored;
    enum store_status store_status;
    if (!store_find_run(store, arena, id, RUN_DOCUMENT, &stored, &store_status, error)) {
        return false;
    }
    *run = store_status ? NULL : json_incref(view_run_tree(arena, &stored));
    return store_status || *run || FAIL_MEMORY(error);
}

static bool find_run(void *user_data, const char *model, const char *compare_to, json_t **run,
                     struct error *error)
{
    const struct server_host *host = user_data;
    struct store *store = host->resources->store;
    struct arena *scratch = arena_scratch(host->context->arena);
    if (!scratch) {
        return FAIL_MEMORY(error);
    }
    struct json_meter meter;
    json_meter_start(&meter, host->context->arena);
    bool ok;
    int64_t pause = 0;
    do {
        ok = load_run(store, scratch, model, compare_to, run, error);
    } while (!ok && outlasts_outage(store, host->context, &pause, error));
    json_meter_stop(&meter);
    arena_destroy(scratch);
    return ok;
}

static bool keep_predictions(void *user_data, const struct context *context, const char *path,
                             const char **ref, struct error *error)
{
    const struct server_host *host = user_data;
    struct store *store = host->resources->store;
    for (int64_t pause = 0; !upload_adopt(store, context, path, host->job_id, ref, error);) {
        if (!outlasts_outage(store, context, &pause, error)) {
            return false;
        }
    }
    return true;
}

static bool infer(void *user_data, const struct context *context,
                  const struct inference_request *request, struct inference_result *result,
                  struct error *error)
{
    const struct resources *resources = ((struct server_host *)user_data)->resources;
    const struct infer_host infer_host = {.allowed = resources->fetch.allowed,
                                          .credentials = resources->credentials,
                                          .temporary_folder = resources->fetch.folder,
                                          .keep = keep_predictions,
                                          .user_data = user_data};
    return infer_run(&infer_host, context, request, result, error);
}

struct job_host host_callbacks(struct server_host *host)
{
    struct resources *resources = host->resources;
    return (struct job_host){
        .refs = {.data_root = resources->data_root,
                 .open = open_ref,
                 .user_data = resources,
                 .expanded_limit = (uint64_t)resources->settings->max_expanded},
        .user_data = host,
        .progress = note_progress,
        .find_run = find_run,
        .infer = infer};
}
