/* What the server checks and settles before it accepts a job or a policy. */
#pragma once

#include "core/job/job.h"
#include "server/jobs/identity.h"
#include "server/jobs/resources.h"
#include "server/store/queue.h"

/* The kind of a request's errors. The greatest that applies decides the reply. */
enum admission_refusal {
    ADMISSION_INVALID,
    ADMISSION_NOT_FOUND,
    ADMISSION_FORBIDDEN
};

/* The caller sets the first four members. The request is refused if the validation has errors. */
struct admission {
    struct resources *resources;
    const struct identity *identity;
    struct validation validation;
    bool uploads_inline_data; /* store large inline inputs as uploads, to keep the request small */

    enum admission_refusal refusal;
    const char **digests; /* of the uploads that the request uses */
    size_t digest_count;
    size_t digest_capacity;
};

/* Merges the request with the policy that it names, checks it, and refuses refs that the server or
 * the token may not use. Each dataset:NAME is replaced by the upload that it means now.
 *
 * If there are no errors, `*request` is the job to run, and `job` is complete except for its
 * idempotency. False is a failure of the server. */
bool admission_check_job(struct admission *admission, json_t **request, struct new_job *job,
                         struct error *error);

/* Does the same for the refs of a valid policy's job. Those that it shares with `current`, the job
 * of the current version (or NULL), stay on the authority of whoever wrote them. */
bool admission_check_policy(struct admission *admission, json_t *job, const json_t *current,
                            struct error *error);
