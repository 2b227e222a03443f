#include "server/outbound/s3_client.h"

#include <stdio.h>
#include <stdlib.h>

#include "server/outbound/xml_reply.h"

enum {
    SLOW_DOWN_ATTEMPTS = 8 /* over half a minute, while S3 adds capacity for the prefix */
};

static const char *variable_or(const char *name, const char *fallback)
{
    const char *value = getenv(name);
    return value && *value ? value : fallback;
}

static void destroy_client(void *object)
{
    struct s3_client *client = object;
    arena_destroy(client->role_arena);
    for (size_t i = 0; i < client->idle_count; i++) {
        http_session_destroy(client->idle_sessions[i]);
    }
}

struct s3_client *s3_client_create(struct arena *arena)
{
    struct s3_client *client = ARENA_NEW(arena, struct s3_client, 1);
    if (!client) {
        return NULL;
    }
    const char *endpoint = variable_or("AWS_ENDPOINT_URL", NULL);
    *client = (struct s3_client){
        .endpoint = variable_or("AWS_ENDPOINT_URL_S3", endpoint),
        .region = variable_or("AWS_REGION", variable_or("AWS_DEFAULT_REGION", "us-east-1")),
        .keys = {variable_or("AWS_ACCESS_KEY_ID", NULL), variable_or("AWS_SECRET_ACCESS_KEY", NULL),
                 variable_or("AWS_SESSION_TOKEN", NULL)},
        .sts_endpoint = variable_or("AWS_ENDPOINT_URL_STS", endpoint),
        .role = variable_or("AWS_ROLE_ARN", NULL),
        .role_session = variable_or("AWS_ROLE_SESSION_NAME", "assay"),
        .token_file = variable_or("AWS_WEB_IDENTITY_TOKEN_FILE", NULL),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    return arena_defer(arena, destroy_client, client) ? client : NULL;
}

bool s3_check_endpoint(const char *endpoint, struct error *error)
{
    return !endpoint || text_starts_with(text_of(endpoint), "https://") ||
           text_starts_with(text_of(endpoint), "http://") ||
           FAIL(error,
                "the endpoint %s in AWS_ENDPOINT_URL (or its _S3 or _STS form) has no scheme: "
                "start it with https://",
                url_label(endpoint).text);
}

bool s3_begin(struct s3_client *client, const struct context *context, const char *url,
              struct s3_operation *operation, struct error *error)
{
    *operation = (struct s3_operation){.client = client, .error_code = ""};
    pthread_mutex_lock(&client->lock);
    struct http_session *idle =
        client->idle_count ? client->idle_sessions[--client->idle_count] : NULL;
    pthread_mutex_unlock(&client->lock);
    operation->http = idle ? idle : http_session_create();
    return (operation->http || FAIL_MEMORY(error)) &&
           context_with_scratch(context, &operation->context, error) &&
           s3_check_endpoint(client->endpoint, error) && url_parse(url, &operation->object, error);
}

void s3_end(struct s3_operation *operation)
{
    struct s3_client *client = operation->client;
    pthread_mutex_lock(&client->lock);
    if (client->idle_count < S3_IDLE_CONNECTIONS) {
        client->idle_sessions[client->idle_count++] = operation->http;
        operation->http = NULL;
    }
    pthread_mutex_unlock(&client->lock);
    http_session_destroy(operation->http);
    arena_destroy(operation->context.arena);
}

static void find_region(const struct s3_operation *operation, char region[S3_REGION_SIZE])
{
    struct s3_client *client = operation->client;
    pthread_mutex_lock(&client->lock);
    const char *found = client->region;
    for (size_t i = 0; i < S3_REMEMBERED_REGIONS; i++) {
        if (strcmp(client->regions[i].bucket, operation->object.host) == 0) {
            found = client->regions[i].region;
        }
    }
    snprintf(region, S3_REGION_SIZE, "%s", found);
    pthread_mutex_unlock(&client->lock);
}

/* True if the reply names another region than the one that was asked. The name becomes part of a
 * host name, so it must be a plain word. */
static bool learn_region(const struct s3_operation *operation, char region[S3_REGION_SIZE])
{
    const char *named = call_reply_header(operation->http, "x-amz-bucket-region");
    size_t length = named ? strspn(named, "abcdefghijklmnopqrstuvwxyz0123456789-") : 0;
    if (length == 0 || length >= S3_REGION_SIZE || named[length] || strcmp(named, region) == 0) {
        return false;
    }
    memcpy(region, named, length + 1);
    struct s3_client *client = operation->client;
    pthread_mutex_lock(&client->lock);
    size_t slot = 0;
    while (slot < S3_REMEMBERED_REGIONS &&
           strcmp(client->regions[slot].bucket, operation->object.host) != 0) {
        slot++;
    }
    slot = slot < S3_REMEMBERED_REGIONS ? slot : client->regions_learnt++ % S3_REMEMBERED_REGIONS;
    memcpy(client->regions[slot].bucket, operation->object.host, sizeof operation->object.host);
    memcpy(client->regions[slot].region, named, length + 1);
    pthread_mutex_unlock(&client->lock);
    return true;
}

static const char *http_url(const struct s3_operation *operation, const char *region,
                            const char *query)
{
    struct arena *arena = operation->context.arena;
    const struct url *object = &operation->object;
    const char *endpoint = operation->client->endpoint;
    /* Amazon's certificate does not cover a bucket's name with dots as a host name. */
    if (!endpoint && !strchr(object->host, '.')) {
        return arena_printf(arena, "https://%s.s3.%s.amazonaws.com%s%s", object->host, region,
                            object->path, query);
    }
    endpoint = endpoint ? url_join(arena, endpoint, "")
                        : arena_printf(arena, "https://s3.%s.amazonaws.com", region);
    return endpoint ? arena_printf(arena, "%s/%s%s%s", endpoint, object->host, object->path, query)
                    : NULL;
}

static bool send_once(struct s3_operation *operation, struct call call, const char *region,
                      const char *query, struct error *error)
{
    /* libcurl before 8.0 does not add the header that says how the body is signed. */
    static const char *const headers[] = {"x-amz-content-sha256: UNSIGNED-PAYLOAD",
                                          "Content-Type: application/octet-stream", NULL};
    struct arena *arena = operation->context.arena;
    struct aws_credentials keys;
    operation->error_code = "";
    operation->reply = (struct call_reply){0};
    if (!s3_credentials(operation, &keys, error)) {
        return false;
    }
    const struct call_signer signer = {region, keys.access_key, keys.secret_key};
    bool has_token = keys.access_key && keys.session_token;
    call.url = http_url(operation, region, query);
    call.trusted = true; /* the endpoint is the operator's */
    call.cancelled = operation->context.cancelled;
    call.headers = headers;
    call.sign_as = keys.access_key ? &signer : NULL;
    call.secret_header =
        has_token ? arena_printf(arena, "x-amz-security-token: %s", keys.session_token) : NULL;
    if (!call.url || (has_token && !call.secret_header)) {
        return FAIL_MEMORY(error);
    }
    if (!call_perform(operation->http, &call, &operation->reply, error)) {
        return false;
    }
    /* Completing a multipart upload can fail after its status of 200 has been sent. */
    const char *code = xml_reply_find(arena, operation->reply.body, "Error", "Code");
    operation->error_code = code ? code : "";
    operation->reply.transient |=
        code && (operation->reply.status == 200 || strcmp(code, "RequestTimeout") == 0);
    return true;
}

bool s3_send(struct s3_operation *operation, struct call call, const char *query,
             struct error *error)
{
    const struct call_reply *reply = &operation->reply;
    char region[S3_REGION_SIZE];
    find_region(operation, region);
    bool has_moved = false;
    for (int attempt = 1;; attempt++) {
        bool answered = send_once(operation, call, region, query, error);
        if (answered && reply->status / 100 != 2 && !has_moved && learn_region(operation, region)) {
            has_moved = true;
            continue;
        }
        bool slow_down = reply->status == 503 || reply->status == 429;
        if (!reply->transient || attempt >= (slow_down ? SLOW_DOWN_ATTEMPTS : CALL_ATTEMPTS)) {
            return answered;
        }
        if (!call_back_off(reply, attempt - 1, operation->context.cancelled, error)) {
            return false;
        }
    }
}

static const char *advice(const struct s3_operation *operation)
{
    static const char *const by_code[][2] = {
        {"NoSuchBucket", "there is no such bucket"},
        {"ExpiredToken", "AWS_SESSION_TOKEN has expired"},
        {"RequestTimeTooSkewed", "this machine's clock is wrong"},
        {"InvalidObjectState", "the object is archived: restore it first"},
    };
    for (size_t i = 0; i < COUNT_OF(by_code); i++) {
        if (strcmp(operation->error_code, by_code[i][0]) == 0) {
            return by_code[i][1];
        }
    }
    const struct s3_client *client = operation->client;
    int status = operation->reply.status;
    if (operation->reply.transient) {
        return "try again later";
    }
    if (status == 404) {
        return "there is no such bucket or key";
    }
    if (status == 403) {
        return client->keys.access_key ? "check the AWS keys, and that they have access here"
               : client->token_file    ? "check that the role in AWS_ROLE_ARN has access here"
                                       : "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";
    }
    return status == 400 && client->keys.session_token
               ? "check that AWS_SESSION_TOKEN has not expired, and that AWS_REGION is the bucket's"
               : "check that AWS_REGION is the bucket's region";
}

/* Only S3's code is shown. The rest of its reply can quote the request, session token included. */
bool s3_check_reply(const struct s3_operation *operation, struct error *error)
{
    const char *code = operation->error_code;
    int status = operation->reply.status;
    return ((status == 200 || status == 204) && !code[0]) ||
           FAIL_AS(error, operation->reply.transient ? ERROR_SYSTEM : ERROR_INPUT,
                   "S3 answered HTTP %d%s%.64s%s: %s", status, code[0] ? " (" : "", code,
                   code[0] ? ")" : "", advice(operation));
}
