/* Gives a server the job's local files. */
#pragma once

#include "server/commands/run/server_link.h"

/* Replaces each file: ref in the session's request by its sha256: ref, and uploads what the server
 * lacks. A dry run uploads nothing. `*lacking` lists those files' refs as the job wrote them. */
bool upload_inputs(struct server_link *server, json_t **lacking, struct error *error);
