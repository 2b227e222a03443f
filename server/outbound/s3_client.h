/* What the files behind s3.h share: the client, and one signed request with its retries. */
#pragma once

#include <pthread.h>

#include "server/outbound/call.h"
#include "server/outbound/s3.h"
#include "server/outbound/url.h"

enum {
    S3_REGION_SIZE = 48,
    S3_REMEMBERED_REGIONS = 16,
    S3_IDLE_CONNECTIONS = 16
};

struct aws_credentials {
    const char *access_key; /* NULL: requests go unsigned, as public buckets allow */
    const char *secret_key;
    const char *session_token; /* may be NULL */
};

struct s3_client {
    const char *endpoint; /* NULL: Amazon's own, for the region */
    const char *region;
    struct aws_credentials keys;
    const char *sts_endpoint; /* these four are for web identity */
    const char *role;
    const char *role_session;
    const char *token_file;

    pthread_mutex_t lock;     /* guards all below */
    struct arena *role_arena; /* holds `role_keys` */
    struct aws_credentials role_keys;
    int64_t renew_at; /* on the steady clock */
    struct {
        char bucket[sizeof((struct url *)0)->host];
        char region[S3_REGION_SIZE];
    } regions[S3_REMEMBERED_REGIONS];
    size_t regions_learnt;
    struct http_session *idle_sessions[S3_IDLE_CONNECTIONS];
    size_t idle_count;
};

/* The requests that one function of s3.h makes about one URL. */
struct s3_operation {
    struct s3_client *client;
    struct context context; /* with a scratch arena */
    struct http_session *http;
    struct url object;
    struct call_reply reply; /* the latest */
    const char *error_code;  /* S3's, in that reply; or "" */
};

/* An operation must be ended even if it could not begin. */
bool s3_begin(struct s3_client *client, const struct context *context, const char *url,
              struct s3_operation *operation, struct error *error);
void s3_end(struct s3_operation *operation);

/* Sends `call`, whose URL and signature it fills in. `query` is "" or starts with "?". libcurl
 * signs it as it stands, so its parameters must be sorted and escaped, and each must have its "=".
 * False if no reply came. */
bool s3_send(struct s3_operation *operation, struct call call, const char *query,
             struct error *error);

/* True if the latest reply was a success. */
bool s3_check_reply(const struct s3_operation *operation, struct error *error);

/* The credentials to sign with, copied into the operation's arena if they can change. */
bool s3_credentials(struct s3_operation *operation, struct aws_credentials *credentials,
                    struct error *error);

/* Fails unless the endpoint is NULL or states its scheme. libcurl would take a bare host to mean
 * plain HTTP, and send the credentials unencrypted. */
bool s3_check_endpoint(const char *endpoint, struct error *error);
