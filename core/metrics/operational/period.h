/* The stretch of time that a log is judged over. A bound that is left out is the earliest or latest
 * time of the whole table, so slices share one period. */
#pragma once

#include "core/metrics/operational/family.h"
#include "core/metrics/tabular/rows.h"

extern const struct option option_period_start;
extern const struct option option_period_end;

#define PERIOD_OPTIONS &option_period_start, &option_period_end

/* Up to but not including its end. */
struct time_range {
    int64_t start, end;
};

/* What the config states: INT64_MIN and INT64_MAX where it is silent. */
struct time_range period_bounds(const struct config *config);

static inline bool period_is_stated(struct time_range bounds)
{
    return bounds.start != INT64_MIN && bounds.end != INT64_MAX;
}

/* For a metric's `check`. */
const char *period_check(const struct config *config);

struct period {
    int64_t start;
    double length; /* in microseconds; 0 if it ends before it starts */
};

/* The columns that give a log's earliest and latest times. */
struct log_times {
    const struct column *starts;
    const struct column *ends;      /* or NULL */
    const struct column *latencies; /* or NULL; added to the starts */
    double microseconds_per_latency;
};

bool period_get(const struct scope *scope, struct time_range bounds, struct log_times times,
                struct period *period, struct error *error);

bool period_report(struct period period, struct metric_output *output, struct error *error);

/* Requires timestamps, except in two cases: no bound is stated and the period's length is not
 * needed, or the length is needed and the stated bounds give it. */
bool period_plan_timestamps(struct column_plan *plan, struct time_range bounds, bool needs_length,
                            struct error *error);

/* The scope's rows whose timestamp is within the bounds. The others are counted in the run. */
bool period_rows(const struct scope *scope, struct time_range bounds, struct weighted_rows *rows,
                 struct metric_output *output, struct error *error);

bool period_report_dropped(const struct scope *scope, size_t dropped, struct metric_output *output,
                           struct error *error);

extern const char reason_outside_period[];
extern const char reason_no_length[];
