/* What the server checks and settles before it accepts a job. */
#pragma once

#include "core/job/job.h"
#include "server/jobs/resources.h"
#include "server/store/queue.h"

/* Checks a request, refuses refs that this server cannot open, and replaces each dataset:NAME with
 * the upload that it means now. If it adds no fault, it has filled in all of `job` but the
 * idempotency. False is a failure of the server. */
bool admission_check(struct resources *resources, json_t *request, struct validation *validation,
                     struct new_job *job, struct error *error);
