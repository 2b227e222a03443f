/* The unit of a request log's latencies, and the failed requests that can flatter them. */
#pragma once

#include "core/metrics/operational/family.h"
#include "core/metrics/tabular/sorted.h"

extern const struct option option_latency_unit;

double latency_in_milliseconds(double latency, const struct config *config);

/* Warns if the column's name, or the size of its values, suggests another unit. */
void latency_check_unit(const struct scope *scope, const struct config *config,
                        const struct sorted_column *latencies);

/* Reads whichever columns show that a request failed. */
bool latency_plan_failures(struct column_plan *plan, struct error *error);

/* Warns if `latency`, the quantile of `rows` at `level`, would be higher without the failed
 * requests. */
bool latency_check_failures(const struct scope *scope, const struct weighted_rows *rows,
                            double level, double latency, struct error *error);

/* Warns if failed requests are among the `inferences` that `rows` were counted as. */
bool throughput_check_failures(const struct scope *scope, const struct weighted_rows *rows,
                               double inferences, struct error *error);
