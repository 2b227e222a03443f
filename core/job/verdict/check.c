#include "core/job/verdict/check.h"

#include "core/base/number.h"
#include "core/job/results/change.h"
#include "core/job/verdict/judge.h"
#include "core/job/verdict/reason.h"

/* What is kept of a check's parts as they are judged. */
struct judged_parts {
    const struct check *check;
    size_t total;
    size_t counts[VERDICT_FAIL + 1];
    struct check_part worst;
    bool is_blocked_by[WARNING_CODE_COUNT];

    struct check_part *listed;
    size_t listed_count, listed_capacity, listed_limit;
    size_t next_to_replace;
};

/* Once the list is full, a part that does not pass takes the place of one that does. */
static bool list_part(struct judged_parts *parts, const struct check_part *part)
{
    if (parts->listed_count < parts->listed_limit) {
        if (!ARRAY_RESERVE(parts->check->context->arena, parts->listed, parts->listed_capacity,
                           parts->listed_count + 1)) {
            return false;
        }
        parts->listed[parts->listed_count++] = *part;
        return true;
    }
    for (; part->verdict != VERDICT_PASS && parts->next_to_replace < parts->listed_limit;
         parts->next_to_replace++) {
        if (parts->listed[parts->next_to_replace].verdict == VERDICT_PASS) {
            parts->listed[parts->next_to_replace] = *part;
            break;
        }
    }
    return true;
}

static bool add_part(void *data, const struct check_part *part)
{
    struct judged_parts *parts = data;
    if (!parts->total++ || part_is_worse(parts->check->threshold, part, &parts->worst)) {
        parts->worst = *part;
    }
    parts->counts[part->verdict]++;
    if (part->warning) {
        parts->is_blocked_by[part->warning->code] = true;
    }
    return !threshold_has_parts(parts->check->threshold) || list_part(parts, part);
}

static bool reaches_rate(const struct judged_parts *parts, size_t count)
{
    double rate = (double)count / (double)parts->total;
    double least = parts->check->threshold->min_pass_rate;
    return rate >= least || numbers_agree(rate, least);
}

/* The check fails only if it would even when every na part passed. */
static enum verdict combined_verdict(const struct judged_parts *parts)
{
    if (reaches_rate(parts, parts->counts[VERDICT_PASS])) {
        return VERDICT_PASS;
    }
    return reaches_rate(parts, parts->total - parts->counts[VERDICT_FAIL]) ? VERDICT_NA
                                                                           : VERDICT_FAIL;
}

static const char *parts_noun(const struct threshold *threshold)
{
    bool by_class = is_every(threshold->class_name);
    bool by_variant = is_every(threshold->variant);
    bool by_group = false;
    for (size_t i = 0; i < SLICE_COLUMN_LIMIT && threshold->kind != LIMIT_GAP; i++) {
        by_group |= is_every(threshold->groups[i]);
    }
    if (by_class + by_variant + by_group != 1) {
        return "combinations";
    }
    return by_class ? "classes" : by_variant ? "variants" : "groups";
}

static void write_summary(const struct judged_parts *parts, struct buffer *reason)
{
    const struct check *check = parts->check;
    const size_t *counts = parts->counts;
    if (check->threshold->min_pass_rate < 1) {
        buffer_printf(reason,
                      "Of %zu %s, %zu pass, %zu fail and %zu are na; at least %s%% must "
                      "pass. The worst: ",
                      parts->total, parts_noun(check->threshold), counts[VERDICT_PASS],
                      counts[VERDICT_FAIL], counts[VERDICT_NA],
                      number_brief(100 * check->threshold->min_pass_rate).text);
    }
    reason_write(check, &parts->worst, reason);
    reason_suggest(check, &parts->worst, reason);
    if (parts->total == 1 || check->threshold->min_pass_rate < 1) {
        return;
    }
    buffer_printf(reason, ". That is the worst of %zu %s", parts->total,
                  parts_noun(check->threshold));
    if (counts[VERDICT_FAIL]) {
        buffer_printf(reason, "; %zu failed", counts[VERDICT_FAIL]);
    }
    if (counts[VERDICT_NA]) {
        buffer_printf(reason, "; %zu could not be judged", counts[VERDICT_NA]);
    }
}

