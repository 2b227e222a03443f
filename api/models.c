/* The routes that list models and show a model's results over time. */
#include "api/models.h"

#include "api/paging.h"
#include "api/routes.h"
#include "core/base/suggestion.h"
#include "core/job/results/comparison.h"

bool models_find(struct api_call *call, struct model_record *model)
{
    struct error error;
    const bool ok =
        store_find_model(call->api->store, call->arena, call->arguments[0], model, &error);
    const enum store_status status = model->name ? STORE_OK : STORE_NO_MODEL;
    return !reply_if_failed(call, ok, &status, &error);
}

static json_t *model_to_json(const struct model_record *model)
{
    json_t *metrics = json_array();
    for (size_t i = 0; i < model->result_count; i++) {
        json_push(&metrics, json_string(model->results[i]));
    }
    json_t *aliases = json_object();
    for (size_t i = 0; i < model->alias_count; i++) {
        json_put(&aliases, model->aliases[i].alias, json_string(model->aliases[i].run));
    }
    return json_pack("{ss sI ss so so so}", "name", model->name, "runs", (json_int_t)model->runs,
                     "last_run", model->last_run, "last_run_at", view_time(model->last_run_at),
                     "metrics", metrics, "aliases", aliases);
}

void models_show(struct api_call *call)
{
    struct model_record model;
    const char *policy;
    struct error error;
    if (!models_find(call, &model)) {
        return;
    }
    if (!store_find_covering_policy(call->api->store, call->arena, model.name, &policy, &error)) {
        reply_error(call, &error);
        return;
    }
    json_t *shown = model_to_json(&model);
    json_put(&shown, "policy", json_of_string(policy));
    reply_json(call, 200, shown);
}

void models_list(struct api_call *call)
{
    size_t limit = PAGE_DEFAULT;
    struct model_list list;
    struct error error;
    if (!paging_read_limit(call, PAGE_LIMIT, &limit)) {
        return;
    }
    if (!store_list_models(call->api->store, call->arena, call->identity->models,
                           query_text(call, "cursor"), limit, &list, &error)) {
        reply_error(call, &error);
        return;
    }
    json_t *items = json_array();
    for (size_t i = 0; i < list.count; i++) {
        json_push(&items, model_to_json(&list.items[i]));
    }
    paging_reply(call, items,
                 json_of_string(list.has_more ? list.items[list.count - 1].name : NULL));
}

/* A metric's full name stands for its default key, if that key's newest point is of that metric. */
static bool resolve_full_name(struct api_call *call, const struct model_record *model,
                              const char **key, struct error *error)
{
    const char *dot = *key ? strchr(*key, '.') : NULL;
    for (size_t i = 0; dot && i < model->result_count; i++) {
        dot = strcmp(model->results[i], *key) == 0 ? NULL : dot;
    }
    struct point_list newest = {0};
    if (dot && !store_list_points(call->api->store, call->arena, model->name, dot + 1,
                                  (struct page){INT64_MAX, 1}, &newest, error)) {
        return false;
    }
    if (newest.count == 0) {
        return true;
    }
    const json_t *point = view_parse(call->arena, newest.items[0].point);
    const char *metric = json_string_at(point, "metric");
    *key = metric && strcmp(metric, *key) == 0 ? dot + 1 : *key;
    return point || FAIL_MEMORY(error);
}

/* False if it has replied. */
static bool check_result_key(struct api_call *call, const struct model_record *model,
                             const char *key)
{
    if (!key) {
        return REFUSE(call, PROBLEM_PARAMETER, "metric is required: a result's key, such as %s",
                      model->result_count > 0 ? model->results[0] : "map");
    }
    struct suggestion suggestion = {.typed = key};
    for (size_t i = 0; i < model->result_count; i++) {
        suggestion_offer(&suggestion, model->results[i]);
    }
    if (!suggestion.is_known && suggestion.best) {
        return REFUSE(call, PROBLEM_NOT_FOUND,
                      "no run of this model has the result \"%.100s\"; did you mean \"%s\"?", key,
                      suggestion.best);
    }
    return suggestion.is_known ||
           REFUSE(call, PROBLEM_NOT_FOUND, "no run of this model has the result \"%.100s\"", key);
}

/* `earlier` is the point before it in time, or NULL. */
static json_t *point_to_json(struct arena *arena, const struct point_record *record, json_t *point,
                             const json_t *earlier)
{
    json_t *reason = earlier ? comparison_of_points(arena, point, earlier) : json_null();
    json_t *item =
        json_pack("{ss so}", "run", record->run, "created_at", view_time(record->created_at));
    const char *key;
    json_t *value;
    json_object_foreach (point, key, value) {
        json_put(&item, key, json_incref(value));
    }
    json_put(&item, "comparable", json_boolean(json_is_null(reason)));
    json_put(&item, "break_reason", reason);
    return item;
}

/* The list may have one point more than is shown, for the last to be compared with. */
static json_t *points_to_json(struct arena *arena, const struct point_list *list, size_t shown)
{
    json_t *items = json_array();
    json_t *earlier = list->count > 0 ? view_parse(arena, list->items[0].point) : NULL;
    for (size_t i = 0; i < shown && i < list->count; i++) {
        json_t *point = earlier;
        const bool is_first = i + 1 == list->count;
        earlier = is_first ? NULL : view_parse(arena, list->items[i + 1].point);
        const bool is_read = point && (earlier || is_first);
        json_push(&items, is_read ? point_to_json(arena, &list->items[i], point, earlier) : NULL);
    }
    return items;
}

void models_show_history(struct api_call *call)
{
    const char *key = query_text(call, "metric");
    struct page page;
    struct model_record model;
    struct error error;
    if (!paging_read_page(call, &page) || !models_find(call, &model) ||
        reply_if_failed(call, resolve_full_name(call, &model, &key, &error), NULL, &error) ||
        !check_result_key(call, &model, key)) {
        return;
    }
    struct point_list list;
    if (!store_list_points(call->api->store, call->arena, model.name, key,
                           (struct page){page.before, page.limit + 1}, &list, &error)) {
        reply_error(call, &error);
        return;
    }
    const bool has_more = list.count > page.limit;
    paging_reply(call, points_to_json(call->arena, &list, page.limit),
                 paging_cursor(has_more, has_more ? list.items[page.limit - 1].number : 0));
}
