/* The outbox: for each destination, the ended jobs that it has not been told of yet. */
#pragma once

#include "server/store/records.h"

struct delivery {
    const char *destination;
    struct job_record job; /* no id if nothing is due */
    int64_t attempts;      /* that have failed */
};

/* Every job that ends from now on is owed to each of these. The list ends with NULL and must
 * outlive the store's writers. Set it before other threads write. */
void store_set_destinations(struct store *store, const char *const *destinations);

/* The one that has been due for longest. */
bool store_next_delivery(struct store *store, struct arena *arena, const char *destination,
                         int64_t now, struct delivery *delivery, struct error *error);

/* Counts a failed attempt, and sets the time of the next. */
bool store_postpone_delivery(struct store *store, const struct delivery *delivery, int64_t due_at,
                             struct error *error);

bool store_remove_delivery(struct store *store, const struct delivery *delivery,
                           struct error *error);

bool store_count_deliveries(struct store *store, int64_t *count, struct error *error);

/* Gives up on jobs that ended before `before`, whatever their destination. */
bool store_expire_deliveries(struct store *store, int64_t before, int *count, struct error *error);
