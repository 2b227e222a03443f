/* Uploads the job's local files to the server. */
#pragma once

#include "server/commands/run/client.h"

/* Replaces each file: ref in the state's request by its sha256: ref, and uploads what the server
 * lacks. A dry run uploads nothing. `*to_upload` lists those files' refs as the job wrote them. */
bool upload_inputs(struct api_client *server, json_t **to_upload, struct error *error);
