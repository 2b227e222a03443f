#include "server/inference/model.h"

#include <stdlib.h>

#include "server/runtime/clock.h"

enum {
    HUGGING_FACE_REPLY_LIMIT = 8 << 20,
    TENSOR_REPLY_LIMIT = 128 << 20, /* a raw YOLO head for 1280 pixels is 60 MB as JSON */
    LOADING_DOUBLINGS = 2           /* so a loading model is asked about once a second */
};

bool model_authorise(const struct infer_host *host, const char *url, const char *credential_name,
                     const struct credential **credential, const char **field, struct error *error)
{
    *credential = NULL;
    *field = "url";
    if (!allow_list_check(host->allowed, url, error)) {
        return false;
    }
    *field = "credential";
    return !credential_name ||
           credentials_find(host->credentials, credential_name, url, credential, error);
}

static bool means_unavailable(int status)
{
    static const int statuses[] = {0, 401, 403, 404, 405, 429, 502, 503, 504};
    for (size_t i = 0; i < COUNT_OF(statuses); i++) {
        if (status == statuses[i]) {
            return true;
        }
    }
    return false;
}

/* The reply's body often names the cause, but some servers echo the credential, whole or in
 * part, and the message is stored with the run. */
static void describe_refusal(const struct model_endpoint *model, const struct call_reply *reply,
                             struct error *failure)
{
    struct text words =
        call_reply_words(reply->body, model->credential ? model->credential->secret : NULL);
    if (reply->status == 401 || reply->status == 403 || words.size == 0) {
        error_set(failure, ERROR_INPUT, "the model answered HTTP %d", reply->status);
    } else {
        error_set(failure, ERROR_INPUT, "the model answered HTTP %d: %.*s", reply->status,
                  TEXT_ARGS(words));
    }
}

static struct call call_of(const struct context *context, const struct model_endpoint *model,
                           const struct model_request *message)
{
    return (struct call){
        .url = model->inference->url,
        .allowed = model->allowed,
        /* This stops redirects, which could carry the secret outside its prefix. The URL itself
         * has passed model_authorise(). */
        .trusted = model->credential != NULL,
        .secret_header = model->credential ? model->credential->header : NULL,
        .headers = message->headers,
        .body = message->body,
        .reply_arena = context->arena,
        .reply_limit = model->inference->protocol == PROTOCOL_HUGGING_FACE
                           ? HUGGING_FACE_REPLY_LIMIT
                           : TENSOR_REPLY_LIMIT,
        .timeout_seconds = model->inference->timeout_seconds,
        .cancelled = context->cancelled,
    };
}

/* True if it brought an answer. Otherwise `reply->transient` says whether another may. */
static bool attempt(const struct context *context, const struct model_endpoint *model,
                    struct http_session *http, const struct call *call, const struct image *image,
                    struct call_reply *reply, struct model_call *result)
{
    if (!call_perform(http, call, reply, &result->failure)) {
        return false;
    }
    if (reply->status < 200 || reply->status > 299) {
        describe_refusal(model, reply, &result->failure);
        return false;
    }
    *model->has_answered = true;
    reply->transient = true;
    const char *length = call_reply_header(http, "Inference-Header-Content-Length");
    const struct model_reply message = {reply->body,
                                        length ? strtoul(length, NULL, 10) : reply->body.size};
    return protocol_read_reply(context->arena, model->inference, image, &message, &result->answer,
                               &result->failure) ||
           FAIL_WITHIN(&result->failure, "the model's answer cannot be used");
}

bool model_predict(const struct context *context, const struct model_endpoint *model,
                   struct http_session *http, const struct image *image, struct model_call *result,
                   struct error *error)
{
    struct model_request message;
    if (!protocol_write_request(context->arena, model->inference, image, &message, error)) {
        return false;
    }
    struct call call = call_of(context, model, &message);
    *result = (struct model_call){.started = clock_now()};
    int retries = 0;
    for (;;) {
        struct call_reply reply;
        bool answered = attempt(context, model, http, &call, image, &reply, result);
        result->attempts++;
        result->seconds += reply.seconds;
        result->status = reply.status;
        if (answered) {
            result->end = MODEL_ANSWERED;
            return true;
        }
        if (result->failure.kind == ERROR_CANCELLED || result->failure.kind == ERROR_MEMORY) {
            *error = result->failure;
            return false;
        }
        bool is_loading = !*model->has_answered && means_unavailable(reply.status) &&
                          clock_steady() < model->startup_deadline;
        retries += !is_loading;
        if (!reply.transient || retries > model->inference->retries ||
            reply.retry_after_seconds > CALL_LONGEST_PAUSE_SECONDS) {
            result->end = means_unavailable(reply.status) ? MODEL_UNAVAILABLE : MODEL_FAILED;
            return true;
        }
        int doublings = is_loading ? MIN(result->attempts - 1, LOADING_DOUBLINGS) : retries - 1;
        if (!call_back_off(&reply, doublings, context->cancelled, error)) {
            return false;
        }
    }
}
