/* What lies outside a token's scope gets the very reply that a thing which does not exist gets. */
#include "api/access.h"

#include "api/jobs.h"
#include "api/origins.h"
#include "api/reply.h"
#include "api/routes.h"
#include "api/tokens.h"
#include "server/store/policies.h"

static bool authenticate(struct api_call *call)
{
    static const char scheme[] = "Bearer ";
    const char *header = api_request_header(call, "Authorization");
    const bool is_bearer = header && strncasecmp(header, scheme, strlen(scheme)) == 0;
    const struct text secret = text_trim(text_of(is_bearer ? header + strlen(scheme) : ""));
    call->token_generation = tokens_generation(call->api->tokens);
    if (!tokens_find(call->api->tokens, call->request_arena, secret, &call->identity)) {
        reply_out_of_memory(call);
    } else if (!call->identity) {
        reply_problem(call, PROBLEM_UNAUTHORIZED, "%s",
                      is_bearer ? "this token is not known"
                                : "send a token, as \"Authorization: Bearer TOKEN\"");
        reply_header(call, "WWW-Authenticate", "Bearer");
    }
    return call->reply.status == 0;
}

bool access_check_role(struct api_call *call)
{
    static const struct identity local_user = {.role = ROLE_ADMIN};
    const struct route *route = call->route;
    if (!call->api->tokens) {
        call->identity = &local_user;
        return origins_check_is_local(call);
    }
    /* A browser sends no token with its preflight. */
    if (route ? route->subject == SUBJECT_PUBLIC : strcmp(call->request.method, "OPTIONS") == 0) {
        return true;
    }
    if (!authenticate(call)) {
        return false;
    }
    const enum token_role role = call->identity->role;
    return !route || role >= route->role ||
           REFUSE(call, PROBLEM_FORBIDDEN, "this needs the role %s, and the token's role is %s%s",
                  token_role_names[route->role], token_role_names[role],
                  role == ROLE_READER ? " (read-only)" : "");
}

/* Leaves the job in `call->job`, so that a poll need not read it twice. */
static bool check_job(struct api_call *call, const char *id)
{
    return jobs_find(call, id, &call->job) &&
           (identity_has_model(call->identity, call->job.model) ||
            (reply_store_status(call, STORE_NO_JOB), false));
}

static bool check_own_job(struct api_call *call)
{
    const struct identity *identity = call->identity;
    return check_job(call, call->arguments[0]) &&
           (identity->role >= ROLE_APPROVER ||
            strcmp(call->job.submitted_by, identity->name) == 0 ||
            REFUSE(call, PROBLEM_FORBIDDEN,
                   "a submitter may do this only to its own jobs; an approver may to any"));
}

/* A name that no policy has yet is free for anyone to write. */
static bool check_policy(struct api_call *call)
{
    struct store *store = call->api->store;
    const struct policy_version newest = {call->arguments[0], 0};
    struct policy_record any;
    struct policy_record visible;
    struct error error;
    if (!store_find_policy(store, call->arena, NULL, newest, &any, &error) ||
        !store_find_policy(store, call->arena, call->identity->models, newest, &visible, &error)) {
        reply_error(call, &error);
    } else if (any.version.name && !visible.version.name) {
        reply_store_status(call, STORE_NO_POLICY);
    }
    return call->reply.status == 0;
}

bool access_check_subject(struct api_call *call)
{
    const bool sees_all = !call->identity || !call->identity->models;
    switch (call->route->subject) {
    case SUBJECT_PUBLIC:
    case SUBJECT_NONE:
    case SUBJECT_FILTERED:
        return true;
    case SUBJECT_SERVER:
        return sees_all || REFUSE(call, PROBLEM_FORBIDDEN,
                                  "a token that is limited to some models cannot read this");
    case SUBJECT_JOB:
        return sees_all || check_job(call, call->arguments[0]);
    case SUBJECT_TWO_JOBS:
        return sees_all ||
               (check_job(call, call->arguments[1]) && check_job(call, call->arguments[0]));
    case SUBJECT_OWN_JOB:
        return check_own_job(call);
    case SUBJECT_MODEL:
        return sees_all || identity_has_model(call->identity, call->arguments[0]) ||
               (reply_store_status(call, STORE_NO_MODEL), false);
    case SUBJECT_POLICY:
        return sees_all || check_policy(call);
    }
    return REFUSE(call, PROBLEM_FORBIDDEN, "this route has no rule of access");
}

bool access_check_again(struct api_call *call)
{
    const struct tokens *tokens = call->api->tokens;
    return !tokens || !call->identity || call->token_generation == tokens_generation(tokens) ||
           (access_check_role(call) && access_check_subject(call));
}

static void add_list(struct buffer *out, const char *key, const char *const *items, size_t count)
{
    json_begin_array(out, key);
    for (size_t i = 0; i < count; i++) {
        json_add_string(out, NULL, items[i]);
    }
    json_end_array(out);
}

void access_show_identity(struct api_call *call)
{
    const struct identity *identity = call->identity;
    struct buffer out = {.arena = call->arena};
    json_begin_object(&out, NULL);
    json_add_string(&out, "name", identity->name);
    json_add_string(&out, "role", token_role_names[identity->role]);
    if (identity->models) {
        add_list(&out, "models", identity->models->patterns, identity->models->count);
    } else {
        json_add_string(&out, "models", NULL);
    }
    if (identity->refs) {
        add_list(&out, "refs", identity->refs->prefixes, identity->refs->count);
    } else {
        json_add_string(&out, "refs", NULL);
    }
    json_end_object(&out);
    reply_json_text(call, 200, &out);
}
