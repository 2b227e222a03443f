#include "server/inference/model.h"

#include "server/runtime/clock.h"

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

/* The server's own words often name the fault, but some servers echo the credential, whole or in
 * part, and the message is stored with the run. */
static void describe_refusal(const struct model *model, const struct call_reply *reply,
                             struct error *failure)
{
    struct text words = text_trim(reply->body);
    bool may_echo = reply->status == 401 || reply->status == 403 ||
                    (model->credential && memmem(words.data, words.size, model->credential->secret,
                                                 strlen(model->credential->secret)));
    if (may_echo || words.size == 0 || words.data[0] == '<') {
        error_set(failure, ERROR_INPUT, "the model answered HTTP %d", reply->status);
    } else {
        error_set(failure, ERROR_INPUT, "the model answered HTTP %d: %.*s", reply->status,
                  TEXT_ARGS(words));
    }
}

static struct call call_of(const struct context *context, const struct model *model,
                           const struct question *question)
{
    return (struct call){
        .url = model->inference->url,
        .allowed = model->allowed,
        /* This stops redirects, which could carry the secret outside its prefix. The URL itself
         * has passed model_authorise(). */
        .trusted = model->credential != NULL,
        .secret_header = model->credential ? model->credential->header : NULL,
        .headers = question->headers,
        .body = question->body,
        .reply_limit = ANSWER_BYTE_LIMIT,
        .timeout_seconds = model->inference->timeout_seconds,
        .cancelled = context->cancelled,
    };
}

/* True if it brought an answer. Otherwise `reply->transient` says whether another may. */
static bool attempt(const struct context *context, const struct model *model, struct caller *caller,
                    const struct call *call, const struct image *image, struct call_reply *reply,
                    struct exchange *exchange)
{
    if (!call_perform(caller, call, reply, &exchange->failure)) {
        return false;
    }
    if (reply->status < 200 || reply->status > 299) {
        describe_refusal(model, reply, &exchange->failure);
        return false;
    }
    reply->transient = true;
    return protocol_read(context->arena, model->inference, image, reply->body, &exchange->answer,
                         &exchange->failure) ||
           FAIL_WITHIN(&exchange->failure, "the model's answer cannot be used");
}

bool model_ask(const struct context *context, const struct model *model, struct caller *caller,
               const struct image *image, struct exchange *exchange, struct error *error)
{
    struct question question;
    if (!protocol_ask(context->arena, model->inference, image, &question, error)) {
        return false;
    }
    struct call call = call_of(context, model, &question);
    *exchange = (struct exchange){.started = clock_now()};
    for (;;) {
        struct call_reply reply;
        bool answered = attempt(context, model, caller, &call, image, &reply, exchange);
        exchange->attempts++;
        exchange->seconds += reply.seconds;
        exchange->status = reply.status;
        if (answered) {
            exchange->end = EXCHANGE_ANSWERED;
            return true;
        }
        if (exchange->failure.kind == ERROR_CANCELLED || exchange->failure.kind == ERROR_MEMORY) {
            *error = exchange->failure;
            return false;
        }
        if (!reply.transient || exchange->attempts > model->inference->retries ||
            reply.retry_after_seconds > CALL_LONGEST_PAUSE_SECONDS) {
            exchange->end =
                means_unavailable(reply.status) ? EXCHANGE_UNAVAILABLE : EXCHANGE_FAILED;
            return true;
        }
        if (!call_back_off(&reply, exchange->attempts - 1, context->cancelled, error)) {
            return false;
        }
    }
}
