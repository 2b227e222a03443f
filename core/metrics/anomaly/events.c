/* Metrics that match alarms (runs of flagged rows) with events (runs of positive rows). */
#include "core/base/sum.h"
#include "core/metrics/anomaly/timeline.h"
#include "core/metrics/classification/decisions.h"

enum position_bias {
    FLAT,
    FRONT,
    MIDDLE,
    BACK
};

enum range_cardinality {
    ONE,
    RECIPROCAL
};

static const struct option option_alpha = {
    .name = "alpha",
    .type = OPTION_NUMBER,
    .help = "The credit, from 0 to 1, that an event earns as soon as any alarm overlaps it. The "
            "rest of its recall depends on how much of it is flagged.",
    .fallback = "0",
    .min = 0,
    .max = 1,
};

static const struct option option_bias = {
    .name = "bias",
    .type = OPTION_CHOICE,
    .help = "Which rows of an event count most towards its recall: all alike, or those at its "
            "front, middle or back.",
    .fallback = "\"flat\"",
    .choices = STRINGS("flat", "front", "middle", "back"),
};

static const struct option option_cardinality = {
    .name = "cardinality",
    .type = OPTION_CHOICE,
    .help = "`reciprocal` penalises fragments. An event's overlap is divided by the number of "
            "alarms that overlap it, and an alarm's by the number of events. `one` has no penalty.",
    .fallback = "\"one\"",
    .choices = STRINGS("one", "reciprocal"),
};

/* How a range is rewarded for being overlapped (Tatbul et al., 2018). */
struct range_reward {
    double alpha;
    enum position_bias bias;
    enum range_cardinality cardinality;
};

static double triangle(double n)
{
    return n * (n + 1) / 2;
}

/* The weight of the first `count` rows of a range. */
static double weight_up_to(enum position_bias bias, size_t length, size_t count)
{
    size_t rising = bias == BACK ? length : bias == MIDDLE ? length / 2 : 0;
    if (bias == FLAT) {
        return (double)count;
    }
    if (count <= rising) {
        return triangle((double)count);
    }
    return triangle((double)rising) + triangle((double)(length - rising)) -
           triangle((double)(length - count));
}

struct range_overlap {
    size_t ranges;
    double share; /* of the weight */
};

/* How many of `others` overlap the range, and how much of it they cover. Ranges are passed in
 * order, and `*next` remembers the first of `others` that a later range may overlap. */
static struct range_overlap overlap_of(struct row_span range, const struct row_spans *others,
                                       size_t *next, enum position_bias bias)
{
    while (*next < others->count && others->spans[*next].end <= range.start) {
        ++*next;
    }
    size_t length = span_length(range), at = *next;
    double weight = 0;
    for (; at < others->count && others->spans[at].start < range.end; at++) {
        struct row_span other = others->spans[at];
        size_t from = other.start > range.start ? other.start - range.start : 0;
        size_t to = other.end < range.end ? other.end - range.start : length;
        weight += weight_up_to(bias, length, to) - weight_up_to(bias, length, from);
    }
    return (struct range_overlap){at - *next, weight / weight_up_to(bias, length, length)};
}

static struct score mean_reward(const struct row_spans *ranges, const struct row_spans *others,
                                struct range_reward reward, const char *reason_if_none)
{
    struct sum total = {0};
    for (size_t i = 0, next = 0; i < ranges->count; i++) {
        struct range_overlap overlap = overlap_of(ranges->spans[i], others, &next, reward.bias);
        if (overlap.ranges > 0) {
            double pieces = reward.cardinality == RECIPROCAL ? (double)overlap.ranges : 1;
            sum_add(&total, reward.alpha + (1 - reward.alpha) * overlap.share / pieces);
        }
    }
    return score_ratio(sum_value(total), (double)ranges->count, reason_if_none);
}

struct events_and_alarms {
    struct class_task task;
    const struct row_spans *events, *alarms;
};

