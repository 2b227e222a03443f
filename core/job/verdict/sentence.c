/* part_explain(): what was measured, where, against which limit, and what stood in the way. */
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

static void write_range(const struct judging *judging, const struct part *part, struct buffer *out)
{
    const struct threshold *threshold = judging->threshold;
    const char *unit = judging->result->spec.metric->unit;
    write_variant(judging, part, out);
    buffer_printf(out, " is %s%s%s; ", beside_limit(threshold, part->observed).text,
                  unit ? " " : "", unit ? unit : "");
    if (isfinite(threshold->min) && isfinite(threshold->max)) {
        buffer_printf(out, "it must be from %s to %s", number_exact(threshold->min).text,
                      number_exact(threshold->max).text);
    } else if (isfinite(threshold->min)) {
        buffer_printf(out, "the minimum is %s", number_exact(threshold->min).text);
    } else {
        buffer_printf(out, "the maximum is %s", number_exact(threshold->max).text);
    }
}

static void write_gap(const struct judging *judging, const struct part *part, struct buffer *out)
{
    write_variant(judging, part, out);
    buffer_printf(out, " differs by %s across %s, from %.*s (%s) to %.*s (%s); the limit is %s",
                  beside_limit(judging->threshold, part->observed).text,
                  judging->evaluation->job->slicings[part->address.slicing].name,
                  TEXT_ARGS(group_name(part->best_group)), number_brief(part->before).text,
                  TEXT_ARGS(group_name(part->worst_group)), number_brief(part->after).text,
                  number_exact(judging->threshold->max).text);
}

static const char *percent_sign(const struct threshold *threshold)
{
    return threshold_is_percent(threshold) ? "%" : "";
}

static void write_change(const struct judging *judging, const struct part *part, struct buffer *out)
{
    const struct threshold *threshold = judging->threshold;
    if (part->observed == 0) {
        buffer_puts(out, " did not change");
    } else {
        struct number_text size = beside_limit(threshold, part->observed);
        buffer_printf(out, " %s %s%s", part->after < part->before ? "fell" : "rose",
                      size.text + (part->observed < 0), percent_sign(threshold));
    }
    write_variant(judging, part, out);
    if (threshold_is_regression(threshold)) {
        buffer_printf(out, " against %s", judging->evaluation->job->compare_to);
    }
    buffer_printf(out, " (%s to %s%s); the limit is %s%s", number_brief(part->before).text,
                  number_brief(part->after).text, part->observed < 0 ? ", which is better" : "",
                  number_exact(threshold->max).text, percent_sign(threshold));
}

static void write_bounds(const struct threshold *threshold, const struct part *part,
                         struct buffer *out)
{
    bool is_change = threshold->kind != LIMIT_RANGE && threshold->kind != LIMIT_GAP;
    buffer_printf(out, ". At %s%% confidence %s between %s%s and %s%s",
                  number_brief(100 * threshold->confidence).text,
                  is_change ? "the loss lies" : "it lies",
                  beside_limit(threshold, part->bounds.lower).text, percent_sign(threshold),
                  beside_limit(threshold, part->bounds.upper).text, percent_sign(threshold));
    if (part->verdict == VERDICT_NA) {
        buffer_puts(out, ", on both sides of the limit: more samples are needed to decide");
    }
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
    buffer_printf(out, ": %s", part->cause);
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
     : threshold->kind == LIMIT_RANGE ? write_range
                                      : write_change)(judging, part, out);
    if (part->obstacle == OBSTACLE_FEW_SAMPLES) {
        struct text thin = is_gap ? group_name(part->address.group) : TEXT("it");
        buffer_printf(out, ". It is not judged: %.*s rests on %s samples, and min_samples is %s",
                      TEXT_ARGS(thin), number_brief(part->samples).text,
                      number_exact(threshold->min_samples).text);
    } else if (part->obstacle != OBSTACLE_NONE) {
        buffer_printf(out, ". It is not judged: %s", part->cause);
    } else if (part->method) {
        write_bounds(threshold, part, out);
    }
}
