/* Signed callbacks, to the Standard Webhooks specification (standardwebhooks.com). */
#pragma once

#include "server/outbound/call.h"

struct webhook_secret {
    unsigned char bytes[64];
    size_t size;
};

/* Reads "whsec_" (optional) and the base64 of 24 to 64 bytes. */
bool webhook_secret_parse(struct text text, struct webhook_secret *secret, struct error *error);

/* What a receiver that refused a message asked for. */
struct webhook_refusal {
    bool is_gone;               /* 410: it does not want this message again */
    double retry_after_seconds; /* from Retry-After, at most a day; or 0 */
};

struct webhook {
    const char *url; /* the operator's */
    const struct webhook_secret *secret;
    const char *id;   /* the same in every attempt, so that the receiver can drop repeats */
    struct text body; /* JSON: {"type", "timestamp", "data"} */
    const atomic_bool *cancelled;    /* may be NULL */
    struct webhook_refusal *refusal; /* filled by each attempt; may be NULL */
};

/* One attempt, signed with the present time. True on a 2xx reply. */
bool webhook_deliver(struct http_session *http, const struct webhook *webhook, struct error *error);