static bool match(const struct scope *scope, const struct config *config,
                  struct events_and_alarms *matching, struct error *error)
{
    struct class_task *task = &matching->task;
    const struct codes *flags;
    return task_get(scope, config, READS_LABEL | READS_DECISIONS | READS_FLAGS, task, error) &&
           decisions_get(scope, task, &flags, error) &&
           timeline_get_runs(scope, &task->label->codes, task->positive, &matching->events,
                             error) &&
           timeline_get_runs(scope, flags, task->positive, &matching->alarms, error);
}

static const char neither[] = "there is no event and no alarm";

/* Where only one of the two is undefined, nothing overlaps, so the other is 0. */
static struct score harmonic_mean(struct score precision, struct score recall)
{
    if (precision.reason && recall.reason) {
        return score_undefined(neither, 0);
    }
    if (precision.value == 0 || recall.value == 0) {
        return score_of(0, recall.samples);
    }
    return score_of(2 * precision.value * recall.value / (precision.value + recall.value),
                    recall.samples);
}

enum event_metric {
    PRECISION = 1,
    RECALL = 2,
    F1 = PRECISION | RECALL,
    BY_RANGE = 4,
    POINT_ADJUSTED = 8
};

static struct score score_matching(const struct events_and_alarms *matching,
                                   const struct config *config, int which)
{
    struct range_reward of_alarms = {.alpha = 1}, of_events = {.alpha = 1};
    if (which & BY_RANGE) {
        of_alarms = (struct range_reward){
            0, FLAT, (enum range_cardinality)config_choice(config, &option_cardinality)};
    }
    struct score precision =
        mean_reward(matching->alarms, matching->events, of_alarms, "there is no alarm");
    if (!(which & RECALL)) {
        return precision;
    }
    if (which & BY_RANGE) {
        of_events = (struct range_reward){config_number(config, &option_alpha),
                                          (enum position_bias)config_choice(config, &option_bias),
                                          of_alarms.cardinality};
    }
    struct score recall =
        mean_reward(matching->events, matching->alarms, of_events, "there is no event");
    return which & PRECISION ? harmonic_mean(precision, recall) : recall;
}

/* The normal rows that alarms cover, and how many of them are in alarms that overlap an event. */
struct false_flags {
    double all, credited;
};

static struct false_flags count_false_flags(const struct events_and_alarms *matching)
{
    struct false_flags flags = {0};
    for (size_t i = 0, next = 0; i < matching->alarms->count; i++) {
        struct row_span alarm = matching->alarms->spans[i];
        struct range_overlap overlap = overlap_of(alarm, matching->events, &next, FLAT);
        double rows = round((1 - overlap.share) * (double)span_length(alarm));
        flags.all += rows;
        flags.credited += overlap.ranges > 0 ? rows : 0;
    }
    return flags;
}

static struct score point_adjusted_f1(const struct events_and_alarms *matching)
{
    const struct row_spans *events = matching->events;
    double positives = 0, hits = 0, false_alarms = count_false_flags(matching).all;
    for (size_t i = 0, next = 0; i < events->count; i++) {
        double length = (double)span_length(events->spans[i]);
        positives += length;
        hits += overlap_of(events->spans[i], matching->alarms, &next, FLAT).ranges > 0 ? length : 0;
    }
    struct score score = score_ratio(2 * hits, hits + positives + false_alarms, neither);
    score.samples = positives + false_alarms;
    return score;
}

/* A long enough alarm overlaps every event and counts as one correct alarm. */
static void warn_of_long_alarms(const struct scope *scope, const struct events_and_alarms *matching)
{
    double positives = 0;
    for (size_t i = 0; i < matching->events->count; i++) {
        positives += (double)span_length(matching->events->spans[i]);
    }
    double normal = (double)scope->selection.count - positives;
    struct false_flags flags = count_false_flags(matching);
    bool always_on = scope_is_whole(scope) && normal > 0 && flags.all == normal;
    bool mostly_on =
        2 * flags.all > normal || (5 * flags.credited > normal && flags.credited > 2 * positives);
    if (positives > 0 && (always_on || (normal >= SUSPECT_LEAST_ROWS && mostly_on))) {
        context_warn(
            scope->context, WARNING_ALARM_MOSTLY_ON,
            "the alarm is on in %.0f of %.0f normal rows, so it would overlap events by chance",
            flags.all, normal);
    }
}

