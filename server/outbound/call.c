#include "server/outbound/call.h"

#include <math.h>
#include <stdio.h>

#include "server/outbound/transfer.h"
#include "server/outbound/url.h"
#include "server/runtime/clock.h"

/* Turns `hop` into the call that a redirect asks for. `next_url` keeps its URL. */
static bool redirect(struct call *hop, const struct call_reply *reply, const char *location,
                     char next_url[URL_LIMIT], struct error *error)
{
    struct url from;
    struct url to;
    if (!url_parse(hop->url, &from, error) || !url_parse(location, &to, error)) {
        return FAIL_WITHIN(error, "redirected");
    }
    if (strcmp(to.scheme, "s3") == 0) {
        return FAIL(error, "redirected to %s, which is not HTTP", url_label(location).text);
    }
    if (!url_same_origin(&from, &to)) {
        hop->secret_header = NULL;
        hop->sign_as = NULL;
    }
    if (reply->status == 303) {
        hop->method = NULL;
        hop->body = (struct text){0};
        hop->body_file = NULL;
    }
    if (hop->timeout_seconds > 0) {
        hop->timeout_seconds = fmax(hop->timeout_seconds - reply->seconds, 0.001);
    }
    snprintf(next_url, URL_LIMIT, "%s", location);
    hop->url = next_url;
    return true;
}

/* libcurl would follow redirects without asking the allow list. */
static bool follow(struct http_session *http, struct call hop, struct call_reply *reply,
                   struct error *error)
{
    char next_url[URL_LIMIT];
    const char *first_url = hop.url;
    double seconds = 0;
    for (int redirects = 0; redirects <= CALL_REDIRECT_LIMIT; redirects++) {
        const char *location;
        bool answered = transfer_perform(http, &hop, reply, &location, error);
        bool moves = answered && location && !hop.trusted;
        bool ok = moves ? (allow_list_check_redirect(hop.allowed, first_url, location, error) ||
                           FAIL_WITHIN(error, "redirected")) &&
                              redirect(&hop, reply, location, next_url, error)
                        : answered;
        seconds += reply->seconds;
        reply->seconds = seconds;
        if (!ok || !moves) {
            return ok;
        }
    }
    return FAIL(error, "redirected more than %d times", CALL_REDIRECT_LIMIT);
}

bool call_perform(struct http_session *http, const struct call *call, struct call_reply *reply,
                  struct error *error)
{
    *reply = (struct call_reply){.body = TEXT("")};
    if (!call->trusted && !allow_list_check(call->allowed, call->url, error)) {
        return false;
    }
    return follow(http, *call, reply, error) || FAIL_WITHIN(error, "%s", url_label(call->url).text);
}

bool call_succeeds(struct http_session *http, const struct call *call, struct call_reply *reply,
                   struct error *error)
{
    return call_perform(http, call, reply, error) &&
           (reply->status / 100 == 2 ||
            FAIL(error, "%s answered HTTP %d", url_label(call->url).text, reply->status));
}

struct text call_reply_words(struct text body, const char *secret)
{
    struct text words = text_trim(body);
    bool is_hidden = text_starts_with(words, "<") ||
                     (secret && memmem(words.data, words.size, secret, strlen(secret)));
    return is_hidden ? TEXT("") : words;
}

bool call_back_off(const struct call_reply *reply, int attempt, const atomic_bool *cancelled,
                   struct error *error)
{
    const double step_seconds = 0.05;
    double seconds =
        fmin(fmax(ldexp(0.25, attempt), reply->retry_after_seconds), CALL_LONGEST_PAUSE_SECONDS);
    for (long steps = lround(seconds / step_seconds); steps > 0; steps--) {
        if (cancelled && atomic_load(cancelled)) {
            return FAIL_AS(error, ERROR_CANCELLED, "the call was cancelled");
        }
        clock_sleep(clock_duration(step_seconds));
    }
    return true;
}
