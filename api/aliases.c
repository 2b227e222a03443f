/* Names for a model's runs, such as its champion. */
#include "api/body.h"
#include "api/models.h"
#include "api/paging.h"
#include "api/routes.h"

static struct alias_name name_in(const struct api_call *call)
{
    return (struct alias_name){call->arguments[0], call->arguments[1]};
}

static json_t *alias_to_json(struct alias_name name, const char *run)
{
    return json_pack("{ss ss ss}", "model", name.model, "alias", name.alias, "run", run);
}

void aliases_list(struct api_call *call)
{
    struct model_record model;
    if (!models_find(call, &model)) {
        return;
    }
    json_t *items = json_array();
    for (size_t i = 0; i < model.alias_count; i++) {
        const struct alias_record *alias = &model.aliases[i];
        json_push(&items, alias_to_json((struct alias_name){model.name, alias->alias}, alias->run));
    }
    paging_reply_slice(call, items, PAGE_LIMIT);
}

void aliases_show(struct api_call *call)
{
    const char *run;
    struct error error;
    const bool ok = store_find_alias(call->api->store, call->arena, name_in(call), &run, &error);
    const enum store_status store_status = run ? STORE_OK : STORE_NO_ALIAS;
    if (!reply_if_failed(call, ok, &store_status, &error)) {
        reply_json(call, 200, alias_to_json(name_in(call), run));
    }
}

void aliases_set(struct api_call *call)
{
    const struct alias_name name = name_in(call);
    if (!query_check_name(call, "an alias", name.alias)) {
        return;
    }
    const json_t *body = body_parse(call, call->arena);
    if (!body) {
        return;
    }
    call->job_id = json_string_at(body, "run");
    if (!call->job_id || json_object_size(body) != 1) {
        reply_problem(call, PROBLEM_INVALID, "expected {\"run\": ID} and nothing else");
        return;
    }
    enum store_status store_status;
    struct error error;
    const bool ok = store_set_alias(call->api->store, name, call->job_id, &store_status, &error);
    if (!reply_if_failed(call, ok, &store_status, &error)) {
        reply_json(call, 200, alias_to_json(name, call->job_id));
    }
}

void aliases_delete(struct api_call *call)
{
    enum store_status store_status;
    struct error error;
    const bool ok = store_delete_alias(call->api->store, name_in(call), &store_status, &error);
    if (!reply_if_failed(call, ok, &store_status, &error)) {
        reply_empty(call);
    }
}
