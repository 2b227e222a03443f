/* Downloads http(s):// and s3:// refs. */
#pragma once

#include <stdint.h>

#include "core/base/context.h"
#include "server/outbound/allow_list.h"
#include "server/outbound/s3.h"

struct fetch_settings {
    const struct allow_list *allowed;
    struct s3_client *s3;
    const char *folder;  /* holds downloads, which have no name and vanish when closed */
    uint64_t byte_limit; /* for one download */
};

/* Whether `ref` is a URL, and so for fetch_open(). */
bool fetch_handles(const char *ref);

/* Gives a regular file at offset 0, as ref_resolver.open does. An s3:// ref that ends in a slash
 * gives an archive of the objects beneath it. It tries again after a transient failure, gives up on
 * a stalled transfer, and stops when the job is cancelled, which is how the job's timeout reaches
 * it. Safe from any thread. */
bool fetch_open(const struct fetch_settings *settings, const struct context *context,
                const char *ref, int *descriptor, struct error *error);
