/* What all of a server's jobs share: where their inputs may come from, threads and memory. */
#pragma once

#include "server/inference/infer.h"
#include "server/outbound/fetch.h"
#include "server/settings.h"
#include "server/store/store.h"

struct resources {
    const struct settings *settings;
    struct store *store;
    int data_root; /* a descriptor, or -1 */
    struct fetch_settings fetch;
    const struct credentials *credentials; /* may be NULL */
    struct executor *pool;
    struct memory_budget memory;
};

/* Opens the store too. Whether or not it succeeds, resources_close() must follow. */
bool resources_open(struct resources *resources, struct arena *arena,
                    const struct settings *settings, struct error *error);

void resources_close(struct resources *resources);
