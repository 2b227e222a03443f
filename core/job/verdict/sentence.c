/* part_explain(): what was measured, where, against which limit, and what stood in the way. */
#include "core/base/name_list.h"
#include "core/base/number.h"
#include "core/job/verdict/change.h"
#include "core/job/verdict/part.h"

/* Brief, unless rounding would make the number look as if it were on its limit. */
static struct number_text beside_limit(const struct threshold *threshold, double value)
{
    struct number_text brief = number_brief(value);
    double limits[] = {threshold->min, threshold->max};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        if (!numbers_agree(value, limits[i]) &&
            strcmp(brief.text, number_brief(limits[i]).text) == 0) {
            return number_exact(value);
        }
    }
    return brief;
}

static struct text group_name(struct text name)
{
    return name.size ? name : TEXT("(empty)");
}

static void write_subject(const struct judging *judging, const struct part *part, bool with_group,
                          struct buffer *out)
{
    const struct job *job = judging->evaluation->job;
    buffer_puts(out, judging->result->spec.key);
    if (part->address.class_name.data) {
        buffer_printf(out, " of class %.*s", TEXT_ARGS(part->address.class_name));
    }
    if (with_group && part->address.group.data) {
        buffer_printf(out, " for %s = %.*s", job->slicings[part->address.slicing].name,
                      TEXT_ARGS(group_name(part->address.group)));
    }
}

static void write_variant(const struct judging *judging, const struct part *part,
                          struct buffer *out)
{
    const struct job_variant *variant =
        branch_variant(judging->evaluation->job, part->address.branch);
    if (variant) {
        buffer_printf(out, " under %s", variant->name);
    }
}

/* A number in the terms of the threshold's limit. */
static void write_amount(const struct judging *judging, const char *number, struct buffer *out)
{
    const char *unit =
        threshold_is_percent(judging->threshold) ? "%" : judging->result->spec.metric->unit;
    bool is_apart = unit && unit[0] != '%' && unit[0] != '/';
    buffer_printf(out, "%s%s%s", number, is_apart ? " " : "", unit ? unit : "");
}

static void write_limit(const struct judging *judging, struct buffer *out)
{
    const struct threshold *threshold = judging->threshold;
    bool has_max = isfinite(threshold->max);
    if (threshold->kind != LIMIT_RANGE) {
        buffer_puts(out, "; the limit is ");
    } else if (has_max && isfinite(threshold->min)) {
        buffer_printf(out, "; it must be from %s to ", number_exact(threshold->min).text);
    } else {
        buffer_puts(out, has_max ? "; the maximum is " : "; the minimum is ");
    }
    write_amount(judging, number_exact(has_max ? threshold->max : threshold->min).text, out);
}

static void write_value(const struct judging *judging, const struct part *part, struct buffer *out)
{
    write_variant(judging, part, out);
    buffer_puts(out, " is ");
    write_amount(judging, beside_limit(judging->threshold, part->observed).text, out);
}

static void write_gap(const struct judging *judging, const struct part *part, struct buffer *out)
{
    const char *slicing = judging->evaluation->job->slicings[part->address.slicing].name;
    write_variant(judging, part, out);
    if (part->observed == 0) {
        buffer_printf(out, " is the same across %s (%s)", slicing, number_brief(part->before).text);
        return;
    }
    buffer_puts(out, " differs by ");
    write_amount(judging, beside_limit(judging->threshold, part->observed).text, out);
    buffer_printf(out, " across %s, from %.*s (%s) to %.*s (%s)", slicing,
                  TEXT_ARGS(group_name(part->best_group)), number_brief(part->before).text,
                  TEXT_ARGS(group_name(part->worst_group)), number_brief(part->after).text);
}

static void write_change(const struct judging *judging, const struct part *part, struct buffer *out)
{
    const struct threshold *threshold = judging->threshold;
    if (part->observed == 0) {
        buffer_puts(out, " did not change");
    } else {
        buffer_puts(out, part->after < part->before ? " fell " : " rose ");
        write_amount(judging, beside_limit(threshold, part->observed).text + (part->observed < 0),
                     out);
    }
    write_variant(judging, part, out);
    if (threshold_is_regression(threshold)) {
        buffer_printf(out, " against %s", judging->evaluation->job->compare_to);
    }
    buffer_printf(out, " (%s to %s%s)", number_brief(part->before).text,
                  number_brief(part->after).text, part->observed < 0 ? ", which is better" : "");
}

