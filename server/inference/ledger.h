/* The account of a job's calls: their answers, their log, what is missing and when to give up.
 * Every function but the first and the last is safe from any thread. */
#pragma once

#include "server/inference/model.h"
#include "server/inference/records.h"
#include "server/inference/tally.h"

/* It lives in the work's arena. */
struct ledger;

bool ledger_open(const struct infer_host *host, const struct context *context,
                 const struct inference_request *request, struct ledger **opened,
                 struct error *error);

/* Notes an image that no branch can have. */
void ledger_lose_image(struct ledger *ledger, size_t unit, enum miss kind, const char *detail);

/* True once the model seems down for every branch. */
bool ledger_has_given_up(struct ledger *ledger);

/* Whether the call should be made. If not, the image is noted as not sent. */
bool ledger_admit(struct ledger *ledger, size_t unit, size_t branch);

/* Notes an admitted call. `scratch` is for its line of the log. */
bool ledger_add_call(struct ledger *ledger, struct arena *scratch, size_t unit, size_t branch,
                     const struct exchange *exchange, struct error *error);

/* Takes an image's records, one for each branch. */
bool ledger_add_records(struct ledger *ledger, size_t unit, const struct record *by_branch,
                        struct error *error);

/* Keeps the predictions and the log, and raises the warnings. */
bool ledger_close(struct ledger *ledger, struct inference_result *result, struct error *error);
