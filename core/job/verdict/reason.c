#include "core/job/verdict/reason.h"

#include "core/base/name_list.h"
#include "core/base/number.h"
#include "core/job/verdict/wording.h"

static struct number_text beside_limit(const struct threshold *threshold, double value)
{
    return number_beside_limits(value, (const double[]){threshold->min, threshold->max}, 2);
}

static struct text group_name(struct text name)
{
    return name.size ? name : text_of(wording_group(""));
}

static void write_variant(const struct check_part *part, struct buffer *out)
{
    if (part->key.variant) {
        buffer_printf(out, " under %s", part->key.variant);
    }
}

/* A number in the terms of the threshold's limit. */
static void write_amount(const struct check *check, const char *number, struct buffer *out)
{
    const char *unit =
        threshold_is_percent(check->threshold) ? "%" : check->metric->spec.metric->unit;
    buffer_puts(out, number);
    wording_unit(out, unit);
}

static void write_limit(const struct check *check, struct buffer *out)
{
    const struct threshold *threshold = check->threshold;
    bool has_max = isfinite(threshold->max);
    if (threshold->kind != LIMIT_RANGE) {
        buffer_puts(out, "; the limit is ");
    } else if (has_max && isfinite(threshold->min)) {
        buffer_printf(out, "; it must be from %s to ", number_exact(threshold->min).text);
    } else {
        buffer_puts(out, has_max ? "; the maximum is " : "; the minimum is ");
    }
    write_amount(check, number_exact(has_max ? threshold->max : threshold->min).text, out);
}

static void write_value(const struct check *check, const struct check_part *part,
                        struct buffer *out)
{
    write_variant(part, out);
    buffer_puts(out, " is ");
    write_amount(check, beside_limit(check->threshold, part->observed).text, out);
}

static const char *in_size(const struct check *check)
{
    return check->metric->spec.direction == CLOSER_TO_ZERO ? " in size" : "";
}

static void write_gap(const struct check *check, const struct check_part *part, struct buffer *out)
{
    write_variant(part, out);
    if (part->observed == 0) {
        buffer_printf(out, " is the same%s across %s (%s)", in_size(check), part->key.slice,
                      number_brief(part->before).text);
        return;
    }
    buffer_printf(out, " differs%s by ", in_size(check));
    write_amount(check, beside_limit(check->threshold, part->observed).text, out);
    buffer_printf(out, " across %s, from %.*s (%s) to %.*s (%s)", part->key.slice,
                  TEXT_ARGS(group_name(part->best_group)), number_brief(part->before).text,
                  TEXT_ARGS(group_name(part->worst_group)), number_brief(part->after).text);
}

static void write_change(const struct check *check, const struct check_part *part,
                         struct buffer *out)
{
    bool is_better = part->observed < 0;
    if (part->observed == 0) {
        buffer_puts(out, " did not change");
    } else {
        bool fell = is_better != (check->metric->spec.direction == HIGHER_IS_BETTER);
        buffer_puts(out, fell ? " fell " : " rose ");
        write_amount(check, beside_limit(check->threshold, part->observed).text + is_better, out);
    }
    buffer_puts(out, in_size(check));
    write_variant(part, out);
    if (threshold_is_regression(check->threshold)) {
        buffer_printf(out, " against %s", check->job->compare_to);
    }
    buffer_printf(out, " (%s to %s%s)", number_brief(part->before).text,
                  number_brief(part->after).text, is_better ? ", which is better" : "");
}

/* Each bound holds at the stated confidence on its own, so the two are not one interval at it. */
static void write_bounds(const struct check *check, const struct check_part *part,
                         struct buffer *out)
{
    const struct threshold *threshold = check->threshold;
    buffer_printf(out, ". The one-sided %s%% confidence bounds%s are ",
                  number_brief(100 * threshold->confidence).text,
                  threshold_has_baseline(threshold) ? " on the loss" : "");
    write_amount(check, beside_limit(threshold, part->interval.bounds.lower).text, out);
    buffer_puts(out, " and ");
    write_amount(check, beside_limit(threshold, part->interval.bounds.upper).text, out);
    if (part->verdict == VERDICT_NA) {
        buffer_puts(out, ", on both sides of the limit: more samples are needed to decide");
    }
}