static void write_bounds(const struct judging *judging, const struct part *part, struct buffer *out)
{
    const struct threshold *threshold = judging->threshold;
    buffer_printf(out, ". At %s%% confidence %s between ",
                  number_brief(100 * threshold->confidence).text,
                  threshold_has_baseline(threshold) ? "the loss lies" : "it lies");
    write_amount(judging, beside_limit(threshold, part->interval.bounds.lower).text, out);
    buffer_puts(out, " and ");
    write_amount(judging, beside_limit(threshold, part->interval.bounds.upper).text, out);
    if (part->verdict == VERDICT_NA) {
        buffer_puts(out, ", on both sides of the limit: more samples are needed to decide");
    }
}

/* The reasons why the run to compare to has no value name that run themselves. */
static void write_cause(const struct threshold *threshold, const struct part *part,
                        struct buffer *out)
{
    if (part->is_of_baseline && !threshold_is_regression(threshold)) {
        buffer_puts(out, "in the clean input, ");
    } else if (part->is_of_baseline && part->obstacle == OBSTACLE_DOUBT) {
        buffer_puts(out, "in that run, ");
    }
    buffer_puts(out, part->cause);
}

static void write_undefined(const struct judging *judging, const struct part *part,
                            struct buffer *out)
{
    write_variant(judging, part, out);
    if (threshold_is_regression(judging->threshold)) {
        buffer_printf(out, " cannot be compared with %s", judging->evaluation->job->compare_to);
    } else {
        buffer_puts(out, judging->threshold->kind == LIMIT_RANGE ? " is undefined"
                                                                 : " cannot be compared");
    }
    buffer_puts(out, ": ");
    write_cause(judging->threshold, part, out);
}

void part_explain(const struct judging *judging, const struct part *part, struct buffer *out)
{
    const struct threshold *threshold = judging->threshold;
    bool is_gap = threshold->kind == LIMIT_GAP;
    write_subject(judging, part, !is_gap || part->obstacle == OBSTACLE_UNDEFINED, out);
    if (part->obstacle == OBSTACLE_UNDEFINED) {
        write_undefined(judging, part, out);
        return;
    }
    (is_gap                           ? write_gap
     : threshold->kind == LIMIT_RANGE ? write_value
                                      : write_change)(judging, part, out);
    write_limit(judging, out);
    if (part->obstacle == OBSTACLE_FEW_SAMPLES) {
        struct text thin = is_gap ? group_name(part->address.group) : TEXT("it");
        buffer_printf(out, ". It is not judged: min_samples is %s, and %s%.*s has %s",
                      number_exact(threshold->min_samples).text, is_gap ? "the group " : "",
                      TEXT_ARGS(thin), number_brief(part->samples).text);
    } else if (part->obstacle != OBSTACLE_NONE) {
        buffer_puts(out, ". It is not judged: ");
        write_cause(threshold, part, out);
    } else if (part->interval.method) {
        write_bounds(judging, part, out);
    }
}

void part_suggest(const struct judging *judging, const struct part *part, struct buffer *out)
{
    const struct result *result = judging->result;
    struct name_list names = {0};
    if (part->cause == CELL_NO_CLASS) {
        const struct reading *whole = &result->branches[part->address.branch].whole;
        for (size_t i = 0; i < whole->class_count; i++) {
            name_list_add(&names, whole->classes[i].name);
        }
    } else if (part->cause == CELL_NO_GROUP) {
        struct partition partition = result->subject->partitions[part->address.slicing];
        for (size_t i = 0; i < partition.count; i++) {
            name_list_add(&names, partition.groups[i].name);
        }
    }
    if (names.count) {
        buffer_printf(out, "; it has %s", name_list_finish(&names));
    }
}
