#include "server/outbound/fetch.h"

#include <unistd.h>

#include "server/outbound/call.h"
#include "server/outbound/url.h"
#include "server/runtime/files.h"
#include "server/runtime/temporary.h"

enum {
    FETCH_ATTEMPTS = 3
};

static bool is_s3(const char *ref)
{
    return text_starts_with(text_of(ref), "s3://");
}

bool fetch_handles(const char *ref)
{
    struct text text = text_of(ref);
    return is_s3(ref) || text_starts_with(text, "http://") || text_starts_with(text, "https://");
}

static bool download_once(struct caller *caller, const struct call *call, struct call_reply *reply,
                          struct error *error)
{
    if (ftruncate(*call->reply_file, 0) != 0 || lseek(*call->reply_file, 0, SEEK_SET) != 0) {
        return FAIL_ON_FILE(error, "store", "the download");
    }
    /* Any other success, such as 206, is not the whole file. */
    return call_perform(caller, call, reply, error) &&
           (reply->status == 200 ||
            FAIL(error, "%s answered HTTP %d", url_label(call->url).text, reply->status));
}

static bool download(const struct call *call, int *status, struct error *error)
{
    struct caller *caller = caller_create();
    if (!caller) {
        return FAIL_MEMORY(error);
    }
    struct call_reply reply = {0};
    bool done = download_once(caller, call, &reply, error);
    for (int attempt = 1; !done && reply.transient && attempt < FETCH_ATTEMPTS; attempt++) {
        if (!call_back_off(&reply, attempt - 1, call->cancelled, error)) {
            break;
        }
        done = download_once(caller, call, &reply, error);
    }
    caller_destroy(caller);
    *status = reply.status;
    return done;
}

bool fetch_open(const struct fetch_settings *settings, const struct context *context,
                const char *ref, int *descriptor, struct error *error)
{
    int file;
    struct call call = {.url = ref,
                        .allowed = settings->allowed,
                        .reply_file = &file,
                        .reply_limit = settings->byte_limit,
                        .cancelled = context->cancelled};
    if (!allow_list_check(settings->allowed, ref, error) ||
        (is_s3(ref) && !s3_prepare_call(context->arena, &settings->s3, ref, &call, error)) ||
        !temporary_open(settings->folder, &file, error)) {
        return false;
    }
    int status = 0;
    if (download(&call, &status, error)) {
        lseek(file, 0, SEEK_SET);
        *descriptor = file;
        return true;
    }
    close(file);
    if (is_s3(ref) && status != 0 && error->kind == ERROR_INPUT) {
        return FAIL(error, "S3 answered HTTP %d: %s", status, s3_advice(&settings->s3, status));
    }
    return false;
}
