#include "core/job/results/comparison.h"

#include "core/job/results/change.h"

enum {
    MOVED_LIMIT = 10,
    PART_LIMIT = 200
};

/* One value in two runs. */
struct value_change {
    struct value_key key;
    double before, after;
    const char *reason;            /* if set, why the two cannot be compared */
    const struct warning *warning; /* else, if set, why a comparison cannot be trusted */
    bool warning_is_in_baseline;
    double rank; /* larger is listed earlier */
};

static struct value_change change_at(const struct result *result, struct baseline baseline,
                                     struct value_key key)
{
    struct metric_value before = baseline_value(baseline, result, key);
    struct metric_value after = result_value_at(result, key, NULL);
    return (struct value_change){
        .key = key,
        .before = before.score.value,
        .after = after.score.value,
        .reason = before.score.reason ? before.score.reason : after.score.reason,
        .warning = after.warnings ? after.warnings : before.warnings,
        .warning_is_in_baseline = !after.warnings,
    };
}

static json_t *reason_to_json(const struct value_change *change)
{
    if (change->reason || !change->warning) {
        return json_of_string(change->reason);
    }
    json_t *message = json_of_string(change->warning->message);
    json_t *reason = json_pack("s++++", change->warning_is_in_baseline ? "in that run, " : "",
                               json_string_value(message), " (warning ",
                               warning_types[change->warning->code].code, ")");
    json_decref(message);
    return reason;
}

static json_t *change_to_json(const struct value_change *change)
{
    json_t *object = json_object();
    if (change->key.variant) {
        json_put(&object, "variant", json_string(change->key.variant));
    }
    if (change->key.class_name.data) {
        json_put(&object, "class", json_of_text(change->key.class_name));
    }
    if (change->key.slice) {
        json_put(&object, "column", json_string(change->key.slice));
        json_put(&object, "group", json_of_text(change->key.group));
    }
    json_put(&object, "before", json_of_number(change->before));
    json_put(&object, "after", json_of_number(change->after));
    json_put(&object, "reason", reason_to_json(change));
    return object;
}

/* The changes of a result's classes, groups and variants that rank highest, in order. */
struct top_changes {
    const struct result *result;
    struct baseline baseline;
    double (*rank)(const struct value_change *change); /* a change needs a rank above 0 */
    size_t limit;
    struct value_change items[PART_LIMIT];
    size_t count;
    size_t total;
};

static void offer(struct top_changes *top, struct value_key key)
{
    struct value_change change = change_at(top->result, top->baseline, key);
    change.rank = top->rank(&change);
    if (!(change.rank > 0)) {
        return;
    }
    top->total++;
    if (top->count == top->limit && top->items[top->limit - 1].rank >= change.rank) {
        return;
    }
    size_t at = top->count < top->limit ? top->count++ : top->limit - 1;
    for (; at > 0 && top->items[at - 1].rank < change.rank; at--) {
        top->items[at] = top->items[at - 1];
    }
    top->items[at] = change;
}

static void offer_classes_and_groups(struct top_changes *top)
{
    const struct set_values *clean = &top->result->clean;
    const struct intern *classes = clean->overall.classes.names;
    for (size_t i = 0; i < name_count(classes); i++) {
        offer(top, (struct value_key){.class_name = classes->texts[i]});
    }
    for (size_t i = 0; i < clean->slice_count; i++) {
        const struct intern *groups = clean->slices[i].groups.names;
        for (size_t j = 0; j < name_count(groups); j++) {
            offer(top,
                  (struct value_key){.slice = clean->slices[i].name, .group = groups->texts[j]});
        }
    }
}

static double absolute_move(const struct value_change *change)
{
    return fabs(change_worsening(HIGHER_IS_BETTER, change->before, change->after));
}

json_t *comparison_with_champion(const struct result *result, struct baseline baseline,
                                 const char *champion_id)
{
    struct top_changes top = {result, baseline, absolute_move, .limit = MOVED_LIMIT};
    offer_classes_and_groups(&top);
    json_t *moved = json_array();
    for (size_t i = 0; i < top.count; i++) {
        json_t *move = change_to_json(&top.items[i]);
        json_put(&move, "change", json_of_number(top.items[i].after - top.items[i].before));
        json_push(&moved, move);
    }
    struct value_change change = change_at(result, baseline, (struct value_key){0});
    double worsening = change_worsening(result->direction, change.before, change.after);
    double percent = change_worsening_percent(result->direction, change.before, change.after);
    if (!change.reason && !change.warning && isnan(percent)) {
        change.reason = CHANGE_FROM_ZERO;
    }
    return json_pack("{ss? so so so so so so}", "run", champion_id, "value",
                     json_of_number(change.before), "change",
                     json_of_number(change.after - change.before), "regression",
                     json_of_number(worsening), "regression_percent", json_of_number(percent),
                     "reason", reason_to_json(&change), "moved", moved);
}