static bool plan_events(const struct metric *metric, const struct config *config,
                        struct column_plan *plan, struct error *error)
{
    (void)metric;
    return timeline_plan(plan, config, READS_DECISIONS, error);
}

static bool compute_events(const struct metric *metric, const struct scope *scope,
                           const struct config *config, struct metric_output *output,
                           struct error *error)
{
    struct events_and_alarms matching;
    if (!match(scope, config, &matching, error)) {
        return false;
    }
    if (metric->which != POINT_ADJUSTED) {
        output->score = score_matching(&matching, config, metric->which);
        warn_of_long_alarms(scope, &matching);
    } else {
        output->score = point_adjusted_f1(&matching);
    }
    if (metric->which == POINT_ADJUSTED && scope_is_whole(scope)) {
        context_warn(
            scope->context, WARNING_POINT_ADJUSTMENT,
            "point adjustment can inflate the score so far that random flags beat published "
            "detectors: judge by range_f1 or vus_pr");
    }
    timeline_check_order(scope, &matching.task);
    return decisions_report(&matching.task, output, error);
}

static void mark_unmatched(const uint32_t *rows, const struct row_spans *ranges,
                           const struct row_spans *others, double *losses)
{
    for (size_t i = 0, next = 0; i < ranges->count; i++) {
        struct row_span range = ranges->spans[i];
        if (overlap_of(range, others, &next, FLAT).ranges == 0) {
            losses[rows[range.start]] = (double)span_length(range);
        }
    }
}

static bool find_unmatched(const struct scope *scope, const struct config *config, double *losses,
                           struct error *error)
{
    struct events_and_alarms matching;
    const struct timeline *timeline;
    if (!match(scope, config, &matching, error) || !timeline_get(scope, &timeline, error)) {
        return false;
    }
    memset(losses, 0, scope->dataset->unit_count * sizeof *losses);
    mark_unmatched(timeline->rows, matching.events, matching.alarms, losses);
    mark_unmatched(timeline->rows, matching.alarms, matching.events, losses);
    return true;
}

static const struct explainer unmatched = {
    "rows in the missed event or false alarm that starts here", find_unmatched, timeline_describe};

#define EXAMPLE(result, working)                                                                   \
    {                                                                                              \
        .dataset = "{\"table\": {\"text\": \"label,prediction\\n1,0\\n1,0\\n1,0\\n1,1\\n0,1\\n"    \
                   "0,0\\n1,0\\n0,0\\n0,1\\n0,0\\n0,1\\n\"}}",                                     \
        .value = (result),                                                                         \
        .explanation = "There are 2 events and 3 alarms. One alarm of 2 rows overlaps the last "   \
                       "row of an event of 4: " working                                            \
    }

#define MATCHED(kind)                                                                              \
    .max = 1, .plan = plan_events, .compute = compute_events, .which = (kind),                     \
    .protocol = "{\"runs\": \"within a series; gaps in time do not split them\"}",                 \
    .details = DETAILS(&timeline_detail), .explainer = &unmatched

#define RUNS                                                                                       \
    " An event is an unbroken run of positive rows, and an alarm is an unbroken run of flagged "   \
    "rows. Rows are in `timestamp` order, or in the file's order without that column. A run "      \
    "never crosses from one `series` to another."

