#include "server/outbound/fetch.h"

#include <unistd.h>

#include "server/outbound/call.h"
#include "server/outbound/s3_folder.h"
#include "server/outbound/url.h"
#include "server/runtime/temporary.h"

static bool is_s3(const char *ref)
{
    return text_starts_with(text_of(ref), "s3://");
}

bool fetch_handles(const char *ref)
{
    struct text text = text_of(ref);
    return is_s3(ref) || text_starts_with(text, "http://") || text_starts_with(text, "https://");
}

static bool download_once(struct http_session *http, const struct call *call,
                          struct call_reply *reply, struct error *error)
{
    /* Any other success, such as 206, is not the whole file. */
    return call_perform(http, call, reply, error) &&
           (reply->status == 200 ||
            FAIL(error, "%s answered HTTP %d", url_label(call->url).text, reply->status));
}

static bool download_http(const struct call *call, struct error *error)
{
    struct http_session *http = http_session_create();
    if (!http) {
        return FAIL_MEMORY(error);
    }
    struct call_reply reply = {0};
    bool done = download_once(http, call, &reply, error);
    for (int attempt = 1; !done && reply.transient && attempt < CALL_ATTEMPTS; attempt++) {
        if (!call_back_off(&reply, attempt - 1, call->cancelled, error)) {
            break;
        }
        done = download_once(http, call, &reply, error);
    }
    http_session_destroy(http);
    return done;
}

static bool download(const struct fetch_settings *settings, const struct context *context,
                     const char *ref, int file, struct error *error)
{
    if (!is_s3(ref)) {
        const struct call call = {.url = ref,
                                  .allowed = settings->allowed,
                                  .reply_file = &file,
                                  .reply_limit = settings->byte_limit,
                                  .cancelled = context->cancelled};
        return download_http(&call, error);
    }
    if (!strchr(ref + strlen("s3://"), '/')) {
        return FAIL(error, "this names a bucket: add an object's key, or a slash for all of them");
    }
    return text_ends_with_any_case(text_of(ref), "/")
               ? s3_folder_download(settings, context, ref, file, error)
               : s3_get(settings->s3, context, ref, settings->byte_limit, file, NULL, error);
}

bool fetch_open(const struct fetch_settings *settings, const struct context *context,
                const char *ref, int *descriptor, struct error *error)
{
    int file;
    if (!allow_list_check(settings->allowed, ref, error) ||
        !temporary_open(settings->folder, &file, error)) {
        return false;
    }
    if (!download(settings, context, ref, file, error)) {
        close(file);
        return false;
    }
    lseek(file, 0, SEEK_SET);
    *descriptor = file;
    return true;
}
