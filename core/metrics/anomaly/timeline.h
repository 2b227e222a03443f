/* The rows of each series in time order, and the runs of positive or flagged rows among them. */
#pragma once

#include "core/metrics/anomaly/family.h"
#include "core/metrics/classification/task.h"

/* Requires the label, what `reads` says, and any timestamp and series. */
bool timeline_plan(struct column_plan *plan, const struct config *config, unsigned reads,
                   struct error *error);

/* Positions in a timeline, from `start` up to but not including `end`. */
struct row_span {
    uint32_t start, end;
};

static inline size_t span_length(struct row_span span)
{
    return span.end - span.start;
}

struct row_spans {
    const struct row_span *spans; /* rising */
    size_t count;
};

/* The series lie end to end. Rows of one time keep the file's order. */
struct timeline {
    const uint32_t *rows;
    struct row_spans series;
};

bool timeline_get(const struct scope *scope, const struct timeline **timeline, struct error *error);

/* Warns if the rows have no timestamps and are sorted by score, which joins separate events. */
void timeline_check_order(const struct scope *scope, const struct class_task *task);

/* The longest runs, within a series, of rows whose code is `positive`. */
bool timeline_get_runs(const struct scope *scope, const struct codes *codes, uint32_t positive,
                       const struct row_spans **runs, struct error *error);

/* The task of a metric that ranks scores, and the positive class's scores. */
bool timeline_get_scores(const struct scope *scope, const struct config *config,
                         struct class_task *task, const struct column **scores,
                         struct error *error);

/* A row's series, time, label and output. */
bool timeline_describe(const struct scope *scope, const struct config *config, size_t unit,
                       json_t **facts, struct error *error);

/* Lists the rows that cost a ranking most. */
extern const struct explainer timeline_misranked_explainer;

/* The model's output and the events, along the first series that has an event. */
extern const struct detail timeline_detail;
