/* Turns an s3:// ref into a signed HTTP call. */
#pragma once

#include "core/base/error.h"
#include "core/base/text.h"

struct s3_settings {
    const char *endpoint; /* NULL: Amazon's own, for the region */
    const char *region;
    const char *access_key; /* NULL: requests go unsigned, as public buckets allow */
    const char *secret_key;
    const char *session_token; /* may be NULL */
};

/* From the variables that AWS's own tools read: AWS_ENDPOINT_URL_S3 or AWS_ENDPOINT_URL, AWS_REGION
 * or AWS_DEFAULT_REGION, AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN. */
struct s3_settings s3_settings_from_environment(void);

struct call;

/* Aims `call` at the object that an s3:// ref names. What it needs is put in the arena. */
bool s3_prepare_call(struct arena *arena, const struct s3_settings *settings, const char *ref,
                     struct call *call, struct error *error);

/* What a user can do about this status. */
const char *s3_advice(const struct s3_settings *settings, int status);
