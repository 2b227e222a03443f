/* Policies: a job without its predictions, written once by the team that owns a gate, and the merge
 * that adds a submitter's predictions to it. The server and `assay run --policy` share this code.
 *
 * A policy is the JSON object with "models" and "job", and optionally "description" and
 * "show_samples". */
#pragma once

#include "core/base/validation.h"

/* Reports every error of a policy. Its job is checked as a job, with stand-ins for what a submitter
 * will supply. */
void policy_check(const json_t *policy, struct validation *validation);

/* Merges a submitter's request into a valid policy's job, and reports each field that a submitter
 * may not set. The merged request belongs to the validation's arena, shares values with both
 * inputs, and still needs job_parse(). NULL if there is an error. `version` is 0 for a policy that
 * no server has stored. */
json_t *policy_merge(const json_t *policy, const char *name, int64_t version, const json_t *request,
                     struct validation *validation);
