/* What only PostgreSQL can do: LISTEN. Private to this folder. */
#pragma once

#include "server/store/db.h"

/* Waits until a notification comes, `wake_descriptor` can be read, or `timeout` has passed. Calls
 * `receive` for each notification that another connection sent. */
void postgres_listen(struct db *db, int wake_descriptor, int64_t timeout,
                     void (*receive)(void *data, const char *payload), void *data);
