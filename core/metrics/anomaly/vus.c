/* VUS-PR, averaged over the series that have an event. */
#include "core/base/sum.h"
#include "core/metrics/anomaly/volume.h"
#include "core/metrics/classification/suspect.h"

static const struct option option_window = {
    .name = "window",
    .type = OPTION_INTEGER,
    .help = "The widest buffer around an event, in rows, half of it on each side.",
    .fallback = "100",
    .min = 0,
    .max = 20000,
};

struct series_volumes {
    const struct context *context;
    uint32_t window;
    struct scored_series *series;
    double *values;
    size_t count;
};

static bool compute_volume(void *data, size_t index, size_t thread, struct error *error)
{
    (void)thread;
    const struct series_volumes *volumes = data;
    struct context scratch;
    if (!context_with_scratch(volumes->context, &scratch, error)) {
        return false;
    }
    bool computed = volume_of_series(&scratch, &volumes->series[index], volumes->window,
                                     &volumes->values[index], error);
    arena_destroy(scratch.arena);
    return computed;
}

static void list_series(const struct timeline *timeline, const struct row_spans *events,
                        const double *scores, struct series_volumes *volumes)
{
    for (size_t i = 0, next = 0; i < timeline->series.count; i++) {
        struct row_span extent = timeline->series.spans[i];
        size_t first = next;
        while (next < events->count && events->spans[next].start < extent.end) {
            next++;
        }
        if (next > first) {
            volumes->series[volumes->count++] = (struct scored_series){
                scores, timeline->rows, extent, {events->spans + first, next - first}};
        }
    }
}

static bool plan_vus(const struct metric *metric, const struct config *config,
                     struct column_plan *plan, struct error *error)
{
    (void)metric;
    return timeline_plan(plan, config, READS_SCORES, error);
}

static bool compute_vus(const struct metric *metric, const struct scope *scope,
                        const struct config *config, struct metric_output *output,
                        struct error *error)
{
    (void)metric;
    struct class_task task;
    const struct column *scores;
    const struct timeline *timeline;
    const struct row_spans *events;
    if (!timeline_get_scores(scope, config, &task, &scores, error) ||
        !timeline_get(scope, &timeline, error) ||
        !timeline_get_runs(scope, &task.label->codes, task.positive, &events, error)) {
        return false;
    }
    struct series_volumes volumes = {
        .context = scope->context,
        .window = (uint32_t)config_number(config, &option_window),
        .series = ARENA_NEW(scope->context->arena, struct scored_series, timeline->series.count),
        .values = ARENA_NEW(scope->context->arena, double, timeline->series.count),
    };
    if (!volumes.series || !volumes.values) {
        return FAIL_MEMORY(error);
    }
    list_series(timeline, events, scores->numbers, &volumes);
    if (!parallel_for(scope->context, volumes.count, compute_volume, &volumes, error)) {
        return false;
    }
    struct sum total = {0};
    for (size_t i = 0; i < volumes.count; i++) {
        sum_add(&total, volumes.values[i]);
    }
    output->score = score_ratio(sum_value(total), (double)volumes.count, "there is no event");
    output->score.samples = (double)events->count;
    suspect_constant_scores(scope, &task);
    timeline_check_order(scope, &task);
    return task_report_positive(&task, output, error);
}

static const struct metric metrics[] = {
    {
        .name = "vus_pr",
        .display_name = "VUS-PR",
        .description = "Average precision that gives partial credit near events, and needs no "
                       "threshold.",
        .methodology =
            "The volume under the precision-recall surface (Paparrizos et al., 2022), as TSB-AD "
            "computes it. Each event gets a buffer of width w, half on each side. A normal row in "
            "the buffer, d rows from the event, earns the partial credit sqrt(1 - d/w). Average "
            "precision is then taken at 250 thresholds, with recall scaled by the share of "
            "buffered events that hold a flag. The value is the mean over all widths from 0 to "
            "`window`, and then over the series that have an event. Rows are in `timestamp` order "
            "if there is one. `samples` counts the events.",
        .max = 1,
        .options = OPTIONS(&option_window, &option_positive_label, &option_from_logits),
        .protocol = "{\"convention\": \"TSB-AD\", \"thresholds\": 250}",
        .required_columns = STRINGS("label", "score"),
        .example = {.dataset =
                        "{\"table\": {\"text\": \"label,score\\n0,0.9\\n1,0.8\\n0,0.1\\n\"}}",
                    .config = "{\"window\": 0}",
                    .value = 0.5,
                    .explanation = "With no buffer, the event is found at the second score, where "
                                   "precision is 1/2."},
        .plan = plan_vus,
        .compute = compute_vus,
        .details = DETAILS(&timeline_detail),
        .explainer = &timeline_misranked_explainer,
    },
};

const struct metric_set anomaly_vus_metrics = {&anomaly_family, "vus", metrics, COUNT_OF(metrics),
                                               METRIC_SEQUENCE};
