/* Waivers: an approver's record that a run may be promoted although one check did not pass. */
#pragma once

#include "server/store/store.h"

struct waiver_record {
    int64_t check; /* an index into the run's checks */
    const char *reason;
    const char *actor; /* NULL on a server without tokens */
    int64_t created_at;
};

/* In the order of the checks. */
struct waiver_list {
    struct waiver_record *items;
    size_t count;
};

/* The caller has checked the run's checks and its submitter, which never change.
 * `waiver` gains its time. */
bool store_add_waiver(struct store *store, struct arena *arena, const char *run,
                      struct waiver_record *waiver, enum store_status *status, struct error *error);