/* What cannot be compared comes after all that moved. */
static double relative_move(const struct value_change *change)
{
    return change->reason || change->warning
               ? 1e-300
               : absolute_move(change) /
                     fmax(fmax(fabs(change->before), fabs(change->after)), 1e-300);
}

/* Shows the baseline's number even where it may not be compared. `other` may be NULL. */
static json_t *judged_change_to_json(const struct result *result, const struct result *other,
                                     struct value_change change)
{
    double worsening = change_worsening(result->direction, change.before, change.after);
    const char *word = worsening > 0 ? "worse" : worsening < 0 ? "better" : "same";
    const struct metric *metric = metric_find(result->metric, NULL);
    if (!change.reason && metric) {
        change.reason = metric->never_passes;
    }
    if (other && change.reason) {
        change.before = result_value_at(other, change.key, NULL).score.value;
    }
    json_t *object = change_to_json(&change);
    json_put(&object, "change", json_of_string(change.reason || change.warning ? NULL : word));
    return object;
}

static const struct result *result_with_key(const struct run_results *run, const char *key)
{
    for (size_t i = 0; i < run->count; i++) {
        if (strcmp(run->results[i].key, key) == 0) {
            return &run->results[i];
        }
    }
    return NULL;
}

static json_t *compare_result(const struct result *result, const struct run_results *baseline_run)
{
    struct baseline baseline = baseline_find(baseline_run, result);
    const struct result *other =
        baseline.result ? baseline.result : result_with_key(baseline_run, result->key);
    struct top_changes top = {result, baseline, relative_move, .limit = PART_LIMIT};
    if (baseline.result) {
        for (size_t i = 0; i < name_count(result->variant_names); i++) {
            offer(&top, (struct value_key){.variant = result->variant_names->texts[i].data});
        }
        offer_classes_and_groups(&top);
    }
    json_t *parts = json_array();
    for (size_t i = 0; i < top.count; i++) {
        json_push(&parts, judged_change_to_json(result, other, top.items[i]));
    }
    json_t *object =
        judged_change_to_json(result, other, change_at(result, baseline, (struct value_key){0}));
    json_put(&object, "parts", parts);
    json_put(&object, "part_count", json_integer((json_int_t)top.total));
    return object;
}

json_t *comparison_of_runs(const struct run_results *after, const struct run_results *before)
{
    json_t *results = json_object();
    for (size_t i = 0; i < after->count; i++) {
        json_put(&results, after->results[i].key, compare_result(&after->results[i], before));
    }
    for (size_t i = 0; i < before->count; i++) {
        const struct result *dropped = &before->results[i];
        if (!result_with_key(after, dropped->key)) {
            json_put(&results, dropped->key,
                     json_pack("{so sn ss sn s[] si}", "before",
                               json_of_number(dropped->clean.overall.score.value), "after",
                               "reason", "this run has no such result", "change", "parts",
                               "part_count", 0));
        }
    }
    return json_pack("{ss? ss? so}", "run", after->id, "baseline", before->id, "results", results);
}

static void copy_member(json_t **object, const json_t *from, const char *key)
{
    json_t *member = json_object_get(from, key);
    if (member) {
        json_put(object, key, json_deep_copy(member));
    }
}

void comparison_prepare_point(json_t **point, const json_t *run, const json_t *result)
{
    const char *name = json_string_at(result, "metric");
    const struct metric_set *set;
    if (name && metric_find(name, &set) && set->family->covers_less) {
        copy_member(point, result, "protocol");
    }
    copy_member(point, result, "warnings");
    copy_member(point, result, "doubt");
    copy_member(point, stored_result_dataset(run, result), "units_with_predictions");
    copy_member(point, stored_result_dataset(run, result), "complete");
}

json_t *comparison_of_points(struct arena *arena, const json_t *point, const json_t *earlier)
{
    struct result after;
    struct result before;
    if (!stored_result_read(arena, point, point, NULL, &after) ||
        !stored_result_read(arena, earlier, earlier, NULL, &before)) {
        return NULL;
    }
    struct value_change change =
        change_at(&after, baseline_of(&before, &after), (struct value_key){0});
    return reason_to_json(&change);
}
