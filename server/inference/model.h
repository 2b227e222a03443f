/* One question put to a model, and put again while that may help. */
#pragma once

#include "server/inference/credentials.h"
#include "server/inference/protocol.h"
#include "server/outbound/call.h"

struct model {
    const struct inference *inference;
    const struct allow_list *allowed;
    const struct credential *credential; /* may be NULL */
};

enum exchange_end {
    EXCHANGE_ANSWERED,
    EXCHANGE_FAILED,     /* perhaps because of this image */
    EXCHANGE_UNAVAILABLE /* the model is down, absent or closed to us, whatever the image */
};

struct exchange {
    enum exchange_end end;
    struct answer answer;
    struct error failure; /* of the last attempt */
    int status;           /* likewise; 0 if no reply came */
    int attempts;
    int64_t started;
    double seconds; /* of all attempts, without the pauses between them */
};

/* Fails unless the URL is allowed and the credential is for it; `*field` says which to blame. */
bool model_authorise(const struct infer_host *host, const char *url, const char *credential_name,
                     const struct credential **credential, const char **field, struct error *error);

/* A call that fails is an exchange like any other: false means that the job cannot go on. */
bool model_ask(const struct context *context, const struct model *model, struct caller *caller,
               const struct image *image, struct exchange *exchange, struct error *error);
