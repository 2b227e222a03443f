/* Chooses the AWS credentials: fixed keys, or else temporary ones from STS's
 * AssumeRoleWithWebIdentity, which is how a Kubernetes service account gets a role. */
#include <sys/param.h>

#include "server/outbound/s3_client.h"
#include "server/outbound/xml_reply.h"
#include "server/runtime/clock.h"
#include "server/runtime/files.h"

enum {
    STS_TIMEOUT_SECONDS = 15,
    /* The shortest session that STS grants is 15 minutes. */
    RENEW_AFTER_SECONDS = 600
};

/* Kubernetes rotates the token, so its file is read for every request to STS. */
static bool write_sts_request(const struct s3_operation *operation, struct call *call,
                              struct error *error)
{
    const struct s3_client *client = operation->client;
    struct arena *arena = operation->context.arena;
    struct text file;
    if (!s3_check_endpoint(client->sts_endpoint, error) ||
        !file_read_small(arena, client->token_file, &file, error)) {
        return false;
    }
    const char *token = text_copy(arena, text_trim(file)).data;
    token = token ? url_escape(arena, token) : NULL;
    const char *role = url_escape(arena, client->role);
    const char *session = url_escape(arena, client->role_session);
    const char *form = token && role && session
                           ? arena_printf(arena,
                                          "Action=AssumeRoleWithWebIdentity&Version=2011-06-15&"
                                          "RoleArn=%s&RoleSessionName=%s&WebIdentityToken=%s",
                                          role, session, token)
                           : NULL;
    *call = (struct call){
        .url = client->sts_endpoint
                   ? client->sts_endpoint
                   : arena_printf(arena, "https://sts.%s.amazonaws.com", client->region),
        .trusted = true,
        .body = text_of(form ? form : ""),
        .timeout_seconds = STS_TIMEOUT_SECONDS,
        .cancelled = operation->context.cancelled,
    };
    return (form && call->url) || FAIL_MEMORY(error);
}

/* `*lifetime` is how long the keys may be used before they are renewed. */
static bool assume_role(struct s3_operation *operation, struct aws_credentials *keys,
                        int64_t *lifetime, struct error *error)
{
    struct arena *arena = operation->context.arena;
    struct call call;
    if (!write_sts_request(operation, &call, error) ||
        !call_perform(operation->http, &call, &operation->reply, error)) {
        return false;
    }
    struct text body = operation->reply.body;
    *keys = (struct aws_credentials){xml_reply_find(arena, body, "Credentials", "AccessKeyId"),
                                     xml_reply_find(arena, body, "Credentials", "SecretAccessKey"),
                                     xml_reply_find(arena, body, "Credentials", "SessionToken")};
    if (!keys->access_key || !keys->secret_key || !keys->session_token) {
        const char *code = xml_reply_find(arena, body, "Error", "Code");
        return FAIL_AS(error, operation->reply.transient ? ERROR_SYSTEM : ERROR_INPUT,
                       "STS answered HTTP %d (%.64s): check that the role trusts the token in "
                       "AWS_WEB_IDENTITY_TOKEN_FILE",
                       operation->reply.status, code ? code : "with no credentials");
    }
    const char *expiration = xml_reply_find(arena, body, "Credentials", "Expiration");
    int64_t expires;
    *lifetime = clock_duration(RENEW_AFTER_SECONDS);
    if (expiration && timestamp_parse(text_of(expiration), &expires)) {
        int64_t half_left = (expires - clock_now()) / 2;
        *lifetime = MIN(*lifetime, half_left);
    }
    return true;
}

static bool copy_keys(struct arena *arena, struct aws_credentials from, struct aws_credentials *to)
{
    *to = (struct aws_credentials){arena_printf(arena, "%s", from.access_key),
                                   arena_printf(arena, "%s", from.secret_key),
                                   arena_printf(arena, "%s", from.session_token)};
    return to->access_key && to->secret_key && to->session_token;
}

/* If memory is short the keys are not remembered, and the next request asks again. */
static void remember_keys(struct s3_client *client, struct aws_credentials keys, int64_t lifetime)
{
    pthread_mutex_lock(&client->lock);
    arena_destroy(client->role_arena);
    client->role_arena = arena_create(SIZE_MAX, NULL);
    bool copied = client->role_arena && copy_keys(client->role_arena, keys, &client->role_keys);
    client->renew_at = copied ? clock_steady() + lifetime : 0;
    pthread_mutex_unlock(&client->lock);
}

bool s3_credentials(struct s3_operation *operation, struct aws_credentials *credentials,
                    struct error *error)
{
    struct s3_client *client = operation->client;
    *credentials = client->keys;
    if (client->keys.access_key || client->keys.secret_key) {
        return (client->keys.access_key && client->keys.secret_key) ||
               FAIL(error, "set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither");
    }
    if (!client->token_file) {
        return true;
    }
    if (!client->role) {
        return FAIL(error, "AWS_WEB_IDENTITY_TOKEN_FILE needs AWS_ROLE_ARN beside it");
    }
    pthread_mutex_lock(&client->lock);
    bool is_fresh = clock_steady() < client->renew_at;
    bool copied = is_fresh && copy_keys(operation->context.arena, client->role_keys, credentials);
    pthread_mutex_unlock(&client->lock);
    if (is_fresh) {
        return copied || FAIL_MEMORY(error);
    }
    int64_t lifetime;
    if (!assume_role(operation, credentials, &lifetime, error)) {
        return FAIL_WITHIN(error, "cannot assume the role %s", client->role);
    }
    remember_keys(client, *credentials, lifetime);
    return true;
}
