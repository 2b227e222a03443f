/* The outbox: for each destination, the ended jobs that it has not been told of yet. */
#pragma once

#include "server/store/records.h"

/* No delivery is put off for longer than this. */
#define DELIVERY_LONGEST_PAUSE (INT64_C(86400) * 1000000)

struct delivery {
    const char *destination;
    struct job_record job; /* no id if nothing is due */
    int64_t attempt;       /* from 1 */
};

/* Every job that ends from now on is owed to each of these. The list ends with NULL and must
 * outlive the store's writers. Set it before other threads write. */
void store_set_destinations(struct store *store, const char *const *destinations);

/* Claims the delivery that has been due for longest. No other server gets it for one lease. */
bool store_claim_delivery(struct store *store, struct arena *arena, const char *destination,
                          struct delivery *delivery, struct error *error);

/* Makes a claimed delivery due after `pause`. That renews the claim, or ends a failed attempt. It
 * does nothing if the delivery has been claimed again since. */
bool store_postpone_delivery(struct store *store, const struct delivery *delivery, int64_t pause,
                             struct error *error);

bool store_remove_delivery(struct store *store, const struct delivery *delivery,
                           struct error *error);

bool store_count_deliveries(struct store *store, int64_t *count, struct error *error);

/* Gives up on jobs that ended more than `age` ago, whatever their destination. */
bool store_expire_deliveries(struct store *store, int64_t age, int *count, struct error *error);