static void put_judgement(json_t **object, const struct check *check, const struct check_part *part,
                          struct buffer *reason)
{
    json_put(object, "observed", json_of_number(part->observed));
    json_put(object, "samples", json_of_count(part->samples));
    json_put(object, "verdict", json_string(verdict_name(part->verdict)));
    json_put(object, "reason", reason->failed ? NULL : json_of_text(buffer_text(reason)));
    if (part->interval.method) {
        json_put(object, "interval",
                 json_pack("{so so sf ss}", "lower", json_of_number(part->interval.bounds.lower),
                           "upper", json_of_number(part->interval.bounds.upper), "confidence",
                           check->threshold->confidence, "method", part->interval.method));
    }
}

static json_t *part_to_json(const struct check *check, const struct check_part *part,
                            struct buffer *reason)
{
    json_t *object = json_object();
    if (part->key.variant) {
        json_put(&object, "variant", json_string(part->key.variant));
    }
    if (part->key.class_name.data) {
        json_put(&object, "class", json_of_text(part->key.class_name));
    }
    if (part->key.slice && check->threshold->kind != LIMIT_GAP) {
        json_put(&object, "group", json_of_text(part->key.group));
    }
    reason->size = 0;
    reason_write(check, part, reason);
    put_judgement(&object, check, part, reason);
    return object;
}

/* What the threshold names, spelt as the run's results spell it. */
static json_t *place_to_json(const struct check *check, const struct check_part *part)
{
    const struct threshold *threshold = check->threshold;
    json_t *place = json_object();
    if (threshold->variant) {
        json_put(&place, "variant", json_string(threshold->variant));
    }
    if (threshold->class_name) {
        json_put(&place, "class", json_of_text(check_class_name(check)));
    }
    if (part->key.slice) {
        json_put(&place, "column", json_string(part->key.slice));
        json_put(&place, "group",
                 json_of_text(threshold_spans_groups(threshold) ? TEXT(EVERY) : part->key.group));
    }
    return place;
}

static json_t *blocking_codes(const struct judged_parts *parts)
{
    json_t *codes = json_array();
    for (enum warning_code code = 0; code < WARNING_CODE_COUNT; code++) {
        if (parts->is_blocked_by[code]) {
            json_push(&codes, json_string(warning_types[code].code));
        }
    }
    return codes;
}

static json_t *check_to_json(const struct judged_parts *parts)
{
    const struct check *check = parts->check;
    struct buffer reason = {.arena = check->context->arena};
    write_summary(parts, &reason);
    struct check_part shown = parts->worst;
    shown.verdict = combined_verdict(parts);
    json_t *json = json_deep_copy(check->threshold->written);
    json_put(&json, "result", json_string(check->metric->spec.key));
    put_judgement(&json, check, &shown, &reason);
    json_put(&json, "place", place_to_json(check, &shown));
    json_put(&json, "warnings", blocking_codes(parts));
    if (threshold_has_parts(check->threshold)) {
        json_t *list = json_array();
        for (size_t i = 0; i < parts->listed_count; i++) {
            json_push(&list, part_to_json(check, &parts->listed[i], &reason));
        }
        json_put(&json, "pass_rate",
                 json_of_number((double)parts->counts[VERDICT_PASS] / (double)parts->total));
        json_put(&json, "part_count", json_integer((json_int_t)parts->total));
        json_put(&json, "parts", list);
    }
    return json;
}

bool check_judge(const struct check *check, size_t part_limit, json_t **json, enum verdict *verdict,
                 struct error *error)
{
    const struct job *job = check->job;
    struct judged_parts parts = {.check = check, .listed_limit = part_limit};
    for (size_t i = 0; i <= job->variant_count; i++) {
        const struct job_variant *variant = i ? &job->variants[i - 1] : NULL;
        if (threshold_covers(check->threshold, variant) &&
            !judge_parts(check, variant, add_part, &parts, error)) {
            return false;
        }
    }
    *verdict = combined_verdict(&parts);
    *json = check_to_json(&parts);
    return *json || FAIL_MEMORY(error);
}
