#include "server/jobs/resources.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/input/data_root.h"
#include "server/runtime/files.h"
#include "server/runtime/machine.h"
#include "server/runtime/pool.h"
#include "server/runtime/thread.h"

static bool open_data_root(struct resources *resources, struct error *error)
{
    const char *path = resources->settings->data_root;
    if (!path) {
        return true;
    }
    resources->data_root = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (resources->data_root < 0) {
        return FAIL_ON_FILE(error, "open --data-root", path);
    }
    int descriptor;
    struct stat status;
    if (!data_root_open(resources->data_root, ".", &descriptor, &status, error)) {
        return FAIL_WITHIN(error, "--data-root needs the openat2 system call, which Linux has from "
                                  "5.6 and which a sandbox may block");
    }
    close(descriptor);
    return true;
}

static bool prepare_calls(struct resources *resources, struct arena *arena, struct error *error)
{
    const struct settings *settings = resources->settings;
    resources->fetch.s3 = s3_client_create(arena);
    if (!resources->fetch.s3) {
        return FAIL_MEMORY(error);
    }
    resources->fetch.byte_limit = (uint64_t)settings->max_upload;
    resources->fetch.allowed =
        allow_list_create(arena, settings->allowed_urls.items, settings->allowed_urls.count, error);
    if (!resources->fetch.allowed) {
        return FAIL_WITHIN(error, "--allow-url");
    }
    return !settings->credentials_file ||
           credentials_load(arena, settings->credentials_file, &resources->credentials, error);
}

static void *create_yielding_pool(void *pool)
{
    thread_lower_priority();
    *(struct executor **)pool = pool_create(machine_core_count());
    return NULL;
}

/* A thread cannot take its priority back, so a short-lived one hands it down to the pool. */
static bool start_pool(struct resources *resources, struct error *error)
{
    pthread_t thread;
    if (!thread_start(&thread, create_yielding_pool, &resources->pool, error)) {
        return false;
    }
    pthread_join(thread, NULL);
    return resources->pool || FAIL_MEMORY(error);
}

bool resources_open(struct resources *resources, struct arena *arena,
                    const struct settings *settings, struct error *error)
{
    *resources = (struct resources){
        .settings = settings, .data_root = -1, .memory = {.limit = (size_t)settings->total_memory}};
    if (!open_data_root(resources, error) || !prepare_calls(resources, arena, error)) {
        return false;
    }
    const struct store_settings store = {.folder = settings->state,
                                         .database = settings->database,
                                         .uploads = settings->uploads,
                                         .cache_size = settings->cache_size,
                                         .lease = settings->lease};
    resources->store = store_open(&store, error);
    if (!resources->store) {
        return false;
    }
    resources->fetch.folder = store_temporary_folder(resources->store);
    return start_pool(resources, error);
}

void resources_close(struct resources *resources)
{
    pool_destroy(resources->pool);
    store_close(resources->store);
    if (resources->data_root >= 0) {
        close(resources->data_root);
    }
}
