/* Carries news of changed jobs between servers, through PostgreSQL. Private to this folder. */
#pragma once

#include "server/store/store.h"

struct notifier;

/* NULL on failure. */
struct notifier *notifier_start(struct store *store, struct error *error);

/* Does not wait for the network. `id` may be NULL. */
void notifier_send(struct notifier *notifier, enum store_topic topic, const char *id);

/* Accepts NULL. */
void notifier_stop(struct notifier *notifier);
