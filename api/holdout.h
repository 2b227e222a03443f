/* Keeps a policy's truth from the tokens that are judged against it. A run's samples show true
 * labels, and its plots follow from them row by row, so whoever could read them could copy them
 * into the next predictions. */
#pragma once

#include "api/call.h"
#include "core/base/json.h"
#include "server/store/runs.h"

extern const char HOLDOUT_NOTE[];

/* True for a token that is limited to some models and is not an approver's, unless the policy has
 * "show_samples". Other tokens could download the truth or write the policy anyway. */
bool holdout_is_hidden(const struct identity *identity, const json_t *policy);

/* Replaces the inline data in a job or a policy's job, other than predictions. False when memory is
 * short. */
bool holdout_hide_inline_data(json_t *job);

/* Sets `*is_hidden`, and if it is true takes the samples, the plots and the inline truth out of the
 * run, and adds the member "withheld". The new text lives in `arena`. */
bool holdout_filter_run(const struct api_call *call, struct arena *arena, struct stored_run *run,
                        bool *is_hidden, struct error *error);
