/* The one way that Assay calls out over HTTP. Proxy variables and .netrc are never read. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "server/outbound/allow_list.h"

/* Keeps connections open between calls. One thread uses it at a time, so concurrent calls take a
 * session each. */
struct http_session;

/* NULL when memory is short. */
struct http_session *http_session_create(void);

/* Accepts NULL. */
void http_session_destroy(struct http_session *http);

/* What an S3 request is signed with. */
struct call_signer {
    const char *region;
    const char *access_key;
    const char *secret_key;
};

enum {
    CALL_REDIRECT_LIMIT = 5,
    CALL_ATTEMPTS = 3, /* for a download, when its failures may pass */
    CALL_DEFAULT_REPLY_LIMIT = 16 << 20
};

struct call {
    const char *method; /* NULL: GET, or POST if there is a body */
    const char *url;
    /* Held against the URL and every redirect; NULL allows nothing. */
    const struct allow_list *allowed;
    /* The operator named this URL, not a job: it needs no list, and redirects are not followed. */
    bool trusted;
    const char *const *headers; /* "Name: value", ending with NULL; may be NULL */
    /* The whole header, such as "Authorization: Bearer ...", or NULL. Like a signature, it is
     * never sent on to another origin. */
    const char *secret_header;
    const struct call_signer *sign_as; /* signs with SigV4; may be NULL */
    struct text body;                  /* none if its data is NULL */
    const int *body_file;              /* in place of `body`: a regular file */
    uint64_t body_start;               /* where in that file the body starts */
    uint64_t body_limit;               /* the most bytes of it to send; 0 for all */
    const int *reply_file;             /* is emptied, then takes the body of a 2xx reply */
    struct arena *reply_arena;         /* holds the body, on its budget; NULL: the session does */
    uint64_t reply_limit;              /* bytes; 0 for the default */
    double timeout_seconds;       /* for the whole call; 0 for none, but a stall still ends it */
    const atomic_bool *cancelled; /* may be NULL; noticed within 50 ms */
    void (*progress)(void *user_data, double fraction_sent); /* may be NULL */
    void *user_data;
};

/* Its texts belong to the session, and last until its next call. */
struct call_reply {
    int status;                 /* 0 if no reply came */
    struct text body;           /* NUL-terminated */
    double seconds;             /* how long the call took, also when it failed */
    double retry_after_seconds; /* 0 unless the reply has Retry-After */
    bool timed_out;
    bool transient; /* trying again may help: a timeout, a lost connection, 408, 425, 429 or 5xx */
};

/* True if a whole reply came, whatever its status. `reply` is filled either way. The error is
 * ERROR_INPUT for a URL that is malformed or not allowed, ERROR_LIMIT for too long a reply,
 * ERROR_CANCELLED, ERROR_MEMORY, or ERROR_SYSTEM for the network. It never quotes a secret. */
bool call_perform(struct http_session *http, const struct call *call, struct call_reply *reply,
                  struct error *error);

/* call_perform(), where a status other than 2xx is an ERROR_INPUT. */
bool call_succeeds(struct http_session *http, const struct call *call, struct call_reply *reply,
                   struct error *error);

/* A header of the session's latest reply, or NULL. It lasts until the next use of the session. */
const char *call_reply_header(struct http_session *http, const char *name);

/* The server's own words for a refusal, to quote in a message. Empty if they are a web page or
 * hold `secret`, which may be NULL. */
struct text call_reply_words(struct text body, const char *secret);

enum {
    CALL_LONGEST_PAUSE_SECONDS = 30
};

/* Waits before trying again: 0.25 s after attempt 0, doubling each time, or as long as the reply
 * asked; at most the longest pause. False if cancelled meanwhile. */
bool call_back_off(const struct call_reply *reply, int attempt, const atomic_bool *cancelled,
                   struct error *error);
