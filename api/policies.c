/* The routes that read, write and delete policies. */
#include "server/store/policies.h"

#include <inttypes.h>

#include "api/body.h"
#include "api/entity_tags.h"
#include "api/holdout.h"
#include "api/paging.h"
#include "api/routes.h"
#include "core/job/policy.h"
#include "server/jobs/admission.h"

/* A token sees only the patterns that concern its own models. */
static void add_models(const struct api_call *call, struct buffer *out, const json_t *document)
{
    size_t index;
    json_t *pattern;
    json_begin_array(out, "models");
    json_array_foreach (json_object_get(document, "models"), index, pattern) {
        if (identity_shares_models(call->identity, json_string_value(pattern))) {
            json_add_text(out, NULL, json_text(pattern));
        }
    }
    json_end_array(out);
}

static void add_policy(const struct api_call *call, struct buffer *out,
                       const struct policy_record *policy)
{
    json_t *document = json_loadb(policy->document.data, policy->document.size, 0, NULL);
    json_begin_object(out, NULL);
    json_add_string(out, "name", policy->version.name);
    json_add_integer(out, "version", policy->version.number);
    json_add_bool(out, "current", policy->is_current);
    add_models(call, out, document);
    json_add_string(out, "description", json_string_at(document, "description"));
    json_add_bool(out, "show_samples", json_is_true(json_object_get(document, "show_samples")));
    if (holdout_is_hidden(call->identity, document)) {
        out->failed |= !holdout_hide_inline_data(json_object_get(document, "job"));
    }
    json_add_value(out, "job",
                   document ? request_as_shown(json_object_get(document, "job")) : NULL);
    view_add_time(out, "created_at", policy->created_at);
    json_add_string(out, "created_by", policy->created_by);
    json_end_object(out);
    json_decref(document);
}

static const char *tag_of(struct api_call *call, const struct policy_record *policy)
{
    return arena_printf(call->arena, "%" PRId64, policy->version.number);
}

static void reply_with_policy(struct api_call *call, int status, const struct policy_record *policy)
{
    struct buffer out = {.arena = call->arena};
    add_policy(call, &out, policy);
    reply_json_text(call, status, &out);
    call->entity_tag = policy->is_current ? tag_of(call, policy) : NULL;
}

/* Takes the cursor's reference. */
static void reply_with_list(struct api_call *call, const struct policy_list *list, json_t *cursor)
{
    struct buffer out = paging_begin(call);
    for (size_t i = 0; i < list->count; i++) {
        add_policy(call, &out, &list->items[i]);
    }
    paging_end(call, &out, cursor);
}

void policies_list(struct api_call *call)
{
    size_t limit = PAGE_DEFAULT;
    struct policy_list list;
    struct error error;
    if (!paging_read_limit(call, PAGE_LIMIT, &limit)) {
        return;
    }
    if (!store_list_policies(call->api->store, call->arena, call->identity->models,
                             query_text(call, "cursor"), limit, &list, &error)) {
        reply_error(call, &error);
        return;
    }
    reply_with_list(call, &list,
                    json_of_string(list.has_more ? list.items[list.count - 1].version.name : NULL));
}

void policies_list_versions(struct api_call *call)
{
    struct page page;
    struct policy_list list;
    struct error error;
    if (!paging_read_page(call, &page)) {
        return;
    }
    if (!store_list_policy_versions(call->api->store, call->arena, call->identity->models,
                                    call->arguments[0], page, &list, &error)) {
        reply_error(call, &error);
    } else if (list.count == 0 && page.before == INT64_MAX) {
        reply_store_status(call, STORE_NO_POLICY);
    } else {
        const int64_t last = list.has_more ? list.items[list.count - 1].version.number : 0;
        reply_with_list(call, &list, paging_cursor(list.has_more, last));
    }
}

void policies_show(struct api_call *call)
{
    struct policy_version version = {call->arguments[0], 0};
    struct policy_record policy;
    struct error error;
    if (!query_integer(call, "version", 1, "a whole number of at least 1", &version.number)) {
        return;
    }
    if (!store_find_policy(call->api->store, call->arena, call->identity->models, version, &policy,
                           &error)) {
        reply_error(call, &error);
    } else if (!policy.version.name || !(version.number || policy.is_current)) {
        reply_store_status(call, STORE_NO_POLICY);
    } else {
        reply_with_policy(call, 200, &policy);
    }
}

/* A policy as it was read before a change. */
struct policy_before {
    struct policy_record newest;
    const json_t *document; /* of the current version, or NULL if there is none */
};

/* Changing a policy changes the gate of every model that it covers. */
static bool check_has_every_model(struct api_call *call, const json_t *document)
{
    size_t index;
    json_t *pattern;
    json_array_foreach (json_object_get(document, "models"), index, pattern) {
        if (!identity_has_model(call->identity, json_string_value(pattern))) {
            return REFUSE(call, PROBLEM_FORBIDDEN,
                          "the policy covers models beyond those of this token");
        }
    }
    return true;
}

