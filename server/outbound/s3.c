#include "server/outbound/s3.h"

#include <stdlib.h>

#include "server/outbound/call.h"
#include "server/outbound/url.h"

/* S3 wants the body's digest in a header, which libcurl before 8.0 does not add. */
#define EMPTY_BODY_HEADER                                                                          \
    "x-amz-content-sha256: e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

static const char *variable_or(const char *name, const char *fallback)
{
    const char *value = getenv(name);
    return value && *value ? value : fallback;
}

struct s3_settings s3_settings_from_environment(void)
{
    return (struct s3_settings){
        .endpoint = variable_or("AWS_ENDPOINT_URL_S3", variable_or("AWS_ENDPOINT_URL", NULL)),
        .region = variable_or("AWS_REGION", variable_or("AWS_DEFAULT_REGION", "us-east-1")),
        .access_key = variable_or("AWS_ACCESS_KEY_ID", NULL),
        .secret_key = variable_or("AWS_SECRET_ACCESS_KEY", NULL),
        .session_token = variable_or("AWS_SESSION_TOKEN", NULL)};
}

static const char *object_url(struct arena *arena, const struct s3_settings *settings,
                              const struct url *object)
{
    /* Amazon's certificate does not cover a bucket's name with dots as a host name. */
    if (!settings->endpoint && !strchr(object->host, '.')) {
        return arena_printf(arena, "https://%s.s3.%s.amazonaws.com%s", object->host,
                            settings->region, object->path);
    }
    const char *endpoint =
        settings->endpoint ? url_join(arena, settings->endpoint, "")
                           : arena_printf(arena, "https://s3.%s.amazonaws.com", settings->region);
    return endpoint ? arena_printf(arena, "%s/%s%s", endpoint, object->host, object->path) : NULL;
}

static bool sign(struct arena *arena, const struct s3_settings *settings, struct call *call,
                 struct error *error)
{
    static const char *const headers[] = {EMPTY_BODY_HEADER, NULL};
    if (!settings->access_key || !settings->secret_key) {
        return FAIL(error, "set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither");
    }
    call->sign_as = settings;
    call->headers = headers;
    if (!settings->session_token) {
        return true;
    }
    call->secret_header = arena_printf(arena, "x-amz-security-token: %s", settings->session_token);
    return call->secret_header || FAIL_MEMORY(error);
}

bool s3_prepare_call(struct arena *arena, const struct s3_settings *settings, const char *ref,
                     struct call *call, struct error *error)
{
    struct url object;
    if (!url_parse(ref, &object, error)) {
        return false;
    }
    if (text_ends_with_any_case(text_of(object.path), "/")) {
        return FAIL(error, "%s names a folder; name one object, such as an archive of the folder",
                    url_label(ref).text);
    }
    /* The allow list speaks of buckets and keys. The endpoint is the operator's. */
    call->trusted = true;
    call->url = object_url(arena, settings, &object);
    if (!call->url) {
        return FAIL_MEMORY(error);
    }
    return (!settings->access_key && !settings->secret_key) || sign(arena, settings, call, error);
}

const char *s3_advice(const struct s3_settings *settings, int status)
{
    if (status == 404) {
        return "there is no such bucket or key";
    }
    if (status == 403) {
        return settings->access_key ? "check the AWS keys, and that they may read this object"
                                    : "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";
    }
    if (status == 400 && settings->session_token) {
        return "check that AWS_SESSION_TOKEN has not expired, and that AWS_REGION is the bucket's";
    }
    return status < 500 ? "check that AWS_REGION is the bucket's region" : "try again later";
}
