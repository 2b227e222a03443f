#include "core/metrics/operational/family.h"

#include "core/metrics/classification/task.h"

const struct role role_latency = {.name = "latency",
                                  .type = COLUMN_NUMBER,
                                  .side = ROLE_TRUTH_FIRST,
                                  .binding = BIND_EXACTLY,
                                  .is_measured = true,
                                  .non_negative = true};
const struct role role_cost = {
    .name = "cost", .type = COLUMN_NUMBER, .side = ROLE_TRUTH_FIRST, .is_measured = true};
const struct role role_count = {.name = "count",
                                .type = COLUMN_NUMBER,
                                .side = ROLE_TRUTH_FIRST,
                                .non_negative = true,
                                .is_measured = true};
const struct role role_status = {.name = "status",
                                 .other_names = STRINGS("status_code", "http_status",
                                                        "response_code", "responseCode", "success"),
                                 .type = COLUMN_TEXT,
                                 .side = ROLE_TRUTH_FIRST,
                                 .is_measured = true};
const struct role role_start = {.name = "start", .type = COLUMN_TIME, .side = ROLE_TRUTH_FIRST};
const struct role role_end = {.name = "end", .type = COLUMN_OPEN_TIME, .side = ROLE_TRUTH_FIRST};

const struct family operational_family = {
    .name = "operational",
    .display_name = "Operations",
    .keywords = STRINGS("SLA", "SLO", "serving"),
    .data = DATA_TABLE,
    .operational = true,
    .reference = "numpy.percentile for latencies; the rest follow from their definitions",
    .schema = "table_v1",
    .task_type = "operations",
    .required_columns = STRINGS("timestamp"),
    .roles = ROLES(&role_timestamp, &role_latency, &role_cost, &role_count, &role_status,
                   &role_start, &role_end, TASK_ROLES),
    .no_sample = "a sample of a log's rows would change its rates and totals",
};
