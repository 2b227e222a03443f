/* Calls the model with one image, and retries after failures that may pass. */
#pragma once

#include "server/inference/credentials.h"
#include "server/inference/protocol.h"
#include "server/outbound/call.h"

struct model_endpoint {
    const struct inference *inference;
    const struct allow_list *allowed;
    const struct credential *credential; /* may be NULL */
    /* Until its first answer or the deadline, a model that is down is taken to be loading. */
    atomic_bool *has_answered;
    int64_t startup_deadline; /* on the steady clock */
};

enum model_call_status {
    MODEL_ANSWERED,
    MODEL_FAILED,     /* perhaps because of this image */
    MODEL_UNAVAILABLE /* the model is down, absent or refuses us, whatever the image */
};

struct model_call {
    enum model_call_status end;
    struct model_answer answer;
    struct error failure; /* of the last attempt */
    int status;           /* likewise; 0 if no reply came */
    int attempts;
    int64_t started;
    double seconds; /* of all attempts, without the pauses between them */
};

/* Fails unless the URL is allowed and the credential is for it; `*field` says which to blame. */
bool model_authorise(const struct infer_host *host, const char *url, const char *credential_name,
                     const struct credential **credential, const char **field, struct error *error);

/* A failed call is reported in `result`. False means that the job itself cannot go on. */
bool model_predict(const struct context *context, const struct model_endpoint *model,
                   struct http_session *http, const struct image *image, struct model_call *result,
                   struct error *error);
