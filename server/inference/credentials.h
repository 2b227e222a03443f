/* Looks up the secrets that credentials_load() read. */
#pragma once

#include "server/inference/infer.h"

struct credential {
    const char *name;
    const struct allow_list *scope;
    const char *header; /* whole, such as "Authorization: Bearer ..." */
    const char *secret; /* the header's last word */
};

/* Fails unless there is one of that name whose prefix covers the URL. A name may be listed once for
 * each of several prefixes. `credentials` may be NULL. */
bool credentials_find(const struct credentials *credentials, const char *name, const char *url,
                      const struct credential **found, struct error *error);