/* The reasons why the champion has no value already call it "that run". */
static void write_cause(const struct threshold *threshold, const struct check_part *part,
                        struct buffer *out)
{
    if (part->cause_is_in_baseline && !threshold_is_regression(threshold)) {
        buffer_puts(out, "in the clean input, ");
    } else if (part->cause_is_in_baseline && part->cause == NA_WARNING) {
        buffer_puts(out, "in that run, ");
    }
    if (part->cause == NA_WARNING) {
        buffer_printf(out, "%s (warning %s)", part->warning->message,
                      warning_types[part->warning->code].code);
    } else if (part->cause == NA_FEW_SAMPLES) {
        bool is_gap = threshold->kind == LIMIT_GAP;
        struct text holder = is_gap ? group_name(part->key.group) : TEXT("it");
        buffer_printf(out, "min_samples is %s, and %s%.*s has %s",
                      number_exact(threshold->min_samples).text, is_gap ? "the group " : "",
                      TEXT_ARGS(holder), number_brief(part->samples).text);
    } else {
        buffer_puts(out, part->reason);
    }
}

static void write_undefined(const struct check *check, const struct check_part *part,
                            struct buffer *out)
{
    write_variant(part, out);
    if (threshold_is_regression(check->threshold)) {
        buffer_printf(out, " cannot be compared with %s: ", check->job->compare_to);
    } else {
        buffer_puts(out, check->threshold->kind == LIMIT_RANGE ? " is undefined: "
                                                               : " cannot be compared: ");
    }
    write_cause(check->threshold, part, out);
}

void reason_write(const struct check *check, const struct check_part *part, struct buffer *out)
{
    const struct threshold *threshold = check->threshold;
    buffer_puts(out, check->metric->spec.key);
    if (part->key.class_name.data) {
        buffer_printf(out, " of class %.*s", TEXT_ARGS(part->key.class_name));
    }
    if (part->key.slice && (threshold->kind != LIMIT_GAP || part->cause == NA_UNDEFINED)) {
        buffer_printf(out, " for %s = %.*s", part->key.slice,
                      TEXT_ARGS(group_name(part->key.group)));
    }
    if (part->cause == NA_UNDEFINED) {
        write_undefined(check, part, out);
        return;
    }
    if (threshold->kind == LIMIT_RANGE) {
        write_value(check, part, out);
    } else if (threshold->kind == LIMIT_GAP) {
        write_gap(check, part, out);
    } else {
        write_change(check, part, out);
    }
    write_limit(check, out);
    if (part->cause != NA_NONE) {
        buffer_puts(out, ". It is not judged: ");
        write_cause(threshold, part, out);
    } else if (part->interval.method) {
        write_bounds(check, part, out);
    }
    const struct dataset *base = check->metric->dataset->base;
    if ((part->interval.method || part->interval.why_none) && base->cluster_column) {
        buffer_printf(out, ". Samples with the same %s count as one unit", base->cluster_column);
    }
}

void reason_suggest(const struct check *check, const struct check_part *part, struct buffer *out)
{
    const struct intern *known = NULL;
    if (part->miss == MISS_CLASS) {
        known = result_set(&check->metric->result, part->key.variant)->overall.classes.names;
    } else if (part->miss == MISS_GROUP) {
        known = &check->metric->dataset->slices[check->threshold->slice].names;
    }
    struct name_list names = {0};
    for (size_t i = 0; i < name_count(known); i++) {
        name_list_add(&names, known->texts[i]);
    }
    if (names.count) {
        buffer_printf(out, "; it has %s", name_list_finish(&names));
    }
}