static const struct metric metrics[] = {
    {
        .name = "event_precision",
        .display_name = "Event precision",
        .description = "The share of alarms that overlap a real event.",
        .methodology = "As prts.ts_precision with alpha 1, pooled over series." RUNS,
        .options = OPTIONS(TASK_OPTIONS),
        .example = EXAMPLE(1.0 / 3, "1 / 3."),
        MATCHED(PRECISION),
    },
    {
        .name = "event_recall",
        .display_name = "Event recall",
        .description = "The share of events that some alarm overlaps.",
        .methodology = "As prts.ts_recall with alpha 1, pooled over series." RUNS,
        .options = OPTIONS(TASK_OPTIONS),
        .example = EXAMPLE(0.5, "1 / 2."),
        MATCHED(RECALL),
    },
    {
        .name = "event_f1",
        .display_name = "Event F1",
        .description = "The harmonic mean of event precision and event recall.",
        .methodology = "It is 0 if either is 0, and null if there is no event and no alarm. Its "
                       "parts are as prts.ts_precision and prts.ts_recall with alpha 1." RUNS,
        .options = OPTIONS(TASK_OPTIONS),
        .example = EXAMPLE(0.4, "the harmonic mean of 1/3 and 1/2."),
        MATCHED(F1),
    },
    {
        .name = "range_precision",
        .display_name = "Range precision",
        .description = "The mean share of an alarm's rows that lie in events.",
        .methodology = "Range-based precision (Tatbul et al., 2018), as prts.ts_precision with "
                       "alpha 0 and a flat bias, pooled over series." RUNS,
        .options = OPTIONS(&option_cardinality, TASK_OPTIONS),
        .example = EXAMPLE(1.0 / 6, "(1/2 + 0 + 0) / 3."),
        MATCHED(BY_RANGE | PRECISION),
    },
    {
        .name = "range_recall",
        .display_name = "Range recall",
        .description = "The mean share of an event's rows that are flagged.",
        .methodology =
            "Range-based recall (Tatbul et al., 2018), as prts.ts_recall. An event that is "
            "overlapped earns `alpha`, plus 1 - `alpha` times the share of it that is flagged. "
            "`bias` and `cardinality` adjust that share. The value is the mean over events." RUNS,
        .options = OPTIONS(&option_alpha, &option_bias, &option_cardinality, TASK_OPTIONS),
        .example = EXAMPLE(0.125, "(1/4 + 0) / 2."),
        MATCHED(BY_RANGE | RECALL),
    },
    {
        .name = "range_f1",
        .display_name = "Range F1",
        .description = "The harmonic mean of range precision and range recall.",
        .methodology = "As prts.ts_fscore, with alpha and bias applying to recall alone. It is 0 "
                       "if either is 0, and null if there is no event and no alarm." RUNS,
        .options = OPTIONS(&option_alpha, &option_bias, &option_cardinality, TASK_OPTIONS),
        .example = EXAMPLE(1.0 / 7, "the harmonic mean of 1/6 and 1/8."),
        MATCHED(BY_RANGE | F1),
    },
    {
        .name = "point_adjusted_f1",
        .display_name = "Point-adjusted F1",
        .keywords = STRINGS("PA-F1"),
        .description = "Row-level F1 after crediting a whole event for one flag in it. It is for "
                       "comparing with papers, and never passes a check.",
        .methodology =
            "Every row of each overlapped event is flagged, then F1 is taken over rows, "
            "as TSB-AD's PA-F1. Random scores can do well on it (Kim et al., 2022)." RUNS,
        .options = OPTIONS(TASK_OPTIONS),
        .never_passes = "point adjustment can inflate the score, even of random flags: set the "
                        "limit on range_f1 or vus_pr",
        .example = EXAMPLE(2.0 / 3, "TP = 4, FN = 1 and FP = 3, so 8 / 12."),
        MATCHED(POINT_ADJUSTED),
    },
};

const struct metric_set anomaly_events_metrics = {&anomaly_family, "events", metrics,
                                                  COUNT_OF(metrics), METRIC_SEQUENCE};
