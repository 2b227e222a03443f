#include "server/jobs/run_record.h"

#include "core/base/option.h"
#include "core/job/results/comparison.h"
#include "server/jobs/views.h"

/* Takes the value's reference. */
static struct text text_of_value(struct arena *arena, json_t *value)
{
    struct buffer out = {.arena = arena};
    json_add_value(&out, NULL, value);
    return out.failed ? (struct text){0} : buffer_text(&out);
}

/* Each key is null where `from` lacks it. */
static void copy_members(json_t **to, const json_t *from, const char *const *keys)
{
    for (; *keys; keys++) {
        json_t *value = json_object_get(from, *keys);
        json_put(to, *keys, value ? json_incref(value) : json_null());
    }
}

static json_t *values_of(const json_t *run)
{
    json_t *values = json_object();
    const char *key;
    json_t *result;
    json_object_foreach (json_object_get(run, "results"), key, result) {
        json_put(&values, key, json_incref(json_object_get(result, "value")));
    }
    return values;
}

static json_t *summary_of_run(const json_t *run)
{
    json_t *summary = json_object();
    copy_members(&summary, run, STRINGS("verdict", "score"));
    json_put(&summary, "values", values_of(run));
    copy_members(&summary, run, STRINGS("error", "model", "model_version", "tags"));
    return summary;
}

json_t *history_item_of_run(const json_t *run)
{
    json_t *item = json_object();
    copy_members(&item, run, STRINGS("id", "status"));
    if (json_object_update_new(item, summary_of_run(run)) != 0) {
        json_decref(item);
        return NULL;
    }
    copy_members(&item, run,
                 STRINGS("submitted_by", "policy", "created_at", "started_at", "finished_at",
                         "duration_seconds"));
    return item;
}

/* By way of an empty run, so that the labels are spelt as the real run will spell them. */
struct text summary_of_request(struct arena *arena, const json_t *request)
{
    json_t *labels = json_object();
    copy_members(&labels, request, STRINGS("model", "model_version", "tags"));
    json_t *run = labels ? run_without_results(labels, "queued", json_null()) : NULL;
    json_put(&run, "verdict", json_null());
    const struct text summary = run ? text_of_value(arena, summary_of_run(run)) : (struct text){0};
    json_decref(run);
    json_decref(labels);
    return summary;
}

static bool list_tags(struct arena *arena, json_t *tags, struct run_record *record)
{
    record->tags = ARENA_NEW(arena, const char *, json_object_size(tags));
    if (!record->tags) {
        return false;
    }
    const char *key;
    json_t *value;
    json_object_foreach (tags, key, value) {
        const char *text = json_is_string(value) ? json_string_value(value)
                                                 : text_of_value(arena, json_incref(value)).data;
        const char *tag = text ? arena_printf(arena, "%s:%s", key, text) : NULL;
        if (!tag) {
            return false;
        }
        record->tags[record->tag_count++] = tag;
    }
    return true;
}

static bool is_on_whole_value(const json_t *check, const char *key)
{
    const char *result = json_string_at(check, "result");
    return result && strcmp(result, key) == 0 && !json_is_object(json_object_get(check, "slice")) &&
           !json_is_string(json_object_get(check, "variant")) &&
           (!json_object_get(check, "class") || json_is_null(json_object_get(check, "class")));
}

/* `sign` is 1 where a higher limit is tighter. */
static void tighten(json_t **limits, const json_t *check, const char *name, double sign)
{
    json_t *limit = json_object_get(check, name);
    const json_t *known = json_object_get(*limits, name);
    if (json_is_number(limit) &&
        (!known || sign * json_number_value(limit) > sign * json_number_value(known))) {
        json_put(limits, name, json_incref(limit));
    }
}

static json_t *limits_on(const json_t *run, const char *key)
{
    json_t *limits = json_object();
    size_t index;
    json_t *check;
    json_array_foreach (json_object_get(run, "checks"), index, check) {
        if (is_on_whole_value(check, key)) {
            tighten(&limits, check, "min", 1);
            tighten(&limits, check, "max", -1);
        }
    }
    return limits;
}

static json_t *point_of(const json_t *run, const char *key, const json_t *result)
{
    static const char *const kept[] = {
        "metric",  "version", "direction",         "unit",  "value", "reason", "samples",
        "verdict", "config",  "truth_fingerprint", "basis", NULL};
    json_t *point = json_object();
    copy_members(&point, run, STRINGS("model_version"));
    copy_members(&point, result, kept);
    comparison_prepare_point(&point, run, result);
    json_put(&point, "limits", limits_on(run, key));
    return point;
}

static bool list_points(struct arena *arena, const json_t *run, struct run_record *record)
{
    json_t *results = json_object_get(run, "results");
    record->points = ARENA_NEW(arena, struct result_point, json_object_size(results));
    if (!record->points) {
        return false;
    }
    const char *key;
    json_t *result;
    json_object_foreach (results, key, result) {
        const struct result_point point = {text_copy(arena, text_of(key)).data,
                                           text_of_value(arena, point_of(run, key, result))};
        if (!point.result || !point.point.data) {
            return false;
        }
        record->points[record->point_count++] = point;
    }
    return true;
}

static bool copy_string(struct arena *arena, const json_t *run, const char *key, const char **copy)
{
    const char *string = json_string_at(run, key);
    *copy = string ? text_copy(arena, text_of(string)).data : NULL;
    return !string || *copy;
}

bool run_record_of_output(struct arena *arena, enum job_status status,
                          const struct job_output *output, struct run_record *record)
{
    const json_t *run = output->run;
    *record = (struct run_record){
        .status = status,
        .summary = text_of_value(arena, summary_of_run(run)),
        .run = text_of_value(arena, json_incref(output->run)),
        .samples =
            output->samples ? text_of_value(arena, json_incref(output->samples)) : TEXT("[]")};
    return record->summary.data && record->run.data && record->samples.data &&
           copy_string(arena, run, "verdict", &record->verdict) && record->verdict &&

           list_tags(arena, json_object_get(run, "tags"), record) &&
           (!json_string_at(run, "model") || list_points(arena, run, record));
}

bool run_record_of_problem(struct arena *arena, enum job_status status, const json_t *request,
                           json_t *problem, struct run_record *record)
{
    const struct job_output output = {
        .run = problem ? run_without_results(request, job_status_names[status], problem) : NULL};
    const bool ok = output.run && run_record_of_output(arena, status, &output, record);
    json_decref(output.run);
    return ok;
}