static bool check_preconditions(struct api_call *call, const struct policy_record *newest)
{
    const char *if_match = api_request_header(call, "If-Match");
    const char *if_none_match = api_request_header(call, "If-None-Match");
    const char *tag = tag_of(call, newest);
    if (!tag) {
        reply_out_of_memory(call);
        return false;
    }
    if (!newest->is_current) {
        return !if_match || REFUSE(call, PROBLEM_PRECONDITION, "the policy has no current version");
    }
    return ((!if_match || entity_tag_is_listed(if_match, tag)) &&
            !entity_tag_is_listed(if_none_match, tag)) ||
           REFUSE(call, PROBLEM_PRECONDITION,
                  "the policy is now at version %s; read it again before changing it", tag);
}

/* False if it has replied with an error. */
static bool read_before_change(struct api_call *call, struct policy_before *before)
{
    struct error error;
    const bool ok =
        store_find_policy(call->api->store, call->arena, NULL,
                          (struct policy_version){call->arguments[0], 0}, &before->newest, &error);
    if (reply_if_failed(call, ok, NULL, &error)) {
        return false;
    }
    const bool exists = before->newest.is_current;
    before->document = exists ? view_parse(call->arena, before->newest.document) : NULL;
    if (exists && !before->document) {
        reply_out_of_memory(call);
        return false;
    }
    return check_has_every_model(call, before->document) &&
           check_preconditions(call, &before->newest);
}

/* Replies, unless another change came first and the caller must start again. */
static void apply_change(struct api_call *call, const struct policy_change *change)
{
    struct policy_record policy;
    enum store_status status;
    struct error error;
    if (!store_change_policy(call->api->store, call->arena, change, &policy, &status, &error)) {
        reply_error(call, &error);
    } else if (status == STORE_POLICY_OVERLAPS) {
        reply_problem(call, PROBLEM_CONFLICT,
                      "the policy \"%s\" already covers one of these models, and a model can have "
                      "only one policy",
                      policy.version.name);
    } else if (status == STORE_OK && !change->document.data) {
        reply_empty(call);
    } else if (status == STORE_OK) {
        reply_with_policy(call, change->newest->is_current ? 200 : 201, &policy);
    } else if (status != STORE_POLICY_CHANGED) {
        reply_store_status(call, status);
    }
}

static bool describe_version(struct arena *arena, const json_t *document,
                             struct policy_change *change)
{
    const json_t *models = json_object_get(document, "models");
    const char **patterns = ARENA_NEW(arena, const char *, json_array_size(models));
    for (size_t i = 0; patterns && i < json_array_size(models); i++) {
        patterns[i] = json_string_value(json_array_get(models, i));
    }
    struct buffer text = {.arena = arena};
    json_write(&text, document, 0);
    change->models = (struct model_scope){patterns, json_array_size(models)};
    change->document = buffer_text(&text);
    return patterns && !text.failed;
}

/* Replies as apply_change() does. */
static void write_version(struct api_call *call, json_t *document,
                          const struct policy_before *before)
{
    struct admission admission = {.resources = call->api->resources,
                                  .identity = call->identity,
                                  .validation = {.arena = call->arena},
                                  .uploads_inline_data = body_is_large(call)};
    struct error error;
    const bool ok = admission_check_policy(&admission, json_object_get(document, "job"),
                                           json_object_get(before->document, "job"), &error);
    if (reply_if_not_admitted(call, ok, &admission, PROBLEM_INVALID, &error)) {
        return;
    }
    struct policy_change change = {.name = call->arguments[0],
                                   .actor = call->identity->name,
                                   .newest = &before->newest,
                                   .digests = admission.digests,
                                   .digest_count = admission.digest_count};
    if (json_equal(document, before->document)) {
        reply_with_policy(call, 200, &before->newest);
    } else if (describe_version(call->arena, document, &change)) {
        apply_change(call, &change);
    } else {
        reply_out_of_memory(call);
    }
}

/* Gives the members that are stored, or NULL if it has replied with an error. */
static json_t *read_document(struct api_call *call)
{
    const json_t *body = body_parse(call, call->arena);
    if (!body) {
        return NULL;
    }
    struct validation validation = {.arena = call->arena};
    policy_check(body, &validation);
    if (validation.count > 0) {
        reply_errors(call, PROBLEM_INVALID, &validation);
        return NULL;
    }
    json_t *document = json_owned_by(
        call->arena, json_pack("{sO sO? sb sO}", "models", json_object_get(body, "models"),
                               "description", json_object_get(body, "description"), "show_samples",
                               json_is_true(json_object_get(body, "show_samples")), "job",
                               json_object_get(body, "job")));
    if (!document) {
        reply_out_of_memory(call);
    }
    return document && check_has_every_model(call, document) ? document : NULL;
}

void policies_write(struct api_call *call)
{
    json_t *document =
        query_check_name(call, "a policy's name", call->arguments[0]) ? read_document(call) : NULL;
    struct policy_before before;
    while (!call->reply.status && read_before_change(call, &before)) {
        write_version(call, document, &before);
    }
}

void policies_delete(struct api_call *call)
{
    struct policy_before before;
    while (!call->reply.status && read_before_change(call, &before)) {
        if (before.document) {
            apply_change(call, &(struct policy_change){.name = call->arguments[0],
                                                       .actor = call->identity->name,
                                                       .newest = &before.newest});
        } else {
            reply_store_status(call, STORE_NO_POLICY);
        }
    }
}
