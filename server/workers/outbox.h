/* Tells the operator's webhooks and MLflow server of each job that ends, at least once. */
#pragma once

#include "server/settings.h"
#include "server/store/store.h"

struct outbox;

/* Start it before any job can end. It lives in the arena. NULL on failure. */
struct outbox *outbox_start(struct arena *arena, const struct settings *settings,
                            struct store *store, struct error *error);

/* What is undelivered stays in the store. Accepts NULL. */
void outbox_stop(struct outbox *outbox);
