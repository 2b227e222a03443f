#include "server/commands/run/client.h"

#include "server/commands/run/named_file.h"
#include "server/outbound/url.h"

enum {
    FIRST_CONTACT_ATTEMPTS = 3,
    ATTEMPTS = 9, /* a minute in all, which covers a restart */
    REPLY_LIMIT = 1 << 30
};

/* The first word of the first line that is not a comment, so a server's own file will do. */
static bool read_token(const struct context *context, const char *path, struct text *token,
                       struct error *error)
{
    struct text text;
    if (!named_file_read_text(context, path, &text, error)) {
        return false;
    }
    const char *at = text.data + strspn(text.data, " \t\r\n");
    while (*at == '#') {
        at += strcspn(at, "\n");
        at += strspn(at, " \t\r\n");
    }
    *token = (struct text){at, strcspn(at, " \t\r\n")};
    return token->size > 0 || FAIL(error, "%s holds no token", path);
}

static void release_session(void *http)
{
    http_session_destroy(http);
}

bool client_open(struct api_client *server, struct run_state *state, struct error *error)
{
    const struct run_settings *settings = state->settings;
    struct arena *arena = state->context.arena;
    struct url url;
    if (!url_parse(settings->server, &url, error) || url.has_query ||
        strcmp(url.scheme, "s3") == 0) {
        return FAIL(error, "--server: expected a URL such as https://assay.example.com or "
                           "http://127.0.0.1:8080, with no query");
    }
    struct text token = text_trim(text_of(settings->token ? settings->token : ""));
    if (settings->token_file && !read_token(&state->context, settings->token_file, &token, error)) {
        return FAIL_WITHIN(error, "--token-file");
    }
    *server = (struct api_client){.state = state, .http = http_session_create()};
    if (token.size > 0) {
        server->authorization =
            arena_printf(arena, "Authorization: Bearer %.*s", (int)token.size, token.data);
    }
    return (server->http && arena_defer(arena, release_session, server->http) &&
            (server->authorization || token.size == 0)) ||
           FAIL_MEMORY(error);
}

static bool explain_refusal(struct api_client *server, const struct call *call,
                            const struct call_reply *reply, struct error *error)
{
    struct run_state *state = server->state;
    json_t *problem = json_owned_by(state->context.arena,
                                    json_loadb(reply->body.data, reply->body.size, 0, NULL));
    const char *detail = json_string_at(problem, "detail");
    if (json_array_size(json_object_get(problem, "errors")) > 0) {
        state->problem = problem;
    }
    if (reply->status == 401) {
        detail = server->authorization ? "it does not know this token"
                                       : "it wants a token; set ASSAY_TOKEN or give --token-file";
    } else if (reply->status / 100 == 3) {
        detail = "it redirects; give --server the address that it leads to, such as its https://";
    }
    return FAIL_AS(error, reply->status == 413 ? ERROR_LIMIT : ERROR_SYSTEM,
                   "%s answered HTTP %d: %s", url_label(call->url).text, reply->status,
                   detail ? detail : "is this the address of an Assay server?");
}

bool client_call(struct api_client *server, struct call call, struct call_reply *reply,
                 struct error *error)
{
    const struct run_state *state = server->state;
    *reply = (struct call_reply){0};
    call.url = call.url ? url_join(state->context.arena, state->settings->server, call.url) : NULL;
    call.trusted = true;
    call.secret_header = server->authorization;
    call.reply_limit = REPLY_LIMIT;
    if (!call.url) {
        return FAIL_MEMORY(error);
    }
    for (int attempt = 0;; attempt++) {
        bool answered = call_perform(server->http, &call, reply, error);
        server->has_answered |= answered;
        if (!reply->transient ||
            attempt + 1 >= (server->has_answered ? ATTEMPTS : FIRST_CONTACT_ATTEMPTS)) {
            return answered &&
                   (reply->status / 100 == 2 || explain_refusal(server, &call, reply, error));
        }
        if (!call_back_off(reply, attempt, state->context.cancelled, error)) {
            return false;
        }
    }
}

bool client_json(struct api_client *server, struct call call, json_t **answer, struct error *error)
{
    struct call_reply reply;
    if (!client_call(server, call, &reply, error)) {
        return false;
    }
    *answer = json_loadb(reply.body.data, reply.body.size, 0, NULL);
    if (!json_is_object(*answer)) {
        json_decref(*answer);
        return FAIL_AS(error, ERROR_SYSTEM, "%s did not answer as an Assay server does",
                       url_label(server->state->settings->server).text);
    }
    return true;
}

bool client_list(struct api_client *server, const char *path, json_t **items, struct error *error)
{
    const struct context *context = &server->state->context;
    *items = json_owned_by(context->arena, json_array());
    struct call call = {.url = path, .cancelled = context->cancelled};
    for (bool more = true; more;) {
        json_t *page;
        if (!client_json(server, call, &page, error)) {
            return false;
        }
        bool added = json_array_extend(*items, json_object_get(page, "items")) == 0;
        const char *cursor = json_string_at(page, "next_cursor");
        more = cursor != NULL;
        cursor = more ? url_escape(context->arena, cursor) : NULL;
        call.url = cursor ? arena_printf(context->arena, "%s&cursor=%s", path, cursor) : NULL;
        json_decref(page);
        if (!added) {
            return FAIL_AS(error, ERROR_SYSTEM, "the list %s cannot be read", path);
        }
    }
    return true;
}
