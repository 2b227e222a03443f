/* Names for a model's runs, such as its champion. */
#include "api/models.h"
#include "api/paging.h"
#include "api/routes.h"

static struct alias_name name_in(const struct exchange *exchange)
{
    return (struct alias_name){exchange->arguments[0], exchange->arguments[1]};
}

static json_t *alias_to_json(struct alias_name name, const char *run)
{
    return json_pack("{ss ss ss}", "model", name.model, "alias", name.alias, "run", run);
}

void aliases_list(struct exchange *exchange)
{
    struct model_record model;
    if (!models_find(exchange, &model)) {
        return;
    }
    json_t *items = json_array();
    for (size_t i = 0; i < model.alias_count; i++) {
        const struct alias_record *alias = &model.aliases[i];
        json_push(&items, alias_to_json((struct alias_name){model.name, alias->alias}, alias->run));
    }
    paging_reply_slice(exchange, items, PAGE_LIMIT);
}

void aliases_show(struct exchange *exchange)
{
    const char *run;
    struct error error;
    const bool ok =
        store_find_alias(exchange->api->store, exchange->arena, name_in(exchange), &run, &error);
    const enum refusal refusal = run ? REFUSAL_NONE : REFUSAL_NO_ALIAS;
    if (!reply_if_failed(exchange, ok, &refusal, &error)) {
        reply_json(exchange, 200, alias_to_json(name_in(exchange), run));
    }
}

void aliases_set(struct exchange *exchange)
{
    const struct alias_name name = name_in(exchange);
    if (!query_check_name(exchange, "an alias", name.alias)) {
        return;
    }
    const json_t *body = query_body(exchange, exchange->arena);
    if (!body) {
        return;
    }
    exchange->job_id = json_string_at(body, "run");
    if (!exchange->job_id || json_object_size(body) != 1) {
        reply_problem(exchange, PROBLEM_INVALID, "expected {\"run\": ID} and nothing else");
        return;
    }
    enum refusal refusal;
    struct error error;
    const bool ok = store_set_alias(exchange->api->store, name, exchange->job_id, &refusal, &error);
    if (!reply_if_failed(exchange, ok, &refusal, &error)) {
        reply_json(exchange, 200, alias_to_json(name, exchange->job_id));
    }
}

void aliases_delete(struct exchange *exchange)
{
    enum refusal refusal;
    struct error error;
    const bool ok = store_delete_alias(exchange->api->store, name_in(exchange), &refusal, &error);
    if (!reply_if_failed(exchange, ok, &refusal, &error)) {
        reply_empty(exchange);
    }
}
