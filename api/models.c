/* Models, and their results over time. */
#include "api/models.h"

#include "api/paging.h"
#include "api/routes.h"
#include "core/base/suggestion.h"

bool models_find(struct exchange *exchange, struct model_record *model)
{
    struct error error;
    const bool ok = store_find_model(exchange->api->store, exchange->arena, exchange->arguments[0],
                                     model, &error);
    return !reply_if_failed(exchange, ok, NULL, &error) &&
           (model->name || REFUSE(exchange, PROBLEM_NOT_FOUND, "no run has this model"));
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

void models_show(struct exchange *exchange)
{
    struct model_record model;
    if (models_find(exchange, &model)) {
        reply_json(exchange, 200, model_to_json(&model));
    }
}

void models_list(struct exchange *exchange)
{
    size_t limit = PAGE_DEFAULT;
    struct model_list list;
    struct error error;
    if (!paging_read_limit(exchange, PAGE_LIMIT, &limit)) {
        return;
    }
    if (!store_list_models(exchange->api->store, exchange->arena, query_text(exchange, "cursor"),
                           limit, &list, &error)) {
        reply_error(exchange, &error);
        return;
    }
    json_t *items = json_array();
    for (size_t i = 0; i < list.count; i++) {
        json_push(&items, model_to_json(&list.items[i]));
    }
    paging_reply(exchange, items,
                 json_of_string(list.has_more ? list.items[list.count - 1].name : NULL));
}

/* A metric's full name stands for its default key, if that key's newest point is of that metric. */
static bool resolve_full_name(struct exchange *exchange, const struct model_record *model,
                              const char **key, struct error *error)
{
    const char *dot = *key ? strchr(*key, '.') : NULL;
    for (size_t i = 0; dot && i < model->result_count; i++) {
        dot = strcmp(model->results[i], *key) == 0 ? NULL : dot;
    }
    struct point_list newest = {0};
    if (dot && !store_list_points(exchange->api->store, exchange->arena, model->name, dot + 1,
                                  (struct page){INT64_MAX, 1}, &newest, error)) {
        return false;
    }
    if (newest.count == 0) {
        return true;
    }
    const json_t *point = view_parse(exchange->arena, newest.items[0].point);
    const char *metric = json_string_at(point, "metric");
    *key = metric && strcmp(metric, *key) == 0 ? dot + 1 : *key;
    return point || FAIL_MEMORY(error);
}

/* False if it has replied. */
static bool check_result_key(struct exchange *exchange, const struct model_record *model,
                             const char *key)
{
    if (!key) {
        return REFUSE(exchange, PROBLEM_PARAMETER, "metric is required: a result's key, such as %s",
                      model->result_count > 0 ? model->results[0] : "map");
    }
    struct suggestion suggestion = {.typed = key};
    for (size_t i = 0; i < model->result_count; i++) {
        suggestion_offer(&suggestion, model->results[i]);
    }
    if (!suggestion.is_known && suggestion.best) {
        return REFUSE(exchange, PROBLEM_NOT_FOUND,
                      "no run of this model has the result \"%.100s\"; did you mean \"%s\"?", key,
                      suggestion.best);
    }
    return suggestion.is_known || REFUSE(exchange, PROBLEM_NOT_FOUND,
                                         "no run of this model has the result \"%.100s\"", key);
}

/* As for compare_to, a basis that only one side has is no difference. */
static const char *break_between(const json_t *point, const json_t *earlier)
{
    const char *reason = results_incomparable(point, earlier);
    const json_t *basis = json_object_get(point, "basis");
    const json_t *earlier_basis = json_object_get(earlier, "basis");
    const bool has_other_basis =
        json_is_string(basis) && json_is_string(earlier_basis) && !json_equal(basis, earlier_basis);
    return !reason && has_other_basis ? "the value has another basis" : reason;
}

/* `earlier` is the point before it in time, or NULL. */
static json_t *point_to_json(const struct point_record *record, json_t *point,
                             const json_t *earlier)
{
    const char *reason = earlier ? break_between(point, earlier) : NULL;
    json_t *item =
        json_pack("{ss so}", "run", record->run, "created_at", view_time(record->created_at));
    const char *key;
    json_t *value;
    json_object_foreach (point, key, value) {
        json_put(&item, key, json_incref(value));
    }
    json_put(&item, "comparable", json_boolean(!reason));
    json_put(&item, "break_reason", json_of_string(reason));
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
        json_push(&items, is_read ? point_to_json(&list->items[i], point, earlier) : NULL);
    }
    return items;
}

void models_show_history(struct exchange *exchange)
{
    const char *key = query_text(exchange, "metric");
    struct page page;
    struct model_record model;
    struct error error;
    if (!paging_read_page(exchange, &page) || !models_find(exchange, &model) ||
        reply_if_failed(exchange, resolve_full_name(exchange, &model, &key, &error), NULL,
                        &error) ||
        !check_result_key(exchange, &model, key)) {
        return;
    }
    struct point_list list;
    if (!store_list_points(exchange->api->store, exchange->arena, model.name, key,
                           (struct page){page.before, page.limit + 1}, &list, &error)) {
        reply_error(exchange, &error);
        return;
    }
    const bool has_more = list.count > page.limit;
    paging_reply(exchange, points_to_json(exchange->arena, &list, page.limit),
                 paging_cursor(has_more, has_more ? list.items[page.limit - 1].created_at : 0));
}
