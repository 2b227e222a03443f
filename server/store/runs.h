/* The runs of ended jobs. */
#pragma once

#include "server/store/records.h"
#include "server/store/waivers.h"

enum run_parts {
    RUN_DOCUMENT = 1,
    RUN_SAMPLES = 2
};

/* The texts are JSON. Those not asked for are empty. */
struct stored_run {
    struct job_record record;
    struct text document;
    struct text samples;
    struct waiver_list waivers; /* read with the document */
};

/* `parts` is a mix of enum run_parts. */
bool store_find_run(struct store *store, struct arena *arena, const char *id, unsigned parts,
                    struct stored_run *run, enum store_status *status, struct error *error);

/* `actor` may be NULL. A run that has an alias, or was ever promoted under a policy, is kept. */
bool store_delete_run(struct store *store, struct arena *arena, const char *id, const char *actor,
                      enum store_status *status, struct error *error);

/* Deletes up to `limit` of the runs that ended more than `age` ago and need not be kept. */
bool store_expire_runs(struct store *store, struct arena *arena, int64_t age, int limit, int *count,
                       struct error *error);

/* Drops from the change feed the deletions made more than `age` ago. */
bool store_forget_deletions(struct store *store, int64_t age, struct error *error);
