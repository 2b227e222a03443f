/* Where s3:// refs lead, and who asks. */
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
