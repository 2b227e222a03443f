#include "server/outbound/mlflow_entities.h"

#include <ctype.h>
#include <inttypes.h>

#include "core/base/hash.h"
#include "core/base/intern.h"
#include "core/base/timestamp.h"

enum {
    NAME_LIMIT = 100, /* a key joins two names, and MLflow allows it 250 characters */
    TAG_VALUE_LIMIT = 5000
};

json_int_t mlflow_time(const json_t *run, const char *key, json_int_t fallback)
{
    const char *text = json_string_at(run, key);
    int64_t timestamp;
    return text && timestamp_parse(text_of(text), &timestamp) ? timestamp / 1000 : fallback;
}

/* MLflow refuses a whole batch for one odd character in a key, or a key that reads as a path
 * upwards. A name that had to change gains a hash, so that two names never become one. */
static const char *safe_name(struct arena *arena, const char *name)
{
    char *safe = arena_printf(arena, "%.*s", NAME_LIMIT, name);
    if (!safe) {
        return NULL;
    }
    for (char *c = safe; *c; c++) {
        if (!isalnum((unsigned char)*c) && !strchr(c == safe ? "_-" : "_-. ", *c)) {
            *c = '_';
        }
    }
    if (*name && strcmp(safe, name) == 0) {
        return safe;
    }
    return arena_printf(arena, "%s_%08" PRIx32, safe, (uint32_t)hash_text(text_of(name), 0));
}

/* Leaves out a value that is NULL. */
static bool add_tag(json_t *tags, const char *key, const char *value)
{
    if (!value) {
        return true;
    }
    struct text text = {value, strnlen(value, TAG_VALUE_LIMIT)};
    text.size = text_utf8_prefix(text);
    return json_array_append_new(tags,
                                 json_pack("{ssso}", "key", key, "value", json_of_text(text))) == 0;
}

static const char *scalar_text(struct arena *arena, const json_t *value, bool *failed)
{
    if (!value || json_is_null(value) || json_is_string(value)) {
        return json_string_value(value);
    }
    struct buffer text = {.arena = arena};
    json_write(&text, value, 0);
    *failed |= text.failed;
    return text.data;
}

json_t *mlflow_tags(struct arena *arena, const json_t *run, const char *link)
{
    static const char *const copied[][2] = {{MLFLOW_RUN_TAG, "id"},
                                            {"assay.status", "status"},
                                            {"assay.verdict", "verdict"},
                                            {"assay.model", "model"},
                                            {"assay.model_version", "model_version"}};
    json_t *tags = json_array();
    const json_t *problem = json_object_get(run, "error");
    bool failed = !tags || !add_tag(tags, "assay.report", link) ||
                  !add_tag(tags, "assay.error", json_string_at(problem, "detail"));
    for (size_t i = 0; !failed && i < COUNT_OF(copied); i++) {
        const char *value = scalar_text(arena, json_object_get(run, copied[i][1]), &failed);
        failed |= !add_tag(tags, copied[i][0], value);
    }
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(run, "tags"), name, value) {
        const char *safe = safe_name(arena, name);
        const char *key = safe ? arena_printf(arena, "assay.tag.%s", safe) : NULL;
        const char *text = scalar_text(arena, value, &failed);
        failed |= !key || !add_tag(tags, key, text);
    }
    if (failed) {
        json_decref(tags);
        return NULL;
    }
    return tags;
}

struct mlflow_metric_list {
    struct arena *arena;
    json_t *items;
    json_int_t timestamp;
    struct intern logged;
    bool failed;
};

/* MLflow has no null, so an undefined value is left out. */
static void add_metric(struct mlflow_metric_list *list, const char *key, const json_t *value)
{
    if (!key) {
        list->failed = true;
    } else if (json_is_number(value) && intern_find(&list->logged, text_of(key)) == INTERN_NONE) {
        json_t *metric = json_pack("{sssfsIsi}", "key", key, "value", json_number_value(value),
                                   "timestamp", list->timestamp, "step", 0);
        list->failed |= json_array_append_new(list->items, metric) != 0;
    }
}

static void add_result(struct mlflow_metric_list *list, const char *name, const json_t *result)
{
    struct arena *arena = list->arena;
    const char *key = safe_name(arena, name);
    add_metric(list, key, json_object_get(result, "value"));
    const char *variant_name;
    json_t *variant;
    json_object_foreach (json_object_get(result, "variants"), variant_name, variant) {
        const char *safe = safe_name(arena, variant_name);
        if (!key || !safe) {
            list->failed = true;
            return;
        }
        /* MLflow's file store keeps each key as a path, so no key may be another's folder. */
        add_metric(list, arena_printf(arena, "variants/%s/%s", safe, key),
                   json_object_get(variant, "value"));
        add_metric(list, arena_printf(arena, "degradation_percent/%s/%s", safe, key),
                   json_object_get(variant, "degradation_percent"));
    }
}

json_t *mlflow_metrics(struct arena *arena, const json_t *run, json_int_t timestamp,
                       const json_t *logged)
{
    struct mlflow_metric_list list = {
        .arena = arena, .items = json_array(), .timestamp = timestamp, .logged = {.arena = arena}};
    for (size_t i = 0; i < json_array_size(logged); i++) {
        const char *key = json_string_at(json_array_get(logged, i), "key");
        list.failed |= key && intern_add(&list.logged, text_of(key)) == INTERN_NONE;
    }
    add_metric(&list, "assay/score", json_object_get(run, "score"));
    const char *name;
    json_t *result;
    json_object_foreach (json_object_get(run, "results"), name, result) {
        add_result(&list, name, result);
    }
    if (list.failed) {
        json_decref(list.items);
        return NULL;
    }
    return list.items;
}
